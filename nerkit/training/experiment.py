"""The top level of a config."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nerkit.config import Configurable, Count, Lazy
from nerkit.config.checking import check
from nerkit.metrics.base import Metric
from nerkit.metrics.scoring import STANDARD
from nerkit.models.model import Model
from nerkit.training.settings import TrainerSettings
from nerkit.training.splits import DataSettings

_METRICS = tuple(Lazy[Metric](name) for name in (*STANDARD, "proposals"))


@dataclass(kw_only=True)
class Experiment(Configurable):
    """One training run.

    Args:
        seed: Decides the first weights, the order of the data, dropout and the held-out documents.
        data: What to train on.
        model: What to train.
        metrics: The scores of the finished model. Exact match is always among them.
        trainer: How to train.
    """

    seed: Count = 13
    data: DataSettings
    model: Lazy[Model]
    metrics: Sequence[Lazy[Metric]] = _METRICS
    trainer: Lazy[TrainerSettings] = Lazy()


def check_experiment(config: Any, source: str) -> dict[str, Any]:
    """``config`` with every default filled in, or one error that lists all of its mistakes."""
    return check(Experiment, config, source)
