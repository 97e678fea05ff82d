from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, TextIO
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from overrides import override

from nerkit.data.document import Document, Entity, Span
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.jsonl import write_array
from nerkit.printable import printable

# The label of the relation between fragments. The reader knows it by the same name.
_NEXT_FRAGMENT = "nerkit:next_fragment"


@DatasetWriter.register("label_studio")
class LabelStudioWriter(DatasetWriter):
    """Tasks for Label Studio, with the entities as predictions. The labelling config goes beside them.

    A discontinuous entity is a region for each fragment, linked by the relation ``nerkit:next_fragment``.
    """

    # Label Studio refuses to import a label that the project's config does not declare.
    companion_suffix = ".config.xml"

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
                labels.update(entity.label for entity in document.entities or ())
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
        return [_region(name, entity, entity.fragments[0], text)]
    regions = [
        _region(f"{name}-part{number}", entity, span, text) for number, span in enumerate(entity.fragments, 1)
    ]
    link = {"type": "relation", "direction": "right", "labels": [_NEXT_FRAGMENT]}
    return regions + [
        {"from_id": one["id"], "to_id": other["id"], **link} for one, other in pairwise(regions)
    ]


def _region(name: str, entity: Entity, span: Span, text: str) -> dict[str, Any]:
    start, end = span
    value = {"start": start, "end": end, "text": text[start:end], "labels": [entity.label]}
    result = {"id": name, "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    return result if entity.score is None else {**result, "score": entity.score}
