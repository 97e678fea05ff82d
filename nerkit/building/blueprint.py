"""The top level of a config for ``nerkit build``."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from nerkit.advice import in_config
from nerkit.config import Configurable, Lazy
from nerkit.config.checking import check
from nerkit.data.document import Document
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.opening import LabelChoice, Reading, reader_for
from nerkit.errors import ConfigError
from nerkit.models.card import CardSettings
from nerkit.modules.selectors.base import Selector
from nerkit.runs.given import GivenDocuments, is_placeholder
from nerkit.sources.base import Source
from nerkit.stages.base import Stage


@dataclass(kw_only=True)
class FittingData(Configurable):
    """The annotated data that a built model is fitted to, if any.

    Args:
        reader: Reads both.
        train: A file, folder or glob for the stages to learn from, and for a language model's examples.
        validation: The data that fits the calibration and the threshold, unless the source is a ``model``,
            which keeps its own. The stages are given it too.
        labels: Keep only these labels.
        rename: From a label in the files to the one to use.
        skip_broken: Skip and list broken records, instead of stopping at the first.
    """

    reader: Lazy[DatasetReader] = Lazy("auto")
    train: str | None = None
    validation: str | None = None
    labels: list[str] | None = None
    rename: dict[str, str] | None = None
    skip_broken: bool = False

    def read(self, path: str | None, given: GivenDocuments) -> list[Document] | None:
        if path is None:
            return None
        reader = self.reader.build().used_for("gold", is_shared=None not in (self.train, self.validation))
        if is_placeholder(path):
            reader, path = reader_for("jsonl"), str(given.file_of(path))
        spelling = in_config("data.reader", self.reader.config)
        labels = LabelChoice(self.labels, self.rename or {})
        reading = Reading(labels=labels, skip_broken=self.skip_broken, spelling=spelling)
        return list(reading.read_with(reader, path))


@dataclass(kw_only=True)
class Blueprint(Configurable):
    """The config of ``nerkit build``: a model that needs no training.

    Args:
        source: Finds the candidates.
        stages: Add to each entity's ``meta``, in this order, after the stages of any model in the source.
        selector: Settles conflicts between candidates. By default, the one that the source's models share,
            or else one that keeps all that reaches the threshold.
        data: What to fit to.
        card: What only you can tell the model's card.
    """

    source: Lazy[Source]
    stages: Sequence[Lazy[Stage]] = ()
    selector: Lazy[Selector] | None = None
    data: Lazy[FittingData] = Lazy()
    card: Lazy[CardSettings] = Lazy()


def check_blueprint(config: dict[str, Any], name: str) -> dict[str, Any]:
    """``config`` with every default filled in, or one error that lists all of its mistakes."""
    if "source" not in config and ("model" in config or "variants" in config):
        raise ConfigError(f"{name} describes a model to train. Give it to 'nerkit train'.")
    return check(Blueprint, config, name)
