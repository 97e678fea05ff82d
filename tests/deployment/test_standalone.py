"""``nerkit export --standalone``"""

import json
import shutil
import subprocess
import sys

import pytest

import nerkit
from nerkit.deployment.export import quantizing
from nerkit.testing.samples import sample_documents
from tests.cli import output_of, refusal_of
from tests.deployment.test_export import TEXTS, needs_onnx, scores
from tests.tiny import (
    AWKWARD,
    BIAFFINE,
    BR,
    build_encoder,
    experiment,
    model_config,
    save_untrained,
    untrained,
)

pytestmark = needs_onnx

WITHOUT_TORCH = """
import sys
for name in ("torch", "transformers", "scipy", "sklearn", "pyarrow", "onnx", "_jsonnet"):
    sys.modules[name] = None
from nerkit.commands.main import main
main()
"""


@pytest.fixture(scope="module")
def gaps_run(tiny_encoder, tmp_path_factory):
    config = experiment(
        AWKWARD, tiny_encoder, {"type": "gaps", "detector": BIAFFINE}, epochs=3, batch_pieces=64
    )
    config["data"]["train"] = AWKWARD * 50
    config["model"]["selector"] = "seen_overlaps"
    nerkit.train(config, folder := tmp_path_factory.mktemp("gaps") / "run", device="cpu")
    return folder


@pytest.fixture(scope="module")
def standalone(gaps_run):
    folder = gaps_run.parent / "standalone"
    report = json.loads(output_of("export", gaps_run, folder, "--standalone", "--json"))
    assert report["agreement"] == 1
    assert "only 7 document(s)" in report["warnings"][0]
    return folder


def test_it_gives_the_originals_entities_scores_and_trace(gaps_run, standalone):
    texts = [*TEXTS, *(document.text for document in AWKWARD), "[SEP] \ud83d pain", "pain in knees " * 90]
    expected = scores(gaps_run, texts, threshold=0.02, device="cpu")
    assert any(len(entity.fragments) == 3 for _, entity in expected)
    assert scores(standalone, texts, threshold=0.02) == pytest.approx(expected, abs=1e-3)
    traces = [
        next(nerkit.load(model).pipe([AWKWARD[1]], trace=True)).meta["trace"]
        for model in (gaps_run, standalone)
    ]
    assert [own["span"] for own in traces[1]["outer_spans"]] == [
        own["span"] for own in traces[0]["outer_spans"]
    ]


def test_it_predicts_and_is_evaluated_without_torch(standalone, tiny_corpus):
    def without_torch(*arguments):
        command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True)

    for arguments in (["predict", standalone, tiny_corpus], ["evaluate", standalone, tiny_corpus, "--json"]):
        result = without_torch(*arguments)
        assert (result.returncode, result.stdout) == (0, output_of(*arguments)), result.stderr
    refused = without_torch("predict", standalone.parent / "run", "--text", "a")
    assert refused.returncode == 2
    assert "This needs torch" in refused.stderr


@pytest.fixture
def own_contextualizers(own_registry):
    @nerkit.Contextualizer.register("clipped")
    class Clipped(nerkit.Contextualizer.by_name("convolution"), nerkit.Traceable):
        def forward(self, states, mask):
            states = super().forward(states, mask)
            # A step that depends on a tensor's values, which torch cannot trace.
            return states.clamp(max=0.01) if states.max() > 0.01 else states

        def traceable_form(self):
            convolve = super().forward
            return {"forward": lambda states, mask: convolve(states, mask).clamp(max=0.01)}

    @nerkit.Contextualizer.register("unclaimed")
    class Unclaimed(Clipped):
        pass


def test_boundary_regression_with_every_embedder_and_a_plugin_gives_the_originals_scores(
    tmp_path, own_contextualizers
):
    encoder = build_encoder(tmp_path / "encoder", "bpe", num_hidden_layers=1)
    embedders = [
        {"type": "transformer", "name": encoder, "pooling": "max"},
        {"type": "word_vectors", "dim": 8, "lstm": 4, "min_count": 1},
        {"type": "characters", "encoder": "lstm", "hidden": 4},
        "pos",
        "position",
    ]
    detector = BR | {"feature_maps": {"layers": 2, "dim": 8, "type": "parallel"}, "head": "softmax"}
    decoder = {"type": "spans", "detector": detector, "max_spans": 10_000}
    config = model_config(decoder=decoder, embedders=embedders, contextualizer="clipped")
    save_untrained(untrained(config, sample_documents(), context=3)[0], tmp_path / "model")
    output_of("export", tmp_path / "model", tmp_path / "standalone", "--standalone")
    expected = scores(tmp_path / "model", threshold=0.001, device="cpu")
    assert len(expected) > 100
    assert scores(tmp_path / "standalone", threshold=0.001) == pytest.approx(expected, abs=1e-4)
    traces = [
        next(nerkit.load(tmp_path / name).pipe(["a b c"], trace=True)).meta["trace"]
        for name in ("model", "standalone")
    ]
    assert traces[0]["proposals"] == traces[1]["proposals"] != []
    assert json.loads((tmp_path / "standalone/nerkit.json").read_text())["plugins"] == []


def test_a_subclass_is_not_traceable_because_its_parent_is(tmp_path, own_contextualizers):
    save_untrained(untrained(model_config(decoder="br", contextualizer="unclaimed"))[0], tmp_path / "model")
    with pytest.raises(nerkit.NerkitError, match=r"contextualizer 'unclaimed'\. Leave out standalone=True"):
        nerkit.export(tmp_path / "model", tmp_path / "out", standalone=True)


def test_a_tagger_in_int8_has_its_tables_in_int8_too(tiny_encoder, tmp_path, monkeypatch):
    import onnx

    monkeypatch.setattr(quantizing, "_LARGE_TABLE", 1)
    config = experiment(AWKWARD, tiny_encoder, "tagger", epochs=12, batch_pieces=24)
    config["model"]["embedders"][0]["layers"] = 0
    nerkit.train(config, tmp_path / "run", device="cpu")
    output_of("export", tmp_path / "run", tmp_path / "int8", "--standalone", "--int8")
    texts = [document.text for document in AWKWARD]
    expected = scores(tmp_path / "run", texts, device="cpu")
    assert expected
    assert scores(tmp_path / "int8", texts) == pytest.approx(expected, abs=0.05)
    graph = onnx.load(tmp_path / "int8" / "network.onnx").graph
    tables = {node.input[0] for node in graph.node if node.op_type == "Gather"}
    looked_up = [
        weights for weights in graph.initializer if weights.name in tables and weights.dims[-1] == 32
    ]
    assert {weights.data_type for weights in looked_up} == {onnx.TensorProto.INT8}


def test_what_it_cannot_hold_is_refused_by_name_with_the_ways_on(tmp_path, own_contextualizers):
    save_untrained(untrained(model_config(contextualizer="unclaimed"))[0], tmp_path / "model")
    message = refusal_of("export", tmp_path / "model", tmp_path / "out", "--standalone")
    assert all(part in message for part in ("'unclaimed'", "Leave out --standalone", "train distill"))
    assert not (tmp_path / "out").exists()


def test_mistakes_with_a_standalone_export(standalone, tmp_path):
    assert "is an export" in refusal_of("predict", standalone, "--text", "a", "--precision", "bf16")
    assert "is a standalone export" in refusal_of("export", standalone, tmp_path / "again")
    for name in ("network.onnx", "featurizers.json", "embedders/0/tokenizer.json"):
        damaged = shutil.copytree(standalone, tmp_path / name.replace("/", "-"))
        (damaged / name).write_text("cut")
        assert "incomplete or damaged" in refusal_of("predict", damaged, "--text", "a")
