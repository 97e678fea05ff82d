"""Evidence from the data alone: places where a string is not annotated as it is elsewhere."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from nerkit.annotation.auditing.findings import Finding
from nerkit.annotation.auditing.occurrences import Occurrence, String, find_occurrences
from nerkit.data.document import Document, Entity
from nerkit.data.structure import contains

# The normal quantile of a two-sided 90% interval.
_Z = 1.645


class _Choice(NamedTuple):
    """One string and label was marked, and another, which starts ``shift`` words later, was not."""

    taken: tuple[String, str]
    passed_over: tuple[String, str]
    shift: int

    @property
    def opposite(self) -> "_Choice":
        return _Choice(self.passed_over, self.taken, -self.shift)


class _Setting(NamedTuple):
    """A string and label, inside entities with the labels ``within``.

    These are counted apart, since a corpus may mark "chest" alone and never inside "chest pain".
    """

    string: String
    label: str
    within: frozenset[str]


_Places = dict[_Setting, list[tuple[int, Entity]]]
"""The places of each setting: a document's position, and the entity."""


def find_inconsistencies(documents: Sequence[Document]) -> list[Finding]:
    """The places whose string is annotated in another way at least as often. Pass them to `rank`."""
    choices: dict[_Choice, list[tuple[int, Entity, Entity]]] = defaultdict(list)
    marked: _Places = defaultdict(list)
    unmarked: _Places = defaultdict(list)
    for position, occurrences in enumerate(find_occurrences(documents)):
        for choice, taken, passed_over in _choices(occurrences):
            choices[choice].append((position, taken, passed_over))
        for occurrence in occurrences:
            # Unmarked parts of words are not looked for, so marked ones have nothing to be compared with.
            if not occurrence.is_whole_words:
                continue
            entity = occurrence.entity
            around = [other for other in occurrence.touching if _is_inside(entity, other)]
            setting = _Setting(occurrence.string, entity.label, frozenset(other.label for other in around))
            if occurrence.is_marked:
                marked[setting].append((position, entity))
            elif len(around) == len(occurrence.touching):
                # Otherwise the words were not overlooked: they got another label or other boundaries.
                unmarked[setting].append((position, entity))
    missing = _join_nested(list(_missing(marked, unmarked)))
    return [*_minority_choices(choices), *missing, *_spurious(marked, unmarked)]


def strength(elsewhere: int, as_here: int) -> float:
    """The lower end of Wilson's interval for the share of places that differ from this one.

    It is high only if the counts are both lopsided and large: 3 to 1 gives 0.36, and 30 to 1 gives 0.87.
    """
    total = elsewhere + as_here
    spread = _Z * math.sqrt(elsewhere * as_here / total + _Z**2 / 4)
    return (elsewhere + _Z**2 / 2 - spread) / (total + _Z**2)


def _choices(occurrences: Sequence[Occurrence]) -> Iterator[tuple[_Choice, Entity, Entity]]:
    """Each entity of a document with each unmarked rival, which differs in its label or its boundaries."""
    marked = {occurrence.entity: occurrence for occurrence in occurrences if occurrence.is_marked}
    for rival in occurrences:
        if rival.is_marked:
            continue
        for entity in rival.touching:
            if entity.label == rival.entity.label or entity.fragments == rival.entity.fragments:
                taken = marked[entity]
                shift = rival.first_word - taken.first_word
                choice = _Choice((taken.string, entity.label), (rival.string, rival.entity.label), shift)
                yield choice, entity, rival.entity


def _minority_choices(choices: dict[_Choice, list[tuple[int, Entity, Entity]]]) -> Iterator[Finding]:
    for choice, places in choices.items():
        as_here = len(places)
        elsewhere = len(choices.get(choice.opposite, ()))
        if elsewhere < as_here or choice == choice.opposite:
            continue
        for position, entity, rival in places:
            if entity.label == rival.label:
                reason = (
                    f"In the same words, “{rival.text}” is marked {_times(elsewhere)}, "
                    f"and “{entity.text}” {_times(as_here)}."
                )
            else:
                reason = (
                    f"“{entity.text}” is {rival.label} {_times(elsewhere)}, "
                    f"and {entity.label} {_times(as_here)}."
                )
            yield Finding(position, entity, rival, strength(elsewhere, as_here), (reason,))


def _missing(marked: _Places, unmarked: _Places) -> Iterator[Finding]:
    for setting, places in unmarked.items():
        marked_count = len(marked.get(setting, ()))
        if marked_count >= len(places):
            for position, entity in places:
                reason = _marking_reason(entity, setting, marked_count, len(places))
                yield Finding(position, None, entity, strength(marked_count, len(places)), (reason,))


def _spurious(marked: _Places, unmarked: _Places) -> Iterator[Finding]:
    # A string is not spurious for having a rare label, so it is counted as marked under any.
    marked_counts: Counter[tuple[String, frozenset[str]]] = Counter()
    for setting, places in marked.items():
        marked_counts[setting.string, setting.within] += len(places)
    for setting, places in marked.items():
        marked_count = marked_counts[setting.string, setting.within]
        unmarked_count = len(unmarked.get(setting, ()))
        # On a tie the unmarked places are listed as missing, since overlooking is the commoner slip.
        if unmarked_count > marked_count:
            for position, entity in places:
                reason = _marking_reason(entity, setting, len(places), unmarked_count)
                yield Finding(position, entity, None, strength(unmarked_count, marked_count), (reason,))


def _join_nested(missing: Sequence[Finding]) -> list[Finding]:
    """Make one finding of an overlooked string and the overlooked strings of its label inside it."""
    joined: list[Finding] = []

    def outer_first(finding: Finding) -> tuple[int, str, int, int]:
        return finding.position, finding.subject.label, finding.subject.start, -finding.subject.end

    for finding in sorted(missing, key=outer_first):
        outer = joined[-1] if joined else finding
        is_alike = outer.position == finding.position and outer.subject.label == finding.subject.label
        if is_alike and _is_inside(finding.subject, outer.subject):
            score = max(outer.score, finding.score)
            joined[-1] = replace(outer, score=score, reasons=outer.reasons + finding.reasons)
        else:
            joined.append(finding)
    return joined


def _is_inside(inner: Entity, outer: Entity) -> bool:
    return inner.fragments != outer.fragments and contains(outer, inner)


def _marking_reason(entity: Entity, setting: _Setting, marked_count: int, unmarked_count: int) -> str:
    where = f"Inside {' and '.join(sorted(setting.within))}, " if setting.within else ""
    return (
        f"{where}“{entity.text}” is marked as {entity.label} {_times(marked_count)}, "
        f"and left unmarked {_times(unmarked_count)}."
    )


def _times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count:,} times")
