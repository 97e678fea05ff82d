"""The tools with which a source writes its export, and the choice of a network's form."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from torch import nn

from nerkit.atomic import delete, writing
from nerkit.cores import thread_count
from nerkit.data.io.hub import first_line
from nerkit.decision.decision import Decision
from nerkit.deployment.export.encoders import write_encoders
from nerkit.deployment.export.graphs import Example, relative_error, running_graph, write_graph
from nerkit.deployment.export.quantizing import quantize_tables
from nerkit.deployment.export.standalone import obstacles_in, write_standalone
from nerkit.errors import NerkitError
from nerkit.models.card import exported_card
from nerkit.models.folder import ModelFolder
from nerkit.models.saving import Pipeline, load_pipeline
from nerkit.models.unfinished import reading_one_epoch
from nerkit.modules.layers.onnx_runtime import Graph
from nerkit.sources.base import Source
from nerkit.sources.exporting import Exported

logger = logging.getLogger(__name__)

_MAX_STATE_ERROR = {"fp32": 1e-3, "int8": 0.5}
_NO_ENCODER = "The network has no transformer, nor another embedder that defines exportable_encoder."


class Origin(NamedTuple):
    """What a model's folder tells of how it was made."""

    card: str | None
    training_data: list[str]

    @classmethod
    def of(cls, folder: ModelFolder) -> Self:
        return cls(folder.read_card(), folder.training_data())


@dataclass(frozen=True)
class OnnxExporter:
    """The `nerkit.sources.exporting.Exporter`, whose docstrings say what each method does.

    Attributes:
        precision: ``fp32`` or ``int8``.
        standalone: Whether to fail where a network cannot be traced whole.
        encoder_only: Whether to export only the encoders, even where it can.
    """

    precision: str
    standalone: bool = False
    encoder_only: bool = False

    @property
    def int8(self) -> bool:
        return self.precision == "int8"

    @property
    def record(self) -> dict[str, Any]:
        return {"export": {"runtime": "onnx", "precision": self.precision}}

    def write_member(
        self, source: Source, original: ModelFolder, decision: Decision, output: ModelFolder
    ) -> Exported:
        if self.int8 and decision.promise:
            # With no warning, since an ensemble does not pass its members' promises on.
            decision = replace(decision, promise=replace(decision.promise, thresholds={}))
        output.path.parent.mkdir(exist_ok=True)
        if source.can_be_exported:
            exported = source.export(original, decision, output, self)
        else:
            reasons = source.export_obstacles(self)
            exported = Exported("partial" if reasons else "standalone", reasons, None)
        if exported.state_error is None:
            delete(output.path)
            original.copy_to(output.path)
        else:
            self.write_origin(Origin.of(original), decision, exported, output)
        return exported

    def write_origin(
        self, origin: Origin, decision: Decision, exported: Exported, output: ModelFolder
    ) -> None:
        """Give an export the card and the record of training data that its model had."""
        if origin.training_data:
            output.record_training_data(origin.training_data)
        if origin.card is not None:
            card = exported_card(origin.card, self.precision, decision, exported.form == "standalone")
            output.card.write_text(card, "utf-8")

    def network_obstacles(self, pipeline: Pipeline) -> list[str]:
        return ["Only the encoder was asked for."] if self.encoder_only else obstacles_in(pipeline)

    def write_network(
        self, pipeline: Pipeline, original: ModelFolder, decision: Decision, output: ModelFolder
    ) -> Exported:
        reasons = self.network_obstacles(pipeline)
        if not reasons:
            try:
                return Exported("standalone", [], self._write_whole(pipeline, decision, output.path))
            except _TraceError as failure:
                if self.standalone:
                    advice = "Leave out --standalone, to export only the encoder."
                    raise NerkitError(f"{failure} Nothing was written. {advice}") from failure
                reasons = [str(failure)]
            logger.info("%s Trying its encoder alone.", reasons[0])
            delete(output.path)
            # Tracing has changed the network in place.
            with reading_one_epoch(original):
                pipeline = load_pipeline(original.path)
        error = write_encoders(pipeline, decision.to_json() | self.record, output.path, self.int8)
        if error is None:
            return Exported("partial", [*reasons, _NO_ENCODER], None)
        self._refuse_large_error(error)
        return Exported("encoder-only", reasons, error)

    def _write_whole(self, pipeline: Pipeline, decision: Decision, output: Path) -> float:
        """Write a standalone network and return its error, or raise a `_TraceError`."""
        try:
            with writing(output):
                error = write_standalone(pipeline, decision, output, self.precision)
        except (OSError, MemoryError):
            raise  # A full disk says nothing about the network.
        except Exception as failure:  # Tracing runs plugins' code, which may raise anything.
            raise _TraceError(f"The whole network could not be traced ({_cause(failure)}).") from failure
        if fault := self._fault(error):
            raise _TraceError(f"Traced whole, the network's {fault}.")
        return error

    def write_module(self, module: nn.Module, examples: Sequence[Example], path: Path) -> float:
        with torch.no_grad():
            expected = [module(**example) for example in examples]
        if self.int8:
            quantize_tables(module)
        write_graph(module, examples, path, self.int8)
        with running_graph():
            graph = Graph(path, thread_count())
            found = [graph(**{name: own.numpy() for name, own in example.items()}) for example in examples]
        error = max(
            relative_error(tensor.flatten(1), torch.from_numpy(by_graph[name]).flatten(1))
            for by_module, by_graph in zip(expected, found, strict=True)
            for name, tensor in by_module.items()
        )
        self._refuse_large_error(error)
        return error

    def _fault(self, error: float) -> str | None:
        """The end of a sentence that says how large a graph's error is, if it is too large."""
        limit = _MAX_STATE_ERROR[self.precision]
        return f"states are off by {error:.2%}, and the limit is {limit:.1%}" if error > limit else None

    def _refuse_large_error(self, error: float) -> None:
        if fault := self._fault(error):
            remedy = "Leave out --int8." if self.int8 else "Use the model as it is."
            raise NerkitError(f"The export's {fault}, so nothing was written. {remedy}")


class _TraceError(Exception):
    """A network that claims to be traceable gave no graph, or a wrong one. The message is one sentence."""


def _cause(error: BaseException) -> str:
    """What first went wrong, without the advice of the errors that wrap it."""
    while error.__cause__:
        error = error.__cause__
    return f"{first_line(error):.200}"
