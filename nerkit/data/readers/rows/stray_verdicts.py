"""Verdicts that a reviewer wrote outside the column ``verdict``, where they would count for nothing."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from nerkit.data.io.cells import ENTITY_META, STATUS, STATUSES, Row, as_text
from nerkit.data.io.literals import parse_nested
from nerkit.data.readers.rows.head import Head, plain_name
from nerkit.data.readers.rows.meta_cells import MetaCells
from nerkit.data.readers.rows.review_columns import OUR_NAMES, VERDICT_HEADING
from nerkit.data.readers.rows.verdict_words import NO, YES, verdict_of


class StrayVerdicts:
    """Finds them in the model's ``status``, and in the columns that the reviewer added.

    Args:
        head: The start of the table.
        rows: All rows below the header.
        review: The positions of the columns for review, by name.
    """

    def __init__(self, head: Head, rows: Sequence[Row], review: Mapping[str, int]) -> None:
        rows = [(place, cells) for place, cells in rows if len(cells) == len(head.cells)]
        self._head, self._rows = head, [cells for _, cells in rows]
        self._status = review.get(STATUS)
        self._entity_meta = head.names.index(ENTITY_META) if ENTITY_META in head.names else None
        meta = MetaCells(head, is_ours=True, but=review.values())
        meta.find_by_name(rows)
        ours = head.named(re.compile("|".join(map(plain_name, (*OUR_NAMES, "start", "end")))))
        self._others = sorted(set(range(len(head.cells))) - {*ours, *meta.columns, *review.values()})
        headed = [column for column in head.named(VERDICT_HEADING) if column in self._others]
        statuses = [] if self._status is None else [self._status]
        self._for_verdicts = [*statuses, *filter(self._was_added, headed)]

    def in_row(self, cells: list[Any]) -> dict[int, int]:
        """A row's verdicts in ``status`` and under further headings such as "Verdict (Bob)", by column."""
        verdicts = {column: self._verdict_in(cells, column) for column in self._for_verdicts}
        return {column: verdict for column, verdict in verdicts.items() if verdict is not None}

    def column(self) -> int | None:
        """The column that seems to hold the verdicts of a table whose own column for them is empty."""
        for cells in self._rows:
            if verdicts := self.in_row(cells):
                return min(verdicts)
        return next((own for own in self._others if self._holds_verdicts(own) and self._was_added(own)), None)

    def _verdict_in(self, cells: list[Any], column: int) -> int | None:
        if column == self._status and cells[column] in STATUSES:
            # The model says "accept" too. It is the reviewer's word only where the model's was another.
            meta = None if self._entity_meta is None else parse_nested(cells[self._entity_meta])
            if not isinstance(meta, dict) or meta.get(STATUS, cells[column]) == cells[column]:
                return None
        verdict = verdict_of(cells[column])
        return verdict if verdict in (YES, NO) else None

    def _holds_verdicts(self, column: int) -> bool:
        filled = [text for cells in self._rows if (text := as_text(cells[column]).strip())]
        # pandas numbers the rows from 0 in a first column.
        if column == 0 and all(map(str.isdecimal, filled)) and len(set(filled)) == len(filled):
            return False
        return 2 * sum(verdict_of(text) in (YES, NO) or text in ("x", "X") for text in filled) > len(filled)

    def _was_added(self, column: int) -> bool:
        """The input's columns come after ``entity_meta``, and are the same in all of a document's rows."""
        head = self._head
        if column < (self._entity_meta or 0):
            return True
        if "document" not in head.names:
            return False
        # Several texts may share an id.
        keys = [head.names.index("document"), *filter(head.holds_prose, self._others)]
        pairs = {(tuple(as_text(cells[key]) for key in keys), as_text(cells[column])) for cells in self._rows}
        return len(pairs) > len({document for document, _ in pairs})
