"""Drawing entities on a terminal: brackets under the text, with dots across an entity's gaps."""

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import regex
from rich.cells import cell_len, chop_cells
from rich.console import Console
from rich.text import Text

from nerkit.data.document import Document, Span
from nerkit.printable import printable
from nerkit.reporting.marks import Mark, assign_lanes, entity_marks, state_of, struck_out

STYLES = ("cyan", "green", "magenta", "yellow", "bright_blue", "red", "dark_orange", "medium_purple", "dim")
GREY = len(STYLES) - 1  # No label gets this one.
_ASCII = str.maketrans("└┘─┴·→←“”✓", '[]-^.><""*')


def print_document(document: Document, console: Console) -> None:
    """Print a document's id and text, with its entities drawn under each line."""
    if document.id is not None:
        console.print(plain(document.id, console, "dim"))
    print_marked(document.text, entity_marks(document), console)
    if state := state_of(document):
        console.print(plain(f"({state})", console, "dim"))
    console.print()


def print_marked(text: str, marks: Sequence[Mark], console: Console, *, in_order: bool = False) -> None:
    """Print ``text``, wrapped, with ``marks`` under it. A mark that spans lines is numbered on each.

    ``in_order`` gives each mark a row of its own, instead of packing them.
    """
    shown = _encodable(printable(text), console)
    # The text stops short of the edge so that a caption always fits after its bracket.
    margin = max((cell_len(printable(_whole_caption(mark))) + 6 for mark in marks), default=0)
    lines = list(_wrap(text, shown, marks, max(2, console.width - min(margin, console.width // 3))))
    starts = [line.start for line in lines]
    pieces: dict[int, list[_Piece]] = defaultdict(list)
    numbers = itertools.count(1)
    for mark in marks:
        rows = sorted(
            {
                row
                for start, end in mark.fragments
                for row in range(bisect_right(starts, start) - 1, bisect_left(starts, end))
            }
        )
        rows = [row for row in rows if lines[row].visible > lines[row].start] or rows[:1]
        tag = f"#{next(numbers)}" if len(rows) > 1 else ""
        for row in rows:
            pieces[row].append(_piece(mark, lines[row], tag, row == rows[0], row == rows[-1], console))
    denied = struck_out(marks)
    for row, line in enumerate(lines):
        words = Text(shown[line.start : line.visible])
        for offset in denied.intersection(range(line.start, line.visible)):
            words.stylize("strike", offset - line.start, offset - line.start + 1)
        for piece in pieces[row]:
            for start, end in piece.mark.fragments:
                if end > line.start:
                    words.stylize("bold", max(0, start - line.start), end - line.start)
        groups = [[piece] for piece in pieces[row]] if in_order else [pieces[row]]
        for printed in (words, *(lane for group in groups for lane in _lanes(group, console.width))):
            console.print(printed, soft_wrap=True)


def plain(text: str, console: Console, style: str = "") -> Text:
    """``text`` as it is: never markup nor an escape sequence, and within the console's encoding."""
    return Text(_encodable(printable(text), console), style)


@dataclass(frozen=True)
class _Line:
    start: int
    visible: int  # Where trailing white space starts.
    offsets: list[int]  # Where each grapheme starts, and the last ends.
    columns: list[int]  # The same places, on the screen.

    def columns_of(self, start: int, end: int) -> Span:
        left = self.columns[bisect_right(self.offsets, max(start, self.start)) - 1]
        right = self.columns[bisect_left(self.offsets, min(end, self.visible))]
        return left, max(right, left + 1)


@dataclass(frozen=True)
class _Piece:
    """The part of a mark that is drawn under one line."""

    mark: Mark
    left: int
    bracket: str
    caption: str
    note: str


def _wrap(text: str, shown: str, marks: Sequence[Mark], width: int) -> Iterator[_Line]:
    inside = bytearray(len(text) + 1)
    for mark in marks:
        start, end = mark.fragments[0][0] + 1, mark.fragments[-1][1]
        inside[start:end] = b"\1" * (end - start)
    position = 0
    for paragraph in text.splitlines(keepends=True):
        clusters = list(regex.finditer(r"\X", shown[position : position + len(paragraph)]))
        offsets = [*(position + cluster.start() for cluster in clusters), position + len(paragraph)]
        columns = [0, *itertools.accumulate(cell_len(cluster[0]) for cluster in clusters)]
        spaces = [cluster[0].isspace() for cluster in clusters]
        first = 0
        while first < len(clusters):
            last = max(first + 1, bisect_right(columns, columns[first] + width) - 1)
            while last < len(clusters) and spaces[last]:
                last += 1
            if last < len(clusters):
                # Break between words, and outside every mark unless that wastes most of the line.
                between = [i for i in range(first + 1, last + 1) if spaces[i - 1] and not spaces[i]]
                candidates = between or range(first + 1, last + 1)
                outside = [i for i in candidates if not inside[offsets[i]]]
                good = outside and columns[outside[-1]] - columns[first] >= width * 0.4
                last = outside[-1] if good else candidates[-1]
            visible = last
            while visible > first and spaces[visible - 1]:
                visible -= 1
            places = [column - columns[first] for column in columns[first : last + 1]]
            yield _Line(offsets[first], offsets[visible], offsets[first : last + 1], places)
            first = last
        position += len(paragraph)


def _piece(mark: Mark, line: _Line, tag: str, first: bool, last: bool, console: Console) -> _Piece:
    here = [(start, end) for start, end in mark.fragments if start < line.offsets[-1] and end > line.start]
    cells: dict[int, str] = {}
    for start, end in here:
        left, right = line.columns_of(start, end)
        cells |= dict.fromkeys(range(left, right), "─")
        opens, closes = start >= line.start, end <= line.offsets[-1]
        if opens:
            cells[left] = "└"
        if closes:
            cells[right - 1] = "┴" if opens and right - left == 1 else "┘"
    left, right = min(cells), max(cells) + 1
    bracket = "".join(cells.get(column, "·") for column in range(left, right))
    if not first and here[0][0] >= line.start:
        dots = min(3, left)
        left, bracket = left - dots, "·" * dots + bracket
    caption = f"{_whole_caption(mark)} {tag}".rstrip() if last else f"{mark.caption} {tag} →"
    # A note says what the eye cannot read straight off the line.
    note = f" “{mark.note}”" if mark.note and last and (tag or len(mark.fragments) > 1) else ""
    bracket, caption, note = (plain(part, console).plain for part in (bracket, caption, note))
    fits = right + 1 + cell_len(caption + note) <= console.width
    return _Piece(mark, left, bracket, caption, note if fits else "")


def _whole_caption(mark: Mark) -> str:
    return f"{mark.caption}, {mark.detail}" if mark.detail else mark.caption


def _lanes(pieces: Sequence[_Piece], width: int) -> Iterator[Text]:
    extents = [(p.left, p.left + len(p.bracket) + cell_len(p.caption + p.note) + 3) for p in pieces]
    lanes: dict[int, list[_Piece]] = defaultdict(list)
    for piece, lane in zip(pieces, assign_lanes(extents, [len(p.bracket) for p in pieces]), strict=True):
        lanes[lane].append(piece)
    for lane in sorted(lanes):
        row, below = Text(), []
        for piece in sorted(lanes[lane], key=lambda piece: piece.left):
            style = STYLES[piece.mark.colour]
            row.append(" " * (piece.left - row.cell_len)).append(piece.bracket, style)
            if row.cell_len + 1 + cell_len(piece.caption) <= width:
                row.append(f" {piece.caption}", style).append(piece.note, "dim")
            else:
                indent = max(0, min(piece.left, width - cell_len(piece.caption)))
                below += [Text(" " * indent + part, style) for part in chop_cells(piece.caption, width)]
        yield from (row, *below)


def _encodable(text: str, console: Console) -> str:
    if not console.options.ascii_only:
        return text
    return text.translate(_ASCII).encode(console.encoding, errors="replace").decode(console.encoding)
