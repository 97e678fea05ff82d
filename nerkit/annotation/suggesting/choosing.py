"""Choosing the documents to annotate, up to a budget of documents or words."""

import heapq
import logging
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from nerkit.annotation.suggesting.eligible import eligible
from nerkit.annotation.suggesting.worth import Worth, words_of
from nerkit.data.document import Document
from nerkit.data.readers.opening import LabelChoice
from nerkit.errors import NerkitError, suggest
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import counted

logger = logging.getLogger(__name__)

_STRATEGIES = ("uncertain", "random")
# Candidates with a lower calibrated score are left out of a document's uncertainty.
_LOWEST_SCORE = 0.05


@dataclass
class Budget:
    """The documents and the words that may still be annotated. None is no limit."""

    documents: int | None = None
    words: int | None = None

    @property
    def is_spent(self) -> bool:
        return 0 in (self.documents, self.words)

    def allows(self, word_count: int) -> bool:
        return self.words is None or word_count <= self.words

    def spend(self, word_count: int) -> None:
        if self.documents is not None:
            self.documents -= 1
        if self.words is not None:
            self.words -= word_count


def check_choice(budget: Budget, strategy: str, sample: int | None) -> None:
    """Call this before a model is loaded, so that a mistake shows at once."""
    if budget.documents is None and budget.words is None:
        raise NerkitError("Say how much to choose, with --count for documents or --words for words.")
    for flag, number in {"--count": budget.documents, "--words": budget.words, "--sample": sample}.items():
        if number is not None and not (number >= 1 and number % 1 == 0):
            raise NerkitError(f"{flag} must be a whole number of at least 1, not {number}.")
    if strategy not in _STRATEGIES:
        raise NerkitError(f"--strategy cannot be '{strategy}'. {suggest(strategy, _STRATEGIES)}")


def suggest_documents(
    predictor: Predictor,
    texts: Iterable[Document],
    budget: Budget,
    *,
    annotated: Sequence[Document] = (),
    strategy: str = "uncertain",
    seed: int = 13,
    sample: int | None = None,
    labels: LabelChoice | None = None,
) -> list[Document]:
    """The documents to annotate next, best first, with the entities that the model finds in them.

    Args:
        predictor: The model.
        texts: The documents to choose from. Their own entities are not read.
        budget: How much to choose. A document that is longer than what is left is passed over.
        annotated: The documents whose texts are left out.
        strategy: ``uncertain`` goes by `Worth`, and ``random`` is the baseline.
        seed: Decides the random choice, the sample and ties.
        sample: Consider only this many documents, drawn at random.
        labels: The labels whose doubts count and whose entities are returned.
    """
    labels = labels or LabelChoice()
    documents = eligible(texts, annotated)
    random.Random(seed).shuffle(documents)
    documents = documents[:sample]
    left = replace(budget)
    if strategy == "random":
        chosen = _first_that_fit(documents, left)
    else:
        scored = map(labels.apply, predictor.pipe(documents, threshold=_LOWEST_SCORE))
        worth = Worth(counted(scored, "Scoring", total=len(documents)), annotated)
        if not worth.has_doubts:
            logger.warning("The model is unsure of nothing, so the documents are chosen for their new words.")
        chosen = [documents[number] for number in _most_worth(worth, left)]
    if not chosen:
        raise NerkitError(f"Every document has more than {budget.words:,} word(s). Raise --words.")
    if len(chosen) == len(documents) and not left.is_spent:
        logger.warning("There are only %s document(s) to choose from, and all are taken.", f"{len(chosen):,}")
    # Predicted again at the model's own thresholds, so that the entities are those that predict gives.
    return list(map(labels.apply, predictor.pipe(chosen)))


def _first_that_fit(documents: Iterable[Document], budget: Budget) -> list[Document]:
    chosen = []
    for document in documents:
        if budget.is_spent:
            break
        word_count = len(words_of(document.text))
        if budget.allows(word_count):
            budget.spend(word_count)
            chosen.append(document)
    return chosen


def _most_worth(worth: Worth, budget: Budget) -> list[int]:
    """The positions of the documents that a lazy greedy search chooses, in order.

    A document's worth can only fall, so its key in the heap is an upper bound. If the top document still
    leads once its worth is recomputed, it is the best, and the others need not be recomputed.
    """
    heap = [(-worth.per_effort(number), number) for number in range(len(worth.word_counts))]
    heapq.heapify(heap)
    chosen = []
    while heap and not budget.is_spent:
        _, number = heapq.heappop(heap)
        if not budget.allows(worth.word_counts[number]):
            continue
        current = (-worth.per_effort(number), number)
        if heap and current > heap[0]:
            heapq.heappush(heap, current)
        else:
            worth.choose(number)
            budget.spend(worth.word_counts[number])
            chosen.append(number)
    return chosen
