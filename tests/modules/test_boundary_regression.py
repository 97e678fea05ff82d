import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import nerkit
from nerkit import Rows, Spans
from nerkit.config.building import build
from nerkit.modules.span_detectors.boundary_regression.matching import assign
from nerkit.modules.span_proposers.likeliest import likeliest_cells

VOCABULARY = nerkit.Vocabulary(["A", "B"], [0.1, 0.1], 9, 20.0)
CPU = torch.device("cpu")
spans = st.tuples(st.integers(0, 300), st.integers(1, 60)).map(lambda pair: (pair[0], sum(pair)))


def detector(**keys):
    torch.manual_seed(0)
    config = {"type": "boundary_regression", **keys}
    return build(nerkit.SpanDetector, config, input_dim=8, vocabulary=VOCABULARY).eval()


def rows(length, **keys):
    return Rows(torch.randn(1, length, 8), torch.ones(1, length, dtype=torch.bool), **keys)


def regressor(name):
    return build(nerkit.Regressor, name, input_dim=4, widths=[1])


@pytest.mark.parametrize(
    ("config", "widths"),
    [
        ("exhaustive", list(range(1, 10))),
        ({"type": "interval", "skip": 2}, [1, 4, 7]),
        ("series", [1, 2, 4, 8, 16, 32]),
        ({"type": "listed", "widths": [5, 1, 5]}, [1, 5]),
    ],
)
def test_the_widths_of_each_strategy(config, widths):
    assert build(nerkit.SpanProposer, config, input_dim=8, vocabulary=VOCABULARY).widths == widths


def test_the_papers_count_of_proposals():
    assert len(detector(proposer={"type": "listed", "widths": [1, 5]})(rows(50), 0, 1, True).proposed) == 96


def test_a_box_on_layer_k_covers_k_minus_one_more_tokens():
    module = detector(proposer={"type": "listed", "widths": [1, 2, 4]}, feature_maps={"layers": 2})
    proposed = module(rows(6), 0, 1, True).proposed
    assert proposed.width.bincount().tolist() == [0, 6, 5 + 5, 4, 3, 2]


def test_the_papers_offsets():
    offsets = regressor("start_length").encode(torch.tensor([[3.0, 6.0]]), torch.tensor([[5.0, 7.0]]))
    assert offsets[0].tolist() == pytest.approx([2 / 2, math.log(2 / 3)])


@pytest.mark.parametrize("name", ["start_length", "edges"])
@given(box=spans, gold=spans)
def test_decoding_the_targets_gives_the_gold(name, box, gold):
    module, box, gold = regressor(name), torch.tensor([box]).float(), torch.tensor([gold]).float()
    assert torch.equal(module.decode(box, module.encode(box, gold)).round(), gold)


def test_gold_far_from_every_box_still_gets_one():
    boxes, gold = rows(30).spans_of([1, 2, 4]), Spans.of([(0, 2, 20, 0), (0, 25, 28, 0)], CPU)
    box, target = assign(boxes, gold, 1, 0.7)
    assert set(target.tolist()) == {0, 1}
    assert boxes[box].width.tolist() == [4] * len(box)


def test_without_a_regressor_only_proposed_widths_are_found():
    module = detector(proposer={"type": "listed", "widths": [1, 4]}, regressor="none")
    assert set(module(rows(12), 0, 999).spans.width.tolist()) == {1, 4}
    assert [module.reaches(width) for width in (1, 3, 4)] == [True, False, True]


@pytest.mark.parametrize("push", [-50.0, 50.0, math.nan])
def test_wild_offsets_stay_after_the_earliest_start_and_inside_the_row(push):
    module = detector()
    for head in module.layers[0].regressor.heads.heads:
        head[-1].bias.data.fill_(push)
    found = module(rows(12, label=torch.tensor([1]), earliest=torch.tensor([5])), 0, 999).spans
    assert found.start.min() == 5
    assert found.end.max() == 12
    assert (found.width > 0).all()
    assert found.label.unique().tolist() == [1]


@pytest.mark.parametrize("positives", ["exact", "iou"])
def test_it_learns_to_find_a_width_that_it_never_proposes(positives):
    module = detector(
        proposer={"type": "listed", "widths": [1, 2, 4]}, positives=positives, dropout=0
    ).train()
    data, gold = rows(12), Spans.of([(0, 1, 4, 0), (0, 5, 12, 1)], CPU)
    optimizer = torch.optim.Adam(module.parameters(), 3e-3)
    for _ in range(120):
        optimizer.zero_grad()
        module.loss(data, gold).backward()
        optimizer.step()
    assert sorted(span[1:4] for span in module.eval()(data, 0.5, 99).spans.tolist()) == [
        (1, 4, 0),
        (5, 12, 1),
    ]


@pytest.mark.parametrize("name", ["boundary_regression", "biaffine"])
def test_a_row_with_no_room_for_a_span(name):
    module, data = detector(type=name), rows(3, label=torch.tensor([0]), earliest=torch.tensor([4]))
    loss = module.loss(data, Spans.of([], CPU))
    loss.backward()
    assert loss == 0
    assert len(module(data, 0, 9).spans) == 0


@pytest.mark.parametrize("tokens", [20, 45])
def test_a_learned_proposer_takes_the_first_of_equal_spans_whatever_the_padding(tokens):
    mask = (torch.arange(tokens) < 20)[None]
    rows = nerkit.Rows(torch.zeros(1, tokens, 4), mask)
    _, token, column = likeliest_cells(torch.zeros(1, tokens, 4), rows.fitting([1, 2, 3, 4]), rows, 2)
    assert [*zip(token.tolist(), column.tolist(), strict=True)] == [divmod(cell, 4) for cell in range(40)]
