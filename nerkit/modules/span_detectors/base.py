from typing import NamedTuple

from torch import Tensor, nn

from nerkit.config import Component
from nerkit.modules.layers.soft_targets import MayLearnSoftTargets
from nerkit.modules.layers.spans import Rows, Spans


class Detections(NamedTuple):
    """What a detector found.

    Attributes:
        spans: The candidates, with labels and scores.
        proposed: In a trace, the spans that the detector started from.
        moved: In a trace, where each of those was moved to.
    """

    spans: Spans
    proposed: Spans | None = None
    moved: Spans | None = None


class SpanDetector(MayLearnSoftTargets, nn.Module, Component):
    """Finds scored, labelled spans in rows of token states. Any detector works under any decoder.

    It must keep to each row's ``label`` and ``earliest``, where they are given. ``__init__`` may list
    ``input_dim``, the size of a token's state, and ``vocabulary``.
    """

    kind = "span_detector"
    provided = ("input_dim", "vocabulary")

    @property
    def supports_soft_targets(self) -> bool:
        """Whether `loss` learns ``gold.score`` as a probability, and keeps to ``rows.annotated``.

        A subclass that overrides `loss` must say so again.
        """
        return False

    def forward(self, rows: Rows, floor: float, cap: int, trace: bool = False) -> Detections:
        """Find distinct labelled spans, scored from 0 to 1.

        Args:
            rows: The sequences to search.
            floor: The lowest score to return.
            cap: The most spans to return for one row. The best are kept.
            trace: Whether to return the proposals too, if the detector has any.
        """
        raise NotImplementedError

    def detect_all(self, rows: Rows, floor: float | Tensor) -> Detections:
        """Every labelled span that scores ``floor`` or more. A `Traceable` detector is traced by this."""
        raise NotImplementedError(f"{type(self).__name__} must define detect_all to be exported standalone.")

    def loss(self, rows: Rows, gold: Spans) -> Tensor:
        """The loss as one float32 number, summed over the rows.

        Args:
            rows: The sequences to learn from.
            gold: Their labelled spans. Any row may have none.
        """
        raise NotImplementedError

    def log_probabilities(self, rows: Rows, spans: Spans) -> Tensor:
        """(spans,), the log of each labelled span's score. Rejected entities are learned through this."""
        raise NotImplementedError

    def reaches(self, width: int) -> bool:
        """Whether a span of ``width`` tokens could be found."""
        return True
