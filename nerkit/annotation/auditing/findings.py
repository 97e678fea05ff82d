"""A likely mistake in the annotations, and the one ranking of all the evidence."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nerkit.data.document import Document, Entity

KINDS = ("wrong label", "wrong boundary", "missing", "spurious")
RECORD_KEYS = (
    *("id", "document", "kind", "score", "text", "fragments", "label"),
    *("suggested", "suggested_text", "suggested_fragments", "reasons"),
)


@dataclass(frozen=True)
class Finding:
    """A change to one document that the evidence asks for.

    Attributes:
        position: The document's place in the data, counted from 0.
        marked: The entity that is in doubt, or None if one is missing.
        suggested: What should be marked, or None if nothing should.
        score: How strong the evidence is, from 0 to 1.
        reasons: The evidence, in sentences.
    """

    position: int
    marked: Entity | None
    suggested: Entity | None
    score: float
    reasons: tuple[str, ...]

    @property
    def kind(self) -> str:
        if self.marked is None:
            return "missing"
        if self.suggested is None:
            return "spurious"
        return "wrong boundary" if self.marked.label == self.suggested.label else "wrong label"

    @property
    def subject(self) -> Entity:
        """The entity that the finding is about: the marked one, or else the missing one."""
        entity = self.marked or self.suggested
        assert entity is not None
        return entity

    def to_record(self, documents: Sequence[Document]) -> dict[str, Any]:
        """The finding as JSON. ``document`` is counted from 1, and serves where there is no ``id``."""
        marked, suggested = self.marked, self.suggested
        return {
            "id": documents[self.position].id,
            "document": self.position + 1,
            "kind": self.kind,
            "score": round(self.score, 4),
            "text": self.subject.text,
            "fragments": list(map(list, self.subject.fragments)),
            "label": marked and marked.label,
            "suggested": suggested and suggested.label,
            "suggested_text": suggested and suggested.text,
            "suggested_fragments": suggested and list(map(list, suggested.fragments)),
            "reasons": list(self.reasons),
        }


class Audit(list[dict[str, Any]]):
    """The record of each finding. It keeps what they were made from, and the files that were written."""

    def __init__(self, findings: Sequence[Finding], documents: Sequence[Document]) -> None:
        super().__init__(finding.to_record(documents) for finding in findings)
        self.findings = findings
        self.documents = documents
        self.written: list[Path] = []


def rank(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each entity in doubt, the most likely mistake first.

    Where the evidence suggests different changes to one entity, the strongest is the suggestion, and the
    reasons for the others follow its own.
    """
    by_subject: dict[tuple[int, Hashable], dict[Entity | None, list[Finding]]] = defaultdict(dict)
    for finding in findings:
        # Words that are overlooked are one finding, whichever labels they might have.
        subject = finding.marked or finding.subject.fragments
        by_subject[finding.position, subject].setdefault(finding.suggested, []).append(finding)
    ranked = []
    for by_suggestion in by_subject.values():
        changes = sorted(map(_together, by_suggestion.values()), key=_order)
        reasons = tuple(reason for change in changes for reason in change.reasons)
        ranked.append(replace(changes[0], reasons=reasons))
    return sorted(ranked, key=_order)


def _together(agreeing: Sequence[Finding]) -> Finding:
    """Merge findings that suggest the same change, as independent evidence: 0.5 and 0.5 give 0.75."""
    all_wrong = math.prod(1 - finding.score for finding in agreeing)
    reasons = tuple(reason for finding in agreeing for reason in finding.reasons)
    return replace(agreeing[0], score=1 - all_wrong, reasons=reasons)


def _order(finding: Finding) -> tuple[Any, ...]:
    return -finding.score, finding.position, finding.subject.fragments, finding.subject.label, finding.reasons
