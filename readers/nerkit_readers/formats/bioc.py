"""BioC, in XML and in JSON. The XML is put into the shape of the JSON, and then both are read alike."""

import re
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import (
    DataFile,
    FileReader,
    Mention,
    OffsetUnit,
    Place,
    Sample,
    TagScheme,
    concept_ids,
    locate,
    take,
    take_meta,
)
from nerkit_readers.formats.fields import JSON_SUFFIXES, name

Node = dict[str, Any]

_CONCEPT_KEYS = ("identifier", "mesh", "concept_id", "cui")
# What BC5CDR, PubTator and TeamTat record of an annotation's making, which is no attribute of its entity.
_BOOKKEEPING = re.compile(
    r"(?i)CompositeRole|annotator|updated_at|note|valid|normalized(_id)?|database|biotype|accession|ncbi.*|name"
)
_MAX_PADDING = 1_000_000


@DatasetReader.register("bioc")
class BiocReader(FileReader):
    """BioC XML or JSON. An annotation's ``type`` is its label, and its locations are its fragments.

    Args:
        composite_parts: Also read the annotations marked ``IndividualMention``, which spell out the parts
            of a composite mention and are not in the standard benchmarks.
    """

    suffixes = (".xml", ".bioc", *JSON_SUFFIXES)

    def __init__(self, composite_parts: bool = False) -> None:
        self.composite_parts = composite_parts

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        if sample.is_json:
            return bool(re.search(r'"passages"\s*:\s*\[', sample.text)) and '"offset"' in sample.text
        return _is_xml(sample.text) and bool(re.search(r"<(collection|passage)[\s>]", sample.text))

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        records: Iterator[tuple[Place, Node | Element]]
        records = file.elements("document") if _is_xml(file.head(1000)) else file.records(under="documents")
        for place, record in records:
            with place:
                yield self._document(record if isinstance(record, dict) else _node(record), place)

    def _document(self, document: Node, place: Place) -> Document:
        # The standard counts bytes, and most tools count characters. The quoted texts decide.
        text, mentions = _laid_out(document, "code_points", place)
        unit: OffsetUnit | None = None
        if not text.isascii():
            wide, in_bytes = _laid_out(document, "utf8", place)
            if _agreeing(_encoded(wide), in_bytes) > _agreeing(text, mentions):
                text, mentions, unit = wide, in_bytes, "utf8"
        kept = []
        for mention in mentions:
            role = mention.meta.get("infons", {}).get("CompositeRole")
            if role == "IndividualMention" and not self.composite_parts:
                message = f"{mention.quote!r:.60} is left out. To keep it, add --option composite_parts=true."
                place.warn("part of a composite mention", message)
                continue
            if not mention.label:
                place.warn("no label", f"an annotation has no 'type', so its label is {TagScheme.UNNAMED}.")
                mention.label = TagScheme.UNNAMED
            kept.append(mention)
        meta = take_meta({"meta": document.get("infons")}, set())
        return Document(text, locate(text, kept, unit), name(document, "id"), meta=meta)


def _is_xml(head: str) -> bool:
    return head.lstrip().startswith("<")


def _node(element: Element) -> Node:
    node: Node = {f"{tag}s": [] for tag in ("passage", "sentence", "annotation", "location")}
    node["infons"] = {}
    for child in element:
        value = child.text or ""
        if child.tag in ("passage", "sentence", "annotation"):
            node[f"{child.tag}s"].append(_node(child))
        elif child.tag == "location":
            node["locations"].append({key: _number(child.get(key, ""), key) for key in ("offset", "length")})
        elif child.tag == "infon":
            node["infons"][child.get("key", "")] = value.strip()
        elif child.tag == "offset":
            node["offset"] = _number(value, "offset")
        elif child.tag in ("id", "text"):
            node[child.tag] = value if child.tag == "text" else value.strip()
    return node


def _number(value: str, key: str) -> int:
    if not re.fullmatch(r"\s*-?\d{1,12}\s*", value):
        raise ValueError(f"'{key}' holds {value[:60]!r} where a whole number belongs")
    return int(value)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")


def _laid_out(document: Node, unit: OffsetUnit, place: Place) -> tuple[str, list[Mention]]:
    """The text with each passage at its offset, and the mentions, moved as far as their passage was."""
    pieces: list[str] = []
    length = padding = 0
    annotations = [(annotation, 0) for annotation in take(document, "annotations", list, [])]
    for passage in take(document, "passages", list):
        sentences = take(passage, "sentences", list, [])
        whole = bool(take(passage, "text", str, "")) or not sentences
        shifts = []
        for node in [passage] if whole else sentences:
            offset, text = take(node, "offset", int), take(node, "text", str, "")
            # Some tools start every passage at 0.
            gap = offset - length if offset >= length else 1
            if (padding := padding + gap) > _MAX_PADDING:
                raise ValueError(f"the offsets leave gaps longer than the limit of {_MAX_PADDING:,} in all")
            shifts.append(length + gap - offset)
            pieces += ["\n".ljust(gap)[:gap], text]
            length += gap + (len(_encoded(text)) if unit == "utf8" else len(text))
        shifts = shifts * (len(sentences) + 1) if whole else [shifts[0], *shifts]
        for node, shift in zip([passage, *sentences], shifts, strict=True):
            annotations += [(annotation, shift) for annotation in take(node, "annotations", list, [])]
    return "".join(pieces), [_mention(annotation, shift, place) for annotation, shift in annotations]


def _mention(annotation: Any, shift: int, place: Place) -> Mention:
    fragments = []
    for location in take(annotation, "locations", list):
        start = take(location, "offset", int) + shift
        fragments.append((start, start + take(location, "length", int)))
    infons = take(annotation, "infons", dict, {})
    quote = take(annotation, "text", str, None)
    return Mention(take(infons, "type", str, ""), fragments, place, quote, _meta(infons))


def _meta(infons: Node) -> dict[str, Any]:
    meta: dict[str, Any] = {}
    for key, value in infons.items():
        if key.lower() in _CONCEPT_KEYS:
            if value not in (None, ""):
                fields = value if isinstance(value, list) else [value]
                ids = [id for field in fields for id in concept_ids(str(field))]
                meta["concepts"] = list(dict.fromkeys(meta.get("concepts", []) + ids))
        elif key != "type":
            meta.setdefault("infons" if _BOOKKEEPING.fullmatch(key) else "attributes", {})[key] = value
    if meta.get("concepts") and isinstance(infons.get("name"), str):
        meta["concept_name"] = infons["name"]
    return meta


def _agreeing(text: str | bytes, mentions: list[Mention]) -> int:
    """How many of the mentions quote what their first fragment holds."""
    return sum(
        text[slice(*mention.fragments[0])] == (_encoded(quote) if isinstance(text, bytes) else quote)
        for mention in mentions
        if (quote := mention.quote) and mention.fragments
    )
