"""What the sources that read a sentence at a time share."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from overrides import override

from nerkit.data.document import Document
from nerkit.data.entity_meta import Attributes
from nerkit.decision.candidates import Candidates
from nerkit.modules.decoders.decoded import Decoded
from nerkit.sources.base import MadeElsewhere
from nerkit.sources.sentences.placing import place_entities
from nerkit.sources.sentences.stitching import stitch_sentences, stitch_windows
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence, TokenEntity
from nerkit.text.windows import Window, windows


class SentenceSource(MadeElsewhere):
    """Divides documents into sentences, and long sentences into windows. Implement `decode`."""

    preprocessor: Preprocessor

    def decode(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        """The candidates of each sentence, none of which is longer than a window."""
        raise NotImplementedError

    def attributes_in(self, sentences: Sequence[Sentence]) -> list[dict[TokenEntity, Attributes]]:
        """The attributes of each sentence's own ``entities``. No sentence is longer than a window."""
        raise NotImplementedError

    @override
    def predict_attributes(self, documents: Sequence[Document]) -> Iterator[list[Attributes]]:
        # Only the windows that hold an entity are read, each of them once.
        parts: list[Sentence] = []
        by_document = [self._add_parts(document, parts) for document in documents]
        found = self.attributes_in(parts)
        for document, places in zip(documents, by_document, strict=True):
            attributes = [dict(found[part][entity]) for part, entity in places]
            # A text of white space has no words to judge its entities by.
            yield attributes or [{} for _ in document.entities or ()]

    def _add_parts(self, document: Document, parts: list[Sentence]) -> list[tuple[int, TokenEntity]]:
        """Add the windows that hold its entities to ``parts``, and say where in those each entity is."""
        sentences = self.preprocessor.sentences(document) if document.entities else []
        if not sentences:
            return []
        self.preprocessor.tag(sentences)
        positions: dict[tuple[int, Window], int] = {}
        places = []
        for number, window, entity in place_entities(
            document.entities or (), sentences, self.preprocessor.window
        ):
            if (number, window) not in positions:
                positions[number, window] = len(parts)
                parts.append(replace(sentences[number].part(window.start, window.end), entities=[]))
            parts[positions[number, window]].entities.append(entity)
            places.append((positions[number, window], entity))
        return places

    @override
    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        by_document = self.preprocessor.sentences_of(documents)
        sentences = [sentence for own in by_document for sentence in own]
        self.preprocessor.tag(sentences)
        results = iter(self._decode_in_windows(sentences, floor, trace))
        for own in by_document:
            yield stitch_sentences(own, list(islice(results, len(own))), trace)

    def _decode_in_windows(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        size = self.preprocessor.window
        windows_of = {
            number: windows(len(sentence), size)
            for number, sentence in enumerate(sentences)
            if len(sentence.words) > size
        }
        parts = []
        for number, sentence in enumerate(sentences):
            if number in windows_of:
                parts += [sentence.part(window.start, window.end) for window in windows_of[number]]
            else:
                parts.append(sentence)
        results = iter(self.decode(parts, floor, trace))
        return [
            stitch_windows(own, list(islice(results, len(own)))) if own else next(results)
            for own in map(windows_of.get, range(len(sentences)))
        ]
