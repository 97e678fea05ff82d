"""CoNLL columns: a token a line, a blank line between sentences."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, FileReader, Mention, Sample, from_tokens
from nerkit_readers.formats.tags import TAG, are_prefixed, decode

Lines = list[tuple[int, str]]

DOCSTART = "-DOCSTART-"
_SPACES = re.compile(r"[ \t]+")
_CHUNK = re.compile(r"[BI]-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP|NC|VC|PC)")
_POS = re.compile(r"[A-Z][\w$|()+-]*|[^\w\s]+|\$\S+|-[A-Z]+-")
_HEADER = re.compile(r"(?i)(tokens?|words?|text|form|id)[ \t].*\b(tags?|labels?|ner|ner_tags?|entity)\s*")
_CSV_TAG = re.compile(r'([,;]"?|^")(O|[BIES]-[^\s,;"]{1,80})"?$')
_SAMPLED_SENTENCES = 200
_UNLIKELY_LENGTH = 2000


@dataclass(frozen=True)
class _Layout:
    width: int
    token: int
    pos: int | None
    tags: Sequence[int]
    prefixed: bool


@DatasetReader.register("conll")
class ConllReader(FileReader):
    """CoNLL columns: the token, perhaps POS, and a column of IOB, BIOES, BILOU or BMES tags for each layer.

    ``-DOCSTART-`` starts a document. Without it, each sentence is one.

    Args:
        token_column: The column of the tokens, from 0. By default the first that is not a running number.
        pos_column: The column of POS tags. By default the one after the tokens, if it looks like them.
        tag_columns: The columns of entity tags. By default all that hold tags, except syntactic chunks.
    """

    def __init__(
        self,
        token_column: int | None = None,
        pos_column: int | None = None,
        tag_columns: list[int] | None = None,
    ) -> None:
        self.token_column, self.pos_column, self.tag_columns = token_column, pos_column, tag_columns

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        rows = [_cells(line) for line in sample.lines[:2000] if line.strip(" \t") and not _is_markup(line)]
        if not rows or sample.file.suffix in (".ann", ".a1", ".a2"):
            return False
        if sample.file.suffix in (".conll", ".iob", ".iob2", ".bio", ".bmes", ".bioes"):
            return not any(line.startswith("#begin document") for line in sample.lines)
        widths = Counter(map(len, rows))
        tagged = Counter(
            i for row in rows if len(row) > 1 for i, cell in enumerate(row) if _is_plain_tag(cell)
        )
        regular = min(max(tagged.values(), default=0), max(widths.values())) > 0.6 * len(rows)
        return regular or _from_a_spreadsheet(rows)

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        sentences = _sentences(file)
        head = list(itertools.islice(sentences, _SAMPLED_SENTENCES))
        sampled = [[_cells(line) for _, line in lines if not _is_markup(line)] for lines in head if lines]
        if not any(sampled):
            return
        layout = self._layout([rows for rows in sampled if rows])
        document: list[Lines] | None = None
        for lines in itertools.chain(head, sentences, [None]):
            if lines is None or document is None:
                finished = document if lines is None else [lines]
                if finished and any(finished):
                    with file.at(finished[0][0][0]):
                        if (built := _document(finished, layout, file)).tokens:
                            yield built
                document = [] if lines is None else None
            else:
                document.append(lines)

    def _layout(self, sentences: list[list[list[str]]]) -> _Layout:
        if _from_a_spreadsheet([row for rows in sentences for row in rows]):
            raise DataError(
                "the columns are separated by commas or semicolons, or are in quotes. Save them with tabs "
                "and no quotes, with a blank line after each sentence."
            )
        width = Counter(len(row) for rows in sentences for row in rows).most_common(1)[0][0]
        rows = [row for rows in sentences for row in rows if len(row) == width]
        columns = list(zip(*rows, strict=True))
        given = [self.token_column, self.pos_column, *(self.tag_columns or ())]
        if any(column is not None and not -width <= column < width for column in given):
            raise DataError(
                f"the file has {width} columns, counted from 0; the reader's options name others."
            )
        tagged = [i for i, column in enumerate(columns) if sum(map(_is_tag, column)) * 2 >= len(column)]
        token = _token_column(columns, tagged) if self.token_column is None else self.token_column % width
        tags = self.tag_columns
        if tags is None:
            tags = [i for i in tagged if i != token and (i == tagged[-1] or not _is_chunks(columns[i]))]
            if not tags and width > 1:
                tags = [width - 1]
        values = {value for i in tags for value in columns[i]} - {"O"}
        prefixed = are_prefixed(values)
        if not prefixed and self.tag_columns is None and not any("O" in columns[i] for i in tags):
            raise DataError(
                f"no column holds tags such as O and B-PER; the first row is {rows[0]!r:.80}. "
                "Check the format, or set the reader's tag_columns."
            )
        pos = self.pos_column
        if pos is None and token + 1 < width and token + 1 not in (*tags, *tagged):
            after = columns[token + 1]
            if sum(bool(_POS.fullmatch(value)) for value in after) > 0.9 * len(after) and len(
                set(after) - {"_", "-", "-X-"}
            ):
                pos = token + 1
        return _Layout(width, token, pos, tags, prefixed)


def _token_column(columns: list[tuple[str, ...]], tagged: list[int]) -> int:
    others = [i for i in range(len(columns)) if i not in tagged]
    if 0 in tagged and "O" in columns[0] and others:
        return max(others, key=lambda i: len(set(columns[i])))
    # The number of the token or of its sentence.
    return 1 if 1 in others and len(columns) > 2 and all(map(str.isdigit, columns[0])) else 0


def _from_a_spreadsheet(rows: list[list[str]]) -> bool:
    return sum(bool(_CSV_TAG.search(row[-1])) for row in rows) > 0.6 * len(rows)


def _cells(line: str) -> list[str]:
    line = line.rstrip(" \t")
    if "\t" in line:
        return [cell.strip(" ") or cell for cell in re.split("\t+", line)]
    return _SPACES.split(line.lstrip(" "))


def _is_tag(value: str) -> bool:
    return bool(TAG.fullmatch(value))


def _is_plain_tag(value: str) -> bool:
    return value not in ("B", "I") and _is_tag(value)


def _is_chunks(column: Sequence[str]) -> bool:
    tags = [value for value in column if value != "O"]
    return sum(bool(_CHUNK.fullmatch(value)) for value in tags) * 2 > len(tags)


def _is_markup(line: str) -> bool:
    """A comment, as opposed to the token ``#`` or a hashtag, which have a tag."""
    if line.startswith(DOCSTART):
        return True
    if not line.startswith("#"):
        return False
    cells = _cells(line)
    return bool(re.match(r"# *[\w. ]+ = ", line)) or len(cells) == 1 or not _is_tag(cells[-1])


def _sentences(file: DataFile) -> Iterator[Lines | None]:
    """The lines of each sentence, and None where a document starts."""
    for index, block in enumerate(file.blocks()):
        if index == 0 and _HEADER.fullmatch(block[0][1]) and not _is_tag(_cells(block[0][1])[-1]):
            block = block[1:]
        if index == 0 and block[1:] and block[0][1] == f"{DOCSTART} -X- O" and " -X- _ " in block[1][1]:
            block = block[1:]  # Label Studio opens a whole export with this, and each sentence is a task.
        for starts, lines in itertools.groupby(block, lambda line: line[1].startswith(DOCSTART)):
            yield None if starts else list(lines)


def _document(sentences: list[Lines], layout: _Layout, file: DataFile) -> Document:
    words, mentions, pos = [], [], []
    before = 0
    for lines in sentences:
        # Comments come before a sentence; inside one, a line that starts with # is a token.
        lines = list(
            itertools.dropwhile(lambda line: layout.tags and layout.prefixed and _is_markup(line[1]), lines)
        )
        rows = [_row(line, number, layout, file) for number, line in lines]
        if len(rows) > _UNLIKELY_LENGTH:
            message = f"a sentence has {len(rows):,} tokens. Are the blank lines between sentences missing?"
            file.at(lines[0][0]).warn("very long sentence", message)
        for column in layout.tags:
            for label, start, end in decode([row[column] for row in rows], layout.prefixed):
                mentions.append(Mention(label, [(before + start, before + end)], file.at(lines[start][0])))
        words.append([row[layout.token] for row in rows])
        if layout.pos is not None:
            pos += ["" if row[layout.pos] == "_" else row[layout.pos] for row in rows]
        before += len(rows)
    return from_tokens(words, mentions if layout.tags else None, pos=pos or None)


def _row(line: str, number: int, layout: _Layout, file: DataFile) -> list[str]:
    row = _cells(line)
    if len(row) != layout.width:
        row = _SPACES.split(line.strip(" \t"))
    if len(row) != layout.width:
        raise DataError(
            f"{line[:60]!r} has {len(row)} column(s) where the other lines have {layout.width}. "
            "Give every token its tag, and separate columns with tabs if a token holds a space.",
            file.at(number),
        )
    for column in layout.tags:
        if row[column] != "O" and _is_tag(row[column]) != layout.prefixed:
            expected = "O or a prefix and a label, such as B-PER" if layout.prefixed else "bare labels"
            raise DataError(f"{row[column][:60]!r} is not like the other tags: {expected}.", file.at(number))
    return row
