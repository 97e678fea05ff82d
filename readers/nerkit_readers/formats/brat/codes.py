"""The files in CADEC's ``meddra`` and ``sct`` folders. They look like brat, with codes in place of labels."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nerkit import Document
from nerkit.data import DataError, DataFile, Mention, Place, TagScheme, locate
from nerkit_readers.formats.brat.standoff import fragments_in, read_mentions

_START = re.compile(r"(?im)^ *TT\d+[\s|]+(\d{6}|concept.?less)")
_OFFSETS = r"(?<![^\s|])(\d{1,5} +\d{1,5}(?: *; *\d{1,5} +\d{1,5})*)"
# The id, the codes, the offsets and the quoted text. A tab after the offsets is the surer sign of them, since
# a concept's name may hold numbers too.
_AFTER_OFFSETS = (r"[ |]*\t", r"(?:\s\s+(?![\s;])|\s(?![\s\d;])|$)")
_LINES = [re.compile(rf"T(T\d+)\s(.*?){_OFFSETS}{end}(.*)") for end in _AFTER_OFFSETS]
_CODE = re.compile(r"(?i)(?:^|[|+/,]|\bor\b|(?<=\d{6})\s)\s*(\d{6,18})\b")
_CONCEPT_LESS = re.compile(r"(?i)concept.?less")


def holds_codes(file: DataFile) -> bool:
    return bool(_START.search(file.head(1000)))


def read_coded(text: DataFile, codes: DataFile, original: DataFile | None) -> Document:
    """The entities of ``original``, with the concepts that ``codes`` gives them.

    Without ``original``, which alone has the labels, the entities are the lines of ``codes``.
    """
    content = text.text()
    if original:
        labelled = read_mentions([original])
        for id, coded in _coded_mentions(codes):
            _give_concepts(id, coded, labelled)
        mentions = list(labelled.values())
    else:
        message = f"../original/{codes.path.name} is missing, so each label is {TagScheme.UNNAMED}."
        codes.at().warn("no label", message)
        mentions = [mention for _, mention in _coded_mentions(codes)]
    # A few of CADEC's quotes differ from the text, and the benchmark goes by the offsets.
    return Document(content, locate(content, mentions, offsets_stand=True), text.name)


def _coded_mentions(file: DataFile) -> Iterator[tuple[str, Mention]]:
    """Each line's mention, after the id that it has in ``original``: T1 for TT1."""
    try:
        lines = list(file.lines())
    except DataError:
        # Some of the files are Latin-1 and the rest UTF-8, so no one option could name their encoding.
        lines = list(DataFile(file.path, encoding="latin-1").lines())
    for number, line in lines:
        if not line.strip() or line.startswith("#"):
            continue
        found = _LINES[0].fullmatch(line.strip()) or _LINES[1].fullmatch(line.strip())
        with file.at(number) as place:
            if not found:
                raise _not_a_line(line, place)
            meta = _concepts(found[2].strip())
            if not meta["concepts"] and not _CONCEPT_LESS.search(found[2]):
                raise _not_a_line(line, place)
            yield found[1], Mention(TagScheme.UNNAMED, fragments_in(found[3]), place, found[4].strip(), meta)


def _not_a_line(line: str, place: Place) -> DataError:
    example = "'TT1<tab>CODE | Name | START END<tab>text', where CODE is a number or CONCEPT_LESS"
    return DataError(f"{line[:60]!r} is not a line of codes. Such a line is {example}.", place)


def _concepts(field: str) -> dict[str, Any]:
    """The meta for a field such as ``10000001/10000002`` or ``20000001 | Name | + 20000002 | Other |``."""
    _, *codes_and_names = _CODE.split(field)
    meta: dict[str, Any] = {"concepts": list(dict.fromkeys(codes_and_names[::2]))}
    name = codes_and_names[1].strip(" \t|").partition("|")[0].strip() if codes_and_names else ""
    if name and not _CONCEPT_LESS.search(name):
        meta["concept_name"] = name
    return meta


def _give_concepts(id: str, coded: Mention, labelled: Mapping[str, Mention]) -> None:
    """Find the entity at the same offsets, or else the one with the same id if the two overlap."""
    namesake = [labelled[id]] if id in labelled else []
    fragments = sorted(coded.fragments)
    partners = [one for one in [*namesake, *labelled.values()] if sorted(one.fragments) == fragments]
    partners += [one for one in namesake if _overlap(one, coded)]
    if not partners:
        coded.place.warn("code left out", "no entity in the folder 'original' has these offsets.")
        return
    meta = partners[0].meta
    earlier = meta.get("concepts")
    if earlier:
        meta["concepts"] = list(dict.fromkeys(earlier + coded.meta["concepts"]))
    else:
        meta.update(coded.meta)


def _overlap(one: Mention, other: Mention) -> bool:
    return any(
        start < stop and begin < end for start, end in one.fragments for begin, stop in other.fragments
    )
