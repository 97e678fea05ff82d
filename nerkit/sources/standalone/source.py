"""A standalone export as a source of candidates.

``network.py`` runs its main graph on a batch, and an `ExportedDecoder` reads candidates off the outputs.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from overrides import override

from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.data.entity_meta import Attributes
from nerkit.features.attributes import AttributeCoder
from nerkit.features.batch import Batcher, Batches
from nerkit.models.folder import ModelFolder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.exported import Arrays, ExportedDecoder
from nerkit.modules.layers.onnx_runtime import Graph
from nerkit.sources.base import Runtime, Source
from nerkit.sources.pausing import pause
from nerkit.sources.sentences.source import SentenceSource
from nerkit.sources.standalone.featurizers import open_featurizer
from nerkit.sources.standalone.network import Network
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence, TokenEntity

ATTRIBUTES_FILE = "attributes.onnx"
FEATURIZERS_FILE = "featurizers.json"


@Source.register("standalone")
class StandaloneSource(SentenceSource):
    """A whole network as ONNX graphs, which ``nerkit export`` made."""

    provided = ("folder",)
    noun = "a standalone export"
    advice = "Use the model that it was made from."
    is_export = True

    def __init__(self, folder: ModelFolder) -> None:
        folder.verify()
        preprocessor = folder.checked(Preprocessor, "preprocessor")
        with folder.reading():
            manifest = _in_format_5(folder.manifest)
            self.labels: list[str] = manifest["source"]["labels"]
            self.finds_discontinuous = manifest["source"]["finds_discontinuous"]
            self.finds_overlapping = manifest["source"]["finds_overlapping"]
            self.preprocessor = build(Preprocessor, preprocessor, saved=folder.pos_tagger)
            descriptions = json.loads((folder.path / FEATURIZERS_FILE).read_text(encoding="utf-8"))
            if self.preprocessor.tagger is None and any(own["type"] == "tags" for own in descriptions):
                raise FileNotFoundError("its folder pos_tagger is missing")
            featurizers = [
                open_featurizer(description, folder.embedders / str(number))
                for number, description in enumerate(descriptions)
            ]
            self.batcher = Batcher(featurizers, self.labels)
            self.network = Network(folder, len(featurizers))
            threads = self.network.threads
            with folder.needing_plugins():
                decoder = check(ExportedDecoder, manifest["exported_decoder"], "Its decoder")
            self._decoder = build(
                ExportedDecoder,
                decoder,
                labels=self.labels,
                open_graph=lambda name: Graph(further_graph_file(folder, name), threads),
            )
            if classes := manifest.get("attributes"):
                self._coder = AttributeCoder(classes, self.labels)
                self.attribute_names = self._coder.names
                self._head = Graph(folder.path / ATTRIBUTES_FILE, threads)

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> Source:
        return cls(folder)

    @override
    def decode(self, sentences: Sequence[Sentence], floor: float, trace: bool) -> list[Decoded]:
        results: dict[int, Decoded] = {}
        for numbers, outputs in self._run_in_batches(sentences, floor):
            decoded = self._decoder.decode(outputs, floor, trace)
            if self.attribute_names:
                found = self._attributes(outputs, [own.entities for own in decoded])
                for own, attributes in zip(decoded, found, strict=True):
                    own.attributes = attributes
            results.update(zip(numbers, decoded, strict=True))
        return [results[number] for number in range(len(sentences))]

    @override
    def attributes_in(self, sentences: Sequence[Sentence]) -> list[dict[TokenEntity, Attributes]]:
        results: dict[int, dict[TokenEntity, Attributes]] = {}
        # The graph holds the decoder too. At this floor, it lists next to nothing.
        for numbers, outputs in self._run_in_batches(sentences, floor=1.0):
            found = self._attributes(outputs, [sentences[number].entities for number in numbers])
            results.update(zip(numbers, found, strict=True))
        return [results[number] for number in range(len(sentences))]

    def _run_in_batches(
        self, sentences: Sequence[Sentence], floor: float
    ) -> Iterator[tuple[list[int], Arrays]]:
        """The numbers of each batch's sentences, and the network's outputs for those."""
        prepared = Batches(self.batcher, sentences)
        for numbers in self.network.batches(sentences, prepared.sizes):
            pause()
            yield numbers, self.network(prepared.cut(numbers), floor)

    def _attributes(
        self, outputs: Arrays, entities: Sequence[Sequence[TokenEntity]]
    ) -> list[dict[TokenEntity, Attributes]]:
        word_vectors, mask = outputs["word_vectors"], outputs["mask"]

        def run(sentences: np.ndarray, arrays: dict[str, np.ndarray]) -> np.ndarray:
            return self._head(word_vectors=word_vectors[sentences], mask=mask[sentences], **arrays)["logits"]

        return self._coder.predict(run, entities, words=mask.shape[1])


def further_graph_file(folder: ModelFolder, name: str) -> Path:
    """Where one of the decoder's `Decoder.further_graphs` lies."""
    return folder.path / f"{name}.onnx"


def _in_format_5(manifest: dict[str, Any]) -> dict[str, Any]:
    """Earlier formats held only ``spans``, ``gaps`` or ``tagger``, as a name and caps under ``source``."""
    if "exported_decoder" in manifest:
        return manifest
    source = manifest["source"]
    name = source["decoder"]
    finds = {"finds_discontinuous": name == "gaps", "finds_overlapping": name != "tagger"}
    return manifest | {"source": source | finds, "exported_decoder": {"type": name, **source["caps"]}}
