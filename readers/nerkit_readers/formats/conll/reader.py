"""CoNLL columns: a token a line, a blank line between sentences."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, Evidence, FileReader, Mention, Sample, TagScheme, from_tokens
from nerkit_readers.formats.conll.evidence import evidence_of_columns
from nerkit_readers.formats.conll.layout import (
    Choices,
    Layout,
    check_little_is_lost,
    find_layout,
    sentence_ids,
)
from nerkit_readers.formats.conll.lines import (
    DocumentStart,
    Lines,
    Row,
    cells,
    is_markup,
    read_blocks,
    split_at_spaces,
)
from nerkit_readers.formats.conll.sides import Side, settle_two_columns, take_side

Block = Lines | DocumentStart

_SUFFIXES = (".conll", ".conllu", ".conllup", ".iob", ".iob2", ".bio", ".bmes", ".bioes")
_CONTRACTION = re.compile(r"\d{1,9}-\d{1,9}")
_EMPTY_NODE = re.compile(r"\d+\.[1-9]\d*")
_SAMPLED_SENTENCES = 200
_UNLIKELY_LENGTH = 2000


@DatasetReader.register("conll")
@dataclass(eq=False)
class ConllReader(FileReader):
    """CoNLL columns: the token, perhaps POS, and a column of IOB, BIOES, BILOU or BMES tags for each layer.

    ``-DOCSTART-`` starts a document. Without it, each sentence is one. CoNLL-U is read too.

    Args:
        token_column: The column of the tokens, from 0. By default the one that a header names, or else the
            first that holds neither running numbers nor the ids of sentences.
        pos_column: The column of POS tags. By default the one after the tokens, if it looks like them.
        tag_columns: The columns of entity tags. By default all that hold tags, except syntactic chunks.
        side: For conlleval's files, whose last two columns of tags are gold and predicted: the one to read.
    """

    token_column: int | None = None
    pos_column: int | None = None
    tag_columns: list[int] | None = None
    side: Side | None = None

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        if sample.file.suffix in _SUFFIXES and any(map(str.strip, sample.lines)):
            return Evidence.CONTENT
        return evidence_of_columns(sample.lines)

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        header, blocks = read_blocks(file)
        # Predictions are judged whole, since an inner layer may start late. Scoring holds them all anyway.
        head = list(itertools.islice(blocks, None if self.purpose == "predictions" else _SAMPLED_SENTENCES))
        layout = self._layout(head, header, file)
        if layout is None:
            return
        for id, parts in _documents(itertools.chain(head, blocks), layout):
            with file.at(parts[0][0][0]):
                document = _document(parts, layout, file, id)
                if document.tokens:
                    yield document

    def _layout(self, head: list[Block], header: Row | None, file: DataFile) -> Layout | None:
        blocks = [block for block in head if not isinstance(block, DocumentStart)]
        token_lines = [[line for _, line in block if not is_markup(line)] for block in blocks]
        lines = list(itertools.chain.from_iterable(token_lines))
        if not lines:
            return None
        chosen = Choices(self.token_column, self.pos_column, self.tag_columns)
        layout = find_layout(list(map(cells, lines)), header, chosen, file.at())
        if header is None and chosen == Choices(None, None, None):
            check_little_is_lost(layout, lines, file.at())
        sentences = [[row for row in map(cells, block) if len(row) == layout.width] for block in token_lines]
        if self.side:
            return take_side(layout, self.side, sentences, file.at())
        if len(layout.layers) == 2 and self.tag_columns is None and self.purpose != "tagging":
            return settle_two_columns(layout, sentences, self.purpose, file.at())
        return layout


def _documents(blocks: Iterable[Block], layout: Layout) -> Iterator[tuple[str | None, list[Lines]]]:
    """The id and sentences of each document. Until the file starts a document, each sentence is one."""
    start: DocumentStart | None = None
    sentences: list[Lines] = []
    for block in blocks:
        if isinstance(block, DocumentStart):
            if start and sentences:
                yield start.id, sentences
            start = block
            sentences = []
        elif start:
            sentences += _sentences(block, layout)
        else:
            yield from ((None, [sentence]) for sentence in _sentences(block, layout))
    if start and sentences:
        yield start.id, sentences


def _sentences(lines: Lines, layout: Layout) -> list[Lines]:
    """The sentences of a run of lines: one, unless a column numbers them."""
    # Comments come before a sentence; inside one, a line that starts with # is a token.
    lines = list(itertools.dropwhile(lambda line: _is_comment(line[1], layout), lines))
    if layout.sentence is None:
        return [lines] if lines else []
    ids = sentence_ids((cells(line) for _, line in lines), layout.sentence)
    groups = itertools.groupby(zip(ids, lines, strict=True), lambda pair: pair[0])
    return [[line for _, line in group] for _, group in groups]


def _is_comment(line: str, layout: Layout) -> bool:
    """In a file without tags such as B-PER, a line with # is a hashtag's row if it is as wide as the rest."""
    needs_tags = layout.conllu or (bool(layout.layers) and layout.scheme.has_roles)
    return is_markup(line) and (needs_tags or len(cells(line)) != layout.width)


def _document(sentences: list[Lines], layout: Layout, file: DataFile, id: str | None) -> Document:
    words: list[list[str]] = []
    mentions: list[Mention] = []
    pos: list[str] = []
    tokens_before = 0
    annotated = not layout.withheld
    for lines in sentences:
        if layout.conllu:
            lines = _syntactic_words(lines, layout, file)
        rows = [_row(line, number, layout, file) for number, line in lines]
        for layer in layout.layers:
            tags = layer.tags(rows)
            _check_tags(tags, lines, layout, file)
            annotated = annotated or not layer.is_blank(rows)
            for label, start, end in layout.scheme.spans(tags):
                span = tokens_before + start, tokens_before + end
                mentions.append(Mention(label, [span], file.at(lines[start][0])))
        parts = _tokens_by_sentence(rows, layout)
        if (longest := max(map(len, parts))) > _UNLIKELY_LENGTH:
            message = f"a sentence has {longest:,} tokens. Are the blank lines between sentences missing?"
            file.at(lines[0][0]).warn("very long sentence", message)
        words += parts
        if layout.pos is not None:
            pos += ["" if row[layout.pos] == "_" else row[layout.pos] for row in rows]
        tokens_before += len(rows)
    return from_tokens(words, mentions if annotated else None, pos=pos or None, id=id)


def _syntactic_words(lines: Lines, layout: Layout, file: DataFile) -> Lines:
    """CoNLL-U's lines without contractions (``1-2``), whose words follow, and empty nodes (``1.1``).

    A contraction that has a tag, where its words have none, is kept in their place.
    """
    rows = [_row(line, number, layout, file) for number, line in lines]
    words = []
    replaced: set[str] = set()
    for index, row in enumerate(rows):
        if _CONTRACTION.fullmatch(row[0]):
            first, last = map(int, row[0].split("-"))
            parts = rows[index + 1 : index + 2 + last - first]
            if any(layer.tags([row]) != ["O"] and set(layer.tags(parts)) == {"O"} for layer in layout.layers):
                words.append(lines[index])
                replaced = {part[0] for part in parts}
        elif not _EMPTY_NODE.fullmatch(row[0]) and row[0] not in replaced:
            words.append(lines[index])
    return words


def _tokens_by_sentence(rows: list[Row], layout: Layout) -> list[list[str]]:
    """HIPE has no blank lines within a document, and marks the end of a sentence in its last column."""
    sentences: list[list[str]] = [[]]
    for row in rows:
        sentences[-1].append(row[layout.token])
        if "EndOfSentence" in row[-1]:
            sentences.append([])
    return sentences


def _row(line: str, number: int, layout: Layout, file: DataFile) -> Row:
    row = cells(line)
    if len(row) == layout.width:
        return row
    row = split_at_spaces(line)
    last = layout.width - 1
    if len(row) > layout.width and "\t" not in line and _is_spaced_label(row[last:], layout):
        row[last:] = [" ".join(row[last:])]
        file.at(number).warn("label with a space", f"{row[last][:60]!r} is read as one tag.")
    if len(row) != layout.width:
        raise DataError(
            f"{line[:60]!r} has {len(row)} column(s) where the other lines have {layout.width}. "
            "Give every token its tag, and separate columns with tabs if a token holds a space.",
            file.at(number),
        )
    return row


def _is_spaced_label(words: list[str], layout: Layout) -> bool:
    """Whether the words from the last column on are one tag, such as ``B-Drug Name``."""
    ends_in_tags = any(layer.index == layout.width - 1 for layer in layout.layers)
    starts_as_tag = len(words[0]) > 1 and TagScheme.is_standard(words[0])
    return ends_in_tags and starts_as_tag and not any(map(TagScheme.is_standard, words[1:]))


def _check_tags(tags: list[str], lines: Lines, layout: Layout, file: DataFile) -> None:
    for tag, (number, _) in zip(tags, lines, strict=True):
        try:
            layout.scheme.read(tag)
        except ValueError as error:
            raise DataError(f"{error}.", file.at(number)) from error
