"""GENIA 3.02, cut and tokenized as the standard nested benchmark."""

import re
import tarfile
import zlib
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import iterparse
from overrides import override

from nerkit import DatasetReader, Document, Entity
from nerkit.data import CorpusReader, DataError, Place, fetch
from nerkit_readers.corpora.genia_coordination import terms
from nerkit_readers.corpora.github import addresses

Span = tuple[int, int]
Tagged = dict[str, str]

_ARCHIVE = "GENIAcorpus3.02.tgz"
_MEMBER = "GENIA_term_3.02/GENIAcorpus3.02.xml"
_ARCHIVE_SHA256 = "85b2aede313308c33783ba508d054d0af0ff9c7e48490f0db5168a9f88d74d1c"
_ARCHIVE_URLS = [
    f"http://www.nactem.ac.uk/GENIA/current/GENIA-corpus/Term/{_ARCHIVE}",
    *addresses("amichay-doitch/crfpp", "0657650154ad8ca14ca41d501ce784e99056d8a7", f"data/{_ARCHIVE}"),
]
_POS_SHA256 = {
    "GENIAtrain.pos": "863de9268f6effbdc626583d05dde423cd9e0b0158b664a1b1b9fde269f2c3a3",
    "GENIAtest.pos": "26cf5c2212ccc389139c4a83dd0acedda2ad4becdf649fed2fa5c8dd942efc8e",
}
_SENTENCES = {"train": range(15_022), "validation": range(15_022, 16_691), "test": range(16_691, 18_546)}
_LABEL = re.compile(r"[^#]*G#(DNA|RNA|protein|cell_line|cell_type)")
# A few tagged words hold a space, so it is the tag that ends a word.
_TAG = re.compile(r"/([A-Z$|]+|[^\w\s/]+)(?: |$)")
_PIECES = re.compile(r"[-/,.+()]|[^-/,.+()\s]+")
_UNTAGGED_TOKENS = re.compile(r"[-/,.+()\[\]:;%?]|[^-/,.+()\[\]:;%?\s]+")


@DatasetReader.register("genia")
class Genia(CorpusReader):
    """GENIA 3.02: MEDLINE abstracts with nested DNA, RNA, protein, cell_line and cell_type entities.

    Args:
        folder: Where the corpus is. By default, ``genia`` in ``$NERKIT_DATA`` or the cache.
        resolve_coordination: Read "B and T cells" as the discontinuous "B cells" and "T cells". In the
            standard benchmark it is one entity. This gets a few such terms wrong, and its scores are not
            comparable with published ones.
    """

    folder_name = "genia"

    def __init__(self, folder: str | None = None, resolve_coordination: bool = False) -> None:
        super().__init__(folder)
        self.resolve_coordination = resolve_coordination

    @override
    def download(self) -> None:
        fetch(str(self.folder / _ARCHIVE), _ARCHIVE_URLS, _ARCHIVE_SHA256)
        for name, sha256 in _POS_SHA256.items():
            urls = addresses("spyysalo/genia-pos", "86441eae5d5cc11fdb457816c336ffe5ef194dcb", name)
            fetch(str(self.folder / name), urls, sha256)

    @override
    def read_split(self, split: str) -> Iterator[Document]:
        tagged = self._tagged_sentences()
        seen: Counter[str] = Counter()
        first = 0
        for article in self._articles():
            name = article.findtext("articleinfo/bibliomisc", "").removeprefix("MEDLINE:")
            sentences = list(enumerate(article.iter("sentence"), first))
            first += len(sentences)
            for part, numbers in _SENTENCES.items():
                if chosen := [sentence for number, sentence in sentences if number in numbers]:
                    # One abstract is in the corpus twice, and the cuts between splits fall inside others.
                    seen[name] += 1
                    if part == split:
                        id = name if seen[name] == 1 else f"{name}-{seen[name]}"
                        yield self._document(id, chosen, article.findall("title/sentence"), tagged)

    def _articles(self) -> Iterator[Element]:
        path = self.folder / _ARCHIVE
        try:
            with tarfile.open(path) as archive:
                for _, element in iterparse(archive.extractfile(_MEMBER)):
                    if element.tag == "article":
                        yield element
                        element.clear()
        except (tarfile.TarError, zlib.error, EOFError, KeyError, ParseError) as error:
            message = f"this is not the GENIA 3.02 term corpus ({error}). Delete it to download it again."
            raise DataError(message, Place(str(path))) from error

    def _tagged_sentences(self) -> Tagged:
        """The lines of the POS files, by their text without white space."""
        tagged: Tagged = {}
        for name in _POS_SHA256:
            for line in (self.folder / name).read_text(encoding="utf-8").splitlines():
                if not line.startswith("UI/"):
                    line = line.removeprefix("TI/LS -/: ").removeprefix("AB/LS -/: ")
                    tagged.setdefault("".join(_TAG.sub("", line).split()), line)
        return tagged

    def _document(self, id: str, elements: list[Element], title: list[Element], tagged: Tagged) -> Document:
        text, separator = "", ""
        entities, tokens, sentences, pos = [], [], [], []
        for element in elements:
            text += separator
            separator = "\n" if title and element is title[-1] else " "
            start = len(text)
            text += "".join(element.itertext())
            spans: dict[Element, Span] = {}
            _measure(element, start, spans)
            for term in element.iter("cons"):
                for classes, pieces in self._terms(term):
                    if label := _LABEL.match(classes):
                        entities.append(Entity(label[1], tuple(_trim(text, spans[p]) for p in pieces)))
            sentences.append(_trim(text, spans[element]))
            for span, tag in _tokenize(text, start, tagged):
                tokens.append(span)
                pos.append(tag)
        return Document(text, entities, id, tokens, sentences, pos)

    def _terms(self, term: Element) -> list[tuple[str, list[Element]]]:
        classes = term.get("sem", "")
        if not self.resolve_coordination or not classes.startswith("("):
            return [(classes, [term])]
        if "*" in term.get("lex", ""):
            return []  # A piece of a larger coordination.
        resolved = terms(term)
        if resolved is None and _LABEL.match(classes):
            message = f"{''.join(term.itertext())!r} has no usable pieces, and is kept as one entity."
            Place(str(self.folder / _ARCHIVE)).warn("coordination not resolved", message)
        return resolved or [(classes, [term])]


def _measure(element: Element, start: int, spans: dict[Element, Span]) -> int:
    end = start + len(element.text or "")
    for child in element:
        end = _measure(child, end, spans) + len(child.tail or "")
    spans[element] = (start, end)
    return end


def _trim(text: str, span: Span) -> Span:
    covered = text[span[0] : span[1]]
    return span[1] - len(covered.lstrip()), span[0] + len(covered.rstrip())


def _tokenize(text: str, start: int, tagged: Tagged) -> Iterator[tuple[Span, str]]:
    """The benchmark's tokens of the sentence that runs from ``start`` to the end of ``text``."""
    offsets = [offset for offset, character in enumerate(text[start:], start) if not character.isspace()]
    line = tagged.get("".join(text[start:].split()))
    if line is None:
        yield from ((found.span(), "") for found in _UNTAGGED_TOKENS.finditer(text, start))
        return
    used = 0
    parts = _TAG.split(line)
    for word, tag in zip(parts[::2], parts[1::2], strict=False):
        for piece in _PIECES.findall(word):
            yield (offsets[used], offsets[used + len(piece) - 1] + 1), tag
            used += len(piece)
