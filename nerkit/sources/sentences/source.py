"""What the sources that read a sentence at a time share."""

from collections.abc import Iterator, Sequence
from itertools import islice

from overrides import override

from nerkit.data.document import Document
from nerkit.decision.candidates import Candidates
from nerkit.modules.decoders.decoded import Decoded
from nerkit.sources.base import MadeElsewhere
from nerkit.sources.sentences.stitching import stitch_sentences, stitch_windows
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence
from nerkit.text.windows import windows


class SentenceSource(MadeElsewhere):
    """Divides documents into sentences, and long sentences into windows. Implement `decode`."""

    preprocessor: Preprocessor

    def decode(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        """The candidates of each sentence, none of which is longer than a window."""
        raise NotImplementedError

    @override
    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        by_document = [self.preprocessor.sentences(document) for document in documents]
        sentences = [sentence for own in by_document for sentence in own]
        self.preprocessor.tag(sentences)
        results = self._decode_in_windows(sentences, floor, trace)
        for own in by_document:
            yield stitch_sentences(own, list(islice(results, len(own))), trace)

    def _decode_in_windows(
        self, sentences: Sequence[Sentence], floor: float, trace: bool
    ) -> Iterator[Decoded]:
        by_sentence = [windows(len(sentence), self.preprocessor.window) for sentence in sentences]
        parts = [
            sentence if len(own) == 1 else sentence.part(window.start, window.end)
            for sentence, own in zip(sentences, by_sentence, strict=True)
            for window in own
        ]
        results = iter(self.decode(parts, floor, trace))
        return (stitch_windows(own, list(islice(results, len(own)))) for own in by_sentence)
