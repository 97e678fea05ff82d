"""The CRF against a sum over every tag sequence."""

import itertools
import re
from collections import Counter

import pytest
import torch
from hypothesis import given

from nerkit import TokenEntity
from nerkit.modules.decoders.gold import Gold
from tests.modules.test_decoders import LABELS, WORDS, batch, decoder, entities


def random_crf():
    module = decoder("crf")
    module.transitions.data.normal_()
    module.output.bias.data.normal_()
    return module


@torch.no_grad()
def every_answer(module, states):
    """Each set of entities that one sentence can have, with its probability."""
    emissions, transitions = module.output(states).double().tolist(), module.transitions.tolist()
    scores = {}
    for tags in itertools.product(range(5), repeat=len(states)):
        spelled = "".join("OAaBb"[tag] for tag in tags)
        if re.fullmatch("(O|Aa*|Bb*)*", spelled):
            answer = frozenset(TokenEntity(m[0][0], (m.span(),)) for m in re.finditer("Aa*|Bb*", spelled))
            steps = sum(transitions[before][tag] for before, tag in itertools.pairwise((0, *tags)))
            scores[answer] = steps + sum(own[tag] for own, tag in zip(emissions, tags, strict=True))
    return dict(zip(scores, torch.tensor(list(scores.values())).softmax(0).tolist(), strict=True))


@torch.no_grad()
def test_a_score_is_the_probability_of_all_answers_with_that_entity():
    module, (states, _) = random_crf(), batch(3, 5)
    lengths = [5, 1, 3]
    decoded = module(states, torch.arange(5) < torch.tensor(lengths)[:, None], 0.0, True)
    for own_states, length, found in zip(states, lengths, decoded, strict=True):
        marginals = Counter()
        for answer, probability in every_answer(module, own_states[:length]).items():
            marginals.update(dict.fromkeys(answer, probability))
        scores = {entity._replace(score=1.0): entity.score for entity in found.entities}
        assert scores == pytest.approx(dict(marginals), rel=1e-4)
        for word, _, probability in found.trace["tags"]:
            by_tag = Counter()
            for entity, score in marginals.items():
                by_tag[entity.label, entity.start == word] += score * (entity.start <= word < entity.end)
            assert probability == pytest.approx(max(*by_tag.values(), 1 - by_tag.total()), rel=1e-4)


@torch.no_grad()
def test_the_loss_is_of_all_answers_that_the_annotation_allows():
    module, (states, mask) = random_crf(), batch(1, 5)
    answers = every_answer(module, states[0])
    gold = TokenEntity("A", ((0, 2),))
    assert (-module.loss(states, mask, [[gold]])).exp() == pytest.approx(answers[frozenset([gold])], rel=1e-4)

    annotated = torch.ones(1, 5, len(LABELS), dtype=torch.bool)
    annotated[0, 1:4, 0] = False
    allowed = sum(
        probability
        for answer, probability in answers.items()
        if gold in answer and all(other.label == "A" and other.end <= 4 for other in answer)
    )
    assert (-module.loss(states, mask, Gold([[gold]], annotated))).exp() == pytest.approx(allowed, rel=1e-4)


@torch.no_grad()
def test_a_soft_entity_is_learned_as_often_as_its_score_says():
    module, (states, mask) = random_crf(), batch(1, 2)
    entity = TokenEntity("A", ((0, 2),))
    present, absent = (module.loss(states, mask, [gold]) for gold in ([entity], []))
    mean = module.loss(states.expand(999, -1, -1), mask.expand(999, -1), [[entity._replace(score=0.3)]] * 999)
    assert (mean / 999 - absent) / (present - absent) == pytest.approx(0.3, abs=0.05)


@given(entities(2))
def test_it_gives_back_all_but_what_it_says_is_out_of_reach(gold):
    module, (_, mask) = decoder("crf"), batch(1)
    module.output = torch.nn.Identity()
    logits = torch.zeros(1, WORDS, 5, requires_grad=True)
    module.loss(logits, mask, [gold]).backward()
    found = module(30.0 * (logits.grad < 0), mask, 0.5)[0].entities
    assert {entity._replace(score=1.0) for entity in found} == set(gold) - set(module.out_of_reach(gold))
