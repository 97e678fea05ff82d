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
from typing import Any

import numpy as np
from overrides import override

from nerkit.config.building import build
from nerkit.cores import thread_count
from nerkit.errors import NerkitError
from nerkit.features.batch import Batch, Batcher
from nerkit.features.batching import sorted_batches
from nerkit.inference.sources.by_sentence import SentenceSource
from nerkit.inference.sources.pausing import pause
from nerkit.inference.standalone.featurizers import open_featurizer
from nerkit.models.folder import ModelFolder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.listed_spans import ListedCap, ListedSpan, add_entities
from nerkit.modules.decoders.outer_spans import divide_spans, place_gaps
from nerkit.modules.decoders.tags import read_tags
from nerkit.modules.layers.onnx_runtime import open_session
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence

NETWORK_FILE = "network.onnx"
GAPS_FILE = "gaps.onnx"
FEATURIZERS_FILE = "featurizers.json"

# The most padded word pieces in a batch. Larger batches leave the processor's cache, and are no faster.
_BUDGET = 512


class StandaloneSource(SentenceSource):
    """Runs the graphs of a standalone export. ``device`` and ``precision`` are those of `nerkit.load`."""

    def __init__(self, folder: ModelFolder, device: str | None = None, precision: str | None = None) -> None:
        folder.require_own_device(device, precision)
        folder.verify()
        preprocessor = folder.checked(Preprocessor, "preprocessor")
        with folder.reading():
            self.labels: list[str] = folder.source["labels"]
            self._decoder: str = folder.source["decoder"]
            self.finds_discontinuous = self._decoder == "gaps"
            self._caps = {key: ListedCap(key, most) for key, most in folder.source["caps"].items()}
            self.preprocessor = build(Preprocessor, preprocessor, saved=folder.pos_tagger)
            descriptions = json.loads((folder.path / FEATURIZERS_FILE).read_text(encoding="utf-8"))
            if self.preprocessor.tagger is None and any(own["type"] == "tags" for own in descriptions):
                raise FileNotFoundError("its folder pos_tagger is missing")
            featurizers = [
                open_featurizer(description, folder.embedders / str(number))
                for number, description in enumerate(descriptions)
            ]
            self.batcher = Batcher(featurizers, self.labels)
            self._network = open_session(folder.path / NETWORK_FILE, thread_count())
            if self.finds_discontinuous:
                self._gaps = open_session(folder.path / GAPS_FILE, thread_count())

    @override
    def decode(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        results: dict[int, Decoded] = {}
        for numbers in sorted_batches(self.batcher.sizes(sentences), _BUDGET):
            pause()
            batch = self.batcher([sentences[number] for number in numbers])
            outputs = self.run_network(batch, floor)
            results.update(zip(numbers, self._read(outputs, floor, trace), strict=True))
        return [results[number] for number in range(len(sentences))]

    def run_network(self, batch: Batch, floor: float) -> dict[str, np.ndarray]:
        """The outputs of the main graph, by name."""
        outputs = _run(self._network, graph_inputs(batch, floor))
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
            placed = _run(self._gaps, gap_inputs(outputs["states"], outer_spans))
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


def _run(session: Any, inputs: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    # A graph has no input for what it never reads, such as the attention mask of an encoder with no layers.
    wanted = {argument.name: inputs[argument.name] for argument in session.get_inputs()}
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(None, wanted), strict=True))
