from overrides import override

from nerkit.training.schedules.base import Schedule, WithWarmup


@Schedule.register("linear")
class LinearSchedule(WithWarmup):
    """Rises, then falls in a straight line to 0."""

    @override
    def factor(self, step: int, steps: int) -> float:
        return self._warmed(step, steps) * self._remaining(step, steps)
