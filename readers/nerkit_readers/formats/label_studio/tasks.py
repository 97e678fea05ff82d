"""The tasks of a full JSON export and of JSON-MIN, in one shape and with one annotation each."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from nerkit.data import DataFile, Place, take
from nerkit_readers.formats.fields import name, objects_with
from nerkit_readers.formats.label_studio.links import Link, links_of
from nerkit_readers.formats.label_studio.regions import ANSWER_KEYS, Result

Record = dict[str, Any]

_ANNOTATION_KEYS = ("annotations", "completions")
_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "was_cancelled"}
_LABEL_KEYS = ("labels", "taxonomy", "hypertextlabels", "paragraphlabels")


@dataclass(frozen=True)
class Task:
    """``data`` holds the fields that were imported. ``results`` is None if nobody annotated the task."""

    place: Place
    id: str | None
    data: Record
    results: list[Result] | None
    links: Sequence[Link] = ()

    @property
    def texts(self) -> dict[str, str]:
        """The fields that could be what was annotated."""
        return {key: value for key, value in self.data.items() if isinstance(value, str) and key != "id"}


def is_task(record: Record) -> bool:
    is_full = isinstance(record.get("data"), dict) and "text" not in record
    is_minimal = {"annotation_id", "annotator", "lead_time"} <= record.keys()
    return is_full or is_minimal or bool(_region_lists(record, _LABEL_KEYS))


def read_tasks(file: DataFile) -> Iterator[Task]:
    for _, group in itertools.groupby(file.records(), lambda item: _task_key(item[1])):
        repeats = list(group)
        place, record = max(reversed(repeats), key=lambda item: _time_made(item[1]))
        with place:
            if len(repeats) > 1:
                _warn_of_several(len(repeats), place)
            is_full = isinstance(record.get("data"), dict)
            yield _full_task(record, place) if is_full else _minimal_task(record, place)


def _task_key(record: Record) -> object:
    """JSON-MIN repeats a task, under its id, for each of its annotations. Other records equal no other."""
    return ("task", record["id"]) if "annotation_id" in record and record.get("id") is not None else object()


def _warn_of_several(count: int, place: Place) -> None:
    place.warn("several annotations", f"the task has {count} annotations, and the latest is read.")


def _full_task(record: Record, place: Place) -> Task:
    data = record["data"]
    annotation = _annotation(record, place)
    results = None
    links = []
    if annotation is not None:
        records = take(annotation, "result", list, [])
        every_result = map(_result, records)
        # A result without offsets is a relation, or a choice about the whole text.
        results = [result for result in every_result if "start" in result.value]
        links = links_of(records, place)
    return Task(place, name(data, "id") or name(record, "id"), data, results, links)


def _result(record: Any) -> Result:
    return Result(
        value=take(record, "value", dict, {}),
        tag=name(record, "from_name") or "",
        target=name(record, "to_name"),
        region=name(record, "id"),
        score=take(record, "score", float, None),
    )


def _annotation(record: Record, place: Place) -> Record | None:
    key = next((key for key in _ANNOTATION_KEYS if key in record), None)
    if key is None:
        # A file to import. In an export, a model's guesses must not pass for annotations.
        predictions = take(record, "predictions", list[dict], [])
        if predictions:
            place.warn("predictions read", "the task has no annotations, so its predictions are read.")
        return predictions[-1] if predictions else None
    done = [one for one in take(record, key, list[dict], []) if not _is_withdrawn(one)]
    done = [one for one in done if one.get("ground_truth")] or done
    if not done:
        place.warn("task not annotated", "no annotation of the task stands, so it is read as unannotated.")
        return None
    if len(done) > 1:
        _warn_of_several(len(done), place)
    return max(reversed(done), key=_time_made)


def _is_withdrawn(annotation: Record) -> bool:
    """Whether the annotator skipped the task, or a reviewer's latest word is to reject the annotation."""
    if annotation.get("was_cancelled") or annotation.get("skipped"):
        return True
    if last_action := annotation.get("last_action"):
        return last_action in ("skipped", "rejected")
    reviews = take(annotation, "reviews", list, [])
    verdicts = [review for review in reviews if isinstance(review, dict)]
    return bool(verdicts) and max(reversed(verdicts), key=_time_made).get("accepted") is False


def _time_made(record: Record) -> str:
    """Exports list annotations in either order. Their times are written so that they sort as text."""
    return str(record.get("created_at") or "")


def _minimal_task(record: Record, place: Place) -> Task:
    regions = _region_lists(record, (*_LABEL_KEYS, *ANSWER_KEYS))
    results = [Result(value, tag) for tag in regions for value in take(record, tag, list[dict])]
    data = {key: value for key, value in record.items() if key not in regions and key not in _BOOKKEEPING}
    # A task that nobody annotated has the key too, with nothing in it.
    annotated = bool(results) or record.get("annotation_id") not in (None, "")
    annotated = annotated and not record.get("was_cancelled")
    return Task(place, name(record, "id"), data, results if annotated else None)


def _region_lists(record: Record, answer_keys: tuple[str, ...]) -> list[str]:
    """In JSON-MIN, the regions lie under the name of the tag that was used on them."""
    return [
        key
        for key, value in record.items()
        if isinstance(value, list) and any(objects_with(value, "start", answer) for answer in answer_keys)
    ]
