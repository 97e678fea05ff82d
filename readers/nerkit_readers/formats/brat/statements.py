"""What brat's other lines say about its entities: attributes, references, notes, relations and events."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from nerkit.data import Mention, is_concept


@dataclass(frozen=True)
class Statement:
    """One thing that a line says about an entity.

    Attributes:
        kind: A ``relation`` is about its first argument. A ``role`` of an event is about its trigger.
        name: The name of the attribute, relation or role.
        value: The attribute's value, or the reference's id.
        text: What follows the line's second tab: a note, or the name of a reference's concept.
    """

    kind: Literal["attribute", "reference", "note", "relation", "role"]
    name: str
    value: str = ""
    text: str = ""


Keep = Callable[[Statement, dict[str, Any]], None]
"""Writes what is wanted of a statement into its entity's ``meta``."""


def keep_usual(statement: Statement, meta: dict[str, Any]) -> None:
    """Keep attributes, references and notes. What a relation or a role means differs between corpora."""
    if statement.kind == "attribute":
        meta.setdefault("attributes", {})[statement.name] = statement.value or True
    elif statement.kind == "reference" and statement.value:
        _keep_reference(statement, meta)
    elif statement.kind == "note" and statement.text:
        meta.setdefault("notes", []).append(statement.text)


def _keep_reference(reference: Statement, meta: dict[str, Any]) -> None:
    concepts = meta.setdefault("concepts", [])
    # brat wants a database before each id, so nerkit's writer puts this one before an id that has none.
    id = reference.value.removeprefix("concept:")
    if is_concept(id) and id not in concepts:
        if not concepts and reference.text not in ("", id, reference.value):
            meta["concept_name"] = reference.text
        concepts.append(id)


def attach(lines: Iterable[str], mentions: Mapping[str, Mention], keep: Keep) -> None:
    """Call ``keep`` for each statement about one of ``mentions``, which are given by their ids."""
    targets = dict(mentions)
    rows = [line.split("\t") for line in lines if "\t" in line]
    for id, body, *_ in rows:
        # What is said of an event is said of the entity that triggers it.
        trigger = _argument_id(body.split(" ")[0])
        if id.startswith("E") and trigger in mentions:
            targets[id] = mentions[trigger]
    for row in rows:
        for target, statement in _statements(*row[:3]):
            if target in targets:
                keep(statement, targets[target].meta)


def _statements(id: str, body: str, text: str = "") -> Iterator[tuple[str, Statement]]:
    """The statements of one line, each after the id of what it is about."""
    words = body.split(maxsplit=2)
    if len(words) < 2:
        return
    name, target = words[:2]
    value = words[2].strip() if len(words) > 2 else ""
    if id[0] in "AM":
        yield target, Statement("attribute", name, value)
    elif id[0] == "N":
        yield target, Statement("reference", name, value, text.strip())
    elif id[0] == "#":
        yield target, Statement("note", name, text=text)
    elif id[0] == "R":
        yield _argument_id(target), Statement("relation", name)
    elif id[0] == "E":
        for argument in body.split()[1:]:
            # A role that is filled twice is numbered, as in Negated2.
            yield id, Statement("role", argument.partition(":")[0].rstrip("0123456789"))


def _argument_id(argument: str) -> str:
    return argument.rpartition(":")[2]
