from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, FileReader, Mention, Place, Sample, from_tokens, take, take_meta
from nerkit_readers.formats.fields import JSON_SUFFIXES, has_words, name, objects_with

_KEYS = {"tokens", "entities", "pos", "id", "relations", "ltokens", "rtokens"}


@DatasetReader.register("spert")
class SpertReader(FileReader):
    """SpERT and Locate-and-Label JSON: ``tokens``, and ``entities`` in tokens with the end exclusive."""

    suffixes = JSON_SUFFIXES

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        entities = sample.members("entities")
        return (
            sample.has("tokens", "entities")
            and has_words(sample.members("tokens"))
            and (not entities or objects_with(entities, "start", "end", "type"))
        )

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in file.records():
            with place:
                tokens, entities = take(record, "tokens", list[str]), take(record, "entities", list, None)
                yield from_tokens(
                    [tokens],
                    None if entities is None else [_mention(entity, place) for entity in entities],
                    pos=take(record, "pos", list[str], None) or None,
                    id=name(record, "id"),
                    meta=take_meta(record, _KEYS),
                )


def _mention(entity: Any, place: Place) -> Mention:
    span = take(entity, "start", int), take(entity, "end", int)
    return Mention(take(entity, "type", str), [span], place, meta=take_meta(entity, {"start", "end", "type"}))
