"""Records with a list of tokens and a list of tags, as documents."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import (
    DataError,
    DataFile,
    FileReader,
    Mention,
    Place,
    Sample,
    TagScheme,
    from_tokens,
    records_of,
    take,
    take_meta,
)
from nerkit_readers.formats.fields import JSON_SUFFIXES, has_words, name
from nerkit_readers.formats.huggingface.columns import (
    Columns,
    Record,
    are_other_words,
    columns_of,
    has_tagged_tokens,
    listed,
)
from nerkit_readers.formats.huggingface.names import names_beside

DATASET_SUFFIXES = (*JSON_SUFFIXES, ".parquet", ".arrow")
_SAMPLED_RECORDS = 100
_WITHHELD = -1  # Every tag of a test split whose answers are not published.
_OTHER_LAYERS = {"pos_tags", "chunk_tags"}


@DatasetReader.register("huggingface")
class HuggingFaceReader(FileReader):
    """A Hugging Face dataset, as JSON or a table: ``tokens``, and a tag for each in ``ner_tags``.

    Args:
        tag_names: The tag that each number stands for. By default, what the file's metadata says, or else
            ``tag_names.txt``, ``dataset_info.json`` or the dataset's ``README.md``.
        token_column: The key of the tokens. By default ``tokens``, ``words`` or the like.
        tag_columns: The key of the tags, or a list of keys. By default ``ner_tags``, ``tags`` or the like.
    """

    suffixes = DATASET_SUFFIXES
    keeps_splits_apart = True

    def __init__(
        self,
        tag_names: list[str] | None = None,
        token_column: str | None = None,
        tag_columns: list[str] | str | None = None,
    ) -> None:
        self.tag_names = tag_names
        self.token_column = token_column
        self.tag_columns = [tag_columns] if isinstance(tag_columns, str) else tag_columns

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        has_no_other_keys = all(record.keys() <= {"id", "tokens"} for record in sample.records)
        has_only_words = has_no_other_keys and has_words(sample.members("tokens"))
        return has_only_words or any(map(has_tagged_tokens, sample.records))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        records = records_of(file, self.tag_names)
        # Texts to be tagged may come through a pipe, whose writer waits for each answer.
        is_tagging = self.purpose == "tagging"
        head = list(itertools.islice(records, 1 if is_tagging else _SAMPLED_RECORDS))
        if not head:
            return
        first_records = [record for _, record in head]
        columns = columns_of(first_records, self.token_column, self.tag_columns, file.at(), is_tagging)
        layers = [layer for key in columns.tags if (layer := self._layer(key, first_records, file))]
        as_document = _to_be_tagged if is_tagging else _document
        for place, record in itertools.chain(head, records):
            with place:
                yield as_document(record, columns, layers, place)

    def _layer(self, key: str, first_records: Sequence[Record], file: DataFile) -> "_Layer | None":
        """None for numbers that have no names, where only the texts are wanted."""
        first_tags = [tag for record in first_records for tag in listed(record.get(key)) or ()]
        names = self.tag_names
        numbers = set(map(_number, first_tags))
        if names is None and None not in numbers and numbers - {_WITHHELD}:
            names = names_beside(file, key)
            if names is None and self.purpose == "tagging":
                return None
            if names is None:
                raise DataError(
                    f"'{key}' holds numbers, and their names are not in the file. They are in "
                    f"dataset.features['{key}'].feature.names. Put them, one a line, in a file "
                    "tag_names.txt beside the data, or give a JSON list with --option tag_names=LIST.",
                    file.at(),
                )
        return _Layer(key, names or [], first_tags)


class _Layer:
    """One column of tags: the names of its numbers, and how its tags are spelled."""

    def __init__(self, key: str, names: Sequence[str], first_tags: Sequence[Any]) -> None:
        self.key = key
        self._names = names
        self._seen = {*names, *(tag for tag in first_tags if isinstance(tag, str) and _number(tag) is None)}
        self._scheme = TagScheme.of(self._seen)

    def spans(self, record: Record, token_count: int) -> list[tuple[str, int, int]] | None:
        """The label, first token and exclusive end of each entity. None if the record is not annotated."""
        cell = record.get(self.key)
        _check_is_whole(cell, self.key)
        values = listed(cell) if isinstance(cell, str) else take(record, self.key, list, None)
        if values is None or (values and all(_number(value) == _WITHHELD for value in values)):
            return None
        if len(values) != token_count:
            raise ValueError(f"there are {len(values)} tags in '{self.key}' for {token_count} tokens")
        tags = [self._tag(value) for value in values]
        if not self._seen.issuperset(tags):
            self._seen.update(tags)
            self._scheme = TagScheme.of(self._seen)
        return list(self._scheme.spans(tags))

    def _tag(self, value: Any) -> str:
        number = _number(value)
        # Among tags that have names, a zero is a mistyped O.
        if number is None or (value == "0" and not self._names and self._seen):
            return str(take({self.key: value}, self.key, str))
        if 0 <= number < len(self._names):
            return self._names[number]
        count = f"the {len(self._names)} names count from 0" if self._names else "the file names only others"
        raise ValueError(f"the tag {number} in '{self.key}' has no name: {count}")


def _number(tag: Any) -> int | None:
    """Tables write a whole number as 3, 3.0 or "3"."""
    if type(tag) is int:
        return tag
    digits = str(tag).removesuffix(".0")
    return int(digits) if len(digits) < 10 and digits.removeprefix("-").isdecimal() else None


def _check_is_whole(value: Any, key: str) -> None:
    """A cell's list stays text where it could not be parsed."""
    if isinstance(value, str) and listed(value) is None:
        cause = "NumPy left out its middle" if "..." in value else "it is cut short or damaged"
        raise ValueError(f"the list in '{key}' cannot be read, as {cause}. Save the data as Parquet or JSON")


def _to_be_tagged(record: Record, columns: Columns, layers: Sequence[_Layer], place: Place) -> Document:
    """Tagging needs no tags, and is about the text, even where the tokens are its lemmas or word pieces."""
    text = record.get("text")
    if isinstance(text, str) and text.strip() and are_other_words(record.get(columns.tokens), text):
        return Document(text, id=name(record, "id"), meta=take_meta(record, {"id", "text"}))
    try:
        return _document(record, columns, layers, place)
    except ValueError:
        return _document(record, columns, [], place)


def _document(record: Record, columns: Columns, layers: Sequence[_Layer], place: Place) -> Document:
    words = record.get(columns.tokens)
    if isinstance(words, str) and not columns.is_list:
        # Chinese and Japanese data has a tag for each character.
        tag_counts = {len(listed(record.get(layer.key)) or ()) for layer in layers}
        tokens = list(words) if tag_counts == {len(words)} else words.split()
    else:
        _check_is_whole(words, columns.tokens)
        tokens = take(record, columns.tokens, list[str])
    annotated = [spans for layer in layers if (spans := layer.spans(record, len(tokens))) is not None]
    mentions = [Mention(label, [(start, end)], place) for spans in annotated for label, start, end in spans]
    pos = record.get("pos_tags")
    has_pos = isinstance(pos, list) and all(isinstance(tag, str) and _number(tag) is None for tag in pos)
    meta = take_meta(record, {"id", columns.tokens, *_OTHER_LAYERS, *(layer.key for layer in layers)})
    document = from_tokens(
        [tokens], mentions if annotated else None, pos=pos or None if has_pos else None, id=name(record, "id")
    )
    text = record.get("text")
    if isinstance(text, str) and (aligned := _in_text(document, text)):
        document = aligned
        meta = {key: value for key, value in meta.items() if key != "text"}
    elif isinstance(text, str) and text.strip():
        place.warn(
            "tokens differ from the text",
            "the tokens do not spell 'text', so they are joined by spaces, and 'text' is kept in meta.",
        )
    return replace(document, meta=meta)


def _in_text(document: Document, text: str) -> Document | None:
    """The document of joined tokens, moved into the text that they were cut from. None if they were not."""
    starts, ends = {}, {}
    position = 0
    for start, end in document.tokens or ():
        word = document.text[start:end]
        found = text.find(word, position)
        if found < 0 or text[position:found].strip():
            return None
        position = found + len(word)
        starts[start], ends[end] = found, position
    if text[position:].strip():
        return None

    def moved(spans: Sequence[tuple[int, int]] | None) -> list[tuple[int, int]]:
        return [(starts[start], ends[end]) for start, end in spans or ()]

    entities = document.entities and [
        replace(entity, fragments=tuple(moved(entity.fragments))) for entity in document.entities
    ]
    tokens, sentences = moved(document.tokens), moved(document.sentences)
    return replace(document, text=text, entities=entities, tokens=tokens, sentences=sentences)
