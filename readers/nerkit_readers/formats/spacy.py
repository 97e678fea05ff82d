"""spaCy's data: the binary DocBin, and the two kinds of JSON that its users keep."""

import re
import struct
from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import Coverage, DatasetReader, Document
from nerkit.data import (
    DataError,
    DataFile,
    Evidence,
    FileReader,
    Mention,
    OffsetUnit,
    Place,
    Sample,
    is_concept,
    locate,
    option_for,
    take,
    take_meta,
    with_ends_judged,
)
from nerkit_readers.formats.fields import CharacterJsonReader, listed_mention, name, objects_with

_KEYS = {"id", "text", "ents", "entities", "spans", "tokens", "sents", "known_stretches"}
# Where spaCy's recognizer, and Prodigy on its behalf, keep the spans that are known to be wrong.
_REJECTED_GROUP = "incorrect_spans"
_PAIR = r'\[\s*"(?:[^"\\]|\\.)*+"\s*,\s*\{'
_LIST = r"\[\s*(?:null\s*,\s*)*"  # The NER Annotator tool writes null for a text that was skipped.
_PAIRS = re.compile(rf"\s*(?:{_LIST})?{_PAIR}")
_WRAPPED_PAIRS = re.compile(rf'(?s)\s*\{{.*?"annotations"\s*:\s*{_LIST}{_PAIR}')
_ANNOTATION_KEY = re.compile(r'"(?:entities|spans)"\s*:')
_LONG_HEAD = 1 << 22
# What spaCy, NumPy and msgpack raise on content that is not a DocBin's.
_NOT_A_DOCBIN = (ValueError, LookupError, TypeError, ArithmeticError, AssertionError, struct.error)


@DatasetReader.register("spacy")
class DocBinReader(FileReader):
    """spaCy's ``.spacy`` files, with their entities and span groups. It needs the ``spacy`` extra.

    Args:
        group: The one span group to read, or ``ents`` for the entities. By default, all of them.
    """

    suffixes = (".spacy",)

    def __init__(self, group: str | None = None) -> None:
        self.group = group

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> Evidence:
        # The content is compressed, so whatever another reader sees in it is chance.
        return Evidence.DECLARED if sample.file.suffix == ".spacy" else Evidence.NONE

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        groups = _Groups(self.group)
        for place, record in _docbin_records(file):
            with place:
                yield _document(record, groups, place, "code_points")
        groups.check_found(file)


@DatasetReader.register("spacy_json")
class SpacyJsonReader(CharacterJsonReader):
    """spaCy's JSON: pairs of a text and ``{"entities": [[start, end, label]]}``, or ``Doc.to_json()``.

    Args:
        group: The one span group to read, or ``ents`` for the entities. By default, all of them.
        inclusive_ends: Whether an end is the offset of an entity's last character. By default it is not,
            unless the words show it.
    """

    def __init__(
        self, group: str | None = None, offsets: OffsetUnit | None = None, inclusive_ends: bool | None = None
    ) -> None:
        super().__init__(offsets)
        self.group = group
        self.inclusive_ends = inclusive_ends

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        if any(map(_is_doc_json, sample.records)):
            return Evidence.DECLARED  # Prodigy has "spans" too, but as a list.
        head = _head(sample.file, sample.text)
        first_pair = _PAIRS.match(head) or _WRAPPED_PAIRS.match(head)
        return bool(first_pair and _ANNOTATION_KEY.search(head, first_pair.end()))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        groups = _Groups(self.group)
        is_wrapped = _WRAPPED_PAIRS.match(_head(file, file.head(1000)))
        values = _paired(file.values("annotations" if is_wrapped else None))
        may_judge = self.offsets is None and self.purpose != "tagging"
        for place, value, inclusive_ends in with_ends_judged(values, _stated, self.inclusive_ends, may_judge):
            with place:
                if value is None:
                    place.warn("text skipped", "left out: it is null, as a text that was skipped is.")
                else:
                    yield _document(_as_record(value), groups, place, self.offsets, inclusive_ends)
        groups.check_found(file)


class _Groups:
    """Chooses among a record's entities and span groups, and remembers those that one file had."""

    def __init__(self, wanted: str | None) -> None:
        self.wanted = wanted
        self.seen: set[str] = set()
        self.warned = False

    def spans(self, record: dict[str, Any], place: Place) -> list[Any] | None:
        """The spans to read, or None if nobody annotated the record."""
        span_groups = take(record, "spans", dict, {})
        groups = {key: take(span_groups, key, list) for key in span_groups}
        entities = take(record, "ents" if "ents" in record else "entities", list, None)
        if entities is not None:
            groups["ents"] = groups.get("ents", []) + entities
        self.seen.update(groups)
        if self.wanted:
            return groups.get(self.wanted)
        if groups.pop(_REJECTED_GROUP, None):
            place.warn("span not accepted", f"the spans in '{_REJECTED_GROUP}' are left out.")
        filled = [key for key, spans in groups.items() if spans]
        if len(filled) > 1 and not self.warned:
            self.warned = True
            message = f"all of {filled[:10]} are read. To read one, add {option_for('group', *filled)}."
            place.warn("several span groups", message)
        return [span for spans in groups.values() for span in spans] if groups else None

    def check_found(self, file: DataFile) -> None:
        if self.wanted and self.seen and self.wanted not in self.seen:
            message = f"it has no span group '{self.wanted}'. Use {option_for('group', *sorted(self.seen))}."
            raise DataError(message, file.at())


def _head(file: DataFile, start: str) -> str:
    """Enough of a file to hold its first pair, whose text may be long."""
    may_hold_pairs = re.match(r'\s*(\[\s*\[\s*"|\{\s*"(classes|annotations)")', start)
    return file.head(_LONG_HEAD) if may_hold_pairs else start


def _is_doc_json(record: dict[str, Any]) -> bool:
    if "text" not in record or "entities" in record:
        return False
    lists = list(record["spans"].values()) if isinstance(record.get("spans"), dict) else []
    lists.append(record.get("ents"))
    return any(spans == [] or (isinstance(spans, list) and objects_with(spans, "start")) for spans in lists)


def _docbin_records(file: DataFile) -> Iterator[tuple[Place, dict[str, Any]]]:
    content = file.zlib_bytes()
    try:
        from spacy.tokens import DocBin
        from spacy.vocab import Vocab
    except ImportError as error:
        advice = "In nerkit's folder, run: pip install '.[spacy]'"
        raise DataError(f"reading it needs the 'spacy' extra ({error}). {advice}", file.at()) from error
    try:
        for number, doc in enumerate(DocBin().from_bytes(content).get_docs(Vocab()), 1):
            place = Place(f"{file}, document {number}")
            record = doc.to_json()
            for entity, span in zip(record.get("ents", ()), doc.ents, strict=True):
                entity["kb_id"] = span.kb_id_
            if doc.has_annotation("ENT_IOB") and not doc.has_annotation("ENT_IOB", require_complete=True):
                record["known_stretches"] = [
                    {"start": token.idx, "end": token.idx + len(token)} for token in doc if token.ent_iob
                ]
            yield place, record
    except _NOT_A_DOCBIN as error:
        cause = f"{type(error).__name__}: {str(error)[:200]}"
        raise DataError(f"spaCy cannot read it as a DocBin ({cause}).", file.at()) from error


def _paired(values: Iterator[tuple[Place, Any]]) -> Iterator[tuple[Place, Any]]:
    """With one pair a line, each line is an array, whose members come one by one."""
    for place, value in values:
        yield place, [value, next(values, (place, None))[1]] if isinstance(value, str) else value


def _stated(value: Any, place: Place) -> tuple[str, list[Mention]]:
    """The entities of a pair. Those under other keys were written by spaCy, whose ends are exclusive."""
    record = _as_record(value)
    return take(record, "text", str), [_mention(span, place) for span in take(record, "entities", list, [])]


def _as_record(value: Any) -> dict[str, Any]:
    """A pair of a text and its annotations as one object, like those of ``Doc.to_json``."""
    match value:
        case dict():
            return value
        case [str() as text, dict() as annotations]:
            return annotations | {"text": text}
    raise ValueError(f'expected [text, {{"entities": [...]}}], not {repr(value)[:60]}')


def _document(
    record: dict[str, Any],
    groups: _Groups,
    place: Place,
    unit: OffsetUnit | None,
    inclusive_ends: bool = False,
) -> Document:
    text = take(record, "text", str)
    spans = groups.spans(record, place)
    entities = None
    if spans is not None:
        mentions = [_mention(span, place) for span in spans]
        labelled = [mention for mention in mentions if mention.label]
        if len(labelled) < len(mentions):
            place.warn("span without a label", f"{len(mentions) - len(labelled)} left out: no label.")
        entities = locate(text, labelled, unit, inclusive_ends=inclusive_ends)
    words = _not_blank(take(record, "tokens", list, []), text)
    sentences = _not_blank(take(record, "sents", list, []), text)
    tags = [take(word, "tag", str, "") for word in words]
    return Document(
        text,
        entities,
        name(record, "id"),
        tokens=[_offsets(word) for word in words] or None,
        sentences=[_offsets(sentence) for sentence in sentences] or None,
        pos=tags if tags and all(tags) else None,
        meta=take_meta(record, _KEYS),
        annotated_only=_coverage(record, groups.wanted),
    )


def _coverage(record: dict[str, Any], wanted_group: str | None) -> Coverage | None:
    """The tokens that have a tag, where spaCy marks others as unknown. A span group has no such marks."""
    known = take(record, "known_stretches", list, None)
    groups = {key for key, spans in take(record, "spans", dict, {}).items() if spans} - {_REJECTED_GROUP}
    reads_only_entities = wanted_group == "ents" or not (wanted_group or groups)
    return Coverage(stretches=list(map(_offsets, known))) if known and reads_only_entities else None


def _not_blank(spans: list[Any], text: str) -> list[Any]:
    """spaCy makes a token of any white space but a single space."""
    return [span for span in spans if text[slice(*_offsets(span))].strip()]


def _offsets(span: Any) -> tuple[int, int]:
    return take(span, "start", int), take(span, "end", int)


def _mention(span: Any, place: Place) -> Mention:
    if not isinstance(span, dict):
        return listed_mention(span, "entities", place)
    concept = name(span, "kb_id")
    meta = {"concepts": [concept] if is_concept(concept) else []} if concept else {}
    return Mention(take(span, "label", str), [_offsets(span)], place, take(span, "text", str, None), meta)
