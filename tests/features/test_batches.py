"""Batches are made without torch, and plugins that make their own tensors still work."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch

import nerkit
from nerkit.config.building import build
from nerkit.features.batch import Batches
from nerkit.features.targets import Targets
from nerkit.modules.token_embedders.characters import CharacterEmbedder
from nerkit.text.alignment import align
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import TokenEntity, Unannotated
from tests.tiny import AWKWARD, model_config, sentence, untrained

WORKER = """
import pickle, sys
batcher, sentences = pickle.load(sys.stdin.buffer)
pickle.dump((batcher(sentences), "torch" in sys.modules), sys.stdout.buffer)
"""


def test_a_process_without_torch_makes_the_same_batch(tiny_encoder):
    config = model_config(tiny_encoder)
    config["embedders"] += ["word_vectors", "position"]
    pipeline, sentences = untrained(config)
    model = pipeline.model.eval()
    sent = pickle.dumps((model.batcher, sentences))
    worker = subprocess.run([sys.executable, "-c", WORKER], input=sent, capture_output=True, check=True)
    batch, imported_torch = pickle.loads(worker.stdout)
    assert not imported_torch
    assert batch.mask.sum() == sum(map(len, sentences))
    assert torch.equal(model(batch), model(model.batcher(sentences)))


def test_a_subclass_that_overrides_tensorize_is_asked(own_registry):
    @nerkit.TokenEmbedder.register("first_word_only")
    class FirstWordOnly(CharacterEmbedder):
        def tensorize(self, sentences):
            inputs = super().tensorize(sentences)
            return inputs | {"words": torch.zeros_like(inputs["words"])}

    pipeline, sentences = untrained(model_config() | {"embedders": ["first_word_only"]})
    batch = pickle.loads(pickle.dumps(pipeline.model.batcher(sentences)))
    assert not batch.inputs[0]["words"].any()
    assert pipeline.model(batch).isfinite()


def test_gold_is_not_soft_and_has_no_mask():
    targets = Targets.of([sentence("a", "b", entities=[TokenEntity("X", ((0, 1),))])], ["X"])
    assert targets.annotated is None
    assert not targets.soft


def test_the_mask_covers_what_nobody_annotated_also_in_a_window():
    whole = sentence(*"abcdef")
    whole.unannotated = [Unannotated(1, 3), Unannotated(3, 6, "Y"), Unannotated(0, 6, "not a label")]
    targets = Targets.of([whole, whole.part(2, 4)], ["X", "Y"])
    assert targets.soft
    assert np.array_equal(targets.annotated[0].T, [[1, 0, 0, 1, 1, 1], [1, 0, 0, 0, 0, 0]])
    assert np.array_equal(targets.annotated[1, :2].T, [[0, 1], [0, 0]])


@pytest.mark.parametrize(("keep_scores", "expected"), [(False, [1, 1]), (True, [1, 0.25])])
def test_scored_predictions_are_gold_unless_scores_are_asked_for(keep_scores, expected):
    entities = [nerkit.Entity("X", [(0, 4)]), nerkit.Entity("X", [(5, 12)], score=0.25)]
    document = nerkit.Document("took aspirin", entities)
    sentences = build(Preprocessor, {}).sentences(document)
    align(document, sentences, keep_scores=keep_scores)
    assert [entity.score for entity in sentences[0].entities] == expected
    assert Targets.of(sentences, ["X"]).soft == keep_scores


def test_a_decoder_that_knows_only_gold_refuses_soft_targets(own_registry):
    @nerkit.Decoder.register("gold_only")
    class GoldOnly(nerkit.Decoder):
        def loss(self, states, mask, gold):
            return states.sum()

    model = untrained(model_config(decoder={"type": "gold_only"}))[0].model
    assert model(model.batcher([sentence("a", entities=[TokenEntity("ADR", ((0, 1),))])])).isfinite()
    with pytest.raises(nerkit.NerkitError, match=r"GoldOnly.* only from complete gold"):
        model(model.batcher([sentence("a", entities=[TokenEntity("ADR", ((0, 1),), 0.5)])]))


def test_a_decoder_learns_what_was_annotated_from_its_gold(own_registry):
    @nerkit.Decoder.register("counting")
    class Counting(nerkit.Decoder):
        supports_soft_targets = True

        def loss(self, states, mask, gold):
            return gold.annotated.sum()

    @nerkit.Decoder.register("waiting")
    class WaitingForAnArgument(nerkit.Decoder):
        supports_soft_targets = True

        def loss(self, states, mask, gold, annotated=None):
            return states.sum()

    partly = sentence("a", "b", "c")
    partly.unannotated = [Unannotated(0, 2)]
    counting, waiting = (
        untrained(model_config(decoder={"type": name}))[0].model for name in ("counting", "waiting")
    )
    assert counting(counting.batcher([partly])) == len(counting.vocabulary.labels)
    with pytest.raises(nerkit.NerkitError, match="only from complete gold"):
        waiting(waiting.batcher([partly]))


def test_a_batch_that_is_cut_from_many_sentences_is_the_one_that_they_make_alone(tiny_encoder):
    config = model_config(tiny_encoder)
    config["embedders"][0]["window"] = 8  # So that the longer sentences take several rows.
    config["embedders"] += ["word_vectors"]
    pipeline, _ = untrained(config, context=3)
    model = pipeline.model.eval()
    sentences = pipeline.preprocessor.sentences(nerkit.Document("\n\n".join(own.text for own in AWKWARD)))
    prepared = Batches(model.batcher, sentences)
    assert prepared.sizes == [model.batcher.sizes([own])[0] for own in sentences]
    for numbers in ([0], [3, 1], [len(sentences) - 1, 2, 0]):
        cut, alone = prepared.cut(numbers), model.batcher([sentences[number] for number in numbers])
        assert len(cut.inputs[0]["ids"]) > len(numbers)
        for name, array in alone.inputs[0].items():
            assert np.array_equal(cut.inputs[0][name], array)
        assert torch.allclose(model.token_states(cut), model.token_states(alone), atol=1e-6)
