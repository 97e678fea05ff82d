"""The model folder: JSON, safetensors and tokenizer files, and nothing that runs."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from nerkit import __version__
from nerkit.atomic import write_json
from nerkit.config import Configurable
from nerkit.config.checking import check
from nerkit.errors import ConfigError, NerkitError
from nerkit.features.overlaps import OverlapCounts
from nerkit.models import token_classifiers
from nerkit.models.hub_configs import remove_paths_from_configs
from nerkit.modules.selectors.base import Selector

FORMAT_VERSION = 1
MANIFEST = "nerkit.json"
_MEMBERS = "members"
_TRAINING_DATA = "training_data.json"

# Only weights get a checksum. A text file shows damage when it is parsed, and git may change its line ends.
_WEIGHT_SUFFIXES = {".safetensors", ".onnx", ".data"}

# For each kind of source that is not a network: what it is, and how to get a network from it.
_TEACH = "To get a network from it, teach a student with 'nerkit train distill'."
_OTHER_KINDS = {
    "ensemble": ("an ensemble", f"Do that to each member, and make a new ensemble. {_TEACH}"),
    "standalone": ("a standalone export", "Use the model that it was made from."),
    "terms": ("a list of terms", f"It runs without torch as it is. {_TEACH}"),
    "token_classifier": ("a Hugging Face token classifier", f"{_TEACH} Or give it as --var encoder=MODEL."),
}


class ModelFolder:
    """Where a model's parts lie, and its manifest, which holds its configs and its decision."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.weights = path / "model.safetensors"
        self.vocabulary = path / "vocabulary.json"
        self.embedders = path / "embedders"
        self.pos_tagger = path / "pos_tagger"

    @cached_property
    def manifest(self) -> dict[str, Any]:
        if self._is_token_classifier:
            return dict(token_classifiers.MANIFEST)
        with self.reading():
            manifest = json.loads((self.path / MANIFEST).read_text(encoding="utf-8"))
            version = manifest["format_version"]
            if version > FORMAT_VERSION:
                raise NerkitError(
                    f"The model {self.path} has format version {version}, and this nerkit reads to "
                    f"{FORMAT_VERSION}. Upgrade nerkit."
                )
        return manifest

    @property
    def _is_token_classifier(self) -> bool:
        return not (self.path / MANIFEST).exists() and token_classifiers.is_token_classifier(self.path)

    @property
    def is_exported(self) -> bool:
        """Whether its encoders are ONNX graphs."""
        return "export" in self.manifest

    @property
    def source(self) -> dict[str, Any]:
        """The ``type`` of its candidate source, and what that needs. A network's manifest has no such key."""
        return self.manifest.get("source", {"type": "network"})

    def require_network(self) -> None:
        """Refuse a model that cannot be trained further or exported."""
        kind = self.source["type"]
        if kind != "network":
            what, advice = _OTHER_KINDS.get(
                kind, (f"of the kind '{kind}'", "Use the model that it was made from.")
            )
            raise NerkitError(
                f"The model {self.path} is {what}, and only a single network that nerkit trained can be "
                f"trained further or exported. {advice}"
            )

    def require_own_device(self, device: str | None, precision: str | None) -> None:
        """Refuse the device or the precision that a user asks of an export."""
        if device not in (None, "cpu") or precision not in (None, "auto"):
            raise NerkitError(
                f"The model {self.path} is an export, which runs on the CPU in the precision that it was "
                "exported in. Leave out the device and the precision, or use the model that it was made from."
            )

    def copy_to(self, target: Path) -> None:
        """Copy the model to a new folder."""
        if not self._is_token_classifier:
            # Hidden files are git's or the Hub's own.
            shutil.copytree(self.path, target, ignore=shutil.ignore_patterns(".*"))
            return
        # Its folder may also hold checkpoints, pickles and the same weights for other libraries.
        target.mkdir(parents=True)
        for pattern in token_classifiers.FILE_PATTERNS:
            for file in self.path.glob(pattern):
                shutil.copyfile(file, target / file.name)
        remove_paths_from_configs(target)

    def member(self, number: int) -> "ModelFolder":
        """One of the models inside an ensemble."""
        return ModelFolder(self.path / _MEMBERS / str(number))

    def record_training_data(self, fingerprints: Iterable[str]) -> None:
        """Keep a hash of each set of documents that the model learned, by which it is known again."""
        write_json(self.path / _TRAINING_DATA, sorted(set(fingerprints)))

    def training_data(self) -> list[str]:
        """What `record_training_data` kept, here or in a member. An earlier release's model has none."""
        with self.reading():
            files = self.path.rglob(_TRAINING_DATA)
            return [digest for file in files for digest in json.loads(file.read_text(encoding="utf-8"))]

    def overlap_counts(self) -> OverlapCounts | None:
        """How the entities of its training data overlap, if that was saved."""
        if self._is_token_classifier:
            return None
        with self.reading():
            vocabulary = json.loads(self.vocabulary.read_text(encoding="utf-8"))
            return OverlapCounts.from_json(vocabulary.get("overlaps"))

    def selector_config(self) -> dict[str, Any]:
        """The config of its selector, which for a network is among those of the model."""
        place = ("model", "selector") if self.source["type"] == "network" else ("selector",)
        return self.checked(Selector, *place)

    def checked(self, base: type[Configurable], *keys: str) -> dict[str, Any]:
        """The config at ``keys`` in the manifest, checked against ``base``, with its defaults filled in."""
        with self.reading():
            config = self.manifest
            for key in keys:
                config = config[key]
            plugins = ", ".join(self.manifest["plugins"])
        try:
            return check(base, config, f"Its {keys[-1]}")
        except ConfigError as error:
            advice = (
                f" It was trained with the plugin {plugins}: import that, or pass it to --include-package."
            )
            raise ConfigError(
                f"The model {self.path} cannot be built.{advice if plugins else ''}\n{error}"
            ) from error

    def write_manifest(self, contents: Mapping[str, Any]) -> None:
        """Write the manifest, with a checksum for each file of weights. Those must be written first."""
        weights = [path for path in sorted(self.path.rglob("*")) if path.suffix in _WEIGHT_SUFFIXES]
        # The members of an ensemble have manifests of their own.
        weights = [path for path in weights if not path.is_relative_to(self.path / _MEMBERS)]
        checksums = {path.relative_to(self.path).as_posix(): _sha256(path) for path in weights}
        versions = {"format_version": FORMAT_VERSION, "nerkit_version": __version__}
        write_json(self.path / MANIFEST, {**versions, **contents, "sha256": checksums})

    def verify(self) -> None:
        """Refuse weights that are not those that were saved. The first release's models have no checksums."""
        with self.reading():
            checksums = self.manifest.get("sha256", {})
            # The manifest is not trusted to name files: only those that are in the folder are opened.
            present = {path.relative_to(self.path).as_posix(): path for path in self.path.rglob("*")}
            for name, expected in checksums.items():
                if name not in present:
                    raise FileNotFoundError(f"its file {name} is missing")
                if _sha256(present[name]) != expected:
                    raise ValueError(f"its file {name} does not have the checksum that it was saved with")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report what goes wrong inside as damage to this folder."""
        try:
            yield
        except (FileNotFoundError, KeyError, TypeError, ValueError, RuntimeError, SafetensorError) as error:
            raise NerkitError(
                f"The model {self.path} is incomplete or damaged ({type(error).__name__}: {error!s:.300}). "
                "Copy the whole folder again; if it uses a plugin, use the plugin as it was in training."
            ) from error


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
