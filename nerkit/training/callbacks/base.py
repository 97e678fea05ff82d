from collections.abc import Mapping
from typing import Any

from nerkit.config import Component


class Callback(Component):
    """Hears how training goes, in the main process only. ``__init__`` may list ``folder``, the run's.

    One is first built and closed in a scratch folder, so that a fault shows before a run is replaced.
    After ``--recover`` it hears again of the steps since the last checkpoint.
    """

    kind = "callback"
    provided = ("folder",)

    def on_step(self, step: int, values: Mapping[str, float]) -> None:
        """After each update, counted from 1. ``values`` has ``loss``, per word, and ``lr``, the highest."""

    def on_epoch(self, step: int, record: Mapping[str, Any]) -> None:
        """After each validation. ``record`` is the epoch's entry in the history of ``metrics.json``."""

    def close(self) -> None:
        """When training ends, however it does."""
