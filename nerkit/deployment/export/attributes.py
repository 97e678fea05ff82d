"""An attribute head as a graph of its own, which a standalone export runs on its candidates."""

from pathlib import Path

import torch
from torch import Tensor, nn

from nerkit.deployment.export.graphs import Example, write_graph
from nerkit.modules.attribute_heads.base import AttributeHead


class _Head(nn.Module):
    """What the graph is traced from."""

    def __init__(self, head: AttributeHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, **inputs: Tensor) -> dict[str, Tensor]:
        arguments = (inputs[name] for name in ("word_vectors", "mask", "rows", "labels", "members"))
        return {"logits": self.head(*arguments)}


def write_head(head: AttributeHead, input_dim: int, path: Path, int8: bool) -> None:
    examples = [_example(3, 11, 5, input_dim), _example(2, 4, 2, input_dim)]
    write_graph(_Head(head), examples, path, int8, for_batches=True)


def _example(sentences: int, words: int, entities: int, input_dim: int) -> Example:
    return {
        "word_vectors": torch.zeros(sentences, words, input_dim),
        "mask": torch.ones(sentences, words, dtype=torch.bool),
        "rows": torch.zeros(entities, dtype=torch.long),
        "labels": torch.ones(entities, dtype=torch.long),
        "members": torch.ones(entities, words, dtype=torch.bool),
    }
