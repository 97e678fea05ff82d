"""Word pairs (W2NER)."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tests.modules.test_decoders import WORDS, batch, decoder, entities
from tests.modules.test_gaps import same_bounds, words


def gradient_at_zero(module, gold):
    """The loss's gradient for each logit: a half minus its target, or 0 where it learns nothing."""
    logits = torch.zeros(len(gold), 3, WORDS, WORDS, requires_grad=True)
    module.grid.forward = lambda *_: logits
    module.loss(*batch(len(gold)), gold).backward()
    return logits.grad


@given(st.lists(entities(4) | same_bounds, min_size=1, max_size=3))
def test_gold_to_targets_to_decoding_is_the_identity(gold):
    module = decoder("word_pairs")
    logits = -999 * gradient_at_zero(module, gold)
    module.grid.forward = lambda *_: logits
    for own, found in zip(gold, module(*batch(len(gold)), 0.6), strict=True):
        assert sorted(found.entities) == sorted(set(own) - set(module.out_of_reach(own)))


def test_only_entities_whose_links_spell_out_others_are_out_of_reach():
    module = decoder("word_pairs")
    # The link from 1 to 3 would also make an entity of 0, 1 and 3.
    assert list(module.out_of_reach([words(1, 3), words(0, 1, 2, 3)])) == [words(1, 3)]
    assert not module.out_of_reach([words(0, 3), words(2, 3), words(0, 5), words(2, 5), words(2, label="B")])


def test_links_lie_above_the_diagonal_and_closings_below_it():
    gradient = gradient_at_zero(decoder("word_pairs"), [[words(1, 2, 5, label="B", score=0.75)]])[0]
    assert (gradient == -0.25).nonzero().tolist() == [[0, 1, 2], [0, 2, 5], [2, 5, 1]]
    assert not gradient[0].tril().any()
    assert not gradient[1:].triu(1).any()


@torch.no_grad()
def test_an_entity_scores_as_its_weakest_cell():
    (found,) = decoder("word_pairs")(*batch(1, 4), 0.0, True)
    assert len(found.entities) == 2 * (2**4 - 1)
    for entity, (candidate, links) in zip(found.entities, found.trace["chains"], strict=True):
        assert entity.score == pytest.approx(min([candidate.score, *links]))
