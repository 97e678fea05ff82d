import html
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import Element

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, FileReader, Mention, Place, Sample, locate

Boundary = Literal["extent", "head"]

_APF = re.compile(r"(?i)(.*)\.apf\.xml(\.gz)?")
_TAG = re.compile(r"<[^<>]*>")


@DatasetReader.register("ace")
class AceReader(FileReader):
    """ACE: ``NAME.apf.xml`` with ``NAME.sgm``. The text is the ``.sgm`` without its tags.

    Args:
        span: Whether an entity is a mention's whole ``extent``, or its ``head``.
    """

    suffixes = (".xml",)
    companions = (".sgm",)

    def __init__(self, span: Boundary = "extent") -> None:
        self.span = span

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        file = sample.file
        return bool(_APF.fullmatch(file.path.name) or (file.suffix == ".sgm" and file.beside(".apf.xml")))

    @override
    def read_files(self, files: Sequence[DataFile]) -> Iterator[Document]:
        done = set()
        for file in files:
            with file.at():
                apf = file.beside(".apf.xml") if file.suffix == ".sgm" else file
                if apf is None or not (found := _APF.fullmatch(str(apf.path))):
                    file.at().warn("file left out", "not read: it is not a pair of .sgm and .apf.xml.")
                elif apf.path not in done:
                    done.add(apf.path)
                    yield self._document(apf, Path(found[1]))

    def _document(self, apf: DataFile, stem: Path) -> Document:
        source = DataFile(f"{stem}.sgm", encoding=apf.encoding).beside(".sgm")
        if source is None:
            raise DataError(f"its text is missing. Put {stem.name}.sgm beside it.", apf.at())
        text = _TAG.sub("", source.text())
        mentions = [
            self._mention(entity, mention, text, place)
            for place, entity in apf.elements("entity")
            for mention in entity.iter("entity_mention")
        ]
        return Document(text, locate(text, mentions), stem.name)

    def _mention(self, entity: Element, mention: Element, text: str, place: Place) -> Mention:
        characters = mention.find(f"{self.span}/charseq")
        offsets = [] if characters is None else [characters.get(key, "").strip() for key in ("START", "END")]
        if characters is None or not all(map(str.isdecimal, offsets)):
            raise DataError(f"a mention has no {self.span}/charseq with a START and an END.", place)
        start, end = int(offsets[0]), int(offsets[1]) + 1
        # The offsets count &amp; as five characters, and the XML parser has made it one.
        quote = text[start:end] if html.unescape(text[start:end]) == characters.text else characters.text
        attributes = {
            "entity": entity.get("ID"),
            "subtype": entity.get("SUBTYPE"),
            "class": entity.get("CLASS"),
            "mention_type": mention.get("TYPE"),
        }
        meta = {"attributes": {key: value for key, value in attributes.items() if value}}
        return Mention(entity.get("TYPE", ""), [(start, end)], place, quote, meta)
