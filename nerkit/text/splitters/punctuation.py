"""Which full stops, question marks and exclamation marks end a sentence."""

import re
from collections.abc import Iterator

from nerkit.text.splitters import lexicon

_CLOSERS = "\"')]}’”»」』）】》"
_OPENING_MARKS = "\"'([‘“"
_STOPS = ".!?…。！？｡।॥؟۔։።။។"
# A pattern that begins with a plain set of characters is searched for much faster.
_STOP = re.compile(rf"([{_STOPS}][{_STOPS}]*+)[{re.escape(_CLOSERS)}]*+")
_UNSPACED_STOPS = frozenset("。！？｡")
_NEXT_WORD = re.compile(r"\s++[\"'(\[‘“«¿¡]{0,3}+(\w[\w-]{0,30}+|\S)")
_INITIALS = re.compile(r"(?:[^\W\d_]{1,2}\.)*[^\W\d_]")
_CONTRACTION = re.compile(
    r"[B-DF-HJ-NP-TV-XZ][b-df-hj-np-tv-xz]{2,4}"
)  # "Sgt" and "Blvd" have lost their vowels.
_DESIGNATOR = re.compile(r"[A-Za-z]\d{0,2}")  # The "D" of "Vit. D", or the "B12" of "Vit. B12".
_ITEM_NUMBER = re.compile(r"\d{1,2}(?:\.\d{1,2})*|[ivx]{1,4}|[IVX]{1,4}|[A-Za-z]")
_ORDINAL = re.compile(r"(?:\d{1,2}\.?[-–/])?\d{1,3}")
_REST_OF_DATE = re.compile(r" \d{1,2}\. ?(?:\d{4}|\d\d)\b")  # The " 10. 1990" of "3. 10. 1990".
_LOOKBACK = 40  # How many characters a rule looks back, which keeps the time linear.


def punctuation_boundaries(text: str) -> Iterator[int]:
    """The offset after each mark that ends a sentence, and after the quotes and brackets that it closes."""
    return (stop.end() for stop in _STOP.finditer(text) if _ends_sentence(text, stop))


def ends_with_stop(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(tuple(_STOPS))


def is_abbreviation(word: str) -> bool:
    """Whether ``word``, given without its full stop, may be an abbreviation or an initial."""
    if word.lower() in lexicon.LEADING or word.lower() in lexicon.AMBIGUOUS:
        return True
    return bool(_INITIALS.fullmatch(word) or _CONTRACTION.fullmatch(word))


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    marks = stop[1]
    if not _UNSPACED_STOPS.isdisjoint(marks):
        return True
    ahead = _NEXT_WORD.match(text, stop.end())
    if ahead is None:
        return False
    following = ahead[1]
    closed = stop.end() > stop.end(1)  # A quote or a bracket closes after the mark.
    if following in ",;:.)]%=" or (closed and following.islower()):
        return False
    if marks.endswith(("..", "…")):
        return following[0].isupper()
    before = text[max(0, stop.start() - _LOOKBACK) : stop.start()]
    if marks == "!" and not closed:
        return not _may_be_one_name(before, following)
    if marks != ".":
        return True
    if not closed and (_numbers_an_item(before) or _is_ordinal(before, following, text, stop.end())):
        return False
    return _full_stop_ends_sentence(before, following, closed)


def _full_stop_ends_sentence(before: str, following: str, closed: bool) -> bool:
    """Decide from the words on each side of a full stop.

    Args:
        before: The text just before the stop. In a pre-tokenized text it ends in a space, as in "E . coli".
        following: The word after the stop.
        closed: Whether a quote or a bracket closes after the stop.
    """
    word = _last_word(before)
    opener = following.lower() in lexicon.OPENERS
    if word.lower() in lexicon.LEADING and not (word.isupper() and opener):
        return False
    if word.lower() in lexicon.LETTERED and _DESIGNATOR.fullmatch(following):
        return False
    if is_abbreviation(word) and not closed:
        return opener and following.istitle()
    if following[0].islower():
        # A sentence starts in lower case with a name such as p53 or mRNA, or if its writer uses no capitals.
        is_plain_word = following.isalpha() and following.islower()
        # A short word may be an abbreviation, and so may a longer one with a capital: "Pseud. aeruginosa".
        is_full_word = word.isalpha() and len(word) > (6 if word.istitle() else 4)
        return opener or not is_plain_word or is_full_word
    is_tokenized_decimal = following[0].isdigit() and word[-1:].isdigit() and before[-1].isspace()
    return not is_tokenized_decimal


def _may_be_one_name(before: str, following: str) -> bool:
    """Whether an exclamation mark may belong to a name, as in "Yahoo! Japan" or "Yahoo! said"."""
    word = _last_word(before)
    return word.istitle() and following[0].isalpha() and following.lower() not in lexicon.OPENERS


def _numbers_an_item(before: str) -> bool:
    """Whether the last word is a number that opens its line or its sentence, as "2" does in "2. Rash"."""
    *earlier, word = before.split() or [""]
    if not _ITEM_NUMBER.fullmatch(word):
        return False
    return not earlier or earlier[-1].endswith((".", ":", ";")) or len(before.splitlines()[-1].split()) == 1


def _is_ordinal(before: str, following: str, text: str, stop_end: int) -> bool:
    """Whether the stop makes an ordinal, as in "am 3. Oktober", "die 2. Liga" or "3. 10. 1990"."""
    if not _ORDINAL.fullmatch(_last_word(before)):
        return False
    if following.lower() in lexicon.AFTER_ORDINAL or _REST_OF_DATE.match(text, stop_end):
        return True
    previous = "".join(before.split()[-2:-1]).lstrip(_OPENING_MARKS)
    # "Am" is English too: "I am 45. My legs hurt."
    return previous.lower() in lexicon.BEFORE_ORDINAL and following.lower() not in lexicon.OPENERS


def _last_word(before: str) -> str:
    words = before.split()
    return words[-1].lstrip(_OPENING_MARKS) if words else ""
