"""Making one model folder from several models."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from nerkit.atomic import write_json
from nerkit.building.held_out import given_validation, shared_validation
from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.data.document import Document
from nerkit.decision.candidates import Candidates
from nerkit.decision.decision import Decision
from nerkit.decision.fitting import above, fit_decision
from nerkit.errors import NerkitError
from nerkit.features.overlaps import OverlapCounts
from nerkit.metrics.scoring import score_documents
from nerkit.models.folder import ModelFolder
from nerkit.models.unfinished import reading_one_epoch
from nerkit.modules.selectors.base import Selector
from nerkit.outputs import creating
from nerkit.prediction.groups import pools
from nerkit.prediction.loading import open_member
from nerkit.reporting.progress import counted
from nerkit.sources.ensemble import EnsembleSource


def make_ensemble(
    models: Sequence[Path],
    output: Path,
    validation: Sequence[Document] | None = None,
    *,
    selector: str | Mapping[str, Any] | None = None,
    device: str | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Copy models into a new model folder, and fit a decision to the mean of their scores.

    Args:
        models: Model folders of any kind.
        output: The new folder.
        validation: Annotated documents. Those that a member was trained on are left out. By default, the
            validation data that the members' runs share. With none, the mean is left uncalibrated and the
            thresholds come from the members' own.
        selector: The config of the ensemble's selector. By default, the one that all members have. If theirs
            differ, all that reaches the threshold is kept.
        device: Where to run the members.
        force: Replace ``output``, even if it has content.

    Returns:
        The thresholds. With validation data, also the exact-match scores of the ensemble under
        ``validation``, and those of each member by itself under ``member_validation``.
    """
    if len({model.resolve() for model in models}) < 2:
        raise NerkitError("An ensemble needs two or more different models.")
    folders = [ModelFolder(model) for model in models]
    counts = _summed_overlap_counts(folders)
    selector_config = check(Selector, selector or _shared_selector(folders), "The selector")
    chosen_selector = build(Selector, selector_config, overlap_counts=counts)
    gold = shared_validation(models) if validation is None else given_validation(models, validation)

    with creating(output, force, folder=True) as draft:
        ensemble = ModelFolder(draft)
        members = []
        for number, folder in enumerate(folders):
            with reading_one_epoch(folder.path):
                members.append(open_member(ModelFolder(folder.path), device, None))
                folder.copy_to(ensemble.member(number).path)
        source = EnsembleSource(members)
        report: dict[str, Any] = {"members": len(members), "labels": source.labels}
        if gold:
            decision, report["validation"], by_member = _fit(source, chosen_selector, gold)
            report["member_validation"] = [
                {"model": str(model), **scores} for model, scores in zip(models, by_member, strict=True)
            ]
        else:
            decision = source.unfitted_decision(chosen_selector)
        report["threshold"], report["discontinuous_threshold"] = decision.thresholds

        write_json(ensemble.vocabulary, {"labels": source.labels, "overlaps": counts and counts.to_json()})
        plugins = {plugin for folder in folders for plugin in folder.manifest["plugins"]}
        ensemble.write_manifest(
            {
                "source": {"type": "ensemble", "members": len(members), "abstaining": True},
                "plugins": sorted(plugins),
                "selector": selector_config,
                **decision.to_json(),
            }
        )
    return report


def _fit(
    source: EnsembleSource, selector: Selector, gold: Sequence[Document]
) -> tuple[Decision, dict[str, Any], list[dict[str, Any]]]:
    """The decision that fits the gold, the scores that it gives there, and each member's own scores."""
    answers = [own for pool in pools(counted(gold, "Predicting")) for own in source.answers(pool)]
    candidates = [source.vote(own, floor=0) for own in answers]
    # A label that the gold lacks was not annotated. To count it as wrong would drag all scores down.
    gold_labels = {entity.label for document in gold for entity in document.entities or ()}
    judged = [Candidates([c for c in own.found if c.label in gold_labels]) for own in candidates]
    second_threshold = any(member.decision.discontinuous_threshold for member in source.members)
    decision = fit_decision(selector, gold, judged, calibrate=True, second_threshold=second_threshold)

    def score(predicted: Iterable[Document]) -> dict[str, Any]:
        return score_documents(zip(gold, predicted, strict=True), [])

    by_member = [
        score(above(own[number], member.decision.thresholds) for own in answers)
        for number, member in enumerate(source.members)
    ]
    return decision, score(map(decision, gold, candidates)), by_member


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
