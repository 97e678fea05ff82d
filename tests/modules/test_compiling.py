"""``--compile`` and ``trainer.compile``, with a backend that runs what is traced and needs no compiler."""

from functools import partial

import pytest
import torch

import nerkit
from nerkit.config.building import build
from tests.cli import output_of, refusal_of
from tests.jobs import entities
from tests.tiny import AWKWARD, experiment, model_config, untrained


@pytest.fixture
def graphs(monkeypatch):
    """The graphs that have been compiled."""
    traced = []

    def backend(graph, _):
        traced.append(graph)
        return graph

    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    return traced


@torch.no_grad()
def test_one_graph_serves_every_length_and_padding_changes_no_vector(tiny_encoder, graphs):
    config = {"type": "transformer", "name": str(tiny_encoder), "window": 30, "mix_layers": 2}
    embedder = build(nerkit.TokenEmbedder, config, vocabulary=None, saved=None).eval()
    batches = [embedder._featurizer.sample_rows([length, 4, 5]) for length in (5, 9, 16, 23, 29)]
    batches = [[torch.from_numpy(batch[name]) for name in ("ids", "attention")] for batch in batches]
    expected = [embedder._encode(*batch) for batch in batches]
    lengths = []
    assert embedder.compile_encoder()
    compiled = embedder._run._compiled
    embedder._run._compiled = lambda *given: lengths.append(given[1].shape[1]) or compiled(*given)
    for (ids, attention), before in zip(batches, expected, strict=True):
        is_real = attention.bool()
        torch.testing.assert_close(embedder._encode(ids, attention)[is_real], before[is_real])
    assert lengths == [8, 16, 16, 24, 30]
    assert len(graphs) == 1


def test_predict_finds_the_same(tiny_run, graphs):
    command = ("predict", tiny_run, "--text", AWKWARD[0].text, "--device", "cpu")
    plain = entities(output_of(*command))
    assert plain[0]["entities"] and not graphs
    assert entities(output_of(*command, "--compile")) == plain and graphs


def test_a_model_that_was_trained_compiled_opens_as_any_other(tiny_encoder, tiny_corpus, tmp_path, graphs):
    config = experiment(tiny_corpus, epochs=1, compile=True) | {"model": model_config(tiny_encoder, "br")}
    nerkit.train(config, tmp_path / "run", device="cpu")
    assert graphs
    graphs.clear()
    assert nerkit.load(tmp_path / "run", device="cpu")("Pain.").entities is not None
    assert not graphs


def test_a_missing_compiler_is_one_message(tiny_run, monkeypatch):
    def backend(graph, _):
        raise OSError("No working C++ compiler found")

    torch.compiler.reset()
    monkeypatch.setattr(torch, "compile", partial(torch.compile, backend=backend))
    assert "cannot compile this encoder here" in refusal_of(
        "predict", tiny_run, "--text", "Pain.", "--compile"
    )


def test_what_cannot_be_compiled_says_so(tiny_encoder, tmp_path, caplog):
    (tmp_path / "terms.txt").write_text("pain\n")
    output_of("terms", tmp_path / "terms.txt", "--output", tmp_path / "terms")
    assert "cannot be compiled" in refusal_of("predict", tmp_path / "terms", "--text", "Pain.", "--compile")
    pipeline, _ = untrained(model_config(tiny_encoder) | {"embedders": [{"type": "characters"}]})
    pipeline.model.compile_encoders()
    assert "nothing to compile" in caplog.text
