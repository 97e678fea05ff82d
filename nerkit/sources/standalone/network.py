"""Running a standalone export's network on a batch, from its featurizers' arrays to its decoder's outputs.

The main graph takes ``mask``, the scalar ``floor``, and each array of embedder N's featurizer as ``NAME_N``.
It gives the token ``states``, and the decoder's `Decoder.graph_outputs`. With an attribute head, it also
gives the ``word_vectors`` that the head's own graph reads.

In int8, a transformer's layers are a graph of their own, whose results the main graph takes as
``piece_states_N``. They are fastest with one scale for a whole tensor, so they read one row at a time, which
keeps each sentence's states from moving with the others'. The main graph has a scale for each vector, and
reads the whole batch at once, since its many small steps would otherwise cost more than their arithmetic.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from nerkit.cores import map_on_threads, thread_count
from nerkit.errors import NerkitError
from nerkit.features.batch import Batch
from nerkit.features.batching import sorted_batches
from nerkit.models.folder import ModelFolder
from nerkit.modules.layers.onnx_runtime import Graph, depends_on_batch
from nerkit.text.sentence import Sentence

NETWORK_FILE = "network.onnx"

# The most padded word pieces, or words, in a batch. Larger batches leave the processor's cache.
_BUDGET = 512
_PIECES_TO_A_WORD = 3


class Network:
    """The main graph, and the encoders that run before it."""

    def __init__(self, folder: ModelFolder, embedders: int) -> None:
        self.threads = thread_count()
        # An int8 export from before format 5 has its transformer in its main graph.
        self._depends_on_batch = depends_on_batch(folder.path / NETWORK_FILE)
        self._main = Graph(folder.path / NETWORK_FILE, self.threads)
        # The threads take a row each.
        self._encoders = {
            number: Graph(encoder_file(folder, number), threads=1)
            for number in range(embedders)
            if f"piece_states_{number}" in self._main.input_names
        }

    def batches(self, sentences: Sequence[Sentence], sizes: Sequence[int]) -> list[list[int]]:
        """The numbers of the sentences to read together, given their `Batches.sizes`."""
        if self._encoders:
            # The encoders never see padding, so the main graph's words set the size. But the states of all
            # pieces are held at once, and a short sentence may have many in its context.
            pairs = zip(sentences, sizes, strict=True)
            in_words = [max(len(sentence), size // _PIECES_TO_A_WORD) for sentence, size in pairs]
            return sorted_batches(in_words, _BUDGET * self.threads)
        return sorted_batches(sizes, _BUDGET, most=1 if self._depends_on_batch else None)

    def __call__(self, batch: Batch, floor: float) -> dict[str, np.ndarray]:
        """The outputs of the main graph by name, and the batch's ``mask``."""
        inputs = graph_inputs(batch, floor)
        for number, encoder in self._encoders.items():
            inputs[f"piece_states_{number}"] = self._encode(encoder, batch.inputs[number])
        outputs = self._main(**inputs)
        # No NaN reaches a threshold, so it would be answered with "no entities".
        if not np.isfinite(outputs["states"]).all(2)[batch.mask].all():
            raise NerkitError("The model's states are not finite. Its training diverged: train it again.")
        return outputs | {"mask": batch.mask}

    def _encode(self, encoder: Graph, arrays: Mapping[str, np.ndarray]) -> np.ndarray:
        """(rows, pieces, hidden size), with zeros on the padding."""
        ids = arrays["ids"]  # (rows, pieces)
        rows = [ids[row : row + 1, :length] for row, length in enumerate(arrays["attention"].sum(1).tolist())]
        by_row = list(map_on_threads(lambda row: encoder(ids=row)["piece_states"][0], rows, self.threads))
        piece_states = np.zeros((*ids.shape, by_row[0].shape[1]), np.float32)
        for row, states in enumerate(by_row):
            piece_states[row, : len(states)] = states
        return piece_states


def encoder_file(folder: ModelFolder, embedder: int) -> Path:
    return folder.embedders / str(embedder) / "row_encoder.onnx"


def graph_inputs(batch: Batch, floor: float) -> dict[str, np.ndarray]:
    """The inputs of the main graph, by name."""
    inputs = {"mask": batch.mask, "floor": np.array(floor, np.float32)}
    for number, arrays in enumerate(batch.inputs):
        inputs |= {f"{name}_{number}": array for name, array in arrays.items()}
    return inputs
