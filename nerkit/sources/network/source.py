"""A network in torch as a source of candidates."""

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import ClassVar, TypeVar

import torch
from overrides import override

from nerkit.data.entity_meta import Attributes
from nerkit.decision.decision import Decision
from nerkit.features.batch import Batch, Batches
from nerkit.models.devices import attention_kernels, choose_device, choose_dtype, flat_memory
from nerkit.models.folder import ModelFolder
from nerkit.models.model import Model
from nerkit.models.saving import Pipeline, load_pipeline
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.token_embedders.onnx_graph import OnnxGraph
from nerkit.modules.token_embedders.transformer.exported import ExportedEncoder
from nerkit.sources.base import Runtime, Source
from nerkit.sources.batches import DeviceBatches
from nerkit.sources.exporting import Exported, Exporter
from nerkit.sources.sentences.source import SentenceSource
from nerkit.text.sentence import Sentence, TokenEntity

logger = logging.getLogger(__name__)

T = TypeVar("T")


@Source.register("network")
class NetworkSource(SentenceSource):
    """A network that ``nerkit train`` made."""

    provided = ("pipeline",)
    noun = "a trained network"
    can_be: ClassVar[tuple[str, ...]] = ("trained further", "exported", "compiled")
    further_needs = "torch"

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        self.preprocessor = pipeline.preprocessor
        self.model = pipeline.model
        self.labels = list(self.model.vocabulary.labels)
        self.attribute_names = self.model.batcher.attributes.names if self.model.batcher.attributes else ()
        self.batches = DeviceBatches(self.model.device)
        if _has_graph_that_mixes_sentences(self.model):
            self.batches.budget = 1  # A batch then holds one sentence.
        self._float32_on_cpu = all(p.is_cpu and p.dtype == torch.float32 for p in self.model.parameters())

        out_of_reach, label = self.model.decoder.out_of_reach, self.labels[0]
        self.finds_discontinuous = not out_of_reach([TokenEntity(label, ((0, 1), (2, 3)))])
        outer, inner = (TokenEntity(label, ((0, end),)) for end in (2, 1))
        # Either may be out of reach for its width alone.
        lost_alone = len(out_of_reach([outer])) + len(out_of_reach([inner]))
        self.finds_overlapping = len(out_of_reach([outer, inner])) == lost_alone

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> Source:
        precision = runtime.precision
        chosen = choose_device(runtime.device)
        dtype = choose_dtype(precision or "fp32", chosen)
        pipeline = load_pipeline(folder.path)
        if dtype != torch.float32:
            were_cast = [embedder.set_precision(dtype) for embedder in pipeline.model.embedders]
            if not any(were_cast) and precision != "auto":
                logger.warning(
                    "The precision %s changes nothing, and the model runs in fp32: it has no transformer, "
                    "nor another embedder that defines set_precision.",
                    precision,
                )
        pipeline.model.to(chosen)
        if runtime.compile:
            pipeline.model.compile_encoders()
        return cls(pipeline)

    @override
    def decode(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        return self._in_batches(lambda batch: self.model.decode(batch, floor, trace), sentences)

    @override
    def attributes_in(self, sentences: Sequence[Sentence]) -> list[dict[TokenEntity, Attributes]]:
        return self._in_batches(self.model.predict_attributes, sentences)

    def _in_batches(self, run: Callable[[Batch], list[T]], sentences: Sequence[Sentence]) -> list[T]:
        """The result for each sentence, where ``run`` gives those of one batch."""
        self.model.eval()
        prepared = Batches(self.model.batcher, sentences)

        def run_batch(numbers: Sequence[int]) -> list[T]:
            batch = prepared.cut(numbers)
            with self._predicting():
                return run(batch)

        return self.batches.map(run_batch, prepared.sizes)

    @override
    def export_obstacles(self, exporter: Exporter) -> list[str]:
        if self.can_be_exported:
            return exporter.network_obstacles(self._pipeline)
        return super().export_obstacles(exporter)

    @override
    def export(
        self, original: ModelFolder, decision: Decision, output: ModelFolder, exporter: Exporter
    ) -> Exported:
        return exporter.write_network(self._pipeline, original, decision, output)

    @contextmanager
    def _predicting(self) -> Iterator[None]:
        # On a CPU, half precision is fast only with oneDNN, which flat_memory turns off.
        in_float32 = self._float32_on_cpu and not torch.is_autocast_enabled("cpu")
        with torch.inference_mode(), flat_memory(in_float32), attention_kernels(self.model.device):
            yield


@Source.register("exported_network")
class ExportedNetwork(NetworkSource):
    """A network whose encoders ``nerkit export`` made into ONNX graphs."""

    noun = "an encoder-only export"
    advice = "Use the model that it was made from."
    can_be = ()
    is_export = True


def _has_graph_that_mixes_sentences(model: Model) -> bool:
    """Whether a plugin's encoder is exported in int8. Only a transformer knows how to run its rows apart."""
    run_apart = {module.graph for module in model.modules() if isinstance(module, ExportedEncoder)}
    graphs = {module for module in model.modules() if isinstance(module, OnnxGraph)}
    return any(graph.depends_on_batch for graph in graphs - run_apart)
