"""What the formats that count in tokens have in common."""

import logging
import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from overrides import override

from nerkit.data.document import Document, Entity, Span
from nerkit.data.structure import Layout
from nerkit.data.writers.base import DatasetWriter

logger = logging.getLogger(__name__)

# Other white space, such as U+00A0, is a token in real corpora.
_WORD = re.compile(r"[^ \t\r\n]+")


@dataclass
class TokenSentence:
    """``entities`` are labels, each with the numbers of its words."""

    words: list[str]
    pos: list[str] | None
    entities: list[tuple[str, list[int]]]


class TokenWriter(DatasetWriter):
    """Gives each document tokens and sentences that fit its entities, and says what that changed."""

    def __init__(self) -> None:
        self.changes: Counter[str] = Counter()

    @override
    def prepare(self, document: Document) -> Document:
        layout = Layout(document)
        edges = sorted({edge for e in document.entities or () for span in e.fragments for edge in span})
        tokens: list[Span] = []
        pos = []
        for (start, end), tag in _words(document, layout):
            inside = edges[bisect_right(edges, start) : bisect_left(edges, end)]
            if inside:
                self.changes["tokens cut where an entity starts or ends"] += 1
            tokens += pairwise([start, *inside, end])
            pos += [tag] * (len(inside) + 1)
        starts = [start for start, _ in tokens]
        cuts = sorted({0, len(tokens), *(bisect_left(starts, start) for start, _ in layout.sentences)})
        for entity in document.entities or ():
            first, last = bisect_left(starts, entity.start), bisect_left(starts, entity.end)
            crossed = slice(bisect_right(cuts, first), bisect_left(cuts, last))
            if cuts[crossed]:
                self.changes["sentences joined by an entity"] += len(cuts[crossed])
                del cuts[crossed]
        sentences = [(tokens[first][0], tokens[last - 1][1]) for first, last in pairwise(cuts)]
        return replace(document, tokens=tokens, sentences=sentences, pos=pos if any(pos) else None)

    @override
    def cannot_hold(self, document: Document) -> dict[Entity, str]:
        layout = Layout(document)
        return {e: "only white space" for e in document.entities or () if not layout.length(e)}

    def sentences(self, documents: Iterable[Document]) -> Iterator[tuple[Document, list[TokenSentence]]]:
        """The prepared documents that have words, each with its sentences."""
        for document in documents:
            if document.tokens:
                yield document, _sentences(document)
            else:
                self.changes["documents left out for having no words"] += 1

    def report(self) -> None:
        for change, count in self.changes.items():
            logger.warning("To fit the format: %s: %s.", change, f"{count:,}")


def _words(document: Document, layout: Layout) -> Iterator[tuple[Span, str]]:
    """The tokens without spaces in them, and any text that the document's own tokens leave out."""
    text, position = document.text, 0
    tags = document.pos or [""] * len(layout.tokens)
    for (start, end), tag in zip([*layout.tokens, (len(text), len(text))], [*tags, ""], strict=True):
        if text[position:start].strip():
            yield from ((found.span(), "") for found in _WORD.finditer(text, position, start))
        yield from ((found.span(), tag) for found in _WORD.finditer(text, start, end))
        position = end


def _sentences(document: Document) -> list[TokenSentence]:
    layout = Layout(document)
    ranges = [layout.tokens_in(span) for span in layout.sentences]
    sentences = [
        TokenSentence(
            [document.text[start:end] for start, end in layout.tokens[part.start : part.stop]],
            document.pos and document.pos[part.start : part.stop],
            [],
        )
        for part in ranges
    ]
    for entity in document.entities or ():
        tokens = [token for fragment in entity.fragments for token in layout.tokens_in(fragment)]
        index = bisect_right(ranges, tokens[0], key=lambda part: part.start) - 1
        sentences[index].entities.append((entity.label, [token - ranges[index].start for token in tokens]))
    return sentences
