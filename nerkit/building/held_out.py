"""The data to fit a model to: annotated documents that no member of it was trained on."""

import logging
from collections.abc import Sequence
from pathlib import Path

from nerkit.annotation.teaching import Teachers
from nerkit.data.document import Document
from nerkit.data.readers.opening import read_documents
from nerkit.errors import NerkitError
from nerkit.runs.fingerprints import fingerprint, training_fingerprints
from nerkit.runs.folder import RunFolder
from nerkit.runs.same_texts import without_texts_of
from nerkit.runs.stored_splits import read_split_again
from nerkit.sources.locating import find_folder
from nerkit.sources.opening import source_class

logger = logging.getLogger(__name__)


def annotated(documents: Sequence[Document], split: str) -> list[Document]:
    """Those of the documents that are annotated. If they have no entities, raise an error that says so."""
    usable = [document for document in documents if document.entities is not None]
    if not _has_entities(usable):
        raise NerkitError(f"The {split} data has no entities, so nothing can be fitted. Give annotated data.")
    if unused := len(documents) - len(usable):
        logger.warning("%d of the %s documents are not annotated, and are not used.", unused, split)
    return usable


def unseen_documents(model: Path, documents: list[Document]) -> list[Document]:
    """The documents that a model was not trained on. If there are none, raise an error that says why."""
    unseen, cause = _unseen([model], documents)
    if not unseen:
        raise NerkitError(f"{cause}, so it would seem surer than it is. Give documents that it has not seen.")
    return unseen


def unseen_validation(models: Sequence[Path], documents: list[Document]) -> list[Document]:
    """The documents that no member was trained on. If there are none, raise an error that says why."""
    unseen, cause = _unseen(models, documents)
    if not unseen:
        raise NerkitError(
            f"{cause}, so the ensemble would trust that member too much. Give other data as --validation, or "
            "leave that option out."
        )
    return unseen


def shared_validation(models: Sequence[Path]) -> list[Document]:
    """The validation data of the members' runs, if all have the same. Otherwise no documents."""
    files = [RunFolder.around(model).gold("validation") for model in models]
    cause = "The models do not come from finished runs with the same validation data"
    if all(file.is_file() for file in files):
        first, *others = (list(read_documents(str(file), "jsonl")) for file in files)
        if all(documents == first for documents in others):
            unseen, cause = _unseen(models, first)
            if unseen:
                logger.info("Fitting to the %d validation documents that the members share.", len(unseen))
                return unseen
    logger.warning(
        "%s, so the ensemble is not calibrated and its threshold comes from its members'. To fit both, and "
        "to see whether it beats its members, give --validation data that no member was trained on.",
        cause,
    )
    return []


def _unseen(models: Sequence[Path], documents: list[Document]) -> tuple[list[Document], str]:
    """The documents that no member was trained on. If those have no entities, none, and the cause."""
    for model in models:
        unseen = without_texts_of(_trained_on(model, documents), documents)
        left_out = len(documents) - len(unseen)
        cause = f"The model {model} was trained on {left_out:,} of {len(documents):,} validation documents"
        if not _has_entities(unseen):
            return [], cause
        if left_out:
            logger.warning("%s, which are not used.", cause)
        documents = unseen
    return documents, ""


def _trained_on(model: Path, documents: Sequence[Document]) -> Sequence[Document]:
    """The documents that a model is known to have been trained on."""
    run = RunFolder.around(model)
    data = run.read_metrics().get("data", {}) if run.trained(model) else {}
    folder = find_folder(model)
    # A hash still tells, where the model or its training files have been moved.
    if fingerprint(documents) in {*training_fingerprints(data), *folder.training_data()}:
        return documents
    if not data:
        if source_class(folder).was_trained or folder.training_data():
            logger.warning("Whether %s was made from some of the validation data cannot be checked.", model)
        return []
    try:
        learned = read_split_again(run, "train", Teachers(run.teacher_answers))
    except (NerkitError, OSError) as error:
        logger.warning("The training data of %s cannot be checked. %s", model, error)
        return []
    for split in run.predicted_splits():
        # Training leaves out the texts that its files share with these splits, and records that it did.
        if data.get(split, {}).get("trained_on") == 0:
            learned = without_texts_of(list(read_documents(str(run.gold(split)), "jsonl")), learned)
    return learned


def _has_entities(documents: Sequence[Document]) -> bool:
    return any(document.entities for document in documents)
