"""What is left of a text without its case, spacing and punctuation, which a careless copy changes."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from nerkit.data.document import Span
from nerkit.text.folding import PLAIN_TYPOGRAPHY, without_case
from nerkit.text.invisible import INVISIBLE

# Symbols stay, since "> 5" is not "< 5", and "CD4+" is not "CD4". These few are used as punctuation.
_KEPT = r"[[\p{L}\p{N}\p{So}\p{Sm}\p{Sc}%‰#]--[®™©|]]"
# A run of plain letters is taken at once, for speed. Anything else is taken with its accents.
_UNIT = regex.compile(rf"(?P<plain>[A-Za-z0-9]+(?!\p{{M}}))|(?={_KEPT})\X", regex.VERSION1)
_THOUSANDS = regex.compile(r"\s*,\s*\d{3}(?!\d)")
_OTHER_SPELLINGS = str.maketrans({"≥": ">=", "≤": "<=", "⩾": ">=", "⩽": "<=", "≧": ">=", "≦": "<="})


class Skeleton:
    """The letters, digits and symbols of a text in one case, and where each came from.

    "IL-2 Gene" and "il2 gene" are both ``il2gene``. Between two digits a mark is kept, so that "1.5", "1-5"
    and "15" stay three things. A comma between thousands is not.

    Attributes:
        letters: The skeleton itself.
    """

    def __init__(self, text: str) -> None:
        text = text.translate(PLAIN_TYPOGRAPHY)
        letters: list[str] = []
        # For each of the letters, the offsets of its character in the text. One character may become several
        # letters, as ß becomes ss. A match cannot start or end among those, which None stands for.
        self._starts: list[int | None] = []
        self._ends: list[int | None] = []
        previous_end = 0
        for unit in _UNIT.finditer(text):
            start, end = unit.span()
            is_between_digits = 0 < previous_end < start and (text[previous_end - 1] + text[start]).isdigit()
            if is_between_digits and not _THOUSANDS.match(text, previous_end):
                letters.append("." if text[previous_end:start].strip() == "." else " ")
                self._starts.append(None)
                self._ends.append(None)
            if unit["plain"]:
                letters.append(unit[0].lower())
                self._starts += range(start, end)
                self._ends += range(start + 1, end + 1)
            elif folded := _folded(unit[0]):
                letters.append(folded)
                inner = [None] * (len(folded) - 1)
                self._starts += [start, *inner]
                self._ends += [*inner, end]
            previous_end = end
        self.letters = "".join(letters)

    @property
    def extent(self) -> Span:
        """The text without the punctuation and white space at its edges. It must have some letters."""
        start, end = self._starts[0], self._ends[-1]
        assert start is not None and end is not None
        return start, end

    def find(self, letters: str) -> Iterator[Span]:
        """Each stretch of the text that has this skeleton, from its first letter to its last."""
        position = self.letters.find(letters) if letters else -1
        while position >= 0:
            start, end = self._starts[position], self._ends[position + len(letters) - 1]
            if start is not None and end is not None:
                yield start, end
            position = self.letters.find(letters, position + 1)


@lru_cache(maxsize=1 << 14)
def _folded(character: str) -> str:
    # The compatibility form makes "m²" and "m2" the same, and likewise a ligature and its letters.
    return without_case(unicodedata.normalize("NFKD", INVISIBLE.sub("", character))).translate(
        _OTHER_SPELLINGS
    )
