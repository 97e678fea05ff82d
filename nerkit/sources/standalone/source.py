"""A standalone export as a source of candidates.

Its main graph takes ``mask``, the scalar ``floor``, and each array of embedder N's featurizer as ``NAME_N``.
It gives the token ``states``, and the decoder's `Decoder.graph_outputs`.
Each of its `Decoder.further_graphs` is a file of that name.
With an attribute head, it also gives the ``word_vectors`` that the head's own graph reads.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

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
        results: dict[int, Decoded] = {}
        for numbers, by_call in self._run_in_batches(sentences, floor):
            decoded = [own for outputs in by_call for own in self._read(outputs, floor, trace)]
            if self.attribute_names:
                chosen = [sentences[number] for number in numbers]
                found = self._attributes(chosen, by_call, [own.entities for own in decoded])
                for own, attributes in zip(decoded, found, strict=True):
                    own.attributes = attributes
            results.update(zip(numbers, decoded, strict=True))
        return [results[number] for number in range(len(sentences))]

    @override
    def attributes_in(self, sentences: Sequence[Sentence]) -> list[dict[TokenEntity, Attributes]]:
        results: dict[int, dict[TokenEntity, Attributes]] = {}
        # The graph holds the decoder too. At this floor, it lists next to nothing.
        for numbers, by_call in self._run_in_batches(sentences, floor=1.0):
            chosen = [sentences[number] for number in numbers]
            found = self._attributes(chosen, by_call, [sentence.entities for sentence in chosen])
            results.update(zip(numbers, found, strict=True))
        return [results[number] for number in range(len(sentences))]

    def _run_in_batches(
        self, sentences: Sequence[Sentence], floor: float
    ) -> Iterator[tuple[list[int], list[dict[str, np.ndarray]]]]:
        """The numbers of each batch's sentences, and the main graph's outputs from each call on those."""
        for numbers in sorted_batches(self.batcher.sizes(sentences), _BUDGET * self._calls_at_once):
            pause()
            chosen = [sentences[number] for number in numbers]
            groups = [[sentence] for sentence in chosen] if self._one_at_a_time else [chosen]
            run = partial(self.run_network, floor=floor)
            yield numbers, list(map_on_threads(run, map(self.batcher, groups), self._calls_at_once))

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
        self,
        sentences: Sequence[Sentence],
        by_call: Sequence[Mapping[str, np.ndarray]],
        entities: Sequence[Sequence[TokenEntity]],
    ) -> list[dict[TokenEntity, Attributes]]:
        """The head reads a whole batch, even if the network did not: a call costs as much as its work."""
        by_sentence = [vectors for outputs in by_call for vectors in outputs["word_vectors"]]
        lengths = np.array([len(sentence) for sentence in sentences])
        words = int(lengths.max())

        def run(rows: np.ndarray, arrays: dict[str, np.ndarray]) -> np.ndarray:
            mask = np.arange(words) < lengths[rows, None]  # (rows, words)
            word_vectors = np.zeros((*mask.shape, by_sentence[0].shape[1]), np.float32)
            word_vectors[mask] = np.concatenate([by_sentence[row][: lengths[row]] for row in rows])
            return self._head(word_vectors=word_vectors, mask=mask, **arrays)["logits"]

        return self._coder.predict(run, entities, words)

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
