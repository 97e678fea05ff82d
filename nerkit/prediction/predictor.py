"""The one path from text to entities: a source of candidates, and then a decision. It imports no torch."""

import importlib
from collections.abc import Iterable, Iterator
from typing import Any

from nerkit.data.document import Document
from nerkit.decision.decision import Decision
from nerkit.errors import NerkitError
from nerkit.prediction.groups import find_candidates
from nerkit.sources.base import CandidateSource


class Predictor:
    """Finds entities with a trained model. Get one from `nerkit.load`; use it from one thread at a time."""

    def __init__(self, source: CandidateSource, decision: Decision) -> None:
        self._source = source
        self._decision = decision

    @property
    def labels(self) -> list[str]:
        """The labels that the model can find."""
        return self._source.labels

    @property
    def threshold(self) -> float:
        """The lowest score of a continuous entity that is returned."""
        return self._decision.thresholds.continuous

    @property
    def discontinuous_threshold(self) -> float:
        """The lowest score of a discontinuous entity that is returned. Training may have set it lower."""
        return self._decision.thresholds.discontinuous

    def __call__(self, text: str | Document) -> Document:
        """Find the entities of one text. For many texts, `pipe` is faster."""
        return next(self.pipe([text]))

    def pipe(
        self, texts: Iterable[Any], *, threshold: float | None = None, trace: bool = False
    ) -> Iterator[Document]:
        """Find the entities of many texts, and yield a document for each, in order.

        Args:
            texts: Strings or documents, which are read as they are needed. A document keeps all but its
                entities. A data frame or a dataset gives a document for each of its rows.
            threshold: The lowest score to keep, for every entity, in place of the model's own.
            trace: Put the model's working, such as its proposals and trees, in ``meta["trace"]``.
        """
        if isinstance(texts, str | Document):
            raise NerkitError("pipe takes several texts. For one, call the predictor itself.")
        decision = self._decision if threshold is None else self._decision.with_threshold(threshold)
        found = find_candidates(self._source, texts, decision.floor(trace), trace)
        return (decision(document, candidates) for document, candidates in found)


def __getattr__(name: str) -> object:
    """The first release had `nerkit.load` in this module. See `nerkit.moved`."""
    if name == "load":
        return importlib.import_module("nerkit.prediction.loading").load
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
