"""The top level of a config."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nerkit.config import Configurable, Count, Lazy
from nerkit.config.assignments import apply_overrides
from nerkit.config.checking import check
from nerkit.config.loading import GivenConfig, find_config, load_config, name_in_errors
from nerkit.errors import ConfigError, NerkitError
from nerkit.metrics.base import Metric
from nerkit.metrics.scoring import STANDARD
from nerkit.models.card import CardSettings
from nerkit.models.parts import paths_in
from nerkit.models.saving import saved_config
from nerkit.models.settings import ModelSettings
from nerkit.runs.splits import DataSettings
from nerkit.sources.locating import find_folder
from nerkit.sources.opening import require
from nerkit.stages.base import Stage
from nerkit.training.loop.settings import TrainerSettings

_METRICS = tuple(Lazy[Metric](name) for name in (*STANDARD, "proposals"))
_CHOSEN_PARTS = ("model.decoder.", "model.selector.", "stages.")


@dataclass(kw_only=True)
class Experiment(Configurable):
    """One training run.

    Args:
        seed: Decides the first weights, the order of the data, dropout and the held-out documents.
        data: What to train on.
        model: What to train.
        stages: Add to each entity's ``meta``, after any that the model inherits. They are fitted to the data.
        metrics: The scores of the finished model. Exact match is always among them.
        trainer: How to train.
        choose_from_data: Choose the decoder, the selector, an attribute head, a linker, an augmenter and
            what to tune from the data, where the config leaves them out. ``config.json`` has the choices.
        card: The licence, language and datasets that the model's card gives.
    """

    seed: Count = 13
    data: DataSettings
    model: Lazy[ModelSettings]
    stages: Sequence[Lazy[Stage]] = ()
    metrics: Sequence[Lazy[Metric]] = _METRICS
    trainer: Lazy[TrainerSettings] = Lazy()
    choose_from_data: bool = False
    card: Lazy[CardSettings] = Lazy()

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterable[str]:
        trainer = config["trainer"]
        threshold_is_fixed = config["model"]["selector"].get("threshold") is not None
        if trainer["discontinuous_threshold"] and (threshold_is_fixed or not trainer["calibrate"]):
            yield (
                "trainer.discontinuous_threshold needs calibrated scores and a tuned threshold. "
                "Set trainer.calibrate to true and model.selector.threshold to null."
            )


def stage_files(config: Mapping[str, Any]) -> list[str]:
    """The terminologies and other files that the stages of a checked config read."""
    return [path for stage in config["stages"] for path in paths_in(Stage, stage)]


def check_experiment(config: Any, name: str) -> dict[str, Any]:
    """``config`` with every default filled in, or one error that lists all of its mistakes."""
    if isinstance(config, dict) and "variants" in config:
        raise ConfigError(f"{name} lists variants. To train them: nerkit sweep {name}")
    if isinstance(config, dict) and "source" in config:
        raise ConfigError(f"{name} describes a model that needs no training. Give it to 'nerkit build'.")
    return check(Experiment, config, name)


class Request:
    """A config as the user asked for it, with its variables and overrides.

    Attributes:
        config: The checked config, with every default filled in. With ``choose_from_data``, it lacks the
            choices, and the overrides inside the chosen parts, until `with_choices` adds them.
        folder: Where the config's file lies, if it has one.
        start_from: The folder of the model to go on from, whose architecture the config then has.
    """

    def __init__(
        self, config: GivenConfig, variables: Mapping[str, Any], overrides: Mapping[str, Any]
    ) -> None:
        self._name = name_in_errors(config)
        self._loaded = load_config(config, variables)
        self.folder = Path() if isinstance(config, Mapping) else find_config(config).parent
        self._overrides = overrides

        self.start_from: Path | None = None
        trainer = self._overridden("trainer")
        if isinstance(trainer, dict) and isinstance(trainer.get("start_from"), str):
            earlier_model = find_folder(trainer["start_from"])
            require(earlier_model, "trained further")
            self.start_from = earlier_model.path
            earlier = saved_config(self.start_from)
            inherited = {"model": earlier["model"], "data.preprocessor": earlier["preprocessor"]}
            self._loaded = apply_overrides(self._loaded, inherited)

        if self._overridden("choose_from_data"):
            overrides = {key: value for key, value in overrides.items() if not key.startswith(_CHOSEN_PARTS)}
        self.config = check_experiment(apply_overrides(self._loaded, overrides), self._name)
        if self.start_from and self.config["data"]["preprocessor"] != earlier["preprocessor"]:
            raise NerkitError(
                "With trainer.start_from, data.preprocessor is the trained model's. Do not override it."
            )

    def leaves_open(self, key: str) -> bool:
        """Whether neither the config nor an override gives a value to a dotted key."""
        section, *inner_keys = key.split(".")
        node = self._loaded.get(section)
        for inner_key in inner_keys:
            node = node.get(inner_key) if isinstance(node, dict) else None
        return node is None and key not in self._overrides

    def with_choices(self, choices: Mapping[str, Any]) -> dict[str, Any]:
        """The checked config with what was chosen from the data, by dotted key. Overrides go on top."""
        overrides = {**choices, **self._overrides, "choose_from_data": False}
        return check_experiment(apply_overrides(self._loaded, overrides), self._name)

    def _overridden(self, section: str) -> Any:
        own = {key: value for key, value in self._overrides.items() if key.split(".")[0] == section}
        return apply_overrides(self._loaded, own).get(section)
