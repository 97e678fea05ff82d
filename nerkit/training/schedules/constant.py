from overrides import override

from nerkit.config import Fraction
from nerkit.training.schedules.base import Schedule, warming


@Schedule.register("constant")
class ConstantSchedule(Schedule):
    """Rises, then stays.

    Args:
        warmup: The share of all steps over which the rate rises from 0.
    """

    def __init__(self, warmup: Fraction = 0.06) -> None:
        self.warmup = warmup

    @override
    def factor(self, step: int, steps: int) -> float:
        return warming(step, steps, self.warmup)
