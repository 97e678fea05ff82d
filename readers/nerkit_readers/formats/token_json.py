"""The JSON of research code, in which a record has a list of tokens, and its entities count in tokens."""

from collections.abc import Iterator, Set
from typing import Any, ClassVar

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, FileReader, Mention, Place, Sample, from_tokens, take, take_meta
from nerkit_readers.formats.fields import JSON_SUFFIXES, has_words, listed_mention, name, objects_with

Record = dict[str, Any]


class _TokenJsonReader(FileReader):
    """A record is a document. ``keys`` are those that the format has, and any other is kept in ``meta``."""

    suffixes = JSON_SUFFIXES
    keys: ClassVar[Set[str]]

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in file.records():
            with place:
                if "ner" in self.keys and self.purpose != "tagging":
                    _check_none_elsewhere(record, self.keys)
                yield self._document(record, place, take_meta(record, self.keys))

    def _document(self, record: Record, place: Place, meta: Record) -> Document:
        raise NotImplementedError


@DatasetReader.register("gliner")
class GlinerReader(_TokenJsonReader):
    """GLiNER's JSON: ``tokenized_text``, and ``ner`` as ``[first token, last token, label]``."""

    keys = frozenset({"id", "tokenized_text", "ner", "relations"})

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return has_words(sample.members("tokenized_text")) and (sample.has("ner") or not sample.has("text"))

    @override
    def _document(self, record: Record, place: Place, meta: Record) -> Document:
        tokens, entities = take(record, "tokenized_text", list[str]), take(record, "ner", list, None)
        mentions = entities and [listed_mention(entity, "ner", place, inclusive=True) for entity in entities]
        return from_tokens([tokens], mentions, id=name(record, "id"), meta=meta)


@DatasetReader.register("w2ner")
class W2nerReader(_TokenJsonReader):
    """W2NER JSON: a ``sentence`` of tokens, and in ``ner`` the ``index`` of every token of each entity."""

    keys = frozenset({"sentence", "ner", "word", "id"})

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return has_words(sample.members("sentence")) and not sample.has("text")

    @override
    def _document(self, record: Record, place: Place, meta: Record) -> Document:
        tokens, entities = take(record, "sentence", list[str]), take(record, "ner", list, None)
        mentions = entities and [_w2ner_mention(entity, place) for entity in entities]
        return from_tokens([tokens], mentions, id=name(record, "id"), meta=meta)


def _w2ner_mention(entity: Any, place: Place) -> Mention:
    fragments = [(index, index + 1) for index in take(entity, "index", list[int])]
    return Mention(name(entity, "type") or "", fragments, place, meta=take_meta(entity, {"index", "type"}))


@DatasetReader.register("spert")
class SpertReader(_TokenJsonReader):
    """SpERT and Locate-and-Label JSON: ``tokens``, and ``entities`` in tokens with the end exclusive."""

    keys = frozenset({"tokens", "entities", "pos", "id", "relations", "ltokens", "rtokens"})

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        entities = sample.members("entities")
        has_its_keys = not entities or objects_with(entities, "start", "end", "type")
        return sample.has("tokens", "entities") and has_words(sample.members("tokens")) and has_its_keys

    @override
    def _document(self, record: Record, place: Place, meta: Record) -> Document:
        tokens, entities = take(record, "tokens", list[str]), take(record, "entities", list, None)
        mentions = entities and [_spert_mention(entity, place) for entity in entities]
        pos = take(record, "pos", list[str], None) or None
        return from_tokens([tokens], mentions, pos=pos, id=name(record, "id"), meta=meta)


def _spert_mention(entity: Any, place: Place) -> Mention:
    span = take(entity, "start", int), take(entity, "end", int)
    return Mention(take(entity, "type", str), [span], place, meta=take_meta(entity, {"start", "end", "type"}))


@DatasetReader.register("dygie")
class DygieReader(_TokenJsonReader):
    """DyGIE JSON Lines: ``sentences`` of tokens, and ``ner`` counted across them with the end inclusive."""

    keys = frozenset({"doc_key", "sentences", "ner", "relations", "clusters", "events"})

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        tokenized = any(isinstance(words, list) and has_words(words) for words in sample.members("sentences"))
        # Files with "ners" look alike, and count within each sentence.
        return tokenized and (sample.has("ner") or (sample.has("doc_key") and not sample.has("ners")))

    @override
    def _document(self, record: Record, place: Place, meta: Record) -> Document:
        sentences, entities = (
            take(record, "sentences", list[list[str]]),
            take(record, "ner", list[list], None),
        )
        mentions = entities and list(_dygie_mentions(sentences, entities, place))
        return from_tokens(sentences, mentions, id=name(record, "doc_key"), meta=meta)


def _dygie_mentions(sentences: list[list[str]], entities: list[list[Any]], place: Place) -> Iterator[Mention]:
    if len(entities) != len(sentences):
        raise ValueError(f"'ner' has {len(entities)} lists for {len(sentences)} sentences; give one for each")
    first = 0
    for words, listed in zip(sentences, entities, strict=True):
        for entity in listed:
            mention = listed_mention(entity, "ner", place, inclusive=True)
            start, end = mention.fragments[0]
            if not first <= start < end <= first + len(words):
                raise ValueError(
                    f"the entity [{start}, {end - 1}] is outside its sentence, tokens {first} to "
                    f"{first + len(words) - 1}. DyGIE counts across the document, with the end inclusive"
                )
            yield mention
        first += len(words)


def _check_none_elsewhere(record: Record, known: Set[str]) -> None:
    """Refuse a record that lacks ``ner`` and has spans under another, lest it pass for unannotated."""
    if "ner" in record:
        return
    for key, value in record.items():
        if key not in known and isinstance(value, list) and any(map(_holds_a_span, value)):
            raise ValueError(f"'{key}' looks like annotations, but this format has them in 'ner'. Rename it")


def _holds_a_span(value: Any) -> bool:
    """Whether it is an object or a list with both a number and a name in it, or a list of those."""
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
    flat = [item for part in parts for item in (part if isinstance(part, list) else [part])]
    return {int, str} <= set(map(type, flat))
