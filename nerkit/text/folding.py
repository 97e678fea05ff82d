"""Comparing text regardless of case, white space and typography, without losing its offsets."""

import unicodedata
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import regex

from nerkit.text.invisible import INVISIBLE, VisibleText, is_visible_ascii
from nerkit.text.tokenizers.words import WordTokenizer

Case = Literal["fold", "keep", "acronyms"]

_WORDS = WordTokenizer()
_CHARACTER_WITH_MARKS = regex.compile(r"[^\s\x1c-\x1f]\p{M}*")
_LONGEST_ACRONYM = 5

# Each character becomes one other, so offsets do not move.
PLAIN_TYPOGRAPHY = {
    **{full_width: chr(full_width - 0xFEE0) for full_width in range(0xFF01, 0xFF5F)},
    **dict.fromkeys(map(ord, "‘’‚‛′ʼʹ`´׳‹›"), "'"),
    **dict.fromkeys(map(ord, "“”„‟″ʺ״«»"), '"'),
    **dict.fromkeys(map(ord, "‐‑‒–—―−⁃﹘﹣֊־"), "-"),
}
# The accents of Latin, Greek and Cyrillic, and the optional vowels of Hebrew and Arabic. The marks of other
# scripts tell one letter from another.
_ACCENT = regex.compile(r"[[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]&&\p{Mn}]", regex.VERSION1)
# Unicode does not decompose these.
_WITHOUT_STROKES = str.maketrans("øØłŁđĐħĦ", "oOlLdDhH")

_LINE_BREAK = r"(?>\r\n|[\n\r\v\f\x85\u2028])"
BLANK_LINE = regex.compile(rf"{_LINE_BREAK}\s*{_LINE_BREAK}|\u2029")
_BREAK_AFTER_HYPHEN = regex.compile(rf"(?<=\w-){_LINE_BREAK}\s*")
# This byte is not in UTF-8, so no term has it.
_PARAGRAPH_BREAK = b"\xfe"


class FoldedText(NamedTuple):
    """A folded text, and the places in it where a match may start and end.

    Attributes:
        content: The folded text, in UTF-8.
        starts: From each byte offset at which a match may start to its offset in the original text.
        ends: The same for the offsets at which a match may end.
    """

    content: bytes
    starts: dict[int, int]
    ends: dict[int, int]


@dataclass(frozen=True)
class Folding:
    """Which differences between a term and a text do not count.

    These never do: invisible characters, the kind of a quote or a dash, the width of a Latin letter, and how
    an accent is encoded. No match crosses a blank line.

    Attributes:
        case: ``fold`` ignores case, ``keep`` respects it, and ``acronyms`` respects it only in acronyms.
        keep_spaces: Whether white space must be the same. Otherwise any run of it is like any other.
        inside_words: Whether a match may start or end inside a word of the default tokenizer.
        keep_hyphens: Whether a hyphen differs from a space. With ``keep_spaces`` it always does.
        ignore_accents: Whether a letter with an accent is like one without.
    """

    case: Case = "acronyms"
    keep_spaces: bool = False
    inside_words: bool = False
    keep_hyphens: bool = False
    ignore_accents: bool = False

    def fold_term(self, term: str) -> bytes:
        """What `fold_text` makes of each mention of ``term``."""
        term = _visible(term).translate(PLAIN_TYPOGRAPHY)
        if self.keep_spaces:
            return self._fold(term)
        if not term.isprintable():  # Few terms have a line break, and this is the quickest way to tell.
            term = _BREAK_AFTER_HYPHEN.sub("", term)
        return self._fold(" ".join(term.split()))

    def fold_text(self, text: str) -> FoldedText:
        """Fold a word at a time, since folding changes lengths: ß becomes ss, and CRLF one space."""
        visible = VisibleText(text)
        plain = visible.text.translate(PLAIN_TYPOGRAPHY)
        if self.inside_words:
            units = [match.span() for match in _CHARACTER_WITH_MARKS.finditer(plain)]
        else:
            units = _WORDS.tokenize(plain)
        content = bytearray()
        starts, ends = {}, {}
        previous_end = 0
        for (start, end), original in zip(units, visible.to_original(units), strict=True):
            if start > previous_end:
                content += self._fold_gap(plain, previous_end, start)
            if folded := self._fold(plain[start:end]):
                starts[len(content)] = original[0]
                content += folded
                ends[len(content)] = original[1]
            previous_end = end
        return FoldedText(bytes(content), starts, ends)

    def accepts(self, term: str, mention: str) -> bool:
        """Whether a ``mention`` that folds as ``term`` does is a match. Only an acronym can still differ."""
        if self.case != "acronyms" or not is_acronym(term):
            return True
        with_case = replace(self, case="keep")
        return with_case.fold_term(term) == with_case.fold_term(mention)

    def _fold_gap(self, text: str, start: int, end: int) -> bytes:
        """Fold the white space between two words."""
        gap = text[start:end]
        if gap == " ":
            return b" "
        if BLANK_LINE.search(gap):
            return _PARAGRAPH_BREAK
        if self.keep_spaces:
            return self._fold(gap)
        return b"" if _BREAK_AFTER_HYPHEN.match(text, start) else b" "

    def _fold(self, text: str) -> bytes:
        if not (self.keep_hyphens or self.keep_spaces):
            # It is not merged with the spaces beside it, so "chest pain" is not found in "chest - pain".
            text = text.replace("-", " ")
        if is_visible_ascii(text):
            return (text if self.case == "keep" else text.lower()).encode()
        text = unicodedata.normalize("NFD", _visible(text))
        if self.case != "keep":
            text = without_case(text)
        if self.ignore_accents:
            text = _ACCENT.sub("", text).translate(_WITHOUT_STROKES)
        return text.encode(errors="surrogatepass")


def without_case(text: str) -> str:
    """A decomposed text in the form that it has in any case."""
    # Turkish pairs İ with i, and I with a dotless i. In an unknown language, the four are one letter.
    return unicodedata.normalize("NFD", text.casefold()).replace("i\u0307", "i").replace("ı", "i")


def is_acronym(term: str) -> bool:
    """Whether a term is short and in capitals, like ``WAS``, and so may fold into an ordinary word."""
    return term.isupper() and len(unicodedata.normalize("NFC", _visible(term))) <= _LONGEST_ACRONYM


def _visible(text: str) -> str:
    """The text without even the invisible characters of a spelling, which many writers leave out."""
    return text if is_visible_ascii(text) else INVISIBLE.sub("", text)
