from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, FileReader, Mention, Place, Sample, from_tokens, take, take_meta
from nerkit_readers.formats.fields import JSON_SUFFIXES, check_none_elsewhere, has_words, name

_KEYS = {"sentence", "ner", "word", "id"}


@DatasetReader.register("w2ner")
class W2nerReader(FileReader):
    """W2NER JSON: a ``sentence`` of tokens, and in ``ner`` the ``index`` of every token of each entity."""

    suffixes = JSON_SUFFIXES

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return has_words(sample.members("sentence")) and not sample.has("text")

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in file.records():
            with place:
                if self.purpose != "tagging":
                    check_none_elsewhere(record, "ner", _KEYS)
                tokens, entities = take(record, "sentence", list[str]), take(record, "ner", list, None)
                mentions = None if entities is None else [_mention(entity, place) for entity in entities]
                meta = take_meta(record, _KEYS)
                yield from_tokens([tokens], mentions, id=name(record, "id"), meta=meta)


def _mention(entity: Any, place: Place) -> Mention:
    fragments = [(index, index + 1) for index in take(entity, "index", list[int])]
    return Mention(name(entity, "type") or "", fragments, place, meta=take_meta(entity, {"index", "type"}))
