"""The folder of a token classifier that the transformers library saved. It has no manifest of nerkit's."""

import json
import shutil
from pathlib import Path
from typing import Any

from overrides import override

from nerkit.decision.decision import Decision
from nerkit.errors import NerkitError
from nerkit.models.card import licence_and_language, model_card
from nerkit.models.folder import ModelFolder
from nerkit.models.hub_configs import remove_paths_from_configs
from nerkit.sources.token_classifier.tagged_words import labels_of, parse_tags

CONFIG = "config.json"
FILE_PATTERNS = ("*.json", "*.safetensors", "*.txt", "*.model")
"""The files at the top of such a folder that are fetched: none of them is code or a pickle."""

_FILES_TO_COPY = (
    *(CONFIG, "*.safetensors", "*.safetensors.index.json", "tokenizer.json", "tokenizer_config.json"),
    *("special_tokens_map.json", "added_tokens.json", "vocab.txt", "*vocab.json", "merges.txt", "*.model"),
)

_WEIGHTS = "model.safetensors"
_INDEX = "model.safetensors.index.json"


class TokenClassifierFolder(ModelFolder):
    """Stands in for the manifest, the vocabulary and the card, until a model is built on the classifier."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.manifest = {
            "source": {"type": "token_classifier"},
            "plugins": [],
            "selector": {"type": "threshold"},
            # Each word has its likeliest tag, however unlikely that is, so by default every entity is kept.
            "threshold": 0.0,
            "calibration": {},
        }

    @override
    def overlap_counts(self) -> None:
        return None

    @override
    def read_card(self) -> str:
        # Its own card shows how to load it with transformers, and may name paths on its maker's machine.
        tags = parse_tags(list(_read_object(self.path / CONFIG).get("id2label", {}).values()))
        return model_card(
            licence_and_language(super().read_card() or ""),
            description="Its source is a Hugging Face token classifier.",
            labels=labels_of(tags),
            decision=Decision.load(self),
        )

    @override
    def copy_to(self, target: Path) -> None:
        # Its folder may also hold checkpoints, pickles, training data and logs with local paths.
        target.mkdir(parents=True, exist_ok=True)
        for pattern in _FILES_TO_COPY:
            for file in self.path.glob(pattern):
                shutil.copyfile(file, target / file.name)
        remove_paths_from_configs(target)


def is_token_classifier(folder: Path) -> bool:
    """Whether the folder's config says so. Its other files are not looked at."""
    architectures = _read_object(folder / CONFIG).get("architectures")
    return isinstance(architectures, list) and any(
        str(name).endswith("ForTokenClassification") for name in architectures
    )


def check_safe_to_load(folder: Path) -> None:
    """Refuse a classifier that needs its author's code, or whose weights are not all in safetensors."""
    config = _read_object(folder / CONFIG)
    if "AutoModelForTokenClassification" in str(config.get("auto_map")):
        raise NerkitError(
            f"The token classifier {folder} needs its author's own code, which nerkit never runs. "
            "Use a model of an architecture that is part of transformers."
        )
    if (folder / "adapter_config.json").exists():
        raise NerkitError(
            f"The token classifier {folder} has an adapter, which would load weights from elsewhere. "
            "Merge it into the model with peft's merge_and_unload, and save that to a new folder."
        )
    # The config and the index can each send transformers to other files, which it would unpickle.
    name = str(config.get("transformers_weights") or (_WEIGHTS if (folder / _WEIGHTS).exists() else _INDEX))
    shards = _read_object(folder / name).get("weight_map") if name.endswith(".json") else None
    files = shards.values() if isinstance(shards, dict) else [name]
    if not all(str(file).endswith(".safetensors") for file in files):
        raise NerkitError(
            f"The token classifier {folder} does not have its weights as safetensors, and nerkit opens no "
            "pickle, such as pytorch_model.bin. If you trust it, load it with transformers and give the "
            "folder that save_pretrained then writes for the model and its tokenizer."
        )


def _read_object(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        value = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise NerkitError(f"{path} is not valid JSON ({error}). Copy the model again.") from error
    return value if isinstance(value, dict) else {}
