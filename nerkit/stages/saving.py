"""The stages of a model folder: their configs are in its manifest, and their files in ``stages/N``."""

import logging
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from nerkit.config import Lazy
from nerkit.config.building import build
from nerkit.data.document import Document
from nerkit.models.card import without_stages
from nerkit.models.folder import ModelFolder, file_digest
from nerkit.models.parts import plugins_of, save_part
from nerkit.stages.base import Stage

logger = logging.getLogger(__name__)


def open_stages(folder: ModelFolder) -> list[Stage]:
    """The model's stages, in the order in which they run."""
    saved = _saved_stages(folder)
    with folder.reading():
        return [build(Stage, config, saved=files) for config, files in saved]


def new_stages(
    configured: Sequence[Lazy[Stage]], labels: Sequence[str], attributes: Sequence[str]
) -> list[Stage]:
    """The ``stages`` of a config, built but not fitted, for a source with these labels and attributes."""
    return [
        stage.build(model_labels=labels, model_attributes=attributes, config_key=f"stages.{number}")
        for number, stage in enumerate(configured)
    ]


def fit_stages(
    folder: ModelFolder,
    stages: list[Stage],
    configured: Sequence[Lazy[Stage]],
    train: Sequence[Document],
    validation: Sequence[Document],
) -> None:
    """Fit `new_stages` and add them to a model. Each leaves the list once it is saved, as it may be large."""
    for lazy in configured:
        stages[0].fit(train, validation)
        add_stage(folder, stages.pop(0), lazy.config)


def add_stage(folder: ModelFolder, stage: Stage, config: dict[str, Any]) -> None:
    """Save a stage that was built from this checked config, after those that it does not replace."""
    # An earlier stage may be large, and is opened only for one that might replace it.
    earlier = () if type(stage).replaces is Stage.replaces else open_stages(folder)
    replaced = {number for number, own in enumerate(earlier) if stage.replaces(own)}
    del earlier
    configs: list[dict[str, Any]] = []
    for number, own_config in enumerate(folder.manifest.get("stages", ())):
        files = folder.stages / str(number)
        if number in replaced:
            shutil.rmtree(files, ignore_errors=True)
            continue
        if files.is_dir():
            files.rename(folder.stages / str(len(configs)))
        configs.append(own_config)
    public = save_part(Stage, stage, config, folder.stages / str(len(configs)))
    _record(folder, [*configs, public])


def inherit_stages(folder: ModelFolder, origins: Iterable[ModelFolder]) -> None:
    """Give a model the stages of those that it was made from, in place of its own.

    A stage that several of them have, with the same config and files, is taken once, unless it would then
    run before a stage that it follows in one of them.
    """
    inherited: list[tuple[dict[str, Any], Path]] = []
    contents: list[object] = []
    for origin in origins:
        earlier_types = {config["type"] for config, _ in inherited}
        position = 0  # Where in the list this origin's next stage may be.
        for config, files in _saved_stages(origin):
            digests = {p.relative_to(files): file_digest(p) for p in files.rglob("*") if p.is_file()}
            if (config, digests) in contents[position:]:
                position = contents.index((config, digests), position) + 1
                continue
            if config["type"] in earlier_types and (config, digests) not in contents:
                logger.warning(
                    "The stage '%s' of %s differs from that of an earlier model. Both run, and where they "
                    "write the same key, this one prevails.",
                    config["type"],
                    origin.path,
                )
            inherited.append((config, files))
            contents.append((config, digests))
            position = len(contents)
    remove_stages(folder)
    for number, (_, files) in enumerate(inherited):
        # Git and the Hub keep no empty folder.
        if files.is_dir():
            shutil.copytree(files, folder.stages / str(number))
    if inherited:
        _record(folder, [config for config, _ in inherited])


def remove_stages(folder: ModelFolder) -> None:
    """Leave a model with no stages."""
    shutil.rmtree(folder.stages, ignore_errors=True)
    if folder.manifest.get("stages"):
        _record(folder, [])
        if card := folder.read_card():
            folder.card.write_text(without_stages(card), "utf-8")


def _saved_stages(folder: ModelFolder) -> list[tuple[dict[str, Any], Path]]:
    # Also before a stage is copied, since the copy gets a new checksum.
    folder.verify(stages=True)
    numbers = range(len(folder.manifest.get("stages", ())))
    return [(folder.checked(Stage, "stages", number), folder.stages / str(number)) for number in numbers]


def _record(folder: ModelFolder, configs: list[dict[str, Any]]) -> None:
    plugins = set(folder.manifest["plugins"]).union(*(plugins_of(Stage, config) for config in configs))
    folder.write_manifest(folder.manifest | {"stages": configs, "plugins": sorted(plugins)})
