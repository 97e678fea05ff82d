from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, FileReader, Mention, Sample, from_tokens, take, take_meta
from nerkit_readers.formats.fields import JSON_SUFFIXES, has_words, name
from nerkit_readers.formats.tags import TAG, are_prefixed, decode

_TAG_KEYS = ("ner_tags", "tags", "labels")
_KEYS = {"id", "tokens", "pos_tags", "chunk_tags", *_TAG_KEYS}


@DatasetReader.register("huggingface")
class HuggingFaceReader(FileReader):
    """Records of a Hugging Face dataset, saved as JSON: ``tokens``, and a tag for each in ``ner_tags``.

    Args:
        tag_names: The tag that each number stands for. By default, the lines of ``tag_names.txt`` or the
            names in ``dataset_info.json``, beside the file.
    """

    suffixes = JSON_SUFFIXES

    def __init__(self, tag_names: list[str] | None = None) -> None:
        self.tag_names = tag_names

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        if not has_words(sample.members("tokens")):
            return False
        tagged = any(isinstance(tag, str | int | float) for key in _TAG_KEYS for tag in sample.members(key))
        return tagged or all(record.keys() <= {"id", "tokens"} for record in sample.records)

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        names = self.tag_names
        for place, record in file.records():
            key = next((key for key in _TAG_KEYS if key in record), "ner_tags")
            if names is None and _numbers(record.get(key)):
                names = _names_beside(file, key)
            with place:
                tokens, tags = take(record, "tokens", list[str]), _tags(record, key, names or [])
                mentions = None
                if tags is not None:
                    spans = _spans(tags, len(tokens))
                    mentions = [Mention(label, [(start, end)], place) for label, start, end in spans]
                pos = None if _numbers(record.get("pos_tags")) else take(record, "pos_tags", list[str], None)
                meta = take_meta(record, _KEYS)
                yield from_tokens([tokens], mentions, pos=pos or None, id=name(record, "id"), meta=meta)


def _numbers(tags: Any) -> bool:
    return isinstance(tags, list) and bool(tags) and str(tags[0]).replace(".", "").lstrip("-").isdecimal()


def _tags(record: dict[str, Any], key: str, names: list[str]) -> list[str] | None:
    if not _numbers(record.get(key)):
        return take(record, key, list[str], None)
    quoted = isinstance(record[key][0], str)
    numbers = list(map(int, take(record, key, list[str]))) if quoted else take(record, key, list[int])
    if unknown := [number for number in numbers if not 0 <= number < len(names)]:
        raise ValueError(f"the tag {unknown[0]} has no name: the {len(names)} names count from 0")
    return [names[number] for number in numbers]


def _spans(tags: list[str], length: int) -> Iterator[tuple[str, int, int]]:
    if len(tags) != length:
        raise ValueError(f"there are {len(tags)} tags for {length} tokens")
    prefixed = are_prefixed(tags)
    if prefixed and (odd := [tag for tag in tags if not TAG.fullmatch(tag)]):
        raise ValueError(f"{odd[0][:60]!r} is not like the other tags: O, or a prefix and a label")
    return decode(tags, prefixed)


def _names_beside(file: DataFile, key: str) -> list[str]:
    if (listing := file.path.with_name("tag_names.txt")).is_file():
        return [line.strip() for _, line in DataFile(listing).lines() if line.strip()]
    if (info := file.path.with_name("dataset_info.json")).is_file():
        for place, record in DataFile(info).records():
            with place:
                column = take(take(record, "features", dict), key, dict)
                return take(take(column, "feature", dict), "names", list[str])
    raise DataError(
        f"'{key}' holds numbers, and their names are not in the file. Put tag_names.txt beside it, with the "
        f"lines of dataset.features['{key}'].feature.names, or set the reader's tag_names.",
        file.at(),
    )
