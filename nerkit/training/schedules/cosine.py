import math

from overrides import override

from nerkit.config import Fraction
from nerkit.training.schedules.base import Schedule, remaining, warming


@Schedule.register("cosine")
class CosineSchedule(Schedule):
    """Rises, then falls along half a cosine to 0.

    Args:
        warmup: The share of all steps over which the rate rises from 0.
    """

    def __init__(self, warmup: Fraction = 0.06) -> None:
        self.warmup = warmup

    @override
    def factor(self, step: int, steps: int) -> float:
        return (
            warming(step, steps, self.warmup)
            * math.sin(remaining(step, steps, self.warmup) * math.pi / 2) ** 2
        )
