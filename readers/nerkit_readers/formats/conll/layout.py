"""Which column holds the tokens, the POS tags and the entities, judged from a file's first sentences."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from nerkit.data import DataError, Evidence, Place, TagScheme
from nerkit_readers.formats.conll.evidence import (
    evidence_of_rows,
    from_a_spreadsheet,
    is_conllu,
    is_tabbed,
    regular_rows,
)
from nerkit_readers.formats.conll.lines import TOKEN_NAMES, Row, cells

Column = Sequence[str]

_CHUNK = re.compile(r"[BI]-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC)")
_POS = re.compile(r"[A-Z][\w$|()+-]*|[^\w\s]+|\$\S+|-[A-Z]+-")
_POS_NAMES = {"pos", "upos", "pos_tag", "pos_tags"}
_PLACEHOLDERS = {*TagScheme.EMPTY_CELLS, "-X-"}
_ENTITY_KEYS = {"name", "ne", "ner"}
_CONLLU_FORM, _CONLLU_LEMMA, _CONLLU_UPOS, _CONLLU_MISC = 1, 2, 3, 9
_ENOUGH_TO_BE_CONSTANT = 5


@dataclass(frozen=True)
class TagColumn:
    """Where a layer's tags are: in a whole cell, or under ``key`` in one like ``SpaceAfter=No|NE=B-PER``."""

    index: int
    key: str | None = None

    def tags(self, rows: Sequence[Row]) -> list[str]:
        """A tag for each row."""
        values = [row[self.index] for row in rows]
        if self.key:
            values = [_attributes(value).get(self.key, "O") for value in values]
        return ["O" if value in TagScheme.EMPTY_CELLS else value for value in values]

    def is_blank(self, rows: Sequence[Row]) -> bool:
        """Whether the column holds only placeholders such as ``_``, and so was never annotated."""
        return not self.key and all(row[self.index] in TagScheme.EMPTY_CELLS for row in rows)


@dataclass(frozen=True)
class Layout:
    """The columns of a file. ``sentence`` is one whose value changes where a sentence starts.

    ``withheld`` says that the first sentences have a placeholder for every tag, as a blind test set has.
    """

    width: int
    token: int
    pos: int | None
    sentence: int | None
    layers: Sequence[TagColumn]
    scheme: TagScheme
    conllu: bool
    withheld: bool


@dataclass(frozen=True)
class Choices:
    """The columns that the user named, which overrule the guesses."""

    token: int | None
    pos: int | None
    tags: Sequence[int] | None


def find_layout(all_rows: Sequence[Row], header: Row | None, chosen: Choices, place: Place) -> Layout:
    """The layout of ``all_rows``, the first rows of the file at ``place``."""
    if from_a_spreadsheet(all_rows):
        raise DataError(
            "the columns are separated by commas or semicolons, or are in quotes. Give them a header "
            "such as sentence,token,tag and read them with --format csv, or save them with tabs and no "
            "quotes, with a blank line after each sentence."
        )
    rows = regular_rows(all_rows)
    width = len(rows[0])
    named = [index for index in (chosen.token, chosen.pos, *(chosen.tags or ())) if index is not None]
    if any(not -width <= index < width for index in named):
        raise DataError(f"the file has {width} columns, counted from 0; and the options name others.")
    columns = list(zip(*rows, strict=True))
    names = header if header and len(header) == width else []
    conllu = is_conllu(rows)
    tagged = [index for index, column in enumerate(columns) if TagScheme.holds_tags(column)]

    if chosen.token is not None:
        token = chosen.token % width
    elif (in_header := _named(names, TOKEN_NAMES)) is not None:
        token = in_header
    else:
        token = _CONLLU_FORM if conllu else _token_column(columns, tagged)
    distinct_counts = [len(set(column)) for column in columns]
    if len(rows) >= _ENOUGH_TO_BE_CONSTANT and distinct_counts[token] == 1 < max(distinct_counts):
        most_varied = distinct_counts.index(max(distinct_counts))
        message = (
            f"every token at the start of the file is {columns[token][0][:60]!r}, so column {token} may "
            f"not be the words. Name their column, counted from 0, as in --option token_column={most_varied}."
        )
        if chosen.token is None and most_varied not in tagged:
            raise DataError(message)
        place.warn("constant words", message)

    if chosen.tags is not None:
        layers = [_tag_column(columns, index % width) for index in chosen.tags]
    else:
        layers = _layers(columns, [index for index in tagged if index != token], conllu)
    tags = {tag for layer in layers for tag in layer.tags(rows)}
    scheme = TagScheme.of(tags)
    if not scheme.has_roles and all(map(str.isdecimal, tags)):
        raise DataError(
            f"the tags are numbers, as in the row {rows[0]!r:.80}, and the file does not say what they stand "
            "for. Save it with the tags' names, such as O and B-PER."
        )
    if not scheme.has_roles and chosen.tags is None and not {"O", "o"} & set(columns[layers[-1].index]):
        raise DataError(
            f"no column holds tags such as O and B-PER; the first row is {rows[0]!r:.80}. If it is ordinary "
            "text, use --format text. If the last column holds labels, add "
            f"--option 'tag_columns=[{width - 1}]'."
        )
    if conllu and not layers and chosen.tags is None:
        place.warn("no entity tags", "no column holds tags such as B-PER, so it is read as unannotated.")

    taken = {token, *tagged, *(layer.index for layer in layers)}
    pos = _pos_column(columns, names, token, taken, conllu) if chosen.pos is None else chosen.pos % width
    sentence = None if conllu else _sentence_column(rows, before=min(*taken, token if pos is None else pos))
    withheld = all(layer.is_blank(rows) for layer in layers)
    return Layout(width, token, pos, sentence, layers, scheme, conllu, withheld)


def check_little_is_lost(layout: Layout, lines: Sequence[str], place: Place) -> None:
    """Refuse ordinary text that was given as CoNLL, since only one word of each line would be kept."""
    rows = list(map(cells, lines))
    read = {layout.token, layout.pos, layout.sentence, *(layer.index for layer in layout.layers)}
    total = sum(len(cell) for row in rows for cell in row)
    unread_cells = [cell for row in rows for index, cell in enumerate(row) if index not in read]
    unread = sum(len(cell) for cell in unread_cells if cell not in _PLACEHOLDERS)
    if unread * 2 <= total:
        return
    message = (
        f"read as columns, {unread / total:.0%} of its characters would be thrown away, and the first "
        f"row would be the token {regular_rows(rows)[0][layout.token][:60]!r}. If it is ordinary text, "
        "use --format text. If not, name the column of tokens, as in "
        f"--option token_column={layout.token}."
    )
    evidence = evidence_of_rows(rows, is_tabbed(lines), announced=False)
    if evidence == Evidence.NONE:
        raise DataError(message)
    if evidence == Evidence.POSSIBLE:
        place.warn("most characters not read", message)


def sentence_ids(rows: Iterable[Row], column: int) -> Iterator[tuple[str, ...]]:
    """Each row's cells up to ``column``, since a document may count its sentences anew.

    A spreadsheet names a sentence on its first row only, so an empty cell repeats the one above.
    """
    latest: tuple[str, ...] = ()
    for row in rows:
        if row[0]:
            latest = tuple(row[: column + 1])
        elif column:
            latest = (*latest[:1], *row[1 : column + 1])
        yield latest


def is_chunks(tags: Column) -> bool:
    """Whether these are the tags of syntactic chunks, such as ``B-NP``."""
    labelled = [tag for tag in tags if tag not in ("O", "B-O", "I-O")]
    return sum(bool(_CHUNK.fullmatch(tag)) for tag in labelled) * 2 > len(labelled)


def _named(names: Row, wanted: set[str]) -> int | None:
    return next((index for index, name in enumerate(names) if name in wanted), None)


def _run_count(values: Iterable[object]) -> int:
    return sum(1 for _ in itertools.groupby(values))


def _sentence_column(rows: Sequence[Row], before: int) -> int | None:
    """The last leading column that names sentences: each name fills one run, mostly of several rows."""
    for index in reversed(range(before)):
        ids = list(sentence_ids(rows, index))
        if _run_count(ids) == len(set(ids)) <= len(rows) / 2:
            return index
    return None


def _token_column(columns: Sequence[Column], tagged: list[int]) -> int:
    others = [index for index in range(len(columns)) if index not in tagged]
    if 0 in tagged and "O" in columns[0] and others:
        return max(others, key=lambda index: len(set(columns[index])))
    # Before the tokens may come the ids of documents and sentences, and the tokens' own numbers.
    token = 0
    while token + 1 in others and (tagged or token + 2 < len(columns)):
        column, following = columns[token], columns[token + 1]
        if not (all(map(str.isdigit, column)) or _holds_ids(column, following)):
            break
        token += 1
    return token


def _holds_ids(column: Column, following: Column) -> bool:
    """Whether a column changes too seldom to be words, and more seldom than the next."""
    runs = _run_count(filter(None, column))
    return runs * 2 <= len(column) and (_run_count(following) > runs or following[0][-1:].isdigit())


def _tag_column(columns: Sequence[Column], index: int) -> TagColumn:
    column = columns[index]
    keyed = [] if TagScheme.holds_tags(column) else _keyed_layers(column, index)
    return keyed[0] if keyed else TagColumn(index)


def _layers(columns: Sequence[Column], tagged: list[int], conllu: bool) -> list[TagColumn]:
    if conllu:
        tagged = [index for index in tagged if index != _CONLLU_LEMMA]
    indices = [index for index in tagged if index == tagged[-1] or not is_chunks(columns[index])]
    if indices:
        return [TagColumn(index) for index in indices]
    if conllu:
        return _keyed_layers(columns[_CONLLU_MISC], _CONLLU_MISC)
    return [_tag_column(columns, len(columns) - 1)] if len(columns) > 1 else []


def _attributes(cell: str) -> dict[str, str]:
    return dict(part.split("=", 1) for part in cell.split("|") if "=" in part)


def _keyed_layers(column: Column, index: int) -> list[TagColumn]:
    """The keys that hold entity tags, in a column of attributes such as CoNLL-U's MISC."""
    values: dict[str, list[str]] = {}
    for cell in column:
        for key, value in _attributes(cell).items():
            values.setdefault(key, []).append(value)
    layers = []
    for key, tags in values.items():
        labelled = key.lower() in _ENTITY_KEYS or any(len(tag) > 2 for tag in tags)
        if labelled and all(map(TagScheme.is_standard, tags)) and not is_chunks(tags):
            layers.append(TagColumn(index, key))
    return layers


def _pos_column(
    columns: Sequence[Column], names: Row, token: int, taken: set[int], conllu: bool
) -> int | None:
    index = _named(names, _POS_NAMES)
    if index is None:
        index = _CONLLU_UPOS if conllu else token + 1
    if index >= len(columns) or index in taken or set(columns[index]) <= _PLACEHOLDERS:
        return None
    like_pos = sum(value == "_" or bool(_POS.fullmatch(value)) for value in columns[index])
    return index if like_pos > 0.9 * len(columns[index]) else None
