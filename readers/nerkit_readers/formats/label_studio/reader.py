"""Label Studio's tasks as documents: one for each field of a task that is annotated."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, OffsetUnit, Sample, locate, option_for, take, take_meta
from nerkit_readers.formats.fields import CharacterJsonReader
from nerkit_readers.formats.label_studio.regions import Result, mentions_of
from nerkit_readers.formats.label_studio.tasks import Task, is_task, read_tasks

_SAMPLED_TASKS = 100
_STORED_FILE = re.compile(r"(/data/(upload|local-files)/|(s3|gs|azure-blob)://).*")
_WEB_ADDRESS = re.compile(r"https?://\S+")


@DatasetReader.register("label_studio")
class LabelStudioReader(CharacterJsonReader):
    """Label Studio's JSON and JSON-MIN exports, and its tasks with predictions.

    It reads a task's ground truth or else its latest annotation, and predictions only from a file made for
    import. A task that was skipped, or has only drafts or rejected annotations, is unannotated. Each
    annotated field is a document. A taxonomy's path serves as a label (``Drug/NSAID``), and a region's
    choices and ratings go to ``attributes``.

    Regions with one label that the relation ``nerkit:next_fragment`` links are a discontinuous entity. Export
    those as JSON, since JSON-MIN has no relations. Texts given by address, and ``HyperText`` and
    ``Paragraphs`` tags, are refused.

    Args:
        text_key: The field of a task that holds the text. By default each field that regions are marked
            in, or else ``text``, or the only one there is.
    """

    def __init__(self, text_key: str | None = None, offsets: OffsetUnit | None = None) -> None:
        super().__init__(offsets)
        self.text_key = text_key

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return any(map(is_task, sample.records))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        tasks = read_tasks(file)
        # A task without regions does not say which of its fields were shown, so its neighbours do.
        head = list(itertools.islice(tasks, _SAMPLED_TASKS))
        fields = _fields_of_tags(head, self.text_key)
        for task in itertools.chain(head, tasks):
            if any(_tag(result) not in fields for result in task.results or ()):
                fields = _fields_of_tags([task], self.text_key) | fields
            with task.place:
                yield from self._documents(task, fields)

    def _documents(self, task: Task, fields: dict[str, str | None]) -> list[Document]:
        by_field: dict[str, list[Result]] = {key: [] for key in fields.values() if key in task.texts}
        for result in task.results or ():
            by_field.setdefault(fields[_tag(result)] or self._default_field(task), []).append(result)
        if self.text_key:
            chosen = by_field.pop(self.text_key, [])
            for key in filter(by_field.get, by_field):
                task.place.warn(
                    "regions left out",
                    f"the regions in '{key}' are left out, since another field was chosen.",
                )
            by_field = {self.text_key: chosen}
        by_field = by_field or {self._default_field(task): []}

        documents = []
        for key, results in by_field.items():
            text = take(task.data, key, str)
            _check_is_text(text, key, results)
            entities = None
            if task.results is not None:
                entities = locate(text, mentions_of(results, task.links, text, task.place), self.offsets)
            id = f"{task.id}:{key}" if task.id is not None and len(by_field) > 1 else task.id
            documents.append(Document(text, entities, id, meta=take_meta(task.data, {"id", *by_field})))
        return documents

    def _default_field(self, task: Task) -> str:
        if self.text_key or "text" in task.data:
            return self.text_key or "text"
        if len(task.texts) != 1:
            if not task.texts:
                raise ValueError("none of the task's fields holds a text")
            raise ValueError(f"the task has no 'text'. Choose with {option_for('text_key', *task.texts)}")
        return next(iter(task.texts))


def _tag(result: Result) -> str:
    return result.target or result.tag


def _fields_of_tags(tasks: Sequence[Task], text_key: str | None) -> dict[str, str | None]:
    """The field that each tag of the project shows, or None where the tasks do not tell.

    A tag is usually named after its field, but need not be: ``<Text name="text" value="$body">``. So the
    field in which most of its regions' quoted texts are found comes first, and then the name decides.
    """
    quotes_found: dict[str, Counter[str]] = defaultdict(Counter)
    for task in tasks:
        for result in task.results or ():
            quote = result.quote
            found = {key: _holds(text, quote, result) if quote else 0 for key, text in task.texts.items()}
            if result.target and result.target in task.data:
                # A null there is an error, and no cause to look elsewhere.
                found.setdefault(result.target, 0)
            quotes_found[_tag(result)].update(found)
    fields = {}
    for tag, counts in quotes_found.items():
        best = [key for key, count in counts.items() if count == max(counts.values())]
        preferred = [key for key in (tag, text_key, "text") if key in best]
        is_proven = len(best) == 1 and counts[best[0]] > 0
        fields[tag] = preferred[0] if preferred else best[0] if is_proven else None
    return fields


def _holds(text: str, quote: str, result: Result) -> int:
    """2 if the quote is at the region's offsets, and 1 if it is elsewhere, as when they count other units."""
    start = result.value.get("start")
    return (quote in text) + (
        isinstance(start, int) and 0 <= start < len(text) and text.startswith(quote, start)
    )


def _check_is_text(text: str, key: str, results: Sequence[Result]) -> None:
    """With ``valueType="url"``, the export holds where the text is, and offsets into a text that it lacks."""
    is_quoted = any(result.quote and result.quote in text for result in results)
    # A post may be nothing but a link, so a web address is suspect only with regions that are not in it.
    is_address = _STORED_FILE.fullmatch(text) or (results and _WEB_ADDRESS.fullmatch(text))
    if is_address and not is_quoted:
        raise ValueError(
            f"the task's '{key}' holds the path {text[:80]!r}, not the text. "
            "Replace each path in the export with the content of its file"
        )
