"""What training shows on standard error: a bar and a table on a terminal, and plain lines elsewhere."""

import logging
import time
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import Any, Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

logger = logging.getLogger(__name__)

_MANY_HOURS = 4 * 3600
_STEPS_TO_JUDGE, _SECONDS_BETWEEN_LINES = 5, 60
_ROW = "{:>5}  {:>8}  {:>9}  {:>6}  {:>6}  {:>9}  {:>7}  {:>9}  {:>7}"


class Display:
    """Shows steps and epochs. ``done`` counts the steps before a recovery. Only ``shown`` draws a bar."""

    def __init__(self, epochs: int, steps: int, done: int, on_cpu: bool, shown: bool) -> None:
        self._epochs, self._steps, self._first, self._done = epochs, steps, done, done
        self._on_cpu = on_cpu
        self._headed = False
        self._started = self._said = time.monotonic()
        console = Console(stderr=True)
        columns = (
            TextColumn("{task.description}"),
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.fields[note]}"),
        )
        self._bar = Progress(
            *columns, console=console, transient=True, disable=not (shown and console.is_terminal)
        )
        self._task = self._bar.add_task("Starting", total=steps, completed=done, note="")

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def step(self, epoch: int, loss: float) -> None:
        self._done += 1
        now, taken = time.monotonic(), self._done - self._first
        left = (now - self._started) / taken * (self._steps - self._done)
        place, note = f"Epoch {epoch}/{self._epochs}", f"loss {loss:.4f}, {_clock(left)} left"
        self._bar.update(self._task, completed=self._done, description=place, note=note)
        if self._bar.disable and now - self._said >= _SECONDS_BETWEEN_LINES:
            self._said, self._headed = now, False
            logger.info("%s, step %d/%d, %s", place, self._done, self._steps, note)
        if taken == _STEPS_TO_JUDGE and self._on_cpu and left > _MANY_HOURS:
            logger.warning(
                "On this CPU, training will take about %.0f hours. Use a GPU, a small config such as "
                "br_genia_small or s2f_fda_small, or the small encoder: "
                "--var encoder=sentence-transformers/all-MiniLM-L6-v2",
                left / 3600,
            )

    def validating(self, epoch: int) -> None:
        self._bar.update(self._task, description=f"Validating {epoch}/{self._epochs}")

    def epoch(self, record: Mapping[str, Any], best: bool) -> None:
        if not self._headed:
            self._headed = True
            logger.info(
                _ROW.format(
                    "epoch", "loss", "precision", "recall", "F1", "predicted", "gold", "threshold", "time"
                )
            )
        scores = record["validation"]
        rates = (f"{100 * scores[key]:.1f}" for key in ("precision", "recall", "f1"))
        counts = f"{scores['predicted']:,}", f"{scores['gold']:,}", f"{record['threshold']:.2f}"
        row = _ROW.format(
            record["epoch"], f"{record['loss']:.4f}", *rates, *counts, _clock(record["seconds"])
        )
        logger.info(row + (" *" if best else ""))
        if not scores["predicted"]:
            logger.warning(
                "No entity was predicted, against %d in the gold. That is usual at the start. "
                "If it lasts, train for more epochs, lower trainer.batch_pieces for more steps, "
                "or change the optimizer's lr.",
                scores["gold"],
            )


def describe_sizes(metrics: Mapping[str, Any]) -> Iterator[str]:
    """Lines on the data, the ceiling on recall and the model."""
    row, model = "{:<10}  {:>9}  {:>9}  {:>8}  {:>14}", metrics["model"]
    yield row.format("split", "documents", "sentences", "entities", "recall ceiling")
    for name, found in metrics["data"].items():
        counts = (f"{found[key]:,}" for key in ("documents", "sentences", "entities"))
        yield row.format(name, *counts, f"{found['recall_ceiling']:.1%}")
    for name, found in metrics["data"].items():
        if reasons := ", ".join(f"{count:,} {reason}" for reason, count in found["out_of_reach"].items()):
            yield f"Out of reach in {name}: {reasons}."
    yield "{parameters:,} parameters, {trained:,} trained. Token vectors are {token_width} wide.".format(
        **model
    )


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds)))
