"""MedCATtrainer's export: projects, their documents, and each suggested link with the verdict on it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from overrides import override

from nerkit import Coverage, DatasetReader, Document
from nerkit.data import (
    DataError,
    DataFile,
    Mention,
    OffsetUnit,
    Place,
    Sample,
    TagScheme,
    concept_ids,
    locate,
    option_for,
    take,
)
from nerkit_readers.formats.fields import CharacterJsonReader, name

Record = dict[str, Any]

_PROJECTS = re.compile(r'[\s\[]*\{\s*"projects"\s*:\s*\[')
# A project's list of concepts may be so long that its documents come after the sample's end.
_PROJECT_KEY = re.compile(r'"(documents|cuis)"\s*:')
_REJECTIONS = ("deleted", "killed", "irrelevant")


@DatasetReader.register("medcattrainer")
@dataclass(eq=False)
class MedcatTrainerReader(CharacterJsonReader):
    """MedCATtrainer's export with text. Accepted links are entities, and meta-annotations their attributes.

    Unvalidated suggestions are unannotated text. Where projects share a text, ``project`` must choose one.

    Args:
        label: The label of every entity, since the export has only concepts.
        project: The name or id of the one project to read.
    """

    offsets: OffsetUnit | None = None
    label: str = TagScheme.UNNAMED
    project: str | int | None = None

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        if _PROJECTS.match(sample.text) and _PROJECT_KEY.search(sample.text):
            return True
        return any(isinstance(one, dict) and "documents" in one for one in sample.members("projects"))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        # The annotations of one text may differ between projects, so each text's first project is noted.
        first_readers: dict[str, Record] = {}
        for place, project in self._projects(file):
            records: list[Record] = []
            with place:
                records = take(project, "documents", list[dict])
            for number, record in enumerate(records, 1):
                with Place(f"{file}, project {_title(project)[:60]!r}", number, "document") as inner:
                    document = self._document(record, _title(project), inner)
                    first = first_readers.setdefault(document.text, project)
                    if first is not project and self.purpose != "tagging":
                        raise _annotated_twice(first, project)
                    yield document

    def _projects(self, file: DataFile) -> list[tuple[Place, Record]]:
        projects = list(file.records(under="projects"))
        if self.project is None:
            return projects
        chosen = [(place, one) for place, one in projects if str(self.project) in (_title(one), _id(one))]
        if not chosen:
            choices = option_for("project", *(_title(one) for _, one in projects))
            raise DataError(f"it has no project '{self.project}'. Choose one with {choices}.")
        return chosen

    def _document(self, record: Record, project_title: str, place: Place) -> Document:
        if "text" not in record:
            raise ValueError("it has no text. Download the project from MedCATtrainer again, with text")
        text = take(record, "text", str)
        accepted = []
        unchecked = []
        for annotation in _members(record, "annotations"):
            if any(map(annotation.get, _REJECTIONS)):
                continue
            # Choosing an alternative replaces the suggested concept, and need not set 'correct'.
            is_own_choice = annotation.get("manually_created") or annotation.get("alternative")
            if not (is_own_choice or annotation.get("validated", True)):
                unchecked.append(self._mention(annotation, place))
            elif is_own_choice or annotation.get("correct", True):
                accepted.append(self._mention(annotation, place))
        entities = locate(text, accepted + unchecked, self.offsets)
        coverage = None
        if unchecked:
            message = (
                f"{len(unchecked)} suggestion(s) were never validated. Their text counts as unannotated."
            )
            place.warn("not validated", message)
            gaps = [(entity.start, entity.end) for entity in entities[len(accepted) :]]
            coverage = Coverage(stretches=list(_around(gaps, len(text))))
        id = name(record, "name") or name(record, "id")
        meta = {"project": project_title} if project_title else {}
        return Document(text, entities[: len(accepted)], id, meta=meta, annotated_only=coverage)

    def _mention(self, annotation: Record, place: Place) -> Mention:
        span = take(annotation, "start", int), take(annotation, "end", int)
        mention = Mention(self.label, [span], place, name(annotation, "value"))
        if concept := name(annotation, "cui"):
            mention.meta["concepts"] = concept_ids(concept)
        tasks = _members(annotation, "meta_anns") if annotation.get("meta_anns") else []
        answers = {take(one, "name", str): one.get("value") for one in tasks if one.get("validated", True)}
        if answers:
            mention.meta["attributes"] = answers
        if comment := name(annotation, "comment"):
            mention.meta["notes"] = [comment]
        return mention


def _id(project: Record) -> str:
    return str(project.get("id", ""))


def _title(project: Record) -> str:
    return str(project.get("name") or _id(project))


def _annotated_twice(first: Record, second: Record) -> DataError:
    named_by = _id if _title(first) == _title(second) else _title
    choices = option_for("project", named_by(first), named_by(second))
    return DataError(
        f"another project annotates the same text, perhaps differently. Choose one with {choices}."
    )


def _members(record: Record, key: str) -> list[Record]:
    """A list of objects, which some releases write as an object with a key for each."""
    members = record.get(key)
    return list(take({key: list(members.values())} if isinstance(members, dict) else record, key, list[dict]))


def _around(gaps: list[tuple[int, int]], length: int) -> Iterator[tuple[int, int]]:
    """The stretches of a text that lie outside all of ``gaps``."""
    position = 0
    for start, end in [*sorted(gaps), (length, length)]:
        if position < start:
            yield position, start
        position = max(position, end)
