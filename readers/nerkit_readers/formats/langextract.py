"""LangExtract's output, from ``save_annotated_documents``."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import (
    DataFile,
    FileReader,
    Mention,
    Place,
    Quotation,
    Sample,
    locate,
    take,
    take_meta,
    with_quotations,
)
from nerkit_readers.formats.fields import JSON_SUFFIXES, name, objects_with

_KEYS = {"text", "document_id", "extractions"}
_EXTRACTION_KEYS = {
    "extraction_class",
    "extraction_text",
    "char_interval",
    "token_interval",
    "alignment_status",
    "extraction_index",
}


class _Extraction(NamedTuple):
    """``is_exact`` is whether LangExtract claims that the ``interval`` holds the very words."""

    quotation: Quotation
    interval: tuple[int, int] | None
    is_exact: bool


@DatasetReader.register("langextract")
class LangExtractReader(FileReader):
    """LangExtract's JSON Lines: ``text`` and ``extractions``.

    A ``char_interval`` is used if it is a ``match_exact`` and holds the ``extraction_text``. Any other
    extraction is placed by its words, as a quote of the ``jsonl`` reader is, or else is dropped and counted.
    That goes for ``match_fuzzy`` and ``match_lesser``, whose intervals may hold other words or another
    mention, and for extractions of one class that were given the same interval.

    Two faults of LangExtract leave no trace in the file. If the model names only a later mention of some
    words, the exact match may be an earlier one. And a reply that could not be parsed may be saved as
    ``"extractions": []``, which is read as no entities. Only ``null`` there is read as not annotated.
    """

    suffixes = JSON_SUFFIXES

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        extractions = sample.members("extractions")
        return objects_with(extractions, "extraction_class", "extraction_text") or (
            not extractions and sample.has(*_KEYS)
        )

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in file.records():
            with place:
                yield _document(record, place)


def _document(record: dict[str, Any], place: Place) -> Document:
    text, id, meta = take(record, "text", str), name(record, "document_id"), take_meta(record, _KEYS)
    listed = take(record, "extractions", list, None)
    if listed is None:
        return Document(text, id=id, meta=meta)
    extractions = [_extraction(item, place) for item in listed]
    trusted = _trusted_intervals(text, extractions)
    mentions, quotations = [], []
    for number, (quotation, _, _) in enumerate(extractions):
        if number in trusted:
            mentions.append(Mention(quotation.label, [trusted[number]], place, meta=quotation.meta))
        else:
            quotations.append(quotation)
    # LangExtract is written in Python, which counts code points.
    return with_quotations(Document(text, locate(text, mentions, "code_points"), id, meta=meta), quotations)


def _extraction(item: Any, place: Place) -> _Extraction:
    label, words = take(item, "extraction_class", str), name(item, "extraction_text")
    if words is None:
        raise ValueError("an extraction has no 'extraction_text'")
    ends = take(item, "char_interval", dict, {})
    interval = None
    if ends.get("start_pos") is not None or ends.get("end_pos") is not None:
        interval = take(ends, "start_pos", int), take(ends, "end_pos", int)
    take(item, "attributes", dict, None)
    meta = {key: value for key, value in take_meta(item, _EXTRACTION_KEYS).items() if value not in (None, {})}
    # Examples that were written by hand may have an interval and no status.
    is_exact = take(item, "alignment_status", str, "match_exact") == "match_exact"
    return _Extraction(Quotation(label, [words], place, meta=meta), interval, is_exact)


def _trusted_intervals(text: str, extractions: Sequence[_Extraction]) -> dict[int, tuple[int, int]]:
    """The intervals that can be believed, by the positions of their extractions."""
    sharing = defaultdict(list)
    for number, (quotation, interval, is_exact) in enumerate(extractions):
        if interval is None or not is_exact:
            continue
        (start, end), (words,) = interval, quotation.fragments
        if 0 <= start < end <= len(text) and _letters(text[start:end]) == _letters(words):
            sharing[quotation.label, interval].append(number)
        else:
            quotation.place.warn(
                "interval without its words",
                f"the interval from {start} to {end} does not hold {words[:60]!r}, so those words are looked "
                "for instead. Was the text changed afterwards?",
            )
    trusted = {}
    for (_, interval), numbers in sharing.items():
        attributes = [extractions[number].quotation.meta.get("attributes") for number in numbers]
        # Where they differ, nothing tells which of the extractions the interval belongs to.
        if all(own == attributes[0] for own in attributes):
            trusted[numbers[0]] = interval
    return trusted


def _letters(words: str) -> str:
    """LangExtract's exact match ignores case and the spacing between tokens."""
    return "".join(words.casefold().split())
