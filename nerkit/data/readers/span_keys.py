"""JSON with spans under keys of its own, as each vendor's export has them: reading it once they are named."""

from dataclasses import dataclass, fields
from typing import Any

from nerkit.data.document import Document, Span
from nerkit.data.io.json_values import take, take_meta
from nerkit.data.io.literals import parse_nested
from nerkit.data.io.problems import Place, excerpt, option_for
from nerkit.data.mentions.offsets import Mention, OffsetUnit, locate
from nerkit.data.mentions.unplaced import quoted_fragments, quoted_words, states_offsets
from nerkit.data.quotations import Quotation, with_quotations

Record = dict[str, Any]

# Some files cover the whole text with spans, and give this label to those between the entities.
_OUTSIDE = "O"


@dataclass(frozen=True)
class SpanKeys:
    """Where a record has its text and spans, and where a span has its parts. The defaults are nerkit's.

    Each is a key, or a path of keys and positions in lists with dots between them, such as ``range.0``.
    A ``*`` stands for every position, so ``offsets.*.0`` is the start of each fragment of an entity. The text
    may be several strings, such as ``title+abstract``, which are joined by a space.
    """

    text_key: str = "text"
    spans_key: str = "entities"
    label_key: str = "label"
    start_key: str = "start"
    end_key: str = "end"
    length_key: str | None = None
    quote_key: str | None = "text"
    context_key: str = "context"

    def as_options(self, has_offsets: bool = True) -> str:
        """The options that name these keys, ready to paste."""
        named = {key.name: getattr(self, key.name) for key in fields(self)}
        if self.length_key or not has_offsets:
            del named["end_key"]
        if not has_offsets:
            del named["start_key"]
        if self.context_key == SpanKeys.context_key:
            del named["context_key"]
        return " ".join(option_for(name, key) for name, key in named.items() if key)

    def document(
        self, record: Record, place: Place, unit: OffsetUnit | None, inclusive_ends: bool = False
    ) -> Document:
        """The document of a record. What the keys do not name is kept in ``meta``."""
        text = text_at(record, self.text_key)
        entities = None
        if self.spans(record) is not None:
            entities = locate(text, self.mentions(record, place), unit, inclusive_ends=inclusive_ends)
        document = text_alone(record, self.text_key, self.spans_key, entities=entities)
        quoted = filter(self.is_quoted, self._listed(record))
        return with_quotations(document, [one for span in quoted for one in self._quotations(span, place)])

    def spans(self, record: Record) -> Any:
        """What a record has at the key of its spans, unpacked if it is JSON within a string."""
        return parse_nested(value_at(record, self.spans_key))

    def mentions(self, record: Record, place: Place) -> list[Mention]:
        """A record's entities that have offsets, as it states them, before those are checked."""
        spans = [span for span in self._listed(record) if not self.is_quoted(span)]
        return [mention for span in spans for mention in self._mentions(span, place)]

    def _listed(self, record: Record) -> list[Any]:
        return list(take({self.spans_key: self.spans(record)}, self.spans_key, list, []))

    def is_quoted(self, span: Any) -> bool:
        """Whether a span is given by its words alone. One with half of its offsets is broken."""
        if any(value_at(span, key) is not None for key in (self.start_key, self.length_key or self.end_key)):
            return False
        if isinstance(span, dict):
            return bool(self._words(span)) and not states_offsets(span)
        return bool(self._words(span)) and int not in map(type, span)

    def _words(self, span: Any) -> list[str]:
        quote = value_at(span, self.quote_key) if self.quote_key else None
        return quoted_fragments(value_at(span, "fragments")) or quoted_words(quote) or []

    def _quotations(self, span: Any, place: Place) -> list[Quotation]:
        context = take({self.context_key: value_at(span, self.context_key)}, self.context_key, str, "")
        score, meta = self._score_and_meta(span, self.context_key, "fragments")
        return [
            Quotation(label, self._words(span), place, context, meta, score) for label in self._labels(span)
        ]

    def _fragments(self, span: Any) -> list[Span]:
        starts = _take_each(span, self.start_key, int)
        ends_or_lengths = _take_each(span, self.length_key or self.end_key, int)
        if len(starts) != len(ends_or_lengths):
            raise ValueError(f"there is not one end for each start in {excerpt(span)}")
        pairs = zip(starts, ends_or_lengths, strict=True)
        return [(start, start + second if self.length_key else second) for start, second in pairs]

    def _mentions(self, span: Any, place: Place) -> list[Mention]:
        fragments = self._fragments(span)
        quote = None
        if self.quote_key and value_at(span, self.quote_key) is not None:
            quote = " ".join(_take_each(span, self.quote_key, str))
        score, meta = self._score_and_meta(span)
        return [Mention(label, fragments, place, quote, meta, score) for label in self._labels(span)]

    def _score_and_meta(self, span: Any, *also_read: str) -> tuple[float | None, dict[str, Any]]:
        if not isinstance(span, dict):
            return None, {}
        read = {
            self.label_key,
            self.start_key,
            self.length_key or self.end_key,
            self.quote_key or "",
            *also_read,
        }
        score = take(span, "score", float, None)
        return score, take_meta(span, {"score", *(key.partition(".")[0] for key in read), *read})

    def _labels(self, span: Any) -> list[str]:
        """A label may be a name, a class's number, or a list of names."""
        label = value_at(span, self.label_key)
        if isinstance(label, list) and label:
            labels = _take_at(span, self.label_key, list[str])
        else:
            labels = [str(label) if type(label) is int else _take_at(span, self.label_key, str)]
        return [label for label in labels if label != _OUTSIDE]


def text_alone(record: Record, text_key: str, *read_keys: str, entities: Any = None) -> Document:
    """A record's text and id. Its keys other than ``read_keys`` are kept in ``meta``."""
    id = record.get("id")
    id = str(id) if type(id) is int else take(record, "id", str, None)
    meta = take_meta(record, {"id", *_joined_keys(record, text_key), *read_keys})
    return Document(text_at(record, text_key), entities, id, meta=meta)


def text_at(record: Record, text_key: str) -> str:
    return " ".join(_take_at(record, key, str) for key in _joined_keys(record, text_key))


def _joined_keys(record: Record, text_key: str) -> list[str]:
    return [text_key] if value_at(record, text_key) is not None else text_key.split("+")


def value_at(holder: Any, path: str) -> Any:
    """The value at a key or a dotted path, or None. A path with ``*`` gives a list."""
    if isinstance(holder, dict) and path in holder:
        return holder[path]
    steps = path.split(".")
    for index, step in enumerate(steps):
        if isinstance(holder, list) and step == "*":
            rest = ".".join(steps[index + 1 :])
            return [value_at(member, rest) if rest else member for member in holder]
        if isinstance(holder, list) and step.isdecimal() and int(step) < len(holder):
            holder = holder[int(step)]
        elif isinstance(holder, dict):
            holder = holder.get(step)
        else:
            return None
    return holder


def _take_at(holder: Any, path: str, kind: Any) -> Any:
    """`take` for a dotted path."""
    value = value_at(holder, path)
    if value is None:
        raise ValueError(f"'{path}' is missing in {excerpt(holder)}")
    return take({path: value}, path, kind)


def _take_each(span: Any, path: str, kind: Any) -> list[Any]:
    """The values at a path that has one for each fragment, or the single value of any other."""
    if isinstance(value_at(span, path), list):
        return list(_take_at(span, path, list[kind]))
    return [_take_at(span, path, kind)]
