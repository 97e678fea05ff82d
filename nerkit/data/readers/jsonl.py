import itertools
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace

from overrides import override

from nerkit.data.document import Document
from nerkit.data.io.files import DataFile
from nerkit.data.io.literals import looks_nested
from nerkit.data.io.problems import DataError, Place, excerpt, option_for
from nerkit.data.mentions.ends import Stated, with_ends_judged
from nerkit.data.mentions.offsets import OffsetUnit
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.file import FileReader, Sample
from nerkit.data.readers.foreign_keys import (
    NOT_ANNOTATIONS,
    guess_keys,
    guess_text_keys,
    unlisted_offsets,
    unplaced_annotations,
    wrapped_records,
)
from nerkit.data.readers.span_keys import Record, SpanKeys, text_alone, text_at, value_at
from nerkit.data.records import from_record, mentions_of

_SAMPLED_RECORDS = 100
_AS_UNANNOTATED = "To read the texts as unannotated, add --option spans_key=entities"


@DatasetReader.register("jsonl")
@dataclass(eq=False)
class JsonlReader(FileReader):
    """The native format: one JSON object a line, with ``text`` and perhaps ``entities``.

    It also reads any other JSON with spans, once its keys are named. A key may be a path with dots, in which
    a number is a position in a list: ``range.0``. With ``*`` for the position, it names each fragment of a
    discontinuous entity: ``offsets.*.0``.

    An entity may have its words in place of offsets: ``{"label": "ADR", "text": "rash"}``, or a list of
    quotes as the ``text`` or ``fragments`` of a discontinuous one. Case, spacing and punctuation need not
    match. A ``context``, which is a longer quote around it, tells which mention is meant. Where nothing does,
    a quote stands for every mention that no other entity with its label has, unless it has a true flag or a
    choice. It is then dropped and counted, as is a quote that is not in the text. A document that is left
    with no entity is not annotated.

    Args:
        offsets: What entity offsets count, where no quoted text shows it. By default, code points.
        text_key: The key of a record's text. By default, ``text``. ``title+abstract`` joins two by a space.
        spans_key: The key of a record's list of spans. By default, ``entities``.
        label_key: The key of a span's label. By default, ``label``.
        start_key: The key of a span's first offset. By default, ``start``.
        end_key: The key of a span's exclusive end. By default, ``end``.
        length_key: The key of a span's length, where it has no end.
        quote_key: The key of a span's own text, which checks its offsets, or places it if it has none. By
            default, ``text``.
        records_key: The key of the list of records, where one object holds them all.
        inclusive_ends: Whether an end is the offset of an entity's last character. By default it is not,
            unless the quoted texts or the words show it.
        context_key: The key of a longer quote around a span that has no offsets. By default, ``context``.
    """

    suffixes = (".jsonl", ".json", ".ndjson")

    offsets: OffsetUnit | None = None
    text_key: str | None = None
    spans_key: str | None = None
    label_key: str | int | None = None
    start_key: str | int | None = None
    end_key: str | int | None = None
    length_key: str | int | None = None
    quote_key: str | int | None = None
    records_key: str | None = None
    inclusive_ends: bool | None = None
    context_key: str | int | None = None

    def __post_init__(self) -> None:
        given = {key.name: getattr(self, key.name) for key in fields(SpanKeys)}
        self.keys = SpanKeys(**{name: str(key) for name, key in given.items() if key is not None})
        self._has_native_keys = self.keys == SpanKeys()

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return sample.has("text") and any(map(_is_native_entity, sample.members("entities")))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        records = file.records(self.records_key)
        first = list(itertools.islice(records, 1))
        text_key = self.keys.text_key
        if first and self.text_key is None and text_key not in first[0][1]:
            first += itertools.islice(records, _SAMPLED_RECORDS)
            text_key = self._text_key(first)
        may_judge = self.offsets is None and self.purpose != "tagging"
        judged = with_ends_judged(
            itertools.chain(first, records), self._stated, self.inclusive_ends, may_judge
        )
        has_spans = False
        for place, record, inclusive_ends in judged:
            spans = self.keys.spans(record)
            has_spans = has_spans or spans is not None
            # A mistake in the keys is the whole file's, so it is not raised as one record's.
            is_foreign = self._is_foreign(record, spans, text_key, place)
            with place:
                if is_foreign or text_key != self.keys.text_key:
                    yield text_alone(record, text_key)
                else:
                    yield self._document(record, place, inclusive_ends)
        if first and not has_spans and self.keys.spans_key != SpanKeys.spans_key:
            message = (
                f"no record has '{self.spans_key}'. The first has the keys {excerpt(list(first[0][1]))}."
            )
            raise DataError(message, file.at())

    def _stated(self, record: Record, place: Place) -> Stated:
        if value_at(record, self.keys.spans_key) is None:
            return "", []
        mentions = mentions_of if self._is_native(record) else self.keys.mentions
        return text_at(record, self.keys.text_key), mentions(record, place)

    def _document(self, record: Record, place: Place, inclusive_ends: bool) -> Document:
        read = from_record if self._is_native(record) else self.keys.document
        try:
            return read(record, place, self.offsets, inclusive_ends)
        except (ValueError, DataError):
            if self.purpose != "tagging":
                raise
        # Tagging has no use for the annotations, so only a fault in the rest of the record is an error.
        annotations = self.keys.spans_key, self.keys.spans_key.partition(".")[0], "annotated_only"
        return read({key: record[key] for key in record if key not in annotations}, place, None, False)

    def _is_native(self, record: Record) -> bool:
        return self._has_native_keys and not isinstance(record.get("entities"), str)

    def _text_key(self, records: list[tuple[Place, Record]]) -> str:
        """The key to read where the first record has no ``text``. Only for tagging is it ever another."""
        if any("text" in record for _, record in records):
            return "text"
        place, first = records[0]
        if self.records_key is None and (wrapped := wrapped_records(first)):
            key, record = wrapped
            options = f"{option_for('records_key', key)} {_options_for(record)}"
            raise DataError(f"its records seem to be under '{key}'. Read them with {options.strip()}", place)
        candidates = next(filter(None, (guess_text_keys(record) for _, record in records)), [])
        keys = next(filter(None, (guess_keys(record) for _, record in records)), None)
        if keys and self.purpose == "tagging":
            # Quoted words show which string the spans are about.
            if keys.quote_key or len(candidates) <= 1:
                return keys.text_key
        elif keys:
            raise _name_the_keys(keys, place)
        quoted = next(filter(None, (unplaced_annotations(record) for _, record in records)), None)
        if quoted and self.purpose != "tagging":
            raise _name_the_quotes(quoted, place)
        if not candidates:
            return "text"
        raise DataError(
            f"'text' is missing; the keys are {excerpt(list(first))}. Name the text's key, as in "
            f"{option_for('text_key', candidates[0])}",
            place,
        )

    def _is_foreign(self, record: Record, spans: object, text_key: str, place: Place) -> bool:
        """Whether a record has annotations that the keys do not reach. Only for tagging is that no error."""
        if self.spans_key or (spans and isinstance(spans, list) and self._reaches(spans[0])):
            return False
        could_hold_spans = any(
            looks_nested(record[key]) for key in record.keys() - NOT_ANNOTATIONS - {text_key}
        )
        # An empty list of entities says that there are none, whatever else the record holds.
        if spans == [] or not could_hold_spans:
            return False
        keys = guess_keys(record, text_key)
        if self.purpose == "tagging":
            return bool(keys or isinstance(spans, dict))
        if keys:
            raise _name_the_keys(keys, place)
        text = value_at(record, text_key)
        if not isinstance(text, str):
            return False
        if spans:
            quoted = unplaced_annotations({"text": text, "entities": spans})
            # Where the keys are already right, the first span is merely broken.
            if quoted and (quoted.label_key, quoted.quote_key) != (self.keys.label_key, self.keys.quote_key):
                raise _name_the_quotes(replace(quoted, text_key=text_key), place)
            return False
        if key := unlisted_offsets(record, text):
            raise DataError(
                f"'{key}' holds offsets, but not as a list of labelled spans. Save them as 'entities', each "
                f"with a label, a start and an end. {_AS_UNANNOTATED}",
                place,
            )
        if quoted := unplaced_annotations(record, text_key):
            raise _name_the_quotes(quoted, place)
        return False

    def _reaches(self, span: object) -> bool:
        if self._has_native_keys and isinstance(span, dict) and "fragments" in span:
            return True
        if self.keys.is_quoted(span):
            return value_at(span, self.keys.label_key) is not None
        paths = self.keys.label_key, self.keys.start_key, self.keys.length_key or self.keys.end_key
        return all(value_at(span, path) is not None for path in paths)


def _is_native_entity(entity: object) -> bool:
    return isinstance(entity, dict) and ("fragments" in entity or {"start", "label"} <= entity.keys())


def _has_native_entities(record: Record) -> bool:
    entities = record.get("entities")
    return "text" in record and isinstance(entities, list) and any(map(_is_native_entity, entities))


def _options_for(record: Record) -> str:
    """The options that a record's annotations need, if any."""
    if _has_native_entities(record):
        return ""
    if keys := guess_keys(record):
        return keys.as_options()
    quoted = unplaced_annotations(record)
    return quoted.as_options(has_offsets=False) if quoted and quoted != SpanKeys() else ""


def _name_the_quotes(keys: SpanKeys, place: Place) -> DataError:
    may_pass_over = keys.text_key == SpanKeys.text_key and keys.spans_key != SpanKeys.spans_key
    other_reading = f"{_AS_UNANNOTATED}. " if may_pass_over else ""
    return DataError(
        f"'{keys.spans_key}' looks like annotations that have quotes and no offsets. {other_reading}To "
        "place the quotes in the text, if these are the right keys, add "
        f"{keys.as_options(has_offsets=False)}",
        place,
    )


def _name_the_keys(keys: SpanKeys, place: Place) -> DataError:
    # A quote under the usual key needs no option.
    keys = replace(keys, quote_key=None) if keys.quote_key == SpanKeys.quote_key else keys
    return DataError(
        f"'{keys.spans_key}' holds annotations under keys that are not nerkit's. If these are the right "
        f"keys, and the offsets count characters, read them with {keys.as_options()}",
        place,
    )
