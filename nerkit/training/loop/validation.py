"""Validation at the end of an epoch: fitting the decision, and scoring the model with it."""

from collections.abc import Sequence
from typing import Any

from accelerate import Accelerator
from accelerate.utils import gather_object

from nerkit.data.document import Document
from nerkit.decision.candidates import Candidates
from nerkit.decision.decision import Decision
from nerkit.decision.fitting import Fitting
from nerkit.decision.platt import ANY_SOURCE, MEMORIZED
from nerkit.models.saving import Pipeline
from nerkit.prediction import fitting
from nerkit.prediction.predictor import Predictor
from nerkit.sources.network.source import NetworkSource
from nerkit.training.loop.settings import TrainerSettings

_RECORDED = ("precision", "recall", "f1", "gold", "predicted", "correct")
# A network that has seen its data so many times has probably learned it by heart.
_EPOCHS_TO_MEMORIZE = 15


def validate(
    pipeline: Pipeline,
    documents: Sequence[Document],
    settings: TrainerSettings,
    accelerator: Accelerator,
    epoch: int,
) -> tuple[Decision, dict[str, Any]]:
    """A decision, fitted to the documents if the settings say to tune, and its exact-match scores on them.

    Every process must call this. Each reads a share of the documents, and all get the same result.
    """
    processes = accelerator.num_processes
    own_share = documents[accelerator.process_index :: processes]
    # The order in which the shares are gathered.
    gold = [document for rank in range(processes) for document in documents[rank::processes]]
    predictor = Predictor(NetworkSource(pipeline), Decision(pipeline.new_selector()))

    def collect(floor: float) -> list[Candidates]:
        with accelerator.autocast():
            return gather_object([found for _, found in predictor.candidates(own_share, floor)])

    how = Fitting(
        calibrate=settings.calibrate,
        second_threshold=settings.discontinuous_threshold,
        priors=(MEMORIZED, ANY_SOURCE) if epoch >= _EPOCHS_TO_MEMORIZE else (ANY_SOURCE,),
    )
    decision, scores, _ = fitting.validate(predictor, gold, how if settings.tune else None, collect=collect)
    if not settings.tune:
        decision = decision.with_threshold(decision.thresholds.continuous)
    return decision, {key: scores[key] for key in _RECORDED}
