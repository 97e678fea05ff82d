import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, Mention, Place, Sample, concept_ids, locate
from nerkit_readers.formats.fields import CharacterReader

_LABEL = "Disease_Disorder"
_LINE_2013 = re.compile(r"([^|\s]+)\|\|([^|]+)\|\|([^|]*)((?:\|\|\d+\|\|\d+)+)\|*")
_LINE_2014 = re.compile(r"([^|\s]+)\|(\d+-\d+(?:, ?\d+-\d+)*)(?:\|(.*))?")
_ANNOTATED = re.compile(r"\s*[^|\s]+\.te?xt(\|\|[^|\n]+\|\|[^|\n]*\|\|\d|\|\d+-\d)")
_ENDINGS = re.compile(r"(?i)(\.(pipe|txt|text|gz))+$")


@DatasetReader.register("share")
class ShareReader(CharacterReader):
    """ShARe/CLEF 2013 and 2014: reports, and pipe-separated lines that name a report and offsets in it.

    Give a folder that holds both, in any layout.

    Args:
        offsets: What offsets count. By default, code points.
    """

    suffixes = (".txt", ".pipe")
    companions = (".txt", ".text")

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return bool(_ANNOTATED.match(sample.text))

    @override
    def read_files(self, files: Sequence[DataFile]) -> Iterator[Document]:
        reports, annotations = _sort_files(files)
        for name, report in sorted(reports.items()):
            with report.at() as place:
                text = report.text()
                if name in annotations:
                    mentions = [_mention(*placed_line) for placed_line in annotations[name]]
                    yield Document(text, locate(text, mentions, self.offsets), name)
                else:
                    place.warn("no annotation file", "no file annotates it, so it is read as unannotated.")
                    yield Document(text, id=name)


def _sort_files(files: Sequence[DataFile]) -> tuple[dict[str, DataFile], dict[str, list[tuple[str, Place]]]]:
    """The reports by name, and for each one that is annotated, the lines about it with their places."""
    reports: dict[str, DataFile] = {}
    annotations: dict[str, list[tuple[str, Place]]] = defaultdict(list)
    first_named_in: dict[str, DataFile] = {}
    for file in files:
        with file.at():
            head, name = file.head(1000), _name(file.path.name)
            if not head.strip():
                first_named_in.setdefault(name, file)  # A report in which nothing was found.
            elif _ANNOTATED.match(head) or ".pipe" in file.path.suffixes:
                lines = [(line.strip(), file.at(number)) for number, line in file.lines() if line.strip()]
                for line, place in lines:
                    name = _name(line.split("|")[0])
                    first_named_in.setdefault(name, file)
                    annotations[name].append((line, place))
            elif reports.setdefault(name, file).text() != file.text():
                raise DataError(f"{reports[name]} has the same name and another text. Keep one of them.")
    for name, file in first_named_in.items():
        if name not in reports:
            with file.at():
                beside = [file.near(f"{name}{suffix}") for suffix in (".txt", ".TXT", ".text")]
                found = [report for report in beside if report and report.path.name != file.path.name]
                if not found:
                    raise DataError(f"the report {name[:80]!r} is missing. Give a folder that also holds it.")
                reports[name] = found[0]
    return reports, {name: annotations[name] for name in first_named_in}


def _name(path: str) -> str:
    return _ENDINGS.sub("", PurePosixPath(path.strip()).name)


def _mention(line: str, place: Place) -> Mention:
    meta: dict[str, Any] = {}
    if found := _LINE_2013.fullmatch(line):
        label, concept, offsets = found[2], found[3], found[4]
    elif found := _LINE_2014.fullmatch(line):
        concept, *slots = (found[3] or "").split("|")
        label, offsets = _LABEL, found[2]
        if slots:
            meta["slots"] = slots
            # Each slot is a value and then the offsets of its cue. The first says whether it is denied.
            if slots[0].strip().lower() == "yes":
                meta["attributes"] = {"negated": True}
    else:
        raise DataError(
            f"{line[:80]!r} is neither 'file||label||concept||start||end' nor 'file|start-end|concept'.",
            place,
        )
    if concept.strip():
        meta["concepts"] = concept_ids(concept)
    numbers = map(int, re.findall(r"\d+", offsets))
    return Mention(label, list(zip(numbers, numbers, strict=True)), place, meta=meta)
