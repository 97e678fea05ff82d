from collections.abc import Iterable
from typing import Any, TextIO

from overrides import override

from nerkit.data.document import Document, Entity
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.jsonl import write_array


@DatasetWriter.register("label_studio")
class LabelStudioWriter(DatasetWriter):
    """Tasks to import into Label Studio's template for named entities, with the entities as predictions."""

    @override
    def cannot_hold(self, document: Document) -> dict[Entity, str]:
        return {entity: "discontinuous" for entity in document.entities or () if entity.discontinuous}

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        write_array(map(_task, documents), stream)


def _task(document: Document) -> dict[str, Any]:
    data = {"text": document.text} | ({} if document.id is None else {"id": document.id})
    task: dict[str, Any] = {"data": data | ({"meta": document.meta} if document.meta else {})}
    if document.entities is not None:
        results = [_result(number, entity) for number, entity in enumerate(document.entities, 1)]
        task["predictions"] = [{"model_version": "nerkit", "result": results}]
    return task


def _result(number: int, entity: Entity) -> dict[str, Any]:
    value = {"start": entity.start, "end": entity.end, "text": entity.text, "labels": [entity.label]}
    result = {"id": f"e{number}", "from_name": "label", "to_name": "text", "type": "labels", "value": value}
    return result if entity.score is None else {**result, "score": entity.score}
