"""Refusing a table in which a row is an entity, which would pass for one of many short documents."""

from nerkit.data.io.problems import DataError, option_for
from nerkit.data.io.tables.cells import as_text
from nerkit.data.readers.base import Purpose
from nerkit.data.readers.tables.head import Head, plain_name
from nerkit.data.readers.tables.spans import END_NAME, LABEL_NAMES, START_NAME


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
            "each row has the start, end and label of one entity, and such columns are not read. Give a row "
            "for each document, with a column 'entities' that holds a list of [start, end, label]. To read "
            f"only the texts, add {as_they_are}.",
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
