"""The ways in which tools count the characters of a text, each as a conversion to code points."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from nerkit.data.document import Span
from nerkit.data.io.problems import DataError, Place, excerpt

OffsetUnit = Literal["code_points", "utf16", "utf8"]
Convert = Callable[[int, int], Span]

_UNIT_NAMES = {"code_points": "code points", "utf16": "UTF-16 units", "utf8": "UTF-8 bytes"}
_WIDE_CHARACTERS = {"utf16": "[\U00010000-\U0010ffff]", "utf8": "[^\x00-\x7f]"}
_MISCOUNTED_LINE_ENDS = {-1: "\r(?=\n)", 1: "(?<!\r)\n"}
_TWO_LETTERS = regex.compile(r"[\p{L}\p{N}\p{M}]{2}")
# These scripts have no spaces, or write particles and prepositions as part of a word.
_JOINED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Arabic}\p{Hebrew}"
_TWO_SPACED_LETTERS = regex.compile(rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{_JOINED}\p{{Lm}}\ufe0f]]{{2}}")
# Another way of counting is believed if it leaves at most one misfit in this many.
_MISFITS_EXPLAINED = 4


def unchanged(start: int, end: int) -> Span:
    return start, end


def counting(text: str, unit: str, line_ends: int = 0, shift: int = 0, inclusive: bool = False) -> Convert:
    """The conversion of a span from another way of counting ``text`` to code points.

    Args:
        text: The text as it is read.
        unit: What the offsets count.
        line_ends: How much longer each line end was: -1 if CRLF counted as one, 1 if LF counted as two.
        shift: The offset of the first character.
        inclusive: Whether an end is that of the last character, and not of the one after it.
    """
    patterns = list(filter(None, (_WIDE_CHARACTERS.get(unit), _MISCOUNTED_LINE_ENDS.get(line_ends))))
    # From each of these offsets on, the other count is ahead by the next excess.
    steps: list[int] = []
    excess = [0]
    for found in re.finditer("|".join(patterns), text) if patterns else ():
        if found[0] in "\r\n":
            extra = line_ends
        else:
            extra = 1 if unit == "utf16" else len(found[0].encode(errors="surrogatepass")) - 1
        excess.append(excess[-1] + extra)
        # An offset at a CRLF that was counted as one stays before its CR.
        steps.append(found.end() + excess[-1] + (extra < 0))

    def convert(start: int, end: int) -> Span:
        start -= shift
        end += inclusive - shift
        return start - excess[bisect_right(steps, start)], end - excess[bisect_right(steps, end)]

    return convert


def likeliest_counting(
    text: str, spans: Sequence[Span], usual_unit: OffsetUnit | None, place: Place
) -> Convert:
    """How to count where no quote can prove it: as usual, unless the offsets fit the words only otherwise.

    It is a DataError if another way fits the words better, and yet none fits so well as to settle it.
    """
    if text.isascii() and "\n" not in text:
        return unchanged
    usual = _Reading.of(text, spans, usual_unit or "code_points", 0)
    best = usual
    if usual.misfits:
        others = [_Reading.of(text, spans, unit, line_ends) for unit, line_ends in ways_to_count(text)]
        # Any accent or line end makes these two ways differ, so one edge that fits by chance is too little.
        better = [
            other
            for other in others
            if usual.misfits - other.misfits >= (2 if other.unit == "utf8" or other.line_ends > 0 else 1)
        ]
        best = min(better, key=lambda reading: reading.misfits, default=usual)
        has_rival = any(other.misfits == best.misfits and other.spans != best.spans for other in better)
        is_settled = best.misfits * _MISFITS_EXPLAINED <= usual.misfits and not has_rival
        if best is not usual and not is_settled:
            raise _unsettled(text, usual, best, place)
    if best.spans != list(map(tuple, spans)):
        place.warn(
            "offsets repaired",
            f"the offsets count {describe(best.unit, best.line_ends)}; converted to fit the words.",
        )
    return best.convert


@dataclass(frozen=True)
class _Reading:
    """A document's spans under one way of counting, and how badly they fit its words."""

    unit: str
    line_ends: int
    convert: Convert
    spans: list[Span]
    misfits: int

    @classmethod
    def of(cls, text: str, spans: Sequence[Span], unit: str, line_ends: int) -> "_Reading":
        convert = counting(text, unit, line_ends)
        converted = [convert(*span) for span in spans]
        return cls(unit, line_ends, convert, converted, misfits(text, converted))


def _unsettled(text: str, usual: _Reading, best: _Reading, place: Place) -> DataError:
    pairs = zip(usual.spans, best.spans, strict=True)
    one, other = next(pair for pair in pairs if pair[0] != pair[1])
    fix = f"add --option offsets={best.unit}"
    if best.line_ends:
        fix = f"change the text's line ends to {'LF' if best.line_ends < 0 else 'CRLF'}"
    return DataError(
        f"an entity is {excerpt(text[slice(*other)])} if the offsets count "
        f"{describe(best.unit, best.line_ends)}, and {excerpt(text[slice(*one)])} if they count "
        f"{describe(usual.unit, 0)}. The words do not settle it. For the first, {fix}. For the second, add "
        f"--option offsets={usual.unit}.",
        place,
    )


def ways_to_count(text: str) -> list[tuple[str, int]]:
    """The units and line ends, as `counting` takes them, that can differ for this text. Simplest first."""
    units = ["code_points"] if text.isascii() else list(_UNIT_NAMES)
    return [(unit, line_ends) for line_ends in (0, -1 if "\r\n" in text else 1) for unit in units]


def describe(unit: str, line_ends: int) -> str:
    """A way of counting, to follow "the offsets count"."""
    if not line_ends:
        return _UNIT_NAMES[unit]
    ends = "CRLF as one character" if line_ends < 0 else "line ends as CRLF"
    return ends if unit == "code_points" else f"{_UNIT_NAMES[unit]} and {ends}"


def is_inside_a_word(text: str, edge: int) -> bool:
    """Whether an offset lies between two letters or digits, of a script that has spaces between its words."""
    return edge > 0 and bool(_TWO_SPACED_LETTERS.match(text, edge - 1))


def misfits(text: str, spans: Sequence[Span], every_script: bool = False) -> int:
    """Count the edges that fall inside a word, and the spans that are too long or edged with white space.

    In some scripts a right entity often ends between two letters. Those count only with ``every_script``.
    """
    inside_a_word = _TWO_LETTERS if every_script else _TWO_SPACED_LETTERS
    edges = [edge for span in spans for edge in span if 0 < edge < len(text)]
    inside_words = sum(bool(inside_a_word.match(text, edge - 1)) for edge in edges)
    ragged = sum(
        not 0 <= start < end <= len(text) or text[start].isspace() or text[end - 1].isspace()
        for start, end in spans
    )
    return inside_words + ragged
