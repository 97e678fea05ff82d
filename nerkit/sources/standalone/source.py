"""A standalone export as a source of candidates.

Its main graph takes ``mask``, the scalar ``floor``, and each array of embedder N's featurizer as ``NAME_N``.
It gives the token ``states``, and the decoder's `Decoder.graph_outputs`.
Each of its `Decoder.further_graphs` is a file of that name.
With an attribute head, it also gives the ``word_vectors`` that the head's own graph reads.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, tee
from typing import Any, TypeVar

import numpy as np
from overrides import override

from nerkit.config.building import build
from nerkit.cores import map_on_threads, thread_count
from nerkit.data.entity_meta import Attributes
from nerkit.errors import NerkitError
from nerkit.features.attributes import AttributeCoder
from nerkit.features.batch import Batch, Batcher
from nerkit.features.batching import sorted_batches
from nerkit.models.folder import ModelFolder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.gaps.outer_spans import add_with_gaps
from nerkit.modules.decoders.listed_spans import ListedCap, ListedSpan, add_entities, add_proposals
from nerkit.modules.decoders.tags import read_tags
from nerkit.modules.layers.onnx_runtime import Graph, depends_on_batch
from nerkit.sources.base import Runtime, Source
from nerkit.sources.pausing import pause
from nerkit.sources.sentences.source import SentenceSource
from nerkit.sources.standalone.featurizers import open_featurizer
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence, TokenEntity

T = TypeVar("T")

NETWORK_FILE = "network.onnx"
ATTRIBUTES_FILE = "attributes.onnx"
FEATURIZERS_FILE = "featurizers.json"

# The most padded word pieces in a batch. Larger batches leave the processor's cache, and are no faster.
_BUDGET = 512


@Source.register("standalone")
class StandaloneSource(SentenceSource):
    """A whole network as ONNX graphs, which ``nerkit export --standalone`` made."""

    provided = ("folder",)
    noun = "a standalone export"
    advice = "Use the model that it was made from."
    is_export = True

    def __init__(self, folder: ModelFolder) -> None:
        folder.verify()
        preprocessor = folder.checked(Preprocessor, "preprocessor")
        with folder.reading():
            source = folder.manifest["source"]
            self.labels: list[str] = source["labels"]
            self._decoder: str = source["decoder"]
            self.finds_discontinuous = self._decoder == "gaps"
            self.finds_overlapping = self._decoder != "tagger"
            self._caps = {key: ListedCap(key, most) for key, most in source["caps"].items()}
            self.preprocessor = build(Preprocessor, preprocessor, saved=folder.pos_tagger)
            descriptions = json.loads((folder.path / FEATURIZERS_FILE).read_text(encoding="utf-8"))
            if self.preprocessor.tagger is None and any(own["type"] == "tags" for own in descriptions):
                raise FileNotFoundError("its folder pos_tagger is missing")
            featurizers = [
                open_featurizer(description, folder.embedders / str(number))
                for number, description in enumerate(descriptions)
            ]
            self.batcher = Batcher(featurizers, self.labels)
            self._one_at_a_time = depends_on_batch(folder.path / NETWORK_FILE)
            # The threads either take a sentence each, or share the work on one batch.
            self._calls_at_once = thread_count() if self._one_at_a_time else 1
            threads_per_call = 1 if self._one_at_a_time else thread_count()
            self._network = Graph(folder.path / NETWORK_FILE, threads_per_call)
            if self.finds_discontinuous:
                self._gaps = Graph(folder.path / "gaps.onnx", threads_per_call)
            if classes := folder.manifest.get("attributes"):
                self._coder = AttributeCoder(classes, self.labels)
                self.attribute_names = self._coder.names
                self._head = Graph(folder.path / ATTRIBUTES_FILE, threads_per_call)

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> Source:
        return cls(folder)

    @override
    def decode(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        def read(batch: Batch, outputs: Mapping[str, np.ndarray]) -> list[Decoded]:
            decoded = self._read(outputs, floor, trace)
            if self.attribute_names:
                found = self._attributes(batch, outputs, [own.entities for own in decoded])
                for own, attributes in zip(decoded, found, strict=True):
                    own.attributes = attributes
            return decoded

        return self._map(read, sentences, floor)

    @override
    def attributes_in(self, sentences: Sequence[Sentence]) -> list[dict[TokenEntity, Attributes]]:
        # The graph holds the decoder too. At this floor, it lists next to nothing.
        return self._map(
            lambda batch, outputs: self._attributes(batch, outputs, batch.targets.entities),
            sentences,
            floor=1.0,
        )

    def _map(
        self,
        read: Callable[[Batch, Mapping[str, np.ndarray]], Sequence[T]],
        sentences: Sequence[Sentence],
        floor: float,
    ) -> list[T]:
        """The result for each sentence, which ``read`` gives from a batch and the main graph's outputs."""
        results: dict[int, T] = {}
        for numbers in sorted_batches(self.batcher.sizes(sentences), _BUDGET * self._calls_at_once):
            pause()
            chosen = [sentences[number] for number in numbers]
            groups = [[sentence] for sentence in chosen] if self._one_at_a_time else [chosen]
            run = partial(self.run_network, floor=floor)
            to_run, to_read = tee(map(self.batcher, groups))
            by_batch = map(read, to_read, map_on_threads(run, to_run, self._calls_at_once))
            results.update(zip(numbers, chain.from_iterable(by_batch), strict=True))
        return [results[number] for number in range(len(sentences))]

    def run_network(self, batch: Batch, floor: float) -> dict[str, np.ndarray]:
        """The outputs of the main graph, by name."""
        outputs = self._network(**graph_inputs(batch, floor))
        # No NaN reaches a threshold, so it would be answered with "no entities".
        if not np.isfinite(outputs["states"][batch.mask]).all():
            raise NerkitError("The model's states are not finite. Its training diverged: train it again.")
        return outputs

    def _read(self, outputs: Mapping[str, np.ndarray], floor: float, trace: bool) -> list[Decoded]:
        if self._decoder == "tagger":
            rows = zip(outputs["tags"].tolist(), outputs["scores"].tolist(), strict=True)
            return [Decoded(list(read_tags(tags, scores, self.labels))) for tags, scores in rows]

        decoded = [Decoded() for _ in outputs["states"]]
        if trace and "proposals" in outputs:
            add_proposals(outputs["proposals"].tolist(), decoded)
        spans = self._best_spans(outputs["spans"], outputs["scores"])
        if self._decoder == "gaps":
            point = partial(self._point, outputs["states"])
            add_with_gaps(spans, point, self._caps["max_outer_spans"], self.labels, floor, trace, decoded)
        else:
            add_entities(spans, self.labels, decoded)
        return decoded

    def _attributes(
        self, batch: Batch, outputs: Mapping[str, np.ndarray], entities: Sequence[Sequence[TokenEntity]]
    ) -> list[dict[TokenEntity, Attributes]]:
        def run(sentences: np.ndarray, arrays: dict[str, np.ndarray]) -> np.ndarray:
            word_vectors = outputs["word_vectors"][sentences]
            return self._head(word_vectors=word_vectors, mask=batch.mask[sentences], **arrays)["logits"]

        return self._coder.predict(run, entities, words=batch.mask.shape[1])

    def _point(self, states: np.ndarray, spans: Sequence[Any], width: int) -> tuple[np.ndarray, np.ndarray]:
        places = np.array(spans, np.int64)  # (outer, 4)
        placed = self._gaps(states=states, outer_spans=places, positions=np.arange(width, dtype=np.int64))
        return placed["pointers"], placed["counts"]

    def _best_spans(self, spans: np.ndarray, scores: np.ndarray) -> list[ListedSpan]:
        """Each labelled span once, with its best score, since several boxes may land in one place."""
        order = scores.argsort(kind="stable")
        best = dict(zip(map(tuple, spans[order].tolist()), scores[order].tolist(), strict=True))
        listed: list[Any] = [(*span, score) for span, score in best.items()]
        return self._caps["max_spans"].keep_best_listed(listed)


def graph_inputs(batch: Batch, floor: float) -> dict[str, np.ndarray]:
    """The inputs of the main graph, by name."""
    inputs = {"mask": batch.mask, "floor": np.array(floor, np.float32)}
    for number, arrays in enumerate(batch.inputs):
        inputs |= {f"{name}_{number}": array for name, array in arrays.items()}
    return inputs
