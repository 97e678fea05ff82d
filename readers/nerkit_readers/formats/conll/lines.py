"""The kinds of line in a file of columns: rows of cells, comments, a header, and the start of a document."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from nerkit.data import DataFile, TagScheme

Row = list[str]
Lines = list[tuple[int, str]]

DOCSTART = "-DOCSTART-"
TOKEN_NAMES = {"token", "tokens", "word", "words", "text", "form"}

_TABS = re.compile(r"\t+")
_SPACES = re.compile(r"[ \t]+")
_LABEL_STUDIO_ROW = re.compile(r"([^ ]+) (-X-) (_) ([BI]-.+)")
_SETTING = re.compile(r"# *([\w.:-][\w.: -]*?) =(?: (.*)|\s*$)")
_COLUMN_NAME = re.compile(
    r"(?i)(\w+[_:])?(tags?|labels?|ne|ner|entity|entities|iob2?|bio|gold|u?pos|lemma)([_ -][\w -]+)?"
)


@dataclass(frozen=True)
class DocumentStart:
    id: str | None = None


def cells(line: str) -> Row:
    """The cells of a line: between its tabs, or between its spaces if it has no tab."""
    line = line.rstrip(" \t")
    if "\t" in line:
        return [cell.strip(" ") or cell for cell in _TABS.split(line)]
    if " -X- _ " in line and (found := _LABEL_STUDIO_ROW.fullmatch(line)):
        return list(found.groups())  # Its labels may hold spaces.
    return split_at_spaces(line)


def split_at_spaces(line: str) -> Row:
    return _SPACES.split(line.strip(" \t"))


def is_setting(line: str) -> bool:
    """A comment such as ``# sent_id = 4``, which no token's row looks like."""
    return line.startswith("#") and bool(_SETTING.match(line))


def is_markup(line: str) -> bool:
    """A comment or ``-DOCSTART-``, as opposed to the token ``#`` or a hashtag, which have a tag."""
    if line.startswith(DOCSTART):
        return True
    if not line.startswith("#"):
        return False
    row = cells(line)
    if len(row) == 1 or is_setting(line):
        return True
    if TagScheme.is_standard(row[-1]) or row[-1] in TagScheme.EMPTY_CELLS:
        return False
    # A comment in words may hold one that looks like a tag: "# on B-cell lymphoma".
    in_words = row[0] == "#" and len(row) > 2 and "\t" not in line
    return in_words or not any(map(_is_entity_tag, row[1:]))


def _is_entity_tag(cell: str) -> bool:
    return cell == "O" or (len(cell) > 1 and TagScheme.resembles_tag(cell))


def header_names(line: str) -> Row | None:
    """The names of the columns in lower case, if ``line`` is a header and not a token's row."""
    setting = _SETTING.match(line)
    if setting and setting[1] == "global.columns":  # CoNLL-U Plus
        return (setting[2] or "").lower().split()
    if line.startswith("# "):
        return None
    row = cells(line)
    names = [cell.lower() for cell in row]
    names_tokens = bool(TOKEN_NAMES.intersection(names)) or names[0] == "id"
    if names_tokens and any(map(_COLUMN_NAME.fullmatch, names[1:])) and not any(map(_is_entity_tag, row)):
        return names
    return None


def read_blocks(file: DataFile) -> tuple[Row | None, Iterator[Lines | DocumentStart]]:
    """The file's header, and its runs of lines, each a sentence or the start of a document."""
    blocks = file.blocks()
    opening = list(itertools.islice(blocks, 2))  # The first may hold only comments.
    header = _remove_header(opening)
    first = opening[0] if opening else []
    # Label Studio opens a whole export with one DOCSTART, and each sentence is a task.
    if len(first) > 1 and first[0][1].rstrip() == f"{DOCSTART} -X- O" and " -X- _ " in first[1][1]:
        del first[0]
    return header, _split_documents(itertools.chain(opening, blocks))


def _remove_header(opening: list[Lines]) -> Row | None:
    """Take the header out of a file's first lines, if one comes before the first row."""
    for block in opening:
        for position, (_, line) in enumerate(block):
            if header := header_names(line):
                del block[position]
                return header
            if line.startswith(DOCSTART) or not is_markup(line):
                return None
    return None


def _split_documents(blocks: Iterator[Lines]) -> Iterator[Lines | DocumentStart]:
    for block in blocks:
        for start, lines in itertools.groupby(block, _document_start):
            if start:
                yield start
            elif sentence := [(number, line) for number, line in lines if not is_setting(line)]:
                yield sentence


def _document_start(numbered_line: tuple[int, str]) -> DocumentStart | None:
    _, line = numbered_line
    if line.startswith(DOCSTART):
        return DocumentStart()
    setting = line.startswith("#") and _SETTING.match(line)
    if setting and setting[1].rpartition(":")[2] == "document_id":  # HIPE
        return DocumentStart((setting[2] or "").strip() or None)
    return None
