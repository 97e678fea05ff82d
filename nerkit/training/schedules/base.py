from nerkit.config import Component


class Schedule(Component):
    """Scales every learning rate as training goes on. It must keep no state."""

    kind = "schedule"
    default_implementation = "linear"

    def factor(self, step: int, steps: int) -> float:
        """The multiplier for ``step``, which counts from 0 to ``steps - 1``."""
        raise NotImplementedError


def warming(step: int, steps: int, warmup: float) -> float:
    return min(1.0, (step + 1) / max(1.0, warmup * steps))


def remaining(step: int, steps: int, warmup: float) -> float:
    """From 1 at the end of the warm-up down to 0 after the last step."""
    return min(1.0, (steps - step) / max(1.0, (1 - warmup) * steps))
