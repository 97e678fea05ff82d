"""The source `gliner`, against the package's own answers on tiny random models."""

import json
import os
import shutil
import socket
import string
from importlib import import_module
from importlib.util import find_spec

import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import nerkit
from nerkit.errors import NerkitError
from nerkit.modules.layers.onnx_runtime import turn_off_telemetry
from nerkit.sources.gliner.source import GlinerSource
from nerkit.sources.pausing import between_batches
from tests.cli import output_of, refusal_of
from tests.tiny import AWKWARD, build_encoder, write_corpus

if not find_spec("gliner") and not os.environ.get("NERKIT_TEST_GLINER"):
    pytest.skip("needs the gliner extra, which caps transformers; see .ci/run", allow_module_level=True)

turn_off_telemetry()
gliner = import_module("gliner")

pytestmark = pytest.mark.filterwarnings("error:Sentence of length", "ignore:Resizing embeddings")

LABELS = {"Drug": "took aspirin", "ADR": "a pain or rash"}
TEXT = "Severe joint pain after Lipitor, and a rash."
WIDTH = 3
KINDS = {
    "span": {},
    "averaging": {"span_mode": "markerV1"},
    "token": {"span_mode": "token_level"},
    "bi-encoder": {"labels_encoder": True},
    "bpe": {"encoder": "bpe"},
    "deberta": {"encoder": "deberta"},
}


def build_deberta(folder):
    """The family of the default model."""
    pieces = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "▁", *string.ascii_letters, "▁pain", "▁joint"]
    transformers.DebertaV2Tokenizer(vocab=[(piece, -1.0) for piece in pieces]).save_pretrained(folder)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    positions = {"relative_attention": True, "position_biased_input": False, "max_position_embeddings": 96}
    transformers.DebertaV2Config(vocab_size=len(pieces), **sizes, **positions).save_pretrained(folder)
    return str(folder)


def build_checkpoint(folder, encoder="wordpiece", labels_encoder=False, **settings):
    """Save a random model as the package does by default, with a pickle, in ``folder/checkpoint``."""
    place = folder / "encoder"
    name = build_deberta(place) if encoder == "deberta" else build_encoder(place, encoder, positions=96)
    settings |= {"model_name": name, "hidden_size": 16, "max_width": WIDTH, "max_len": 16}
    settings |= {"train_data": str(folder / "a.json")} | ({"labels_encoder": name} if labels_encoder else {})
    torch.manual_seed(0)
    model = gliner.GLiNER.from_config(settings, backbone_from_pretrained=False)
    # So that the scores are spread out, and depend on the words.
    for key, weight in model.named_parameters():
        if weight.dim() > 1:
            torch.nn.init.normal_(weight, std=1 if "word_embeddings" in key else 0.8 / weight.shape[1] ** 0.5)
    # A random model may put every score under a half. With its logits negated, it finds entities.
    if hasattr(model.model, "prompt_rep_layer") and not model.predict_entities(TEXT, list(LABELS)):
        for weight in model.model.prompt_rep_layer[-1].parameters():
            weight.data.neg_()
    model.save_pretrained(folder / "checkpoint")
    return folder / "checkpoint"


def build(name, output, **variables):
    # In a file, since the labels' order matters to GLiNER, and Jsonnet sorts an object's keys.
    (labels := output.with_suffix(".json")).write_text(json.dumps(LABELS))
    nerkit.build("gliner", output, variables={"labels": str(labels), "name": str(name), **variables})
    return output


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def package_answers(checkpoint, text, labels=tuple(LABELS), threshold=0.3):
    entities = gliner.GLiNER.from_pretrained(str(checkpoint)).predict_entities(
        text, labels if isinstance(labels, dict) else list(labels), False, threshold, multi_label=True
    )
    assert entities
    return pytest.approx({(e["label"], e["start"], e["end"]): e["score"] for e in entities}, abs=1e-4)


def answers(model, text, threshold=0.3):
    entities = nerkit.load(model, threshold=threshold)(text).entities
    return {(entity.label, *entity.fragments[0]): entity.score for entity in entities}


def candidates(source, *texts, floor=0.0):
    found = source.candidates([nerkit.Document(text) for text in texts], floor, False)
    return [{(one.label, *one.fragments[0]): one.score for one in own.found} for own in found]


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It tried to reach a server."))


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    return build_checkpoint(tmp_path_factory.mktemp("gliner"))


@pytest.fixture(scope="module")
def model(checkpoint):
    return build(checkpoint, checkpoint.parent / "model")


@pytest.fixture(scope="module")
def zero_shot(checkpoint):
    return GlinerSource(LABELS, str(checkpoint), device="cpu")


@pytest.mark.parametrize("kind", KINDS)
def test_the_folder_is_data_and_answers_as_the_package_does(kind, tmp_path):
    checkpoint = build_checkpoint(tmp_path / "original", **KINDS[kind])
    expected = package_answers(checkpoint, TEXT)
    (labels := tmp_path / "original" / "labels.json").write_text(json.dumps(LABELS))
    model = tmp_path / "model"
    output_of("build", "gliner", f"--var=labels={labels}", f"--var=name={checkpoint}", "--output", model)
    shutil.rmtree(tmp_path / "original")
    assert answers(model, TEXT) == expected
    for file in model.rglob("*.*"):
        assert file.suffix in (".json", ".safetensors", ".md")
        assert str(tmp_path).encode() not in file.read_bytes()


def test_an_early_checkpoint_gets_its_encoders_config_and_tokenizer(tmp_path):
    checkpoint = build_checkpoint(tmp_path / "original", "deberta")
    expected = package_answers(checkpoint, TEXT)
    edit(checkpoint / "gliner_config.json", encoder_config=None, vocab_size=-1, class_token_index=-1)
    for file in checkpoint.glob("tokenizer*"):
        file.unlink()
    model = build(checkpoint, tmp_path / "model")
    shutil.rmtree(tmp_path / "original")
    assert answers(model, TEXT) == expected


def test_from_the_hub_it_fetches_one_file_of_weights_and_keeps_the_name(model, tmp_path, monkeypatch):
    def download(repository, revision, allow_patterns):
        assert (repository, revision) == ("owner/model", "v1") and "pytorch_model.bin" not in allow_patterns
        return model / "source"

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    built = build("owner/model@v1", tmp_path / "model")
    assert json.loads((built / "nerkit.json").read_text())["source"]["name"] == "owner/model@v1"


def test_it_reads_descriptions_when_asked_to(checkpoint, model, tmp_path):
    described = answers(build(checkpoint, tmp_path / "model", prompt="descriptions"), TEXT)
    assert described == package_answers(checkpoint, TEXT, LABELS) and described != answers(model, TEXT)


@pytest.mark.parametrize("word", ["pain", "x" * 12], ids=["limit on words", "limit on pieces"])
def test_every_span_of_a_long_text_is_scored(zero_shot, word):
    (found,) = candidates(zero_shot, " ".join([word] * 101))
    step = len(word) + 1
    spans = [(start, end) for start in range(101) for end in range(start + 1, min(start + WIDTH, 101) + 1)]
    assert set(found) == {(label, start * step, end * step - 1) for label in LABELS for start, end in spans}


def test_a_span_is_scored_in_the_window_where_it_is_central(zero_shot):
    words = [string.ascii_lowercase[number % 26] for number in range(40)]
    whole, window = candidates(zero_shot, " ".join(words), " ".join(words[8:24]))
    assert whole["Drug", 30, 33] == pytest.approx(window["Drug", 14, 17], abs=1e-5)


def test_a_text_with_no_spaces_is_read_to_its_end(zero_shot):
    (found,) = candidates(zero_shot, "头痛" * 500)
    assert {offset for _, start, end in found for offset in range(start, end)} == set(range(1000))


@pytest.mark.parametrize("kind", ["span", "averaging", "token", "bi-encoder"])
def test_an_answer_does_not_depend_on_other_documents(kind, tmp_path):
    source = GlinerSource(LABELS, str(build_checkpoint(tmp_path, **KINDS[kind])), device="cpu")
    texts = [TEXT, "", "took aspirin", "took xyzzy", " \n", TEXT * 5, "a \ud800 <<ENT>> [SEP] b"]
    for text, together in zip(texts, candidates(source, *texts), strict=True):
        assert together == pytest.approx(candidates(source, text)[0], abs=1e-5)


def test_no_entity_crosses_a_blank_line(zero_shot):
    (found,) = candidates(zero_shot, "a\nb\n \nc")
    assert {key[1:] for key in found} == {(0, 1), (0, 3), (2, 3), (6, 7)}


def test_invisible_characters_and_dropped_words_move_no_score(zero_shot):
    plain, *others = candidates(
        zero_shot, "joint pain", "\ufeffjo\xadint pain\u200b", "joint\u0301 \ufffd pain"
    )
    for other, (first, second) in zip(others, [((1, 7), (8, 12)), ((0, 6), (9, 13))], strict=True):
        assert other["ADR", *first] == pytest.approx(plain["ADR", 0, 5], abs=1e-5)
        assert other["ADR", *second] == pytest.approx(plain["ADR", 6, 10], abs=1e-5)


def test_no_entity_parts_an_accent_from_its_letter(tmp_path):
    source = GlinerSource(LABELS, str(build_checkpoint(tmp_path, "bpe")), device="cpu")
    assert {key[1:] for key in candidates(source, "cafe\u0301 a")[0]} == {(0, 5), (0, 7), (6, 7)}


def test_the_floor_only_leaves_out_low_scores(zero_shot):
    (everything,) = candidates(zero_shot, TEXT * 4)
    floor = sum(everything.values()) / len(everything)
    (high,) = candidates(zero_shot, TEXT * 4, floor=floor)
    assert everything != high == {key: score for key, score in everything.items() if score > floor} != {}


def test_it_pauses_between_the_batches_of_one_document(zero_shot):
    pauses = []
    with between_batches(lambda: pauses.append(None)):
        candidates(zero_shot, "pain " * 1000, floor=0.99)
    assert len(pauses) > 2


def test_it_evaluates_calibrates_votes_and_teaches(model, tiny_encoder, tmp_path):
    gold = write_corpus(tmp_path / "gold.jsonl")
    assert "Drug" in output_of("evaluate", model, gold)
    output_of("calibrate", model, gold, "--output", tmp_path / "calibrated")
    assert answers(tmp_path / "calibrated", TEXT, 0.01) not in ({}, answers(model, TEXT, 0.01))

    (tmp_path / "list.txt").write_text("joint")
    output_of("terms", tmp_path / "list.txt", "--label", "Part", "--output", tmp_path / "terms")
    output_of("ensemble", model, tmp_path / "terms", "--output", tmp_path / "both")
    expected = answers(model, TEXT) | answers(tmp_path / "terms", TEXT)
    assert answers(tmp_path / "both", TEXT) == pytest.approx(expected, abs=1e-4)

    text = [nerkit.Document(f"{own.text} {number}") for own in AWKWARD for number in range(3)]
    variables = {"teacher": str(model), "text": text, "encoder": tiny_encoder, "epochs": 1}
    nerkit.train("distill", tmp_path / "student", variables=variables, device="cpu")
    assert set(nerkit.load(tmp_path / "student").labels) == set(LABELS)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"a": "pain " * 80}, "leaves too few for the text"),
        ({"a": "pain", "b": "pain"}, "the same description"),
        ({"a": "\ufffd"}, "makes nothing of"),
    ],
)
def test_prompts_that_cannot_work_are_refused(checkpoint, labels, message):
    with pytest.raises(NerkitError, match=message):
        GlinerSource(labels, str(checkpoint), "descriptions")


def test_a_bi_encoder_takes_many_labels_but_none_that_it_would_cut(tmp_path):
    name = str(build_checkpoint(tmp_path, labels_encoder=True))
    many = {f"label {number}": "pain" for number in range(100)}
    assert len(candidates(GlinerSource(many, name), "pain")[0]) == 100
    with pytest.raises(NerkitError, match="reads only 96"):
        GlinerSource({"a": "pain " * 100}, name, "descriptions")


def test_a_wrong_name_or_device_is_refused(checkpoint, model, tmp_path):
    with pytest.raises(NerkitError, match="no such folder"):
        build(tmp_path / "nowhere", tmp_path / "model")
    with pytest.raises(NerkitError, match=r"gliner_config\.json"):
        build(checkpoint.parent / "encoder", tmp_path / "model")
    with pytest.raises(NerkitError, match="no device 'cuda:99'"):
        nerkit.load(model, device="cuda:99")


def test_spare_weights_are_ignored_and_missing_ones_refused(model, tmp_path):
    file = shutil.copytree(model / "source", tmp_path / "copy") / "model.safetensors"
    weights = load_file(model / "source" / file.name)
    save_file(weights | {"spare": torch.zeros(1)}, file)
    assert answers(build(file.parent, tmp_path / "spare"), TEXT) == answers(model, TEXT)
    save_file({key: weight for key, weight in weights.items() if "rnn" not in key}, file)
    with pytest.raises(NerkitError, match="Missing key"):
        build(file.parent, tmp_path / "lacking")


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("gliner", {"model_name": "elsewhere"}, "an encoder elsewhere"),
        ("gliner", {"encoder_config": None}, "an encoder elsewhere"),
        ("gliner", {"labels_encoder": "elsewhere"}, "an encoder elsewhere"),
        ("gliner", {"labels_decoder": "elsewhere"}, "only the plain"),
        ("gliner", {"words_splitter_type": "stanza"}, "only the splitter"),
        ("gliner", {"_attn_implementation": "a/kernel"}, "never runs"),
        ("gliner", {"encoder_config": {"auto_map": {"AutoModel": "own.Model"}}}, "never runs"),
        ("tokenizer", {"auto_map": {"AutoTokenizer": ["own.Tokenizer", None]}}, "never runs"),
        ("tokenizer", None, "is missing"),
    ],
)
def test_a_folder_that_points_elsewhere_is_refused(model, tiny_corpus, tmp_path, file, changes, message):
    path = shutil.copytree(model, tmp_path / "copy") / "source" / f"{file}_config.json"
    edit(path, **changes) if changes else path.unlink()
    assert message in refusal_of("predict", tmp_path / "copy", tiny_corpus)
