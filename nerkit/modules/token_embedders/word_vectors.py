"""Word vectors from a table with a row for each known word."""

import json
import logging
from pathlib import Path

import numpy as np
import torch
from overrides import override
from torch import Tensor

from nerkit.atomic import write_json
from nerkit.config import Count, Positive
from nerkit.data.io.downloads import DownloadError
from nerkit.features.featurizers.lookups import WordFeaturizer
from nerkit.features.vectors import read_vectors
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.layers.recurrent import BiLstm
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.token_embedders.base import TokenEmbedder, embedding

logger = logging.getLogger(__name__)

_GLOVE_DIM = 200


@TokenEmbedder.register("word_vectors")
class WordVectors(TokenEmbedder, Traceable):
    """A table of word vectors, pretrained or learned. A word that is not in it is tried in lower case.

    Args:
        source: A GloVe or word2vec file: a path, a URL or ``hf://owner/repo/file``. ``glove`` is the
            200-dimensional GloVe 6B. With null, the table is learned.
        dim: The dimension of the vectors. By default the file's, or 200.
        min_count: A training word with no pretrained vector gets a row if it occurs this often, and in
            more than one document.
        extra_words: Also keep this many of the file's commonest words that the training data lacks.
        freeze: Leave pretrained vectors as they are.
        lstm: Pass the vectors through a bidirectional LSTM with this hidden size in each direction.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        source: str | None = None,
        dim: Positive | None = None,
        min_count: Positive = 2,
        extra_words: Count = 0,
        freeze: bool = False,
        lstm: Positive | None = None,
        saved: Path | None = None,
    ) -> None:
        super().__init__()
        if saved is None:
            words, vectors = _pretrained_vectors(source, vocabulary, dim, extra_words)
            has_vector = set(words)
            frequent_words = vocabulary.tokens("lowercase_words", min_count)
            learned_words = [word for word in frequent_words if word not in has_vector]
            self.record = {"pretrained": len(words), "dim": vectors.shape[1], "words": words + learned_words}
            if not self.record["words"]:
                logger.warning(
                    "The word vectors have no word to learn, since none is in two training documents. "
                    "If the data is one long document, divide it."
                )
        else:
            self.record = json.loads((saved / "words.json").read_text(encoding="utf-8"))
        self._featurizer = WordFeaturizer(self.record["words"])

        # Row 0 is for unknown words and padding. The pretrained words come next, and then the learned ones.
        self.table = embedding(len(set(self.record["words"])) + 1, self.record["dim"])
        if saved is None:
            self.table.weight.data[1 : len(vectors) + 1] = torch.from_numpy(vectors)
        self.frozen = self.record["pretrained"] if freeze else 0
        self.lstm = BiLstm(self.record["dim"], lstm) if lstm else None
        self.output_dim = 2 * lstm if lstm else self.record["dim"]

    @override
    def forward(self, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        rows = inputs["words"]  # (sentences, words)
        vectors = self.table(rows)  # (sentences, words, dim)
        if self.frozen:
            is_frozen = (rows > 0) & (rows <= self.frozen)  # (sentences, words)
            vectors = torch.where(is_frozen[..., None], vectors.detach(), vectors)
        return vectors if self.lstm is None else self.lstm(vectors, mask.sum(1))

    @override
    def save(self, folder: Path) -> None:
        write_json(folder / "words.json", self.record)


def _pretrained_vectors(
    source: str | None, vocabulary: Vocabulary, dim: int | None, extra_words: int
) -> tuple[list[str], np.ndarray]:
    """Give the words that have a pretrained vector, and those vectors, (words, dim). There may be none."""
    if source is None:
        return [], np.zeros((0, dim or _GLOVE_DIM), np.float32)
    training_words = vocabulary.all_words()
    try:
        words, vectors = read_vectors(source, training_words, dim=dim, extra=extra_words)
    except DownloadError as error:
        raise DownloadError(
            f"{error}\nTo learn the word vectors from scratch instead, set the embedder's source to null. "
            "In a shipped config, that is --var vectors=null"
        ) from error
    has_vector = set(words)
    covered = sum(word in has_vector or word.lower() in has_vector for word in training_words)
    logger.info(
        "%s has vectors for %s of %s training words.", source, f"{covered:,}", f"{len(training_words):,}"
    )
    return words, vectors
