"""A line of tokens, perhaps one of POS tags, a line of entities, and a blank line.

The two formats of this shape differ in whether an end is inclusive.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, FileReader, Mention, Place, Sample, from_tokens

_ENTITY = re.compile(r"(\d{1,9}(?:[,+] ?\d{1,9})+) +([^\s|]+)")
_ENTITY_START = re.compile(r"\d+, ?\d+(?:[,+] ?\d+)* +[^\s|]+ *(?:\||$)")
_WORD = re.compile(r"[^ \t]+")
_TAGS = re.compile(r"[^a-z\d]+")
_NOT_TAG = re.compile(r"[a-z]{3}")


@dataclass
class _Record:
    tokens: list[str]
    pos: list[str] | None = None
    entities: list[tuple[str, str]] = field(default_factory=list)


def _parse(lines: list[str]) -> _Record:
    record, rest = _Record(_WORD.findall(lines[0])), [line.strip(" \t") for line in lines[1:]]
    if len(rest) > 2:
        raise ValueError(f"a sentence has {len(lines)} lines. Put a blank line after its entities")
    if rest and (len(rest) == 2 or _ENTITY_START.match(rest[-1])):
        for part in filter(None, map(str.strip, rest.pop().split("|"))):
            if not (found := _ENTITY.fullmatch(part)):
                raise ValueError(f"{part[:60]!r} is not an entity such as '3,5 LABEL'")
            record.entities.append((found[1], found[2]))
    if rest:
        record.pos = _WORD.findall(rest[0])
        if len(record.pos) != len(record.tokens) and not _TAGS.fullmatch(rest[0]):
            raise ValueError(
                f"{rest[0][:60]!r} is neither entities such as '3,5 LABEL' nor {len(record.tokens)} POS tags"
            )
    return record


def _pairs(offsets: str) -> list[tuple[int, int]]:
    numbers = [int(number) for number in re.split("[,+]", offsets)]
    if len(numbers) % 2:
        raise ValueError(f"the offsets {offsets[:60]} are not pairs of a start and an end")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _readings(lines: Iterable[str]) -> set[str]:
    """The formats that could have written these lines."""
    blocks = re.split(r"\n\n+", "\n".join(line.strip(" \t") for line in lines).strip("\n"))
    records, proven = [], set()
    for block in blocks:
        try:
            record = _parse(block.split("\n"))
            spans = [(offsets, _pairs(offsets)) for offsets, _ in record.entities]
        except ValueError:
            continue
        records.append(record)
        if record.pos and not _NOT_TAG.search(" ".join(record.pos)):
            proven.add("statnlp")
        for offsets, pairs in spans:
            if "+" in offsets or any(end == len(record.tokens) for _, end in pairs):
                proven.add("statnlp")
            if any(start == end for start, end in pairs) or (
                "+" not in offsets and len(pairs) > 1 and pairs[1][0] > pairs[0][1]
            ):
                proven.add("dai")
    if len(records) * 2 < len(blocks) or not any(record.entities for record in records):
        return set()
    return proven or {"statnlp", "dai"}


class _InlineReader(FileReader):
    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for block in file.blocks():
            with file.at(block[0][0]):
                record, place = _parse([line for _, line in block]), file.at(block[-1][0])
                mentions = [self.mention(offsets, label, place) for offsets, label in record.entities]
                if record.pos and len(record.pos) != len(record.tokens):
                    counts = f"{len(record.pos)} POS tags for {len(record.tokens)} tokens"
                    file.at(block[1][0]).warn("POS tags left out", f"there are {counts}, so none is read.")
                    record.pos = None
                yield from_tokens([record.tokens], mentions, pos=record.pos)

    def mention(self, offsets: str, label: str, place: Place) -> Mention:
        raise NotImplementedError


@DatasetReader.register("statnlp")
class StatnlpReader(_InlineReader):
    """Tokens, perhaps POS, then entities such as ``6,9 protein`` with the end exclusive."""

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return "statnlp" in _readings(sample.lines)

    @override
    def mention(self, offsets: str, label: str, place: Place) -> Mention:
        pairs, meta = _pairs(offsets), {}
        if "+" not in offsets and len(pairs) > 1:
            (start, end), head = pairs[0], pairs.pop()
            if len(pairs) > 1 or not start <= head[0] < head[1] <= end:
                raise ValueError(
                    f"{offsets[:60]} is not a span and its head. If these are fragments, use --format dai"
                )
            meta["head_tokens"] = list(head)
        return Mention(label.removeprefix("G#"), pairs, place, meta=meta)


@DatasetReader.register("dai")
class DaiReader(_InlineReader):
    """Tokens, then entities such as ``3,3,7,8 ADR``: a pair for each fragment, with the end inclusive."""

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        return "dai" in _readings(sample.lines)

    @override
    def mention(self, offsets: str, label: str, place: Place) -> Mention:
        return Mention(label, [(start, last + 1) for start, last in _pairs(offsets)], place)
