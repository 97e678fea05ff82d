"""Finding the text and the annotations of JSON that no reader knows, so that a message can name their keys.

These are guesses. Annotations are never read by them, only by the options that the user then gives.
"""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nerkit.data.io.json_values import is_whole
from nerkit.data.io.literals import is_nested, parse_nested
from nerkit.data.mentions.unplaced import quoted_words
from nerkit.data.readers.span_keys import Record, SpanKeys, text_at, value_at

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
_ID = re.compile(r"(?i:(^|[._])(uu)?id$)|[a-z]Id$")
# Two words, or letters of a script that may have no spaces.
_PROSE = re.compile(r"[^\W\d]\S*\s+\S|[^\W\x00-\u0dff]")
_TEXT_NAME = re.compile(r"(?i)text|content|body|sentence")
_QUOTE_NAME = re.compile(r"(?i)text|quote|mention|span|word|surface|phrase|fragment|part")
_CONTEXT_NAME = re.compile(r"(?i)context|sentence|snippet|evidence")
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
            best = max(guesses, key=lambda keys: _quotes_found(keys, texts[keys.text_key], spans))
            return _with_every_fragment(best, members[0])
    return None


def guess_text_keys(record: Record) -> list[str]:
    """The keys whose values look like text, and not like an id or a version. Likeliest first."""
    return [path for path, value in _strings(record).items() if _looks_like_text(path, value)]


def unplaced_annotations(record: Record, text_key: str | None = None) -> SpanKeys | None:
    """The keys of a record's text and of its first list of labelled words that have no offsets."""
    for path, members in _lists(record):
        if isinstance(members[0], dict):
            # Under another name than this, a list may be anything, so its first member must show what it is.
            sampled = members[: _SAMPLED_SPANS if path == SpanKeys.spans_key else 1]
            spans = [dict(_leaves(member, through_lists=True)) for member in sampled]
            for name, text in _texts(record, text_key).items():
                if keys := _quotation_keys(name, text, path, spans):
                    return keys
    return None


def unlisted_offsets(record: Record, text: str) -> str | None:
    """The key of an object that has offsets into the text, but is not one of a list of spans.

    A lone pair may be the text's place in a longer one, so it counts only if the record quotes its words.
    """
    leaves = dict(_own_leaves(record))
    for (start_path, starts), (end_path, ends) in itertools.pairwise(
        (path, value) for path, value in leaves.items() if _START.search(path) or _END.search(path)
    ):
        are_lists = isinstance(starts, list) and isinstance(ends, list) and bool(starts and ends)
        pair = (starts[0], ends[0]) if are_lists else (starts, ends)
        if "." in start_path and "." in end_path and all(type(offset) is int for offset in pair):
            start, end = sorted(pair)
            is_quoted = text[start:end] != text and text[start:end] in leaves.values()
            if 0 <= start < end <= len(text) and (are_lists or is_quoted):
                return start_path.partition(".")[0]
    return None


def is_whole_table(record: Record) -> bool:
    """Whether one object is a table, in any of the layouts of pandas that have no line for each row."""
    if wrapped_records(record):
        return False
    if {"columns", "data"} <= record.keys() or {"schema", "data"} <= record.keys():
        return isinstance(record["data"], list)
    columns = list(record.values())
    if columns and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return len(columns) > 1 or all(map(str.isdecimal, columns[0]))
    are_lists = all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns)
    # The lists of a single sentence, such as its tokens and their tags, are equally long too.
    has_cells = len(columns) > 1 or _are_names(record.get("text"))
    return are_lists and has_cells and not _are_names(record.get("tokens"))


def wrapped_records(record: Record) -> tuple[str, Record] | None:
    """For an object that only wraps a file's records: their key, and one of them, with spans if any has."""
    for key, members in record.items():
        if isinstance(members, list) and members and all(isinstance(member, dict) for member in members):
            annotated = next(filter(guess_keys, members[:100]), None)
            # Spans have a "text" too.
            are_texts = "text" in members[0] and not any(map(_START.search, members[0]))
            if annotated or (are_texts and not guess_keys(record) and not unplaced_annotations(record)):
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
    unpacked = ((path, parse_nested(value)) for path, value in _own_leaves(record) if path != "text")
    return ((path, value) for path, value in unpacked if isinstance(value, list) and value)


def _looks_like_text(path: str, value: str) -> bool:
    return bool(_PROSE.search(value[:1000]) or (_TEXT_NAME.search(path) and not _ID.search(path)))


def _strings(record: Record) -> dict[str, str]:
    """A record's strings, the likeliest text first: by its looks, by "text" in its key, then by length."""
    strings = {
        path: value for path, value in _own_leaves(record) if isinstance(value, str) and not is_nested(value)
    }

    def rank(path: str) -> tuple[bool, bool, int]:
        return _looks_like_text(path, strings[path]), "text" in path.lower(), len(strings[path])

    return {path: strings[path] for path in sorted(strings, key=rank, reverse=True)[:5]}


def _texts(record: Record, text_key: str | None) -> dict[str, str]:
    """The texts that spans could point into, by their keys, likeliest first."""
    with suppress(ValueError):
        return {text_key or "text": text_at(record, text_key or "text")}
    texts = _strings(record)
    body_key = next((path for path in texts if path != "title"), None)
    if "title" in texts and body_key:
        # Offsets often run on from a title into its abstract, even if this record's are all in the title.
        title = texts.pop("title")
        texts |= {f"title+{body_key}": f"{title} {texts[body_key]}", "title": title}
    return texts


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
    if label is None:
        label = next((path for path, value in span.items() if value == "O"), None)
    quote = _quote_key(span, text, label)
    if quote and start:
        # A short string, such as a language's code, is in the text by chance. Bytes may outnumber characters.
        width = int(span[length]) if length else int(span[end or start]) - int(span[start])
        quote = quote if len(span[quote].encode(errors="replace")) >= width - _SLACK else None
    # In a list, such as [5, 13, "Drug"], or beside a quote, a label needs no telling name.
    if label is None:
        strings = [path for path in span if isinstance(span[path], str) and path not in (quote, *numbers)]
        label = next((path for path in strings if quote or path.isdecimal()), None)
        # Nor does it beside offsets that lie within the text.
        if label is None and start and end and int(span[start]) < int(span[end]) <= len(text):
            label = next((path for path in strings if not _ID.search(path) and span[path] not in text), None)
    if start is None or label is None:
        return None
    return SpanKeys(text_key, spans_key, label, start, end or "end", length, quote)


def _quotation_keys(text_key: str, text: str, spans_key: str, spans: Sequence[Leaves]) -> SpanKeys | None:
    label = _label_key(spans[0])
    quoted_lengths: Counter[str] = Counter()
    for span in spans:
        for path, value in span.items():
            if path != label and _could_quote(
                value, text, is_surely_an_entity=spans_key == SpanKeys.spans_key
            ):
                quoted_lengths[path] += len(str(value))
    if label is None or not quoted_lengths:
        return None

    def rank(path: str) -> tuple[bool, bool, int]:
        """A context is in the text too, and is longer than its quote."""
        return not _CONTEXT_NAME.search(path), bool(_QUOTE_NAME.search(path)), quoted_lengths[path]

    # Quotes under "fragments" are read without an option.
    quote = max([path for path in quoted_lengths if path != "fragments"], key=rank, default="fragments")
    strings = (path for span in spans for path in span if path != quote and isinstance(span[path], str))
    context = next(filter(_CONTEXT_NAME.search, strings), SpanKeys.context_key)
    return SpanKeys(text_key, spans_key, label, quote_key=quote, context_key=context)


def _could_quote(value: Any, text: str, is_surely_an_entity: bool) -> bool:
    if is_surely_an_entity:
        fragments = quoted_words(value) or [""]
        return all(words.strip() and words.casefold() in text.casefold() for words in fragments)
    return isinstance(value, str) and bool(value.strip()) and value in text and not is_whole(value)


def _with_every_fragment(keys: SpanKeys, span: Any) -> SpanKeys:
    """Where the offsets are those of the first member of a list of fragments, name all of its members."""
    first_fragment = keys.start_key.rpartition(".")[0]
    list_key, _, position = first_fragment.rpartition(".")
    if not list_key or position != "0" or not isinstance(value_at(span, list_key), list):
        return keys
    any_fragment = re.compile(rf"^{re.escape(list_key)}\.\d+(?=\.)")
    widened = {
        name: any_fragment.sub(lambda _: f"{list_key}.*", path)
        for name in ("start_key", "end_key", "length_key", "quote_key")
        if (path := getattr(keys, name))
    }
    return replace(keys, **widened)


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
