"""Tables in which a row is a token. They are CoNLL columns in another file, so that reader reads them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from overrides import override

from nerkit.data.document import Document
from nerkit.data.io.cells import Row, as_json_value, as_text
from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import Place
from nerkit.data.mentions.tags import TagScheme
from nerkit.data.readers.auto import file_reader
from nerkit.data.readers.base import Purpose
from nerkit.data.readers.rows.columns import TableOptions
from nerkit.data.readers.rows.head import TOKEN_NAME, Head, is_empty

_TEXT_NAME = re.compile(r"text")
_TAG_NAME = re.compile(
    r"(?!u?pos|chunk)(\w+ )?(tags?|labels?|ne|ner|entity|entities|iob2?|bio|gold)( .+|\d+)?"
)
_SENTENCE_NAME = re.compile(r"sent(ence)? ?(#|ids?|idx|index|no\.?|nr|num|number)?")
_DOCUMENT_NAME = re.compile(r"doc(ument)? ?(#|id|idx|index|no\.?|nr|num|number)?")
_POS_NAME = re.compile(r"u?pos( tags?)?")


@dataclass(frozen=True)
class TokenColumns:
    """The positions of the columns that are read."""

    token: int
    tags: Sequence[int]
    pos: int | None
    sentence: int | None
    document: int | None


def token_columns_of(head: Head, options: TableOptions) -> TokenColumns | None:
    """The columns of a table of tokens, or None if it is not one. The names that are given overrule."""
    token, tags, sentence = options.token_column, options.tag_columns, options.sentence_column
    chosen = token is not None or tags is not None or sentence is not None
    token_column = _column(head, token, "token_column", TOKEN_NAME)
    if token_column is None:
        token_column = _column(head, None, "token_column", _TEXT_NAME)
    sentence_column = _column(head, sentence, "sentence_column", _SENTENCE_NAME)
    if tags is None:
        tag_columns = [column for column in head.named(_TAG_NAME) if _holds_tags(head, column)]
    else:
        tag_columns = [head.find(name, "tag_columns") for name in tags]
    if not chosen:
        if token_column is None or not tag_columns or not _holds_words(head, token_column):
            return None
    elif token_column is None:
        raise head.question("it is not obvious which column holds the tokens", "token_column")
    elif not tag_columns and tags is None:
        raise head.question("it is not obvious which column holds the tags", "tag_columns")
    return TokenColumns(
        token=token_column,
        tags=tag_columns,
        pos=_column(head, None, "", _POS_NAME),
        sentence=sentence_column,
        document=_column(head, options.id_column, "id_column", _DOCUMENT_NAME),
    )


def token_documents(
    head: Head, rows: Iterable[Row], columns: TokenColumns, purpose: Purpose | None
) -> Iterator[Document]:
    """A document for each sentence or, where a column names the documents, for each of those."""
    has_empty_rows = any(is_empty(cells) for _, cells in head.below)
    # A column that was left empty divides nothing, and the whole table would be one sentence.
    names_sentences = columns.sentence is not None and bool(head.values(columns.sentence))
    names_documents = columns.document is not None and bool(head.values(columns.document))
    has_tokens = bool(head.values(columns.token))
    if has_tokens and not (names_sentences or names_documents or has_empty_rows):
        raise head.question(
            "a row is a token here, and neither a filled column nor an empty row divides the sentences",
            "sentence_column",
        )
    first_tag = 1 if columns.pos is None else 2
    options = {
        "token_column": 0,
        "pos_column": None if columns.pos is None else 1,
        "tag_columns": list(range(first_tag, first_tag + len(columns.tags))),
    }
    return file_reader("conll", options, purpose).read_file(_AsConll(head.place, rows, columns))


def _column(head: Head, name: str | None, option: str, usual: re.Pattern[str]) -> int | None:
    return next(iter(head.named(usual)), None) if name is None else head.find(name, option)


def _holds_tags(head: Head, column: int) -> bool:
    cells = [as_text(as_json_value(cell)).strip() for cell in head.values(column)]
    return "O" in cells or TagScheme.holds_tags(cells)


def _holds_words(head: Head, column: int) -> bool:
    cells = head.values(column)
    return sum(isinstance(cell, str) and len(cell.split()) > 1 for cell in cells) * 5 <= len(cells)


class _AsConll(DataFile):
    """A table's rows as the lines of a CoNLL file, under the table's own name and row numbers."""

    def __init__(self, header: Place, rows: Iterable[Row], columns: TokenColumns) -> None:
        super().__init__(header.file)
        self._header = header
        self._rows = rows
        self._columns = columns

    @override
    def at(self, line: int | None = None) -> Place:
        return Place(self._header.file, line, self._header.unit)

    @override
    def lines(self) -> Iterator[tuple[int, str]]:
        columns = self._columns
        document = sentence = ""
        yield 0, "token\ttag"  # A header, so that the first token is not taken for one.
        for place, row in self._rows:
            number = place.line or 0
            cells = [" ".join(as_text(as_json_value(cell)).split()) for cell in row]
            if not any(cells):
                if not sentence:
                    yield number, ""
                continue
            # A spreadsheet names a sentence on its first row only, so an empty cell repeats the one above.
            if columns.document is not None and cells[columns.document] not in ("", document):
                document = cells[columns.document]
                yield number, f"# document_id = {document}"
            if columns.sentence is not None and cells[columns.sentence] not in ("", sentence):
                sentence = cells[columns.sentence]
                yield number, ""
            if not cells[columns.token]:
                place.warn("empty token", "the token's cell is empty, so the row is left out.")
                continue
            pos = [] if columns.pos is None else [cells[columns.pos] or "_"]
            tags = [cells[column] or "O" for column in columns.tags]
            yield number, "\t".join([cells[columns.token], *pos, *tags])
