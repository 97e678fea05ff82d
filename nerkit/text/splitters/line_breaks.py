"""Which line breaks end a sentence, and which only wrap one."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from nerkit.text.splitters import lexicon
from nerkit.text.splitters.punctuation import ends_with_stop, is_abbreviation

_BULLET = re.compile(r"[•◦▪‣●■]|(?:[-*+–·>#]{1,6}|\(?\d{1,2}[.)]|\(?[a-z]\))\s")
_COLUMNS = re.compile(r"\t|[^.!?:\s]   | \| ")
_SHORTEST_WRAPPED = 25
_WRAP_WIDTHS = range(35, 133)
_LONGEST_ITEM = 0.6  # As a share of the line that leads into the list.
_FULL_LINE = 0.8  # As a share of the paragraph's longest line.


class _Line(NamedTuple):
    start: int
    text: str  # Never blank, and without white space at its end.


def line_boundaries(text: str, line_breaks: Literal["auto", "split", "ignore"]) -> Iterator[int]:
    """The offset of each line that starts a sentence. A text of one line needs none."""
    if len(text.splitlines()) < 2:
        return
    for paragraph in _paragraphs(text):
        yield paragraph[0].start
        if line_breaks == "split":
            yield from (line.start for line in paragraph[1:])
        elif line_breaks == "auto" and len(paragraph) > 1:
            yield from _unwrapped_starts(paragraph)


def _paragraphs(text: str) -> Iterator[list[_Line]]:
    """Each run of lines that are not blank."""
    paragraph: list[_Line] = []
    start = 0
    for line in text.splitlines(keepends=True):
        content = line.rstrip()
        if content:
            paragraph.append(_Line(start, content))
        if paragraph and (not content or line.endswith("\u2029")):
            yield paragraph
            paragraph = []
        start += len(line)
    if paragraph:
        yield paragraph


def _unwrapped_starts(paragraph: Sequence[_Line]) -> Iterator[int]:
    width = max(len(line.text) for line in paragraph)
    is_prose = width in _WRAP_WIDTHS and (
        ends_with_stop(paragraph[-1].text) or any(_dangles(line.text) for line in paragraph)
    )
    items = set(_list_items(paragraph, width))
    for line, following in pairwise(paragraph):
        if not _wraps(line.text, following.text.lstrip(), width if is_prose else None, following in items):
            yield following.start


def _list_items(paragraph: Sequence[_Line], width: int) -> Iterator[_Line]:
    """The lines of lists that have no bullets: two or more short lines after a long one.

    Wrapped prose has a short line too, but only one, at the end of its sentence.
    """
    full_lines = {line for line in paragraph if len(line.text) > _FULL_LINE * width}
    is_hard_wrapped = width in _WRAP_WIDTHS and len(full_lines) > 1
    lead = 0
    while lead < len(paragraph):
        longest = _LONGEST_ITEM * len(paragraph[lead].text)
        end = lead + 1
        while end < len(paragraph) and len(paragraph[end].text) <= longest:
            end += 1
        short_lines = paragraph[lead + 1 : end]
        if is_hard_wrapped and paragraph[lead] in full_lines:
            short_lines = short_lines[1:]  # The first may be the rest of the long line.
        if len(short_lines) >= 2 and _are_alike(short_lines[0].text.lstrip(), short_lines[1].text.lstrip()):
            yield from short_lines
        lead = end


def _are_alike(first: str, second: str) -> bool:
    """Whether two short lines are both items, and the first is not just the end of a wrapped line."""
    if ends_with_stop(first) or first.endswith((":", ";")) or _dangles(first) or _BULLET.match(second):
        return False
    closes_a_bracket = first.count(")") > first.count("(")
    return not closes_a_bracket and first[0].islower() == second[0].islower()


def _wraps(line: str, following: str, width: int | None, following_is_item: bool) -> bool:
    """Whether ``following`` goes on from ``line``. ``width`` is the paragraph's, if it looks like prose."""
    if _BULLET.match(following) or _COLUMNS.search(line.lstrip()):
        return False
    if _dangles(line):
        return True
    if following_is_item:
        return False
    last_word = line.rsplit(None, 1)[-1]
    if ends_with_stop(line) and not is_abbreviation(last_word.lstrip("([").removesuffix(".")):
        return False
    if following[0].islower() and len(line) >= _SHORTEST_WRAPPED:
        return True
    # The next word would not have fitted. The margin allows for proportional fonts.
    next_word = following.split(None, 1)[0]
    return width is not None and len(line) + 1 + len(next_word) > 0.9 * width


def _dangles(line: str) -> bool:
    last_word = line.rsplit(None, 1)[-1]
    is_hyphenated = last_word.endswith("-") and last_word[-2:-1].isalnum()
    return last_word in lexicon.DANGLING or last_word.endswith((",", "/")) or is_hyphenated
