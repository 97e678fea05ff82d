"""Every kind of model gives a document the same entities alone and among others."""

import functools
import random
import threading

import pytest
import torch

import nerkit
from nerkit.modules.layers.onnx_runtime import depends_on_batch
from nerkit.sources.pausing import between_batches
from tests.cli import output_of
from tests.deployment.test_export import needs_onnx, traced_once  # noqa: F401
from tests.tiny import (
    AWKWARD,
    BIAFFINE,
    BR,
    DECODERS,
    build_classifier,
    forest,
    model_config,
    save_untrained,
    untrained,
)

WORDS = [*sorted({word for document in AWKWARD for word in document.text.split()}), "Zyx", "1984", "é", "!"]
# Float32's rounding moves a score by a few millionths. One scale for a batch in int8 moves it by thousandths.
NOISE = 2e-5
THRESHOLD = 0.02

# The caps are low enough to bite, so that one which a batch shared would show.
GAPS = {"type": "gaps", "detector": BIAFFINE, "max_spans": 40, "max_outer_spans": 5}
NETWORKS = {
    "spans": {"type": "spans", "detector": BR, "max_spans": 20},
    "forest": DECODERS["hybrid"] | {"max_paths": 12},
    "backward_forest": forest(BIAFFINE, BIAFFINE, type="backward_forest", max_paths=12),
    "gaps": GAPS,
    "tagger": {"type": "tagger"},
    "crf": {"type": "crf", "max_spans": 20},
    "word_pairs": {"type": "word_pairs", "hidden": 16, "channels": 4, "max_spans": 20},
    "vote": {"type": "vote", "members": [GAPS, {"type": "tagger"}]},
}


def random_texts(seed):
    """Texts of no to three sentences, and a sentence that is longer than the window and than the encoder."""
    rng = random.Random(seed)

    def sentence(length):
        return " ".join(rng.choices(WORDS, k=length)).capitalize() + "."

    texts = ["\n\n".join(sentence(rng.randint(1, 14)) for _ in range(rng.randint(1, 3))) for _ in range(9)]
    texts += ["", "pain", " ".join(rng.choices([*filter(str.isalpha, WORDS), "qwertyuiop"], k=50))]
    return rng.sample(texts, len(texts))


def answers(documents):
    return {(number, e): e.score for number, document in enumerate(documents) for e in document.entities}


def assert_independent(model, **options):
    predictor = nerkit.load(model, device="cpu", threshold=THRESHOLD, **options)
    for seed in range(2):
        texts = random_texts(seed)
        alone = answers(map(predictor, texts))
        assert len(alone) > 10
        assert answers(predictor.pipe(texts)) == pytest.approx(alone, abs=NOISE)


def save_network(folder, config):
    """An untrained model whose weights are large enough that its scores spread out."""
    pipeline, _ = untrained(config, window=32)
    for parameter in pipeline.model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    save_untrained(pipeline, folder)
    return folder


@pytest.fixture(scope="module")
def network(tiny_encoder, tmp_path_factory):
    @functools.cache
    def network(decoder, layers=1):
        contextualizer = {"type": "convolution", "filters": 8} if layers else {"type": "lstm", "hidden": 16}
        config = model_config(tiny_encoder, NETWORKS[decoder], contextualizer=contextualizer)
        config["embedders"][0]["layers"] = layers
        return save_network(tmp_path_factory.mktemp("network") / decoder, config)

    return network


@pytest.fixture(scope="module")
def export(network, tmp_path_factory):
    @functools.cache
    def export(*flags, layers=1):
        folder = tmp_path_factory.mktemp("export") / "model"
        output_of("export", network("gaps", layers), folder, *flags)
        return folder

    return export


@pytest.fixture
def terms(tmp_path):
    (tmp_path / "terms.csv").write_text("term,label\npain,ADR\njoint,Part\nrash,ADR\nneck,Part\nand,Part\n")
    output_of("terms", tmp_path / "terms.csv", "--output", tmp_path / "terms")
    return tmp_path / "terms"


def test_no_decoder_is_left_out():
    assert set(NETWORKS) == set(nerkit.Decoder.list_available())


@pytest.mark.parametrize("decoder", NETWORKS)
def test_a_network(network, decoder):
    assert_independent(network(decoder))


def test_a_student_with_no_transformer(network):
    assert_independent(network("gaps", 0))


def test_a_network_in_bf16(network):
    assert_independent(network("gaps"), precision="bf16")


@needs_onnx
@pytest.mark.parametrize(
    "flags", ["--encoder-only", "--encoder-only --int8", "--standalone", "--standalone --int8"]
)
def test_an_export(export, flags):
    assert_independent(export(*flags.split()))


@needs_onnx
def test_a_student_with_no_transformer_in_int8_is_close_to_its_original_and_runs_in_batches(network, export):
    student = export("--standalone", "--int8", layers=0)
    assert_independent(student)
    assert b"MatMulInteger" in (student / "network.onnx").read_bytes()
    assert not depends_on_batch(student / "network.onnx")
    exact, rounded = (
        answers(nerkit.load(model, threshold=THRESHOLD).pipe(random_texts(0)))
        for model in (network("gaps", 0), student)
    )
    shared = [key for key in exact.keys() & rounded.keys() if not key[1].discontinuous]
    assert len(shared) > 50
    assert max(abs(exact[key] - rounded[key]) for key in shared) < 0.05


@needs_onnx
@pytest.mark.parametrize("flags", ["--encoder-only --int8", "--standalone --int8"])
def test_in_int8_several_threads_share_the_sentences_and_change_no_score(export, flags, monkeypatch):
    import onnxruntime

    model, texts = export(*flags.split()), random_texts(0)
    expected = answers(nerkit.load(model, threshold=THRESHOLD).pipe(texts))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    run, calls, paused_on = onnxruntime.InferenceSession.run, iter(range(10**6)), set()
    both_running = threading.Barrier(2, timeout=30)

    def run_once_two_have_begun(*arguments):
        if next(calls) < 2:
            both_running.wait()
        return run(*arguments)

    monkeypatch.setattr(onnxruntime.InferenceSession, "run", run_once_two_have_begun)
    with between_batches(lambda: paused_on.add(threading.current_thread())):
        assert answers(nerkit.load(model, threshold=THRESHOLD).pipe(texts)) == expected
    assert paused_on == {threading.current_thread()}


@needs_onnx
def test_a_plugins_encoder_in_int8(tmp_path, own_registry):
    @nerkit.TokenEmbedder.register("letters")
    class Letters(nerkit.TokenEmbedder):
        def __init__(self):
            super().__init__()
            self.encoder = torch.nn.Sequential(torch.nn.Embedding(128, 8), torch.nn.Linear(8, 8))
            self.output_dim = 8

        def tensorize(self, sentences):
            return {"letters": self.pad([[ord(word[0]) % 128 for word in s.words] for s in sentences])}

        def forward(self, inputs, mask):
            return self.encoder(inputs["letters"])

        def exportable_encoder(self):
            return self.encoder, [{"input": torch.randint(128, shape)} for shape in [(3, 5), (1, 40)]]

        def use_exported_encoder(self, graph):
            self.encoder = graph

    model = save_network(tmp_path / "model", model_config(decoder=GAPS, embedders=["letters"]))
    output_of("export", model, tmp_path / "int8", "--int8")
    assert_independent(tmp_path / "int8")


def test_a_list_of_terms(terms):
    assert_independent(terms)


def test_a_token_classifier(tmp_path):
    assert_independent(build_classifier(tmp_path, positions=64))


def test_an_ensemble(network, terms, tmp_path):
    output_of("ensemble", network("gaps"), network("tagger"), terms, "--output", tmp_path / "all")
    assert_independent(tmp_path / "all")
