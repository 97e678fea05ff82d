import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from overrides import override

from nerkit.config import Positive
from nerkit.runs.folder import RunFolder
from nerkit.training.callbacks.base import Callback
from nerkit.training.callbacks.tracker import Tracker


@Callback.register("jsonl")
class JsonLinesLog(Tracker):
    """Appends the steps and the epochs to ``events.jsonl`` in the run folder.

    Args:
        every: The steps between two lines.
    """

    title = "The log of events"

    def __init__(self, folder: Path, every: Positive = 10) -> None:
        super().__init__(every)
        self.path = RunFolder(folder).events

    @override
    def _send_step(self, step: int, values: Mapping[str, float]) -> None:
        self._append({"event": "step", "step": step, **values})

    @override
    def _send_epoch(self, step: int, record: Mapping[str, Any]) -> None:
        self._append({"event": "epoch", "step": step, **record})

    def _append(self, event: dict[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(event) + "\n")
