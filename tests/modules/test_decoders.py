"""Gold goes to targets and comes back from decoding, given perfect scores."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import nerkit
from nerkit import Detections, Document, Entity, Spans, TokenEntity
from nerkit.config.building import build
from nerkit.modules.decoders.forest.mirroring import mirror
from nerkit.modules.decoders.forest.trie import levels
from nerkit.modules.decoders.gold import Gold
from nerkit.modules.layers.grid_targets import grid_targets
from nerkit.text.alignment import align
from nerkit.text.preprocessor import Preprocessor
from tests.tiny import BIAFFINE, forest

LABELS, WORDS = ["A", "B"], 9
VOCABULARY = nerkit.Vocabulary(LABELS, [0.1, 0.1], 4, 9.0)


def entities(most):
    edges = st.lists(st.integers(0, WORDS), min_size=2, max_size=2 * most, unique=True).map(sorted)
    fragments = edges.map(lambda cuts: tuple(zip(cuts[::2], cuts[1::2], strict=False)))
    return st.lists(
        st.builds(TokenEntity, st.sampled_from(LABELS), fragments, st.just(1.0)), max_size=6, unique=True
    )


def decoder(config):
    torch.manual_seed(0)
    return build(nerkit.Decoder, config, input_dim=8, vocabulary=VOCABULARY).eval()


def batch(sentences, words=WORDS):
    return torch.randn(sentences, words, 8), torch.ones(sentences, words, dtype=torch.bool)


class Parrot(nerkit.SpanDetector):
    """Detects, with score 1, just what it was taught for the same rows."""

    def __init__(self):
        super().__init__()
        self.taught = {}

    def loss(self, rows, gold):
        assert rows.starts[gold.row, gold.start].all()
        for number, states in enumerate(rows.states):
            self.taught[_Key(states)] = gold[gold.row == number]
        return torch.zeros(())

    def forward(self, rows, floor, cap, trace=False):
        found = [(number, self.taught[_Key(states)]) for number, states in enumerate(rows.states)]
        items = [(n, *span) for n, own in found for span in zip(own.start, own.end, own.label, strict=True)]
        return Detections(replace(Spans.of(items, rows.mask.device), score=torch.ones(len(items))))


class _Key:
    def __init__(self, states):
        self.states = states

    def __hash__(self):
        return 0

    def __eq__(self, other):
        return torch.allclose(self.states, other.states, atol=1e-5)


def perfect_forest(gold, states, mask, **keys):
    module = decoder(forest(BIAFFINE, BIAFFINE, depth=4, **keys))
    module.root, module.continuation = Parrot(), Parrot()
    seen = []
    module.step.register_forward_hook(lambda _, __, paths: seen.append(paths.state))
    module.loss(states, mask, gold)
    if keys.get("type") == "backward_forest":
        gold = [[mirror(e, int(real.sum())) for e in own] for own, real in zip(gold, mask, strict=True)]
    ends = {
        _Key(state): 99.0 if stop else -99.0
        for level, taught in zip(levels(gold, LABELS, 4), seen, strict=False)
        for state, stop in zip(taught, level.stops, strict=True)
    }
    module.stop_logits = lambda paths, _: torch.tensor([ends[_Key(state)] for state in paths.state])
    return module


@given(st.lists(entities(4), min_size=1, max_size=3))
@torch.no_grad()
def test_gold_to_trie_to_decoding_is_the_identity(gold):
    inputs = batch(len(gold))
    decoded = perfect_forest(gold, *inputs)(*inputs, 0.5)
    assert [sorted(found.entities) for found in decoded] == [sorted(own) for own in gold]


@given(st.lists(entities(4), min_size=1, max_size=3))
@settings(max_examples=40)
@torch.no_grad()
def test_it_is_the_identity_backwards_too_whatever_the_padding(gold):
    lengths = torch.tensor([max((entity.end for entity in own), default=1) for own in gold])
    inputs = batch(len(gold))[0], torch.arange(WORDS) < lengths[:, None]
    decoded = perfect_forest(gold, *inputs, type="backward_forest")(*inputs, 0.5)
    assert [sorted(found.entities) for found in decoded] == [sorted(own) for own in gold]


def test_a_childless_backward_forest_loses_last_parts_and_not_first_ones():
    gold = [TokenEntity("A", f) for f in [((0, 1),), ((0, 1), (3, 5)), ((3, 5),)]]
    module = decoder({"type": "backward_forest", "ending": "childless"})
    assert module.out_of_reach(gold) == {gold[2]: "the last part of another"}


@pytest.mark.parametrize("name", ["gaps", "backward_forest", "word_pairs", "crf", "vote"])
@torch.no_grad()
def test_nothing_is_learned_where_nobody_annotated(name):
    module, (states, mask) = decoder(name), batch(1)
    assert module.supports_soft_targets
    annotated = torch.zeros(1, WORDS, len(LABELS), dtype=torch.bool)
    assert module.loss(states, mask, Gold([[]], annotated)) == pytest.approx(0, abs=1e-5)
    assert module.loss(states, mask, Gold([[TokenEntity("A", ((1, 3),))]], annotated)) > 1
    assert module.loss(states, mask, Gold([[]], ~annotated)) == pytest.approx(module.loss(states, mask, [[]]))


@torch.no_grad()
def test_a_backward_forest_is_a_forest_on_the_reversed_sentence():
    states, mask = batch(1)
    annotated = torch.arange(WORDS)[None, :, None].expand(1, -1, len(LABELS)) > 2
    gold = TokenEntity("A", ((0, 1), (3, 5)), 0.7)
    backward = decoder("backward_forest").loss(states, mask, Gold([[gold]], annotated))
    mirrored = TokenEntity("A", ((4, 6), (8, 9)), 0.7)
    assert backward == decoder("forest").loss(states.flip(1), mask, Gold([[mirrored]], annotated.flip(1)))


@given(entities(4))
@torch.no_grad()
def test_childless_loses_just_what_it_says_is_out_of_reach(gold):
    inputs = batch(1)
    module = perfect_forest([gold], *inputs, ending="childless")
    assert set(module(*inputs, 0.5)[0].entities) == set(gold) - set(module.out_of_reach(gold))


@given(
    st.lists(st.text("abé頭", min_size=1, max_size=1), min_size=WORDS, max_size=WORDS),
    entities(1),
    st.sampled_from([" ", "\t ", "\u00a0"]),
)
def test_offsets_to_targets_to_decoding_is_the_identity(words, spans, gap):
    step = 1 + len(gap)
    gold = [Entity(e.label, ((e.start * step, e.end * step - len(gap)),)) for e in spans]
    document = Document(gap.join(words), gold)
    (sentence,) = build(Preprocessor, {"splitter": "none"}).sentences(document)
    assert not align(document, [sentence])
    module, inputs = decoder("spans"), batch(1)
    module.detector = Parrot()
    module.loss(*inputs, [sentence.entities])
    found = map(sentence.to_entity, module(*inputs, 0.5)[0].entities)
    assert Document(document.text, list(found)).entities == document.entities


@given(entities(2))
def test_the_tagger_gives_back_all_but_what_it_says_is_out_of_reach(gold):
    module, (_, mask) = decoder("tagger"), batch(1)
    module.output = torch.nn.Identity()
    logits = torch.zeros(1, WORDS, 5, requires_grad=True)
    module.loss(logits, mask, [gold]).backward()
    found = module(-999 * logits.grad, mask, 0.5)[0].entities
    assert set(found) == set(gold) - set(module.out_of_reach(gold))


def test_a_prefix_is_one_row_and_deeper_gold_is_left_out():
    gold = [
        TokenEntity("A", f)
        for f in [((0, 1),), ((0, 1), (2, 3)), ((0, 1), (4, 5)), ((6, 7), (8, 9), (10, 11))]
    ]
    roots, children = levels([[], gold], LABELS, 2)
    assert roots == ([(1, 0, 1, 0)], [1], [1])
    assert children == ([(0, 2, 3, 0), (0, 4, 5, 0)], [1, 1], [1, 1])
    assert list(decoder({"type": "forest", "depth": 2}).out_of_reach(gold)) == gold[3:]


@torch.no_grad()
def test_an_untrained_forest_cannot_blow_up_and_says_so_once(caplog):
    module = decoder(forest(BIAFFINE, BIAFFINE, max_paths=5))
    for decoded in module(*batch(2, 40), 0.0, True):
        depths = [len(path.fragments) for path, _ in decoded.nodes]
        assert depths == [1] * 5 + [2] * 5 + [3] * 5
    assert caplog.text.count("max_paths") == 1


@torch.no_grad()
def test_an_entitys_score_is_the_product_along_its_path():
    (decoded,) = decoder(forest(BIAFFINE, BIAFFINE, max_paths=5))(*batch(1), 0.0, True)
    nodes = {path[:2]: (path.score, stop) for path, stop in decoded.nodes}
    for label, fragments, score in decoded.entities:
        steps = [nodes[label, fragments[: n + 1]][0] for n in range(len(fragments))]
        assert score == pytest.approx(
            torch.tensor(steps).prod().item() * nodes[label, fragments][1], rel=1e-4
        )


def test_the_gate_learns_which_roots_to_follow_and_the_others_stay_entities():
    module, (states, mask) = decoder(forest(BIAFFINE, BIAFFINE)), batch(2)
    gold = [
        [TokenEntity("A", ((0, 1),), 1.0), TokenEntity("B", ((2, 3), (5, 7)), 1.0)],
        [TokenEntity("B", ((1, 3),), 1.0), TokenEntity("A", ((4, 5),), 1.0)],
    ]
    optimizer = torch.optim.Adam([*module.gate.parameters()], lr=1.0)
    for _ in range(20):
        optimizer.zero_grad()
        module.loss(states, mask, gold).backward()
        optimizer.step()

    with torch.no_grad():
        perfect = perfect_forest(gold, states, mask)
        perfect.gate = module.gate
        followed = []
        perfect.step.register_forward_hook(lambda _, __, paths: followed.append(len(paths.sentence)))
        for threshold, roots in [(module.gate_threshold, 1), (0, 4)]:
            perfect.gate_threshold = threshold
            followed.clear()
            assert [sorted(own.entities) for own in perfect(states, mask, 0.5)] == list(map(sorted, gold))
            assert followed == [roots, 1]


def test_the_gate_teaches_the_layers_below_it_nothing():
    module, (states, mask) = decoder("forest"), batch(1)
    gold = [[TokenEntity("A", ((0, 1), (3, 5)))]]
    (before,) = torch.autograd.grad(module.loss(states.requires_grad_(), mask, gold), states)
    torch.nn.init.normal_(module.gate.weight)
    (after,) = torch.autograd.grad(module.loss(states, mask, gold), states)
    assert before.any() and torch.equal(before, after)


def test_smoothing_moves_a_share_of_the_target_to_the_four_nearest_spans():
    gold = Spans.of([(0, 2, 5, 0)], torch.device("cpu"))
    targets = grid_targets(nerkit.Rows(*batch(1, 6)), gold, labels=1, smoothing=0.2)[0].view(6, 6)
    found = {
        (first, last): round(float(targets[first, last]), 3) for first, last in targets.nonzero().tolist()
    }
    assert found == {(2, 4): 0.8, (1, 4): 0.05, (3, 4): 0.05, (2, 3): 0.05, (2, 5): 0.05}
