"""From a document to the sentences that a model reads."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge

from nerkit.config import Configurable, Count, Lazy
from nerkit.data.document import Document, Span
from nerkit.text.invisible import VisibleText
from nerkit.text.pos_taggers.base import PosTagger
from nerkit.text.sentence import Sentence
from nerkit.text.splitters.base import SentenceSplitter
from nerkit.text.tokenizers.base import Tokenizer, Tokens


class Preprocessor(Configurable):
    """How text is cut up and tagged. It is saved with the model, and prediction uses it unchanged.

    Args:
        tokenizer: Divides text into words.
        splitter: Divides text into sentences, where the data does not give them.
        pos_tagger: Used only if an embedder reads parts of speech.
        given_tokens: ``refine`` cuts the data's own tokens further with the tokenizer, so that the model
            sees the same words as in raw text. ``keep`` leaves them as they are.
        window: A sentence of more words than this is read in overlapping windows.
        context: A transformer also reads this many words of the document on each side of a sentence.
    """

    provided = ("saved",)

    def __init__(
        self,
        tokenizer: Lazy[Tokenizer] = Lazy("words"),
        splitter: Lazy[SentenceSplitter] = Lazy("rules"),
        pos_tagger: Lazy[PosTagger] = Lazy("learned"),
        given_tokens: Literal["refine", "keep"] = "refine",
        window: Annotated[int, Ge(2)] = 192,
        context: Count = 0,
        saved: Path | None = None,
    ) -> None:
        self.tokenizer, self.splitter = tokenizer.build(), splitter.build()
        self.given_tokens, self.window, self.context = given_tokens, window, context
        self._pos_tagger = pos_tagger
        self.tagger = pos_tagger.build(saved=saved) if saved is not None and saved.is_dir() else None

    def sentences(self, document: Document, *, keep_entities_whole: bool = False) -> list[Sentence]:
        """All of the document's words, without tags or entities. Only training may keep entities whole."""
        return self.sentences_of([document], keep_entities_whole=keep_entities_whole)[0]

    def sentences_of(
        self, documents: Sequence[Document], *, keep_entities_whole: bool = False
    ) -> list[list[Sentence]]:
        """The `sentences` of each document. This is faster for many than taking them one at a time."""
        visible_texts = [VisibleText(document.text) for document in documents]
        pairs = list(zip(documents, visible_texts, strict=True))
        tokenized = iter(
            self.tokenizer.tokenize_all([own.text for document, own in pairs if not document.tokens])
        )
        by_document = []
        for document, visible in pairs:
            words, spans = self._given_tokens(document, visible)[0] if document.tokens else next(tokenized)
            cuts = self._cuts(document, visible, spans)
            offsets = visible.to_original(spans)
            for entity in (document.entities or ()) if keep_entities_whole else ():
                first, last = bisect_left(offsets, (entity.start,)), bisect_left(offsets, (entity.end,))
                del cuts[bisect_left(cuts, first + 1) : bisect_left(cuts, last)]
            by_document.append([self._sentence(words, offsets, start, end) for start, end in pairwise(cuts)])
        return by_document

    def learn_tagger(self, documents: Iterable[Document]) -> None:
        examples = []
        for document in documents:
            if document.pos:
                visible = VisibleText(document.text)
                (words, spans), parents = self._given_tokens(document, visible)
                cuts = self._cuts(document, visible, spans)
                tags = [document.pos[parent] for parent in parents]
                examples += [(words[a:b], tags[a:b]) for a, b in pairwise(cuts)]
        self.tagger = self._pos_tagger.build(saved=None)
        self.tagger.fit(examples)

    def tag(self, sentences: Sequence[Sentence]) -> None:
        """Fill in ``pos``, if the model uses it. The data's own tags are never shown to a model."""
        if self.tagger is not None and sentences:
            for sentence, tags in zip(sentences, self.tagger.tag([s.words for s in sentences]), strict=True):
                sentence.pos = tags

    def save(self, folder: Path) -> None:
        if self.tagger is not None:
            folder.mkdir(parents=True)
            self.tagger.save(folder)

    def _given_tokens(self, document: Document, visible: VisibleText) -> tuple[Tokens, list[int]]:
        """The words in the visible text, and for each the number of the given token that it comes from."""
        spans, parents = [], []
        for parent, (start, end) in enumerate(visible.to_visible(document.tokens or [])):
            word = visible.text[start:end]
            whole = [(0, len(word))] if word else []
            for first, last in self.tokenizer.tokenize(word) if self.given_tokens == "refine" else whole:
                spans.append((start + first, start + last))
                parents.append(parent)
        return Tokens([visible.text[start:end] for start, end in spans], spans), parents

    def _cuts(self, document: Document, visible: VisibleText, spans: list[Span]) -> list[int]:
        """The numbers of the words that start a sentence, and then the number of words."""
        given = document.sentences
        sentences = visible.to_visible(given) if given else self.splitter.split(visible.text)
        cuts = {0, len(spans)}
        for start, _ in sentences:
            cuts.add(bisect_left(spans, (start,)))  # This tuple sorts before every span that starts there.
        return sorted(cuts)

    def _sentence(self, words: list[str], offsets: list[Span], start: int, end: int) -> Sentence:
        sentence = Sentence(words[start:end], offsets[start:end])
        if self.context:
            sentence.before = words[max(0, start - self.context) : start]
            sentence.after = words[end : end + self.context]
        return sentence
