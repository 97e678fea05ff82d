"""A file with a term on each line."""

import re
from collections.abc import Iterator, Sequence

from nerkit.data.io.files import DataFile
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.data.readers.terminologies.tables import split_names

_HEADINGS = ("term", "terms")
_BULLET = re.compile(r"^([-*•]|\d+[.)])\s+")
_SHARE_WITH_BULLETS = 0.8


def read_list(file: DataFile, separator: str | None = "|") -> Iterator[Concept]:
    """A concept for each line. ``separator`` lies between a term and its synonyms, if it has any."""
    lines = [(number, line.strip()) for number, line in file.lines() if line.strip()]
    if len(lines) > 1 and lines[0][1].lower() in _HEADINGS:
        file.at(lines.pop(0)[0]).warn("heading", "this line is taken for a heading, and not for a term.")
    has_bullets = _are_bulleted([line for _, line in lines])
    for number, line in lines:
        names = split_names(_BULLET.sub("", line) if has_bullets else line, separator)
        if separator == "|" and "\t" in "".join(names):
            file.at(number).refuse(
                "this line has a tab, and a list has only a term on each line. For a table, add "
                "--format tsv. If the tab is a space, add --option separator=null"
            )
        elif names:
            yield Concept(tuple(names))


def _are_bulleted(lines: Sequence[str]) -> bool:
    """Whether nearly all lines have a bullet. A number that never changes is a name's, as in "1. FC Köln"."""
    bullets = [bullet[1] for bullet in map(_BULLET.match, lines) if bullet]
    is_one_number = len(set(bullets)) == 1 and bullets[0][0].isdigit()
    return len(bullets) >= _SHARE_WITH_BULLETS * len(lines) and not is_one_number
