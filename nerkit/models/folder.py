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
from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.errors import ConfigError, NerkitError
from nerkit.features.overlaps import OverlapCounts
from nerkit.modules.selectors.base import Selector

FORMAT_VERSION = 5
# From a key of the manifest to the version that added it. A model is written in the lowest that holds it.
_VERSIONS = {"stages": 2, "attributes": 3, "promise": 4, "exported_decoder": 5}
MANIFEST = "nerkit.json"
CARD = "README.md"
_MEMBERS = "members"
_STAGES = "stages"
_TRAINING_DATA = "training_data.json"

# Only weights get a checksum. A text file shows damage when it is parsed, and git may change its line ends.
_WEIGHT_SUFFIXES = {".safetensors", ".onnx", ".data"}


class ModelFolder:
    """Where a model's parts lie, and its manifest, which holds its configs and its decision."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.weights = path / "model.safetensors"
        self.vocabulary = path / "vocabulary.json"
        self.embedders = path / "embedders"
        self.pos_tagger = path / "pos_tagger"
        self.stages = path / _STAGES
        self.card = path / CARD

    @cached_property
    def manifest(self) -> dict[str, Any]:
        with self.reading():
            manifest = json.loads((self.path / MANIFEST).read_text(encoding="utf-8"))
            version = manifest["format_version"]
            if version > FORMAT_VERSION:
                raise NerkitError(
                    f"The model {self.path} has format version {version}, and this nerkit reads to "
                    f"{FORMAT_VERSION}. Upgrade nerkit."
                )
        return manifest

    def copy_to(self, target: Path) -> None:
        """Copy the model to a new or empty folder."""
        # Hidden files are git's or the Hub's own.
        shutil.copytree(self.path, target, ignore=shutil.ignore_patterns(".*"), dirs_exist_ok=True)

    def member(self, number: int) -> Path:
        """The place of a model that is part of this one."""
        return self.path / _MEMBERS / str(number)

    def stage_names(self) -> list[str]:
        return [config["type"] for config in self.manifest.get("stages", ())]

    def read_card(self) -> str | None:
        """The card, which its owner may have edited or deleted."""
        return self.card.read_text("utf-8", "replace") if self.card.is_file() else None

    def record_training_data(self, fingerprints: Iterable[str]) -> None:
        """Keep a hash of each set of documents that the model learned, by which it is known again."""
        write_json(self.path / _TRAINING_DATA, sorted(set(fingerprints)))

    def training_data(self) -> list[str]:
        """What `record_training_data` kept, here or in a member. An earlier release's model has none."""
        with self.reading():
            files = self.path.rglob(_TRAINING_DATA)
            return [digest for file in files for digest in json.loads(file.read_text(encoding="utf-8"))]

    def network_labels(self) -> list[str]:
        """The labels of its network, which need not be built to tell them."""
        with self.reading():
            return json.loads(self.vocabulary.read_text(encoding="utf-8"))["labels"]

    def overlap_counts(self) -> OverlapCounts | None:
        """How the entities of its training data overlap, if that was saved."""
        with self.reading():
            vocabulary = json.loads(self.vocabulary.read_text(encoding="utf-8"))
            return OverlapCounts.from_json(vocabulary.get("overlaps"))

    def selector_config(self) -> dict[str, Any]:
        """The config of its selector, which is under ``model`` where there is a training config."""
        return self.checked(Selector, *(("model", "selector") if "model" in self.manifest else ("selector",)))

    def new_selector(self) -> Selector:
        """Its selector as the config has it, without the threshold that was fitted."""
        return build(Selector, self.selector_config(), overlap_counts=self.overlap_counts())

    def checked(self, base: type[Configurable], *keys: str | int) -> dict[str, Any]:
        """The config at ``keys`` in the manifest, checked against ``base``, with its defaults filled in."""
        with self.reading(), self.needing_plugins():
            config: Any = self.manifest
            for key in keys:
                config = config[key]
            return check(base, config, f"Its {getattr(base, 'kind', keys[-1])}")

    def write_manifest(self, contents: Mapping[str, Any]) -> None:
        """Write the manifest, with a checksum for each file of weights. Those must be written first."""
        weights = [path for path in sorted(self.path.rglob("*")) if path.suffix in _WEIGHT_SUFFIXES]
        # The members of an ensemble have manifests of their own.
        weights = [path for path in weights if not path.is_relative_to(self.path / _MEMBERS)]
        checksums = {path.relative_to(self.path).as_posix(): file_digest(path) for path in weights}
        version = max((version for key, version in _VERSIONS.items() if contents.get(key)), default=1)
        versions = {"format_version": version, "nerkit_version": __version__}
        # The versions stand first in the file, and replace any that were copied.
        self.manifest = {**versions, **contents, **versions, "sha256": checksums}
        write_json(self.path / MANIFEST, self.manifest)

    def verify(self, stages: bool = False) -> None:
        """Refuse weights, the source's or else the stages', that are not those that were saved."""
        with self.reading():
            # The first release's models have no checksums.
            checksums = self.manifest.get("sha256", {})
            # The manifest is not trusted to name files: only those that are in the folder are opened.
            present = {path.relative_to(self.path).as_posix(): path for path in self.path.rglob("*")}
            for name, expected in checksums.items():
                if name.startswith(f"{_STAGES}/") != stages:
                    continue
                if name not in present:
                    raise FileNotFoundError(f"its file {name} is missing")
                if file_digest(present[name]) != expected:
                    raise ValueError(f"its file {name} does not have the checksum that it was saved with")

    @contextmanager
    def needing_plugins(self) -> Iterator[None]:
        """Report a component that is unknown inside as the lack of a plugin, or of a newer nerkit."""
        try:
            yield
        except ConfigError as error:
            advice = "If a newer nerkit made it, upgrade."
            if plugins := ", ".join(self.manifest["plugins"]):
                advice = (
                    f"It was made with the plugin {plugins}: import that, or pass it to --include-package."
                )
            if "__main__" in self.manifest["plugins"]:
                advice = "Put the components of the script that made it in a file for --include-package."
            raise ConfigError(f"The model {self.path} cannot be built. {advice}\n{error}") from error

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


@contextmanager
def writing_tensors(path: Path) -> Iterator[None]:
    """Give the safetensors file that is written inside the permissions and the errors of any other file."""
    path.touch()
    mode = path.stat().st_mode
    try:
        yield
    except SafetensorError as error:
        raise OSError(str(error)) from error
    # safetensors makes its file private, and a model is often served by another user.
    path.chmod(mode)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
