"""The estimate of GPU memory that a dry run prints."""

import pytest
from torch import nn

import nerkit
from nerkit.training.loop.settings import TrainerSettings
from nerkit.training.memory import describe_memory, estimate_memory
from tests.tiny import build_encoder, model_config, sentence, untrained

SENTENCES = [sentence(*["pain"] * 10)] * 20_000


def estimate(config, sentences=SENTENCES[:200], **settings):
    return estimate_memory(untrained(config)[0].model, sentences, TrainerSettings(**settings))


@pytest.fixture
def with_wide_layer(own_registry):
    @nerkit.Contextualizer.register("wide")
    class Wide(nerkit.Contextualizer):
        """Keeps ``width`` numbers a word for backward: the ReLU's output is the next layer's input."""

        def __init__(self, input_dim: int, width: int):
            super().__init__()
            self.layers = nn.Sequential(nn.Linear(input_dim, width), nn.ReLU(), nn.Linear(width, 8))
            self.output_dim = 8

        def forward(self, states, mask):
            return self.layers(states)

    return lambda width: model_config(decoder="tagger", contextualizer={"type": "wide", "width": width})


@pytest.mark.parametrize(("precision", "size"), [("fp32", 4), ("auto", 2)])
def test_a_layer_costs_what_it_keeps(with_wide_layer, precision, size):
    narrow, wide = (estimate(with_wide_layer(w), batch_pieces=500, precision=precision) for w in (100, 1100))
    added_matrices = 1000 * (24 + 8)
    assert wide["weight_bytes"] - narrow["weight_bytes"] == (added_matrices + 1000) * 4 * 4
    half_copies = added_matrices * 2 if precision == "auto" else 0
    assert wide["activation_bytes"] - narrow["activation_bytes"] == 500 * 1000 * size + half_copies


def test_the_suggestion_fits_the_card_and_leaves_enough_updates(with_wide_layer):
    found = estimate(with_wide_layer(10_000), SENTENCES, precision="fp32", batch_sentences=8)
    # A word keeps 40 kB, so 2**20 words take 42 GB. The data is 200,000 words, or 100 batches of 2,000.
    assert (found["filling_batch_pieces"], found["suggested_batch_pieces"]) == (2**20, 1024)
    assert found["activation_bytes"] == pytest.approx(8 * 10 * 40_000, rel=0.05)
    assert "trainer.batch_pieces=1048576 -o trainer.batch_sentences=null" in " ".join(describe_memory(found))


def test_the_encoders_options_show_and_attention_is_counted_as_fused(tmp_path):
    config = model_config(build_encoder(tmp_path, positions=512), "tagger")

    def activations(words, **keys):
        changed = config | {"embedders": [config["embedders"][0] | keys], "contextualizer": "none"}
        sentences = [sentence(*["pain"] * words)] * 100
        return estimate(changed, sentences, batch_pieces=2000, precision="fp32")["activation_bytes"]

    whole = activations(98)
    assert activations(498) == pytest.approx(whole, rel=0.1)
    assert activations(98, freeze=True) < activations(98, gradient_checkpointing=True) < whole / 2
