"""A model that exists already, as the source of a new one."""

from collections.abc import Iterator, Sequence
from typing import Any

from overrides import override

from nerkit.data.document import Document
from nerkit.data.entity_meta import Attributes
from nerkit.decision.candidates import Candidates
from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.models.unfinished import reading_one_epoch
from nerkit.sources.base import Runtime, Source
from nerkit.sources.cost import Cost
from nerkit.sources.locating import find_folder
from nerkit.sources.opening import open_source


@Source.register("model")
class SavedModel(Source):
    """A copy of a model of any kind, with its decision and its stages, to add stages to.

    Args:
        path: A run folder, a model folder or a name on the Hugging Face Hub.
    """

    def __init__(self, path: str, runtime: Runtime) -> None:
        self._folder = find_folder(path)
        with reading_one_epoch(self._folder):
            self._source = open_source(self._folder, runtime, as_one_of_several=True)
            self.own_decision = self._source.saved_decision(self._folder)
        self.parts = [self._folder]
        self.labels = self._source.labels
        self.attribute_names = self._source.attribute_names
        self.note = self._source.note

    @override
    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        return self._source.candidates(documents, floor, trace)

    @override
    def predict_attributes(self, documents: Sequence[Document]) -> Iterator[Sequence[Attributes | None]]:
        return self._source.predict_attributes(documents)

    @override
    def cost(self, documents: Sequence[Document]) -> Cost:
        return self._source.cost(documents)

    @override
    def write(self, folder: ModelFolder, config: dict[str, Any]) -> dict[str, Any]:
        # The copy is of the original's kind, so it can be exported or trained further if that can.
        with reading_one_epoch(self._folder):
            self._folder.copy_to(folder.path)
        return self._folder.manifest

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> Source:
        raise NerkitError(f"The model {folder.path} names another model as its source. Build it again.")
