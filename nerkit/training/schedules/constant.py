from overrides import override

from nerkit.training.schedules.base import Schedule, WithWarmup


@Schedule.register("constant")
class ConstantSchedule(WithWarmup):
    """Rises, then stays."""

    @override
    def factor(self, step: int, steps: int) -> float:
        return self._warmed(step, steps)
