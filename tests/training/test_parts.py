"""The plan of batches, the optimizer's groups, schedules, accumulation and tuning."""

import random
from collections import Counter

import pytest
import torch

import nerkit
from nerkit import Document, Entity
from nerkit.config.building import build
from nerkit.decision import fitting as tuning
from nerkit.decision.calibration import Calibration, Thresholds
from nerkit.training.inputs.loader import StepBatches
from nerkit.training.inputs.plan import Plan
from nerkit.training.loop.processes import start_accelerator
from nerkit.training.loop.settings import TrainerSettings
from nerkit.training.loop.updating import Updater
from tests.tiny import model_config, sentence, untrained


def test_an_epoch_has_each_sentence_once_within_the_budget():
    sizes = [8] * 31 + [500]
    plan = Plan(
        [sentence("a")] * 32, sizes, build(TrainerSettings, {"batch_pieces": 64, "accumulate": 2}), 1, 1
    )
    batches = [batch for step in plan.epoch(1) for batch in step]
    assert sorted(number for batch in batches for number in batch) == list(range(32))
    assert sorted(map(len, batches)) == [1, 7, 8, 8, 8]
    assert plan.epoch(1) == plan.epoch(1) != plan.epoch(2)
    assert (plan.epochs, plan.steps) == (40, 120)


def test_sampling_favours_discontinuous_entities():
    split, whole = (
        sentence(*"abc", entities=[nerkit.TokenEntity("A", f)]) for f in (((0, 1), (2, 3)), ((0, 1),))
    )
    settings = build(TrainerSettings, {"repeat_discontinuous": 3, "keep_empty": 0.2})
    steps = Plan([split, whole, *[sentence("a")] * 10], [3] * 12, settings, 1, 1).epoch(1)
    assert Counter(min(n, 2) for step in steps for batch in step for n in batch) == {0: 3, 1: 1, 2: 2}


def test_the_encoder_has_its_own_rate_and_tables_do_not_decay(tiny_encoder):
    model = untrained(model_config(tiny_encoder))[0].model
    made = build(nerkit.Optimizer, {"lr": 0.5, "encoder_lr": 0.25}).create(
        model, model.pretrained_parameters()
    )
    found = {p: (group["lr"], group["weight_decay"]) for group in made.param_groups for p in group["params"]}
    encoder = model.embedders[0].encoder
    assert found[encoder.embeddings.word_embeddings.weight] == (0.25, 0)
    assert found[encoder.encoder.layer[0].output.dense.weight] == (0.25, 0.01)
    assert found[model.contextualizer.shortcut.weight] == (0.5, 0.01)
    assert found[model.contextualizer.shortcut.bias] == (0.5, 0)


@pytest.mark.parametrize(
    ("name", "middle", "last"), [("linear", 0.5, 1 / 80), ("cosine", 0.5, 0), ("constant", 1, 1)]
)
def test_schedules_warm_up_and_decay(name, middle, last):
    schedule = build(nerkit.Schedule, {"type": name, "warmup": 0.2})
    assert [schedule.factor(step, 100) for step in (0, 19, 60, 99)] == pytest.approx(
        [0.05, 1, middle, last], abs=1e-3
    )


def test_accumulated_batches_make_the_update_of_one_large_batch():
    results = []
    for cut in (None, 2):
        pipeline, sentences = untrained(model_config(decoder="tagger", dropout=0))
        settings = build(TrainerSettings, {"optimizer": "sgd", "clip": None})
        update = Updater(pipeline.model, settings, start_accelerator("cpu", "fp32")[0], 1)
        before = torch.nn.utils.parameters_to_vector(pipeline.model.parameters())
        groups = [sentences[:cut], sentences[cut:]] if cut else [sentences]
        update(StepBatches(list(map(pipeline.model.batcher, groups)), sum(map(len, sentences))), 0, 1.0)
        results.append(torch.nn.utils.parameters_to_vector(pipeline.model.parameters()) - before)
    assert results[0].abs().max() > 1e-3
    assert torch.allclose(*results, atol=1e-6)


def outcomes(chance, fragments, count=2000):
    rng, gold, found = random.Random(0), [], []
    for _ in range(count):
        entity = Entity("A", fragments, score := rng.uniform(0.02, 0.98))
        gold.append(Document("a b c", [entity] * (rng.random() < chance(score))))
        found.append(Document("a b c", [entity]))
    return gold, found


def test_each_kind_of_entity_is_calibrated_by_itself():
    truth = Calibration((0.6, -1.0), (1.0, 1.5))
    whole, split = (
        outcomes(lambda s: truth(s, False), ((0, 1),)),
        outcomes(lambda s: truth(s, True), ((0, 1), (4, 5))),
    )
    fitted = tuning.fit_calibration(whole[0] + split[0], whole[1] + split[1])
    assert [*fitted.continuous, *fitted.discontinuous] == pytest.approx([0.6, -1.0, 1.0, 1.5], abs=0.15)
    assert fitted(fitted.lowest_reaching(Thresholds(0.4, 0.4)), True) == pytest.approx(0.4, abs=1e-4)


@pytest.mark.parametrize(("chance", "count"), [(lambda s: 1, 2), (lambda s: 0, 2), (None, 0)])
def test_scarce_data_leaves_scores_about_as_they_are(chance, count):
    fitted = tuning.fit_calibration(*outcomes(chance, ((0, 1),), count))
    assert [fitted(score, False) for score in (0.1, 0.9)] == pytest.approx([0.1, 0.9], abs=0.25)


def test_senseless_scores_keep_their_order_and_become_the_mean_precision():
    fitted = tuning.fit_calibration(*outcomes(lambda s: 1 - s, ((0, 1),), 500))
    assert 0.45 < fitted(0.1, False) < fitted(0.9, False) < 0.55


def test_the_threshold_goes_where_f1_is_best():
    assert tuning.best_threshold(*outcomes(lambda score: score > 0.3, ((0, 1),))) == pytest.approx(
        0.3, abs=0.02
    )
    assert tuning.best_threshold(*outcomes(lambda score: 0, ((0, 1),), 5)) == 0.5


def test_discontinuous_entities_get_the_cut_at_which_their_own_f1_is_best():
    gold, found = outcomes(lambda score: score, ((0, 1), (4, 5)))
    gold += [Document("a b c", [Entity("A", ((0, 1), (4, 5)))])] * 1000
    found += [Document("a b c", [])] * 1000
    cut = tuning.discontinuous_threshold(gold, found, 0.45)
    assert cut == pytest.approx(tuning.best_threshold(gold, found), abs=0.07)
    assert cut < 0.3
    assert tuning.discontinuous_threshold(gold, found, 0.2) is None
    assert tuning.discontinuous_threshold(*outcomes(lambda score: score, ((0, 1),)), 0.45) is None
