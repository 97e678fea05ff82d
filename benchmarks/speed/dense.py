"""The models that are timed on Chia, whose short lines are dense with entities of many labels."""

from collections.abc import Mapping
from pathlib import Path

import nerkit
from nerkit.atomic import replacing
from nerkit.config.building import build
from nerkit.decision.decision import Decision
from nerkit.models.folder import ModelFolder
from nerkit.models.saving import load_pipeline, save_pipeline
from nerkit.prediction.jobs.journal import model_digest
from nerkit.sources.locating import find_model
from nerkit.text.preprocessor import Preprocessor
from nerkit_readers.corpora.craft import Craft
from speed.runs import exported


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
    folders[f"{first} in int8 with attributes and a linker"] = _linked(folders[f"{first}, int8"], work)
    return folders


def _without_attributes(model: Path, work: Path) -> Path:
    folder = work / "without_attributes" / model_digest(model)[:16]
    if not folder.exists():
        pipeline = load_pipeline(model)
        pipeline.model.attribute_head = None
        save_pipeline(pipeline, folder, Decision.load(ModelFolder(model)).to_json())
    return folder


def _linked(model: Path, work: Path) -> Path:
    """Chia has no concepts, so every entity is linked to CRAFT's anatomy ontology, just to be timed."""
    folder = work / "linked" / model_digest(model)[:16]
    if not folder.exists():
        variables = {"model": str(model), "terminology": str(Craft().folder / "UBERON.obo.zip")}
        with replacing(folder) as draft:
            nerkit.build("link", draft, variables=variables)
    return folder
