"""The training data of GLiNER."""

from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, FileReader, Mention, Place, Sample, from_tokens, take, take_meta
from nerkit_readers.formats.fields import JSON_SUFFIXES, check_none_elsewhere, has_words, name, triple

_KEYS = {"id", "tokenized_text", "ner", "relations"}


@DatasetReader.register("gliner")
class GlinerReader(FileReader):
    """GLiNER's JSON: ``tokenized_text``, and ``ner`` as ``[first token, last token, label]``."""

    suffixes = JSON_SUFFIXES

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return has_words(sample.members("tokenized_text")) and (sample.has("ner") or not sample.has("text"))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in file.records():
            with place:
                if self.purpose != "tagging":
                    check_none_elsewhere(record, "ner", _KEYS)
                tokens = take(record, "tokenized_text", list[str])
                entities = take(record, "ner", list, None)
                mentions = None if entities is None else [_mention(entity, place) for entity in entities]
                yield from_tokens([tokens], mentions, id=name(record, "id"), meta=take_meta(record, _KEYS))


def _mention(entity: Any, place: Place) -> Mention:
    first, last, label = triple(entity, "ner")
    return Mention(label, [(first, last + 1)], place)
