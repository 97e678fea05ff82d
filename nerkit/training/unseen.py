"""Answers on each annotated document from a model that did not train on it."""

import json
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nerkit.advice import in_shell
from nerkit.atomic import WriteError, write_json
from nerkit.config.loading import find_config, load_config
from nerkit.config.variables import declared_variables
from nerkit.data.corpus.partition import fold_of
from nerkit.data.document import Document
from nerkit.data.readers.opening import read_documents
from nerkit.errors import NerkitError
from nerkit.runs.fingerprints import fingerprint
from nerkit.runs.folder import RunFolder
from nerkit.training.run import train

logger = logging.getLogger(__name__)

_RECORD = "folds.json"
_OWN_VARIABLES = ("train", "test")
_OWN_KEYS = ("data.train", "data.test", "data.folds", "data.fold")


def unseen_candidates(
    documents: Sequence[Document],
    folds: int,
    config: str | Path,
    folder: Path,
    *,
    variables: Mapping[str, Any],
    overrides: Mapping[str, Any],
    device: str | None = None,
) -> dict[int, Document]:
    """Train a model for each fold. Finished runs are read, and stopped ones are recovered.

    Args:
        documents: They replace the config's training data, and a fold of them replaces its test data.
        folds: How many models to train.
        config: A path, or the name of a shipped config.
        folder: Holds a run for each fold.
        variables: The variables of the config.
        overrides: Values to replace, by dotted key.
        device: Where to train.

    Returns:
        By the position of each annotated document, a copy whose entities are the scored candidates.
    """
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise NerkitError("An audit runs in one process. Start it without a launcher.")
    if folds < 2:
        raise NerkitError(f"--folds must be at least 2, not {folds}.")
    annotated = [document for document in documents if document.entities is not None]
    # Too few documents for so many folds are refused here, before anything is written.
    fold_of(annotated, folds, 0)
    variables = _checked_variables(config, variables, overrides)
    runs = [RunFolder(folder / f"fold-{fold}") for fold in range(folds)]
    _claim(folder, {"folds": folds, "sha256": fingerprint(annotated)}, runs)

    # Copies of a text are always in one fold, so the text says whose answer this is.
    by_text: dict[str, Document] = {}
    for fold, run in enumerate(runs):
        logger.warning("Fold %d of %d: %s", fold + 1, folds, run.path)
        own = {"data.train": annotated, "data.test": None, "data.folds": folds, "data.fold": fold}
        try:
            in_shell(train)(
                config,
                run.path,
                variables=variables,
                overrides={**overrides, **own},
                device=device,
                recover=True,
            )
        except WriteError as error:
            raise WriteError(error.path, error.errno, "run the same command again to go on") from error
        except (KeyboardInterrupt, SystemExit):
            logger.warning("An audit needs no --recover. Run the same command again to go on.")
            raise
        by_text |= {found.text: found for found in read_documents(str(run.candidates("test")), "jsonl")}
    if unanswered := sum(document.text not in by_text for document in annotated):
        raise NerkitError(
            f"The runs in {folder} lack predictions for {unanswered:,} of the documents. "
            "Delete the folder to start again."
        )
    return {
        position: by_text[document.text]
        for position, document in enumerate(documents)
        if document.entities is not None
    }


def _checked_variables(
    config: str | Path, variables: Mapping[str, Any], overrides: Mapping[str, Any]
) -> dict[str, Any]:
    """The variables to load the config with, once it is clear that it will train on the data as it is."""
    clashes = [f"--var {name}" for name in _OWN_VARIABLES if name in variables]
    clashes += [f"-o {key}" for key in _OWN_KEYS if key in overrides]
    if clashes:
        raise NerkitError(f"The audited data and --folds decide the splits. Leave out {', '.join(clashes)}.")
    source = find_config(config).read_text(encoding="utf-8-sig", errors="replace")
    needs_train = "train" in (declared_variables(source) or ())
    # The config only needs a value to load: data.train is overridden with the documents.
    variables = {**variables, "train": "the audited data"} if needs_train else dict(variables)
    data = load_config(config, variables, overrides).get("data")
    for key, flag in (("labels", "--label"), ("rename", "--rename")):
        if isinstance(data, dict) and data.get(key):
            raise NerkitError(
                f"With data.{key}, the models would learn other labels than those that are audited. "
                f"Use {flag} instead, and add -o data.{key}=null if the config sets it."
            )
    return variables


def _claim(folder: Path, record: dict[str, Any], runs: Sequence[RunFolder]) -> None:
    """Record what the folder's runs are for. Correcting the data and auditing again is the usual clash."""
    path = folder / _RECORD
    if path.is_file():
        try:
            earlier = json.loads(path.read_bytes())
        except ValueError:
            earlier = None
        if not isinstance(earlier, dict) or earlier.keys() != record.keys():
            raise NerkitError(f"{path} exists, and is not an audit's. Choose another folder with -s.")
        if earlier != record and any(run.has_begun for run in runs):
            raise NerkitError(
                f"{folder} holds the runs of an audit with other data, or another number of folds. "
                "Delete it, or choose another folder with -s."
            )
    write_json(path, record)
