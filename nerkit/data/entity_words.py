"""An entity's concept and attributes in a few words, for pictures and reports."""

from nerkit.data.document import Entity
from nerkit.data.entity_meta import AttributeValue, concepts_of


def concept_in_words(entity: Entity, *, every_id: bool = False, longest_name: int = 60) -> str:
    """Such as ``Arthralgia (C0003862)``. It is empty for an entity that nobody linked."""
    concepts = concepts_of(entity)
    if not concepts:
        return "" if concepts is None else "no concept"
    name = str(entity.meta.get("concept_name") or "")
    if len(name) > longest_name:
        name = f"{name[: longest_name - 1]}…"
    first = f"{name} ({concepts[0]})" if name else concepts[0]
    return " or ".join([first, *concepts[1:]]) if every_id else first


def attribute_in_words(name: str, value: AttributeValue) -> str:
    """Such as ``negated``, ``not negated`` or ``severity=mild``."""
    if isinstance(value, bool):
        return name if value else f"not {name}"
    return f"{name}={value}"
