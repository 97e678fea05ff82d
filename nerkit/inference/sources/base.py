"""The seam between whatever finds candidates and the decision on them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from nerkit.data.document import Document, Span


class Candidate(NamedTuple):
    """A possible entity. Its fragments are in characters and in order, and its raw score is from 0 to 1."""

    label: str
    fragments: tuple[Span, ...]
    score: float
    meta: Mapping[str, Any] | None = None


@dataclass
class Candidates:
    """What a source found in one document.

    Attributes:
        found: The candidates, in any order.
        words: For each sentence that the source read, the character spans of its words. A selector counts
            in those. Each candidate must lie on whole words of one sentence. A source that has no words
            of its own leaves this None.
        trace: The source's working, if that was asked for.
    """

    found: list[Candidate]
    words: Sequence[Sequence[Span]] | None = None
    trace: dict[str, Any] | None = None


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

        A source that is slow calls `nerkit.inference.sources.pausing.pause` before each of its batches.

        Args:
            documents: A pool that is small enough to hold in memory. Their entities must not be read.
            floor: Candidates with a raw score under this may be left out.
            trace: Whether to record the working too.
        """
