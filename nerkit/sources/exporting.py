"""The seam between a source, which knows what its export holds, and the tools that trace graphs.

Those tools are in ``deployment/export``, which no source may import. A source gets them as an `Exporter`.
"""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from nerkit.atomic import write_json
from nerkit.decision.decision import Decision
from nerkit.models.folder import ModelFolder
from nerkit.models.parts import plugins_of
from nerkit.modules.selectors.base import Selector

if TYPE_CHECKING:
    from torch import Tensor, nn

    from nerkit.models.saving import Pipeline
    from nerkit.sources.base import Source

Form = Literal["standalone", "encoder-only", "partial"]
"""An export runs in the install without torch, or has only its encoders as graphs, or has some other part
that needs more than that install."""


class Exported(NamedTuple):
    """What was written for a source.

    Attributes:
        form: The form that it has.
        reasons: Why that is not ``standalone``, in a sentence for each cause.
        state_error: The greatest relative error of its graphs, or None if no graph could be made.
    """

    form: Form
    reasons: list[str]
    state_error: float | None


class Exporter(Protocol):
    """Writes the parts of one export, in the precision and the form that the user asked for."""

    @property
    def record(self) -> dict[str, Any]:
        """The keys that mark a manifest as an export's."""

    def write_member(
        self, source: "Source", original: ModelFolder, decision: Decision, output: ModelFolder
    ) -> Exported:
        """Write a model that is part of another: its export, or a copy if nothing of it can be exported."""

    def network_obstacles(self, pipeline: "Pipeline") -> list[str]:
        """What keeps a network from being traced whole, as far as is known without trying."""

    def write_network(
        self, pipeline: "Pipeline", original: ModelFolder, decision: Decision, output: ModelFolder
    ) -> Exported:
        """Write a network whole if it can be traced, and otherwise its encoders. This uses it up."""

    def write_module(
        self, module: "nn.Module", examples: Sequence[Mapping[str, "Tensor"]], path: Path
    ) -> float:
        """Write the graph of a module that returns tensors by name, and return its error. This uses it up.

        The first example is traced, and all are checked. A dimension in which they differ is left free.
        """


def finish_export(
    original: ModelFolder,
    output: ModelFolder,
    manifest: Mapping[str, Any],
    decision: Decision,
    labels: Sequence[str],
    plugins: Iterable[str] = (),
) -> None:
    """Write an export's manifest, and the counts that its selector reads. Its graphs must be written first.

    Args:
        original: The model, whose selector the export keeps.
        output: The export.
        manifest: The ``source`` of its manifest, and `Exporter.record`.
        decision: Its decision.
        labels: Its labels.
        plugins: The modules that its source needs.
    """
    counts = original.overlap_counts()
    write_json(output.vocabulary, {"labels": labels, "overlaps": counts and counts.to_json()})
    selector = original.selector_config()
    all_plugins = sorted(plugins_of(Selector, selector).union(plugins))
    output.write_manifest({**manifest, "selector": selector, "plugins": all_plugins, **decision.to_json()})
