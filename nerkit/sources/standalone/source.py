"""A standalone export as a source of candidates.

Its main graph takes ``mask``, the scalar ``floor``, and each array of embedder N's featurizer as ``NAME_N``.
It gives the token ``states``, and what the decoder needs:

- for the tagger, ``tags`` and ``scores``, each (sentences, words);
- for a detector, ``spans``, (found, 4), with a sentence, start, end and label in each row, and ``scores``,
  (found,). Boundary regression adds ``proposals``, (boxes, 5), with a sentence and then each box's start and
  end before and after it moved.

The decoder ``gaps`` has a second graph, from ``states``, ``outer_spans`` and ``positions`` to ``pointers``
and ``counts``.
"""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from overrides import override

from nerkit.config.building import build
from nerkit.cores import map_on_threads, thread_count
from nerkit.errors import NerkitError
from nerkit.features.batch import Batch, Batcher
from nerkit.features.batching import sorted_batches
from nerkit.models.folder import ModelFolder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.listed_spans import ListedCap, ListedSpan, add_entities
from nerkit.modules.decoders.outer_spans import divide_spans, place_gaps
from nerkit.modules.decoders.tags import read_tags
from nerkit.modules.layers.onnx_runtime import depends_on_batch, open_session
from nerkit.sources.base import Runtime, Source
from nerkit.sources.pausing import pause
from nerkit.sources.sentences.source import SentenceSource
from nerkit.sources.standalone.featurizers import open_featurizer
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence

NETWORK_FILE = "network.onnx"
GAPS_FILE = "gaps.onnx"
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
            self.labels: list[str] = folder.manifest["source"]["labels"]
            self._decoder: str = folder.manifest["source"]["decoder"]
            self.finds_discontinuous = self._decoder == "gaps"
            self.finds_overlapping = self._decoder != "tagger"
            self._caps = {
                key: ListedCap(key, most) for key, most in folder.manifest["source"]["caps"].items()
            }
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
            self._network = _Graph(folder.path / NETWORK_FILE, threads_per_call)
            if self.finds_discontinuous:
                self._gaps = _Graph(folder.path / GAPS_FILE, threads_per_call)

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> Source:
        return cls(folder)

    @override
    def decode(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        results: dict[int, Decoded] = {}
        for numbers in sorted_batches(self.batcher.sizes(sentences), _BUDGET * self._calls_at_once):
            pause()
            chosen = [sentences[number] for number in numbers]
            groups = [[sentence] for sentence in chosen] if self._one_at_a_time else [chosen]
            run = partial(self.run_network, floor=floor)
            by_group = map_on_threads(run, map(self.batcher, groups), self._calls_at_once)
            decoded = [own for outputs in by_group for own in self._read(outputs, floor, trace)]
            results.update(zip(numbers, decoded, strict=True))
        return [results[number] for number in range(len(sentences))]

    def run_network(self, batch: Batch, floor: float) -> dict[str, np.ndarray]:
        """The outputs of the main graph, by name."""
        outputs = self._network(graph_inputs(batch, floor))
        # No NaN reaches a threshold, so it would be answered with "no entities".
        if not np.isfinite(outputs["states"][batch.mask]).all():
            raise NerkitError("The model's states are not finite. Its training diverged: train it again.")
        return outputs

    def _read(self, outputs: Mapping[str, np.ndarray], floor: float, trace: bool) -> list[Decoded]:
        if self._decoder == "tagger":
            rows = zip(outputs["tags"].tolist(), outputs["scores"].tolist(), strict=True)
            return [Decoded(list(read_tags(tags, scores, self.labels))) for tags, scores in rows]

        traces_gaps = trace and self.finds_discontinuous
        decoded = [Decoded(trace={"outer_spans": []} if traces_gaps else {}) for _ in outputs["states"]]
        if trace and "proposals" in outputs:
            for sentence, start, end, moved_start, moved_end in outputs["proposals"].tolist():
                decoded[sentence].proposals.append((start, end, moved_start, moved_end))
        spans = self._best_spans(outputs["spans"], outputs["scores"])
        outer_spans: list[ListedSpan] = []
        if self.finds_discontinuous:
            spans, outer_spans = divide_spans(spans)
        add_entities(spans, self.labels, decoded)
        if outer_spans:
            outer_spans = self._caps["max_outer_spans"].keep_best_listed(outer_spans)
            placed = self._gaps(gap_inputs(outputs["states"], outer_spans))
            place_gaps(outer_spans, placed["pointers"], placed["counts"], self.labels, floor, decoded)
        return decoded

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


def gap_inputs(states: np.ndarray, outer_spans: Sequence[ListedSpan]) -> dict[str, np.ndarray]:
    """The inputs of the graph that places gaps, by name."""
    width = max(end - start for _, start, end, _, _ in outer_spans)
    places = np.array([span[:4] for span in outer_spans], np.int64)  # (outer, 4)
    return {"states": states, "outer_spans": places, "positions": np.arange(width, dtype=np.int64)}


class _Graph:
    """Runs a graph on arrays by name. Several threads may call it at once."""

    def __init__(self, path: Path, threads: int) -> None:
        self._session = open_session(path, threads)
        self._input_names = [argument.name for argument in self._session.get_inputs()]
        self._output_names = [output.name for output in self._session.get_outputs()]

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        # A graph lacks the inputs that it never reads, such as the attention of an encoder with no layers.
        wanted = {name: inputs[name] for name in self._input_names}
        return dict(zip(self._output_names, self._session.run(self._output_names, wanted), strict=True))
