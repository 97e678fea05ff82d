from nerkit.config import Component, Fraction


class Schedule(Component):
    """Scales every learning rate as training goes on. It must keep no state."""

    kind = "schedule"
    default_implementation = "linear"

    def factor(self, step: int, steps: int) -> float:
        """The multiplier for ``step``, which counts from 0 to ``steps - 1``."""
        raise NotImplementedError


class WithWarmup(Schedule):
    """A schedule that begins with a linear warm-up.

    Args:
        warmup: The share of all steps over which the rate rises from 0.
    """

    def __init__(self, warmup: Fraction = 0.06) -> None:
        self.warmup = warmup

    def _warmed(self, step: int, steps: int) -> float:
        """The share of the warm-up that is done, which is 1 from its end on."""
        return min(1.0, (step + 1) / max(1.0, self.warmup * steps))

    def _remaining(self, step: int, steps: int) -> float:
        """From 1 at the end of the warm-up down to 0 after the last step."""
        return min(1.0, (steps - step) / max(1.0, (1 - self.warmup) * steps))
