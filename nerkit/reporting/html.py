"""Drawing entities in HTML: brackets under the text, with dots across an entity's gaps.

It needs no script. Each marked word is a box that carries its own piece of every bracket, so the browser can
wrap the text at any width.
"""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from html import escape
from importlib import resources
from itertools import pairwise

import regex
from rich.cells import cell_len

from nerkit.data.document import Document
from nerkit.printable import printable
from nerkit.reporting.marks import Mark, assign_lanes, entity_marks, state_of, struck_out

_CAPTION_SCALE = 0.75  # As in the stylesheet.
_LONGEST_CAPTION = 40
_LONGEST_DETAIL = 56
_LONGEST_RUN = 24  # Characters kept on one line. This many fit on a phone.
# A word and the space after it. Text without spaces is cut up too, so that it can wrap.
_WORD = regex.compile(r"(?:(?!\s)\X){1,16} ?|\s")
_LINE_BREAK = regex.compile(r"\R")


def asset(name: str, package: str = "nerkit.reporting") -> str:
    return (resources.files(package) / "assets" / name).read_text(encoding="utf-8")


STYLESHEET = asset("picture.css")


def render_document(document: Document, colours: Mapping[str, int] | None = None) -> str:
    """An HTML fragment for a page that has `STYLESHEET`. ``colours`` keeps labels alike across documents."""
    parts = [render_marked(document.text, entity_marks(document, colours))]
    if document.id is not None:
        parts.insert(0, f'<div class="nk-id">{escape(printable(document.id))}</div>')
    if state := state_of(document):
        parts.append(f'<div class="nk-none">{escape(printable(state))}</div>')
    return f'<div class="nk-document">{"".join(parts)}</div>'


def render_marked(text: str, marks: Sequence[Mark]) -> str:
    """``text`` with ``marks`` under it. Each piece of a bracket has its mark's index as ``data-mark``."""
    shown = printable(text)
    breaks = {found.end() - 1 for found in _LINE_BREAK.finditer(text)}
    captions = [_caption_lines(mark) for mark in marks]
    widths = [max(map(cell_len, lines)) for lines in captions]
    bounds = [(mark.fragments[0][0], mark.fragments[-1][1]) for mark in marks]
    extents = [
        (start, max(end, start + math.ceil(width * _CAPTION_SCALE)) + 1)
        for (start, end), width in zip(bounds, widths, strict=True)
    ]
    lanes = assign_lanes(extents, [end - start for start, end in bounds])

    edges = {edge for mark in marks for fragment in mark.fragments for edge in fragment}
    words = {word.start() for word in _WORD.finditer(shown)}
    forced = {0, len(text), *breaks, *(position + 1 for position in breaks)}
    cuts = sorted(edges | words | forced)
    under: dict[int, list[int]] = {}
    for index, (start, end) in enumerate(bounds):
        for cut in cuts[bisect_left(cuts, start) : bisect_left(cuts, end)]:
            under.setdefault(cut, []).append(index)

    denied = struck_out(marks)

    def cell(start: int, end: int) -> str:
        indexes = under.get(start, [])
        if start in breaks:  # Only a mark that starts here needs a box, for its caption.
            indexes = [i for i in indexes if bounds[i][0] == start]
        if not indexes:
            return "" if start in breaks else escape(shown[start:end])
        bars = "".join(_bar(i, marks[i], "\n".join(captions[i]), lanes[i], start, end) for i in indexes)
        depth = max(lanes[i] for i in indexes) + 1
        classes = "nk-cell nk-denied" if start in denied else "nk-cell"
        return f'<span class="{classes}" style="--lanes:{depth}">{escape(shown[start:end])}{bars}</span>'

    parts = []
    for start, end in pairwise(_wrap_points(words, forced, marks)):
        cells = [cell(a, b) for a, b in pairwise(cuts[bisect_left(cuts, start) : bisect_left(cuts, end) + 1])]
        parts.append(cells[0] if len(cells) == 1 else f'<span class="nk-run">{"".join(cells)}</span>')
        if start in breaks:
            parts.append("\n")
    margin = max(widths, default=0)
    classes = "nk-text nk-detailed" if any(mark.detail for mark in marks) else "nk-text"
    return f'<div class="{classes}" dir="auto" style="--margin:{margin}">{"".join(parts)}</div>'


def _wrap_points(words: set[int], forced: set[int], marks: Sequence[Mark]) -> list[int]:
    """Where a line may end: between words, and inside a fragment only to keep each run short."""
    inside = {at for mark in marks for start, end in mark.fragments for at in range(start + 1, end)}
    ordered = sorted(words | forced)
    sure = [index for index, at in enumerate(ordered) if at in forced or at not in inside]
    points = [ordered[-1]]
    for first, last in pairwise(sure):
        short = ordered[last] - ordered[first] <= _LONGEST_RUN
        points += ordered[first : first + 1 if short else last]
    return sorted(points)


def _bar(index: int, mark: Mark, caption: str, lane: int, start: int, end: int) -> str:
    classes, attributes = ["nk-bar", f"nk-{mark.colour}"], ""
    fragment = next(((a, b) for a, b in mark.fragments if a <= start < b), None)
    if fragment is None:
        classes.append("nk-gap")
    else:
        classes += ["nk-open"] * (fragment[0] == start) + ["nk-close"] * (fragment[1] == end)
    if start == mark.fragments[0][0]:
        # As an attribute, the caption stays out of what is copied and searched.
        classes.append("nk-caption")
        whole = ", ".join(filter(None, [mark.caption, mark.detail]))
        title = printable(f"{whole}: {mark.note}" if mark.note else whole)
        attributes = f' data-caption="{escape(caption)}" title="{escape(title)}"'
    return f'<i class="{" ".join(classes)}" style="--at:{lane}" data-mark="{index}"{attributes}></i>'


def _caption_lines(mark: Mark) -> list[str]:
    caption = _shortened(printable(mark.caption), _LONGEST_CAPTION)
    return [caption, _shortened(printable(mark.detail), _LONGEST_DETAIL)] if mark.detail else [caption]


def _shortened(line: str, longest: int) -> str:
    """Both ends of a long line, since a score or an id comes last. Hovering shows the whole."""
    return line if len(line) <= longest else f"{line[: longest - 11]}…{line[-10:]}"
