"""All that a run needs to go on, in one safetensors file."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file
from torch import nn

from nerkit.atomic import replacing
from nerkit.config.building import build
from nerkit.errors import NerkitError
from nerkit.models.saving import weights_of, write_tensors
from nerkit.modules.token_embedders.transformer.freezing import frozen_as_first_released
from nerkit.training.callbacks.base import Callback
from nerkit.training.optimizers.base import Optimizer

FORMAT_VERSION = 1


@dataclass
class Progress:
    """Where a run stands.

    ``step`` counts all of its updates, and ``within`` those of the epoch under way. ``loss``, ``words`` and
    ``seconds`` are that epoch's sums. ``history`` has a record for each epoch that has ended.
    """

    step: int = 0
    within: int = 0
    loss: float = 0.0
    words: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)

    @property
    def epoch(self) -> int:
        return len(self.history) + 1

    @property
    def best_epoch(self) -> int:
        """The epoch with the highest F1 on validation. A tie goes to the lower training loss."""
        return max(self.history, key=lambda record: (record["validation"]["f1"], -record["loss"]))["epoch"]

    def kept_epoch(self, keeps_best: bool) -> int:
        """The epoch whose model is saved: the best, or else the latest."""
        return self.best_epoch if keeps_best else len(self.history)

    @property
    def stale(self) -> int:
        """The epochs since F1 last rose."""
        scores = [record["validation"]["f1"] for record in self.history]
        return len(scores) - 1 - scores.index(max(scores)) if scores else 0


@dataclass
class Checkpoint:
    """The checkpoint's file, and the objects whose state it holds.

    Tensors are named ``model/NAME``, ``optimizer/NUMBER/NAME`` and ``callback/NUMBER/NAME``. All else is a
    JSON record in the file's metadata.

    Attributes:
        scaler: The loss scaler of fp16 training, or None.
        callbacks: The callbacks, by their positions in the config.
    """

    path: Path
    model: nn.Module
    optimizer: torch.optim.Optimizer
    scaler: Any
    callbacks: Mapping[int, Callback]

    def save(self, progress: Progress, identity: dict[str, Any]) -> None:
        """Write the file, atomically. ``identity`` is what must not change before the run is recovered."""
        tensors = {f"model/{name}": tensor for name, tensor in weights_of(self.model).items()}
        states = {
            "optimizer": self.optimizer.state_dict()["state"],
            "callback": {position: callback.state_dict() for position, callback in self.callbacks.items()},
        }
        values: dict[str, dict[str, Any]] = {owner: {} for owner in states}
        for owner, numbered_states in states.items():
            for number, state in numbered_states.items():
                for name, value in state.items():
                    key = f"{owner}/{number}/{name}"
                    if isinstance(value, torch.Tensor):
                        # A callback's tensors may share memory, which safetensors refuses.
                        tensors[key] = value.detach().to("cpu", copy=owner == "callback").contiguous()
                    else:
                        values[owner][key] = value
        record = {
            "format_version": FORMAT_VERSION,
            "run": identity,
            "freezes_all_embeddings": True,
            "progress": asdict(progress),
            **values,
            "scaler": self.scaler and self.scaler.state_dict(),
        }
        with replacing(self.path) as draft:
            write_tensors(tensors, draft, {"nerkit": json.dumps(record)})

    def restore(self) -> Progress:
        """Load the file into the objects, and return where the run stood."""
        record = read_record(self.path)
        weights = {}
        states: dict[str, dict[int, dict[str, Any]]] = {"optimizer": {}, "callback": {}}
        for key, value in (load_file(self.path) | record["optimizer"] | record.get("callback", {})).items():
            owner, name = key.split("/", 1)
            if owner == "model":
                weights[name] = value
            else:
                number, name = name.split("/", 1)
                # A copy, so that the file is not held open while the next checkpoint replaces it.
                copied = value.clone() if isinstance(value, torch.Tensor) else value
                states[owner].setdefault(int(number), {})[name] = copied
        added_since = {parameter for name, parameter in self.model.named_parameters() if name not in weights}
        try:
            self.model.load_state_dict(weights)
        except RuntimeError as error:
            raise NerkitError(
                f"The checkpoint {self.path} does not fit the model that its config now builds "
                f"({error!s:.300}). Put back the encoder, vectors and plugins of the first run, or start "
                "again with --force."
            ) from error
        # The state is numbered over the parameters that were trained when it was saved.
        saved_order = order = _in_order(self.optimizer)
        if not record.get("freezes_all_embeddings"):
            saved_order = _order_in_first_release(self.model, record["run"]["config"]) or saved_order
        saved_order = [parameter for parameter in saved_order if parameter not in added_since]
        by_parameter = {saved_order[number]: own_state for number, own_state in states["optimizer"].items()}
        state = {number: by_parameter[p] for number, p in enumerate(order) if p in by_parameter}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        if self.scaler and record["scaler"]:
            self.scaler.load_state_dict(record["scaler"])
        for position, saved in states["callback"].items():
            if position in self.callbacks:
                self.callbacks[position].load_state_dict(saved)
        return Progress(**record["progress"])


def read_record(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            record = json.loads(file.metadata()["nerkit"])
    except (SafetensorError, KeyError, TypeError, ValueError) as error:
        raise NerkitError(f"The checkpoint {path} is damaged ({error}). Start again with --force.") from error
    if record["format_version"] > FORMAT_VERSION:
        raise NerkitError(f"The checkpoint {path} was written by a later nerkit. Upgrade nerkit.")
    return record


def _in_order(optimizer: torch.optim.Optimizer) -> list[nn.Parameter]:
    return [parameter for group in optimizer.param_groups for parameter in group["params"]]


def _order_in_first_release(model: Any, config: dict[str, Any]) -> list[nn.Parameter] | None:
    """The optimizer's parameters when ``freeze: N`` left relative and position embeddings trainable.

    It is None if that makes no difference to this model.
    """
    with frozen_as_first_released(model) as once_trained:
        if not once_trained:
            return None
        factory = build(Optimizer, config["trainer"]["optimizer"])
        return _in_order(factory.create(model, model.pretrained_parameters()))
