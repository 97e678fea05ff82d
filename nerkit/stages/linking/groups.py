"""Which labels are linked to which concepts, and the checks that the annotations fit the terminology."""

import json
import logging
import shlex
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from nerkit.data.document import Document
from nerkit.data.entity_meta import concepts_of
from nerkit.data.mentions.concepts import prefixes_that_differ, without_prefix
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.data.readers.terminologies.opening import DEFAULT_LABEL
from nerkit.errors import NerkitError
from nerkit.printable import printable
from nerkit.stages.linking.files import TerminologyFiles

logger = logging.getLogger(__name__)

GoldIds = Mapping[str, Counter[str]]
"""For each label in the annotations, how many of its entities have each id."""


class Group(NamedTuple):
    """Labels that share one linker, and its terminology, which is empty if only mentions teach it.

    The label None stands for any that is not known when the linker is made.
    """

    labels: set[str | None]
    terminology: Sequence[Concept]


def gold_ids(documents: Sequence[Document]) -> GoldIds:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for document in documents:
        for entity in document.entities or ():
            counts[entity.label].update(concepts_of(entity) or ())
    return dict(counts)


def groups_as_told(paths: Mapping[str, Path], files: TerminologyFiles, gold: GoldIds) -> list[Group]:
    """The groups where the user says which terminology each label has."""
    groups = []
    for path in dict.fromkeys(paths.values()):
        labels = {label for label in paths if paths[label] == path}
        terminology = files.read(path, min(labels) if len(set(paths.values())) > 1 else None)
        _check_ids(files, path, terminology, gold, labels)
        if labels == _named_by(terminology, labels):
            groups += _by_their_labels(terminology, labels, gold)
        else:
            groups.append(Group({*labels}, terminology))
    return groups


def groups_as_found(path: Path, files: TerminologyFiles, gold: GoldIds, labels: set[str]) -> list[Group]:
    """The groups where a terminology's own labels, or else the annotations, must say what it is for."""
    terminology = files.read(path)
    if shared := _named_by(terminology, labels):
        _check_ids(files, path, terminology, gold, shared)
        return _by_their_labels(terminology, shared, gold)
    known = {concept.id for concept in terminology}
    if served := {label for label in gold if not known.isdisjoint(gold[label])}:
        labels = labels - (gold.keys() - served)
    _check_ids(files, path, terminology, gold, labels)
    return [Group({None, *labels}, terminology)]


def groups_of_mentions(gold: GoldIds, labels: Collection[str]) -> list[Group]:
    """The groups for labels that only annotated mentions teach. Those that share an id share a linker."""
    joined: list[tuple[set[str | None], set[str]]] = []
    for label in sorted(label for label in labels if gold.get(label)):
        own_labels: set[str | None] = {label}
        own_ids = set(gold[label])
        for other in [other for other in joined if not own_ids.isdisjoint(other[1])]:
            joined.remove(other)
            own_labels, own_ids = own_labels | other[0], own_ids | other[1]
        joined.append((own_labels, own_ids))
    return [Group(own_labels, ()) for own_labels, _ in joined]


def _named_by(terminology: Sequence[Concept], labels: set[str]) -> set[str]:
    """Those of the labels that some of the terminology's concepts have, in any case."""
    own = {str(label).casefold() for label in {concept.label for concept in terminology} - {DEFAULT_LABEL}}
    return {label for label in labels if label.casefold() in own}


def _by_their_labels(terminology: Sequence[Concept], labels: set[str], gold: GoldIds) -> list[Group]:
    """A label has the concepts that are filed under it, and any others that its annotations use."""
    groups = []
    for label in sorted(labels):
        folded, used = label.casefold(), gold.get(label, ())
        concepts = [own for own in terminology if str(own.label).casefold() == folded or own.id in used]
        groups.append(Group({label}, concepts))
    kept = {concept.id for group in groups for concept in group.terminology}
    if left_out := Counter(concept.label for concept in terminology if concept.id not in kept):
        logger.warning(
            "The terminology's concepts with these labels are left out, since no such entities are linked: "
            "%s. To use them, give them one of the labels %s in the file, or delete its column of labels.",
            printable(", ".join(f"{label} ({count:,})" for label, count in left_out.most_common(10))),
            printable(", ".join(sorted(labels))),
        )
    return groups


def _check_ids(
    files: TerminologyFiles, path: Path, terminology: Sequence[Concept], by_label: GoldIds, labels: set[str]
) -> None:
    """Refuse annotations that are for another terminology, and tell of single ids that this one lacks."""
    gold = sum((by_label.get(label, Counter()) for label in sorted(labels)), Counter[str]())
    known = {str(concept.id) for concept in terminology}
    lacking = [concept_id for concept_id, _ in gold.most_common() if concept_id not in known]
    if not lacking:
        return
    summary = (
        f"The terminology {path} lacks {len(lacking):,} of the {len(gold):,} concept ids in the annotations"
    )
    by_ending = {without_prefix(concept_id): concept_id for concept_id in sorted(known)}
    twins = [(own, by_ending.get(without_prefix(own), own)) for own in lacking]
    twins = [(own, twin) for own, twin in twins if prefixes_that_differ(own, twin)]
    if 2 * len(twins) > len(lacking) and 2 * len(lacking) > len(gold):
        own, twin = twins[0]
        wanted, present = prefixes_that_differ(own, twin) or ("", "")
        setting = shlex.quote(f"{files.key}.prefixes={json.dumps({present: wanted})}")
        raise NerkitError(
            printable(
                f"{summary}. They have '{own}' where it has '{twin}'. To write its ids so, add -o {setting}"
            )
        )
    if len(lacking) == len(gold):
        raise NerkitError(
            printable(
                f"{summary}: they have ids such as '{lacking[0]}', and it has '{terminology[0].id}'. Give "
                "the terminology that they were annotated with, or none, to learn from them alone."
            )
        )
    logger.warning(
        "%s, such as %s. Those in the training data become concepts whose only names are their mentions. If "
        "they are obsolete, replace them, or give the release of the terminology that was annotated with.",
        summary,
        printable(", ".join(map(repr, lacking[:3]))),
    )
