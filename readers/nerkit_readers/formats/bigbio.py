"""The ``kb`` schema, in which BigBio gives its biomedical corpora of entities."""

from collections.abc import Iterator, Sequence
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import (
    DataFile,
    Mention,
    Place,
    Sample,
    TagScheme,
    is_concept,
    locate,
    records_of,
    take,
    take_meta,
)
from nerkit_readers.formats.fields import CharacterReader, from_columns, name
from nerkit_readers.formats.huggingface.reader import DATASET_SUFFIXES

_KEYS = {"id", "passages", "entities", "events", "coreferences", "relations"}
# The gaps between passages are filled with white space, which a wrong offset must not make huge.
_LONGEST_PADDING = 1_000_000


@DatasetReader.register("bigbio")
class BigBioReader(CharacterReader):
    """BigBio's ``kb`` schema, as JSON or a table: ``passages``, and ``entities`` with their ``offsets``."""

    suffixes = DATASET_SUFFIXES
    keeps_splits_apart = True

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        passages = [*sample.members("passages"), *(record.get("passages") for record in sample.records)]
        return any(isinstance(one, dict) and {"text", "offsets"} <= one.keys() for one in passages)

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in records_of(file):
            with place:
                is_annotated = record.get("entities") is not None
                mentions = _mentions(_objects(record, "entities"), place) if is_annotated else []
                texts = _texts(_objects(record, "passages"))
                text = max(texts, key=lambda text: _fitting_count(text, mentions))
                entities = locate(text, mentions, self.offsets) if is_annotated else None
                yield Document(text, entities, name(record, "id"), meta=take_meta(record, _KEYS))


def _objects(record: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """A list of objects, which ``datasets`` may have stored as one object with a list for each field."""
    fields = record.get(key)
    if isinstance(fields, dict):
        return from_columns(fields, fields.keys(), f"'{key}'")
    return list(take(record, key, list[dict]))


def _pieces(item: dict[str, Any]) -> tuple[list[tuple[int, int]], list[str]]:
    """The offsets and the texts of the fragments of a passage or an entity."""
    pairs = take(item, "offsets", list[list[int]])
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError(f"'offsets' holds {str(pairs)[:60]} where [start, end] pairs belong")
    texts = [item["text"]] if isinstance(item.get("text"), str) else take(item, "text", list[str], [])
    return [(start, end) for start, end in pairs], texts


def _fitting_count(text: str, mentions: Sequence[Mention]) -> int:
    return sum(" ".join(text[start:end] for start, end in one.fragments) == one.quote for one in mentions)


def _texts(passages: Sequence[dict[str, Any]]) -> list[str]:
    """The texts that the entities' offsets may count in, the likelier first.

    One has each passage at its offset, after a line break where there is room, if their offsets allow that.
    The other has them joined by spaces, as the schema defines the text.
    """
    pieces = [_pieces(passage) for passage in passages]
    joined = " ".join(text for _, texts in pieces for text in texts)
    if any(len(spans) != len(texts) for spans, texts in pieces):
        return [joined]
    starts = [(start, text) for spans, texts in pieces for (start, _), text in zip(spans, texts, strict=True)]
    parts = []
    length = 0
    for start, text in sorted(starts):
        if not length <= start <= len(joined) + _LONGEST_PADDING:
            return [joined]
        gap = start - length
        parts += ["\n".ljust(gap) if gap else "", text]
        length = start + len(text)
    return ["".join(parts), joined]


def _mentions(entities: Sequence[dict[str, Any]], place: Place) -> list[Mention]:
    mentions = []
    for entity in entities:
        spans, texts = _pieces(entity)
        label = name(entity, "type") or TagScheme.UNNAMED
        if not entity.get("type"):
            place.warn("entity without a type", f"an entity has no type, and is labelled {label}.")
        mention = Mention(label, spans, place, " ".join(texts))
        if links := entity.get("normalized") and _objects(entity, "normalized"):
            mention.meta["concepts"] = list(dict.fromkeys(filter(None, map(_concept, links))))
        mentions.append(mention)
    return mentions


def _concept(link: dict[str, Any]) -> str | None:
    """An id such as ``MESH:D005076``. One that names its database already stays as it is."""
    database, id = name(link, "db_name"), (name(link, "db_id") or "").strip()
    if not is_concept(id):
        return None
    return f"{database}:{id}" if database and ":" not in id else id
