"""All the findings of an audit, as one HTML page."""

from collections import Counter

from nerkit.annotation.auditing.excerpts import excerpt, place_of
from nerkit.annotation.auditing.findings import KINDS, Audit
from nerkit.data.document import count_entities
from nerkit.printable import printable
from nerkit.reporting.html import render_marked
from nerkit.reporting.pages import render_page


def render_audit(audit: Audit, data_name: str, folds: int | None) -> str:
    """The page for ranked findings. ``folds`` is how many models gave evidence, if any did."""
    findings, documents = audit.findings, audit.documents
    labels = sorted({entity.label for document in documents for entity in document.entities or ()})
    shown = [
        {
            "rank": number,
            "place": place_of(finding, documents),
            "html": render_marked(*excerpt(finding, documents)),
            "why": printable(" ".join(finding.reasons)),
            "record": finding.to_record(documents),
        }
        for number, finding in enumerate(findings, 1)
    ]
    counts = Counter(finding.kind for finding in findings)
    return render_page(
        "audit",
        {"labels": labels, "findings": shown},
        data_name=data_name,
        folds=folds,
        document_count=sum(document.entities is not None for document in documents),
        entity_count=count_entities(documents),
        counts={kind: counts[kind] for kind in KINDS},
        labels=labels,
    )
