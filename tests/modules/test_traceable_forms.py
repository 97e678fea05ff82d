"""A module's traceable form gives what the module gives. Nothing here is traced."""

import pytest
import torch

import nerkit
from nerkit.config.building import build
from nerkit.modules.layers.convolution import MaskedConvolution
from nerkit.modules.layers.tracing import use_traceable_form
from tests.modules.test_decoders import VOCABULARY

MASK = torch.arange(6) < torch.tensor([[6], [1], [4]])


def before_and_after(module, call):
    with torch.no_grad():
        before = call(module.eval())
        for part in module.modules():
            if isinstance(part, nerkit.Traceable):
                use_traceable_form(part)
        return before, call(module)


@pytest.mark.parametrize("kernel", [1, 2, 3])
def test_a_convolution_over_small_vectors(kernel):
    states = torch.randn(3, 6, 4).masked_fill(~MASK[..., None], torch.nan)
    module = MaskedConvolution(4, 8, kernel)
    torch.testing.assert_close(*before_and_after(module, lambda own: own(states, MASK)))
    assert "forward" in vars(module)


@pytest.mark.parametrize("keys", [{"hidden": 8}, {"hidden": 7}, {"hidden": 1}, {"distance": False}])
@pytest.mark.parametrize(
    "limits", [{}, {"label": torch.tensor([1, 0, 0]), "earliest": torch.tensor([2, 2, 0])}]
)
@pytest.mark.parametrize("floor", [0.0, 0.02])
def test_the_biaffine_detector(keys, limits, floor):
    torch.manual_seed(0)
    detector = build(nerkit.SpanDetector, {"type": "biaffine", **keys}, input_dim=8, vocabulary=VOCABULARY)
    rows = nerkit.Rows(torch.randn(3, 6, 8), MASK, **limits)
    before, after = before_and_after(detector, lambda own: own.detect_all(rows, floor).spans.tolist())
    assert before
    assert {span[:4]: span[4] for span in after} == pytest.approx({s[:4]: s[4] for s in before}, abs=1e-6)


def test_a_method_that_a_subclass_overrides_is_not_replaced_by_its_parents_form():
    class Strict(nerkit.SpanDetector.by_name("biaffine"), nerkit.Traceable):
        def detect_all(self, rows, floor):
            return super().detect_all(rows, 1.0)

    rows = nerkit.Rows(torch.randn(3, 6, 8), MASK)
    assert before_and_after(Strict(8, VOCABULARY), lambda own: len(own.detect_all(rows, 0.0).spans)) == (0, 0)
