"""From documents to rows of word pieces, and from their logits to candidates. Nothing here needs torch."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from overrides import override
from tokenizers import Tokenizer

from nerkit.data.document import Document
from nerkit.decision.candidates import Candidates
from nerkit.errors import NerkitError
from nerkit.features.pieces import SpecialPieces
from nerkit.sources.base import MadeElsewhere
from nerkit.sources.token_classifier.tagged_words import (
    TaggedWord,
    group_pieces,
    labels_of,
    parse_tags,
    read_entities,
)
from nerkit.text.invisible import VisibleText
from nerkit.text.windows import windows

Row = list[int]
"""The ids of a window's pieces, with the special pieces that open and close it."""

Choice = tuple[int, float]
"""The number of a piece's likeliest tag, and that tag's probability."""


class PieceTagger(MadeElsewhere):
    """All of a token classifier but its network, which a subclass runs in `classify`.

    Args:
        tokenizer: The model's tokenizer.
        special: Its special pieces.
        tag_names: The name of each tag, in the order of the logits.
        row_length: The most pieces that the network is given at once, the special ones included.
    """

    def __init__(
        self, tokenizer: Tokenizer, special: SpecialPieces, tag_names: list[str], row_length: int
    ) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # Text that looks like a special token, such as [SEP], is ordinary text.
        tokenizer.encode_special_tokens = True
        self.tokenizer = tokenizer
        self.special = special
        self.tag_names = tag_names
        self.row_length = row_length
        self.window = row_length - len(special.opening) - len(special.closing)
        self._tags = parse_tags(tag_names)
        self.labels = labels_of(self._tags)

    def classify(self, rows: Sequence[Row]) -> list[list[Choice]]:
        """The choice for each piece of each row: `choices_in` the network's logits for `network_inputs`."""
        raise NotImplementedError

    @override
    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        texts = [VisibleText(document.text) for document in documents]
        encodings = [self.encode(visible.text) for visible in texts]
        # A text of white space may have no pieces, and is then not read at all.
        by_document = [windows(len(own), self.window) if len(own) else [] for own in encodings]
        rows = []
        for encoding, own in zip(encodings, by_document, strict=True):
            ids = encoding.ids
            rows += [self.row_of(ids[window.start : window.end]) for window in own]
        results = iter(self.classify(rows))
        opening_count = len(self.special.opening)
        for visible, encoding, own in zip(texts, encodings, by_document, strict=True):
            # Each piece is taken from the window where it is most central.
            choices = [
                row[opening_count + piece - window.start]
                for window, row in zip(own, islice(results, len(own)), strict=True)
                for piece in range(window.start, window.end)
                if window.owns(piece, piece + 1)
            ]
            tagged = []
            for word in group_pieces(visible.text, encoding.offsets, encoding.word_ids):
                tag_number, probability = choices[word.first_piece]
                tagged.append(TaggedWord(word, self._tags[tag_number], probability))
            found = [
                candidate._replace(fragments=tuple(visible.to_original(list(candidate.fragments))))
                for candidate in read_entities(visible.text, tagged)
            ]
            yield Candidates(found, trace={} if trace else None)

    def encode(self, text: str) -> Any:
        """The tokenizer's ``Encoding`` of a text, with no special pieces."""
        # A lone surrogate cannot be passed to the tokenizer. A question mark keeps the offsets as they are.
        passable = text.encode(errors="replace").decode()
        # Unlike encode, this releases the GIL, so a server goes on answering during a long text.
        return self.tokenizer.encode_batch([passable], add_special_tokens=False)[0]

    def row_of(self, ids: Sequence[int]) -> Row:
        return [*self.special.opening, *ids, *self.special.closing]

    def network_inputs(self, rows: Sequence[Row]) -> dict[str, np.ndarray]:
        """The padded ``ids``, and the ``attention`` that is 0 on padding. Each is (rows, pieces)."""
        lengths = np.array([len(row) for row in rows])
        is_real = np.arange(lengths.max()) < lengths[:, None]
        ids = np.full(is_real.shape, self.special.padding, np.int64)
        ids[is_real] = np.concatenate(rows)
        return {"ids": ids, "attention": is_real.astype(np.int64)}


def choices_in(logits: np.ndarray, rows: Sequence[Row]) -> list[list[Choice]]:
    """The choice for each piece of each row, from their padded (rows, pieces, tags) logits."""
    choices = []
    for row, padded in zip(rows, logits, strict=True):
        own = padded[: len(row)]  # (pieces, tags)
        best = own.max(axis=1, keepdims=True)  # (pieces, 1)
        if not np.isfinite(best).all():
            raise NerkitError(
                "The token classifier's scores are not finite. Use the precision fp32; if it is in that "
                "already, its weights are damaged."
            )
        # This is the softmax of the likeliest tag.
        probabilities = 1 / np.exp(own - best).sum(axis=1)  # (pieces,)
        choices.append(list(zip(own.argmax(axis=1).tolist(), probabilities.tolist(), strict=True)))
    return choices
