"""Tables with lists in their cells. They are JSON records in another file, so those readers read them."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from overrides import override

from nerkit.data.io.cells import Row, as_json_value
from nerkit.data.io.files import DataFile
from nerkit.data.io.literals import parse_nested
from nerkit.data.io.problems import DataError, Place, option_for
from nerkit.data.readers.auto import evidence_for, file_readers
from nerkit.data.readers.base import Purpose
from nerkit.data.readers.file import Evidence, Sample
from nerkit.data.readers.rows.columns import TableOptions, obvious_text_column
from nerkit.data.readers.rows.documents import is_our_output
from nerkit.data.readers.rows.entities import spans_in
from nerkit.data.readers.rows.head import TEXT_NAME, TOKEN_NAME, Head, is_empty

_TOKEN_LISTS = "huggingface"
"""The format of a list of tokens with a list of tags."""

# Label Studio's and Prodigy's exports have these, and their readers know which rows count.
_TOOLS_COLUMNS = {"annotation_id", "answer"}
_TAG_STRING = re.compile(r"((O|[BIESLU]-[^\s,]++)[ ,]*+)++")


class AsRecords(DataFile):
    """A table's rows as the records of a JSON file, under the table's own name and row numbers.

    Args:
        file: The table's file, beside which a reader may look for others.
        head: The start of the table.
        rows: The rows below the header, each with a cell for every column or with none.
        options: They may name the columns that the records hold as ``text`` and ``id``.
    """

    def __init__(self, file: DataFile, head: Head, rows: Iterable[Row], options: TableOptions) -> None:
        super().__init__(file.path, file.name, file.encoding)
        self.suffix = ".jsonl"
        self._head = head
        self._rows = rows
        names = head.names
        keys = _usual_keys(head, options)
        own_names = [f"input_{name}" if name in keys.values() else name for name in names]
        self._keys = [keys.get(column, name) for column, name in enumerate(own_names)]
        empty_columns = {column for column in range(len(names)) if not head.values(column)}
        self._nested = {c for c in head.list_columns | empty_columns if self._keys[c] != "id"}

    def __str__(self) -> str:
        return self._head.place.file

    @override
    def head(self, size: int = 0, *, one_line: bool = False) -> str:
        return "".join(json.dumps(record) + "\n" for _, record in self._as_records(self._head.below))

    @override
    def records(self, under: str | None = None) -> Iterator[tuple[Place, dict[str, Any]]]:
        return self._as_records(self._rows)

    @override
    def values(self, under: str | None = None) -> Iterator[tuple[Place, Any]]:
        return self.records()

    def _as_records(self, rows: Iterable[Row]) -> Iterator[tuple[Place, dict[str, Any]]]:
        for place, cells in rows:
            if is_empty(cells):
                continue
            record = {}
            for column, (key, cell) in enumerate(zip(self._keys, cells, strict=False)):
                if column not in self._nested:
                    record[key] = as_json_value(cell)
                elif not is_empty([cell]):
                    record[key] = parse_nested(cell)
            yield place, record


def _usual_keys(head: Head, options: TableOptions) -> dict[int, str]:
    """The columns that the records hold as ``text`` and ``id``, and not under their own names."""
    text_column = _named_text_column(head, options)
    keys = {} if text_column is None else {text_column: "text"}
    if options.id_column is not None:
        keys[head.find(options.id_column, "id_column")] = "id"
    elif "id" not in head.names:
        keys |= dict.fromkeys(head.named(re.compile("id"))[:1], "id")
    return keys


def _named_text_column(head: Head, options: TableOptions) -> int | None:
    if options.text_column is not None:
        return head.find(options.text_column, "text_column")
    obvious = obvious_text_column(head)
    return obvious if obvious in head.named(TEXT_NAME) else None


def _sequence_columns(head: Head) -> set[int]:
    """The columns whose first cells hold lists or objects, not all empty, or the tags of whole sentences."""
    lists = {column for column in head.list_columns if any(map(parse_nested, head.values(column)))}
    return lists | {column for column in range(len(head.cells)) if _holds_tag_strings(head, column)}


def format_of_records(
    file: DataFile, head: Head, options: TableOptions, purpose: Purpose | None
) -> str | None:
    """The format whose records the rows are. None if each is better read as a text with other columns."""
    if is_our_output(head) or options.entities_column is not None or options.quote_column is not None:
        return None
    option = "token_column" if options.token_column else "tag_columns"
    given = [options.token_column] if options.token_column else options.tag_columns or []
    sequences = _sequence_columns(head)
    if sequences.intersection([head.find(name, option) for name in given]):
        return _TOKEN_LISTS
    if not sequences:
        return None
    format = _recognized_format(AsRecords(file, head, (), options))
    text_column = _named_text_column(head, options)
    if text_column is not None and text_column in sequences:
        return _TOKEN_LISTS if any(map(_is_word_list, head.values(text_column))) else None
    cells = [cell for column in sequences for cell in head.values(column)]
    if text_column is None:
        # Where no column could be a text, the reader of token lists asks which one holds the tokens.
        others = set(range(len(head.cells))) - sequences
        could_be_text = any(head.holds_prose(column) or column in head.named(TEXT_NAME) for column in others)
        return format or (_TOKEN_LISTS if not could_be_text and any(map(_is_word_list, cells)) else None)
    if purpose == "tagging":
        return None
    # Beside a list of tokens, spans may count tokens. Otherwise reading a row keeps its other columns best.
    token_columns = sequences.intersection(head.named(TOKEN_NAME))
    is_plain = any(map(spans_in, cells)) and not token_columns and not _TOOLS_COLUMNS.intersection(head.names)
    if token_columns and format is None:
        _check_spans_count_characters(head, min(token_columns), sequences)
    return None if is_plain else format


def _check_spans_count_characters(head: Head, token_column: int, columns: set[int]) -> None:
    """Offsets that all lie within the number of tokens, with no quoted text, most likely count tokens."""
    rows = [cells for _, cells in head.below if len(cells) > max(columns)]
    for column in columns:
        fits = [
            not span.get("text") and type(span.get("end")) is int and span["end"] <= len(tokens)
            for cells in rows
            if isinstance(tokens := parse_nested(cells[token_column]), list)
            for span in spans_in(cells[column]) or ()
        ]
        if fits and all(fits):
            raise DataError(
                f"the offsets in '{head.names[column]}' seem to count tokens. Save them as 'entities', each "
                "with the keys 'start', 'end' (exclusive) and 'type'. If they count characters, add "
                f"{option_for('entities_column', head.names[column])}.",
                head.place,
            )


def _recognized_format(records: AsRecords) -> str | None:
    """The one format that knows these records. The native one is left out: a row is read as that anyway."""
    evidence = evidence_for(Sample(records), file_readers())
    known = [name for name in evidence if name != "jsonl" and evidence[name] >= Evidence.CONTENT]
    return known[0] if len(known) == 1 else None


def record_options(head: Head, options: TableOptions) -> dict[str, Any]:
    """The options that a reader of records may have too, with each column by its exact name."""
    names = head.names
    given: dict[str, Any] = {"tag_names": options.tag_names, "offsets": options.offsets}
    if options.token_column:
        given["token_column"] = names[head.find(options.token_column, "token_column")]
    if options.tag_columns:
        given["tag_columns"] = [names[head.find(name, "tag_columns")] for name in options.tag_columns]
    return {option: value for option, value in given.items() if value is not None}


def _is_word_list(cell: Any) -> bool:
    words = parse_nested(cell)
    return isinstance(words, list) and bool(words) and all(isinstance(word, str) for word in words)


def _holds_tag_strings(head: Head, column: int) -> bool:
    """Whether each cell has the tags of a whole sentence, as in ``O B-PER O`` or ``O,B-PER,O``."""
    cells = head.values(column)
    are_tags = all(isinstance(cell, str) and _TAG_STRING.fullmatch(cell.strip()) for cell in cells)
    return are_tags and any(re.search(r"(^|[ ,])O[ ,]|[ ,]O$", cell.strip()) for cell in cells)
