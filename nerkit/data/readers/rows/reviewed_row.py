"""A row of a reviewed table: where it lies in its text or, if its cells disagree, which one was changed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any

from nerkit.data.document import Span
from nerkit.data.io.cells import SENTENCE_START, as_text
from nerkit.data.io.problems import Place, excerpt
from nerkit.data.readers.rows.excerpts import (
    Excerpt,
    PartialText,
    is_cut,
    is_quote_of,
    placements,
    spellings_of,
)
from nerkit.data.readers.rows.verdicts import BadCell, Judgement

# The texts of one id are compared with so many of those that have the most rows.
_MOST_ORIGINALS = 5
_EDIT_LIKENESS = 0.8
_FORMULA_ADVICE = "Restore it. A spreadsheet or pandas may have taken a text that starts with = for a formula"

WHOLE_TEXT = "whole text"
"""Stands for the name of the input's column of texts."""


@dataclass(eq=False)
class ReviewedRow:
    """A row, and what has been made of it. ``cells`` are under the names that nerkit gives their columns."""

    place: Place
    cells: dict[str, Any]
    all_cells: list[Any]
    fragments: list[Span] = field(default_factory=list)
    placements: list[Excerpt] = field(default_factory=list)
    judgement: Judgement = field(default_factory=Judgement)
    fault: BadCell | None = None

    def text(self, name: str) -> str:
        return as_text(self.cells.get(name))


CellName = Callable[[ReviewedRow, str], str]
"""Gives what a message calls a row's cell in the column of this name."""


def whole_text_of(rows: Sequence[ReviewedRow]) -> str:
    """The text that these rows share, in the spelling that most of their offsets fit."""
    placed = [row for row in rows if row.fragments]
    return max(
        spellings_of(rows[0].text(WHOLE_TEXT)),
        key=lambda text: sum(is_quote_of(row.cells["text"], [(0, text)], row.fragments) for row in placed),
    )


def beginning_of(whole_text: str) -> str:
    return whole_text[:-1] if is_cut(whole_text) else whole_text


def placements_of(row: ReviewedRow, whole_text: str, cell_name: CellName) -> list[Excerpt]:
    """Where the row's sentence may lie. It adds nothing where the table has that part of the text."""
    if not row.fragments:
        raise BadCell("fragments", "is empty, so the entity has no place")
    start = row.text(SENTENCE_START).strip().removesuffix(".0")
    if row.text("sentence").strip() and start and _sentence_start(row) is None:
        raise BadCell(SENTENCE_START, f"holds {excerpt(start)}, which is not an offset")
    if fitting := _fitting(row, whole_text):
        return fitting
    raise _changed_cell(row, whole_text, cell_name)


def fault_edited_texts(versions: Mapping[str, Sequence[ReviewedRow]], cell_name: CellName) -> None:
    """Fault the rows whose copy of the input's text was edited, given one id's rows by that copy.

    Two texts may also share an id. But then the rows of one do not fit the other, or else both have them.
    """
    placed = {cell: own for cell, rows in versions.items() if (own := [row for row in rows if row.fragments])}
    if len(placed) < 2:
        return
    texts = {cell: whole_text_of(rows) for cell, rows in placed.items()}
    is_sound = {
        cell: bool(cell) and all(_fitting(row, texts[cell]) for row in rows) for cell, rows in placed.items()
    }
    support = {cell: (is_sound[cell], len(rows)) for cell, rows in placed.items()}
    for original in sorted(filter(None, placed), key=support.__getitem__)[-_MOST_ORIGINALS:]:
        taken = {tuple(row.fragments) for row in placed[original]}
        for cell, rows in placed.items():
            if cell == original or support[cell] > support[original]:
                continue
            if not all(_fitting(row, texts[original]) for row in rows):
                continue
            # Nested entities may share their place, but then hardly all of a text's rows do.
            is_second_text = is_sound[cell] and (
                all(tuple(row.fragments) in taken for row in rows)
                or SequenceMatcher(None, cell, original, autojunk=False).ratio() < _EDIT_LIKENESS
            )
            if not is_second_text:
                other = cell_name(placed[original][0], WHOLE_TEXT)
                for row in rows:
                    cause = f"differs from the same document's text in {other}. Undo the change"
                    row.fault = BadCell(WHOLE_TEXT, cause)


def _is_in_known_part(row: ReviewedRow, whole_text: str) -> bool:
    is_whole = bool(whole_text) and not is_cut(whole_text)
    return is_whole or max(end for _, end in row.fragments) <= len(beginning_of(whole_text))


def _sentence_start(row: ReviewedRow) -> int | None:
    start = row.text(SENTENCE_START).strip().removesuffix(".0")
    return int(start) if start.isdecimal() and len(start) < 10 else None


def _fitting(row: ReviewedRow, whole_text: str) -> list[Excerpt]:
    """The placements on which the row's words, its offsets, its sentence and ``whole_text`` all agree."""
    quote, sentence, beginning = row.cells["text"], row.text("sentence"), beginning_of(whole_text)
    is_known = _is_in_known_part(row, whole_text)
    if is_known and not is_quote_of(quote, [(0, beginning)], row.fragments):
        return []
    if not sentence.strip():
        return [()] if is_known else []
    known = PartialText(beginning)
    agreeing = [
        placement
        for spelling in spellings_of(sentence)
        for placement in placements(spelling, _sentence_start(row), row.fragments, quote)
        if known.agrees_with(placement)
    ]
    is_whole = bool(whole_text) and beginning == whole_text
    return [()] if agreeing and is_whole else list(dict.fromkeys(agreeing))


def _changed_cell(row: ReviewedRow, whole_text: str, cell_name: CellName) -> BadCell:
    """The fault of a row that does not fit. Where two of its cells agree, the third was changed."""
    quote, sentence = row.text("text"), row.text("sentence")
    start, end = row.fragments[0][0], row.fragments[-1][1]
    is_known = _is_in_known_part(row, whole_text)
    if "fragments" not in row.cells and len(words := quote.split()) > 1 and len(quote) < end - start:
        ends = [(start, start + len(words[0])), (end - len(words[-1]), end)]
        in_pieces = replace(row, fragments=ends, cells=row.cells | {"text": f"{words[0]} {words[-1]}"})
        if _fitting(in_pieces, whole_text):
            cause = "is an entity in pieces, which a start and an end cannot place"
            return BadCell("text", f"{cause}. Restore the column 'fragments'")
    if is_known and len(whole_text) < end:
        cause = f"holds {excerpt(whole_text)}, which ends before the entity at the offsets {start} to {end}"
        return BadCell(WHOLE_TEXT, f"{cause}. {_FORMULA_ADVICE}")
    if is_known and is_quote_of(row.cells["text"], [(0, whole_text)], row.fragments):
        cause = f"is no longer a part of {cell_name(row, WHOLE_TEXT)}"
        return BadCell("sentence", f"{cause}. Restore the one that was changed")
    if whole_text and _fitting(row, ""):
        return BadCell(WHOLE_TEXT, "no longer has the row's sentence at its offset. Undo the change")
    if not is_known and "sentence" not in row.cells:
        return BadCell("sentence", "has no sentence beside it")
    # A space stands between the fragments.
    length = sum(last - first + 1 for first, last in row.fragments) - 1
    if not is_known and len(sentence.strip()) < length:
        content = f"holds {excerpt(sentence)}, which is shorter than its entity" if sentence else "is empty"
        return BadCell("sentence", f"{content}. {_FORMULA_ADVICE}")
    if not is_known and len(quote) == length:
        cause = f"lacks {excerpt(quote)}, from {cell_name(row, 'text')}, at the offsets {start} to {end}"
        return BadCell("sentence", f"{cause}. Restore the one that was changed")
    other = cell_name(row, WHOLE_TEXT if is_known else "sentence")
    cause = f"holds {excerpt(quote)}, which is not what {other} has at the offsets {start} to {end}"
    return BadCell("text", f"{cause}. Undo the change")
