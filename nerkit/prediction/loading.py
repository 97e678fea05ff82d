"""From the name of a model to a predictor."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.decision.calibration import check_threshold
from nerkit.decision.decision import Decision
from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.models.locating import find_model
from nerkit.modules.selectors.base import Selector
from nerkit.prediction.predictor import Predictor
from nerkit.sources.base import CandidateSource
from nerkit.sources.ensemble import EnsembleSource, Member

logger = logging.getLogger(__name__)


def load(
    model: str | Path,
    *,
    device: str | None = None,
    threshold: float | None = None,
    precision: str | None = None,
    selector: str | Mapping[str, Any] | None = None,
    revision: str | None = None,
    compile: bool = False,
) -> Predictor:
    """Open a trained model.

    Args:
        model: A run folder, a model folder or a name on the Hugging Face Hub. A token classifier of
            the transformers library is a model too.
        device: ``cpu``, ``cuda``, ``cuda:1`` or ``mps``. By default, CUDA if there is any.
        threshold: The lowest score to keep, for every entity. By default, the model's own.
        precision: ``fp32``, ``bf16``, ``fp16`` or ``auto``, for the encoder. The heads stay in float32.
        selector: The name or the config of a selector to use in place of the model's own.
        revision: The branch, tag or commit of a model on the Hub. ``owner/model@revision`` says the same,
            here and wherever a model is named.
        compile: Run the encoder through ``torch.compile``, for which the first batches wait.
    """
    folder = ModelFolder(find_model(model, revision))
    decision = Decision.load(folder)
    # The arguments are checked first, since the source is slow to open.
    other_selector = None
    if selector is not None:
        config = check(Selector, selector, "The selector")
        other_selector = build(Selector, config, overlap_counts=folder.overlap_counts())
    if threshold is not None:
        check_threshold(threshold)
    source = open_source(folder, device, precision, compile)
    decision = _migrated(decision, folder, source)
    if other_selector is not None:
        decision = decision.with_selector(other_selector)
    if threshold is not None:
        decision = decision.with_threshold(threshold)
    return Predictor(source, decision)


def open_source(
    folder: ModelFolder, device: str | None, precision: str | None, compile: bool
) -> CandidateSource:
    """The source of candidates that a model folder holds."""
    kind = folder.source["type"]
    if compile and (folder.is_exported or kind not in ("network", "ensemble")):
        raise NerkitError(
            f"The model {folder.path} cannot be compiled. Only networks that nerkit trained can, and not "
            "once they are exported. Leave out --compile."
        )
    if kind == "network":
        # Imported only now, so that an earlier mistake is reported without waiting for torch.
        from nerkit.sources.network.source import NetworkSource

        return NetworkSource.load(folder, device, precision, compile)
    if kind == "standalone":
        from nerkit.sources.standalone.source import StandaloneSource

        return StandaloneSource(folder, device, precision)
    if kind == "terms":
        from nerkit.sources.terms import TermSource

        return TermSource.load(folder)
    if kind == "token_classifier":
        from nerkit.sources.token_classifier.source import TokenClassifierSource

        return TokenClassifierSource.load(folder.path, device, precision)
    if kind == "ensemble":
        folders = [folder.member(number) for number in range(folder.source["members"])]
        members = [open_member(member, device, precision, compile) for member in folders]
        # Of the first release's ensembles, only those with a list lose their fit. See `_migrated`.
        abstaining = folder.source.get("abstaining") or any(member.holds_a_list for member in members)
        return EnsembleSource(members, abstaining)
    raise NerkitError(f"The model {folder.path} is of the kind '{kind}', which is new. Upgrade nerkit.")


def open_member(
    folder: ModelFolder, device: str | None, precision: str | None, compile: bool = False
) -> Member:
    """A model as a member of an ensemble. The device and the precision are for those that are not exports."""
    if folder.is_exported and (device not in (None, "cpu") or precision not in (None, "auto")):
        logger.info("The member %s is an export, and runs on the CPU in its own precision.", folder.path)
        device = precision = None
    decision = Decision.load(folder)
    source = open_source(folder, device, precision, compile)
    return Member(source, _migrated(decision, folder, source))


def _migrated(decision: Decision, folder: ModelFolder, source: CandidateSource) -> Decision:
    """The first release fitted an ensemble to scores that a list's silence had lowered. That fit is void."""
    if not isinstance(source, EnsembleSource) or folder.source.get("abstaining"):
        return decision
    if not any(member.holds_a_list for member in source.members):
        return decision
    selector = build(Selector, folder.selector_config(), overlap_counts=folder.overlap_counts())
    if decision.to_json() != Decision(selector).to_json():
        logger.warning(
            "The ensemble %s was fitted to votes in which a list of terms counted against all that it lacks, "
            "so that fit is not used. To fit it anew, run 'nerkit ensemble' with --validation.",
            folder.path,
        )
    return source.unfitted_decision(selector)
