"""The models that are timed. Whatever has to be trained or exported is kept for the next time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nerkit
from nerkit.atomic import replacing
from nerkit.deployment.export.exporting import export_model
from nerkit.models.saving import load_pipeline, saved_config
from nerkit.prediction.jobs.journal import job_key, model_digest
from nerkit.sources.locating import find_model
from speed.sentences import genia

VARIANTS = {"BR": "br", "S2F": "s2f", "hybrid": "hybrid", "auto with gaps": "gaps"}
_ALSO_IN_FLOAT32 = ("BR", "auto with gaps")
_STANDALONE = ("spans", "gaps", "tagger")
_TRAINING_SENTENCES = {"train": 3000, "validation": 400}


def models(encoder: str, given: Mapping[str, Path], work: Path) -> dict[str, Path]:
    """The model folders by name: each in torch, and then its exports, standalone where they can be."""
    runs = {name: given.get(name) or short_run(variant, encoder, work) for name, variant in VARIANTS.items()}
    folders = {}
    for name, run in {**runs, **given}.items():
        folders[name] = model = find_model(run)
        standalone = saved_config(model)["model"]["decoder"]["type"] in _STANDALONE
        kind = "standalone" if standalone else "encoder in"
        if name in _ALSO_IN_FLOAT32:
            folders[f"{name}, {kind} float32"] = _exported(model, work, int8=False, standalone=standalone)
        folders[f"{name}, {kind} int8"] = _exported(model, work, int8=True, standalone=standalone)
    return folders


def encoder_of(run: Path, work: Path) -> str:
    """Save the fine-tuned encoder of a run as a Hugging Face folder, and give its path."""
    model = find_model(run)
    folder = work / "encoders" / model_digest(model)[:16]
    if not folder.exists():
        embedder: Any = load_pipeline(model).model.embedders[0]
        with replacing(folder) as draft:
            embedder.encoder.save_pretrained(draft)
            embedder.tokenizer.save_pretrained(draft)
    return str(folder)


def short_run(variant: str, encoder: str, work: Path) -> Path:
    """Trained just enough to find about as many entities as there are."""
    folder = work / Path(encoder).name / variant
    if not (folder / "predictions").is_dir():
        # With no discontinuous entity to learn, a forest would follow no root, and so be too fast.
        data = {split: genia(split, count, variant != "br") for split, count in _TRAINING_SENTENCES.items()}
        variables = {"variant": variant, "encoder": encoder, **data}
        config = Path(__file__).with_name("short_run.jsonnet")
        nerkit.train(config, folder, variables=variables, device="cpu", force=True)
    return folder


def _exported(model: Path, work: Path, *, int8: bool, standalone: bool) -> Path:
    folder = work / "exports" / job_key(model, int8, standalone)[:16]
    if not folder.exists():
        export_model(model, folder, [], int8=int8, standalone=standalone)
    return folder
