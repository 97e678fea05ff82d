"""The lines of brat's annotation files."""

import re
from collections.abc import Sequence

from nerkit import Document
from nerkit.data import DataError, DataFile, Mention, OffsetUnit, Place, locate
from nerkit_readers.formats.brat.statements import Keep, attach, keep_usual

# The id, the label, the fragments, and the quoted text after a tab or after spaces.
_ENTITY = re.compile(r"(T\S*)[ \t]+([^\t]+?) +(\d+ +\d+(?: *; *\d+ +\d+)*)(?: *\t(.*)| +(?![\d;])(.*))? *")
_ENTITY_START = re.compile(r"T\d*\t|T\d+ ")
_OTHER = re.compile(r"(?:[EARNM#][\w-]*|\*)(?:\t|(?<=[\d*#]) )")
_LAYOUT_LABELS = ("Title", "Paragraph")
_LAYOUT_COVERS = 0.9


def read_pair(
    text: DataFile,
    annotations: Sequence[DataFile],
    unit: OffsetUnit | None = None,
    keep_layout: bool = False,
    offsets_stand: bool = False,
    keep: Keep = keep_usual,
) -> Document:
    """The document of a text and its annotation files. With none of those, it is unannotated."""
    content = text.text()
    if not annotations:
        text.at().warn("no annotation file", "there is no .ann file for it, so it is read as unannotated.")
        return Document(content, id=text.name)
    mentions = list(read_mentions(annotations, keep).values())
    if not keep_layout:
        mentions = _without_layout(mentions, content, annotations)
    return Document(content, locate(content, mentions, unit, offsets_stand=offsets_stand), text.name)


def read_mentions(annotations: Sequence[DataFile], keep: Keep = keep_usual) -> dict[str, Mention]:
    """The entities of one text's annotation files, by their ids."""
    by_id: dict[str, Mention] = {}
    other_lines: list[str] = []
    for file in annotations:
        other_lines += _read_entities(file, by_id)
    attach(other_lines, by_id, keep)
    return by_id


def fragments_in(offsets: str) -> list[tuple[int, int]]:
    """The fragments of ``0 6;16 22``."""
    numbers = [int(number) for number in re.findall(r"\d+", offsets)]
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _read_entities(file: DataFile, by_id: dict[str, Mention]) -> list[str]:
    """Add the file's entities to ``by_id``, and return its other lines."""
    other_lines = []
    latest = None
    for number, line in file.lines():
        if found := _ENTITY.fullmatch(line.lstrip(" ")):
            latest = _mention(found, file.at(number))
            id = found[1]
            by_id[f"{id} {file}:{number}" if id in by_id else id] = latest
        elif _OTHER.match(line):
            other_lines.append(line)
            latest = None
        elif latest and _continues_quote(line, latest):
            latest.quote = f"{latest.quote} {line.strip()}"
        elif line.strip():
            raise DataError(
                f"{line[:60]!r} is not a brat line. An entity is 'T1<tab>LABEL START END<tab>text'.",
                file.at(number),
            )
    return other_lines


def _mention(found: re.Match[str], place: Place) -> Mention:
    quote = found[4] or found[5] or ""
    return Mention(found[2], fragments_in(found[3]), place, quote.strip())


def _continues_quote(line: str, mention: Mention) -> bool:
    """Some tools copy an entity's line breaks into its quoted text."""
    is_plain = bool(line.strip()) and not _ENTITY_START.match(line) and "\t" not in line.strip()
    return is_plain and len(mention.quote or "") < _length(mention)


def _length(mention: Mention) -> int:
    return sum(end - start for start, end in mention.fragments)


def _without_layout(mentions: list[Mention], text: str, files: Sequence[DataFile]) -> list[Mention]:
    """Leave out the titles and paragraphs that divide up the whole text. A job's ``Title`` is an entity."""
    layout = [mention for mention in mentions if mention.label in _LAYOUT_LABELS]
    is_bionlp = any(file.suffix == ".a1" for file in files) or any(m.label == "Paragraph" for m in layout)
    if not (
        layout and is_bionlp and sum(map(_length, layout)) >= _LAYOUT_COVERS * len(" ".join(text.split()))
    ):
        return mentions
    layout[0].place.warn(
        "layout left out",
        f"{len(layout)} Title and Paragraph line(s) mark the text's layout, and are not read as entities. "
        "To keep them, add --option keep_layout=true.",
    )
    return [mention for mention in mentions if mention.label not in _LAYOUT_LABELS]
