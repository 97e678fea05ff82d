"""From the plan of an epoch to batches of arrays, augmented, and made ahead of the device by workers."""

import os
import random
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.utils.data import DataLoader

from nerkit.features.batch import Batch, Batcher
from nerkit.features.batching import sorted_batches
from nerkit.text.sentence import Sentence
from nerkit.training.inputs.plan import Step
from nerkit.training.loop.interrupts import stopping_signals
from nerkit.training.loop.settings import TrainerSettings

_GPU_WORKERS = 2
# An augmented batch may pass its budget by this factor. A stricter rule would split most batches in two.
_ALLOWED_GROWTH = 1.5


class StepBatches(NamedTuple):
    """What one process learns from in one update.

    Attributes:
        batches: Its own batches, of which there is at least one.
        words: The words in the batches of all processes, before augmentation.
        is_stand_in: Whether no batch was left for it. It must still take part, with a gradient of zero.
    """

    batches: list[Batch]
    words: int
    is_stand_in: bool = False


class Loader:
    """Makes one process's batches. They follow from the seed and the step, whichever worker makes them.

    Args:
        sentences: The training sentences.
        batcher: Turns sentences into a model's arrays.
        settings: The trainer's settings.
        seed: The run's seed.
        rank: This process's number.
        processes: How many processes share each step.
    """

    def __init__(
        self,
        sentences: Sequence[Sentence],
        batcher: Batcher,
        settings: TrainerSettings,
        seed: int,
        rank: int = 0,
        processes: int = 1,
    ) -> None:
        self._sentences = sentences
        self._batcher = batcher
        self._augmenters = [augmenter.build(sentences=sentences) for augmenter in settings.augmenters]
        self._budget = settings.batch_pieces
        self._seed = seed
        self._rank = rank
        self._processes = processes

    @contextmanager
    def loading(
        self, steps: Sequence[Step], first_number: int, workers: int
    ) -> Iterator[Iterator[StepBatches]]:
        """The batches of ``steps``, in order. ``first_number`` is how many steps the run has made before."""
        numbered: Any = list(enumerate(steps, first_number))
        if not workers:
            yield map(self._make, numbered)
            return
        # The tokenizers library warns at every fork unless it is told what to do with its threads.
        os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
        loader: DataLoader[Any] = DataLoader(
            numbered,
            batch_size=None,
            collate_fn=self._make,
            num_workers=workers,
            worker_init_fn=_start_worker,
            multiprocessing_context="fork" if sys.platform == "linux" else None,
        )
        loaded: Any = iter(loader)
        try:
            yield loaded
        finally:
            # The workers ignore SIGTERM, so after an error Python would wait for them for ever as it exits.
            loaded._shutdown_workers()

    def _make(self, numbered_step: Any) -> StepBatches:
        number, step = numbered_step
        rng = random.Random(f"{self._seed}/{number}/{self._rank}/batches")
        _seed_host_generators(rng.getrandbits(32))
        words = sum(len(self._sentences[position]) for batch in step for position in batch)
        own = step[self._rank :: self._processes]
        groups = [group for batch in own or [step[0][:1]] for group in self._augmented(batch, rng)]
        return StepBatches([self._batcher(group) for group in groups], words, is_stand_in=not own)

    def _augmented(self, batch: Sequence[int], rng: random.Random) -> list[list[Sentence]]:
        """A batch's sentences as they are shown this time: in one group, or in more if they grew too much."""
        sentences = [self._sentences[position] for position in batch]
        if not self._augmenters:
            return [sentences]
        for augmenter in self._augmenters:
            sentences = [augmenter.augment(sentence, rng) for sentence in sentences]
        groups = sorted_batches(self._batcher.sizes(sentences), round(_ALLOWED_GROWTH * self._budget))
        return [[sentences[position] for position in group] for group in groups]


def worker_count(settings: TrainerSettings, device: torch.device) -> int:
    """On a CPU, workers would only take cores from the network. Without fork they are slow to start."""
    if settings.workers is not None:
        return settings.workers
    return _GPU_WORKERS if device.type == "cuda" and sys.platform == "linux" else 0


def _seed_host_generators(seed: int) -> None:
    """For a plugin's ``tensorize`` that draws random numbers, as word dropout does."""
    random.seed(seed)
    np.random.seed(seed)
    torch.default_generator.manual_seed(seed)


def _start_worker(_: int) -> None:
    # A fork copies the tokenizer's pool of threads without the threads, and would wait for them for ever.
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    # A terminal or a scheduler signals the workers too, and their death would prevent the checkpoint.
    for number in stopping_signals():
        signal.signal(number, signal.SIG_IGN)
