"""Terms in JSON and JSON Lines. Each shape is made a list of records, which is then read as a table."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nerkit.data.io.cells import as_text
from nerkit.data.io.files import DataFile
from nerkit.data.io.json_values import check_depth
from nerkit.data.io.problems import DataError, Place, excerpt, option_for
from nerkit.data.readers.rows.head import named_head, plain_name, read_head
from nerkit.data.readers.terminologies.columns import TERM_NAME, are_ids, are_labels, is_usual_name
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.data.readers.terminologies.patterns import are_patterns, read_patterns
from nerkit.data.readers.terminologies.tables import read_rows
from nerkit.errors import suggest

# For each way to read a mapping: the columns that its keys and its values are.
_LAYOUTS = {
    "label_to_terms": ("label", "term"),
    "id_to_names": ("id", "term"),
    "name_to_synonyms": ("term", "synonym"),
    "term_to_label": ("term", "label"),
    "term_to_id": ("term", "id"),
}
_WRAPPER = re.compile(
    r"data|items|entries|records|results|list|values|concepts|vocabulary|terms|keywords|patterns"
)
_MOST_FIELDS = 6

_Placed = list[tuple[Place, Any]]


def read_json(file: DataFile, options: Mapping[str, Any]) -> Iterator[Concept]:
    """``options`` are those of a table, and ``layout``, which says what a mapping's keys and values are."""
    values = list(file.values())
    check_depth([value for _, value in values])
    if len(values) == 1 and isinstance(values[0][1], dict):
        place, whole = values[0]
        values = [(place, member) for member in _members(whole, options)]
    values = [(place, record) for place, value in values for record in _with_descendants(value)]
    values = [(place, value) for place, value in values if value not in (None, "", [], {})]
    if are_patterns(value for _, value in values) and "term_column" not in options:
        yield from read_patterns(values)
    elif values and all(isinstance(value, list) for _, value in values):
        yield from _read_arrays(values, options)
    elif values:
        yield from _read_records(values, options)


def _read_records(values: _Placed, options: Mapping[str, Any]) -> Iterator[Concept]:
    """Read objects as the rows of a table. A bare value is a term."""
    keys = list(dict.fromkeys(key for _, value in values if isinstance(value, dict) for key in value))
    term_key = next((key for key in keys if TERM_NAME.fullmatch(plain_name(key))), "term")
    records = [(place, value if isinstance(value, dict) else {term_key: value}) for place, value in values]
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    rows = [(place, [record.get(key) for key in keys]) for place, record in records]
    table = iter([(Place(values[0][0].file), keys), *rows])
    return read_rows(named_head(table), table, options)


def _read_arrays(arrays: _Placed, options: Mapping[str, Any]) -> Iterator[Concept]:
    """Read arrays as the rows of a table, of which the first may be the header."""
    first_row = map(as_text, arrays[0][1])
    width = max(len(cells) for _, cells in arrays)
    rows = iter([(place, cells + [None] * (width - len(cells))) for place, cells in arrays])
    head = named_head(rows) if all(map(is_usual_name, first_row)) else read_head(rows, header_row=0)
    if head:
        yield from read_rows(head, rows, {**options, "header_row": 0})


def _members(whole: dict[str, Any], options: Mapping[str, Any]) -> list[Any]:
    """The terms or the records in a file that holds one object."""
    if options.get("layout"):
        return _entries(whole, options["layout"])
    if "graphs" in whole or "@context" in whole:
        raise DataError("this is an ontology in JSON, which is not read. Give its edition in OBO.")
    nested = {key: value for key, value in whole.items() if isinstance(value, list | dict)}
    term_keys = [k for k in whole if TERM_NAME.fullmatch(plain_name(k)) or k == options.get("term_column")]
    # Otherwise its keys are data, of which one may happen to be a word such as "pattern".
    has_fields = bool(term_keys) and sum(map(is_usual_name, whole)) * 2 > len(whole)

    # A list for each column, or as pandas writes them, an object from the number of a row to its cell.
    columns = [column.values() if isinstance(column, dict) else column for column in nested.values()]
    if has_fields and len(columns) == len(whole) > 1 and len(set(map(len, columns))) == 1:
        return [dict(zip(whole, cells, strict=True)) for cells in zip(*columns, strict=True)]

    # The content lies under one key, beside such things as a version.
    wrappers = [key for key in nested if _WRAPPER.fullmatch(plain_name(key))]
    if len(wrappers) == 1:
        inner = nested[wrappers[0]]
        if isinstance(inner, dict) and len(nested) == 1:
            return _members(inner, options)
        if _has_records(inner) or (len(nested) == 1 and wrappers[0] not in term_keys):
            return list(inner)

    other_lists = [key for key, value in nested.items() if key not in term_keys and _has_texts(value)]
    is_one_record = has_fields or (term_keys and len(whole) <= _MOST_FIELDS and not other_lists)
    return [whole] if is_one_record else _entries(whole, None)


def _with_descendants(value: Any) -> Iterator[Any]:
    """A record without its ``children``, and then those, as a tree of concepts is written."""
    if isinstance(value, dict) and _has_records(value.get("children")):
        yield {key: member for key, member in value.items() if key != "children"}
        for child in value["children"]:
            yield from _with_descendants(child)
    else:
        yield value


def _has_texts(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(member, str) for member in value)


def _has_records(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(member, dict | list) for member in value)


def _entries(mapping: dict[str, Any], layout: str | None) -> list[dict[str, Any]]:
    """A record for each key of a mapping, or for each of the records under it."""
    if not mapping:
        return []
    layout = layout or _evident_layout(mapping)
    if layout not in _LAYOUTS:
        raise DataError(f"there is no layout '{layout}'. {suggest(layout, _LAYOUTS)}")
    key_column, value_column = _LAYOUTS[layout]
    return [
        {key_column: key, **(member if isinstance(member, dict) else {value_column: member})}
        for key, value in mapping.items()
        for member in (value if _has_records(value) else [value])
    ]


def _evident_layout(mapping: dict[str, Any]) -> str:
    """What the keys and the values of a mapping are. It asks if neither shows that."""
    values = list(mapping.values())
    are_single = not any(isinstance(value, list | dict) for value in values)
    singles = set(map(as_text, values)) if are_single else set()
    if are_single and are_labels(singles):
        return "term_to_label"
    if are_ids(mapping):
        return "id_to_names"
    if are_single and are_ids(singles):
        return "term_to_id"
    if are_labels(mapping) or all(map(_has_records, values)):
        return "label_to_terms"
    if all(isinstance(value, dict) and any(map(is_usual_name, value)) for value in values):
        has_name = any(key.lower().endswith(("name", "term")) for key in values[0])
        return "id_to_names" if has_name else "name_to_synonyms"
    choices = [name for name in _LAYOUTS if are_single or not name.startswith("term_")]
    raise DataError(
        f"it is not clear what {excerpt(dict([next(iter(mapping.items()))]))} maps to what. Say so with "
        f"{option_for('layout', *choices)}."
    )
