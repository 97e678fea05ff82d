"""Reading a model out of a run that may still be training, and may replace that model at any moment."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.runs.folder import RunFolder

logger = logging.getLogger(__name__)


@contextmanager
def reading_one_epoch(folder: ModelFolder) -> Iterator[None]:
    """Refuse a model that has been replaced since ``folder`` first read its manifest, or is in the block.

    A run writes a model's folder whole, and the manifest has the weights' checksums. So if the manifest is
    the same afterwards, the weights, the thresholds and the card that were read belong together.
    """
    manifest = folder.manifest
    try:
        yield
    finally:
        # Also after an error, since a file of the wrong epoch looks like a damaged one.
        if type(folder)(folder.path).manifest != manifest:
            raise NerkitError(
                f"Training replaced the model {folder.path} while it was being read, so nothing was written. "
                "Wait for the run to finish, or try again."
            )


def warn_if_unfinished(folder: ModelFolder) -> None:
    """Say that a model which is made from this one may not have its run's last weights."""
    run = RunFolder.around(folder.path)
    if run.trained(folder.path) and not run.finished:
        logger.warning("The run %s has not finished. The model that it has saved so far is used.", run.path)
