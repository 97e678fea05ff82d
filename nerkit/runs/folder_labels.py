"""Telling, outside a run, of the labels that training would take as not annotated in a part of a folder."""

import shlex
from collections.abc import Iterable, Iterator

from nerkit.data.document import Document
from nerkit.data.io.problems import Place, Problem, Problems
from nerkit.runs.absent_labels import find_absences
from nerkit.runs.portions import Portion, by_portion

# The test needs all documents at once, and checking or converting must not hold a large corpus in memory.
_MOST_CHARACTERS = 5_000_000


def noting_absent_labels(
    source: str, documents: Iterable[Document], problems: Problems
) -> Iterator[Document]:
    """Pass on the documents that are being read with ``problems``, and add to those at the end."""
    annotated: list[Document] = []
    files: list[str | None] = []
    characters = 0
    for document in documents:
        if document.entities is not None:
            characters += len(document.text)
            if characters <= _MOST_CHARACTERS:
                # The test reads no tokens, tags or meta, which would be most of the memory.
                annotated.append(
                    Document(document.text, document.entities, annotated_only=document.annotated_only)
                )
                files.append(problems.file)
        yield document
    if characters > _MOST_CHARACTERS:
        return
    portions = [Portion("train", *named) for named in by_portion(source, annotated, files).items()]
    for absence in find_absences(portions):
        message = (
            f"no entity is labelled {', '.join(map(repr, absence.absent))}, which the rest of {source} has "
            "too often for that to be chance. Training takes that as not annotated here, but cannot tell "
            "once the files are merged. Before merging, use the copy that this makes: "
            f"nerkit data mark {shlex.quote(absence.name)} marked.jsonl --own-labels"
        )
        problems.add(Problem(Place(absence.name), "label not annotated", message))
