"""JSON with spans under keys of its own, as each vendor's export has them: reading it once they are named."""

import shlex
from dataclasses import dataclass, fields
from typing import Any

from nerkit.data.document import Document
from nerkit.data.io.json_values import take, take_meta
from nerkit.data.io.offsets import Mention, OffsetUnit, locate
from nerkit.data.io.problems import Place, excerpt

Record = dict[str, Any]


@dataclass(frozen=True)
class SpanKeys:
    """Where a record has its text and spans, and where a span has its parts. The defaults are nerkit's.

    Each is a key, or a path of keys and positions in lists with dots between them, such as ``range.0``.
    """

    text_key: str = "text"
    spans_key: str = "entities"
    label_key: str = "label"
    start_key: str = "start"
    end_key: str = "end"
    length_key: str | None = None
    quote_key: str | None = "text"

    def as_options(self) -> str:
        """The options that name these keys, ready to paste."""
        named = {key.name: getattr(self, key.name) for key in fields(self)}
        if self.length_key:
            del named["end_key"]
        return " ".join(f"--option {shlex.quote(f'{name}={key}')}" for name, key in named.items() if key)

    def document(self, record: Record, place: Place, unit: OffsetUnit | None) -> Document:
        """The document of a record. What the keys do not name is kept in ``meta``."""
        text = _take_at(record, self.text_key, str)
        spans = _take_at(record, self.spans_key, list, None)
        entities = None
        if spans is not None:
            mentions = [mention for span in spans for mention in self._mentions(span, place)]
            entities = locate(text, mentions, unit)
        return text_alone(record, self.text_key, self.spans_key, entities=entities)

    def _mentions(self, span: Any, place: Place) -> list[Mention]:
        start = _take_at(span, self.start_key, int)
        if self.length_key:
            end = start + _take_at(span, self.length_key, int)
        else:
            end = _take_at(span, self.end_key, int)
        quote = _take_at(span, self.quote_key, str, None) if self.quote_key else None
        score, meta = None, {}
        if isinstance(span, dict):
            read = {self.label_key, self.start_key, self.length_key or self.end_key, self.quote_key or ""}
            score = take(span, "score", float, None)
            meta = take_meta(span, {"score", *(key.partition(".")[0] for key in read), *read})
        return [Mention(label, [(start, end)], place, quote, meta, score) for label in self._labels(span)]

    def _labels(self, span: Any) -> list[str]:
        """A label may be a name, a class's number, or a list of names."""
        label = value_at(span, self.label_key)
        if isinstance(label, list) and label:
            return list(_take_at(span, self.label_key, list[str]))
        return [str(label) if type(label) is int else _take_at(span, self.label_key, str)]


def text_alone(record: Record, text_key: str, *read_keys: str, entities: Any = None) -> Document:
    """A record's text and id. Its keys other than ``read_keys`` are kept in ``meta``."""
    id = record.get("id")
    id = str(id) if type(id) is int else take(record, "id", str, None)
    meta = take_meta(record, {"id", text_key, *read_keys})
    return Document(_take_at(record, text_key, str), entities, id, meta=meta)


def value_at(holder: Any, path: str) -> Any:
    """The value at a key or a dotted path, or None."""
    if isinstance(holder, dict) and path in holder:
        return holder[path]
    for step in path.split("."):
        if isinstance(holder, list) and step.isdecimal() and int(step) < len(holder):
            holder = holder[int(step)]
        elif isinstance(holder, dict):
            holder = holder.get(step)
        else:
            return None
    return holder


def _take_at(holder: Any, path: str, kind: Any, *default: Any) -> Any:
    """`take` for a dotted path."""
    value = value_at(holder, path)
    if value is None and not default:
        raise ValueError(f"'{path}' is missing in {excerpt(holder)}")
    return take({path: value}, path, kind, *default)
