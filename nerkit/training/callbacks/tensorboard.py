from collections.abc import Mapping
from pathlib import Path

from overrides import override

from nerkit.config import Positive
from nerkit.errors import import_extra
from nerkit.runs.folder import RunFolder
from nerkit.training.callbacks.base import Callback
from nerkit.training.callbacks.tracker import Tracker


@Callback.register("tensorboard")
class TensorBoardLog(Tracker):
    """Writes curves to ``tensorboard/`` in the run folder. Needs the ``tensorboard`` extra.

    Args:
        every: The steps between two points.
    """

    title = "TensorBoard"

    def __init__(self, folder: Path, every: Positive = 10) -> None:
        super().__init__(every)
        tensorboard = import_extra("torch.utils.tensorboard", "tensorboard")
        self.writer = tensorboard.SummaryWriter(RunFolder(folder).tensorboard)

    @override
    def _send(self, step: int, scores: Mapping[str, float]) -> None:
        for name, value in scores.items():
            self.writer.add_scalar(name, value, step)

    @override
    def _disconnect(self) -> None:
        self.writer.close()
