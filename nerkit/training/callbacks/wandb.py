import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from overrides import override

from nerkit.config import Positive
from nerkit.errors import import_extra
from nerkit.training.callbacks.base import Callback
from nerkit.training.callbacks.tracker import Tracker


@Callback.register("wandb")
class WandbLog(Tracker):
    """Sends the config, the curves and the final scores to Weights & Biases. Needs the ``wandb`` extra.

    A recovered run keeps its id there. The client's own files go to ``wandb/`` in the run folder.

    Args:
        project: The project.
        entity: The user or the team. By default, the one that is logged in.
        name: The run's name. By default, that of its folder.
        mode: With ``offline`` nothing is sent until ``wandb sync``. By default, as ``WANDB_MODE`` says.
        every: The steps between two points.
    """

    title = "Weights & Biases"
    advice = "Run 'wandb login', or set the callback's mode to offline."

    def __init__(
        self,
        folder: Path,
        project: str = "nerkit",
        entity: str | None = None,
        name: str | None = None,
        mode: Literal["online", "offline"] | None = None,
        every: Positive = 10,
    ) -> None:
        super().__init__(every)
        # The client sends its own crash reports, even offline, unless this is set before it is imported.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        self._wandb = import_extra("wandb", "wandb")
        name = name or folder.resolve().name
        self._arguments = {"project": project, "entity": entity, "name": name, "mode": mode, "dir": folder}
        self._run: Any = None
        self._exit_code = 1

    @override
    def _connect(self, config: Mapping[str, Any]) -> None:
        self._run = self._wandb.init(
            **self._arguments,
            id=self._run_id,
            resume="allow" if self._run_id else None,
            config=dict(config),
            # Its capture of the console would break the progress bar, and send warnings that quote data.
            settings=self._wandb.Settings(console="off"),
        )
        self._run_id = self._run.id
        # Its own step may only rise, and a recovered run repeats those since the last checkpoint.
        self._run.define_metric("*", step_metric="step")

    @override
    def _send(self, step: int, scores: Mapping[str, float]) -> None:
        self._run.log({"step": step, **scores})

    @override
    def _send_final(self, scores: Mapping[str, float]) -> None:
        self._run.summary.update(scores)
        self._exit_code = 0

    @override
    def _disconnect(self) -> None:
        if self._run is not None:
            self._run.finish(self._exit_code)
