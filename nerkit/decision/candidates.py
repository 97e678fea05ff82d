"""What a source finds, and the decision chooses among."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from nerkit.data.document import Document, Span
from nerkit.data.unanswered import Unanswered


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
        by_part: For a source that is made of several models, what each of them gives by itself.
        unanswered: The stretches for which it has no answer. There, its silence is not "no entities".
        dropped_quotes: For a source that quotes its entities, how many of those it could not place.
    """

    found: list[Candidate]
    words: Sequence[Sequence[Span]] | None = None
    trace: dict[str, Any] | None = None
    by_part: Sequence[Document] = ()
    unanswered: Sequence[Unanswered] = ()
    dropped_quotes: int | None = None
