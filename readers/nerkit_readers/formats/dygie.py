from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, FileReader, Mention, Place, Sample, from_tokens, take, take_meta
from nerkit_readers.formats.fields import JSON_SUFFIXES, check_none_elsewhere, has_words, name, triple

_KEYS = {"doc_key", "sentences", "ner", "relations", "clusters", "events"}


@DatasetReader.register("dygie")
class DygieReader(FileReader):
    """DyGIE JSON Lines: ``sentences`` of tokens, and ``ner`` counted across them with the end inclusive."""

    suffixes = JSON_SUFFIXES

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        tokenized = any(isinstance(words, list) and has_words(words) for words in sample.members("sentences"))
        # Files with "ners" look alike, and count within each sentence.
        return tokenized and (sample.has("ner") or (sample.has("doc_key") and not sample.has("ners")))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in file.records():
            with place:
                if self.purpose != "tagging":
                    check_none_elsewhere(record, "ner", _KEYS)
                sentences = take(record, "sentences", list[list[str]])
                entities = take(record, "ner", list[list], None)
                mentions = None if entities is None else list(_mentions(sentences, entities, place))
                meta = take_meta(record, _KEYS)
                yield from_tokens(sentences, mentions, id=name(record, "doc_key"), meta=meta)


def _mentions(sentences: list[list[str]], entities: list[list[Any]], place: Place) -> Iterator[Mention]:
    if entities and len(entities) != len(sentences):
        raise ValueError(f"'ner' has {len(entities)} lists for {len(sentences)} sentences; give one for each")
    first = 0
    for words, listed in zip(sentences, entities, strict=False):
        for start, last, label in (triple(entity, "ner") for entity in listed):
            if not first <= start <= last < first + len(words):
                raise ValueError(
                    f"the entity [{start}, {last}] is outside its sentence, tokens {first} to "
                    f"{first + len(words) - 1}. DyGIE counts across the document, with the end inclusive"
                )
            yield Mention(label, [(start, last + 1)], place)
        first += len(words)
