"""The linker as a config names it, and as a model folder holds it."""

import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from annotated_types import Interval
from overrides import override

from nerkit.config import Fraction
from nerkit.data.document import Document, Entity
from nerkit.data.entity_meta import concepts_of, mention_key
from nerkit.data.io.files import find_files
from nerkit.errors import NerkitError
from nerkit.printable import printable
from nerkit.runs.fingerprints import comparable_text
from nerkit.stages.base import Stage, check_labels, with_meta
from nerkit.stages.linking.files import TerminologyFiles
from nerkit.stages.linking.groups import (
    GoldIds,
    Group,
    gold_ids,
    groups_as_found,
    groups_as_told,
    groups_of_mentions,
)
from nerkit.stages.linking.index import CANDIDATES
from nerkit.stages.linking.linker import Link, Linker
from nerkit.stages.linking.names import LinkedMention, Mention, linked_mentions, mentions_in, recurring_words
from nerkit.stages.linking.spelling import hash_of

if TYPE_CHECKING:
    from nerkit.stages.linking.encoder import SentenceEncoder

logger = logging.getLogger(__name__)

_CONTENTS = "linkers.json"
_ENCODER = "encoder"


@Stage.register("link")
class LinkStage(Stage):
    """Gives each entity its ``concepts``, ``concept_name`` and ``concept_score``.

    It learns the names in a terminology, the annotated mentions that have concepts, or both.

    Args:
        terminology: A file with ids that ``nerkit terms`` reads, or an object with one for each label.
        labels: The labels to link. By default, those that the terminology or the annotations have concepts
            for, or else all.
        top: How many ids to list, the best first.
        threshold: The lowest score at which a concept is given. By default it is fitted.
        rare_words: Keep the spelling of a mention's word that only one training document has. Otherwise only
            that very word matches it, and it cannot be read from the model's folder.
        existing: What becomes of an earlier linker's answer. With ``compare`` it stands if its score is
            higher, unless this linker learned the very text.
        encoder: A sentence encoder to use too, in a folder or on the Hugging Face Hub. It needs torch.
        pooling: How the encoder makes one vector. SapBERT was trained with ``cls``.
        format: The terminology's format. By default it is detected.
        options: The options of that format. Those for one of several files go under its label.
        prefixes: From a prefix of the terminology's ids to the one to write, as in ``{"MESH:": ""}``.
        skip_broken: Skip and list the terminology's broken records, instead of stopping at the first.
    """

    def __init__(
        self,
        terminology: Path | dict[str, Path] | None = None,
        labels: list[str] | None = None,
        top: Annotated[int, Interval(ge=1, le=CANDIDATES)] = 1,
        threshold: Fraction | None = None,
        rare_words: bool = False,
        existing: Literal["replace", "compare"] = "replace",
        encoder: Path | None = None,
        pooling: Literal["mean", "cls"] = "mean",
        format: str | None = None,
        options: dict[str, Any] | None = None,
        prefixes: dict[str, str] | None = None,
        skip_broken: bool = False,
        saved: Path | None = None,
        model_labels: Sequence[str] = (),
        config_key: str = "stages.0",
    ) -> None:
        self._terminology, self._labels, self._model_labels = terminology, labels, model_labels
        self._top, self._threshold, self._rare_words, self._existing = top, threshold, rare_words, existing
        if not saved:
            # So that a wrong path is reported before any slow work.
            for path in filter(
                None, terminology.values() if isinstance(terminology, dict) else [terminology]
            ):
                find_files(str(path), unpack=False)
        self._files = TerminologyFiles(format, options or {}, prefixes or {}, skip_broken, config_key)
        self._encoder = _open_encoder(saved / _ENCODER if saved else encoder, pooling) if encoder else None
        self.further_needs = "torch for its sentence encoder" if encoder else ""
        self._linkers: list[Linker] = []
        # Each label's linker, or None if it is not linked. The label None stands for all that are not listed.
        self._routes: dict[str | None, int | None] = {}
        self._seen: set[int] = set()
        if saved:
            contents = json.loads((saved / _CONTENTS).read_bytes())
            self._linkers = [Linker.open(saved / str(own), self._encoder) for own in range(contents["count"])]
            self._routes, self._seen, self.note = (
                dict(contents["routes"]),
                set(contents["seen"]),
                contents["note"],
            )

    @override
    def fit(self, train: Sequence[Document], validation: Sequence[Document]) -> None:
        # A linker is always sure of what it has learned, which would make its scores too high.
        learned_texts = set(map(comparable_text, train))
        validation = [document for document in validation if comparable_text(document) not in learned_texts]
        gold = gold_ids([*train, *validation])
        groups = self._groups(train, gold)
        self._routes = dict.fromkeys(sorted(gold))
        self._routes |= {
            label: number for number, group in enumerate(groups) for label in sorted(group.labels, key=str)
        }
        self._linkers = []
        common_words = None if self._rare_words else recurring_words(learned_texts)
        for number, group in enumerate(groups):
            learn = partial(
                Linker.unfitted, group.terminology, encode=self._encoder, common_words=common_words
            )
            held_out = self._linked_mentions(number, validation)
            linker = Linker.fitted(learn, self._linked_mentions(number, train), held_out)
            self._linkers.append(linker)
            logger.warning(self._summary(group, linker))
            if not group.terminology:
                _tell_of_unknown_concepts(linker, held_out)
        if unlinked := [label for label in self._model_labels if self._route(label) is None]:
            logger.warning("This linker leaves out the labels %s.", printable(", ".join(unlinked)))
        entities = [entity for document in train for entity in document.entities or ()]
        linked = [e for e in entities if concepts_of(e) is not None and self._route(e.label) is not None]
        self._seen = {hash_of(mention_key(entity)) for entity in linked}
        self.note = " ".join(self._notes())

    @override
    def pipe(self, documents: Sequence[Document]) -> Iterable[Document]:
        mentions = list(map(self._mentions, documents))
        answers: dict[tuple[int, Entity], dict[str, Any]] = {}
        for number, linker in enumerate(self._linkers):
            chosen = [self._entities_for(number, document) for document in documents]
            if places := [(position, entity) for position, own in enumerate(chosen) for entity in own]:
                texts = [
                    [mentions[position][entity] for entity in own] for position, own in enumerate(chosen)
                ]
                ranked = linker.link(texts, self._top)
                for place, link in zip(places, ranked, strict=True):
                    answers[place] = self._meta(place[1], link, linker)
        for position, document in enumerate(documents):
            entities = [with_meta(e, answers.get((position, e), {})) for e in document.entities or ()]
            yield replace(document, entities=entities)

    @override
    def has_seen(self, entity: Entity) -> bool | None:
        if not self._seen or self._route(entity.label) is None:
            return None
        return hash_of(mention_key(entity)) in self._seen

    @override
    def replaces(self, earlier: Stage) -> bool:
        if not isinstance(earlier, LinkStage) or self._existing == "compare":
            return False
        linked_before = [label for label in self._model_labels if earlier._route(label) is not None]
        if relinked := [label for label in linked_before if self._route(label) is not None]:
            logger.warning(
                "For %s, this linker replaces the model's own. It knows none of the annotations that the "
                "other learned, unless they are its training data too.",
                printable(", ".join(relinked)),
            )
        return bool(relinked) and relinked == linked_before

    @override
    def save(self, folder: Path) -> None:
        for number, linker in enumerate(self._linkers):
            linker.save(folder / str(number))
        if self._encoder:
            self._encoder.save(folder / _ENCODER)
        contents = {
            "count": len(self._linkers),
            "routes": list(self._routes.items()),
            "note": self.note,
            "seen": sorted(self._seen),
        }
        (folder / _CONTENTS).write_text(json.dumps(contents), "utf-8")

    def _groups(self, train: Sequence[Document], gold: GoldIds) -> list[Group]:
        known = {*self._model_labels, *gold}
        named = [*(self._labels or ()), *(self._terminology if isinstance(self._terminology, dict) else ())]
        check_labels(named, known)
        labels = set(self._labels or {*known, *named})
        if isinstance(self._terminology, dict):
            paths = {label: path for label, path in self._terminology.items() if label in labels}
            groups = groups_as_told(paths, self._files, gold)
        elif self._terminology and self._labels:
            groups = groups_as_told(dict.fromkeys(self._labels, self._terminology), self._files, gold)
        elif self._terminology:
            groups = groups_as_found(self._terminology, self._files, gold, labels)
        else:
            groups = []
        groups += groups_of_mentions(gold_ids(train), labels.difference(*(group.labels for group in groups)))
        if not groups:
            lack = "The training data has no entity with a concept" if train else "There is no training data"
            raise NerkitError(
                f"{lack} and no terminology, so a linker has nothing to learn from. Add "
                "--var terminology=FILE, or --var train=DATA with annotations that have concept ids."
            )
        return groups

    def _route(self, label: str) -> int | None:
        return self._routes.get(label, self._routes.get(None))

    def _entities_for(self, number: int, document: Document) -> list[Entity]:
        return [entity for entity in document.entities or () if self._route(entity.label) == number]

    def _mentions(self, document: Document) -> dict[Entity, Mention]:
        """Those of all the linkers at once, so that the text is searched for abbreviations only once."""
        entities = [entity for entity in document.entities or () if self._route(entity.label) is not None]
        return dict(zip(entities, mentions_in(document, entities), strict=True))

    def _linked_mentions(self, number: int, documents: Sequence[Document]) -> list[list[LinkedMention]]:
        """One linker's mentions in each distinct text. Copies of a text count as one document."""
        by_text: dict[str, list[LinkedMention]] = {}
        for document in documents:
            mentions = linked_mentions(document, self._entities_for(number, document))
            by_text.setdefault(comparable_text(document), []).extend(mentions)
        return list(by_text.values())

    def _meta(self, entity: Entity, link: Link | None, linker: Linker) -> dict[str, Any]:
        if link and link.score < self._threshold_of(linker):
            link = None
        earlier_score = entity.meta.get("concept_score") if self._existing == "compare" else None
        if earlier_score and not self.has_seen(entity) and (link is None or link.score <= earlier_score):
            return {}
        if link is None:
            return {"concepts": [], "concept_name": None, "concept_score": None}
        return {"concepts": link.ids, "concept_name": link.name, "concept_score": round(link.score, 4)}

    def _threshold_of(self, linker: Linker) -> float:
        return linker.ranking.threshold if self._threshold is None else self._threshold

    def _summary(self, group: Group, linker: Linker) -> str:
        labels = ", ".join(sorted(filter(None, group.labels))) or "every label"
        sizes = (
            f"{len(linker.index.name_concepts):,} names of {len(set(filter(None, linker.ids))):,} concepts"
        )
        if linker.fitted_on:
            fitting = f"Its scores are fitted to {linker.fitted_on:,} held-out mentions"
        else:
            fitting = "With no annotations to fit to, it may take a concept that it lacks for a similar one"
        threshold = self._threshold_of(linker)
        return printable(
            f"Linked {labels} to {sizes}. {fitting}, and below {threshold:g} it gives no concept."
        )

    def _notes(self) -> Iterator[str]:
        if self._terminology:
            yield (
                "Its linker holds a whole terminology. If that is licensed, as UMLS, SNOMED CT and MedDRA "
                "are, give this folder only to those who have the licence."
            )
        if self._seen:
            yield "Its linker holds the ids and names of annotated concepts, whose licence applies."
            which = "any word" if self._rare_words else "the words that recur in training"
            yield f"Of their mentions, {which} can be recovered from the folder."
        if self._encoder:
            yield "The linker has a sentence encoder, which needs torch."
        if not all(linker.fitted_on for linker in self._linkers):
            yield "Its concept scores were not fitted to annotated data, and are only a rough guide."


def _tell_of_unknown_concepts(linker: Linker, held_out: Sequence[Sequence[LinkedMention]]) -> None:
    known = set(linker.ids)
    is_unknown = [known.isdisjoint(own.ids) for mentions in held_out for own in mentions if own.ids]
    if any(is_unknown):
        logger.info(
            "%s of its %s validation mentions have a concept that no training mention has. Only a "
            "terminology would let it link those.",
            f"{sum(is_unknown):,}",
            f"{len(is_unknown):,}",
        )


def _open_encoder(name: Path, pooling: Literal["mean", "cls"]) -> "SentenceEncoder":
    try:
        from nerkit.stages.linking.encoder import SentenceEncoder
    except ImportError as error:
        raise NerkitError(
            f"This model's linker has a sentence encoder, which needs torch and transformers ({error}). "
            "Install all of nerkit, or build the linker again without an encoder."
        ) from error
    return SentenceEncoder(name.as_posix(), pooling)
