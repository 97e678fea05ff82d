"""Writing a whole network as ONNX graphs. ``standalone/network.py`` lists their inputs and outputs."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nerkit.atomic import write_json
from nerkit.config import Component
from nerkit.config.checking import check, components_in
from nerkit.decision.decision import Decision
from nerkit.deployment.export.attributes import write_head
from nerkit.deployment.export.graphs import relative_error, write_graph
from nerkit.deployment.export.quantizing import quantize_tables
from nerkit.features.batch import Batch
from nerkit.models.folder import ModelFolder
from nerkit.models.model import Model
from nerkit.models.parts import plugins_of
from nerkit.models.saving import Pipeline
from nerkit.models.settings import ModelSettings
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.exported import ExportedDecoder
from nerkit.modules.layers.tracing import Traceable, use_traceable_form
from nerkit.modules.selectors.base import Selector
from nerkit.modules.token_embedders.base import TokenEmbedder
from nerkit.modules.token_embedders.transformer.embedder import TransformerEmbedder
from nerkit.sources.network.source import NetworkSource
from nerkit.sources.standalone.featurizers import TOKENIZER_FILE, describe_featurizer
from nerkit.sources.standalone.network import NETWORK_FILE, encoder_file, graph_inputs
from nerkit.sources.standalone.source import (
    ATTRIBUTES_FILE,
    FEATURIZERS_FILE,
    StandaloneSource,
    further_graph_file,
)
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence

logger = logging.getLogger(__name__)

_NOT_IN_THE_GRAPH = ("loss", "selector")
_SAMPLE_WORDS = "The first of 2 new reports on hydrochlorothiazide was read in May , and then again ."
_SAMPLE_FLOOR = 0.05


def obstacles_in(pipeline: Pipeline) -> list[str]:
    """A sentence for each part of the model that a standalone export cannot hold."""
    parts = [
        f"{cls.kind} '{config['type']}'"
        for cls, config in components_in(ModelSettings, pipeline.config["model"])
        if issubclass(cls, Component) and cls.kind not in _NOT_IN_THE_GRAPH and not _can_hold(cls)
    ]
    parts += [
        f"tokenizer {type(embedder.tokenizer).__name__}, which needs transformers"
        for embedder in pipeline.model.embedders
        if isinstance(embedder, TransformerEmbedder) and not hasattr(embedder.tokenizer, "backend_tokenizer")
    ]
    return [f"A standalone export cannot hold the {part}." for part in dict.fromkeys(parts)]


def _can_hold(cls: type[Component]) -> bool:
    """Whether a component can be traced, and leaves no code of its own for the host to run."""
    if issubclass(cls, Decoder) and not _exports_its_forward(cls):
        return False
    if issubclass(cls, TokenEmbedder) and cls.tensorize is not TokenEmbedder.tensorize:
        return False
    return Traceable in cls.__bases__


def _exports_its_forward(cls: type[Decoder]) -> bool:
    """An export never calls ``forward``, so a class that changes it must say what is exported instead."""
    for ancestor in cls.__mro__:
        if {"graph_outputs", "exported_config"} & vars(ancestor).keys():
            return cls.exported_config is not Decoder.exported_config
        if "forward" in vars(ancestor):
            break
    return False


def write_standalone(pipeline: Pipeline, decision: Decision, output: Path, precision: str) -> float:
    """Write the export's folder, and return the greatest relative error of its token states.

    This uses the pipeline's model up: it cannot be run afterwards.
    """
    model = pipeline.model
    samples = _sample_batches(pipeline)
    with torch.no_grad():
        expected_states = [model.token_states(batch) for batch in samples]

    folder = ModelFolder(output)
    output.mkdir()
    _write_host_files(pipeline, folder)
    manifest = _manifest(pipeline, precision)
    logger.info("Exporting the network.")
    _write_graphs(model, samples, folder, int8=precision == "int8")
    folder.write_manifest(manifest | decision.to_json())
    return _state_error(StandaloneSource(ModelFolder(output)), samples, expected_states)


def _manifest(pipeline: Pipeline, precision: str) -> dict[str, Any]:
    model = pipeline.model
    original = NetworkSource(pipeline)
    preprocessor, selector = pipeline.config["preprocessor"], pipeline.config["model"]["selector"]
    decoder = check(ExportedDecoder, model.decoder.exported_config(pipeline.preprocessor.window))
    # The plugins that are traced will no longer be needed.
    plugins = plugins_of(Preprocessor, preprocessor) | plugins_of(Selector, selector)
    manifest: dict[str, Any] = {
        "plugins": sorted(plugins | plugins_of(ExportedDecoder, decoder)),
        "source": {
            "type": "standalone",
            "labels": original.labels,
            "finds_discontinuous": original.finds_discontinuous,
            "finds_overlapping": original.finds_overlapping,
        },
        "export": {"runtime": "onnx", "precision": precision},
        "preprocessor": preprocessor,
        "exported_decoder": decoder,
        "selector": selector,
    }
    if model.attribute_head is not None:
        manifest["attributes"] = model.vocabulary.attributes
    return manifest


def _write_graphs(model: Model, samples: Sequence[Batch], folder: ModelFolder, int8: bool) -> None:
    for module in model.modules():
        if isinstance(module, Traceable):
            use_traceable_form(module)
    if int8:
        quantize_tables(model)
        for number, embedder in enumerate(model.embedders):
            if isinstance(embedder, TransformerEmbedder) and embedder.encoder.config.num_hidden_layers:
                write_graph(*embedder.row_encoder(), encoder_file(folder, number), int8=True)
                samples = [_with_piece_states(batch, number, embedder.output_dim) for batch in samples]
    examples = [_as_tensors(graph_inputs(batch, _SAMPLE_FLOOR)) for batch in samples]
    write_graph(_Network(model, samples[0]), examples, folder.path / NETWORK_FILE, int8, for_batches=True)
    for name, (module, own_examples) in model.decoder.further_graphs().items():
        write_graph(module, own_examples, further_graph_file(folder, name), int8, for_batches=True)
    if model.attribute_head is not None:
        write_head(model.attribute_head, model.embedding_dim, folder.path / ATTRIBUTES_FILE, int8)


def _with_piece_states(batch: Batch, number: int, dim: int) -> Batch:
    """The batch with what stands for the result of one embedder's encoder, whose values no trace reads."""
    inputs = list(batch.inputs)
    piece_states = np.zeros((*inputs[number]["ids"].shape, dim), np.float32)
    inputs[number] = {**inputs[number], "piece_states": piece_states}
    return replace(batch, inputs=inputs)


class _Network(nn.Module):
    """What the main graph is traced from."""

    def __init__(self, model: Model, sample: Batch) -> None:
        super().__init__()
        self.model = model
        self._array_names = [list(arrays) for arrays in sample.inputs]

    def forward(self, **inputs: Tensor) -> dict[str, Tensor]:
        mask = inputs["mask"]
        by_embedder = [
            embedder({name: inputs[f"{name}_{number}"] for name in self._array_names[number]}, mask)
            for number, embedder in enumerate(self.model.embedders)
        ]
        word_vectors = torch.cat(by_embedder, -1)
        states = self.model.contextualizer(word_vectors, mask)
        for_head = {} if self.model.attribute_head is None else {"word_vectors": word_vectors}
        return {"states": states} | for_head | self.model.decoder.graph_outputs(states, mask, inputs["floor"])


def _write_host_files(pipeline: Pipeline, folder: ModelFolder) -> None:
    model = pipeline.model
    tagger = pipeline.preprocessor.tagger
    if tagger and tagger.further_needs:
        logger.warning("Its POS tagger needs %s, which a standalone install lacks.", tagger.further_needs)
    pipeline.preprocessor.save(folder.pos_tagger)
    write_json(folder.vocabulary, {"overlaps": model.vocabulary.to_json().get("overlaps")})
    write_json(folder.path / FEATURIZERS_FILE, list(map(describe_featurizer, model.batcher.featurizers)))
    for number, embedder in enumerate(model.embedders):
        if isinstance(embedder, TransformerEmbedder):
            own_folder = folder.embedders / str(number)
            own_folder.mkdir(parents=True)
            embedder.tokenizer.backend_tokenizer.save(str(own_folder / TOKENIZER_FILE), pretty=False)


def _sample_batches(pipeline: Pipeline) -> list[Batch]:
    """Batches of ordinary words in which every dimension varies. The first is the one that is traced."""
    longest = min(pipeline.preprocessor.window, 192)
    words = _SAMPLE_WORDS.split() * math.ceil(longest / 10 + 1)
    batches = []
    for lengths in [(11, 7, 9), (1,), (5, 5), (4, 17, 3, 8, 13), (longest, 6)]:
        sentences = [Sentence(words[:length], [(n, n + 1) for n in range(length)]) for length in lengths]
        pipeline.preprocessor.tag(sentences)
        batches.append(pipeline.model.batcher(sentences))
    return batches


def _as_tensors(arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def _state_error(source: StandaloneSource, samples: Sequence[Batch], expected: Sequence[Tensor]) -> float:
    errors = []
    for batch, states in zip(samples, expected, strict=True):
        found = torch.from_numpy(source.network(batch, _SAMPLE_FLOOR)["states"])
        is_real = torch.from_numpy(batch.mask)[..., None]  # (sentences, words, 1)
        errors.append(relative_error((states * is_real).flatten(1), (found * is_real).flatten(1)))
    return max(errors)
