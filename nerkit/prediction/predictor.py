"""The one path from text to entities: a source, a decision and stages. It imports no torch."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

from nerkit.data.document import Document
from nerkit.data.readers.tables.memory import documents_if_table
from nerkit.data.unanswered import Unanswered, meta_with_unanswered, unanswered_in
from nerkit.decision.candidates import Candidates
from nerkit.decision.decision import Decision
from nerkit.decision.promise import without_status
from nerkit.errors import NerkitError
from nerkit.prediction.groups import groups
from nerkit.sources.base import Source
from nerkit.sources.cost import Cost
from nerkit.stages.base import Stage, with_meta

logger = logging.getLogger(__name__)

_NO_ATTRIBUTES = "the model gave no attributes for this entity"


@dataclass(eq=False, repr=False)
class Predictor:
    """Finds entities with a model. Get one from `nerkit.load`; use it from one thread at a time."""

    source: Source
    decision: Decision
    stages: Sequence[Stage] = ()
    _has_warned = False

    @property
    def labels(self) -> list[str]:
        """The labels that the model can find."""
        return self.source.labels

    @property
    def describes_entities(self) -> bool:
        """Whether it can add to the ``meta`` of given entities: it has stages, or has learned attributes."""
        return bool(self.stages or self.source.attribute_names)

    @property
    def attribute_names(self) -> set[str]:
        """The attributes that its source and its stages say that they write."""
        return set(self.source.attribute_names).union(*(stage.attribute_names for stage in self.stages))

    @property
    def threshold(self) -> float:
        """The lowest score of a continuous entity that is returned."""
        return self.decision.thresholds.continuous

    @property
    def discontinuous_threshold(self) -> float:
        """The lowest score of a discontinuous entity that is returned. Training may have set it lower."""
        return self.decision.thresholds.discontinuous

    def __call__(self, text: str | Document, **options: Any) -> Document:
        """Find the entities of one text, with the keywords of `pipe`. For many texts, that is faster."""
        return next(self.pipe([text], **options))

    def pipe(
        self,
        texts: Iterable[Any],
        *,
        threshold: float | None = None,
        trace: bool = False,
        given_entities: bool = False,
    ) -> Iterator[Document]:
        """Find the entities of many texts, and yield a document for each, in order.

        Args:
            texts: Strings or documents, which are read as they are needed. A document keeps all but its
                entities. A data frame or a dataset gives a document for each of its rows.
            threshold: The lowest score to keep, for every entity, in place of the model's own.
            trace: Put the model's working, such as its proposals and trees, in ``meta["trace"]``.
            given_entities: Keep the documents' own entities, and only add the model's attributes and run
                its stages.
        """
        if isinstance(texts, str | Document):
            raise NerkitError("pipe takes several texts. For one, call the predictor itself.")
        if given_entities:
            if not self.describes_entities:
                raise NerkitError(
                    "The model has no stages and has learned no attributes, so it would add nothing to the "
                    "given entities. Leave out --given-entities, or add a stage with 'nerkit build'."
                )
            if threshold is not None or trace:
                raise NerkitError(NOTHING_TO_DECIDE)
            documents = chain.from_iterable(groups(documents_if_table(texts)))
            return self.run_stages(self._with_attributes(map(without_status, documents)))
        decision = self.decision if threshold is None else self.decision.with_threshold(threshold)
        found = self.candidates(texts, decision.floor(trace), trace)
        decided = (decision(document, candidates) for document, candidates in found)
        return self.after_decision(decided)

    def after_decision(self, decided: Iterator[Document]) -> Iterator[Document]:
        """Run the stages on the chosen entities, and give each its status if a precision is promised."""
        described = self.run_stages(decided) if self.stages else decided
        return map(self.decision.promise, described) if self.decision.promise else described

    def candidates(
        self, texts: Iterable[str | Document], floor: float, trace: bool = False
    ) -> Iterator[tuple[Document, Candidates]]:
        """Each text as a document, with what the source finds down to the raw score ``floor``."""
        for group in groups(texts):
            yield from zip(group, self.source.candidates(group, floor, trace), strict=True)

    def cost(self, texts: Iterable[str | Document]) -> Cost:
        """What tagging the texts would ask of a language model's server, which is not contacted."""
        return sum(map(self.source.cost, groups(texts)), Cost())

    def _with_attributes(self, documents: Iterable[Document]) -> Iterator[Document]:
        """The documents, with the attributes that the source predicts for their own entities."""
        if not self.source.attribute_names:
            yield from documents
            return
        for group in groups(documents):
            for document, predicted in zip(group, self.source.predict_attributes(group), strict=True):
                pairs = list(zip(document.entities or (), predicted, strict=True))
                entities = [one if own is None else with_meta(one, {"attributes": own}) for one, own in pairs]
                # The entities stand, so only the meta says that some of them were not described.
                lacking = [
                    Unanswered(one.start, one.end, _NO_ATTRIBUTES) for one, own in pairs if own is None
                ]
                meta = document.meta
                if lacking:
                    meta = meta_with_unanswered(meta, sorted({*unanswered_in(document), *lacking}))
                yield replace(document, entities=document.entities and entities, meta=meta)

    def run_stages(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Run only the stages, on documents that have their entities already."""
        for group in groups(documents):
            annotated = [document for document in group if document.entities is not None]
            # Plain text would otherwise come back with no entities and no word of why.
            is_plain = any(own.entities is None and not unanswered_in(own) for own in group)
            if is_plain and not self._has_warned:
                logger.warning(
                    "Documents that are not annotated have no entities to give, and stay as they are."
                )
                self._has_warned = True
            for stage in self.stages:
                before, annotated = annotated, list(stage.pipe(annotated))
                if [own.entities for own in annotated] != [own.entities for own in before]:
                    raise NerkitError(
                        f"The stage {type(stage).__name__} changed which entities there are. A stage may "
                        "only add to their meta, and must give back every document, in order."
                    )
            answers = iter(annotated)
            yield from (document if document.entities is None else next(answers) for document in group)


NOTHING_TO_DECIDE = (
    "With --given-entities the model finds nothing itself, so there is no threshold, selector or working to "
    "choose. Leave those out."
)
