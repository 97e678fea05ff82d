"""Which columns of a table of terms hold the term, its synonyms, its label and its concept id."""

import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from nerkit.data.io.cells import as_text
from nerkit.data.io.problems import DataError, excerpt
from nerkit.data.readers.rows.head import Head, plain_name

# For each option, the names that make it needless. An earlier pattern goes before a later one.
_USUAL_NAMES = {
    "term_column": (
        re.compile(r"terms?"),
        re.compile(r"(pref(erred)?|canonical) ?(name|term|label)"),
        re.compile(
            r"((concept|entity|term) )?(name|term|text)s?|"
            r"(string|phrase|pattern|keyword|word|mention|surface form)s?"
        ),
        # As in "drug name".
        re.compile(r"(?!.*\b(alt\w*|other|label|type|category|class|tag|source)\b).+ (name|term)"),
    ),
    "label_column": (
        re.compile(r"labels?"),
        re.compile(r"((entity|semantic|term) )?(label|type|category|class|tag)"),
    ),
    "concept_column": (
        re.compile(r"concept ?(id|code)|cui"),
        re.compile(r"id|identifier|code"),
        re.compile(r"concept|(?!(alt|parent)).+ (id|identifier|code)"),
    ),
}
_SYNONYMS = re.compile(
    r"((exact )?synonyms?|alias(es)?|variants?|abbreviations?|acronyms?|"
    r"(alias|alt|alternate|alternative|other) ?(name|term|label|symbol)s?)( ?\d+)?"
)
_SYMBOL = re.compile(r"((approved|official|gene) )?symbol")
_OBSOLETE = re.compile(r"(is )?(obsolete|deprecated)")
_ACTIVE = re.compile(r"(is )?active")
_ANNOTATIONS = re.compile(r"entities|spans|annotations|ner tags")
_USUAL_LABEL = re.compile(
    r"(adr|ade|anatomy|brand|chemical|city|company|condition|country|disease|disorder|drug|event|gene|gpe|"
    r"loc|location|medication|misc|org|organi[sz]ation|per|person|place|procedure|product|protein|"
    r"side effect|skill|species|symptom|treatment)s?"
)
_ID = re.compile(r"\d+|[A-Za-z]\d[\d.]*|\w+:\S+|[A-Za-z_-]+\d{3,}")
_LISTED_COLUMNS = 60
COLUMN_OPTIONS = (*_USUAL_NAMES, "synonym_columns")
TERM_NAME = re.compile("|".join(one.pattern for one in (*_USUAL_NAMES["term_column"][:-1], _SYNONYMS)))
"""The `plain_name` by which a header is known. A term such as "long term" must not pass for one."""
_ANY_USUAL_NAME = re.compile(
    "|".join([_SYNONYMS.pattern, *(one.pattern for patterns in _USUAL_NAMES.values() for one in patterns)])
)


class TermColumns(NamedTuple):
    term: int
    label: int | None
    concept: int | None
    synonyms: list[int]
    obsolete: int | None
    active: int | None

    @property
    def used(self) -> list[int]:
        columns = [self.term, self.label, self.concept, self.obsolete, self.active, *self.synonyms]
        return [column for column in columns if column is not None]


def is_usual_name(name: str) -> bool:
    """Whether a column or a key of this name needs no option."""
    return bool(_ANY_USUAL_NAME.fullmatch(plain_name(name)))


def term_columns_of(head: Head, given: Mapping[str, Any]) -> TermColumns:
    """The columns that the user named, and else the obvious ones. It asks where that is not enough.

    Args:
        head: The start of the table.
        given: The user's options. Each of `COLUMN_OPTIONS` has a name or a position, or None to say that
            the table has no such column. ``header_row`` is there unless the header was detected.
    """
    is_header_detected = given.get("header_row") is None
    if head.named(_ANNOTATIONS) and "term_column" not in given:
        raise DataError(
            "these are annotated documents. To take their entities, add --from-entities.", head.place
        )
    chosen = {
        option: None if name is None else head.find(name, option)
        for option, name in given.items()
        if option in _USUAL_NAMES
    }
    if "synonym_columns" in given:
        synonyms = [head.find(name, "synonym_columns") for name in _listed(given["synonym_columns"])]
    else:
        synonyms = [column for column in _synonym_columns(head) if column not in chosen.values()]
    for option in _USUAL_NAMES:
        if option not in chosen:
            chosen[option] = _obvious_column(head, option, taken=[*chosen.values(), *synonyms])
    term, label, concept = (chosen[option] for option in _USUAL_NAMES)
    if term is not None and "term_column" not in given:
        _check_has_no_rival(head, term, taken=[label, concept, *synonyms])
    if term is None and "label_column" not in given and _is_label_a_name(head, label, concept):
        term, label = label, None
    if term is None and synonyms:
        term = _term_beside_synonyms(head, synonyms, taken=[label, concept])
        synonyms = [column for column in synonyms if column != term]
    if term is None and not is_header_detected and len(head.cells) == 1:
        term = 0
    if term is None:
        raise head.question("it is not obvious which column holds the terms", "term_column")
    obsolete, active = (next(iter(head.named(name)), None) for name in (_OBSOLETE, _ACTIVE))
    columns = TermColumns(term, label, concept, synonyms, obsolete, active)
    # Parquet's header is no row, and has no number.
    if is_header_detected and head.place.line:
        _check_is_header(head, columns, given)
    _report_unread(head, columns)
    return columns


def _listed(names: str | None) -> list[str]:
    return [name.strip() for name in names.split(",")] if names else []


def _synonym_columns(head: Head) -> list[int]:
    """Beside aliases, as in a table of genes, a symbol is one more name. Elsewhere it may be a "$"."""
    synonyms = head.named(_SYNONYMS)
    return sorted(head.named(_SYMBOL) + synonyms) if synonyms else []


def _check_has_no_rival(head: Head, term: int, taken: list[int | None]) -> None:
    """A column such as ``admin_name`` holds the terms only if no column of words comes before it."""
    if TERM_NAME.fullmatch(plain_name(head.cells[term])):
        return
    earlier = [column for column in range(term) if column not in taken]
    if rivals := [column for column in earlier if are_words(list(map(as_text, head.values(column))))]:
        raise head.question("several columns could be the term column", "term_column", [*rivals[:4], term])


def _term_beside_synonyms(head: Head, synonyms: list[int], taken: list[int | None]) -> int | None:
    """A column named like ``Drug`` or, if no other could hold a preferred name, the first of the synonyms."""
    others = [column for column in range(len(head.cells)) if column not in (*taken, *synonyms)]
    named = [column for column in head.named(_USUAL_LABEL) if column in others]
    if len(named) == 1:
        return named[0]
    has_a_row_for_each_name = plain_name(head.cells[synonyms[0]]) == "synonym"
    return synonyms[0] if has_a_row_for_each_name or not any(map(head.values, others)) else None


def _is_label_a_name(head: Head, label: int | None, concept: int | None) -> bool:
    """Ontologies call a concept's name its label. Such a column differs wherever the id does."""
    if label is None or concept is None or plain_name(head.cells[label]) != "label":
        return False
    labels, ids = ({as_text(cell) for cell in head.values(column)} for column in (label, concept))
    return len(labels) == len(ids) and not any(_USUAL_LABEL.fullmatch(plain_name(name)) for name in labels)


def are_labels(words: Collection[str]) -> bool:
    """Whether at least half are usual labels, like ``Drug``. Capitals show nothing, as acronyms have them."""
    return sum(bool(_USUAL_LABEL.fullmatch(plain_name(word))) for word in words) * 2 >= len(words)


def are_ids(words: Collection[str]) -> bool:
    return all(map(_ID.fullmatch, words))


def are_words(cells: Collection[str]) -> bool:
    """Whether most of a column's cells could be names: they have letters, and do not start with an id."""
    starts = [cell.split("|")[0].strip() for cell in cells]
    return sum(any(map(str.isalpha, start)) and not _ID.fullmatch(start) for start in starts) * 2 > len(cells)


def _obvious_column(head: Head, option: str, taken: Collection[int | None]) -> int | None:
    for pattern in _USUAL_NAMES[option]:
        columns = [column for column in head.named(pattern) if column not in taken]
        if len(columns) > 1:
            raise head.question(f"several columns could be the {option.replace('_', ' ')}", option, columns)
        if columns:
            return columns[0]
    return None


def _check_is_header(head: Head, columns: TermColumns, given: Mapping[str, Any]) -> None:
    """A row of terms looks much like a header, and one that was taken for it would be lost."""
    used = columns.used
    given_names = [name for option in COLUMN_OPTIONS for name in _listed(given.get(option))]
    is_named_by_user = not all(map(str.isdecimal, given_names))
    usual = head.named(_ANY_USUAL_NAME)
    # A label such as Name passes for a heading, but comes again further down.
    rows = [list(map(as_text, cells)) for _, cells in head.below]
    comes_again = any(
        row != head.cells and row[column : column + 1] == [head.cells[column]]
        for row in rows
        for column in used
    )
    if not is_named_by_user and (comes_again or not set(used) & set(usual)):
        raise DataError(
            f"it is not clear whether {excerpt(head.cells)} is the header or holds a term. Add "
            f"--option header_row=0 if there is no header, or --option header_row={head.place.line} if "
            "this is it.",
            head.place,
        )


def _report_unread(head: Head, columns: TermColumns) -> None:
    names = head.names
    unread = [name for column, name in enumerate(names) if column not in columns.used and head.values(column)]
    if unread:
        listed = ", ".join(f"'{name:.40}'" for name in unread[:_LISTED_COLUMNS])
        more = " and more" if len(unread) > _LISTED_COLUMNS else ""
        head.place.warn(
            "columns left out",
            f"the terms are read from '{names[columns.term]}', and the columns {listed}{more} are not "
            "read. To use one, add --option synonym_columns=NAME, --option label_column=NAME or "
            "--option concept_column=NAME.",
        )
