"""A network in torch as a source of candidates."""

import logging
from collections.abc import Sequence

import torch
from overrides import override

from nerkit.errors import NerkitError
from nerkit.features.batch import Batch
from nerkit.features.batching import sorted_batches
from nerkit.models.devices import attention_kernels, choose_device, choose_dtype, flat_memory
from nerkit.models.folder import ModelFolder
from nerkit.models.model import Model
from nerkit.models.saving import Pipeline, load_pipeline
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.token_embedders.onnx_graph import OnnxGraph
from nerkit.modules.token_embedders.transformer.exported import ExportedEncoder
from nerkit.sources.pausing import pause
from nerkit.sources.sentences.source import SentenceSource
from nerkit.text.sentence import Sentence, TokenEntity

logger = logging.getLogger(__name__)

# The most padded word pieces in a batch.
_CPU_BUDGET = 1024
_GPU_BUDGET = 8192


class NetworkSource(SentenceSource):
    """Runs a network over batches of sentences."""

    def __init__(self, pipeline: Pipeline) -> None:
        self.preprocessor = pipeline.preprocessor
        self.model = pipeline.model
        self.budget = _CPU_BUDGET if self.model.device.type == "cpu" else _GPU_BUDGET
        if _has_graph_that_mixes_sentences(self.model):
            self.budget = 1  # A batch then holds one sentence.
        self._float32_on_cpu = all(p.is_cpu and p.dtype == torch.float32 for p in self.model.parameters())

    @classmethod
    def load(
        cls, folder: ModelFolder, device: str | None, precision: str | None, compile: bool = False
    ) -> "NetworkSource":
        """Open a model folder. The other arguments are those of `nerkit.load`."""
        if folder.is_exported:
            folder.require_own_device(device, precision)
            device = "cpu"
        chosen = choose_device(device)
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
        if compile:
            pipeline.model.compile_encoders()
        return cls(pipeline)

    @property
    def labels(self) -> list[str]:
        return list(self.model.vocabulary.labels)

    @property
    def finds_discontinuous(self) -> bool:
        two_fragments = TokenEntity(self.labels[0], ((0, 1), (2, 3)))
        return not self.model.decoder.out_of_reach([two_fragments])

    @property
    def finds_overlapping(self) -> bool:
        out_of_reach = self.model.decoder.out_of_reach
        outer, inner = (TokenEntity(self.labels[0], ((0, end),)) for end in (2, 1))
        # Either may be out of reach for its width alone.
        return len(out_of_reach([outer, inner])) == len(out_of_reach([outer])) + len(out_of_reach([inner]))

    @override
    def decode(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        self.model.eval()
        results: dict[int, Decoded] = {}
        sizes = self.model.batcher.sizes(sentences)
        pending = sorted_batches(sizes, self.budget)
        while pending:
            pause()
            # The longest first, so that a lack of memory shows at once.
            numbers = pending.pop()
            batch = self.model.batcher([sentences[number] for number in numbers])
            try:
                results.update(zip(numbers, self._decode_batch(batch, floor, trace), strict=True))
            except torch.OutOfMemoryError as error:
                if len(numbers) == 1:
                    raise NerkitError(
                        "One sentence does not fit in the device's memory. Use the CPU."
                    ) from error
                logger.warning("The device ran out of memory. Going on with batches of half the size.")
                self.budget = len(numbers) * sizes[numbers[-1]] // 2
                left = [number for number in range(len(sentences)) if number not in results]
                pending = sorted_batches(sizes, self.budget, among=left)
        return [results[number] for number in range(len(sentences))]

    def _decode_batch(self, batch: Batch, floor: float, trace: bool) -> list[Decoded]:
        # On a CPU, half precision is fast only with oneDNN, which flat_memory turns off.
        in_float32 = self._float32_on_cpu and not torch.is_autocast_enabled("cpu")
        with torch.inference_mode(), flat_memory(in_float32), attention_kernels(self.model.device):
            return self.model.decode(batch, floor, trace)


def _has_graph_that_mixes_sentences(model: Model) -> bool:
    """Whether a plugin's encoder is exported in int8. Only a transformer knows how to run its rows apart."""
    run_apart = {module.graph for module in model.modules() if isinstance(module, ExportedEncoder)}
    graphs = {module for module in model.modules() if isinstance(module, OnnxGraph)}
    return any(graph.depends_on_batch for graph in graphs - run_apart)
