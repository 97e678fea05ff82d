from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, Mention, OffsetUnit, Place, Sample, locate, take, take_meta
from nerkit_readers.formats.fields import CharacterJsonReader, name, objects_with

_ANNOTATION_KEYS = ("annotations", "completions")
_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time"}


@DatasetReader.register("label_studio")
class LabelStudioReader(CharacterJsonReader):
    """Label Studio's JSON and JSON-MIN exports, and its tasks with predictions.

    Args:
        text_key: The field of a task that holds the text. By default ``text``, or the only one there is.
        offsets: What offsets count, where no quoted text shows it. By default, code points.
    """

    def __init__(self, text_key: str | None = None, offsets: OffsetUnit | None = None) -> None:
        super().__init__(offsets)
        self.text_key = text_key

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return any(
            (isinstance(record.get("data"), dict) and "text" not in record) or _regions(record)
            for record in sample.records
        )

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, task in file.records():
            with place:
                full = isinstance(task.get("data"), dict)
                data = task["data"] if full else task
                key = self._text_key(data)
                text, known = take(data, key, str), {key, "id"}
                if full:
                    results = _results(task, place)
                else:
                    regions = _regions(task)
                    known |= _BOOKKEEPING | regions.keys()
                    found = [{"value": value} for values in regions.values() for value in values]
                    results = found if found or "annotation_id" in task else None
                entities = None
                if results is not None:
                    entities = locate(text, _mentions(results, text, place), self.offsets)
                yield Document(
                    text, entities, name(data, "id") or name(task, "id"), meta=take_meta(data, known)
                )

    def _text_key(self, data: dict[str, Any]) -> str:
        if self.text_key or "text" in data:
            return self.text_key or "text"
        keys = [k for k, value in data.items() if isinstance(value, str) and k not in {"id", *_BOOKKEEPING}]
        if len(keys) != 1:
            raise ValueError(f"the task has no 'text'. Set the reader's text_key to one of {list(data)[:10]}")
        return keys[0]


def _regions(task: dict[str, Any]) -> dict[str, list[Any]]:
    """In JSON-MIN, the regions lie under the name of the project's Labels tag."""
    return {
        key: value
        for key, value in task.items()
        if isinstance(value, list) and objects_with(value, "start", "labels")
    }


def _results(task: dict[str, Any], place: Place) -> list[Any] | None:
    key = next((key for key in _ANNOTATION_KEYS if key in task), None)
    if key is None:
        # A file to import. In an export, a model's guesses must not pass for annotations.
        if predictions := take(task, "predictions", list[dict], []):
            place.warn("predictions read", "the task has no annotations, so its predictions are read.")
            return take(predictions[-1], "result", list, [])
        return None
    done = [one for one in take(task, key, list[dict], []) if not one.get("was_cancelled")]
    done = [one for one in done if one.get("ground_truth")] or done
    if not done:
        place.warn("task not annotated", "the task has no annotation, so it is read as unannotated.")
        return None
    if len(done) > 1:
        place.warn("several annotations", f"the task has {len(done)} annotations, and the last is read.")
    return take(done[-1], "result", list, [])


def _mentions(results: list[Any], text: str, place: Place) -> list[Mention]:
    mentions = []
    attributes: dict[str | None, dict[str, Any]] = {}
    for result in results:
        value, region = take(result, "value", dict, {}), name(result, "id")
        if "start" not in value:
            continue  # A relation, or a choice about the whole text.
        if "labels" not in value and result.get("type") in ("choices", "textarea", "taxonomy", "rating"):
            answer = value.get("text" if result["type"] == "textarea" else result["type"])
            attributes.setdefault(region, {})[take(result, "from_name", str)] = answer
            continue
        span = take(value, "start", int), take(value, "end", int)
        quote = take(value, "text", str, None)
        if quote and "\\n" in quote and quote not in text:
            quote = quote.replace("\\n", "\n")  # The editor spells out line breaks.
        score = take(result, "score", float, None)
        labels = take(value, "labels", list[str])
        if not labels:
            place.warn("region without a label", f"the region from {span[0]} to {span[1]} is left out.")
        mentions += [(region, Mention(label, [span], place, quote, score=score)) for label in labels]
    for region, mention in mentions:
        if region and region in attributes:
            mention.meta["attributes"] = attributes[region]
    return [mention for _, mention in mentions]
