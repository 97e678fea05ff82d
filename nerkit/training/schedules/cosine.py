import math

from overrides import override

from nerkit.training.schedules.base import Schedule, WithWarmup


@Schedule.register("cosine")
class CosineSchedule(WithWarmup):
    """Rises, then falls along half a cosine to 0."""

    @override
    def factor(self, step: int, steps: int) -> float:
        return self._warmed(step, steps) * math.sin(self._remaining(step, steps) * math.pi / 2) ** 2
