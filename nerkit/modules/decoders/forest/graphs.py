"""The forest as a standalone export holds it, with nothing but tensors going in and out.

The main graph finds the roots and begins an empty path for each sentence. A second graph takes one step.
``decoder.py`` has the legend of terms and shapes.
"""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from nerkit.modules.decoders.detections import as_graph_outputs
from nerkit.modules.decoders.forest.exported import PATH_ARRAYS
from nerkit.modules.decoders.forest.paths import Paths
from nerkit.modules.layers.spans import Rows, Spans

if TYPE_CHECKING:
    from nerkit.modules.decoders.forest.decoder import ForestDecoder


def root_outputs(
    forest: "ForestDecoder", states: Tensor, mask: Tensor, floor: float | Tensor
) -> dict[str, Tensor]:
    """The roots, whether each ``passes_gate``, and the first step's parents and ``prepared``."""
    root_rows = Rows(states, mask)
    for_step = {}
    if forest.depth > 1:
        paths = forest.step.begin(states, mask, forest.root_scratchpad)
        for_step = _path_outputs(paths) | {"prepared": forest.step.extractor.prepare(states)}
        root_rows = paths.rows if forest.roots_in_memory else root_rows
    roots = forest.root.detect_all(root_rows, floor)
    return as_graph_outputs(roots) | {"passes_gate": forest.passes_gate(states, roots.spans)} | for_step


class StepGraph(nn.Module):
    """Steps 2 and 3, for all the live paths of a batch."""

    def __init__(self, forest: "ForestDecoder") -> None:
        super().__init__()
        self.forest = forest

    def forward(self, **inputs: Tensor) -> dict[str, Tensor]:
        """The new paths, their children as ``spans`` and ``scores``, and with that ending their ``stops``.

        The inputs are the parents, the (paths, 4) ``fragments`` that extend them, the ``floor`` of a child's
        score, and the sentences' ``mask`` and ``prepared``.
        """
        sentence, state, cell, memory = (inputs[f"parent_{name}"] for name in PATH_ARRAYS)
        parents = Paths(sentence, state, cell, Rows(memory, inputs["mask"].index_select(0, sentence)))
        fragments = Spans(*inputs["fragments"].unbind(1))
        paths = self.forest.step(parents, fragments, inputs["prepared"])
        children = self.forest.later_detector.detect_all(paths.rows, inputs["floor"])
        # A trace shows only the roots' proposals.
        outputs = _path_outputs(paths) | as_graph_outputs(children._replace(proposed=None))
        if self.forest.ending == "score":
            outputs["stops"] = self.forest.stop_logits(paths, fragments).sigmoid()
        return outputs

    def examples(self) -> list[dict[str, Tensor]]:
        """Arguments in which every dimension varies."""
        return [self._example(3, 11, parents=4, paths=5), self._example(2, 7, parents=2, paths=3)]

    @torch.no_grad()
    def _example(self, sentences: int, tokens: int, parents: int, paths: int) -> dict[str, Tensor]:
        step = self.forest.step
        states = torch.zeros(sentences, tokens, step.input_dim)
        dim = step.cell.hidden_size
        return {
            "parent_path_sentence": torch.zeros(parents, dtype=torch.long),
            "parent_path_state": torch.zeros(parents, dim),
            "parent_path_cell": torch.zeros(parents, dim),
            "parent_path_memory": torch.zeros(parents, tokens, dim),
            "fragments": torch.tensor([(0, 0, 2, 0)] * paths),
            "prepared": step.extractor.prepare(states),
            "mask": torch.ones(sentences, tokens, dtype=torch.bool),
            "floor": torch.tensor(0.05),
        }


def _path_outputs(paths: Paths) -> dict[str, Tensor]:
    return dict(zip(PATH_ARRAYS, (paths.sentence, paths.state, paths.cell, paths.rows.states), strict=True))
