"""Fetching, opening and saving a GLiNER checkpoint, so that it runs no code and needs no other folder."""

import json
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers

from nerkit.atomic import write_json
from nerkit.data.io.hub import explain_hub_error
from nerkit.errors import NerkitError, import_extra
from nerkit.models.folder import writing_tensors
from nerkit.models.hub_configs import remove_paths_from_configs, without_paths
from nerkit.models.parts import HIDDEN
from nerkit.modules.layers.onnx_runtime import turn_off_telemetry
from nerkit.modules.token_embedders.transformer.pretrained import quiet_transformers
from nerkit.sources.locating import HUB_NAME

_CONFIG = "gliner_config.json"
_WEIGHTS = "model.safetensors"
# From the key that names an encoder to the key of its config, and the folder of its tokenizer.
_ENCODERS = {
    "model_name": ("encoder_config", "."),
    "labels_encoder": ("labels_encoder_config", "labels_tokenizer"),
}
# These mark the kinds that generate labels, find relations, read streams or have their labels built in.
_OTHER_KINDS = ("labels_decoder", "relations_layer", "decoder_config", "precomputed_prompts_mode")


def open_checkpoint(name: str, *, is_saved: bool = False) -> Any:
    """The package's model, on the CPU.

    Args:
        name: A folder, or a name on the Hugging Face Hub.
        is_saved: Whether `save_checkpoint` wrote the folder, in which case nothing outside it is read.
    """
    try:
        with quiet_transformers():
            package = _import_gliner()
            folder = Path(name) if is_saved else _find(name)
            settings = json.loads((folder / _CONFIG).read_bytes())
            if is_saved:
                _check_whole(folder, settings)
            _check_supported(settings)
            for config in _configs(folder, settings):
                _check_runs_no_code(config)
            return _load(package, folder, is_saved)
    except NerkitError:
        raise
    except Exception as error:  # The errors of gliner, transformers and the Hub have no other base in common.
        advice = (
            "Copy the whole model again, or build it again."
            if is_saved
            else f"Give --var name=MODEL, a folder or a repository that has a {_CONFIG} and its weights."
        )
        cause = " ".join(str(error).split())[:300].rstrip(".")
        reason = explain_hub_error(error) or f"{type(error).__name__}: {cause}.\n{advice}"
        raise NerkitError(f"The GLiNER model {name} cannot be opened. {reason}") from error


def save_checkpoint(model: Any, folder: Path) -> None:
    """Write the weights, the tokenizers and one config, which holds those of the encoders too."""
    with writing_tensors(folder / _WEIGHTS):
        model.save_pretrained(folder, safe_serialization=True)
    remove_paths_from_configs(folder)
    settings = without_paths(json.loads((folder / _CONFIG).read_bytes()))
    settings |= {key: HIDDEN for key in _ENCODERS if settings.get(key)}
    # The config also holds the arguments of its training, and paths are among those under any name.
    kept = {
        key: value
        for key, value in settings.items()
        if key.endswith("_token") or not (isinstance(value, str) and re.search(r"[/\\]", value))
    }
    write_json(folder / _CONFIG, kept)


def _import_gliner() -> Any:
    turn_off_telemetry()  # The package imports ONNX Runtime, if that is installed.
    package = import_extra("gliner", "gliner")
    # Under a transformers that it was not made for, gliner has been known to run and give wrong scores.
    caps = [need for need in metadata.requires("gliner") or () if re.match(r"transformers[<>=]", need)]
    try:
        for need in ("gliner>=0.2.29", *caps):
            transformers.utils.versions.require_version(need)
    except ImportError as error:
        raise NerkitError(
            f"This needs the 'gliner' extra ({error}). In nerkit's folder, run: pip install \".[gliner]\""
        ) from error
    return package


def _find(name: str) -> Path:
    """The checkpoint's folder. From the Hub, only one of its several files of weights is fetched."""
    if (path := Path(name).expanduser()).exists():
        return path
    on_hub = HUB_NAME.fullmatch(name)
    # A mistyped local path should not be sent to the Hub.
    if on_hub is None or Path(on_hub["owner"]).is_dir():
        raise FileNotFoundError("there is no such folder")

    def fetch(*patterns: str) -> Path:
        repository, revision = on_hub["repository"], on_hub["revision"]
        return Path(
            huggingface_hub.snapshot_download(repository, revision=revision, allow_patterns=list(patterns))
        )

    folder = fetch("*.json", "*.txt", "*.model")
    if (folder / _CONFIG).is_file() and not (fetch(_WEIGHTS) / _WEIGHTS).is_file():
        fetch("pytorch_model.bin")  # The package reads it with torch's weights_only.
    return folder


def _check_whole(folder: Path, settings: dict[str, Any]) -> None:
    """Whatever the folder lacks, the package would take from a pickle, another folder or the Hub."""
    files = [_WEIGHTS]
    for key, (config, tokenizer) in _ENCODERS.items():
        if key == "model_name" or settings.get(key) is not None:
            if settings.get(key) != HIDDEN or not settings.get(config):
                raise ValueError(f"its {_CONFIG} names an encoder elsewhere, under {key}")
            files += [f"{tokenizer}/tokenizer_config.json", f"{tokenizer}/tokenizer.json"]
    for file in files:
        if not (folder / file).is_file():
            raise FileNotFoundError(f"its file {Path(file)} is missing")


def _check_supported(settings: dict[str, Any]) -> None:
    for key in _OTHER_KINDS:
        if settings.get(key) not in (None, False):
            raise ValueError(f"it has {key}, and nerkit runs only the plain uni-encoders and bi-encoders")
    # The other splitters import libraries of their own, and some download models.
    if (splitter := settings.get("words_splitter_type", "whitespace")) != "whitespace":
        raise ValueError(f"it splits words with {splitter!r}, and nerkit runs only the splitter 'whitespace'")


def _configs(folder: Path, settings: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Every config that the package hands to transformers."""
    yield settings
    for key, (config, tokenizer) in _ENCODERS.items():
        # The first checkpoints hold only the name of their encoder.
        if settings.get(key) and not settings.get(config):
            yield transformers.PreTrainedConfig.get_config_dict(settings[key])[0]
        for file in (folder / tokenizer / "config.json", folder / tokenizer / "tokenizer_config.json"):
            if file.is_file():
                yield json.loads(file.read_bytes())


def _check_runs_no_code(config: dict[str, Any]) -> None:
    """The package passes ``trust_remote_code=True``, and transformers fetches the kernels that are named."""
    for key, value in config.items():
        is_kernel = re.search(r"_implementation(_internal)?$", key) and value not in (None, "eager", "sdpa")
        if is_kernel or (key == "auto_map" and value):
            raise ValueError(f"its {key} asks for code from elsewhere, which nerkit never runs")
        if isinstance(value, dict):
            _check_runs_no_code(value)


def _load(package: Any, folder: Path, is_saved: bool) -> Any:
    options = {"local_files_only": is_saved, "dtype": torch.float32}
    try:
        return package.GLiNER.from_pretrained(str(folder), strict=True, **options)
    except RuntimeError as error:
        # Weights to spare do no harm. Missing ones the package would leave random, without a word.
        if "Missing key" in str(error):
            raise
    return package.GLiNER.from_pretrained(str(folder), **options)
