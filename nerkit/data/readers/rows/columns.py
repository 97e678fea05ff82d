"""Which columns of a table hold the text and the id, and whether its rows are documents at all."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nerkit.data.io.cells import as_text
from nerkit.data.io.problems import DataError, excerpt, option_for
from nerkit.data.mentions.offsets import OffsetUnit
from nerkit.data.readers.base import Purpose
from nerkit.data.readers.rows.head import NUMBER_OR_DATE, TEXT_NAME, Head, plain_name

ID_NAMES = (re.compile(r"id"), re.compile(r"doc(ument)? ?id"), re.compile(r".+ id|pmid|u[ug]id|guid"))
_ID_OR_LABEL_NAME = re.compile(r"(.+ )?(id|tags?|labels?)")
# Words that head a column of texts and are hardly a text themselves, and the name that pandas gives a Series.
_HEADING = re.compile(
    r"(?i)0|feedback|(headline|title|subject|question|answer|response|remark|report|document|input|prompt|"
    r"utterance|transcript|verbatim|complaint|symptom)s?|(summar|quer|repl|stor)(y|ies)"
)
_IDENTIFIER = re.compile(r"[^\W\d]\w*_\w+|[a-z]+([A-Z][a-z]+)+")

START_NAME = re.compile(r"(char |span |entity )?(start|begin)( (offset|char|position|pos|idx|index))?")
END_NAME = re.compile(r"(char |span |entity )?(end|stop)( (offset|char|position|pos|idx|index))?")
# In order of preference. "entity" comes last, since it is the label in some tools and the text in others.
LABEL_NAMES = ("label", "labels", "entity type", "entity group", "type", "tag", "category", "class", "entity")
USE_KB_SCHEMA = "If this is a source schema of BigBio, take the configuration that ends in _bigbio_kb."


@dataclass(frozen=True)
class TableOptions:
    """The options that `TableReader` describes. Where one is None, its column is looked for."""

    text_column: str | None = None
    id_column: str | None = None
    token_column: str | None = None
    tag_columns: Sequence[str] | None = None
    sentence_column: str | None = None
    entities_column: str | None = None
    offsets: OffsetUnit | None = None
    tag_names: list[str] | None = None
    quote_column: str | None = None
    label_column: str | None = None


def text_column_of(head: Head, name: str | None) -> int:
    """The column that the user named, or the only one that could be the text. Otherwise it asks."""
    column = obvious_text_column(head) if name is None else head.find(name, "text_column")
    if column is None:
        unlisted = [column for column in range(len(head.cells)) if column not in head.list_columns]
        likely = [
            c for c in unlisted if head.holds_prose(c) or (c in head.named(TEXT_NAME) and head.values(c))
        ]
        if not likely and "passages" in (head.names[column] for column in head.list_columns):
            raise DataError(
                f"the texts lie inside 'passages', which is not read. {USE_KB_SCHEMA}", head.place
            )
        cause = "it is not obvious which column holds the text"
        if head.list_columns and not likely:
            cause += ". A cell with a list of sentences is not read, so save such data with a row for each"
        raise head.question(cause, "text_column", likely)
    is_named_by_user = name is not None and (name in head.names or not name.isdecimal())
    if is_named_by_user or column in head.named(TEXT_NAME):
        return column
    if not _is_evident_header(head, column):
        raise DataError(
            f"it is not clear whether {excerpt(head.cells[column])} names a column or is the first text. Add "
            f"--option header_row=0 if there is no header, or --option header_row={head.place.line} if this "
            "row is the header.",
            head.place,
        )
    if name is None and len(head.cells) > 1:
        head.place.warn(
            "text column chosen",
            f"'{head.names[column]}' is read as the text, since no other column holds prose. "
            f"To be sure, add {option_for('text_column', head.names[column])}.",
        )
    return column


def _is_evident_header(head: Head, text_column: int) -> bool:
    """Whether a row that lacks the usual name of a text differs from those below. If not, it may be data."""
    heading = head.cells[text_column].strip()
    if head.is_certain or _IDENTIFIER.fullmatch(heading) or _HEADING.fullmatch(heading):
        return True
    others = {column: cell.strip() for column, cell in enumerate(head.cells) if column != text_column}
    if any(NUMBER_OR_DATE.fullmatch(cell) or cell in head.values(column) for column, cell in others.items()):
        return False
    for column, cell in others.items():
        values = [as_text(value) for value in head.values(column)]
        is_above_numbers = bool(cell and values) and all(map(NUMBER_OR_DATE.fullmatch, values))
        if is_above_numbers or _ID_OR_LABEL_NAME.fullmatch(plain_name(cell)):
            return True
    return any(cell.isalpha() for cell in others.values()) and heading.isalpha()


def obvious_text_column(head: Head) -> int | None:
    """The column that its name or its prose shows to be the text, if there is just one."""
    columns = range(len(head.cells))
    textual = [column for column in columns if column not in head.list_columns]
    named = [column for column in head.named(TEXT_NAME) if column in textual]
    exact = [column for column in named if plain_name(head.cells[column]) == "text"]
    prose = [column for column in textual if head.holds_prose(column)]
    if len(exact) == 1:
        is_left_empty = bool(prose) and not head.values(exact[0])
        return None if is_left_empty else exact[0]
    if len(named) == 1 and (named[0] in prose or not prose):
        return named[0]
    unnamed = [0] if len(head.cells) == 1 and textual and not _holds_ids_or_numbers(head, 0) else prose
    return unnamed[0] if not named and len(unnamed) == 1 else None


def _holds_ids_or_numbers(head: Head, column: int) -> bool:
    values = head.values(column)
    are_numbers = bool(values) and not any(isinstance(value, str | bytes) for value in values)
    return are_numbers or any(column in head.named(pattern) for pattern in ID_NAMES)


def id_column_of(head: Head, name: str | None, text_column: int) -> int | None:
    """The column that the user named, or the only one with the name of an id and no repeats."""
    if name is not None:
        return head.find(name, "id_column")
    for pattern in ID_NAMES:
        columns = [column for column in head.named(pattern) if column != text_column]
        if pattern is ID_NAMES[-1]:
            # A column such as user_id names something other than the row.
            columns = [column for column in columns if _are_distinct(head.values(column))]
        if columns:
            return columns[0] if len(columns) == 1 else None
    return None


def _are_distinct(values: Sequence[Any]) -> bool:
    return len(set(map(repr, values))) == len(values)


def check_rows_are_documents(head: Head, text_column: int | None, purpose: Purpose | None) -> None:
    """Stop where a row is an entity. The user who names the column of the text is not asked."""
    names = list(map(plain_name, head.cells))
    is_own = _is_our_table_of_entities(head, names)
    if is_own:
        text_column = names.index("text")
    if text_column is None:
        return
    has_labels = bool(set(names) & set(LABEL_NAMES))
    spans = _spans(head, text_column) if has_labels and purpose != "tagging" else []
    are_whole_texts = bool(spans) and all(end - start == len(text) for text, start, end in spans)
    if are_whole_texts and head.holds_prose(text_column) and not is_own:
        return  # These are passages, each with its place in a longer text.
    as_they_are = option_for("text_column", head.names[text_column])
    if is_own or are_whole_texts:
        raise DataError(
            "a row of this table is an entity, so it does not hold the documents. Give the original input, "
            f"or write the table again with --rows documents. To read each entity's text as a document, add "
            f"{as_they_are}.",
            head.place,
        )
    if spans and all(start < end <= len(text) for text, start, end in spans):
        raise DataError(
            "each row seems to have the start, end and label of one entity. To read those, add a column "
            f"'mention' with each entity's words. To read only the texts, add {as_they_are}.",
            head.place,
        )


def _is_our_table_of_entities(head: Head, names: list[str]) -> bool:
    """Whether nerkit wrote this table, even if a reviewer has deleted some of its columns."""
    if {"label", "text", "fragments"} <= set(names):
        return True
    if not {"document", "label", "text", "sentence"} <= set(names):
        return False
    # In other tables, 'sentence' is the number of the text.
    return any(" " in as_text(cell).strip() for cell in head.values(names.index("sentence")))


def _spans(head: Head, text_column: int) -> list[tuple[str, int, int]]:
    """The text, start and end of each of the first rows. There are none unless all could be offsets."""
    starts, ends = head.named(START_NAME), head.named(END_NAME)
    if not starts or not ends:
        return []
    columns = text_column, starts[0], ends[0]
    rows = [[as_text(cells[c]) for c in columns] for _, cells in head.below if len(cells) > max(columns)]
    filled = [(text, start.removesuffix(".0"), end.removesuffix(".0")) for text, start, end in rows if end]
    if not all(offset.isdecimal() and len(offset) < 10 for _, *offsets in filled for offset in offsets):
        return []
    return [(text, int(start), int(end)) for text, start, end in filled]
