"""The models that are timed. Whatever has to be trained or exported is kept for the next time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nerkit
from nerkit.atomic import replacing
from nerkit.deployment.export.exporting import export_model
from nerkit.deployment.export.graphs import write_graph
from nerkit.models.saving import load_pipeline
from nerkit.modules.token_embedders.onnx_graph import GRAPH_FILE
from nerkit.modules.token_embedders.transformer.embedder import TransformerEmbedder
from nerkit.prediction.jobs.journal import job_key, model_digest
from nerkit.sources.locating import find_model
from speed.sentences import genia

VARIANTS = {"BR": "br", "S2F": "s2f", "hybrid": "hybrid", "auto with gaps": "gaps"}
_ALSO_IN_FLOAT32 = ("BR", "auto with gaps")
_TRAINING_SENTENCES = {"train": 3000, "validation": 400}


def models(runs: Mapping[str, Path], work: Path) -> dict[str, Path]:
    """The model folders by name: each in torch, and then its exports."""
    folders = {}
    for name, run in runs.items():
        folders[name] = model = find_model(run)
        if name in _ALSO_IN_FLOAT32:
            folders[f"{name}, float32"] = exported(model, work, int8=False)
        folders[f"{name}, int8"] = exported(model, work, int8=True)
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


def exported(model: Path, work: Path, *, int8: bool) -> Path:
    folder = work / "exports" / job_key(model, int8)[:16]
    if not folder.exists():
        export_model(model, folder, [], int8=int8, standalone=True)
    return folder


def encoder_in_int8(encoder: str, work: Path) -> Path:
    """The graph of an encoder by itself."""
    folder = work / "encoders" / f"{Path(encoder).name}-int8"
    if not folder.exists():
        offered = TransformerEmbedder(encoder).eval().exportable_encoder()
        assert offered is not None
        with replacing(folder) as draft:
            draft.mkdir()
            write_graph(*offered, draft / GRAPH_FILE, int8=True)
    return folder / GRAPH_FILE
