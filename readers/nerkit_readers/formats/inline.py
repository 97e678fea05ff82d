"""A line of tokens, perhaps one of POS tags, a line of entities, and a blank line.

The two formats of this shape differ in whether an end is inclusive.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataFile, Evidence, FileReader, Mention, Place, Sample, from_tokens

_ENTITY = re.compile(r"(\d{1,9}(?:[,+] ?\d{1,9})+) +([^\s|]+)")
_ENTITY_START = re.compile(r"\d+, ?\d+(?:[,+] ?\d+)* +[^\s|]+ *(?:\||$)")
_WORD = re.compile(r"[^ \t]+")
_TAGS = re.compile(r"[^a-z\d]+")
_NOT_TAG = re.compile(r"[a-z]{3}")
_ATTACHED_MARK = re.compile(r"[^\W\d]{2}(, |[.!?:]$)")
_MANY_RECORDS = 5

_Pairs = list[tuple[int, int]]


@dataclass
class _Record:
    tokens: list[str]
    pos: list[str] | None = None
    # Each has its label, its offsets as they are written, and those as pairs of numbers.
    entities: list[tuple[str, str, _Pairs]] = field(default_factory=list)


def _parse(lines: list[str]) -> _Record:
    record = _Record(_WORD.findall(lines[0]))
    rest = [line.strip(" \t") for line in lines[1:]]
    if len(rest) > 2:
        raise ValueError(f"a sentence has {len(lines)} lines. Put a blank line after its entities")
    if rest and (len(rest) == 2 or _ENTITY_START.match(rest[-1])):
        for part in filter(None, map(str.strip, rest.pop().split("|"))):
            if not (found := _ENTITY.fullmatch(part)):
                raise ValueError(f"{part[:60]!r} is not an entity such as '3,5 LABEL'")
            record.entities.append((found[2], found[1], _pairs(found[1])))
    if rest:
        record.pos = _WORD.findall(rest[0])
        if len(record.pos) != len(record.tokens) and not _TAGS.fullmatch(rest[0]):
            raise ValueError(
                f"{rest[0][:60]!r} is neither entities such as '3,5 LABEL' nor {len(record.tokens)} POS tags"
            )
    return record


def _pairs(offsets: str) -> _Pairs:
    numbers = [int(number) for number in re.split("[,+]", offsets)]
    if len(numbers) % 2:
        raise ValueError(f"the offsets {offsets[:60]} are not pairs of a start and an end")
    return list(zip(numbers[::2], numbers[1::2], strict=True))


def _evidence(name: str, lines: Sequence[str]) -> Evidence:
    """How strongly these lines are in the format ``name``.

    A line of prose above a dose such as ``2,5 mg`` has the same shape. What prose cannot give is offsets that
    keep within their sentences, together with POS tags, several spans on a line, or many tokenized sentences.
    """
    if not any(map(_ENTITY_START.match, map(str.lstrip, lines))):
        return Evidence.NONE
    blocks = re.split(r"\n\n+", "\n".join(line.strip(" \t") for line in lines).strip("\n"))
    records = []
    for block in blocks:
        with suppress(ValueError):
            records.append(_parse(block.split("\n")))
    annotated = [record for record in records if record.entities]
    fitting = list(filter(_fits_its_sentence, annotated))
    if len(records) * 2 < len(blocks) or len(fitting) * 2 <= len(annotated):
        return Evidence.NONE
    proven = {format for record in records for format in _formats_proven_by(record)}
    if proven and name not in proven:
        return Evidence.NONE
    if any(map(_is_unlike_prose, fitting)):
        return Evidence.CONTENT
    tokenized = not any(_ATTACHED_MARK.search(" ".join(record.tokens)) for record in fitting)
    if len(fitting) >= _MANY_RECORDS:
        return Evidence.CONTENT if tokenized else Evidence.POSSIBLE
    return Evidence.POSSIBLE if tokenized else Evidence.NONE


def _fits_its_sentence(record: _Record) -> bool:
    spans = [span for _, _, pairs in record.entities for span in pairs]
    return all(start <= end <= len(record.tokens) for start, end in spans)


def _has_pos_tags(record: _Record) -> bool:
    return bool(record.pos) and not _NOT_TAG.search(" ".join(record.pos or ()))


def _is_unlike_prose(record: _Record) -> bool:
    span_count = sum(len(pairs) for _, _, pairs in record.entities)
    aligned_tags = _has_pos_tags(record) and len(record.pos or ()) == len(record.tokens)
    return span_count > 1 or aligned_tags or record.entities[0][0].startswith("G#")


def _formats_proven_by(record: _Record) -> Iterator[str]:
    """The format that alone could have written something in this record."""
    if _has_pos_tags(record):
        yield "statnlp"
    for _, offsets, pairs in record.entities:
        if "+" in offsets or any(end == len(record.tokens) for _, end in pairs):
            yield "statnlp"
        has_fragments = "+" not in offsets and len(pairs) > 1 and pairs[1][0] > pairs[0][1]
        if has_fragments or any(start == end for start, end in pairs):
            yield "dai"


class _InlineReader(FileReader):
    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for block in file.blocks():
            with file.at(block[0][0]):
                record = _parse([line for _, line in block])
                place = file.at(block[-1][0])
                mentions = [self.mention(*entity, place) for entity in record.entities]
                if record.pos and len(record.pos) != len(record.tokens):
                    counts = f"{len(record.pos)} POS tags for {len(record.tokens)} tokens"
                    file.at(block[1][0]).warn("POS tags left out", f"there are {counts}, so none is read.")
                    record.pos = None
                yield from_tokens([record.tokens], mentions, pos=record.pos)

    def mention(self, label: str, offsets: str, pairs: _Pairs, place: Place) -> Mention:
        raise NotImplementedError


@DatasetReader.register("statnlp")
class StatnlpReader(_InlineReader):
    """Tokens, perhaps POS, then entities such as ``6,9 protein`` with the end exclusive."""

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        return _evidence("statnlp", sample.lines)

    @override
    def mention(self, label: str, offsets: str, pairs: _Pairs, place: Place) -> Mention:
        meta = {}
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
    def recognizes(cls, sample: Sample) -> bool | Evidence:
        return _evidence("dai", sample.lines)

    @override
    def mention(self, label: str, offsets: str, pairs: _Pairs, place: Place) -> Mention:
        return Mention(label, [(start, last + 1) for start, last in pairs], place)
