"""A table of predictions that a reviewer has filled in, as documents of which only the verdicts are known.

Each row stands alone. A fault in one is reported with its cell, and takes no other row with it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from nerkit.data.document import Coverage, Document, Entity, Span
from nerkit.data.io.cells import CORRECTED_LABEL, ENTITY_META, SENTENCE_START, VERDICT, Row, as_text
from nerkit.data.io.problems import Place, excerpt, refuse_all
from nerkit.data.readers.rows.excerpts import (
    Excerpt,
    PartialText,
    is_cut,
    is_quote_of,
    placements,
    spellings_of,
)
from nerkit.data.readers.rows.head import Head
from nerkit.data.readers.rows.meta_cells import MetaCells
from nerkit.data.readers.rows.verdicts import BadCell, Judgement, judge

WHOLE_TEXT = "whole text"
"""Stands for the name of the input's column of texts."""


@dataclass(eq=False)
class _Row:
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


class ReviewedTable:
    """Reads the verdicts of one table.

    Args:
        head: The start of the table.
        table: All rows below the header.
        columns: The position of each of nerkit's columns that is left, by its name, and of `WHOLE_TEXT`.
        meta: The columns of concepts and attributes.
        fragments_in: Gives a row's offsets.
    """

    def __init__(
        self,
        head: Head,
        table: Sequence[Row],
        columns: Mapping[str, int],
        meta: MetaCells,
        fragments_in: Callable[[list[Any]], list[Span]],
    ) -> None:
        self._head = head
        self._table = table
        self._cell_name = head.cell_names(table)
        self._columns = columns
        self._meta = meta
        self._fragments_in = fragments_in

    def documents(self, with_unjudged: bool = False) -> Iterator[Document]:
        """The documents that have a verdict, in the order of their ids, however the rows were sorted.

        Args:
            with_unjudged: Give the others too, with nothing known of them, to show what was passed over.
        """
        rows = [
            _Row(place, {name: cells[column] for name, column in self._columns.items()}, cells)
            for place, cells in self._table
        ]
        labels = {row.text("label").strip() for row in rows} - {""}
        groups: dict[tuple[str, str], list[_Row]] = defaultdict(list)
        for row in rows:
            groups[row.text("document").strip(), row.text(WHOLE_TEXT)].append(row)

        texts: list[tuple[str, PartialText, list[_Row]]] = []
        for id, whole_text in sorted(groups, key=lambda key: (len(key[0]), key)):
            for number, (text, own) in enumerate(self._texts_of(groups[id, whole_text], whole_text, labels)):
                texts.append((id, text, own))
                self._find_contradictions(own)
                if number and id:
                    own[0].place.warn(
                        "texts that share an id",
                        f"{self._cell(own[0], 'sentence')} does not fit the other "
                        f"sentences of document {excerpt(id)}, and is read as a document of its own.",
                    )
        faults = [
            (row.place, f"{self._cell(row, row.fault.column)} {row.fault}.") for row in rows if row.fault
        ]
        advice = "Mend those cells, or add --skip-broken to read just their rows as not reviewed."
        refuse_all(faults, Place(self._head.place.file), advice)
        self._warn_of_new_labels(rows, labels)

        of_documents, of_notes = self._other_columns([own for _, _, own in texts])
        for id, text, own in texts:
            judged = [row for row in own if row.fault is None and any(row.judgement)]
            if judged or with_unjudged:
                meta = {name: own[0].all_cells[column] for name, column in of_documents.items()}
                yield _document(str(text), id or None, judged, meta, of_notes)

    def _texts_of(
        self, rows: Sequence[_Row], whole_text: str, labels: set[str]
    ) -> list[tuple[PartialText, list[_Row]]]:
        """Judge the rows of one id, and put their sentences together. Several texts may share an id."""
        for row in rows:
            try:
                fragments = self._fragments_in(row.all_cells)
                row.fragments = list(Entity("", tuple(fragments)).fragments) if fragments else []
            except ValueError as error:
                row.fault = BadCell("fragments", f"does not give the entity's place: {error}")
        placed = [row for row in rows if row.fragments]
        whole_text = max(
            spellings_of(whole_text),
            key=lambda text: sum(
                is_quote_of(row.cells["text"], [(0, text)], row.fragments) for row in placed
            ),
        )
        is_whole = bool(whole_text) and not is_cut(whole_text)
        beginning = whole_text if is_whole else whole_text[:-1]
        for row in rows:
            # A row with neither a place, a label nor a verdict is a remark below the table.
            if row.fault is None and (
                row.fragments or row.text("label").strip() or row.text(VERDICT).strip()
            ):
                try:
                    row.placements = self._placements_of(row, beginning, is_whole)
                    row.judgement = judge(self._entity_of(row), row.cells, labels)
                except BadCell as fault:
                    row.fault = fault

        # A sentence may fit its entity in several places or spellings. Its other entities then decide.
        votes = Counter(placement for row in rows for placement in row.placements)
        texts: list[tuple[PartialText, list[_Row]]] = []
        for row in sorted((row for row in rows if row.placements and not row.fault), key=_sorting_key):
            most = max(votes[placement] for placement in row.placements)
            best, *as_good = (placement for placement in row.placements if votes[placement] == most)
            if any(placement[0][0] != best[0][0] for placement in as_good):
                cause = f"has the entity's words more than once, and the row lacks its '{SENTENCE_START}'"
                row.fault = BadCell("sentence", cause)
                continue
            number = next((n for n, (text, _) in enumerate(texts) if text.agrees_with(best)), len(texts))
            if number == len(texts):
                texts.append((PartialText(beginning), []))
            texts[number][0].add(best)
            texts[number][1].append(row)
        return texts

    def _placements_of(self, row: _Row, beginning: str, is_whole: bool) -> list[Excerpt]:
        """Where the row's sentence may lie. It adds nothing where the table has that part of the text."""
        if not row.fragments:
            raise BadCell("fragments", "is empty, so the entity has no place")
        quote, sentence = row.cells["text"], row.text("sentence")

        def mismatch_with(column: str) -> BadCell:
            return BadCell(
                "text",
                f"holds {excerpt(as_text(quote))}, which is not what {self._cell(row, column)} has at "
                f"the offsets {row.fragments[0][0]} to {row.fragments[-1][1]}. Undo the change",
            )

        is_known = is_whole or max(end for _, end in row.fragments) <= len(beginning)
        if is_known and not is_quote_of(quote, [(0, beginning)], row.fragments):
            raise mismatch_with(WHOLE_TEXT)
        if not sentence.strip():
            if not is_known:
                raise BadCell(
                    "sentence", "has no sentence beside it" if "sentence" not in row.cells else "is empty"
                )
            return [()]
        start = row.text(SENTENCE_START).strip().removesuffix(".0")
        if start and not (start.isdecimal() and len(start) < 10):
            raise BadCell(SENTENCE_START, f"holds {excerpt(start)}, which is not an offset")
        known = PartialText(beginning)
        agreeing = [
            placement
            for spelling in spellings_of(sentence)
            for placement in placements(spelling, int(start) if start else None, row.fragments, quote)
            if known.agrees_with(placement)
        ]
        if agreeing:
            return [()] if is_whole else list(dict.fromkeys(agreeing))
        if is_known:
            raise BadCell("sentence", "is no longer a part of the row's text. Restore it as it was written")
        raise mismatch_with("sentence")

    def _entity_of(self, row: _Row) -> Entity:
        if not (label := row.text("label").strip()):
            raise BadCell("label", "is empty. Restore the label, and give the verdict no if it is wrong")
        try:
            meta = self._meta.shown_in(row.all_cells)
        except ValueError as error:
            raise BadCell(ENTITY_META, f"cannot be read: {error}") from error
        return Entity(label, tuple(row.fragments), meta=meta)

    def _find_contradictions(self, rows: Sequence[_Row]) -> None:
        """Fault both rows where one confirms the entity that the other rejects."""
        rejecting: dict[Entity | None, _Row] = {
            row.judgement.rejected: row for row in rows if row.judgement.rejected
        }
        confirming: dict[Entity | None, _Row] = {
            row.judgement.confirmed: row for row in rows if row.judgement.confirmed
        }
        for row in rows:
            if other := rejecting.get(row.judgement.confirmed) or confirming.get(row.judgement.rejected):
                other_cell = self._cell(other, _deciding_column(other))
                row.fault = BadCell(_deciding_column(row), f"contradicts {other_cell}. Clear one of them")

    def _warn_of_new_labels(self, rows: Sequence[_Row], labels: set[str]) -> None:
        seen = set(labels)
        for row in rows:
            if (confirmed := row.judgement.confirmed) and confirmed.label not in seen:
                seen.add(confirmed.label)
                cell = self._cell(row, CORRECTED_LABEL)
                row.place.warn(
                    "new label", f"{cell} adds the label {excerpt(confirmed.label)} to the table's."
                )

    def _cell(self, row: _Row, name: str) -> str:
        """What a message calls a cell. The reviewer may have deleted the column that is at fault."""
        stand_in = "start" if name == "fragments" and "start" in self._columns else "text"
        return self._cell_name(row.place, self._columns.get(name, self._columns[stand_in]))

    def _other_columns(self, documents: Sequence[Sequence[_Row]]) -> tuple[dict[str, int], list[int]]:
        """The columns that describe documents, by name, and those that differ within one and so are notes."""
        taken = {*self._columns.values(), *self._meta.columns}
        others = {name: column for column, name in enumerate(self._head.names) if column not in taken}
        of_notes = [
            column
            for column in others.values()
            if any(len({as_text(row.all_cells[column]) for row in rows}) > 1 for rows in documents)
        ]
        return {name: column for name, column in others.items() if column not in of_notes}, of_notes


def _document(
    text: str, id: str | None, rows: Sequence[_Row], meta: dict[str, Any], note_columns: Sequence[int]
) -> Document:
    confirmed = []
    for row in rows:
        if entity := row.judgement.confirmed:
            notes = [note for column in note_columns if (note := as_text(row.all_cells[column]).strip())]
            confirmed.append(replace(entity, meta=entity.meta | {"notes": notes}) if notes else entity)
    reviewed = [entity for row in rows for entity in row.judgement if entity]
    return Document(text, confirmed, id, meta=meta, annotated_only=Coverage(stretches=[], reviewed=reviewed))


def _sorting_key(row: _Row) -> tuple[list[Span], str, str]:
    return row.fragments, row.text("sentence"), row.text("label")


def _deciding_column(row: _Row) -> str:
    return CORRECTED_LABEL if row.text(CORRECTED_LABEL).strip() else VERDICT
