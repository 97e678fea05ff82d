"""Text without its invisible characters, and the way back to the original's offsets."""

import re
from bisect import bisect_left, bisect_right

import regex

from nerkit.data.document import Span

# Text from PDFs is strewn with these. White space is left out, and so are the codes that hold the quotes and
# dashes of cp1252, which still divide words where a file was decoded as Latin-1.
_CONTROLS = r"\x00-\x08\x0e-\x1b\x7f\x81\x8d\x8f\x90\x9d"
_CONTROL = re.compile(f"[{_CONTROLS}]")

INVISIBLE = regex.compile(rf"[\p{{Default_Ignorable_Code_Point}}{_CONTROLS}]")
"""Zero-width spaces and joiners, marks of direction, the soft hyphen, control characters and their kind."""

# A letter or mark of a script in which a joiner changes how a word is written.
_JOINING = (
    r"[[\p{scx=Arabic}\p{Syriac}\p{Nko}\p{Mongolian}\p{Devanagari}\p{Bengali}\p{Gurmukhi}\p{Gujarati}"
    r"\p{Oriya}\p{Tamil}\p{Telugu}\p{Kannada}\p{Malayalam}\p{Sinhala}]&&[\p{L}\p{M}]]"
)
# The invisible characters that are part of a spelling, and so stay.
_SPELLING = (
    rf"(?<={_JOINING})[\u200c\u200d](?={_JOINING})",  # Inside a Persian or Indic word.
    r"(?<=\p{ccc=Virama})[\u200c\u200d]",  # The form of an Indic word's last consonant.
    r"(?<=[\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)\u200d(?=\p{Extended_Pictographic})",
    r"(?<=[\p{Extended_Pictographic}\p{Han}\p{Mongolian}])\p{Variation_Selector}",  # The choice of a glyph.
    r"\ufe0f(?=\u20e3)",  # A keycap.
    r"(?<=\U0001f3f4)[\U000e0020-\U000e007f]+",  # The flag of a region.
)
_SPELLING_OR_IGNORED = regex.compile(
    rf"(?={INVISIBLE.pattern})(?:{'|'.join(_SPELLING)}|(?P<ignored>.))", regex.VERSION1
)


def is_visible_ascii(text: str) -> bool:
    """A quick test, which most texts pass, that there is nothing to leave out."""
    return text.isascii() and not _CONTROL.search(text)


class VisibleText:
    """What a reader sees of a text, which is what every model reads.

    An invisible character neither divides a word nor belongs to its edge. That holds for the zero-width
    space too: the scripts that put it between words are tokenized by character, and so lose nothing.

    Attributes:
        text: The text without its invisible characters, but for those that spell a word or an emoji.
    """

    def __init__(self, original: str) -> None:
        # Where each character that is left out lies in the original, and where it would lie in `text`.
        self._removed: list[int] = []
        self._gaps: list[int] = []
        self.text = original
        if is_visible_ascii(original):
            return
        self._removed = [own.start() for own in _SPELLING_OR_IGNORED.finditer(original) if own["ignored"]]
        self._gaps = [offset - earlier for earlier, offset in enumerate(self._removed)]
        starts = [0, *(offset + 1 for offset in self._removed)]
        ends = [*self._removed, len(original)]
        self.text = "".join([original[start:end] for start, end in zip(starts, ends, strict=True)])

    def to_original(self, spans: list[Span]) -> list[Span]:
        """Spans of `text` as spans of the original, with no invisible character at their edges."""
        gaps = self._gaps
        if not gaps:
            return spans
        return [(start + bisect_right(gaps, start), end + bisect_left(gaps, end)) for start, end in spans]

    def to_visible(self, spans: list[Span]) -> list[Span]:
        """Spans of the original as spans of `text`. One that holds nothing visible becomes empty."""
        removed = self._removed
        if not removed:
            return spans
        return [
            (start - bisect_left(removed, start), end - bisect_left(removed, end)) for start, end in spans
        ]

    def trimmed(self, spans: list[Span]) -> list[Span]:
        """Spans of the original without their invisible edges. Those with nothing visible are left out."""
        return self.to_original([(start, end) for start, end in self.to_visible(spans) if start < end])
