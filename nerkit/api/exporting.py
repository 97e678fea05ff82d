"""Exporting a model for ONNX Runtime."""

import logging
from pathlib import Path
from typing import Any

from nerkit.advice import for_python
from nerkit.api.data import Data, StrPath, documents_of, files_of, path_of, reading_from
from nerkit.data.readers.opening import Reading, read_documents
from nerkit.errors import NerkitError
from nerkit.outputs import check_output
from nerkit.runs.folder import RunFolder
from nerkit.sources.locating import find_model

logger = logging.getLogger(__name__)


@for_python
def export(
    model: StrPath,
    output: StrPath,
    *,
    int8: bool = False,
    standalone: bool = False,
    encoder_only: bool = False,
    data: Data | None = None,
    tolerance: float | None = None,
    force: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """Write a copy of a model that runs on ONNX Runtime, and return what ``nerkit export --json`` prints.

    The copy is checked against the model. If a check fails, nothing is written. The report's ``form`` is
    ``standalone`` whenever it can be, and the copy then runs without torch. Otherwise it is ``encoder-only``
    or ``partial``, and ``reasons`` says why.

    Args:
        model: What `nerkit.load` takes.
        output: The new folder.
        int8: Whether to quantize the weights.
        standalone: Fail if the export cannot be standalone.
        encoder_only: Export only the encoders of each network, and leave the rest in torch.
        data: The path, documents or table on which the two must agree. By default, a run's validation data.
        tolerance: The greatest disagreement on entities to accept: 1 minus the F1 between the two models.
            By default 0.005, or 0.05 in int8.
        force: Replace ``output``, even if it has content.
        **reading: How to read the data: the keywords of `nerkit.read`, such as ``format``.
    """
    how = reading_from(**reading)
    if data is None and (how.options or how.labels != Reading().labels):
        raise NerkitError("A reader's options and labels say how to read --data. Give it, or leave them out.")
    if standalone and encoder_only:
        raise NerkitError("--standalone and --encoder-only each choose the form. Give only one of them.")
    if tolerance is not None and not 0 <= tolerance <= 1:
        raise NerkitError(f"--tolerance is a share from 0 to 1, and {tolerance} is not.")
    if (name := path_of(model)) is None:
        raise NerkitError("An export is made from a model's folder. Give its path, not a loaded model.")
    folder = find_model(name)
    target = Path(output).expanduser()
    check_output(target, force, folder=True, inputs=[folder, *files_of(data)])
    validation = RunFolder.around(folder).gold("validation")
    if data is not None:
        documents = list(documents_of(data, how, purpose=None))
    else:
        documents = list(read_documents(str(validation), "jsonl")) if validation.is_file() else []
    if not documents and tolerance is not None:
        raise NerkitError("--tolerance needs texts to compare the two models on. Give them with --data.")

    from nerkit.deployment.export.exporting import export_model

    report = export_model(
        folder,
        target,
        documents,
        int8=int8,
        tolerance=tolerance,
        standalone=standalone,
        encoder_only=encoder_only,
        force=force,
    )
    for warning in report["warnings"]:
        logger.warning("%s", warning)
    return report
