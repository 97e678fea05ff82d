"""The training loop: steps, validation, the best model and checkpoints."""

import logging
import math
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from accelerate import Accelerator
from torch import Tensor

from nerkit.atomic import replacing, write_json
from nerkit.data.document import Document
from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.models.saving import save_pipeline
from nerkit.runs.folder import RunFolder
from nerkit.stages.saving import inherit_stages
from nerkit.training.callbacks.base import Callback, TrainerState
from nerkit.training.inputs.loader import Loader, StepBatches, worker_count
from nerkit.training.inputs.plan import Plan
from nerkit.training.inputs.preparing import Prepared
from nerkit.training.loop.checkpoints import Checkpoint, Progress
from nerkit.training.loop.display import Display
from nerkit.training.loop.interrupts import Interrupts, leave
from nerkit.training.loop.settings import TrainerSettings
from nerkit.training.loop.updating import Updater
from nerkit.training.loop.validation import validate
from nerkit.training.lora import merged_weights

logger = logging.getLogger(__name__)

# To read a loss, the host must wait for the device, which then has nothing queued.
_STEPS_BETWEEN_READS = {"cuda": 8}


class _Unread(NamedTuple):
    """A step whose loss is still on the device."""

    loss: Tensor
    words: int
    learning_rate: float


class Trainer:
    """Trains a prepared model. Every process runs one, and only the main process writes.

    Args:
        prepared: The model and its training sentences.
        stages: Holds the model's stages, fitted or inherited.
        validation: The documents that choose the epoch and the threshold.
        settings: The ``trainer`` section of the config.
        accelerator: Knows the device, the precision and the other processes.
        folder: The run's folder. If it has a checkpoint, training goes on from that.
        identity: What must not change before the run is recovered, its ``config`` included.
        callbacks: This process's callbacks, by their positions in the config.
    """

    def __init__(
        self,
        prepared: Prepared,
        stages: ModelFolder,
        validation: Sequence[Document],
        settings: TrainerSettings,
        accelerator: Accelerator,
        folder: RunFolder,
        identity: dict[str, Any],
        callbacks: dict[int, Callback],
    ) -> None:
        self.pipeline = prepared.pipeline
        self.model = prepared.pipeline.model
        self.stages = stages
        self.validation = validation
        self.settings = settings
        self.accelerator = accelerator
        self.folder = folder
        self.identity = identity
        self.callbacks = callbacks

        config = identity["config"]
        seed = config["seed"]
        sentences = prepared.sentences
        batcher = self.model.batcher
        processes = accelerator.num_processes
        self.plan = Plan(sentences, batcher.sizes(sentences), settings, seed, processes, prepared.weights)
        self.loader = Loader(sentences, batcher, settings, seed, accelerator.process_index, processes)
        self.schedule = settings.schedule.build()
        if settings.compile:
            self.model.compile_encoders()
        self.update = Updater(self.model, settings, accelerator, seed)
        self.interrupts = Interrupts(launched=processes > 1)

        optimizer = self.update.optimizer
        self.checkpoint = Checkpoint(folder.checkpoint, self.model, optimizer, accelerator.scaler, callbacks)
        self.progress = Progress()
        if folder.checkpoint.exists():
            self.progress = self.checkpoint.restore()
            logger.info("Recovered at step %d of %d.", self.progress.step, self.plan.steps)
        self.state = TrainerState(
            config, self.model, optimizer, self.progress.step, self.plan.steps, self.progress.epoch
        )
        self.update.call_around_backward(list(callbacks.values()), self.state)
        self._unread: list[_Unread] = []
        self._saved_at = self._read_at = time.monotonic()

    def train(self, metrics: dict[str, Any]) -> None:
        """Train to the end. After each epoch, add the history to ``metrics`` and write ``metrics.json``."""
        logger.info(
            "Training on %s for %d epochs (%d steps), in %s.",
            self.model.device,
            self.plan.epochs,
            self.plan.steps,
            self.folder.path,
        )
        for callback in self.callbacks.values():
            callback.on_start(self.state)
        on_cpu = self.model.device.type == "cpu"
        shown = self.accelerator.is_main_process
        display = Display(self.plan.epochs, self.plan.steps, self.progress.step, on_cpu, shown)
        with self.interrupts, display:
            while self.progress.epoch <= self.plan.epochs:
                if self.settings.patience and self.progress.stale >= self.settings.patience:
                    logger.info("Stopping early: F1 has not risen for %d epochs.", self.progress.stale)
                    break
                self._train_epoch(display)
                self._end_epoch(display)
                self._record(metrics)
        if self.interrupts.received and self.accelerator.num_processes == 1:
            raise leave(self.interrupts.received)
        # A run that was recovered after its last epoch has recorded nothing yet.
        self._record(metrics)

    def _record(self, metrics: dict[str, Any]) -> None:
        metrics.update(
            history=self.progress.history, best_epoch=self.progress.kept_epoch(self.settings.keeps_best)
        )
        if self.accelerator.is_main_process:
            with self.folder.writing("the scores"):
                write_json(self.folder.metrics, metrics)

    def _train_epoch(self, display: Display) -> None:
        device = self.model.device
        # A callback hears of each step as it ends.
        read_every = 1 if self.settings.callbacks else _STEPS_BETWEEN_READS.get(device.type, 1)
        steps = self.plan.epoch(self.progress.epoch)[self.progress.within :]
        self.state.epoch = self.progress.epoch
        self._read_at = time.monotonic()
        with self.loader.loading(steps, self.progress.step, worker_count(self.settings, device)) as loaded:
            for number, batches in enumerate(loaded, 1):
                self._step(batches)
                if len(self._unread) == read_every or number == len(steps):
                    self._read_losses(display)

    def _step(self, batches: StepBatches) -> None:
        rate_factor = self.schedule.factor(self.state.step, self.plan.steps)
        try:
            loss = self.update(batches, self.state.step, rate_factor)
        except torch.OutOfMemoryError as error:
            raise NerkitError(
                "The device ran out of memory. Halve trainer.batch_pieces and double trainer.accumulate, "
                f"or set the transformer's gradient_checkpointing. {self._how_to_continue()}"
            ) from error
        self.state.step += 1
        self._unread.append(_Unread(loss, batches.words, rate_factor * self.update.highest_rate))

    def _read_losses(self, display: Display) -> None:
        """Record the steps since the last call, and then save or stop if it is time to."""
        progress = self.progress
        is_due = time.monotonic() - self._saved_at >= 60 * self.settings.checkpoint_minutes
        losses = torch.stack([unread.loss for unread in self._unread]).tolist()  # Host sync.
        # All processes must stop and save at the same step. Each of these has a value from every process.
        due, signals, *losses_by_step = zip(
            *self._from_all([is_due, self.interrupts.received, *losses]), strict=True
        )
        for unread, own_losses in zip(self._unread, losses_by_step, strict=True):
            loss = sum(own_losses)
            if not math.isfinite(loss):
                raise NerkitError(
                    f"The loss or its gradient is not finite at step {progress.step + 1}. Lower the "
                    f"learning rates, or set trainer.precision to fp32. {self._how_to_continue()}"
                )
            progress.step += 1
            progress.within += 1
            progress.loss += loss
            progress.words += unread.words
            display.step(progress.epoch, progress.loss / progress.words)
            for callback in self.callbacks.values():
                callback.on_step(progress.step, {"loss": loss / unread.words, "lr": unread.learning_rate})
        self._unread = []
        progress.seconds += time.monotonic() - self._read_at

        signal = int(max(signals))
        if signal or any(due):
            self._save_checkpoint()
        if signal:
            logger.warning("Stopped, and saved at step %d. Add --recover to go on.", progress.step)
            raise leave(signal)
        self._read_at = time.monotonic()

    def _end_epoch(self, display: Display) -> None:
        ended = self.progress
        started = time.monotonic()
        display.validating(ended.epoch)
        decision, scores = validate(
            self.pipeline, self.validation, self.settings, self.accelerator, ended.epoch
        )
        record = {
            "epoch": ended.epoch,
            "loss": ended.loss / ended.words,
            "seconds": round(ended.seconds + time.monotonic() - started, 1),
            "threshold": decision.thresholds.continuous,
            "validation": scores,
        }
        self.progress = Progress(ended.step, history=[*ended.history, record])
        is_kept = self.progress.kept_epoch(self.settings.keeps_best) == ended.epoch
        if is_kept and self.accelerator.is_main_process:
            weights = merged_weights(self.model) if self.settings.lora else None
            with self.folder.writing("the model"), replacing(self.folder.model) as draft:
                save_pipeline(self.pipeline, draft, decision.to_json(), weights)
                inherit_stages(ModelFolder(draft), [self.stages])
        display.epoch(record, is_kept)
        # Before the checkpoint, which must hold what this does to a callback's state.
        for callback in self.callbacks.values():
            callback.on_epoch(ended.step, record)
        self._save_checkpoint()

    def _save_checkpoint(self) -> None:
        if self.accelerator.is_main_process:
            with self.folder.writing("a checkpoint"):
                self.checkpoint.save(self.progress, self.identity)
                self.folder.delete_replaced()
        self.accelerator.wait_for_everyone()
        self._saved_at = time.monotonic()

    def _how_to_continue(self) -> str:
        if not self.folder.model.exists():
            return "Then start again with --force."
        return (
            "The last checkpoint and the best model are untouched. To keep what was learned, train in a new "
            f"folder with -o trainer.start_from={self.folder.path}"
        )

    def _from_all(self, values: list[float]) -> list[list[float]]:
        """The ``values`` of each process."""
        if self.accelerator.num_processes == 1:
            return [values]
        return self.accelerator.gather(torch.tensor([values], device=self.accelerator.device)).tolist()
