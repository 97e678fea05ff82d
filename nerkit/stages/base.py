"""The seam after the decision."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nerkit.config import Component
from nerkit.config.signatures import parameters
from nerkit.data.document import Document, Entity
from nerkit.errors import ConfigError, suggest
from nerkit.printable import printable


class Stage(Component):
    """Adds to the ``meta`` of entities that have been chosen. It never adds, removes or moves one.

    Write `describe`, or `pipe` to work on several documents at once. ``__init__`` may list ``saved``, the
    folder that `save` wrote (None until then). An argument of type ``Path`` is left out of the model folder,
    so `save` what was read from it. A new stage may also be given ``model_labels``,
    ``model_attributes``, and its own ``config_key`` for messages. ``note`` is a sentence for the card.
    ``further_needs`` names what it needs beyond the install without torch, so that an export can say so.
    """

    kind = "stage"
    provided = ("saved", "model_labels", "model_attributes", "config_key")

    note = ""
    further_needs = ""
    # The attributes that it writes, so that a table has their columns before any entity is found.
    attribute_names: Sequence[str] = ()

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterable[str]:
        if cls.fit is not Stage.fit and (cls.save is Stage.save or "saved" not in parameters(cls)):
            yield (
                f"what {cls.__name__} learns in fit would be lost. Write that in its save(folder), and read "
                "it in its __init__ when the argument 'saved' is not None."
            )

    def describe(self, entity: Entity, document: Document) -> Mapping[str, Any] | None:
        """The keys to add to an entity's ``meta``, with JSON values. ``attributes`` join those it has."""
        raise NotImplementedError

    def pipe(self, documents: Sequence[Document]) -> Iterable[Document]:
        """A copy of each document, in order, with the same entities and more in their ``meta``."""
        for document in documents:
            entities = [with_meta(e, self.describe(e, document) or {}) for e in document.entities or ()]
            yield replace(document, entities=entities)

    def fit(self, train: Sequence[Document], validation: Sequence[Document]) -> None:
        """Learn from annotated documents, either of which may be empty. Only what `save` writes is kept."""

    def has_seen(self, entity: Entity) -> bool | None:
        """Whether it learned a concept for a mention with this text in `fit`. None if it links nothing."""
        return None

    def replaces(self, earlier: "Stage") -> bool:
        """Whether, once fitted, it overwrites all that an earlier stage writes, which is then removed."""
        return False

    def save(self, folder: Path) -> None:
        """Write what its config does not hold into this empty folder, as data and never as a pickle."""


def check_labels(wanted: Iterable[str], known: Collection[str]) -> None:
    """Refuse a label that a stage's config names and the model lacks, if its labels are known."""
    for label in wanted:
        if known and label not in known:
            raise ConfigError(f"The model has no label '{printable(label)}'. {suggest(label, known)}")


def without_meta(document: Document) -> Document:
    """A copy whose entities have an empty ``meta``, in which to see what a stage itself adds."""
    return replace(document, entities=document.entities and [replace(e, meta={}) for e in document.entities])


def with_meta(entity: Entity, added: Mapping[str, Any]) -> Entity:
    """A copy with more in its ``meta``."""
    meta = {**entity.meta, **added}
    # Each stage knows only some of the attributes.
    if all(isinstance(own.get("attributes"), Mapping) for own in (entity.meta, added)):
        meta["attributes"] = {**entity.meta["attributes"], **added["attributes"]}
    return replace(entity, meta=meta)
