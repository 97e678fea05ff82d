"""Making one model folder from several models."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from nerkit.atomic import replacing, write_json
from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.data.document import Document
from nerkit.data.readers.opening import read_documents
from nerkit.data.writers.opening import check_new_folder
from nerkit.errors import NerkitError
from nerkit.features.overlaps import OverlapCounts
from nerkit.inference.decision.decision import Decision
from nerkit.inference.decision.fitting import fit_decision, fitting_floor
from nerkit.inference.loading import open_member
from nerkit.inference.pools import find_candidates
from nerkit.inference.sources.ensemble import EnsembleSource
from nerkit.metrics.scoring import score_documents
from nerkit.models.folder import ModelFolder
from nerkit.modules.selectors.base import Selector
from nerkit.reporting.progress import tracked
from nerkit.runs.fingerprints import fingerprints_in
from nerkit.runs.folder import RunFolder

logger = logging.getLogger(__name__)


def make_ensemble(
    models: Sequence[Path],
    output: Path,
    validation: Sequence[Document] | None = None,
    *,
    selector: str | Mapping[str, Any] | None = None,
    device: str | None = None,
) -> dict[str, Any]:
    """Copy models into a new model folder, and fit a decision to the mean of their scores.

    Args:
        models: Model folders of any kind.
        output: The new folder.
        validation: Annotated documents that no member was trained on. By default, the validation data that
            the members' runs share. With none, the mean is left uncalibrated and the threshold is 0.5.
        selector: The config of the ensemble's selector. By default, the one that all members have. If theirs
            differ, all that reaches the threshold is kept.
        device: Where to run the members.

    Returns:
        The thresholds, and under ``validation`` the ensemble's exact-match scores if there was such data.
    """
    if len({model.resolve() for model in models}) < 2:
        raise NerkitError("An ensemble needs two or more different models.")
    check_new_folder(output, "the ensemble")
    folders = [ModelFolder(model) for model in models]
    counts = _summed_overlap_counts(folders)
    selector_config = check(Selector, selector or _shared_selector(folders), "The selector")
    decision = Decision(build(Selector, selector_config, overlap_counts=counts))
    gold = _shared_validation(models) if validation is None else _annotated(validation)

    members = [open_member(folder, device, None) for folder in folders]
    source = EnsembleSource(members)
    report: dict[str, Any] = {"members": len(members), "labels": source.labels}
    if gold:
        found = find_candidates(source, tracked(gold, "Predicting"), fitting_floor(decision.selector))
        candidates = [own for _, own in found]
        second_threshold = any(member.decision.discontinuous_threshold for member in members)
        decision = fit_decision(
            decision.selector, gold, candidates, calibrate=True, second_threshold=second_threshold
        )
        if decision.floor() < fitting_floor(decision.selector):
            # The threshold admits candidates that were not collected.
            candidates = [own for _, own in find_candidates(source, gold, decision.floor())]
        report["validation"] = score_documents(zip(gold, map(decision, gold, candidates), strict=True), [])
    report["threshold"], report["discontinuous_threshold"] = decision.thresholds

    with replacing(output) as draft:
        ensemble = ModelFolder(draft)
        for number, folder in enumerate(folders):
            folder.copy_to(ensemble.member(number).path)
        write_json(ensemble.vocabulary, {"labels": source.labels, "overlaps": counts and counts.to_json()})
        plugins = {plugin for folder in folders for plugin in folder.manifest["plugins"]}
        ensemble.write_manifest(
            {
                "source": {"type": "ensemble", "members": len(members)},
                "plugins": sorted(plugins),
                "selector": selector_config,
                **decision.to_json(),
            }
        )
    return report


def _summed_overlap_counts(folders: Sequence[ModelFolder]) -> OverlapCounts | None:
    known = [counts for folder in folders if (counts := folder.overlap_counts()) is not None]
    return sum(known, OverlapCounts()) if known else None


def _shared_selector(folders: Sequence[ModelFolder]) -> dict[str, Any]:
    """The config of the members' selector if all have the same, and otherwise that of the default one."""
    # A member's threshold is one for its own scores, and not for the mean.
    first, *others = (
        {key: value for key, value in folder.selector_config().items() if key != "threshold"}
        for folder in folders
    )
    return first if all(config == first for config in others) else {}


def _annotated(documents: Sequence[Document]) -> list[Document]:
    annotated = [document for document in documents if document.entities is not None]
    if not any(document.entities for document in annotated):
        raise NerkitError(
            "The validation data has no entities, so nothing can be fitted. Give annotated data."
        )
    if unused := len(documents) - len(annotated):
        logger.warning("%d of the validation documents are not annotated, and are not used.", unused)
    return annotated


def _shared_validation(models: Sequence[Path]) -> list[Document]:
    """The validation data of the members' runs, if all have the same and it is not their training data."""
    runs = [RunFolder.around(model) for model in models]
    files = [run.gold("validation") for run in runs]
    cause = "The models do not come from runs with the same validation data"
    if all(file.is_file() for file in files):
        first, *others = (list(read_documents(str(file), "jsonl")) for file in files)
        if trained_on := next(filter(_trained_on_its_validation, runs), None):
            cause = f"The run {trained_on.path} was trained on its validation data"
        elif all(documents == first for documents in others):
            logger.info("Fitting to the %d validation documents that the members share.", len(first))
            return first
    logger.warning(
        "%s, so the ensemble is not calibrated and its threshold is not tuned. To fit both, give "
        "--validation data that no member was trained on.",
        cause,
    )
    return []


def _trained_on_its_validation(run: RunFolder) -> bool:
    """Whether the validation data was also given as the training data, or as one of its sources."""
    hashes = fingerprints_in(run.read_metrics().get("data", {}))
    in_training = {digest for name, digest in hashes.items() if name.startswith("train")}
    return hashes.get("validation") in in_training
