"""What both views show of a finding: where it is, and the words around it with their marks."""

import re
from collections.abc import Sequence

from nerkit.annotation.auditing.findings import Finding
from nerkit.data.document import Document
from nerkit.printable import printable
from nerkit.reporting.marks import Mark

_CONTEXT = 60  # Characters on each side.
_GREEN, _RED = 1, 5
_FIRST_WORD = re.compile(r"^\S{0,20}\s")
_LAST_WORD = re.compile(r"\s\S{0,20}$")


def place_of(finding: Finding, documents: Sequence[Document]) -> str:
    given_id = documents[finding.position].id
    name = f"document {finding.position + 1}" if given_id is None else printable(given_id)
    return f"{name}, character {finding.subject.start}"


def excerpt(finding: Finding, documents: Sequence[Document]) -> tuple[str, list[Mark]]:
    """Part of the finding's line, and marks in it for what is annotated and what is suggested."""
    text = documents[finding.position].text
    entities = [entity for entity in (finding.marked, finding.suggested) if entity]
    start = min(entity.start for entity in entities)
    end = max(entity.end for entity in entities)

    before = text[max(0, start - _CONTEXT) : start].rpartition("\n")[2]
    if len(before) == _CONTEXT < start:
        before = "… " + _FIRST_WORD.sub("", before)
    after = text[end : end + _CONTEXT].partition("\n")[0]
    if len(after) == _CONTEXT < len(text) - end:
        after = _LAST_WORD.sub("", after) + " …"

    marks = []
    for entity, role, colour in ((finding.marked, "marked", _RED), (finding.suggested, "suggested", _GREEN)):
        if entity:
            mark = Mark(entity.fragments, f"{role} {entity.label}", colour, entity.text)
            marks.append(mark.counted_from(start - len(before)))
    return before + text[start:end] + after.rstrip(), marks
