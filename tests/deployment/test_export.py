"""The encoder-only form of ``nerkit export``, its checks, and half precision."""

import functools
import importlib.util
import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from torch import nn

import nerkit
from nerkit.deployment.export import exporter, graphs
from nerkit.models.folder import ModelFolder
from nerkit.modules.token_embedders.onnx_graph import OnnxGraph
from tests import plugin  # noqa: F401
from tests.cli import output_of, refusal_of
from tests.tiny import AWKWARD, build_encoder, experiment, model_config, save_untrained, untrained

needs_onnx = pytest.mark.skipif(
    not all(map(importlib.util.find_spec, ("onnx", "onnxruntime", "onnxscript"))),
    reason="needs the onnx extra",
)
TEXTS = ["a", "", "joint and muscle pain", "x" * 40, "pain in knees " * 30]


def scores(model, texts=TEXTS, **options):
    found = nerkit.load(model, **options).pipe(texts)
    return {(number, e): e.score for number, document in enumerate(found) for e in document.entities}


@pytest.fixture(scope="module", autouse=True)
def traced_once():
    """Tracing takes seconds, so an encoder with the same weights gets the same graph."""
    trace, known = graphs._trace, {}

    def remembered(encoder, examples, names):
        weights = sum(p.sum().item() for p in encoder.parameters())
        key = (getattr(encoder, "layer_count", 0), weights, *examples[0])
        if key not in known:
            known[key] = trace(encoder, examples, names)
        return type(known[key]).FromString(known[key].SerializeToString())

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(graphs, "_trace", remembered)
        yield


@pytest.fixture(scope="module")
def exported(tiny_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "onnx"
    printed = output_of("export", tiny_run, folder, "--encoder-only")
    assert "still needs torch" in printed and "Agreement is 100.00% on 7 documents" in printed
    return folder


@needs_onnx
def test_an_export_gives_the_originals_entities_and_scores(tiny_run, exported, tiny_corpus):
    expected = scores(tiny_run, threshold=0.01, device="cpu")
    assert expected
    assert scores(exported, threshold=0.01) == pytest.approx(expected, abs=1e-4)
    ours, theirs = (json.loads(output_of("evaluate", m, tiny_corpus, "--json")) for m in (exported, tiny_run))
    assert ours["correct"] == theirs["correct"] > 0


@needs_onnx
def test_the_folder_holds_each_weight_once_and_no_path(exported):
    assert {file.suffix for file in exported.rglob("*") if file.is_file()} == {
        ".json",
        ".safetensors",
        ".onnx",
        ".md",
    }
    assert not [name for name in load_file(exported / "model.safetensors") if "0.encoder." in name]
    manifest = json.loads((exported / "nerkit.json").read_text())
    assert (manifest["format_version"], manifest["export"]) == (1, {"runtime": "onnx", "precision": "fp32"})
    assert b".py" not in (exported / "embedders/0/encoder.onnx").read_bytes().replace(b"pkg.torch", b"")


@needs_onnx
def test_int8_is_close_and_its_report_is_true(tiny_run, tiny_corpus, tmp_path):
    report = json.loads(
        output_of(
            "export", tiny_run, tmp_path / "q", "--encoder-only", "--int8", "--data", tiny_corpus, "--json"
        )
    )
    assert 1e-4 < report["state_error"] < 0.1
    scored = json.loads(output_of("evaluate", tmp_path / "q", tiny_corpus, "--json"))
    assert (report["f1"]["export"], report["entities"]["export"]) == (scored["f1"], scored["predicted"])
    assert report["agreement"] > 0.95


@needs_onnx
@pytest.mark.parametrize("decoder", ["br", "s2f", "hybrid"])
def test_every_decoder_with_a_users_component_and_a_mix_of_layers(
    decoder, tmp_path, own_registry, monkeypatch
):
    @nerkit.Contextualizer.register("own")
    class Own(nerkit.Contextualizer):
        def __init__(self, input_dim: int):
            super().__init__()
            self.layer, self.output_dim = nn.Linear(input_dim, 8), 8

        def forward(self, states, mask):
            return self.layer(states)

    # As for an encoder too large for one file. RoBERTa also takes fewer pieces than it declares.
    monkeypatch.setattr(graphs, "_MAX_BYTES_IN_ONE_FILE", 0)
    config = model_config(build_encoder(tmp_path / "encoder", "bpe"), decoder, contextualizer="own")
    config["embedders"][0] |= {"mix_layers": 2, "freeze": 1, "gradient_checkpointing": True}
    pipeline, _ = untrained(config)
    pipeline.model.embedders[0].mix.data = torch.tensor([1.0, -1.0])
    save_untrained(pipeline, tmp_path / "model")
    report = nerkit.export(tmp_path / "model", tmp_path / "onnx")
    assert report["form"] == "encoder-only"
    assert report["reasons"] == ["A standalone export cannot hold the contextualizer 'own'."]
    assert (tmp_path / "onnx/embedders/0/encoder.onnx.data").is_file()
    modes = {path.stat().st_mode for path in (tmp_path / "onnx").rglob("*") if path.is_file()}
    assert modes == {(tmp_path / "model/nerkit.json").stat().st_mode}
    best = functools.partial(scores, texts=[*TEXTS[:3], "x y " * 40], threshold=0.001, device="cpu")
    ours, theirs = (sorted(best(tmp_path / name).values())[-20:] for name in ("onnx", "model"))
    assert theirs
    assert ours == pytest.approx(theirs, abs=1e-4)


@needs_onnx
def test_a_graph_that_is_wrong_on_other_shapes_is_not_kept(tiny_run, tmp_path, monkeypatch):
    forward = OnnxGraph.forward

    def blind_when_long(self, ids, attention):
        return forward(self, ids * (ids.shape[1] < 30), attention)

    monkeypatch.setattr(OnnxGraph, "forward", blind_when_long)
    assert "states are off" in refusal_of("export", tiny_run, tmp_path / "out", "--encoder-only")
    assert not list(tmp_path.iterdir())


@needs_onnx
def test_entities_that_differ_past_the_tolerance_fail(tiny_run, tmp_path, monkeypatch):
    from nerkit.models import saving

    def without_heads(tensors, path, write=saving.write_tensors):
        write({name: tensor * (not name.startswith("decoder.")) for name, tensor in tensors.items()}, path)

    monkeypatch.setattr(saving, "write_tensors", without_heads)
    assert "past the tolerance of 0.005" in refusal_of("export", tiny_run, tmp_path / "out", "--encoder-only")
    assert not list(tmp_path.iterdir())
    output_of("export", tiny_run, tmp_path / "out", "--encoder-only", "--tolerance", 1)


@needs_onnx
def test_python_exports_a_model_with_its_stages_and_checks_it_on_a_table(tiny_run, tmp_path):
    config = {"source": {"type": "model", "path": str(tiny_run)}, "stages": ["test_denial"]}
    nerkit.build(config, tmp_path / "staged")
    table = {"note": [document.text for document in AWKWARD]}
    report = nerkit.export(
        tmp_path / "staged", tmp_path / "out", encoder_only=True, data=table, text_column="note"
    )
    assert (report["documents"], report["agreement"]) == (len(AWKWARD), 1)
    assert "f1" not in report
    assert "too few" in report["warnings"][0]
    assert "--" not in report["warnings"][0]
    found = [e for document in nerkit.load(tmp_path / "out").pipe(table["note"]) for e in document.entities]
    assert len(found) == report["entities"]["export"] > 0
    assert all("negated" in entity.meta["attributes"] for entity in found)


def test_pythons_advice_names_keywords(tiny_run, tmp_path):
    def refusal(model=tiny_run, output=tmp_path / "out", **options):
        with pytest.raises(nerkit.NerkitError) as caught:
            nerkit.export(model, output, **options)
        return str(caught.value)

    assert "how to read `data`" in refusal(labels=["Drug"])
    assert "`tolerance` is a share" in refusal(tolerance=2)
    assert "Give them with `data`" in refusal(data=[], tolerance=0.1)
    assert "not a loaded model" in refusal(nerkit.load(tiny_run, device="cpu"))
    (tmp_path / "mine.txt").write_text("mine")
    assert "force=True" in refusal(output=tmp_path)


@needs_onnx
def test_a_graph_that_is_far_off_in_int8_is_refused_with_pythons_advice(tiny_run, tmp_path, monkeypatch):
    monkeypatch.setitem(exporter._MAX_STATE_ERROR, "int8", 0)
    with pytest.raises(nerkit.NerkitError, match="Leave out int8=True"):
        nerkit.export(tiny_run, tmp_path / "out", encoder_only=True, int8=True)


@needs_onnx
def test_mistakes(tiny_run, exported, tiny_corpus, tmp_path):
    assert "is an input" in refusal_of("export", tiny_run, tiny_run, "--force")
    assert "an encoder-only export, which cannot be exported" in refusal_of(
        "export", exported, tmp_path / "again"
    )
    assert "runs on the CPU" in refusal_of("predict", exported, "--text", "a", "--device", "cuda")
    with pytest.raises(nerkit.NerkitError, match="cannot be trained"):
        nerkit.train(experiment(tiny_corpus, start_from=str(exported)), tmp_path / "run")
    save_untrained(untrained(model_config())[0], tmp_path / "plain")
    assert "no transformer" in refusal_of("export", tmp_path / "plain", tmp_path / "out", "--encoder-only")
    assert "--data" in refusal_of("export", tmp_path / "plain", tmp_path / "out", "--tolerance", 0.1)
    graph = shutil.copytree(exported, tmp_path / "damaged") / "embedders/0/encoder.onnx"
    graph.write_bytes(graph.read_bytes()[:1000])
    assert "damaged" in refusal_of("predict", tmp_path / "damaged", "--text", "a")
    graph.unlink()
    assert "damaged" in refusal_of("predict", tmp_path / "damaged", "--text", "a")


@pytest.mark.parametrize(
    ("device", "precision"),
    [
        ("cpu", "bf16"),
        pytest.param("cuda", "bf16", marks=pytest.mark.gpu),
        pytest.param("cuda", "fp16", marks=pytest.mark.gpu),
    ],
)
def test_half_precision_moves_scores_a_little(tiny_run, device, precision):
    texts = [document.text for document in AWKWARD]
    half, full = (
        scores(tiny_run, texts, device=device, precision=precision),
        scores(tiny_run, texts, device=device),
    )
    assert half != full
    assert half == pytest.approx(full, abs=0.03)


def test_a_precision_that_cannot_be_had(tiny_run):
    command = ("predict", tiny_run, "--text", "a", "--device", "cpu", "--precision")
    assert "needs a GPU" in refusal_of(*command, "fp16")
    assert "Choices: auto, bf16, fp16, fp32" in refusal_of(*command, "int8")


def test_a_precision_that_reaches_no_embedder_is_reported(tiny_run, tmp_path, caplog):
    save_untrained(untrained(model_config())[0], tmp_path / "plain")
    nerkit.load(tiny_run, device="cpu", precision="bf16")
    nerkit.load(tmp_path / "plain", device="cpu", precision="fp32")
    assert "changes nothing" not in caplog.text
    nerkit.load(tmp_path / "plain", device="cpu", precision="bf16")
    assert "bf16 changes nothing" in caplog.text


def test_an_overflow_is_an_error_that_names_the_precision(tiny_run, tmp_path):
    model = shutil.copytree(tiny_run / "model", tmp_path / "model")
    weights = load_file(model / "model.safetensors")
    # In float32 this only turns a unit off. bf16 rounds it to minus infinity.
    bias = weights["embedders.0.encoder.encoder.layer.0.intermediate.dense.bias"]
    bias[0] = torch.finfo(torch.float32).min
    save_file(weights, model / "model.safetensors")
    folder = ModelFolder(model)
    folder.write_manifest(folder.manifest)

    assert nerkit.load(model, device="cpu")("took aspirin").entities
    with pytest.raises(nerkit.NerkitError, match="not finite in bf16"):
        nerkit.load(model, device="cpu", precision="bf16")("took aspirin")
    command = ("predict", model, "--text", "took aspirin", "--device", "cpu", "--precision", "bf16")
    assert "not finite in bf16. Use the precision fp32." in refusal_of(*command)


@pytest.fixture
def model_with_own_encoder(tmp_path, own_registry):
    @nerkit.TokenEmbedder.register("letters")
    class Letters(nerkit.TokenEmbedder):
        """Reads the first and the last letter of each word."""

        def __init__(self):
            super().__init__()
            self.encoder = nn.Sequential(nn.Embedding(128, 8), nn.Flatten(2), nn.Linear(16, 8), nn.Tanh())
            self.output_dim = 8

        def tensorize(self, sentences):
            ends = [
                self.pad([[ord(word[end]) % 128 for word in s.words] for s in sentences]) for end in (0, -1)
            ]
            return {"letters": torch.stack(ends, dim=2)}

        def forward(self, inputs, mask):
            return self.encoder(inputs["letters"]).float()

        def set_precision(self, dtype):
            self.encoder.to(dtype)
            return True

        def exportable_encoder(self):
            return self.encoder, [{"input": torch.randint(128, (*shape, 2))} for shape in [(3, 5), (1, 40)]]

        def use_exported_encoder(self, graph):
            self.encoder = graph

    save_untrained(untrained(model_config(decoder="br", embedders=["letters"]))[0], tmp_path / "model")
    return tmp_path / "model"


def best_scores(model, **options):
    return sorted(scores(model, threshold=0.001, device="cpu", **options).values())[-20:]


def test_a_plugins_encoder_takes_the_precision(model_with_own_encoder):
    half = best_scores(model_with_own_encoder, precision="bf16")
    full = best_scores(model_with_own_encoder)
    assert half != full
    assert half == pytest.approx(full, abs=0.01)


@needs_onnx
def test_a_plugins_encoder_is_exported(model_with_own_encoder, tmp_path):
    output_of("export", model_with_own_encoder, tmp_path / "onnx")
    assert {path.name for path in tmp_path.iterdir()} == {"model", "onnx"}
    assert not [name for name in load_file(tmp_path / "onnx/model.safetensors") if "embedders" in name]
    expected = best_scores(model_with_own_encoder)
    assert expected
    assert best_scores(tmp_path / "onnx") == pytest.approx(expected, abs=1e-5)
