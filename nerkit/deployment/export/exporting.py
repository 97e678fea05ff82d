"""Exporting a model, and checking the result against it before it is kept."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from nerkit.data.document import Document
from nerkit.deployment.export.exporter import OnnxExporter, Origin
from nerkit.errors import NerkitError, import_extra
from nerkit.metrics.scoring import score_documents
from nerkit.models.folder import ModelFolder
from nerkit.models.unfinished import reading_one_epoch, warn_if_unfinished
from nerkit.modules.layers.onnx_runtime import import_runtime
from nerkit.outputs import creating
from nerkit.prediction.loading import load
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import counted
from nerkit.sources.base import Runtime
from nerkit.sources.locating import find_folder
from nerkit.sources.opening import open_source, require
from nerkit.stages.saving import inherit_stages, open_stages

logger = logging.getLogger(__name__)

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
    encoder_only: bool = False,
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
    exporter = OnnxExporter(precision, standalone, encoder_only)
    warn_if_unfinished(original)
    with reading_one_epoch(original):
        # The stages come first, so that a missing plugin is reported before the slow work.
        stage_obstacles = _stage_obstacles(original)
        source = open_source(original, Runtime("cpu"))
        decision = source.saved_decision(original)
        origin = Origin.of(original)
    obstacles = source.export_obstacles(exporter)
    if not source.can_be_exported:
        raise _nothing_to_export(obstacles, encoder_only)
    if standalone and (obstacles or stage_obstacles):
        raise NerkitError(_not_standalone(obstacles, stage_obstacles))
    if int8:
        decision = decision.accepting_nothing("in int8, where scores move")
    if not documents:
        logger.warning("Only the states are compared. To compare entities too, give the option 'data'.")
    by_original = _predict(Predictor(source, decision), documents, "original")

    with creating(output, force, folder=True) as draft:
        exported = source.export(original, decision, ModelFolder(draft), exporter)
        del source  # It is used up, and the export is about to need as much memory again.
        if exported.state_error is None:
            raise _nothing_to_export(exported.reasons, encoder_only)
        if encoder_only and exported.form == "standalone":
            logger.warning("The model has no encoder-only form, so all of it is exported.")
        if stage_obstacles:
            form = "partial" if exported.form == "standalone" else exported.form
            exported = exported._replace(form=form, reasons=exported.reasons + stage_obstacles)
        inherit_stages(ModelFolder(draft), [original])
        exporter.write_origin(origin, decision, exported, ModelFolder(draft))
        report = {
            **exported._asdict(),
            "precision": precision,
            "plugins": ModelFolder(draft).manifest["plugins"],
        }
        # Loaded anew, so that what is checked is what users will get.
        by_export = _predict(load(draft, device="cpu"), documents, "export")
        if documents:
            report |= _compare_entities(documents, by_original, by_export, tolerance)
    report["warnings"] = _doubts(report)
    return report


def _stage_obstacles(folder: ModelFolder) -> list[str]:
    """A sentence for each stage that does not run in the install without torch."""
    stages = open_stages(folder)
    return [
        f"The stage '{name}' needs {stage.further_needs}."
        for name, stage in zip(folder.stage_names(), stages, strict=True)
        if stage.further_needs
    ]


def _not_standalone(of_source: list[str], of_stages: list[str]) -> str:
    """Why ``--standalone`` is refused, and the ways on."""
    sentences = [*of_source, *of_stages, "Leave out --standalone, to export as much as can be."]
    # A student inherits its teacher's stages, so it is no way around one of those.
    if not of_stages:
        sentences.append("Or teach a student: nerkit train distill --var teacher=MODEL --var text=PATH")
    return " ".join(sentences)


def _nothing_to_export(reasons: list[str], encoder_only: bool) -> NerkitError:
    causes = " ".join(reasons) or "All of it runs without torch already."
    advice = "Leave out --encoder-only, or use" if encoder_only else "Use"
    return NerkitError(f"No part of the model can be exported. {causes} {advice} the model as it is.")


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
