"""Reading a split of a run's own data again, to score its model on."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nerkit.annotation.teaching import Teachers
from nerkit.config.building import build
from nerkit.data.document import Document
from nerkit.data.readers.opening import read_documents
from nerkit.errors import NerkitError
from nerkit.metrics.base import Metric
from nerkit.prediction.evaluating import with_average_precision
from nerkit.runs.folder import RunFolder
from nerkit.runs.stored_splits import read_split_again

logger = logging.getLogger(__name__)


def own_split(model: Path, split: str, more_metrics: Sequence[str]) -> tuple[list[Document], list[Metric]]:
    """A split of the run that holds this model folder, read again, and the run's metrics."""
    run = RunFolder.around(model)
    if not (run.config.is_file() and run.metrics.is_file()):
        raise NerkitError(
            f"{model} is not inside its run folder, so its data is unknown. Give the data's path."
        )
    documents = read_split_again(run, split, Teachers(run.teacher_answers))
    config = run.read_config()
    documents = _as_drawn(run, config["data"], split, documents)
    named = {metric["type"] for metric in config["metrics"]}
    added = [name for name in more_metrics if name not in named]
    metrics = [build(Metric, metric) for metric in [*config["metrics"], *added]]
    return documents, with_average_precision(metrics)


def _as_drawn(run: RunFolder, data: dict[str, Any], split: str, documents: list[Document]) -> list[Document]:
    """The run's own copy of a split that was drawn from its training data, if the draw comes out otherwise.

    A new draw from changed data would hold documents that the model was trained on.
    """
    split = "validation" if split == "dev" else split
    was_drawn = data.get(split) is None
    if not (was_drawn and run.gold(split).is_file()):
        return documents
    kept = list(read_documents(str(run.gold(split)), "jsonl"))
    if {document.text for document in documents} == {document.text for document in kept}:
        return documents
    logger.info("Scoring the %s documents that were held out in training, as they were then.", len(kept))
    return kept
