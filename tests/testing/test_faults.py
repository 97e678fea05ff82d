"""The kit names each fault that it is there to find."""

import pytest
import torch
from torch import nn

import nerkit
from nerkit.testing import check_component

pytestmark = pytest.mark.usefixtures("own_registry")

FAULTS = {
    "shapes: forward returned": lambda self, states: self.layer(states)[..., 1:],
    "padding": lambda self, states: self.layer(states + states.mean(1, keepdim=True)),
    "gradients: none reaches its parameter": lambda self, states: states * 2,
    "gradients: none reaches the embedders": lambda self, states: self.layer(states.detach()),
    "gradients: not finite": lambda self, states: self.layer(states) + (states - states).sqrt(),
    "device": lambda self, states: self.layer(states) + torch.zeros(states.shape),
    "precision": lambda self, states: torch.lerp(self.layer(states), states.float(), 0.5),
    "saving": lambda self, states: self.layer(states) + self.unsaved,
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_network_part(fault):
    @nerkit.Contextualizer.register("faulty")
    class Faulty(nerkit.Contextualizer):
        def __init__(self, input_dim: int):
            super().__init__()
            self.layer, self.output_dim, self.unsaved = (
                nn.Linear(input_dim, input_dim),
                input_dim,
                torch.randn(input_dim),
            )

        def forward(self, states, mask):
            return FAULTS[fault](self, states)

    with pytest.raises(AssertionError, match=f"Faulty: {fault}"):
        check_component(Faulty)


def test_a_proposer_that_runs_past_the_sentence():
    @nerkit.SpanProposer.register("faulty")
    class Faulty(nerkit.SpanProposer):
        def forward(self, rows):
            row, start = rows.mask.nonzero(as_tuple=True)
            return nerkit.Spans(row, start, start + 2)

    with pytest.raises(AssertionError, match="past the end"):
        check_component(Faulty)


def test_a_tokenizer_that_loses_text():
    @nerkit.Tokenizer.register("faulty")
    class Faulty(nerkit.Tokenizer):
        def tokenize(self, text):
            return [(i, i + 1) for i, c in enumerate(text) if c.isascii() and c.strip()]

    with pytest.raises(AssertionError, match="no span covers"):
        check_component(Faulty)


def test_a_metric_that_shares_its_counts():
    @nerkit.Metric.register("faulty")
    class Faulty(nerkit.Metric):
        seen = []  # noqa: RUF012

        def update(self, gold, predicted):
            self.seen.append(gold)

        def compute(self):
            return {"seen": len(self.seen)}

    with pytest.raises(AssertionError, match="fresh metrics disagree"):
        check_component(Faulty)


def test_an_unregistered_class_is_told_how_to_register():
    class Unnamed(nerkit.Selector): ...

    with pytest.raises(nerkit.NerkitError, match=r"@Selector\.register"):
        check_component(Unnamed)
