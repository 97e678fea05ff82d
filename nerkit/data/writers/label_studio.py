from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from overrides import override

from nerkit.data.document import Document, Entity, Span
from nerkit.data.entity_meta import attributes_of
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.jsonl import write_array
from nerkit.printable import printable

# The label of the relation between fragments. The reader knows it by the same name.
_NEXT_FRAGMENT = "nerkit:next_fragment"
_FLAG_CHOICES = {True: "yes", False: "no"}


@DatasetWriter.register("label_studio")
class LabelStudioWriter(DatasetWriter):
    """Tasks for Label Studio, with the entities as predictions. The labelling config goes beside them.

    A discontinuous entity is a region for each fragment, linked by the relation ``nerkit:next_fragment``.
    An attribute is a choice on the entity's first region, which for a flag is ``yes`` or ``no``.
    """

    # Label Studio refuses to import a label that the project's config does not declare.
    companion_suffix = ".config.xml"

    def __init__(self) -> None:
        self._choices: dict[str, set[str]] = defaultdict(set)

    @override
    def cannot_hold(self, document: Document) -> dict[Entity, str]:
        return {
            entity: "with a control character in the label"
            for entity in document.entities or ()
            if printable(entity.label) != entity.label
        }

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        labels = set(self.labels)

        def tasks() -> Iterator[dict[str, Any]]:
            for document in documents:
                for entity in document.entities or ():
                    labels.add(entity.label)
                    for name, choice in _choices_of(entity).items():
                        is_flag = choice in _FLAG_CHOICES.values()
                        self._choices[name].update(_FLAG_CHOICES.values() if is_flag else [choice])
                yield _task(document)

        write_array(tasks(), stream)
        self.labels = labels

    @override
    def companion(self) -> str:
        view = Element("View")
        SubElement(SubElement(view, "Relations"), "Relation", value=_NEXT_FRAGMENT)
        choices = SubElement(view, "Labels", name="label", toName="text")
        for label in sorted(self.labels):
            SubElement(choices, "Label", value=printable(label))
        SubElement(view, "Text", name="text", value="$text")
        for name, values in sorted(self._choices.items()):
            box = SubElement(view, "View", visibleWhen="region-selected")
            SubElement(box, "Header", value=name)
            choices = SubElement(box, "Choices", name=name, toName="text", perRegion="true")
            for value in sorted(values):
                SubElement(choices, "Choice", value=value)
        indent(view)
        return tostring(view, encoding="unicode") + "\n"


def _task(document: Document) -> dict[str, Any]:
    data = {"text": document.text} | ({} if document.id is None else {"id": document.id})
    task: dict[str, Any] = {"data": data | ({"meta": document.meta} if document.meta else {})}
    if document.entities is not None:
        results = [
            result
            for number, entity in enumerate(document.entities, 1)
            for result in _results(f"e{number}", entity, document.text)
        ]
        task["predictions"] = [{"model_version": "nerkit", "result": results}]
    return task


def _results(name: str, entity: Entity, text: str) -> list[dict[str, Any]]:
    """Entities that share a fragment each get their own region for it, so that their links stay apart."""
    if not entity.discontinuous:
        region = _region(name, entity, entity.fragments[0], text)
        return [region, *_answers(region, entity)]
    regions = [
        _region(f"{name}-part{number}", entity, span, text) for number, span in enumerate(entity.fragments, 1)
    ]
    link = {"type": "relation", "direction": "right", "labels": [_NEXT_FRAGMENT]}
    links = [{"from_id": one["id"], "to_id": other["id"], **link} for one, other in pairwise(regions)]
    return [*regions, *_answers(regions[0], entity), *links]


def _choices_of(entity: Entity) -> dict[str, str]:
    """The attributes whose names can name a tag of the config."""
    return {
        name: _FLAG_CHOICES[value] if isinstance(value, bool) else printable(value)
        for name, value in attributes_of(entity).items()
        if str(name).replace("-", "_").isidentifier() and name not in ("label", "text")
    }


def _answers(region: dict[str, Any], entity: Entity) -> Iterator[dict[str, Any]]:
    """A result for each attribute. It belongs to the region whose id it has."""
    place = {key: region["value"][key] for key in ("start", "end", "text")}
    for name, choice in _choices_of(entity).items():
        value = place | {"choices": [choice]}
        yield {"id": region["id"], "from_name": name, "to_name": "text", "type": "choices", "value": value}


def _region(name: str, entity: Entity, span: Span, text: str) -> dict[str, Any]:
    start, end = span
    value = {"start": start, "end": end, "text": text[start:end], "labels": [entity.label]}
    result = {"id": name, "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    return result if entity.score is None else {**result, "score": entity.score}
