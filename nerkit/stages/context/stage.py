"""The stage that writes the flags."""

import difflib
import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from overrides import override

from nerkit.data.document import Document, Entity, Span
from nerkit.data.entity_meta import USUAL_FLAGS, attributes_of
from nerkit.errors import ConfigError, suggest
from nerkit.stages.base import Stage, check_labels, with_meta
from nerkit.stages.context.cue_files import ENGLISH, phrases_of, read_cue_files
from nerkit.stages.context.passage import Passage
from nerkit.stages.context.scopes import Scopes

logger = logging.getLogger(__name__)


@Stage.register("context")
class ContextRules(Stage):
    """Flags entities as ``negated``, ``hypothetical``, ``historical`` or ``other_person``, by cue words.

    Args:
        cues: Files of your own cues, which may also bring new flags.
        english: Use the English cues that ship with nerkit too. Turn it off for another language.
        attributes: The flags to write. By default, all that have cues.
        labels: The labels of the entities to flag. By default, all.
        existing: What becomes of a flag that an entity has already, from a network, an earlier stage or
            your data. ``replace`` decides it anew, ``add`` may turn it from false to true, and ``keep``
            leaves it.
    """

    def __init__(
        self,
        cues: list[Path] | Path | None = None,
        english: bool = True,
        attributes: list[str] | None = None,
        labels: list[str] | None = None,
        existing: Literal["replace", "add", "keep"] = "replace",
        saved: Path | None = None,
        model_labels: Sequence[str] = (),
        model_attributes: Sequence[str] = (),
        config_key: str = "stages.0",
    ) -> None:
        check_labels(labels or (), model_labels)
        if saved is None:
            paths = [ENGLISH] * english + (cues if isinstance(cues, list) else [cues] if cues else [])
        else:
            paths = [saved]
        self._files = [file for path in paths for file in read_cue_files(path)]
        phrases = phrases_of(self._files)
        if not phrases:
            raise ConfigError(
                "there are no cues. Leave 'english' on, or give 'cues' a file with a section such as "
                "[negated before]."
            )
        for name in attributes or ():
            if name not in phrases:
                raise ConfigError(f"there are no cues for the attribute '{name}'. {suggest(name, phrases)}")
        if saved is None:
            _warn_of_misspellings(phrases)
        self._phrases = {name: phrases[name] for name in attributes or phrases}
        self.attribute_names = list(self._phrases)
        self._labels = labels
        self._existing = existing
        which = {
            "replace": "its flags",
            "add": "those flags that are not yet true",
            "keep": "the flags that it lacks",
        }
        self.note = (
            f"Rules on the words around each entity set {which[existing]}: {', '.join(self._phrases)}."
        )
        if existing == "replace" and (
            learned := [name for name in self._phrases if name in model_attributes]
        ):
            logger.warning(
                "The rules overrule what the model has learned of %s. On text like its training data, the "
                "model is probably better: to keep its answers, add -o %s.existing=keep",
                ", ".join(learned),
                config_key,
            )

    @override
    def save(self, folder: Path) -> None:
        # Our own cues too, so that a release which changes them does not change this model's answers.
        for number, file in enumerate(self._files):
            (folder / f"cues-{number:04}.txt").write_text("\n".join(file.lines) + "\n", "utf-8")

    @override
    def pipe(self, documents: Sequence[Document]) -> Iterable[Document]:
        for document in documents:
            if any(map(self._is_wanted, document.entities or ())):
                document = replace(document, entities=list(self._flagged(document)))
            yield document

    def _is_wanted(self, entity: Entity) -> bool:
        return self._labels is None or entity.label in self._labels

    def _flagged(self, document: Document) -> Iterator[Entity]:
        entities = document.entities or []
        passage = Passage(document)
        scopes = {name: Scopes(passage, list(own.find(passage))) for name, own in self._phrases.items()}
        edge_counts = Counter(
            (entity.label, edge) for entity in entities for fragment in entity.fragments for edge in fragment
        )
        for entity in entities:
            if not self._is_wanted(entity):
                yield entity
                continue
            fragments = [passage.stretch_of(span) for span in entity.fragments]
            telling = [passage.stretch_of(span) for span in _telling_fragments(entity, edge_counts)]
            yield self._with_flags(
                entity, {name: own.reach(telling, fragments) for name, own in scopes.items()}
            )

    def _with_flags(self, entity: Entity, flags: dict[str, bool]) -> Entity:
        known = attributes_of(entity)
        if self._existing == "add":
            flags = {name: flag for name, flag in flags.items() if known.get(name, False) is False}
        elif self._existing == "keep":
            flags = {name: flag for name, flag in flags.items() if name not in known}
        return with_meta(entity, {"attributes": flags})


def _warn_of_misspellings(names: Iterable[str]) -> None:
    for name in names:
        near = difflib.get_close_matches(name.lower(), USUAL_FLAGS, n=1, cutoff=0.65)
        if near and name not in USUAL_FLAGS:
            logger.warning("The cues bring a new flag, '%s'. Did you mean '%s'?", name, near[0])


def _telling_fragments(entity: Entity, edge_counts: Counter[tuple[str, int]]) -> Sequence[Span]:
    """The fragments that tell an entity from its neighbours, or all if none does.

    In "no pain in the hips but in the knees", both entities have "pain", so "hips" and "knees" decide.
    """
    own = [span for span in entity.fragments if all(edge_counts[entity.label, edge] == 1 for edge in span)]
    return own or entity.fragments
