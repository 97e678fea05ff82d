import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from overrides import override

from nerkit.data.document import Document, Entity, Span, covered_text
from nerkit.data.entity_meta import concepts_of
from nerkit.data.writers.base import DatasetWriter

logger = logging.getLogger(__name__)

_BREAK = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_LINE = re.compile(rf"\S(?:[^{_BREAK}]*\S)?")
# What leaves the folder, hides a file, or is no file name on Windows.
_UNSAFE = re.compile(r"(?i)[^\w .,()+=@-]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))|^$")
_LONGEST_NAME = 200
_DEEPEST = 8


@DatasetWriter.register("brat")
class BratWriter(DatasetWriter):
    """A folder of brat ``.txt`` and ``.ann`` files, named after the documents' ids."""

    folder = True

    @override
    def cannot_hold(self, document: Document) -> dict[Entity, str]:
        unfit = {}
        for entity in document.entities or ():
            if entity.label.split() != [entity.label]:
                unfit[entity] = "with white space in the label"
            elif not entity.text.strip():
                unfit[entity] = "only white space"
        return unfit

    @override
    def write_folder(self, documents: Iterable[Document], folder: Path) -> None:
        renamed = 0
        clashes: Counter[str] = Counter()
        for number, document in enumerate(documents, 1):
            name = wanted = f"{number:06}" if document.id is None else _file_name(document.id)
            while any((folder / f"{name}{suffix}").exists() for suffix in (".txt", ".ann")):
                clashes[wanted] += 1
                name = f"{wanted}-{clashes[wanted] + 1}"
            renamed += document.id not in (None, name)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            # A reader takes the first U+FEFF for a byte-order mark.
            mark = "\ufeff" if document.text.startswith("\ufeff") else ""
            (folder / f"{name}.txt").write_bytes((mark + document.text).encode())
            if document.entities is not None:
                (folder / f"{name}.ann").write_bytes("".join(_lines(document)).encode())
        if renamed:
            logger.warning(
                "%s documents were renamed: their ids repeat or are not file names.", f"{renamed:,}"
            )


def _file_name(id: str) -> str:
    """Slashes make subfolders, but never one that could clash with a document's file."""
    *folders, name = (
        _UNSAFE.sub("_", part.encode(errors="replace")[:_LONGEST_NAME].decode(errors="ignore"))
        for part in id.split("/", _DEEPEST)
    )
    return "/".join([*(re.sub(r"(?i)\.(txt|ann)$", r"_\1", part) for part in folders), name])


def _lines(document: Document) -> Iterator[str]:
    numbers: Counter[str] = Counter()
    for number, entity in enumerate(document.entities or (), 1):
        spans = _single_lines(document.text, entity)
        offsets = ";".join(f"{start} {end}" for start, end in spans)
        quote = covered_text(document.text, spans)
        yield f"T{number}\t{entity.label} {offsets}\t{quote}\n"
        for kind, line in _remarks(entity, f"T{number}"):
            numbers[kind] += 1
            yield f"{kind}{numbers[kind]}\t{line}\n"


def _single_lines(text: str, entity: Entity) -> list[Span]:
    """brat draws no fragment across a line break."""
    return [found.span() for start, end in entity.fragments for found in _LINE.finditer(text, start, end)]


def _remarks(entity: Entity, target: str) -> Iterator[tuple[str, str]]:
    attributes, notes = entity.meta.get("attributes"), entity.meta.get("notes")
    for name, given in attributes.items() if isinstance(attributes, dict) else ():
        # Some annotation tools keep a single choice in a list.
        value = given[0] if isinstance(given, list) and len(given) == 1 else given
        if value is True:
            yield "A", f"{_word(name)} {target}"
        elif value is not False and isinstance(value, str | int | float):
            yield "A", f"{_word(name)} {target} {_word(value)}"
    for concept, name in _references(entity):
        # brat wants the name of a database before the id.
        yield "N", f"Reference {target} {concept if ':' in concept else f'concept:{concept}'}\t{name}"
    for note in notes if isinstance(notes, list) else ():
        yield "#", f"AnnotatorNotes {target}\t{' '.join(str(note).split())}"


def _references(entity: Entity) -> list[tuple[str, str]]:
    """The id and the text of each reference."""
    concepts = concepts_of(entity)
    if not concepts:
        # With no reference, it would be read back as an entity that nobody has linked.
        return [] if concepts is None else [("NIL", "no concept")]
    answer, *others = map(_word, concepts)
    name = " ".join(str(entity.meta.get("concept_name") or "").split())
    # A linker's other ids are only its next best, and a reference would say that they are right.
    is_linkers = "concept_score" in entity.meta
    return [(answer, name or answer), *((other, other) for other in others if not is_linkers)]


def _word(value: object) -> str:
    return "_".join(str(value).split()) or "_"
