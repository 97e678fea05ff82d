from collections.abc import Sequence
from typing import Any, ClassVar

from nerkit.config import Component
from nerkit.text.sentence import TokenEntity


class Selector(Component):
    """Settles conflicts between a sentence's candidates, and holds the threshold that is then applied.

    Leave ``threshold`` None to have it tuned on the validation data. A selector is shown candidates
    down to a score of 0.1. If those under the threshold can never change the fate of one over it, set
    ``reads_near_misses`` to False, which saves collecting them. If it always keeps a candidate that overlaps
    no other, set ``reads_lone_candidates`` to False, and it is not shown those.
    """

    kind = "selector"
    provided = ("overlap_counts",)
    default_implementation = "threshold"
    threshold: float | None = None
    reads_near_misses: ClassVar[bool] = False
    reads_lone_candidates: ClassVar[bool] = False

    def __init_subclass__(cls, **keys: Any) -> None:
        super().__init_subclass__(**keys)
        # What holds for the parent's way of resolving need not hold for a new one.
        for name in ("reads_near_misses", "reads_lone_candidates"):
            if "resolve" in vars(cls) and name not in vars(cls):
                setattr(cls, name, True)

    def resolve(self, candidates: Sequence[TokenEntity]) -> Sequence[TokenEntity]:
        """The candidates that stay, with the same or lower scores. They come best first."""
        return candidates
