import itertools
import re
from collections.abc import Iterator
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, Evidence, Mention, Place, Sample, concept_ids, locate
from nerkit_readers.formats.fields import CharacterReader

_PASSAGE = re.compile(r"([^\s|]+)\|([ta])\|(.*)", re.DOTALL)
_OFFSET = re.compile(r" *-?\d+ *")


@DatasetReader.register("pubtator")
class PubTatorReader(CharacterReader):
    """PubTator: ``ID|t|title``, ``ID|a|abstract``, then a line of tab-separated fields for each entity."""

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        lines = sample.text.lstrip().split("\n", 10)[:10]
        ids = [found[1] for found in map(_PASSAGE.match, lines) if found and found[2] == "t"]
        if not ids:
            return Evidence.NONE
        # One title is little. A PubMed id, a second title or a second line with its id settles it.
        continued = any(line.startswith((f"{ids[0]}|a|", f"{ids[0]}\t")) for line in lines)
        return Evidence.CONTENT if continued or len(ids) > 1 or ids[0].isdigit() else Evidence.POSSIBLE

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        titles = 0

        def titles_so_far(line: tuple[int, str]) -> int:
            nonlocal titles
            found = _PASSAGE.match(line[1])
            titles += bool(found and found[2] == "t")
            return titles

        # Titles, because the blank lines between documents are often missing or doubled.
        filled = (line for line in file.lines() if line[1].strip() and not line[1].startswith("# "))
        for _, group in itertools.groupby(filled, titles_so_far):
            lines = [(file.at(number), line) for number, line in group]
            with lines[0][0]:
                yield self._document(lines)

    def _document(self, lines: list[tuple[Place, str]]) -> Document:
        title = _PASSAGE.match(lines[0][1])
        if not title or title[2] != "t":
            raise ValueError(f"a document starts with 'ID|t|title', not {lines[0][1][:60]!r}")
        id = title[1]
        passages = []
        mentions = []
        for place, line in lines:
            passage = _PASSAGE.match(line)
            fields = line.rstrip("\t ").split("\t")
            if passage and passage[1] == id:
                passages.append(passage[3].rstrip("\t"))
            elif fields[0] == id and len(fields) >= 5 and all(map(_OFFSET.fullmatch, fields[1:3])):
                mentions.append(_mention(fields, place))
            elif fields[0] != id or len(fields) < 4 or _OFFSET.search(fields[1][:1]):  # Else a relation.
                raise DataError(
                    f"{line[:60]!r} is not a line of document {id}. An entity is the id, start, end, text "
                    "and label, with tabs between them.",
                    place,
                )
        text = "\n".join(passages)
        return Document(text, locate(text, mentions, self.offsets), id)


def _mention(fields: list[str], place: Place) -> Mention:
    meta: dict[str, Any] = {}
    concepts, parts, *_ = (field.strip() for field in [*fields[5:], "", ""])
    if concepts:
        meta["concepts"] = concept_ids(concepts)
    if parts not in ("", "-", "-1"):
        meta["parts"] = parts.split("|")
    return Mention(fields[4].strip(), [(int(fields[1]), int(fields[2]))], place, fields[3], meta)
