"""The parts of the fastest student: dilated convolutions, and the detector of likely ends."""

import pytest
import torch

import nerkit
from nerkit import Rows, Spans
from nerkit.config.building import build

VOCABULARY = nerkit.Vocabulary(["A", "B"], [0.1, 0.1], 4, 9.0)


def test_a_word_sees_as_far_as_the_dilations_add_up_to():
    torch.manual_seed(0)
    config = {"type": "dilated", "hidden": 16, "dilations": [1, 2, 4]}
    contextualizer = build(nerkit.Contextualizer, config, input_dim=4).eval()
    vectors = torch.randn(1, 21, 4, requires_grad=True)
    contextualizer(vectors, torch.ones(1, 21, dtype=torch.bool))[0, 10, 0].backward()
    assert vectors.grad[0].abs().sum(1).nonzero()[:, 0].tolist() == list(range(3, 18))


def detector_with_ends(first, last):
    """A detector, and one row of six words in which only these are likely to start and to end an entity."""
    torch.manual_seed(0)
    detector = build(nerkit.SpanDetector, "likely_ends", input_dim=4, vocabulary=VOCABULARY).eval()
    detector.ends.weight.data = 20 * torch.eye(2, 4)
    detector.ends.bias.data.fill_(-10)
    states = torch.randn(1, 6, 4)
    states[..., :2] = 0
    states[0, first, 0] = 1
    states[0, last, 1] = 1
    return detector, Rows(states, torch.ones(1, 6, dtype=torch.bool))


def test_only_spans_from_a_likely_start_to_a_likely_end_are_found():
    detector, rows = detector_with_ends(first=[1, 4], last=[2, 4])
    found = detector(rows, 0.0, 100).spans
    places = [(1, 3), (1, 5), (4, 5)]
    assert [span[1:4] for span in found.tolist()] == [(*place, label) for place in places for label in (0, 1)]
    assert torch.allclose(detector.log_probabilities(rows, found).exp(), found.score)


@pytest.mark.parametrize("target", [1.0, 0.3])
def test_a_gold_span_is_learned_while_its_ends_are_still_unlikely(target):
    detector, rows = detector_with_ends(first=[], last=[])
    gold = Spans.of([(0, 1, 4, 1)], rows.states.device, [target])
    detector.loss(rows, gold).backward()
    score = detector.log_probabilities(rows, gold).exp().item()
    assert detector.output.bias.grad[1].item() == pytest.approx(score - target, abs=1e-5)


def test_a_label_that_nobody_looked_for_is_not_unlearned():
    detector, rows = detector_with_ends(first=[1], last=[2])
    annotated = torch.tensor([True, False]).expand(1, 6, 2)
    no_gold = Spans.of([], rows.states.device)
    detector.loss(Rows(rows.states, rows.mask, annotated=annotated), no_gold).backward()
    assert detector.output.bias.grad[0] > 0
    assert detector.output.bias.grad[1] == 0
    assert not detector.ends.bias.grad.any()
