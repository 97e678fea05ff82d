"""Finding the splits of a stored run again, from its config and its seed."""

import contextlib
import logging
from pathlib import Path

from nerkit.config.building import build
from nerkit.data.document import Document
from nerkit.errors import NerkitError, suggest
from nerkit.runs.absent_labels import Absence
from nerkit.runs.folder import RunFolder
from nerkit.runs.given import GivenDocuments
from nerkit.runs.splits import SPLITS, DataSettings, Teach

logger = logging.getLogger(__name__)


def read_split_again(run: RunFolder, split: str, teach: Teach) -> list[Document]:
    """One split of a run, read as training read it, with a warning if it has changed since."""
    split = "validation" if split == "dev" else split
    if split not in SPLITS:
        raise NerkitError(f"There is no split '{split}'. {suggest(split, SPLITS)}")
    config = run.read_config()
    metrics = run.read_metrics()
    settings = build(DataSettings, config["data"])
    given = GivenDocuments(run.given_documents.resolve())
    # Relative paths meant the folder where training was started, if that still exists.
    started_in = Path(metrics.get("directory", "."))
    with contextlib.chdir(started_in if started_in.is_dir() else "."):
        splits = settings.read(config["seed"], [split], given, teach, metrics.get("data_rules", 1))
    if split not in splits:
        raise NerkitError(f"The run {run.path} had no {split} data. Give another split, or the data's path.")
    if settings.describe(splits, split)["sha256"] != metrics["data"][split]["sha256"]:
        logger.warning("The %s data has changed since this model was trained.", split)
    absences = [Absence(**record) for record in metrics.get("not_annotated", ())]
    return splits.marked(absences).likely(split)
