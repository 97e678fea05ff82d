"""From the name of a model to a predictor."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.decision.calibration import check_threshold
from nerkit.modules.selectors.base import Selector
from nerkit.prediction.predictor import Predictor
from nerkit.sources.base import Runtime
from nerkit.sources.locating import find_folder
from nerkit.sources.opening import open_source
from nerkit.stages.saving import open_stages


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
    """Open a model.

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
    folder = find_folder(model, revision)
    # All else is checked first, since the source is slow to open.
    other_selector = None
    if selector is not None:
        config = check(Selector, selector, "The selector")
        other_selector = build(Selector, config, overlap_counts=folder.overlap_counts())
    if threshold is not None:
        check_threshold(threshold)
    stages = open_stages(folder)
    source = open_source(folder, Runtime(device, precision, compile))
    decision = source.saved_decision(folder)
    if other_selector is not None:
        decision = decision.with_selector(other_selector)
    if threshold is not None:
        decision = decision.with_threshold(threshold)
    return Predictor(source, decision, stages)
