"""What the callbacks that only record a run have in common."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, ClassVar

from overrides import override

from nerkit.data.io.hub import first_line
from nerkit.errors import NerkitError
from nerkit.training.callbacks.base import Callback, TrainerState

logger = logging.getLogger(__name__)

_SCORES = ("precision", "recall", "f1")


class Tracker(Callback):
    """Sends a run's scores somewhere. It can keep a run from starting, but never stops one that has begun.

    After a failure it skips the steps, since each try may wait for a server. It tries again at the end of
    each epoch. Each library and each of its stores has errors of its own, so every error is caught.
    """

    title: ClassVar[str]
    advice: ClassVar[str] = "Check that the run's folder can be written."

    def __init__(self, every: int) -> None:
        self.every = every
        self._run_id: str | None = None  # The id of the run in the tracker, where it has such ids.
        self._is_connected = False
        self._is_failing = False

    @override
    def on_start(self, state: TrainerState) -> None:
        self._config = state.config
        if state.step:  # A recovered run has begun already.
            with self._trying():
                self._ensure_connected()
            return
        try:
            self._ensure_connected()
        except Exception as error:
            raise NerkitError(
                f"{self.title} could not be started ({first_line(error):.300}). {self.advice}"
            ) from error

    @override
    def on_step(self, step: int, values: Mapping[str, float]) -> None:
        if step % self.every == 0 and not self._is_failing:
            with self._trying():
                self._send_step(step, values)

    @override
    def on_epoch(self, step: int, record: Mapping[str, Any]) -> None:
        with self._trying():
            self._ensure_connected()
            self._send_epoch(step, record)

    @override
    def on_end(self, metrics: Mapping[str, Any]) -> None:
        # These have names of their own, since the kept model need not be the last epoch's.
        splits = [split for split in ("validation", "test") if split in metrics]
        scores = {f"final/{split}/{name}": metrics[split][name] for split in splits for name in _SCORES}
        with self._trying():
            self._ensure_connected()
            self._send_final(scores)

    @override
    def state_dict(self) -> dict[str, Any]:
        return {"run_id": self._run_id}

    @override
    def load_state_dict(self, saved: dict[str, Any]) -> None:
        self._run_id = saved["run_id"]

    @override
    def close(self) -> None:
        with self._trying():
            self._disconnect()

    def _connect(self, config: Mapping[str, Any]) -> None:
        """Open the tracker's own run, or go on with the one that `load_state_dict` named."""

    def _send(self, step: int, scores: Mapping[str, float]) -> None:
        """Add a point to each of these curves."""
        raise NotImplementedError

    def _send_step(self, step: int, values: Mapping[str, float]) -> None:
        self._send(step, {f"train/{name}": value for name, value in values.items()})

    def _send_epoch(self, step: int, record: Mapping[str, Any]) -> None:
        self._send(step, {f"validation/{name}": record["validation"][name] for name in _SCORES})

    def _send_final(self, scores: Mapping[str, float]) -> None:
        """Record the kept model's scores."""

    def _disconnect(self) -> None:
        """Close whatever is open."""

    def _ensure_connected(self) -> None:
        if not self._is_connected:
            self._connect(self._config)
            self._is_connected = True

    @contextmanager
    def _trying(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._is_failing:
                logger.warning(
                    "%s failed (%.300s). Training goes on, and tries it again after each epoch. It will lack "
                    "some points, but metrics.json has every epoch's scores.",
                    self.title,
                    first_line(error),
                )
            self._is_failing = True
        else:
            self._is_failing = False
