"""How often a step or a batch makes the host wait for a GPU, counted on a CPU."""

import pytest
import torch

from benchmarks.device.syncs import SyncCounter
from nerkit.config.building import build
from nerkit.models.saving import load_pipeline
from nerkit.training.inputs.loader import StepBatches
from nerkit.training.loop.processes import start_accelerator
from nerkit.training.loop.settings import TrainerSettings
from nerkit.training.loop.updating import Updater
from tests.tiny import model_config, untrained


@pytest.mark.parametrize(("decoder", "most"), [("br", 12), ("hybrid", 14)])
def test_a_training_step_has_few(decoder, most, tiny_encoder):
    pipeline, sentences = untrained(model_config(tiny_encoder, decoder))
    update = Updater(pipeline.model, build(TrainerSettings, {}), start_accelerator("cpu", "fp32")[0], 1)
    batches = StepBatches([pipeline.model.batcher(sentences)], sum(map(len, sentences)))
    update(batches, 0, 1.0)
    with SyncCounter() as counter:
        update(batches, 1, 1.0)
    assert 0 < counter.count <= most, counter.syncs


def test_a_trained_hybrid_predicts_with_few(tiny_run, tiny_encoder):
    model = load_pipeline(tiny_run / "model").model.eval()
    batch = model.batcher(untrained(model_config(tiny_encoder))[1])
    with torch.inference_mode(), SyncCounter() as counter:
        decoded = model.decode(batch, floor=0.1)
    assert any(len(entity.fragments) == 3 for own in decoded for entity in own.entities)
    assert 0 < counter.count <= 19, counter.syncs


def test_s2f_predicts_with_few(tiny_encoder):
    pipeline, sentences = untrained(model_config(tiny_encoder, "s2f"))
    batch = pipeline.model.batcher(sentences)
    with torch.inference_mode(), SyncCounter() as counter:
        decoded = pipeline.model.eval().decode(batch, floor=0.0)
    assert any(len(entity.fragments) == 3 for own in decoded for entity in own.entities)
    assert 0 < counter.count <= 16, counter.syncs
