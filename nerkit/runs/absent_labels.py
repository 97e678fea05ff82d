"""Finding the labels that a portion of the data was never annotated for.

Old documents were not searched for a label that was added later. Read as complete, they would teach that each
of its mentions there is no entity, and validation would count each right answer as wrong.
"""

import logging
import math
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from nerkit.data.document import Coverage, Document
from nerkit.data.readers.opening import files_on_disk
from nerkit.printable import printable
from nerkit.runs.portions import Portion

logger = logging.getLogger(__name__)

# The chance of marking a label in complete data that was divided at random. The labels share it.
_FALSE_ALARMS = 0.05
_MOST_NAMED = 3

Reason = Literal["filter", "earlier model", "beyond chance"]
_REASONS = {
    "filter": "which the config's 'labels' leaves out there",
    "earlier model": "which the starting model knows and no training document has",
    "beyond chance": "which other data has too often for that to be chance",
}


class Absence(NamedTuple):
    """The labels that one `Portion` counts as not annotated for. A run records these in its metrics.

    Attributes:
        source: The portion's ``source``.
        name: The portion's ``name``.
        absent: From each such label to the reason.
        annotated: All other labels of the run.
    """

    source: str
    name: str
    absent: dict[str, Reason]
    annotated: list[str]

    def marked(self, document: Document) -> Document:
        if _states_its_labels(document):
            return document
        coverage = replace(document.annotated_only or Coverage(), labels=self.annotated)
        return replace(document, annotated_only=coverage)


class _Evidence(NamedTuple):
    """The number of texts that were searched for a label, their characters, and how many of them have it."""

    texts: int
    characters: int
    with_label: int


def find_absences(portions: Sequence[Portion], earlier_labels: Collection[str] = ()) -> list[Absence]:
    """The labels that each portion lacks because nobody looked for them.

    Args:
        portions: Those of training, validation and test. The last two are no evidence about another split.
        earlier_labels: The labels of the model that training starts from.
    """
    labels_of = {portion: portion.labels for portion in portions}
    trained = {label for own in portions if own.split == "train" for label in labels_of[own]}
    known = trained | set(earlier_labels)
    open_to_doubt = [own for own in portions if not all(map(_states_its_labels, own.documents))]

    absent: dict[Portion, dict[str, Reason]] = defaultdict(dict)
    for label in sorted(known):
        to_test = defaultdict(list)
        for portion in (own for own in open_to_doubt if label not in labels_of[own]):
            if portion.kept_labels is not None and label not in portion.kept_labels:
                absent[portion][label] = "filter"
            elif label not in trained:
                # With no example at all, the label could only be unlearned, however little data there is.
                absent[portion][label] = "earlier model"
            elif labels_of[portion]:
                # A portion with no entity of any label is there to show what is no entity.
                to_test[portion.split].append(portion)
        for split, lacking in to_test.items():
            having = [own for own in portions if own.split in ("train", split) and label in labels_of[own]]
            for portion in _beyond_chance(label, lacking, having, _FALSE_ALARMS / len(trained)):
                absent[portion][label] = "beyond chance"
    return [
        Absence(own.source, own.name, absent[own], sorted((known | labels_of[own]) - absent[own].keys()))
        for own in portions
        if own in absent
    ]


def _states_its_labels(document: Document) -> bool:
    """Whether the document itself says what it was annotated for, which then holds."""
    coverage = document.annotated_only
    return coverage is not None and (coverage.labels is not None or document.has_only_verdicts)


def _beyond_chance(
    label: str, lacking: Sequence[Portion], having: Sequence[Portion], level: float
) -> list[Portion]:
    """Those of the portions without a label whose silence is significant at ``level``."""
    others = _evidence(label, having)
    # The portions were sorted by whether they have the label, and any other choice could have come up.
    choices = math.comb(len(lacking) + len(having), len(having))

    def is_significant(silent: Sequence[Portion]) -> bool:
        return _log_chance_of_none(_evidence(label, silent), others) + math.log(choices) < math.log(level)

    found = [portion for portion in lacking if is_significant([portion])]
    # Old data that is spread over many small files shows only when those are taken together.
    rest = [portion for portion in lacking if portion not in found]
    return found + rest if is_significant(rest) else found


def _evidence(label: str, portions: Sequence[Portion]) -> _Evidence:
    """Copies of a text count once. Of a teacher's entities, only the likely ones count."""
    searched: dict[str, int] = {}
    with_label = set()
    for document in (document for portion in portions for document in portion.documents):
        coverage = document.annotated_only or Coverage()
        # Verdicts cannot show that a text lacks a label, but one confirmed entity shows that it has it.
        is_confirmed = document.has_only_verdicts and any(e.label == label for e in document.entities or ())
        stretches = (
            [(0, len(document.text))] if coverage.stretches is None or is_confirmed else coverage.stretches
        )
        if stretches and (coverage.labels is None or label in coverage.labels):
            searched[document.text] = sum(end - start for start, end in stretches)
            scores = [entity.score for entity in document.entities or () if entity.label == label]
            if any(score is None or score >= 0.5 for score in scores):
                with_label.add(document.text)
    return _Evidence(len(searched), sum(searched.values()), len(with_label))


def _log_chance_of_none(silent: _Evidence, others: _Evidence) -> float:
    """Fisher's exact test: the log of the chance that all texts with the label fall among the ``others``.

    It counts texts and not entities, since the entities of one text go together. A short text has less
    chance to hold the label, so short silent texts count as the number of other texts that they would fill.
    """
    if not others.with_label:
        return 0.0
    silent_texts = min(silent.texts, silent.characters * others.texts / others.characters)
    # The texts with the label are drawn one by one, and each draw must miss the silent ones.
    others_left = range(others.texts, others.texts - others.with_label, -1)
    return sum(math.log(left / (left + silent_texts)) for left in others_left)


def tell_of_absences(absences: Sequence[Absence], decoder_can_mask: bool) -> None:
    """Say in one message what counts as not annotated, and how to say otherwise."""
    if not absences:
        return
    lines = list(_lines(absences))
    is_one = len({label for own in absences for label in own.absent}) == 1
    those_count, them = ("That label counts", "it") if is_one else ("Those labels count", "them")
    if decoder_can_mask or all(not own.source.startswith("train") for own in absences):
        lines.append(f"{those_count} as not annotated there, so finding {them} there is no error.")
    else:
        lines.append(
            f"{those_count} as not annotated there in scores. But this decoder learns only from complete "
            f"gold, so it will learn to miss {them}. Use a built-in decoder, or annotate {them}."
        )
    inferred = [own for own in absences if set(own.absent.values()) != {"filter"}]
    if inferred:
        lines.append(
            f"If {'it' if is_one else 'a label'} was looked for and truly never occurs, say so in a copy, "
            "and use that instead:"
        )
        lines += [f"  {command}" for command in _marking_commands(inferred[:_MOST_NAMED])]
    level = logging.WARNING if inferred or not decoder_can_mask else logging.INFO
    logger.log(level, "%s", "\n".join(map(printable, lines)))


def _marking_commands(absences: Sequence[Absence]) -> Iterator[str]:
    """For each portion, the command that declares it complete."""
    outputs = set()
    for name, absent in {own.name: own.absent for own in absences}.items():
        stem = re.sub(r"\W+", "-", Path(name).stem).strip("-") or "data"
        while (output := f"{stem}-complete.jsonl") in outputs or Path(output).exists():
            stem += "-2"
        outputs.add(output)
        # Documents in memory have no path to paste.
        is_on_disk = any(files_on_disk([name]))
        words = ["nerkit", "data", "mark", name if is_on_disk else "DATA", output, "--own-labels"]
        for label in (label for label, reason in absent.items() if reason != "filter"):
            words += ["--annotated-label", label]
        yield shlex.join(words)


def _lines(absences: Sequence[Absence]) -> Iterator[str]:
    """A sentence for each split, reason and set of labels."""
    names = defaultdict(list)
    for absence in absences:
        split = absence.source.partition(".")[0]
        for reason in dict.fromkeys(absence.absent.values()):
            labels = ", ".join(repr(label) for label, own in absence.absent.items() if own == reason)
            names[split, reason, labels].append(absence.name)
    for (split, reason, labels), own in names.items():
        more = f" and {len(own) - _MOST_NAMED} more" if len(own) > _MOST_NAMED else ""
        yield (
            f"The {'training' if split == 'train' else split} data in {', '.join(own[:_MOST_NAMED])}{more} "
            f"has no entity labelled {labels}, {_REASONS[reason]}."
            + ("" if split == "train" else " It cannot show how well that is found.")
        )
