"""The ``trainer`` section of a config."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from nerkit.config import Configurable, Count, Fraction, Lazy, NonNegative, Positive
from nerkit.training.augmenters.base import Augmenter
from nerkit.training.callbacks.base import Callback
from nerkit.training.lora import Lora
from nerkit.training.optimizers.base import Optimizer
from nerkit.training.schedules.base import Schedule


@dataclass(kw_only=True)
class TrainerSettings(Configurable):
    """How the model is trained.

    Args:
        epochs: Passes over the data. By default, enough for 2,000 steps, but from 6 to 40.
        batch_pieces: A batch's sentences times the word pieces in its longest is at most this.
        batch_sentences: A batch also has at most this many sentences.
        accumulate: The batches of each process that make one update.
        optimizer: Makes the updates.
        schedule: Scales the learning rates over the run.
        clip: The greatest norm of the gradient. A larger one is scaled down.
        patience: Stop after this many epochs with no better F1 on validation.
        precision: ``auto`` is bf16 where that is faster, fp16 on other GPUs, and fp32 elsewhere.
        repeat_discontinuous: How often an epoch shows each sentence that has a discontinuous entity.
        keep_empty: The share of the sentences with no entity that an epoch shows, drawn anew each time.
        calibrate: Fit the scores to the chance of being right, on validation.
        discontinuous_threshold: Tune a second threshold, for the F1 of discontinuous entities alone.
            It finds more of them, and may cost a few tenths of the overall F1. The fewer of them validation
            has, the nearer it stays to the common one.
        keep_epoch: The model to keep: that with the ``best`` F1 on validation, or the ``last``.
        tune: Let validation choose the epoch, the calibration and the thresholds. Without it, the last epoch
            is kept with its raw scores, at the selector's threshold or else 0.5, and validation only reports.
        start_from: A trained model to go on from. It replaces ``model`` and ``data.preprocessor``.
        checkpoint_minutes: The time between checkpoints within an epoch.
        callbacks: Follow the run, and may act on it.
        augmenters: Vary each training sentence anew whenever it is shown, one after another.
        lora: Train low-rank adapters in place of the encoder's own weights. ``{}`` takes the defaults.
        workers: The processes that make batches ahead of the device. By default, two for a GPU on Linux,
            and otherwise none. The result does not depend on it.
        compile: Run the encoder through ``torch.compile``, for which the first steps wait.
    """

    epochs: Positive | None = None
    batch_pieces: Positive = 512
    batch_sentences: Positive | None = None
    accumulate: Positive = 1
    optimizer: Lazy[Optimizer] = Lazy("adamw")
    schedule: Lazy[Schedule] = Lazy("linear")
    clip: NonNegative | None = 1.0
    patience: Positive | None = None
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    repeat_discontinuous: Positive = 1
    keep_empty: Fraction = 1.0
    calibrate: bool = True
    discontinuous_threshold: bool = False
    keep_epoch: Literal["best", "last"] = "best"
    tune: bool = True
    start_from: str | None = None
    checkpoint_minutes: NonNegative = 5.0
    callbacks: Sequence[Lazy[Callback]] = ()
    augmenters: Sequence[Lazy[Augmenter]] = ()
    lora: Lora | None = None
    workers: Count | None = None
    compile: bool = False

    @property
    def keeps_best(self) -> bool:
        """Whether validation chooses the epoch."""
        return self.tune and self.keep_epoch == "best"
