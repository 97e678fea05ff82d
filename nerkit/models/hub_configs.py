"""Taking paths out of the configs that transformers writes. They tell where a model was once read from."""

import json
import re
from pathlib import Path
from typing import Any

from nerkit.atomic import write_json

_CONFIGS = ("config.json", "tokenizer_config.json")
_NAMES_A_PATH = re.compile(r"(^|_)(path|file|dir|folder)$")


def remove_paths_from_configs(folder: Path) -> None:
    """Rewrite the configs of every encoder and tokenizer in a folder, at any depth."""
    for path in (path for name in _CONFIGS for path in folder.rglob(name)):
        config = json.loads(path.read_bytes())
        if (cleaned := without_paths(config)) != config:
            write_json(path, cleaned)


def without_paths(config: dict[str, Any]) -> dict[str, Any]:
    """A copy without keys such as ``_name_or_path`` and ``vocab_file``. transformers finds its own files."""
    return {
        key: without_paths(value) if isinstance(value, dict) else value
        for key, value in config.items()
        if not (isinstance(value, str) and _NAMES_A_PATH.search(key))
    }
