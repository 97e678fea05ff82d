"""The one owner of the selector, the calibration, the thresholds and the promise."""

import copy
import logging
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from nerkit.data.document import Document, Entity, covered_text
from nerkit.data.unanswered import DROPPED, with_unanswered, without_answer_keys
from nerkit.decision.calibration import Calibration, Thresholds, check_threshold
from nerkit.decision.candidates import Candidates
from nerkit.decision.promise import Promise
from nerkit.decision.selecting import select
from nerkit.models.folder import ModelFolder
from nerkit.modules.selectors.base import Selector

logger = logging.getLogger(__name__)

UNTUNED_THRESHOLD = 0.5
# Candidates are never collected under the first. The near misses that a trace shows reach down to the second.
_LOWEST_FLOOR = 1e-4
_NEAR_MISS_FLOOR = 0.1


@dataclass(frozen=True)
class Decision:
    """Turns candidates into entities: it selects among them, calibrates their scores and applies thresholds.

    It holds no weights, so `dataclasses.replace` changes it without any training.

    Attributes:
        selector: Settles conflicts between candidates. Its ``threshold`` is that of continuous entities.
        calibration: Turns the raw scores into probabilities.
        discontinuous_threshold: That of discontinuous entities, if they have one of their own.
        promise: Gives each entity its ``status``. A predictor applies it last, since it may read a concept.
    """

    selector: Selector
    calibration: Calibration = field(default_factory=Calibration)
    discontinuous_threshold: float | None = None
    promise: Promise | None = None

    @classmethod
    def load(cls, folder: ModelFolder) -> "Decision":
        """The decision that was saved with a model."""
        selector = folder.new_selector()
        manifest = folder.manifest
        with folder.reading():
            selector.threshold = manifest["threshold"]
            lines = {kind: tuple(line) for kind, line in manifest["calibration"].items()}
            promise = Promise.from_json(manifest["promise"]) if manifest.get("promise") else None
            return cls(selector, Calibration(**lines), manifest.get("discontinuous_threshold"), promise)

    def to_json(self) -> dict[str, Any]:
        """Its keys in a model's manifest. The selector's own config is among the model's."""
        return {
            "threshold": self.selector.threshold,
            "discontinuous_threshold": self.discontinuous_threshold,
            "calibration": asdict(self.calibration),
            "promise": self.promise and self.promise.to_json(),
        }

    @property
    def thresholds(self) -> Thresholds:
        common = UNTUNED_THRESHOLD if self.selector.threshold is None else self.selector.threshold
        return Thresholds(common, self.discontinuous_threshold or common)

    def with_threshold(self, threshold: float) -> "Decision":
        """A copy that has this one threshold for all entities."""
        check_threshold(threshold)
        selector = copy.copy(self.selector)
        selector.threshold = threshold
        return replace(self, selector=selector, discontinuous_threshold=None)

    def with_selector(self, selector: Selector) -> "Decision":
        """A copy with another selector. The thresholds stay, unless that selector has one of its own."""
        changed = replace(self.accepting_nothing("with another selector"), selector=selector)
        if selector.threshold is not None:
            return changed.with_threshold(selector.threshold)
        changed = changed.with_threshold(self.thresholds.continuous)
        return replace(changed, discontinuous_threshold=self.discontinuous_threshold)

    def accepting_nothing(self, change: str) -> "Decision":
        """A copy for a model that has changed since its promise was made. Every entity goes to review."""
        if self.promise is None or not self.promise.thresholds:
            return self
        logger.warning(
            "The promised precision was not measured %s, so every entity's status will be review. To promise "
            "it anew, run 'nerkit calibrate' on the changed model.",
            change,
        )
        return replace(self, promise=replace(self.promise, thresholds={}))

    def floor(self, trace: bool = False) -> float:
        """The raw score down to which a source must give candidates for this decision."""
        # A little lower than is needed, since calibrated scores are rounded.
        floor = max(_LOWEST_FLOOR, 0.99 * self.calibration.lowest_reaching(self.thresholds))
        if trace or self.selector.reads_near_misses:
            return min(floor, _NEAR_MISS_FLOOR)
        return floor

    def __call__(self, document: Document, candidates: Candidates) -> Document:
        """A copy of ``document`` whose entities are those that are chosen among its ``candidates``."""
        thresholds = self.thresholds
        text = document.text
        entities = []
        for label, fragments, raw_score, own_meta in select(self.selector, text, candidates):
            discontinuous = len(fragments) > 1
            score = self.calibration(raw_score, discontinuous)
            if thresholds.keep(score, discontinuous):
                # Given its text now, the entity need not be made a second time by its document.
                covered = covered_text(text, fragments)
                entities.append(Entity(label, fragments, score, dict(own_meta) if own_meta else {}, covered))
        meta = without_answer_keys(document.meta)
        if candidates.trace is not None:
            meta = {**meta, "trace": candidates.trace}
        if candidates.dropped_quotes is not None:
            meta = {**meta, DROPPED: candidates.dropped_quotes}
        return with_unanswered(_answer(document, entities, meta), candidates.unanswered)


def _answer(document: Document, entities: list[Entity], meta: dict[str, Any]) -> Document:
    """A wholly annotated copy. Only a subclass, with its own fields, is worth the time of `replace`."""
    if type(document) is not Document:
        return replace(document, entities=entities, meta=meta, annotated_only=None)
    text, tokens, sentences = document.text, document.tokens, document.sentences
    return Document(text, entities, document.id, tokens, sentences, document.pos, meta)
