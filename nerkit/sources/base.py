"""The seam between whatever finds candidates and the decision on them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

from nerkit.config import Component
from nerkit.config.building import build
from nerkit.data.document import Document
from nerkit.data.entity_meta import Attributes
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.decision.decision import Decision
from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.models.parts import save_part
from nerkit.modules.selectors.base import Selector
from nerkit.sources.cost import Cost
from nerkit.sources.exporting import Exported, Exporter
from nerkit.sources.pausing import pause

_OWN_FILES = "source"


@dataclass(frozen=True)
class Runtime:
    """Where and how to run a model, as `nerkit.load` is told."""

    device: str | None = None
    precision: str | None = None
    compile: bool = False


class Source(Component):
    """Finds scored candidates in documents. With a decision on them, any source is a whole model.

    Set ``labels``, and write `find`, or `candidates` to work on several documents at once. ``__init__`` may
    list ``saved``, the folder that `save` wrote (None until then); ``device``, as the user named it; and
    ``examples``, the documents of the config's ``data.train`` while it is first built, and otherwise None.
    An argument of type ``Path`` is left out of the model folder, so `save` what was read from it.

    Three attributes tell an ensemble what to make of its silence on a candidate: ``finds_discontinuous``
    and ``finds_overlapping``, by default false, and ``silence_is_evidence``, which is false for a list,
    since that says nothing of what it lacks. ``note`` is a sentence for the model's card.

    The export of an ensemble copies a member that it cannot export. ``further_needs`` names what that member
    needs beyond the install without torch. Set it to ``""`` if that is nothing, and the export is standalone.

    A source whose candidates have ``meta["attributes"]`` may list those in ``attribute_names``, and must then
    write `predict_attributes`, for the entities that it did not find itself.
    """

    kind = "source"
    provided: ClassVar[tuple[str, ...]] = ("saved", "device", "runtime", "examples")
    built_ins = {  # noqa: RUF012
        "ensemble": "nerkit.sources.ensemble.source",
        "exported_network": "nerkit.sources.network.source",
        "exported_token_classifier": "nerkit.sources.token_classifier.exported",
        "gliner": "nerkit.sources.gliner.source",
        "llm": "nerkit.sources.llm.source",
        "model": "nerkit.sources.saved_model",
        "network": "nerkit.sources.network.source",
        "standalone": "nerkit.sources.standalone.source",
        "terms": "nerkit.sources.terms.source",
        "token_classifier": "nerkit.sources.token_classifier.source",
    }

    labels: list[str]
    attribute_names: Sequence[str] = ()
    finds_discontinuous = False
    finds_overlapping = False
    silence_is_evidence = True
    note = ""
    further_needs = "whatever its plugin imports"
    _checks_candidates: ClassVar[bool] = True

    # What can be done with its folder. `opening` refuses the rest, in a message made of the first two.
    noun: ClassVar[str] = "made by a plugin"
    advice: ClassVar[str] = "To get a network from it, teach a student with 'nerkit train distill'."
    can_be: ClassVar[tuple[str, ...]] = ()  # Any of "trained further", "exported" and "compiled".
    is_export: ClassVar[bool] = False  # An export runs only on the CPU, in its own precision.
    was_trained: ClassVar[bool] = False  # If so, it may know the validation data by heart.

    # What `nerkit build` takes over from a source that is made of other things.
    parts: Sequence[ModelFolder] = ()  # Saved models, whose stages and selector it inherits.
    own_decision: Decision | None = None  # A decision that is kept, and not fitted anew.
    training_data: Sequence[str] = ()  # The fingerprints of annotated documents.

    def find(self, document: Document) -> Iterable[Candidate]:
        """The candidates in one document, whose own entities must not be read."""
        raise NotImplementedError

    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        """Find the candidates of each document, in order.

        Args:
            documents: A group that is small enough to hold in memory.
            floor: Candidates with a raw score under this may be left out.
            trace: Whether to record the working too.
        """
        for document in documents:
            pause()
            found = list(self.find(document))
            if self._checks_candidates:
                found = [checked_candidate(self, candidate, document) for candidate in found]
            yield Candidates(found, trace={} if trace else None)

    def predict_attributes(self, documents: Sequence[Document]) -> Iterator[Sequence[Attributes | None]]:
        """For each document, the attributes of each of its own entities, whose ``meta`` must not be read.

        None stands for an entity that it has no answer for.
        """
        raise NotImplementedError

    def cost(self, documents: Sequence[Document]) -> Cost:
        """What `candidates` would ask of a server for these documents. This must not contact it."""
        return Cost()

    def save(self, folder: Path) -> None:
        """Write what its config does not hold into this empty folder, as data and never as a pickle."""

    def write(self, folder: ModelFolder, config: dict[str, Any]) -> dict[str, Any]:
        """Put it in a new model folder, and return its keys of the manifest. By default this calls `save`."""
        return {"source": save_part(Source, self, config, folder.path / _OWN_FILES)}

    @classmethod
    def open(cls, folder: ModelFolder, runtime: Runtime) -> "Source":
        """Open what `write` wrote. By default this calls ``__init__`` with ``saved``."""
        config = folder.checked(Source, "source")
        folder.verify()
        with folder.reading():
            return build(Source, config, saved=folder.path / _OWN_FILES, device=runtime.device)

    @property
    def can_be_exported(self) -> bool:
        """Whether `export` has something to work on. An ensemble has not, if none of its members has."""
        return "exported" in self.can_be

    def export_obstacles(self, exporter: Exporter) -> list[str]:
        """Why its export, or its copy if it has none, would not be standalone. Nothing is traced to tell."""
        if self.can_be_exported or not self.further_needs:
            return []
        return [f"It is {self.noun}, which cannot be exported and needs {self.further_needs}."]

    def export(
        self, original: ModelFolder, decision: Decision, output: ModelFolder, exporter: Exporter
    ) -> Exported:
        """Write a model that runs on ONNX Runtime, with no stages or card. This uses the source up.

        Args:
            original: The folder that it was opened from, on the CPU and in float32.
            decision: The export's decision.
            output: The export's folder, which does not exist yet.
            exporter: Traces and checks graphs.
        """
        raise NotImplementedError

    def unfitted_decision(self, selector: Selector) -> Decision:
        """The decision for when there is no data to fit one to."""
        return Decision(selector)

    def saved_decision(self, folder: ModelFolder) -> Decision:
        """The decision of the folder that it was opened from."""
        return Decision.load(folder)


def checked_candidate(source: Source, candidate: Candidate, document: Document) -> Candidate:
    """The candidate with its fragments as tuples, or an error that says what the source got wrong."""
    try:
        label, fragments, score, meta = candidate
        fragments = tuple([(start, end) for start, end in fragments])
        edges = [0, *chain(*fragments), len(document.text)]
        if not fragments or edges != sorted(edges) or any(start == end for start, end in fragments):
            fault = "is empty, out of order or outside the text"
        elif label not in source.labels:
            fault = "has a label that is not among its labels"
        elif not 0 <= score <= 1:
            fault = "has a score that is not from 0 to 1"
        else:
            return Candidate(label, fragments, score, meta)
    except (TypeError, ValueError):
        fault = "is not written as Candidate(label, [(start, end), ...], score)"
    raise NerkitError(f"The source {type(source).__name__} gave {candidate!r:.200}, which {fault}.")


class MadeElsewhere(Source):
    """A source that is opened from a folder, and that no config can make."""

    was_trained = True
    further_needs = ""  # A subclass that runs in torch says so.

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterable[str]:
        yield f"a config cannot make {cls.noun}. To build on one, write {{type: 'model', path: FOLDER}}."
