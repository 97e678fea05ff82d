"""The models that are timed on Chia, whose short lines are dense with entities of many labels."""

from collections.abc import Mapping
from pathlib import Path

import nerkit
from nerkit.config.building import build
from nerkit.decision.decision import Decision
from nerkit.models.folder import ModelFolder
from nerkit.models.saving import load_pipeline, save_pipeline
from nerkit.prediction.jobs.journal import job_key, model_digest
from nerkit.sources.locating import find_model
from nerkit.text.preprocessor import Preprocessor
from nerkit_readers.corpora.craft import Craft
from speed.runs import exported

# The labels of things that a terminology lists. The others are values, times, qualifiers and the like.
_CONCEPT_LABELS = ["Condition", "Device", "Drug", "Measurement", "Observation", "Procedure"]


def sentences_in(documents: list[nerkit.Document]) -> list[str]:
    """What the bare encoder reads: the sentences that a model divides the documents into."""
    by_document = zip(documents, build(Preprocessor, {}).sentences_of(documents), strict=True)
    return [
        document.text[slice(*sentence.characters((0, len(sentence))))]
        for document, sentences in by_document
        for sentence in sentences
    ]


def models(runs: Mapping[str, Path], work: Path) -> dict[str, Path]:
    """Each run in torch and in int8. The first is also timed without its attributes, and with a linker."""
    folders = {}
    for name, run in runs.items():
        folders[name] = find_model(run)
        folders[f"{name}, int8"] = exported(folders[name], work, int8=True)
    first = next(iter(runs))
    bare = _without_attributes(folders[first], work)
    folders[f"{first} in int8 without attributes"] = exported(bare, work, int8=True)
    in_int8 = folders[f"{first}, int8"]
    folders[f"{first} in int8, linking six labels"] = _linked(in_int8, _CONCEPT_LABELS, work)
    folders[f"{first} in int8, linking every label"] = _linked(in_int8, None, work)
    return folders


def _without_attributes(model: Path, work: Path) -> Path:
    folder = work / "without_attributes" / model_digest(model)[:16]
    if not folder.exists():
        pipeline = load_pipeline(model)
        pipeline.model.attribute_head = None
        save_pipeline(pipeline, folder, Decision.load(ModelFolder(model)).to_json())
    return folder


def _linked(model: Path, labels: list[str] | None, work: Path) -> Path:
    """Chia has no concepts, so its entities are linked to CRAFT's anatomy ontology, just to be timed."""
    folder = work / "linked" / job_key(model, labels)[:16]
    if not folder.exists():
        variables = {"model": str(model), "terminology": str(Craft().folder / "UBERON.obo.zip")}
        nerkit.build("link", folder, variables=variables, overrides={"stages.0.labels": labels})
    return folder
