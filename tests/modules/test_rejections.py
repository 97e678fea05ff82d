"""A rejected entity is a negative for its own label and fragments, and for nothing else."""

import pytest
import torch

import nerkit
from nerkit import NerkitError, TokenEntity
from nerkit.config.building import build
from nerkit.modules.decoders.rejections import rejection_loss
from tests.documents import annotated, reviewed
from tests.tiny import BIAFFINE, BR, forest, model_config, predictor_of, untrained

GAPS = {"type": "gaps", "detector": BIAFFINE, "hidden": 16}
DECODERS = {
    "spans": {"type": "spans", "detector": BIAFFINE},
    "br": {"type": "spans", "detector": BR},
    "br_softmax": {"type": "spans", "detector": BR | {"head": "softmax"}},
    "br_iou": {"type": "spans", "detector": BR | {"positives": "iou"}},
    "gaps": GAPS,
    "s2f": forest(BIAFFINE, BIAFFINE, max_paths=5000),
    "hybrid": forest(BR, BR, root_scratchpad=True, max_paths=5000),
    "gated": forest(BIAFFINE, BIAFFINE, gate=0.9),
    "backward": forest(BIAFFINE, BIAFFINE, type="backward_forest", max_paths=5000),
    "crf": {"type": "crf"},
}
OTHERS = {
    "childless": forest(BIAFFINE, BIAFFINE, ending="childless"),
    "tagger": {"type": "tagger"},
    "word_pairs": {"type": "word_pairs", "hidden": 16, "channels": 8},
    "vote": {"type": "vote", "members": [GAPS, DECODERS["spans"]]},
}


def decoder_and_batch(config):
    torch.manual_seed(0)
    vocabulary = nerkit.Vocabulary(["A", "B"], [0.5, 0.5], 4, 5.0)
    decoder = build(nerkit.Decoder, config, input_dim=8, vocabulary=vocabulary).eval()
    return decoder, torch.randn(2, 6, 8), torch.arange(6) < torch.tensor([[6], [5]])


@pytest.mark.parametrize("name", DECODERS)
def test_the_probability_that_is_lowered_is_the_score_of_the_prediction(name):
    decoder, states, mask = decoder_and_batch(DECODERS[name])
    with torch.no_grad():
        found = [(row, e) for row, own in enumerate(decoder(states, mask, 1e-6)) for e in own.entities]
        probabilities = decoder.log_probabilities(states, mask, found).exp()
    if name in ("gaps", "s2f", "hybrid", "backward"):
        assert {len(entity.fragments) for _, entity in found} == {1, 2, 3}
    # The gaps' score is multiplied by the count of entities in the outer span, which starts just above 1.
    tolerance = 0.2 if name == "gaps" else 1e-3
    assert found and probabilities.tolist() == pytest.approx([e.score for _, e in found], rel=tolerance)


@pytest.mark.parametrize("name", DECODERS | OTHERS)
def test_a_step_lowers_the_loss_of_rejected_entities(name):
    decoder, states, mask = decoder_and_batch((DECODERS | OTHERS)[name])
    shapes = [((0, 1),), ((1, 3),), ((3, 5),), ((0, 1), (3, 5))]
    rejected = [(1, TokenEntity("B", fragments)) for fragments in shapes]
    before = rejection_loss(decoder, states, mask, rejected)
    before.backward()
    torch.optim.SGD(decoder.parameters(), lr=0.01).step()
    assert 0 < rejection_loss(decoder, states, mask, rejected) < before


def test_no_other_span_or_label_gets_a_gradient():
    documents = [reviewed("a severe pain and rash", [("Sign", "rash")], [("ADR", "severe pain")])]
    pipeline, sentences = untrained(
        model_config(decoder=DECODERS["spans"]), [*documents, annotated("itch", ("ADR", "itch"))]
    )
    grids = []
    pipeline.model.decoder.detector.grid.register_forward_hook(lambda _, __, logits: grids.append(logits))
    loss = pipeline.model(pipeline.model.batcher(sentences[:1]))
    gradient = sum(torch.autograd.grad(loss, grids))[0]  # (labels, first, last)
    assert gradient.nonzero().tolist() == [[0, 1, 2], [1, 4, 4]]
    assert gradient[0, 1, 2] > 0 > gradient[1, 4, 4]


@pytest.mark.parametrize("name", ["br", "gaps", "s2f"])
def test_a_rejection_unlearns_its_entity_and_not_those_that_share_its_words(name):
    text = "severe joint and muscle pain"
    wrong = ("ADR", "severe joint") if name == "br" else ("ADR", "severe", "muscle pain")
    right = ("ADR", "joint") if name == "br" else ("ADR", "severe joint", "pain")
    documents = [annotated(text, wrong, right), reviewed(text, [right], [wrong])]
    pipeline, sentences = untrained(model_config(decoder=DECODERS[name]), documents)
    optimizer = torch.optim.Adam(pipeline.model.parameters(), 0.01)
    for sentence, document in zip(sentences, documents, strict=True):
        for _ in range(60):
            optimizer.zero_grad()
            pipeline.model.train()(pipeline.model.batcher([sentence])).backward()
            optimizer.step()
        pipeline.model.eval()
        found = predictor_of(pipeline)(text).entities
        assert [entity for entity in documents[0].entities if entity in found] == document.entities


def test_a_decoder_that_cannot_learn_them_says_so():
    with pytest.raises(NerkitError, match="cannot learn rejected entities"):
        rejection_loss(
            nerkit.Decoder(), torch.zeros(1, 2, 8), torch.ones(1, 2), [(0, TokenEntity("A", ((0, 1),)))]
        )
