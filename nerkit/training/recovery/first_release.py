"""Going on from a checkpoint of nerkit 0.1.0, whose model and sentences were prepared by other rules."""

import copy
from typing import Any

from nerkit.runs.folder import RunFolder
from nerkit.training.loop.checkpoints import read_record

IDENTITY_KEY = "as_first_released"


def began_in_first_release(place: RunFolder) -> bool:
    """Whether the folder's checkpoint is of a run that kept its rare words and its repeated texts."""
    return place.checkpoint.exists() and read_record(place.checkpoint)["run"].get(IDENTITY_KEY, True)


def config_as_it_ran(place: RunFolder, config: dict[str, Any]) -> dict[str, Any]:
    """The config, with the fallbacks that the run took. Only its log records them."""
    log = place.log.read_text(encoding="utf-8", errors="replace")
    config = copy.deepcopy(config)
    for embedder in config["model"]["embedders"]:
        if embedder.get("source") == "glove" and "Training without GloVe" in log:
            embedder["source"] = None
        if "tokenizer_options" in embedder and f"'{embedder.get('name')}' is cased, but its tokenizer" in log:
            embedder["tokenizer_options"] = {"do_lower_case": True} | (embedder["tokenizer_options"] or {})
    return config
