from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, Mention, Place, Sample, locate, take, take_meta
from nerkit_readers.formats.fields import CharacterJsonReader, name, objects_with, triple

# The key has changed between versions and project types.
_ENTITY_KEYS = ("entities", "label", "labels", "annotations")


@DatasetReader.register("doccano")
class DoccanoReader(CharacterJsonReader):
    """doccano's JSON Lines: entities as ``[start, end, label]``, or with ``start_offset`` and ``end_offset``.

    Args:
        offsets: What offsets count. By default, code points.
    """

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        if not any(isinstance(record.get("text", record.get("data")), str) for record in sample.records):
            return False
        entities = [entity for key in _ENTITY_KEYS for entity in sample.members(key)]
        if not entities and not sample.has("spans") and not sample.has("entities"):
            return any(record.get(key) == [] for record in sample.records for key in ("label", "labels"))
        return objects_with(entities, "start_offset") or any(isinstance(entity, list) for entity in entities)

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in file.records():
            with place:
                text_key = "data" if "text" not in record and "data" in record else "text"
                text = take(record, text_key, str)
                key = next((key for key in _ENTITY_KEYS if isinstance(record.get(key), list)), None)
                key = key or next((key for key in _ENTITY_KEYS if key in record), "label")
                entities = take(record, key, list, None)
                if entities is not None:
                    entities = locate(
                        text, [_mention(entity, key, place) for entity in entities], self.offsets
                    )
                meta = take_meta(record, {"id", text_key, key, "relations"})
                yield Document(text, entities, name(record, "id"), meta=meta)


def _mention(entity: Any, key: str, place: Place) -> Mention:
    if isinstance(entity, dict):
        span = take(entity, "start_offset", int), take(entity, "end_offset", int)
        return Mention(name(entity, "label") or "", [span], place)
    start, end, label = triple(entity, key)
    return Mention(label, [(start, end)], place)
