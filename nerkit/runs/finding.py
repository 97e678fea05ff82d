"""Finding the run that a user means by a sweep's folder."""

import logging
from pathlib import Path

from nerkit.errors import NerkitError
from nerkit.runs.folder import RunFolder

logger = logging.getLogger(__name__)

# A sweep has a folder for each point, which holds this file and a run for each seed.
POINT_MARKER = "settings.json"
_LISTED = 8


def run_in_sweep(path: str) -> str:
    """The one finished run in a sweep's folder, or in one of its points. Any other path is returned as it is.

    Raises:
        NerkitError: If the sweep or the point has several finished runs, or none.
    """
    folder = Path(path)
    markers = [*folder.glob(POINT_MARKER), *folder.glob(f"*/{POINT_MARKER}")]
    runs = [RunFolder(child) for marker in markers for child in sorted(marker.parent.glob("*/"))]
    started = [run for run in runs if run.config.is_file()]
    if not started:
        return path
    finished = sorted(str(run.path) for run in started if run.finished)
    if not finished:
        raise NerkitError(
            f"{path} is part of a sweep, and has no finished run. Run the sweep again to go on."
        )
    if len(finished) > 1:
        more = [f"and {len(finished) - _LISTED:,} more"] if len(finished) > _LISTED else []
        choices = "\n  ".join([*finished[:_LISTED], *more])
        raise NerkitError(
            f"{path} holds {len(finished):,} runs of a sweep. Choose a seed's folder:\n  {choices}"
        )
    logger.warning("Using %s, the only finished run in %s.", finished[0], path)
    return finished[0]
