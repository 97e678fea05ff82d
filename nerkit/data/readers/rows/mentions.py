"""Tables in which a row is an entity."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nerkit.data.document import Document, Span, covered_text
from nerkit.data.io.cells import (
    ENTITY_META,
    SENTENCE_START,
    Header,
    OtherCells,
    Row,
    as_json_value,
    as_text,
    column_letters,
    unescape_formula,
)
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.mentions.offsets import Mention, locate
from nerkit.data.quotations import Quotation, with_quotations
from nerkit.data.readers.base import Purpose
from nerkit.data.readers.rows.columns import (
    END_NAME,
    ID_NAMES,
    LABEL_NAMES,
    START_NAME,
    TableOptions,
    obvious_text_column,
)
from nerkit.data.readers.rows.entities import is_missing
from nerkit.data.readers.rows.excerpts import is_cut, text_from_excerpts
from nerkit.data.readers.rows.head import Head, is_empty
from nerkit.data.readers.rows.meta_cells import MetaCells, score_in
from nerkit.data.readers.rows.quote_columns import CONTEXT_NAME, text_and_quote_columns, words_in
from nerkit.data.readers.rows.review_columns import has_verdicts, review_columns, with_our_names
from nerkit.data.readers.rows.reviewed import ReviewedTable
from nerkit.data.readers.rows.reviewed_row import WHOLE_TEXT
from nerkit.data.readers.rows.stray_verdicts import StrayVerdicts
from nerkit.data.readers.rows.unanswered_cells import with_answer_cells
from nerkit.data.unanswered import UNANSWERED

_QUOTE_NAME = re.compile(r"text|mention|quote|(entity|span|mention) text")
_DOCUMENT_NAME = re.compile(r"doc(ument)?( ?id)?")
_FRAGMENTS = re.compile(r"\d+ +\d+( *; *\d+ +\d+)*")
_OUR_NAMES = {"document", "label", "text", "fragments", "sentence"}


class MentionTable:
    """Reads the rows as entities, and those of one text as a document. Check `fits` first.

    Args:
        head: The start of the table.
        options: They may name the columns of the text, the id, the label and the entity's words.
        is_csv: Only in CSV and TSV does nerkit escape formulas.
    """

    def __init__(self, head: Head, options: TableOptions, is_csv: bool) -> None:
        def first(*patterns: str | re.Pattern[str]) -> int | None:
            return next((column for pattern in patterns for column in head.named(re.compile(pattern))), None)

        self._document = first(_DOCUMENT_NAME)
        if review_columns(head, self._document):
            head = with_our_names(head)
        self._head, self._options = head, options
        self._review = review_columns(head, self._document)
        # A reviewer may have deleted some columns, and the verdicts must count all the same.
        names = set(head.names)
        is_tidied = bool(self._review and names & {"sentence", "fragments"}) and names >= {"label", "text"}
        self._is_ours = is_tidied or names >= _OUR_NAMES
        self._is_escaped = self._is_ours and is_csv
        self._label, self._score, self._fragments = first(*LABEL_NAMES), first("score"), first("fragments")
        if options.label_column is not None:
            self._label = head.find(options.label_column, "label_column")
        self._start, self._end = first(START_NAME), first(END_NAME)
        self._sentence = first("sentence") if self._is_ours else None
        self._meta = MetaCells(head, self._is_ours, but=self._review.values())
        self._text, self._quote = self._find_text_and_quote()
        self._context = next(
            (c for c in head.named(CONTEXT_NAME) if c not in (self._text, self._quote)), None
        )

    def fits(self, purpose: Purpose | None) -> bool:
        """Whether the rows are surely entities. Offsets and a label alone could be a speaker's turn."""
        if purpose == "tagging" or self._options.entities_column is not None:
            return False
        if self._options.quote_column is not None:
            if self._label is None:
                raise self._head.question("it is not obvious which column holds the labels", "label_column")
            if self._text is None and not self._is_ours:
                raise self._head.question(
                    "it is not obvious which column holds the whole text", "text_column"
                )
        if self._label is None:
            return False
        if self._is_ours:
            # Predictions need every document, and those with no entities have no row.
            names_the_quote = self._options.text_column is not None and self._text is None
            return purpose != "predictions" and not names_the_quote
        return self._text is not None and (self._quote is not None or bool(self._meta.columns))

    def _find_text_and_quote(self) -> tuple[int | None, int | None]:
        """The column of the whole text, and that of the entity's own words, going by the first rows."""
        head = self._head
        if not self._is_ours and (self._options.quote_column is not None or not self._has_any_offsets()):
            return text_and_quote_columns(head, self._options, self._label)
        placed = []
        for cells in (cells for _, cells in head.below if len(cells) >= len(head.cells)):
            with suppress(ValueError):
                if fragments := self._fragments_in(cells):
                    placed.append((self._plain(cells), fragments))
        if self._options.text_column is not None:
            hosts = [head.find(self._options.text_column, "text_column")]
        else:
            hosts = list(range(len(head.cells)))
        quotes = [head.names.index("text")] if self._is_ours else head.named(_QUOTE_NAME)

        def is_quoted(host: int, quote: int) -> bool:
            """In most rows, so that a few wrong offsets are reported as such."""
            matches = [
                covered_text(text, fragments) == as_text(cells[quote])
                and self._could_hold_sentence(text, cells)
                for cells, fragments in placed
                if not is_cut(text := as_text(cells[host])) or fragments[-1][1] < len(text)
            ]
            return 2 * sum(matches) > len(matches)

        taken = {self._sentence, *self._meta.columns, *self._review.values()}
        for quote in quotes:
            for host in hosts:
                if host != quote and host not in taken and is_quoted(host, quote):
                    return host, quote
        if self._is_ours:
            return None, quotes[0]
        text = hosts[0] if self._options.text_column is not None else obvious_text_column(head)
        if text is None or not placed:
            return None, None
        holds_more = any(len(as_text(cells[text])) > spans[-1][1] - spans[0][0] for cells, spans in placed)
        return text if holds_more else None, None

    def _has_any_offsets(self) -> bool:
        columns = self._start, self._end, self._fragments
        return any(self._head.values(column) for column in columns if column is not None)

    def _could_hold_sentence(self, text: str, cells: list[Any]) -> bool:
        """Another column, such as a title, may spell a few entities by chance."""
        return is_cut(text) or len(text.split()) >= len(as_text(self._cell(cells, self._sentence)).split())

    def documents(self, rows: Iterable[Row], purpose: Purpose | None) -> Iterator[Document]:
        """The rows may be in any order, so all are read before the first document is given."""
        head = self._head
        id_column = self._id_column()
        rows = [(place, self._plain(cells)) for place, cells in rows if not is_empty(cells)]
        if self._review and has_verdicts(rows, self._review):
            reviewed = self._reviewed(id_column, rows).documents(with_unjudged=purpose == "gold")
            yield from (with_answer_cells(document, head.place) for document in reviewed)
            return
        if self._review and rows:
            self._tell_of_no_verdicts(rows, purpose)
        ids = [None if id_column is None else as_text(cells[id_column]).strip() or None for _, cells in rows]
        # A column whose ids never repeat may number the entities, so only the text then groups the rows.
        names_documents = id_column == self._document or len(set(ids)) < len(ids)
        groups: dict[tuple[str | None, str], list[tuple[str | None, Row]]] = defaultdict(list)
        for id, (place, cells) in zip(ids, rows, strict=True):
            text = "" if self._text is None else as_text(cells[self._text])
            groups[id if names_documents else None, text].append((id, (place, cells)))

        own = (self._label, self._start, self._end, self._fragments, self._score, self._quote, self._sentence)
        taken = {*own, *self._meta.columns, *self._review.values(), *([id_column] if self._is_ours else [])}
        if any(self._is_quoted(cells) for _, cells in rows):
            taken.add(self._context)
        kept = {name: column for column, name in enumerate(head.names) if column not in taken}
        others = {name: column for name, column in kept.items() if column not in (self._text, id_column)}
        if self._is_ours:
            head.place.warn(
                "table of entities",
                "this table lacks the documents that have no entities, and any text that its cells leave "
                "out. A table that is written with --rows documents has everything.",
            )
        for (_, text), group in groups.items():
            id, (place, _) = group[0]
            own_rows = [row for _, row in group]
            with place:
                meta = self._document_meta(own_rows, others)
                if self._text is not None:
                    id_name = None if id_column is None or self._is_ours else head.names[id_column]
                    meta.header = Header(tuple(kept), head.names[self._text], id_name)
                yield self._document_of(own_rows, text, id, meta if self._text is not None else dict(meta))

    def _reviewed(self, id_column: int | None, rows: Sequence[Row]) -> ReviewedTable:
        names = self._head.names
        if self._quote is None:
            raise DataError("the table has verdicts but not the entities' words. Restore its column 'text'.")
        columns = {
            "document": id_column,
            "label": self._label,
            "text": self._quote,
            "start": self._start,
            "end": self._end,
            "fragments": self._fragments,
            "score": self._score,
            "sentence": self._sentence,
            ENTITY_META: names.index(ENTITY_META) if ENTITY_META in names else None,
            WHOLE_TEXT: self._text,
        }
        present = {name: column for name, column in columns.items() if column is not None}
        if not present.keys() & {"sentence", WHOLE_TEXT}:
            raise DataError(
                "the table has verdicts but no text to learn from. Restore its column 'sentence'."
            )
        self._meta.find_by_name(rows)
        return ReviewedTable(self._head, rows, present | self._review, self._meta, self._fragments_in)

    def _tell_of_no_verdicts(self, rows: Sequence[Row], purpose: Purpose | None) -> None:
        head = self._head
        if (column := StrayVerdicts(head, rows, self._review).column()) is not None:
            raise DataError(
                f"your verdicts seem to be in column {column_letters(head.first_column + column)} "
                f"({excerpt(head.names[column])}), where they do not count. Move them to a column 'verdict', "
                "or delete that column if it holds something else."
            )
        cause = "no row has a verdict, so these entities are a model's predictions"
        if purpose in ("gold", "training"):
            raise DataError(
                f"{cause}, and not gold. Write yes or no in the column 'verdict', or move your verdicts "
                "there, and save the table. To take every row for gold, convert the table to jsonl first."
            )
        head.place.warn("no verdicts", f"{cause}.")

    def _id_column(self) -> int | None:
        """The column that the user named, or else the first with the name of an id and one text for each."""
        head = self._head
        if self._options.id_column is not None:
            return head.find(self._options.id_column, "id_column")
        if self._text is None or self._document not in (None, self._text):
            return self._document
        rows = [cells for _, cells in head.below if len(cells) >= len(head.cells)]
        # An "id" beside a "post_id" is more likely the entity's.
        for column in (column for pattern in reversed(ID_NAMES) for column in head.named(pattern)):
            pairs = {(as_text(cells[column]), as_text(cells[self._text])) for cells in rows}
            if column not in self._meta.columns and len(pairs) == len({id for id, _ in pairs}):
                return column
        return None

    def _document_meta(self, rows: Sequence[Row], others: dict[str, int]) -> OtherCells:
        _, first = rows[0]
        for name, column in others.items():
            differing = [place for place, cells in rows if as_text(cells[column]) != as_text(first[column])]
            if differing:
                differing[0].warn(
                    "column that differs within a document",
                    f"only a document's first cell in '{name}' is kept. If it is an attribute of the "
                    f"entities, name the column 'attribute_{name}'.",
                )
        return OtherCells({name: first[column] for name, column in others.items()})

    def _document_of(self, rows: Sequence[Row], text: str, id: str | None, meta: dict[str, Any]) -> Document:
        mentions, quotations, excerpts = [], [], []
        starts: list[int | None] = []
        for place, cells in rows:
            try:
                fragments, label = self._fragments_in(cells), as_text(self._cell(cells, self._label))
                if self._is_quoted(cells):
                    quotations.append(self._quotation(label, place, cells))
                # A row with only a text stands for a document that has no entities.
                elif fragments or label.strip():
                    quote = as_text(self._cell(cells, self._quote)) or None
                    score = score_in(self._cell(cells, self._score))
                    mentions.append(Mention(label, fragments, place, quote, self._meta.of(cells), score))
                    excerpts.append(as_text(self._cell(cells, self._sentence)))
                    start = as_text(self._cell(cells, self._review.get(SENTENCE_START))).removesuffix(".0")
                    starts.append(int(start) if start.isdecimal() else None)
            except ValueError as error:
                # The whole document is broken, since it would otherwise lack an entity.
                raise DataError(f"{error}.", place) from error
        if self._is_ours and (is_cut(text) or not text):
            text = text_from_excerpts(text[:-1], mentions, excerpts, starts)
        document = Document(text, locate(text, mentions, self._options.offsets), id, meta=meta)
        if self._is_ours and not mentions and is_missing(meta.get(UNANSWERED)):
            # nerkit gives a document that has no entities no row at all.
            rows[0][0].warn(
                "row with no entity",
                f"this row has no entity and no '{UNANSWERED}', so its document is read as not annotated.",
            )
            document = replace(document, entities=None)
        return with_answer_cells(with_quotations(document, quotations), rows[0][0])

    def _is_quoted(self, cells: list[Any]) -> bool:
        """Whether a row has words and no offsets. nerkit's own table may lack the text to place them in."""
        words, *offsets = (
            as_text(self._cell(cells, column)).strip()
            for column in (self._quote, self._start, self._end, self._fragments)
        )
        return bool(words) and not any(offsets) and not self._is_ours

    def _quotation(self, label: str, place: Place, cells: list[Any]) -> Quotation:
        words, context = (as_text(self._cell(cells, column)) for column in (self._quote, self._context))
        score = score_in(self._cell(cells, self._score))
        return Quotation(label, words_in(words), place, context, self._meta.of(cells), score)

    def _fragments_in(self, cells: list[Any]) -> list[Span]:
        start, end, listed = (
            as_text(self._cell(cells, column)).strip().removesuffix(".0")
            for column in (self._start, self._end, self._fragments)
        )
        bounds = f"{start} {end}".strip()
        if not (written := listed or bounds):
            return []
        if not _FRAGMENTS.fullmatch(written):
            raise ValueError(f"{excerpt(written)} is not a start and an end, in whole numbers")
        offsets = list(map(int, re.findall(r"\d+", written)))
        if start and end and bounds != f"{min(offsets)} {max(offsets)}":
            raise ValueError(f"the start and end, {bounds}, are not those of the fragments, {listed}")
        return list(zip(offsets[::2], offsets[1::2], strict=True))

    def _plain(self, cells: list[Any]) -> list[Any]:
        return list(map(unescape_formula if self._is_escaped else as_json_value, cells))

    @staticmethod
    def _cell(cells: list[Any], column: int | None) -> Any:
        return None if column is None else cells[column]
