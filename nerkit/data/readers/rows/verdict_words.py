"""The ways in which reviewers write yes, no and unsure."""

import re
from typing import Any

from nerkit.data.io.cells import as_text

# A lone x is left out, since it is a tick to some and a cross to others. The last words of the first two
# lists are those of other languages, in which a spreadsheet also saves its booleans.
_YES = (
    "yes y accept accepted correct right true t 1 1.0 ok okay confirm confirmed approve approved keep good "
    "valid tp ✓ ✔ ✅ ☑ √ 👍 ja oui si sí sim wahr vrai verdadero verdadeiro vero waar"
)
_NO = (
    "no n reject rejected wrong incorrect false f 0 0.0 remove delete bad invalid fp ✗ ✘ ❌ ✖ ✕ ☒ 👎 "
    "nein non não nee falsch faux falso onwaar"
)
_UNSURE = "unsure ? maybe unknown unclear uncertain notsure dontknow skip ignore review n/a na"
_SPELLINGS = {word: verdict for verdict, words in enumerate((_YES, _NO, _UNSURE)) for word in words.split()}
YES, NO, UNSURE = range(3)
# White space, apostrophes, the selector that makes a tick an emoji, and punctuation after a word.
_NOISE = re.compile(r"[\s'\u2019\u200b\ufe0f]|[.!]+\s*$|(?<=\?)\?")


def verdict_of(cell: Any) -> int | None:
    """`YES`, `NO` or `UNSURE`, and None for any other cell."""
    return _SPELLINGS.get(word_in(cell))


def is_verdict_word(cell: Any) -> bool:
    return word_in(cell) in _SPELLINGS


def word_in(cell: Any) -> str:
    return _NOISE.sub("", as_text(cell).casefold())
