"""The seam between whatever finds candidates and the decision on them."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from nerkit.data.document import Document
from nerkit.decision.candidates import Candidates


class CandidateSource(Protocol):
    """Documents in, scored candidates out. With a `Decision`, any source makes a whole `Predictor`.

    Two optional attributes tell an ensemble what to make of a source's silence on a candidate:

    - ``silence_is_evidence``, by default true. It is false for a list, which says nothing of what it lacks.
    - ``finds_overlapping``, by default false: whether it can find two entities that share a word.
    """

    @property
    def labels(self) -> list[str]:
        """The labels that it can find."""

    @property
    def finds_discontinuous(self) -> bool:
        """Whether it can find an entity of several fragments."""

    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        """Find the candidates of each document, in order.

        A source that is slow calls `nerkit.sources.pausing.pause` before each of its batches.

        Args:
            documents: A pool that is small enough to hold in memory. Their entities must not be read.
            floor: Candidates with a raw score under this may be left out.
            trace: Whether to record the working too.
        """
