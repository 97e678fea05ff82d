"""Finding the text and the annotations of JSON that no reader knows, so that a message can name their keys.

These are guesses. Annotations are never read by them, only by the options that the user then gives.
"""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import Any

from nerkit.data.io.json_values import is_whole
from nerkit.data.readers.span_keys import Record, SpanKeys

Leaves = dict[str, Any]
"""Values by their dotted paths."""

_DEEPEST = 3
_SAMPLED_SPANS = 20
_SLACK = 1
# nerkit's own keys, and in `meta` whatever it was given to pass on.
NOT_ANNOTATIONS = {"id", "meta", "tokens", "sentences", "pos", "annotated_only"}
_START = re.compile(r"(?i)start|begin|from|offset$")
_END = re.compile(r"(?i)end|stop|(?<![a-z])to$")
_LENGTH = re.compile(r"(?i)len(gth)?$")
_OTHER_UNIT = re.compile(r"(?i)tok|word|line|page|sent|time")
_LABEL_NAMES = [
    re.compile(f"(?i){name}") for name in ("label", "type|tag|class|categor|kind|group", "entity$")
]


def guess_keys(record: Record, text_key: str | None = None) -> SpanKeys | None:
    """The keys of a record's text and of its first list of labelled spans, if it has one."""
    lists = list(_lists(record))
    if not lists:
        return None
    texts = _texts(record, text_key)
    for path, members in lists:
        spans = [dict(_leaves(member, through_lists=True)) for member in members[:_SAMPLED_SPANS]]
        guesses = [keys for name in texts if (keys := _span_keys(name, texts[name], path, spans[0]))]
        if guesses:
            return max(guesses, key=lambda keys: _quotes_found(keys, texts[keys.text_key], spans))
    return None


def guess_text_keys(record: Record) -> list[str]:
    """The keys that could hold the text, likeliest first."""
    return list(_texts(record, None))


def unplaced_annotations(record: Record, text: str) -> str | None:
    """The key of a list of labelled words of the text that have no offsets."""
    for path, members in _lists(record):
        if isinstance(members[0], dict):
            span = dict(_leaves(members[0], through_lists=True))
            label_key = _label_key(span)
            if label_key and _quote_key(span, text, label_key):
                return path
    return None


def wrapped_records(record: Record) -> tuple[str, Record] | None:
    """For an object that only wraps a file's records: their key, and one of them, with spans if any has."""
    for key, members in record.items():
        if isinstance(members, list) and members and all(isinstance(member, dict) for member in members):
            annotated = next(filter(guess_keys, members[:100]), None)
            # Spans have a "text" too.
            are_texts = "text" in members[0] and not any(map(_START.search, members[0]))
            if annotated or (are_texts and not guess_keys(record)):
                return key, annotated or members[0]
    return None


def _leaves(value: Any, through_lists: bool, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict) and len(path) < _DEEPEST:
        for key, member in value.items():
            yield from _leaves(member, through_lists, (*path, str(key)))
    elif (
        through_lists
        and isinstance(value, list)
        and len(path) < _DEEPEST
        and not (path and _are_names(value))
    ):
        for position, member in enumerate(value[:_SAMPLED_SPANS]):
            yield from _leaves(member, through_lists, (*path, str(position)))
    else:
        yield ".".join(path), value


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(member, str) for member in value)


def _own_leaves(record: Record) -> Iterator[tuple[str, Any]]:
    return _leaves({key: record[key] for key in record if key not in NOT_ANNOTATIONS}, through_lists=False)


def _lists(record: Record) -> Iterator[tuple[str, list[Any]]]:
    return ((path, value) for path, value in _own_leaves(record) if isinstance(value, list) and value)


def _texts(record: Record, text_key: str | None) -> dict[str, str]:
    """The strings that could be the text, likeliest first: by "text" in their key, then by length."""
    strings = {path: value for path, value in _own_leaves(record) if isinstance(value, str)}
    if (known := text_key or "text") in strings:
        return {known: strings[known]}
    ranked = sorted(strings, key=lambda path: ("text" not in path.lower(), -len(strings[path])))
    return {path: strings[path] for path in ranked[:5]}


def _span_keys(text_key: str, text: str, spans_key: str, span: Leaves) -> SpanKeys | None:
    numbers = [path for path, value in span.items() if is_whole(value)]
    # Offsets in characters go before those in tokens.
    numbers.sort(key=lambda path: bool(_OTHER_UNIT.search(path)))
    end = next(filter(_END.search, numbers), None)
    length = None if end else next(filter(_LENGTH.search, numbers), None)
    start = next((path for path in numbers if _START.search(path) and path not in (end, length)), None)
    if not (start and (end or length)):
        length = None
        start, end = _unnamed_offsets(span, numbers, text)
    label = _label_key(span)
    quote = _quote_key(span, text, label)
    if quote and start:
        # A short string, such as a language's code, is in the text by chance. Bytes may outnumber characters.
        width = int(span[length]) if length else int(span[end or start]) - int(span[start])
        quote = quote if len(span[quote].encode(errors="replace")) >= width - _SLACK else None
    # In a list, such as [5, 13, "Drug"], or beside a quote, a label needs no telling name.
    if label is None:
        strings = [path for path in span if isinstance(span[path], str) and path not in (quote, *numbers)]
        label = next((path for path in strings if quote or path.isdecimal()), None)
    if start is None or label is None:
        return None
    return SpanKeys(text_key, spans_key, label, start, end or "end", length, quote)


def _unnamed_offsets(span: Leaves, numbers: Sequence[str], text: str) -> tuple[str | None, str | None]:
    """Two numbers that are a pair in a list, or between which the text has one of the span's strings."""
    for start, end in itertools.pairwise(numbers):
        first, last = int(span[start]), int(span[end])
        are_positions = start.rpartition(".")[2].isdecimal() and end.rpartition(".")[2].isdecimal()
        if 0 <= first < last and (are_positions or text[first:last] in span.values()):
            return start, end
    return None, None


def _label_key(span: Leaves) -> str | None:
    names = [path for path, value in span.items() if isinstance(value, str) or _are_names(value)]
    numbered = [path for path, value in span.items() if type(value) is int]
    matching = (
        path for paths in (names, numbered) for name in _LABEL_NAMES for path in filter(name.search, paths)
    )
    return next(matching, None)


def _quote_key(span: Leaves, text: str, label_key: str | None) -> str | None:
    """The key of the longest string of the span that is part of the text."""
    strings = {path: value for path, value in span.items() if isinstance(value, str) and path != label_key}
    quotes = [
        path for path, value in strings.items() if value.strip() and value in text and not is_whole(value)
    ]
    return max(quotes, key=lambda path: len(strings[path]), default=None)


def _quotes_found(keys: SpanKeys, text: str, spans: Sequence[Leaves]) -> int:
    """How many spans have their quote where their offsets start."""
    starts_and_quotes = [(span.get(keys.start_key), span.get(keys.quote_key or "")) for span in spans]
    return sum(
        isinstance(quote, str) and type(start) is int and text[start:].startswith(quote)
        for start, quote in starts_and_quotes
    )
