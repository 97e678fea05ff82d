"""Exporting a model, and checking the result against it before it is kept."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from torch import nn

from nerkit.data.document import Document
from nerkit.decision.decision import Decision
from nerkit.deployment.export.graphs import Example, graph_error, write_graph
from nerkit.deployment.export.standalone import refuse_untraceable, write_standalone
from nerkit.errors import NerkitError, import_extra
from nerkit.metrics.scoring import score_documents
from nerkit.models.card import exported_card
from nerkit.models.folder import ModelFolder
from nerkit.models.saving import Pipeline, load_pipeline, save_pipeline
from nerkit.models.unfinished import reading_one_epoch, warn_if_unfinished
from nerkit.modules.layers.onnx_runtime import import_runtime
from nerkit.modules.token_embedders.onnx_graph import GRAPH_FILE, OnnxGraph
from nerkit.outputs import creating
from nerkit.prediction.loading import load
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import counted
from nerkit.sources.locating import find_folder
from nerkit.sources.network.source import NetworkSource
from nerkit.sources.opening import require
from nerkit.stages.saving import inherit_stages, open_stages

logger = logging.getLogger(__name__)

_MAX_STATE_ERROR = {"fp32": 1e-3, "int8": 0.5}
_DEFAULT_TOLERANCE = {"fp32": 0.005, "int8": 0.05}
_NOTABLE_LOSS = 0.01
# With fewer of either, a loss of a point of F1 can pass unseen.
_ENOUGH_DOCUMENTS = 20
_ENOUGH_ENTITIES = 300


def export_model(
    folder: Path,
    output: Path,
    documents: Sequence[Document],
    *,
    int8: bool,
    tolerance: float | None = None,
    standalone: bool = False,
    force: bool = False,
) -> dict[str, Any]:
    """What `nerkit.export` does once it has its documents. With none, only the states are compared."""
    original = find_folder(folder)
    # First, so that nobody installs the extra only to be refused.
    require(original, "exported")
    import_runtime()
    for module in ("onnx", "onnxscript"):
        import_extra(module, "onnx")
    precision = "int8" if int8 else "fp32"
    if tolerance is None:
        tolerance = _DEFAULT_TOLERANCE[precision]
    warn_if_unfinished(original)
    with reading_one_epoch(original):
        open_stages(original)  # So that a missing plugin is reported before the slow work.
        pipeline = load_pipeline(folder)
        decision = Decision.load(original)
        training_data = original.training_data()
        card = original.read_card()
    if standalone:
        refuse_untraceable(pipeline)
    if int8:
        decision = decision.accepting_nothing("in int8, where scores move")
    if not documents:
        logger.warning(
            "Only the encoder's states are compared. To compare entities too, give the option 'data'."
        )
    by_original = _predict(Predictor(NetworkSource(pipeline), decision), documents, "original")

    with creating(output, force, folder=True) as draft:
        write = write_standalone if standalone else _write_encoders
        state_error = write(pipeline, decision, draft, precision)
        _check_state_error(state_error, precision)
        report = {"precision": precision, "state_error": state_error}
        inherit_stages(ModelFolder(draft), [original])
        # Loaded anew, so that what is checked is what users will get.
        by_export = _predict(load(draft), documents, "export")
        if documents:
            report |= _compare_entities(documents, by_original, by_export, tolerance)
        if training_data:
            ModelFolder(draft).record_training_data(training_data)
        if card is not None:
            ModelFolder(draft).card.write_text(exported_card(card, precision, decision), "utf-8")
    report["warnings"] = _doubts(report)
    return report


def _write_encoders(pipeline: Pipeline, decision: Decision, output: Path, precision: str) -> float:
    """Write a model whose encoders are graphs, and return their greatest error."""
    exportable = {
        embedder: offered
        for embedder in pipeline.model.embedders
        if (offered := embedder.exportable_encoder())
    }
    if not exportable:
        raise NerkitError(
            "The model has no transformer, nor another embedder that defines exportable_encoder, so there "
            "is nothing to export. Use it as it is, or add --standalone."
        )
    # Beside the output, since the system's temporary folder is often too small for an encoder.
    with TemporaryDirectory(prefix=output.name, dir=output.parent) as scratch:
        errors = []
        for number, (embedder, (encoder, examples)) in enumerate(exportable.items()):
            logger.info("Exporting the encoder of the %s.", type(embedder).__name__)
            graph_folder = Path(scratch, str(number))
            graph_folder.mkdir()
            write_graph(encoder.eval(), examples, graph_folder / GRAPH_FILE, int8=precision == "int8")
            graph, error = _open_and_check(graph_folder, encoder, examples)
            embedder.use_exported_encoder(graph)
            errors.append(error)
        export_record = {"export": {"runtime": "onnx", "precision": precision}}
        save_pipeline(pipeline, output, decision.to_json() | export_record)
    return max(errors)


def _open_and_check(
    graph_folder: Path, encoder: nn.Module, examples: Sequence[Example]
) -> tuple[OnnxGraph, float]:
    """Open a graph and give its error against the encoder."""
    try:
        graph = OnnxGraph(graph_folder)
        error = graph_error(encoder, graph, examples)
    except Exception as failure:  # ONNX Runtime's errors have no other base in common.
        raise NerkitError(
            f"ONNX Runtime cannot run the exported encoder on every shape of input ({failure!s:.200}), so "
            "nothing was written. Use the model as it is."
        ) from failure
    return graph, error


def _check_state_error(error: float, precision: str) -> None:
    limit = _MAX_STATE_ERROR[precision]
    if error > limit:
        remedy = "Leave out --int8." if precision == "int8" else "Use the model as it is."
        raise NerkitError(
            f"The exported encoder's states are off by {error:.2%}, and the limit is {limit:.1%}, so nothing "
            f"was written. {remedy}"
        )


def _predict(predictor: Predictor, documents: Sequence[Document], name: str) -> list[Document]:
    return list(predictor.pipe(counted(documents, f"Predicting with the {name}")))


def _doubts(report: dict[str, Any]) -> list[str]:
    """What a user should know before trusting an export that has passed its checks."""
    doubts = []
    f1 = report.get("f1")
    if f1 and f1["original"] - f1["export"] > _NOTABLE_LOSS:
        remedy = " An export in fp32 loses none." if report["precision"] == "int8" else ""
        doubts.append(f"The export loses {100 * (f1['original'] - f1['export']):.1f} points of F1.{remedy}")
    counts = report.get("entities")
    if counts and (report["documents"] < _ENOUGH_DOCUMENTS or counts["original"] < _ENOUGH_ENTITIES):
        doubts.append(
            f"The export was checked on only {report['documents']:,} document(s) with {counts['original']:,} "
            "entities, which is too few to show a small loss. Give it more with its option 'data'."
        )
    return doubts


def _compare_entities(
    documents: Sequence[Document], by_original: list[Document], by_export: list[Document], tolerance: float
) -> dict[str, Any]:
    """Report how far the two models agree, and their F1 if the documents have gold."""
    counts = _score(by_original, by_export)
    original_count = counts["gold"]
    export_count = counts["predicted"]
    shared_count = counts["correct"]
    if original_count + export_count == 0:
        logger.warning("Neither model finds an entity in the data, so their agreement is unknown.")
        return {}
    total = original_count + export_count
    disagreement = (total - 2 * shared_count) / total
    if disagreement > tolerance:
        raise NerkitError(
            f"The original finds {original_count:,} entities, the export {export_count:,}, and they share "
            f"{shared_count:,}. That is a disagreement of {disagreement:.4f}, past the tolerance of "
            f"{tolerance}, so nothing was written. Raise --tolerance to accept it."
        )
    report = {
        "documents": len(documents),
        "entities": {"original": original_count, "export": export_count, "shared": shared_count},
        "agreement": 1 - disagreement,
    }
    if all(document.entities is not None for document in documents):
        report["f1"] = {
            "original": _score(documents, by_original)["f1"],
            "export": _score(documents, by_export)["f1"],
        }
    return report


def _score(gold: Iterable[Document], predicted: Iterable[Document]) -> dict[str, Any]:
    return score_documents(zip(gold, predicted, strict=True), [])
