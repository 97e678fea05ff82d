"""Reading a model out of a run that may still be training, and may replace that model at any moment."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.runs.folder import RunFolder

logger = logging.getLogger(__name__)


@contextmanager
def reading_one_epoch(model: Path) -> Iterator[None]:
    """Refuse a model that is replaced during the block, since its parts would come from different epochs.

    A run writes a model's folder whole, and the manifest has the weights' checksums. So if the manifest is
    the same afterwards, the weights, the thresholds and the card that were read belong together.
    """
    manifest = ModelFolder(model).manifest
    try:
        yield
    finally:
        # Also after an error, since a file of the wrong epoch looks like a damaged one.
        if ModelFolder(model).manifest != manifest:
            raise NerkitError(
                f"Training replaced the model {model} while it was being read, so nothing was written. "
                "Wait for the run to finish, or try again."
            )
    run = RunFolder.around(model)
    if run.trained(model) and not run.finished:
        logger.warning("The run %s has not finished. The model that it has saved so far is used.", run.path)
