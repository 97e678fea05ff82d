"""From a class to the checks of its kind."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nerkit.config import Component
from nerkit.config.building import build
from nerkit.data.document import Document
from nerkit.data.readers.opening import read_documents
from nerkit.errors import NerkitError
from nerkit.features.overlaps import OverlapCounts
from nerkit.testing.networks import check_network, model_around
from nerkit.testing.plain import check_cover, check_metric, check_reader, check_selector
from nerkit.testing.predicting import check_source, check_stage
from nerkit.testing.samples import sample_documents
from nerkit.testing.training import check_augmenter, check_callback
from nerkit.training.callbacks.base import Callback


def check_component(
    cls: type[Component],
    arguments: Mapping[str, Any] | None = None,
    *,
    source: str | Path | None = None,
    device: str = "cpu",
) -> None:
    """Raise an `AssertionError` that says what is wrong, unless a registered class keeps its contract.

    A part of the network is trained in a small model, and checked for shapes, finite gradients, independence
    of the batch and its padding, device, bf16, saving and loading. A callback takes part in a short run,
    which is stopped and recovered. A source or a stage is built into a model, which must answer the same for
    a document alone, in a group and once it is saved. Writers, POS taggers, optimizers and schedules have no
    checks.

    Args:
        cls: The class.
        arguments: Its keys, as a config would give them.
        source: For a reader, a small file that it reads. For a source or a stage, a file of documents in
            which it has something to find, in place of a few invented ones.
        device: Where to run a part of the network, such as ``cuda``.
    """
    base = next((parent for parent in cls.__mro__ if "kind" in vars(parent)), None)
    if base is None or not issubclass(base, Component):
        raise NerkitError(f"{cls.__name__} does not subclass one of nerkit's base classes.")
    name = next((name for name in base.list_available() if base.by_name(name) is cls), None)
    if name is None:
        raise NerkitError(f'{cls.__name__} is not registered. Add @{base.__name__}.register("a_name").')
    part = {**(arguments or {}), "type": name}

    def make() -> Any:
        # Of the kinds without weights, only a selector is given anything by its parent.
        return build(base, part, overlap_counts=OverlapCounts())

    try:
        if config := model_around(base.kind, part):
            check_network(cls, config, device)
        elif base.kind == "augmenter":
            check_augmenter(part)
        elif issubclass(cls, Callback):
            check_callback(cls, part)
        elif base.kind == "source":
            check_source(part, _documents(source))
        elif base.kind == "stage":
            check_stage(part, _documents(source))
        elif base.kind == "reader":
            check_reader(make, source)
        elif base.kind == "metric":
            check_metric(make)
        elif base.kind == "selector":
            check_selector(make)
        elif base.kind == "tokenizer":
            check_cover(lambda text: make().tokenize(text))
        elif base.kind == "splitter":
            check_cover(lambda text: make().split(text))
        else:
            raise NerkitError(f"There are no checks for a {base.kind}.")
    except AssertionError as error:
        raise AssertionError(f"{cls.__name__}: {error}") from error


def _documents(source: str | Path | None) -> list[Document]:
    return sample_documents() if source is None else list(read_documents(str(source)))
