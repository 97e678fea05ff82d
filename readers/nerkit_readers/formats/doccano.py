"""doccano's exports, in the shapes that its versions and project types have."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import (
    DataFile,
    Mention,
    OffsetUnit,
    Place,
    Sample,
    locate,
    option_for,
    take,
    take_meta,
    with_ends_judged,
)
from nerkit_readers.formats.fields import CharacterJsonReader, listed_mention, name, objects_with

# The key has changed between versions and project types.
_ENTITY_KEYS = ("entities", "label", "labels", "annotations")


@DatasetReader.register("doccano")
@dataclass(eq=False)
class DoccanoReader(CharacterJsonReader):
    """doccano's JSON Lines: entities as ``[start, end, label]``, or with ``start_offset`` and ``end_offset``.

    Where an export mixes users, it reads one of them and warns.

    Args:
        offsets: What offsets count. By default UTF-16 units, as doccano's editor does, unless code points
            fit the words better.
        annotator: The ``user`` whose entities are read, in an export that mixes several. By default, of
            those who annotated a record, the one who comes first in the file.
        inclusive_ends: Whether an end is the offset of an entity's last character. By default it is not,
            unless the words show it.
    """

    offsets: OffsetUnit | None = None
    annotator: int | str | None = None
    inclusive_ends: bool | None = None

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        if not any(isinstance(record.get("text", record.get("data")), str) for record in sample.records):
            return False
        entities = [entity for key in _ENTITY_KEYS for entity in sample.members(key)]
        if not entities and not sample.has("spans") and not sample.has("entities"):
            return any(record.get(key) == [] for record in sample.records for key in ("label", "labels"))
        return objects_with(entities, "start_offset", "label") or any(map(_is_triple, entities))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        annotators: list[str] = []
        numbered_labels: set[str] = set()
        may_judge = self.offsets is None and self.purpose != "tagging"
        for place, record, inclusive_ends in with_ends_judged(
            file.records(), _stated, self.inclusive_ends, may_judge
        ):
            with place:
                text_key, key = _keys(record)
                text = take(record, text_key, str)
                listed = take(record, key, list, None)
                if listed:
                    listed = self._of_one_annotator(listed, annotators, place)
                entities = None
                if listed is not None:
                    mentions = [_mention(entity, key, place) for entity in listed]
                    _warn_of_numbers(mentions, numbered_labels, place)
                    # Triples under "entities" are not doccano's own, but a Python program's.
                    from_editor = key != "entities" or objects_with(listed, "start_offset")
                    entities = locate(
                        text,
                        mentions,
                        self.offsets,
                        usual_unit="utf16" if from_editor else None,
                        inclusive_ends=inclusive_ends,
                    )
                meta = take_meta(record, {"id", text_key, key, "relations"})
                yield Document(text, entities, name(record, "id"), meta=meta)

    def _of_one_annotator(self, entities: list[Any], annotators: list[str], place: Place) -> list[Any] | None:
        """Two people's entities would pass for nested ones. ``annotators`` gathers them in order."""
        users = [name(entity, "user") if isinstance(entity, dict) else None for entity in entities]
        present = [user for user in dict.fromkeys(users) if user is not None]
        if not present:
            return entities
        annotators += [user for user in present if user not in annotators]
        chosen = min(present, key=annotators.index) if self.annotator is None else str(self.annotator)
        if chosen not in present:
            place.warn(
                "other annotators", f"user {chosen} marked nothing in it, so it is read as unannotated."
            )
            return None
        if len(present) > 1 and self.annotator is None:
            place.warn(
                "several annotations",
                f"the users {', '.join(present)} annotated it, and only user {chosen}'s entities are read. "
                f"Choose with {option_for('annotator', *present)}.",
            )
        return [entity for entity, user in zip(entities, users, strict=True) if user in (chosen, None)]


def _keys(record: dict[str, Any]) -> tuple[str, str]:
    """The keys of a record's text and of its entities."""
    text_key = "data" if "text" not in record and "data" in record else "text"
    key = next((key for key in _ENTITY_KEYS if isinstance(record.get(key), list)), None)
    return text_key, key or next((key for key in _ENTITY_KEYS if key in record), "label")


def _stated(record: dict[str, Any], place: Place) -> tuple[str, list[Mention]]:
    text_key, key = _keys(record)
    return take(record, text_key, str), [
        _mention(entity, key, place) for entity in take(record, key, list, [])
    ]


def _is_triple(entity: Any) -> bool:
    """Whether it starts as ``[start, end, label]`` does, and not with a label or a quote."""
    return isinstance(entity, list) and all(str(part).replace(".", "").isdecimal() for part in entity[:2])


def _warn_of_numbers(mentions: list[Mention], reported: set[str], place: Place) -> None:
    for label in (mention.label for mention in mentions):
        if label.isdecimal() and label not in reported:
            reported.add(label)
            place.warn(
                "numeric label",
                f"the label {label} may be an id in doccano's database, whose name is not in the file. "
                f"Name it with --rename {label}=NAME.",
            )


def _mention(entity: Any, key: str, place: Place) -> Mention:
    if isinstance(entity, dict):
        span = take(entity, "start_offset", int), take(entity, "end_offset", int)
        return Mention(name(entity, "label") or "", [span], place)
    return listed_mention(entity, key, place)
