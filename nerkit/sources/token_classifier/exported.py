"""The standalone export of a token classifier, which needs neither torch nor transformers.

Its graph takes `PieceTagger.network_inputs`, and gives the ``logits``, which are (rows, pieces, tags).
"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from overrides import override

from nerkit.cores import map_on_threads, thread_count
from nerkit.errors import NerkitError
from nerkit.features.batching import sorted_batches
from nerkit.features.pieces import SpecialPieces
from nerkit.models.folder import ModelFolder
from nerkit.modules.layers.onnx_runtime import Graph, depends_on_batch
from nerkit.sources.base import Runtime, Source
from nerkit.sources.pausing import pause
from nerkit.sources.standalone.featurizers import TOKENIZER_FILE, open_tokenizer
from nerkit.sources.token_classifier.tagging import Choice, PieceTagger, Row, choices_in

GRAPH_FILE = "classifier.onnx"

# The most padded word pieces that a thread is given between two pauses.
_BUDGET = 512


@Source.register("exported_token_classifier")
class ExportedTokenClassifier(PieceTagger):
    """A token classifier that ``nerkit export`` made into an ONNX graph."""

    provided = ("folder",)
    noun = "a standalone export of a token classifier"
    advice = "Use the model that it was made from."
    is_export = True

    def __init__(self, folder: ModelFolder) -> None:
        folder.verify()
        with folder.reading():
            stored = folder.manifest["source"]
            special = SpecialPieces(**stored["special"])
            tokenizer = open_tokenizer(folder.path)
            super().__init__(tokenizer, special, stored["tags"], stored["row_length"])
            self._one_at_a_time = depends_on_batch(folder.path / GRAPH_FILE)
            # The threads either take a row each, or share the work on one batch.
            self._calls_at_once = thread_count() if self._one_at_a_time else 1
            self._graph = Graph(folder.path / GRAPH_FILE, 1 if self._one_at_a_time else thread_count())

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> Source:
        return cls(folder)

    @override
    def classify(self, rows: Sequence[Row]) -> list[list[Choice]]:
        results: dict[int, list[Choice]] = {}
        for numbers in sorted_batches([len(row) for row in rows], _BUDGET * self._calls_at_once):
            pause()
            chosen = [rows[number] for number in numbers]
            groups = [[row] for row in chosen] if self._one_at_a_time else [chosen]
            by_call = map_on_threads(self._run, groups, self._calls_at_once)
            results.update(zip(numbers, (own for choices in by_call for own in choices), strict=True))
        return [results[number] for number in range(len(rows))]

    def _run(self, rows: Sequence[Row]) -> list[list[Choice]]:
        return choices_in(self._graph(**self.network_inputs(rows))["logits"], rows)


def write_host_files(tagger: PieceTagger, folder: ModelFolder) -> dict[str, Any]:
    """Write all that the export needs besides its graph, and return the ``source`` of its manifest."""
    try:
        tokenizer = tagger.tokenizer.to_str()
    except Exception as error:  # The library raises a plain one.
        raise NerkitError(
            f"The token classifier's tokenizer has a step in Python, which an export cannot hold ({error}). "
            "Use the model as it is, or teach a student with 'nerkit train distill'."
        ) from error
    (folder.path / TOKENIZER_FILE).write_text(tokenizer, "utf-8")
    return {
        "type": "exported_token_classifier",
        "tags": tagger.tag_names,
        "special": asdict(tagger.special),
        "row_length": tagger.row_length,
    }
