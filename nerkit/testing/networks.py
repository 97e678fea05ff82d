"""Checking a component inside a small model."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

import torch
from torch import nn

from nerkit.config.building import deferred
from nerkit.data.document import Document
from nerkit.models.model import Model
from nerkit.models.saving import load_pipeline, save_pipeline
from nerkit.models.settings import ModelSettings
from nerkit.modules.decoders.decoded import Decoded
from nerkit.runs.split_documents import WeightedDocuments
from nerkit.testing.samples import sample_documents
from nerkit.testing.shapes import check_call, require
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence
from nerkit.training.inputs.preparing import prepare

_STEPS = 4
_COMPARED = 10
_FLOOR = 1e-3


def model_around(kind: str, part: dict[str, Any]) -> dict[str, Any] | None:
    """The config of a small model that uses ``part``, or None for a kind that is no part of a network."""
    base = {"embedders": [{"type": "characters", "hidden": 16}], "dropout": 0}

    def forest(detector: dict[str, Any], **keys: Any) -> dict[str, Any]:
        decoder = {"type": "forest", "root": detector, "continuation": detector, "dim": 16, "max_paths": 64}
        return base | {"decoder": decoder | keys}

    if kind == "token_embedder":
        return base | {"embedders": [part]}
    if kind in ("contextualizer", "decoder"):
        return base | {kind: part}
    if kind == "attribute_head":
        return base | {"attributes": {"head": part, "min_examples": 1}}
    if kind == "scratchpad":
        return forest({"type": "biaffine"}, scratchpad=part)
    if kind == "loss":
        return forest({"type": "biaffine", "loss": part})
    if kind == "span_detector":
        return forest(part)
    if kind in ("feature_maps", "span_proposer", "span_extractor", "regressor"):
        small = {"type": "boundary_regression", "proposer": {"longest": 4}, "extractor": {"dim": 16}}
        return forest(small | {kind.removeprefix("span_"): part})
    return None


def check_network(cls: type, config: dict[str, Any], device: str) -> None:
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        sources = [WeightedDocuments(_with_attributes() if "attributes" in config else sample_documents())]
        pipeline, sentences, _ = prepare(deferred(ModelSettings, config), deferred(Preprocessor, {}), sources)
        model = pipeline.model.to(device)
        parts = [module for module in model.modules() if type(module) is cls]
        for part in parts:
            part.register_forward_hook(check_call)
        _check_gradients(model, parts, sentences)
        together = _decode(model, sentences)
        alone = [_decode(model, [sentence])[0] for sentence in sentences]
        require(_alike(alone, together), "padding: a sentence's result depends on the others in its batch")
        require(len(_decode(model, sentences, floor=1.0)) == len(sentences), "shapes: a result is missing")
        with _failing_as("device: a tensor seems to be made without device=..."), torch.device("meta"):
            model.train()(model.batcher(sentences)).backward()
            same = _alike(_decode(model, sentences), together)
        require(
            same, "device: the results change with torch's default device; give each new tensor device=..."
        )
        with (
            _failing_as("precision: it fails under bfloat16 autocast"),
            torch.autocast(torch.device(device).type, torch.bfloat16),
        ):
            loss = model.train()(model.batcher(sentences))
            _decode(model, sentences)
        is_finite_float32 = loss.dtype == torch.float32 and loss.isfinite()
        require(is_finite_float32, "precision: the loss must be finite float32 under autocast")
        with _failing_as("saving: it cannot be saved and loaded"), tempfile.TemporaryDirectory() as folder:
            save_pipeline(pipeline, Path(folder, "model"), {})
            loaded = load_pipeline(Path(folder, "model")).model.to(device)
        require(
            _alike(_decode(loaded, sentences), together),
            "saving: the reloaded model differs; keep all state in parameters, buffers or the saved folder",
        )


def _with_attributes() -> list[Document]:
    """The sample documents, with a flag and a choice on their entities."""
    kinds = cycle([{"negated": True}, {"severity": "mild"}, {"severity": "severe"}])
    return [
        replace(own, entities=[replace(e, meta={"attributes": next(kinds)}) for e in own.entities or ()])
        for own in sample_documents()
    ]


def _check_gradients(model: Model, parts: Sequence[nn.Module], sentences: list[Sentence]) -> None:
    """Train for a few steps, since some faults do not show while the weights are near zero."""
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    pretrained = set(model.pretrained_parameters())
    empty = [sentence for sentence in sentences if not sentence.entities]
    for batch in [empty, empty[-1:], *[sentences] * _STEPS]:
        optimizer.zero_grad()
        loss = model.train()(model.batcher(batch))
        require(loss.shape == () and loss.isfinite(), f"gradients: the loss is {loss}, not one finite number")
        loss.backward()
        for name, parameter in model.named_parameters():
            if parameter.grad is not None:
                require(parameter.grad.isfinite().all(), f"gradients: not finite in {name}")
        optimizer.step()
    for name, parameter in (named for part in parts for named in part.named_parameters()):
        exempt = not parameter.requires_grad or parameter in pretrained
        require(exempt or parameter.grad is not None, f"gradients: none reaches its parameter '{name}'")
    below = [parameter.grad for parameter in model.embedders.parameters() if parameter.requires_grad]
    is_reached = any(gradient is not None and gradient.any() for gradient in below)
    require(is_reached or not below, "gradients: none reaches the embedders")


def _decode(model: Model, sentences: Sequence[Sentence], floor: float = _FLOOR) -> list[Decoded]:
    # With TF32, cuDNN's rounding depends on the batch's shape by more than `_alike` allows.
    with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        return model.eval().decode(model.batcher(sentences), floor)


def _alike(ours: Sequence[Decoded], theirs: Sequence[Decoded]) -> bool:
    """Only the best are compared: rounding may move the worst across the floor or a cap."""
    for one, other in [*zip(ours, theirs, strict=True), *zip(theirs, ours, strict=True)]:
        scores = {entity[:2]: entity.score for entity in other.entities}
        attributes = {entity[:2]: own for entity, own in other.attributes.items()}
        for entity in sorted(one.entities, key=lambda entity: -entity.score)[:_COMPARED]:
            if not math.isclose(entity.score, scores.get(entity[:2], _FLOOR), rel_tol=2e-4, abs_tol=1e-6):
                return False
            if attributes.get(entity[:2], one.attributes.get(entity)) != one.attributes.get(entity):
                return False
    return True


@contextmanager
def _failing_as(message: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AssertionError(f"{message} ({type(error).__name__}: {error})") from error
