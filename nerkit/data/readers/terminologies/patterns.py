"""The patterns of spaCy's entity ruler, which Prodigy writes too."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from nerkit.data.io.cells import as_text
from nerkit.data.io.json_values import take
from nerkit.data.io.problems import Place, excerpt
from nerkit.data.readers.terminologies.concept import Concept

_WORD_ATTRIBUTES = {"TEXT", "ORTH", "LOWER", "NORM"}
# Where spaCy divides what is written together: "Crohn 's", "beta - blocker" and "( oral )".
_SPACE_BETWEEN_TOKENS = re.compile(
    r" (?=['’]s\b|n['’]t\b|['’](?: |$)|[-‐–/,.:;!?%)\]®™](?: |$))|(?<=(?<!\S)[-‐–/(\[$#]) "
)


def are_patterns(records: Iterable[Any]) -> bool:
    return any(isinstance(record, dict) and {"label", "pattern"} <= record.keys() for record in records)


def read_patterns(records: Iterable[tuple[Place, Any]]) -> Iterator[Concept]:
    """The phrases, and the token patterns that spell one. Any other pattern is reported."""
    left_out = []
    for place, record in records:
        with place:
            label = take(record, "label", str).strip()
            pattern = record.get("pattern")
            text = pattern if isinstance(pattern, str) else _spelling(take(record, "pattern", list[dict]))
            if text is None:
                left_out.append((place, pattern))
            elif not (label and text.strip()):
                raise ValueError("the label or the pattern is empty. Fill it in, or add --skip-broken")
            else:
                yield Concept((text.strip(),), as_text(record.get("id")) or None, label)
    if left_out:
        place, pattern = left_out[0]
        place.warn(
            "patterns left out",
            f"{len(left_out):,} token pattern(s) are not plain words, and are left out. The first is "
            f"{excerpt(pattern)}. Write the phrases that they stand for as patterns of their own.",
        )


def _spelling(tokens: list[dict[str, Any]]) -> str | None:
    """The text that a token pattern matches, if each token is one given word."""
    words = []
    for token in tokens:
        if len(token) != 1:
            return None
        [(attribute, word)] = token.items()
        if attribute.upper() not in _WORD_ATTRIBUTES or not isinstance(word, str):
            return None
        words.append(word)
    return _SPACE_BETWEEN_TOKENS.sub("", " ".join(words))
