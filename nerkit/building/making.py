"""Writing the folder of a model that needs no training."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from nerkit.atomic import write_json
from nerkit.building.blueprint import Blueprint
from nerkit.building.held_out import annotated, shared_validation, unseen_validation
from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.data.document import Document
from nerkit.decision.decision import Decision
from nerkit.decision.fitting import Fitting
from nerkit.errors import NerkitError
from nerkit.features.overlaps import OverlapCounts
from nerkit.metrics.scoring import score_documents
from nerkit.models.card import Scores, model_card
from nerkit.models.folder import ModelFolder
from nerkit.models.parts import plugins_of
from nerkit.models.unfinished import warn_if_unfinished
from nerkit.modules.selectors.base import Selector
from nerkit.outputs import creating
from nerkit.prediction.fitting import validate
from nerkit.prediction.predictor import Predictor
from nerkit.runs.fingerprints import fingerprint
from nerkit.sources.base import Source
from nerkit.sources.opening import source_class
from nerkit.stages.base import Stage
from nerkit.stages.saving import fit_stages, inherit_stages, new_stages, open_stages

logger = logging.getLogger(__name__)


class Fitted(NamedTuple):
    """A decision, the documents that it has just been fitted to, if any, and what to report of it there."""

    decision: Decision
    gold: Sequence[Document]
    report: dict[str, Any]


def make_model(
    blueprint: Blueprint,
    source: Source,
    output: Path,
    *,
    train: Sequence[Document] | None = None,
    validation: Sequence[Document] | None = None,
    fitted: Fitted | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Fit a decision and the stages, write the model whole or not at all, and return `nerkit.build`'s report.

    Args:
        blueprint: The config.
        source: The blueprint's source, built.
        output: The new folder.
        train: Documents for the stages.
        validation: Documents for the decision and the stages.
        fitted: The model's decision, if the caller has fitted it.
        force: Replace ``output``, even if it has content.
    """
    train = [] if train is None else annotated(train, "training")
    validation = None if validation is None else annotated(validation, "validation")
    if not getattr(source, "labels", None):
        raise NerkitError(f"The source {type(source).__name__} must set labels to those that it can find.")
    stages = new_stages(blueprint.stages, source.labels, source.attribute_names)
    if all(type(stage).fit is Stage.fit for stage in stages):
        if train and not source.training_data:
            logger.warning("No new stage learns from data, so the training data is not used.")
        if validation and source.own_decision:
            logger.warning("The model keeps its own threshold, so the validation data is not used.")
    for part in source.parts:
        warn_if_unfinished(part)
    known_counts = [counts for part in source.parts if (counts := part.overlap_counts()) is not None]
    overlap_counts = sum(known_counts, OverlapCounts()) if known_counts else None
    selector_config = blueprint.selector.config if blueprint.selector else _shared_selector(source.parts)
    selector = build(Selector, selector_config, overlap_counts=overlap_counts)

    with creating(output, force, folder=True) as draft:
        draft.mkdir()
        folder = ModelFolder(draft)
        # First, since a run that is still training may replace one of the parts at any moment.
        manifest = source.write(folder, blueprint.source.config)
        if fitted is None and source.own_decision is None:
            fitted = _fit_decision(source, selector, _validation_for(source, validation))
        elif fitted is None:
            fitted = Fitted(_kept_decision(source, selector if blueprint.selector else None, stages), [], {})
        decision, gold, scores = fitted
        if not folder.vocabulary.exists():
            overlaps = overlap_counts and overlap_counts.to_json()
            write_json(folder.vocabulary, {"labels": source.labels, "overlaps": overlaps})
        if learned := [*source.training_data, *([fingerprint(train)] if train else [])]:
            folder.record_training_data([*folder.training_data(), *learned])

        plugins = plugins_of(Source, blueprint.source.config) | plugins_of(Selector, selector_config)
        plugins = plugins.union(*(part.manifest["plugins"] for part in source.parts))
        if "model" in manifest:
            manifest = manifest | {"model": manifest["model"] | {"selector": selector_config}}
        else:
            manifest = manifest | {"selector": selector_config}
        folder.write_manifest(manifest | {"plugins": sorted(plugins), **decision.to_json()})
        inherit_stages(folder, source.parts)
        fit_stages(folder, stages, blueprint.stages, train, validation or [])
        notes = [source.note, *(stage.note for stage in open_stages(folder))]

        stage_names = folder.stage_names()
        earlier_card = folder.read_card() or ""
        card = model_card(
            blueprint.card.build(),
            description=" ".join([f"Its source is {source_class(folder).noun}.", *filter(None, notes)]),
            labels=source.labels,
            decision=decision,
            fitted_on=len(gold),
            threshold_was_given=selector_config.get("threshold") == decision.selector.threshold is not None,
            scores=[Scores("validation", scores["validation"])] if gold else [],
            stages=stage_names,
            plugins=folder.manifest["plugins"],
            made_from=None if source.own_decision is None else earlier_card,
        )
        folder.card.write_text(card, "utf-8")

    return {
        "labels": source.labels,
        "stages": stage_names,
        "threshold": decision.thresholds.continuous,
        "discontinuous_threshold": decision.thresholds.discontinuous,
        **scores,
    }


def _validation_for(source: Source, given: list[Document] | None) -> list[Document]:
    models = [part.path for part in source.parts]
    if given is not None:
        return unseen_validation(models, given)
    return shared_validation(models) if models else []


def _kept_decision(source: Source, other_selector: Selector | None, stages: Sequence[Stage]) -> Decision:
    """The decision of a source that has its own. Its promise holds only for what it was measured on."""
    decision = source.own_decision
    assert decision is not None
    if stages and decision.promise and decision.promise.criterion.reads_meta:
        decision = decision.accepting_nothing("with the new stages")
    return decision.with_selector(other_selector) if other_selector else decision


def _fit_decision(source: Source, selector: Selector, gold: list[Document]) -> Fitted:
    """The decision, and if there is gold to fit it to, its scores there and each part's own."""
    if not gold:
        return Fitted(source.unfitted_decision(selector), [], {})
    # A label that the gold lacks was not annotated. To count it as wrong would drag all scores down.
    labels = {entity.label for document in gold for entity in document.entities or ()}
    second_threshold = any(part.manifest.get("discontinuous_threshold") for part in source.parts)
    predictor = Predictor(source, Decision(selector))
    untuned = source.unfitted_decision(selector).thresholds
    fitted = validate(
        predictor, gold, Fitting(second_threshold=second_threshold, untuned=untuned), labels=labels
    )
    scores: dict[str, Any] = {"validation": fitted.scores}
    for number, part in enumerate(source.parts):
        pairs = zip(gold, (own.by_part[number] for own in fitted.candidates), strict=True)
        alone = {"model": str(part.path), **score_documents(pairs, [])}
        scores.setdefault("member_validation", []).append(alone)
    return Fitted(fitted.decision, gold, scores)


def _shared_selector(parts: Sequence[ModelFolder]) -> dict[str, Any]:
    """The config of the parts' selector if all have the same, and otherwise that of the default one."""
    configs = [part.selector_config() for part in parts]
    if len(configs) > 1:
        # A member's threshold is one for its own scores, and not for the mean.
        configs = [{key: value for key, value in own.items() if key != "threshold"} for own in configs]
    is_shared = configs and all(config == configs[0] for config in configs)
    return check(Selector, configs[0] if is_shared else {})
