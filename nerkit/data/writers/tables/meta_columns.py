"""The columns that a table of entities has for their concepts and attributes, and for their reviewer."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from nerkit.data.document import Entity
from nerkit.data.entity_meta import attributes_of, concepts_of
from nerkit.data.io.cells import (
    ATTRIBUTE_PREFIX,
    CONCEPT_COLUMNS,
    CORRECTED_CONCEPT,
    CORRECTED_LABEL,
    ID_SEPARATOR,
    SENTENCE_START,
    STATUS,
    STATUSES,
    VERDICT,
)
from nerkit.data.writers.tables.columns import Column

Key = str
"""The name of one of nerkit's own columns, or an attribute's name with `ATTRIBUTE_PREFIX` in front."""


@dataclass
class MetaColumns:
    """What the entities have, gathered as they come. The order in which they come makes no difference.

    Attributes:
        has_concepts: Whether any is linked, if only to "no concept".
        has_other_concepts: Whether any has more than one id.
        attributes: The names of all attributes.
        flags: Those that have been true or false.
        choices: Those that have been a text.
        are_predicted: Whether they are a model's answers, which someone may review.
        has_status: Whether any has been accepted, or sent to review.
    """

    has_concepts: bool = False
    has_other_concepts: bool = False
    attributes: set[str] = field(default_factory=set)
    flags: set[str] = field(default_factory=set)
    choices: set[str] = field(default_factory=set)
    are_predicted: bool = False
    has_status: bool = False

    def add(self, entity: Entity) -> dict[Key, Any]:
        """Make room for an entity's concepts and attributes, and return its cells."""
        cells: dict[Key, Any] = {}
        if entity.meta.get(STATUS) in STATUSES:
            self.has_status = True
            cells[STATUS] = entity.meta[STATUS]
        self.are_predicted |= entity.score is not None
        if (concepts := concepts_of(entity)) is not None:
            self.has_concepts = True
            self.has_other_concepts |= len(concepts) > 1
            score = entity.meta.get("concept_score")
            # The answer stands alone in its cell, so that rows can be grouped by it.
            cells["concepts"] = concepts[0] if concepts else None
            cells["concept_name"] = entity.meta.get("concept_name")
            cells["concept_score"] = score if isinstance(score, int | float) else None
            cells["other_concepts"] = ID_SEPARATOR.join(concepts[1:]) or None
        for name, value in attributes_of(entity).items():
            self.attributes.add(str(name))
            (self.flags if isinstance(value, bool) else self.choices).add(str(name))
            cells[f"{ATTRIBUTE_PREFIX}{name}"] = value
        return cells

    def include(self, other: "MetaColumns") -> None:
        self.has_concepts |= other.has_concepts
        self.has_other_concepts |= other.has_other_concepts
        self.are_predicted |= other.are_predicted
        self.has_status |= other.has_status
        self.attributes |= other.attributes
        self.flags |= other.flags
        self.choices |= other.choices

    def to_json(self) -> dict[str, Any]:
        return {key: sorted(value) if isinstance(value, set) else value for key, value in vars(self).items()}

    @classmethod
    def from_json(cls, record: Mapping[str, Any]) -> "MetaColumns":
        fields: dict[str, Any] = {key: set(v) if isinstance(v, list) else v for key, v in record.items()}
        return cls(**fields)

    def columns(self, beside: Iterable[Column]) -> dict[Key, Column]:
        """Each column, under its key. An attribute whose name is taken gets ``attribute_`` in front."""
        names = CONCEPT_COLUMNS if self.has_other_concepts else CONCEPT_COLUMNS[:-1]
        columns = {
            name: Column(name, "float" if name == "concept_score" else "text")
            for name in (names if self.has_concepts else ())
        }
        taken = {*CONCEPT_COLUMNS, *(column.name for column in beside)}
        for name in sorted(self.attributes):
            key = ATTRIBUTE_PREFIX + name
            # The reader takes the prefix away, so a name that has it already needs another.
            is_free = name not in taken and not name.startswith(ATTRIBUTE_PREFIX)
            columns[key] = Column(name if is_free else key, "text" if name in self.choices else "boolean")
        return columns

    def review_columns(self) -> dict[Key, Column]:
        """The model's status, empty columns for the reviewer, and the offset of the sentence."""
        names = [STATUS] if self.has_status else []
        if self.are_predicted:
            names += [VERDICT, CORRECTED_LABEL, *[CORRECTED_CONCEPT] * self.has_concepts, SENTENCE_START]
        return {name: Column(name, "integer" if name == SENTENCE_START else "text") for name in names}

    def cell(self, key: Key, cells: Mapping[Key, Any]) -> Any:
        """One of the ``cells`` that `add` gave. A flag that an entity lacks is false."""
        name = key.removeprefix(ATTRIBUTE_PREFIX)
        is_flag = name != key and name in self.flags and name not in self.choices
        return cells.get(key, False if is_flag else None)
