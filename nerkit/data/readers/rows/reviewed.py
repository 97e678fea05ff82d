"""A table of predictions that a reviewer has filled in, as documents of which only the verdicts are known.

Each row stands alone. A fault in one is reported with its cell, and takes no other row with it.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nerkit.data.document import Coverage, Document, Entity, Span
from nerkit.data.io.cells import (
    CORRECTED_CONCEPT,
    CORRECTED_LABEL,
    ENTITY_META,
    SENTENCE_START,
    VERDICT,
    Row,
    as_text,
)
from nerkit.data.io.literals import parse_nested
from nerkit.data.io.problems import Place, excerpt, refuse_all
from nerkit.data.readers.rows.excerpts import PartialText
from nerkit.data.readers.rows.head import Head
from nerkit.data.readers.rows.meta_cells import MetaCells, ids_in
from nerkit.data.readers.rows.reviewed_row import (
    WHOLE_TEXT,
    ReviewedRow,
    beginning_of,
    fault_edited_texts,
    placements_of,
    whole_text_of,
)
from nerkit.data.readers.rows.slips import KnownIds, KnownLabels
from nerkit.data.readers.rows.stray_verdicts import StrayVerdicts
from nerkit.data.readers.rows.verdict_words import NO, YES, verdict_of
from nerkit.data.readers.rows.verdicts import BadCell, Judgement, judge

_PLACING_COLUMNS = ("text", "fragments", "sentence", WHOLE_TEXT)
_FEWEST_FAULTS_OF_A_SORT = 4
_SORTED_ALONE = (
    "The cells of most rows do not fit together, so a column may have been sorted alone. If so, undo that "
    "or go back to an earlier copy of the table."
)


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
        self._cell_name = head.cell_names(table)
        self._columns = columns
        self._meta = meta
        self._fragments_in = fragments_in
        self._rows = [
            ReviewedRow(place, {name: cells[column] for name, column in columns.items()}, cells)
            for place, cells in table
        ]
        self._labels = KnownLabels(
            [(row.text("label").strip(), row.text(CORRECTED_LABEL).strip()) for row in self._rows]
        )
        self._ids = KnownIds(meta.written_ids)
        self._strays = StrayVerdicts(head, table, columns)

    def documents(self, with_unjudged: bool = False) -> Iterator[Document]:
        """The documents that have a verdict, in the order of their ids, however the rows were sorted.

        Args:
            with_unjudged: Give the others too, with nothing known of them, to show what was passed over.
        """
        versions: dict[str, dict[str, list[ReviewedRow]]] = defaultdict(lambda: defaultdict(list))
        for row in self._rows:
            self._read_offsets(row)
            versions[row.text("document").strip()][row.text(WHOLE_TEXT)].append(row)
        for id in filter(None, versions):
            fault_edited_texts(versions[id], self._cell)
        groups = {(id, text): rows for id, own in versions.items() for text, rows in own.items()}

        texts: list[tuple[str, PartialText, list[ReviewedRow]]] = []
        for id, whole_text in sorted(groups, key=lambda key: (len(key[0]), key)):
            for number, (text, own) in enumerate(self._texts_of(groups[id, whole_text])):
                texts.append((id, text, own))
                self._find_contradictions(own)
                if number and id:
                    own[0].place.warn(
                        "texts that share an id",
                        f"{self._cell(own[0], 'sentence')} does not fit the other "
                        f"sentences of document {excerpt(id)}, and is read as a document of its own.",
                    )
        self._refuse_faults()
        self._warn_of_new_labels()

        of_documents, of_notes = self._other_columns([own for _, _, own in texts])
        for id, text, own in texts:
            judged = [row for row in own if row.fault is None and any(row.judgement)]
            if judged or with_unjudged:
                meta = {name: own[0].all_cells[column] for name, column in of_documents.items()}
                yield _document(str(text), id or None, judged, meta, of_notes)

    def _read_offsets(self, row: ReviewedRow) -> None:
        try:
            fragments = self._fragments_in(row.all_cells)
            row.fragments = list(Entity("", tuple(fragments)).fragments) if fragments else []
        except ValueError as error:
            row.fault = BadCell("fragments", f"does not give the entity's place: {error}")

    def _texts_of(self, rows: Sequence[ReviewedRow]) -> list[tuple[PartialText, list[ReviewedRow]]]:
        """Judge the rows of one id, and put their sentences together. Several texts may share an id."""
        whole_text = whole_text_of(rows)
        for row in rows:
            # A row with neither a place, a label nor a verdict is a remark below the table.
            if row.fault is None and (
                row.fragments or row.text("label").strip() or row.text(VERDICT).strip()
            ):
                try:
                    row.placements = placements_of(row, whole_text, self._cell)
                    row.judgement = self._judgement_of(row)
                except BadCell as fault:
                    row.fault = fault

        # A sentence may fit its entity in several places or spellings. Its other entities then decide.
        votes = Counter(placement for row in rows for placement in row.placements)
        texts: list[tuple[PartialText, list[ReviewedRow]]] = []
        for row in sorted((row for row in rows if row.placements and not row.fault), key=_sorting_key):
            most = max(votes[placement] for placement in row.placements)
            best, *as_good = (placement for placement in row.placements if votes[placement] == most)
            if any(placement[0][0] != best[0][0] for placement in as_good):
                cause = f"has the entity's words more than once, and the row lacks its '{SENTENCE_START}'"
                row.fault = BadCell("sentence", cause)
                continue
            number = next((n for n, (text, _) in enumerate(texts) if text.agrees_with(best)), len(texts))
            if number == len(texts):
                texts.append((PartialText(beginning_of(whole_text)), []))
            texts[number][0].add(best)
            texts[number][1].append(row)
        return texts

    def _judgement_of(self, row: ReviewedRow) -> Judgement:
        judgement = judge(self._entity_of(row), row.cells, self._labels.names)
        for column, verdict in self._strays.in_row(row.all_cells).items():
            own_verdict = NO if judgement.rejected else YES if judgement.confirmed else None
            if verdict not in (own_verdict, verdict_of(row.cells.get(VERDICT))):
                cause = f"holds {excerpt(as_text(row.all_cells[column]))}, but only the row's verdict counts"
                raise BadCell(column, f"{cause}. Write the verdict there, and clear this cell")
        if judgement.confirmed:
            self._check_gold(row, judgement.confirmed)
        return judgement

    def _check_gold(self, row: ReviewedRow, confirmed: Entity) -> None:
        """Refuse what was typed into the row and would become gold, if it looks like a slip."""
        if doubt := self._labels.slips.get(confirmed.label):
            raise BadCell("label", doubt)
        if (column := self._meta.unclear_flag_in(row.all_cells)) is not None:
            raise BadCell(column, f"holds {excerpt(as_text(row.all_cells[column]))}. Write true or false")
        is_corrected = bool(row.text(CORRECTED_CONCEPT).strip())
        column = self._columns[CORRECTED_CONCEPT] if is_corrected else self._meta.concept_column
        # Ids that are written as a list are meant as they are.
        if column is not None and not isinstance(parse_nested(row.all_cells[column]), list):
            for id in ids_in(row.all_cells[column]) or ():
                if id in confirmed.meta.get("concepts", ()) and (doubt := self._ids.doubt_about(id)):
                    raise BadCell(column, doubt)

    def _entity_of(self, row: ReviewedRow) -> Entity:
        if not (label := row.text("label").strip()):
            raise BadCell("label", "is empty. Restore the label, and give the verdict no if it is wrong")
        try:
            meta = self._meta.shown_in(row.all_cells)
        except ValueError as error:
            raise BadCell(ENTITY_META, f"cannot be read: {error}") from error
        return Entity(label, tuple(row.fragments), meta=meta)

    def _find_contradictions(self, rows: Sequence[ReviewedRow]) -> None:
        """Fault both rows where one confirms the entity that the other rejects."""
        rejecting: dict[Entity | None, ReviewedRow] = {
            row.judgement.rejected: row for row in rows if row.judgement.rejected
        }
        confirming: dict[Entity | None, ReviewedRow] = {
            row.judgement.confirmed: row for row in rows if row.judgement.confirmed
        }
        for row in rows:
            if other := rejecting.get(row.judgement.confirmed) or confirming.get(row.judgement.rejected):
                other_cell = self._cell(other, _deciding_column(other))
                row.fault = BadCell(_deciding_column(row), f"contradicts {other_cell}. Clear one of them")

    def _refuse_faults(self) -> None:
        faults = [(row, row.fault) for row in self._rows if row.fault]
        file = Place(self._head.place.file)
        misplaced = sum(fault.column in _PLACING_COLUMNS for _, fault in faults)
        advice = "Mend those cells, or add --skip-broken to read just their rows as not reviewed."
        looks_sorted = misplaced >= _FEWEST_FAULTS_OF_A_SORT and 2 * misplaced > len(self._rows)
        messages = [(row.place, f"{self._cell(row, fault.column)} {fault}.") for row, fault in faults]
        refuse_all(messages, file, _SORTED_ALONE if looks_sorted else advice)
        if looks_sorted:
            file.warn("rows that do not fit together", _SORTED_ALONE)

    def _warn_of_new_labels(self) -> None:
        seen = set(self._labels.names)
        for row in self._rows:
            if (confirmed := row.judgement.confirmed) and confirmed.label not in seen:
                seen.add(confirmed.label)
                cell = self._cell(row, CORRECTED_LABEL)
                row.place.warn(
                    "new label", f"{cell} adds the label {excerpt(confirmed.label)} to the table's."
                )

    def _cell(self, row: ReviewedRow, name: str | int) -> str:
        """What a message calls a cell. The reviewer may have deleted the column that is at fault."""
        if isinstance(name, int):
            return self._cell_name(row.place, name)
        stand_in = "start" if name == "fragments" and "start" in self._columns else "text"
        return self._cell_name(row.place, self._columns.get(name, self._columns[stand_in]))

    def _other_columns(self, documents: Sequence[Sequence[ReviewedRow]]) -> tuple[dict[str, int], list[int]]:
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
    text: str, id: str | None, rows: Sequence[ReviewedRow], meta: dict[str, Any], note_columns: Sequence[int]
) -> Document:
    confirmed = []
    for row in rows:
        if entity := row.judgement.confirmed:
            notes = [note for column in note_columns if (note := as_text(row.all_cells[column]).strip())]
            confirmed.append(replace(entity, meta=entity.meta | {"notes": notes}) if notes else entity)
    reviewed = [entity for row in rows for entity in row.judgement if entity]
    return Document(text, confirmed, id, meta=meta, annotated_only=Coverage(stretches=[], reviewed=reviewed))


def _sorting_key(row: ReviewedRow) -> tuple[list[Span], str, str]:
    return row.fragments, row.text("sentence"), row.text("label")


def _deciding_column(row: ReviewedRow) -> str:
    return CORRECTED_LABEL if row.text(CORRECTED_LABEL).strip() else VERDICT
