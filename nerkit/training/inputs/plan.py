"""Which sentences each step of a run reads. It follows from the seed alone, so nothing of it is saved."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence

from nerkit.features.batching import shuffled_batches
from nerkit.text.sentence import Sentence
from nerkit.training.loop.settings import TrainerSettings

Step = list[list[int]]
"""The batches of one update, for all processes, as positions in the list of sentences."""

_ENOUGH_STEPS = 2000
_FEWEST_EPOCHS = 6
_MOST_EPOCHS = 40


class Plan:
    """The steps of each epoch.

    Args:
        sentences: The training sentences.
        sizes: What each counts towards a batch's budget.
        settings: The trainer's settings.
        seed: The run's seed.
        processes: How many processes share each step.
        weights: The weight of each sentence's data source. By default, all are 1.

    Attributes:
        epochs: How many epochs the run has.
        steps: How many steps they have together.
    """

    def __init__(
        self,
        sentences: Sequence[Sentence],
        sizes: Sequence[int],
        settings: TrainerSettings,
        seed: int,
        processes: int,
        weights: Sequence[float] = (),
    ) -> None:
        self._sizes = sizes
        self._settings = settings
        self._seed = seed
        self._weights = weights or [1.0] * len(sentences)
        self._batches_per_step = processes * settings.accumulate
        self._without_entities = []
        self._with_entities = []
        for number, sentence in enumerate(sentences):
            # A teacher gives unlikely candidates too, and those are no reason to repeat a sentence.
            if any(len(entity.fragments) > 1 and entity.score >= 0.5 for entity in sentence.entities):
                self._with_entities += [number] * settings.repeat_discontinuous
            elif sentence.entities or sentence.rejected:
                self._with_entities.append(number)
            else:
                self._without_entities.append(number)
        enough_epochs = math.ceil(_ENOUGH_STEPS / len(self.epoch(1)))
        self.epochs = settings.epochs or min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, enough_epochs))
        self.steps = sum(len(self.epoch(number)) for number in range(1, self.epochs + 1))

    def epoch(self, number: int) -> list[Step]:
        """The steps of an epoch, counted from 1."""
        settings = self._settings
        rng = random.Random(f"{self._seed}/{number}")
        empty_count = round(settings.keep_empty * len(self._without_entities))
        shown = self._with_entities + rng.sample(self._without_entities, empty_count)
        shown = self._weighted(shown, rng)
        batches = shuffled_batches(shown, self._sizes, settings.batch_pieces, settings.batch_sentences, rng)
        size = self._batches_per_step
        return [batches[start : start + size] for start in range(0, len(batches), size)]

    def _weighted(self, shown: list[int], rng: random.Random) -> list[int]:
        """Repeat sentences by their weights. At 2.25, each comes twice, and a random quarter once more."""
        by_weight = defaultdict(list)
        for number in shown:
            by_weight[self._weights[number]].append(number)
        weighted = []
        for weight, numbers in by_weight.items():
            repeats, share = divmod(weight, 1)
            weighted += numbers * int(repeats) + rng.sample(numbers, math.ceil(share * len(numbers)))
        return weighted
