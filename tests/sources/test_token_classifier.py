"""A token classifier of the transformers library as a model."""

import json
import shutil

import pytest
import torch
import transformers

import nerkit
from nerkit.annotation.teaching import Teachers
from nerkit.sources.token_classifier.tagged_words import (
    TaggedWord,
    Word,
    group_pieces,
    parse_tags,
    read_entities,
)
from tests.cli import output_of, refusal_of
from tests.tiny import AWKWARD, build_classifier

TEXTS = [document.text for document in AWKWARD] + ["Unheard-of words, split: xyzzy's plugh!"]


@pytest.fixture(scope="module")
def classifier(tmp_path_factory):
    return build_classifier(tmp_path_factory.mktemp("classifier"))


@pytest.fixture
def copy(classifier, tmp_path):
    return shutil.copytree(classifier, tmp_path / "copy")


def test_it_gives_what_the_pipeline_gives(classifier):
    pipeline = transformers.pipeline("ner", str(classifier), aggregation_strategy="first", device="cpu")
    expected = [
        [(e["entity_group"], e["start"], e["end"], e["score"]) for e in pipeline(text)] for text in TEXTS
    ]
    found = [
        [(e.label, e.start, e.end, pytest.approx(e.score, abs=1e-4)) for e in document.entities]
        for document in nerkit.load(classifier, device="cpu").pipe(TEXTS)
    ]
    assert found == expected
    assert {entity[0] for own in expected for entity in own} == {"LOC", "PER"}


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "unigram"])
def test_invisible_characters_change_nothing(tmp_path, kind):
    predictor = nerkit.load(build_classifier(tmp_path / "classifier", kind), device="cpu", threshold=0.01)
    text = " ".join(TEXTS)
    # One comes before each character, so the character at i moves to 2i + 1.
    marks = "\u200b\u200e\u2060\ufeff\xad"
    marked = "".join(marks[number % 5] + character for number, character in enumerate(text))
    expected = [(e.label, 2 * e.start + 1, 2 * e.end, e.score) for e in predictor(text).entities]
    assert expected
    assert [(e.label, e.start, e.end, e.score) for e in predictor(marked).entities] == expected


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "unigram"])
def test_windows_change_nothing_for_a_model_that_ignores_context(tmp_path, kind):
    text = "  ".join([*TEXTS, "😀 \ud83d [SEP] </s> 北京\r\n"] * 3)
    short = build_classifier(tmp_path / "short", kind, positions=12, contextual=False)
    whole = build_classifier(tmp_path / "whole", kind, positions=2048, contextual=False)
    found = nerkit.load(short)(text).entities
    assert found == nerkit.load(whole)(text).entities
    assert found[-1].end > 0.9 * len(text)
    assert all(entity.text == entity.text.strip() for entity in found)
    assert [document.entities for document in nerkit.load(short).pipe(["", " \n"])] == [[], []]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("B-A I-A B-A O I-A I-B", ["A01", "A22", "A44", "B55"]),
        ("S-A B-A E-A I-A U-B L-B", ["A00", "A12", "A33", "B44", "B55"]),
        ("A A O A-B A-I B_A", ["A01", "A34", "A55"]),
        ("B I O", ["ENTITY01"]),
        ("B-A M-A E-A O", ["A02"]),
        ("A_B A_I A_B O", ["A01", "A22"]),
        ("b-a i-a o b-a", ["a01", "a33"]),
        ("B-A X I-A [PAD] X [CLS] B-O", ["A02"]),
    ],
)
def test_tagging_schemes(tags, expected):
    tagged = [TaggedWord(Word(n, n + 1, n), tag, 1.0) for n, tag in enumerate(parse_tags(tags.split()))]
    found = read_entities("a" * len(tagged), tagged)
    assert [f"{label}{start}{end - 1}" for label, ((start, end),), *_ in found] == expected


def test_a_word_after_a_space_is_no_later_piece_of_an_entity():
    words = [Word(0, 3, 0), Word(3, 4, 1), Word(4, 7, 2), Word(8, 12, 3)]
    tagged = map(TaggedWord, words, parse_tags(["B-PER", "X", "X", "X"]), [1.0] * 4)
    assert [found.fragments for found in read_entities("Ann-Mai left", tagged)] == [((0, 7),)]


def always_tagging(folder, kind, tag, tags=("O", "B-PER", "I-PER", "X", "[PAD]")):
    """A classifier that gives every piece the same tag."""
    model = transformers.AutoModelForTokenClassification.from_pretrained(build_classifier(folder, kind))
    model.config.id2label = dict(enumerate(tags))
    torch.nn.init.zeros_(model.classifier.weight)
    model.classifier.bias.data = torch.tensor([9.0 * (name == tag) for name in tags])
    model.save_pretrained(folder)
    return nerkit.load(folder, device="cpu")


def test_special_tags_are_not_labels(tmp_path):
    predictor = always_tagging(tmp_path, "wordpiece", "[PAD]")
    assert (list(predictor.labels), predictor("Ann left").entities) == (["PER"], [])


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "unigram"])
def test_no_entity_crosses_a_blank_line(tmp_path, kind):
    predictor = always_tagging(tmp_path, kind, "I-PER")
    for blank in ("\n\n", "\r\n\r\n", " \n \t\n ", "\r\r", "\u2029"):
        found = predictor(f"Ann\r\nBerg{blank}Bo").entities
        assert [entity.text for entity in found] == ["Ann\r\nBerg", "Bo"]


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "unigram"])
def test_entities_hold_whole_characters(tmp_path, kind):
    words = ["Rene\u0301", "Ze\u0301lie", "Vie\u0323\u0302t", "👍🏽", "🇳🇴"]
    found = always_tagging(tmp_path, kind, "B-PER")(" ".join(words)).entities
    assert [entity.text for entity in found] == words


def test_windows_stay_short_and_a_full_device_halves_the_batch(tmp_path, monkeypatch, caplog):
    folder = build_classifier(tmp_path, positions=8192, contextual=False)
    text = " ".join(TEXTS * 20)
    expected = nerkit.load(folder, device="cpu")(text).entities
    forward, shapes = transformers.BertForTokenClassification.forward, []

    def short_of_memory(model, input_ids, **others):
        shapes.append(tuple(input_ids.shape))
        if input_ids.numel() > room:
            raise torch.OutOfMemoryError
        return forward(model, input_ids, **others)

    monkeypatch.setattr(transformers.BertForTokenClassification, "forward", short_of_memory)
    room = 512
    assert nerkit.load(folder, device="cpu")(text).entities == expected
    assert set(shapes) == {(2, 512), (1, 512)} and "out of memory" in caplog.text
    room = 100
    with pytest.raises(nerkit.NerkitError, match="does not fit"):
        nerkit.load(folder, device="cpu")(text)


def test_sentencepiece_words_end_at_punctuation_and_between_chinese_characters():
    # The pieces are ▁Par, is, the comma, a lone ▁, 北 and 京.
    words = group_pieces("Paris, 北京", [(0, 3), (3, 5), (5, 6), (6, 7), (7, 8), (8, 9)], [0, 0, 0, 1, 1, 1])
    assert words == [Word(0, 5, 0), Word(5, 6, 2), Word(7, 8, 3), Word(8, 9, 5)]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"auto_map": {"AutoModelForTokenClassification": "own.Model"}}, "author's own code"),
        ({"transformers_weights": "adapter_model.bin"}, "opens no pickle"),
        ({"id2label": {str(n): f"LABEL_{n}" for n in range(5)}, "label2id": None}, "no tag O"),
        ({"num_hidden_layers": 3}, "would be random"),
        ({"model_type": "unheard_of"}, "cannot be opened"),
        ({"architectures": ["BertForMaskedLM"]}, "not a nerkit model"),
    ],
)
def test_a_config_that_cannot_be_run_is_refused(copy, keys, message):
    config = copy / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | keys))
    assert message in refusal_of("predict", copy, "--text", "a")


def test_pickled_weights_are_never_opened(copy, monkeypatch):
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("a pickle was opened"))
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    assert "opens no pickle" in refusal_of("predict", copy, "--text", "a")
    index = {"weight_map": {"classifier.bias": "pytorch_model.bin"}}
    (copy / "model.safetensors.index.json").write_text(json.dumps(index))
    assert "opens no pickle" in refusal_of("predict", copy, "--text", "a")


def test_a_missing_tokenizer_is_refused(copy):
    for file in copy.glob("tokenizer*"):
        file.unlink()
    assert "no tokenizer files" in refusal_of("predict", copy, "--text", "a")


def test_in_an_ensemble_with_terms_each_votes_on_its_own_labels(copy, tmp_path):
    (copy / "training_args.bin").write_bytes(b"not wanted")
    (tmp_path / "list.txt").write_text("aspirin")
    output_of("terms", tmp_path / "list.txt", "--label", "Drug", "--output", tmp_path / "terms")
    output_of("ensemble", copy, tmp_path / "terms", "--output", tmp_path / "both")
    assert not list((tmp_path / "both").rglob("*.bin"))

    def scores(model):
        return {
            entity: entity.score for entity in nerkit.load(model, threshold=0.1)(" ".join(TEXTS)).entities
        }

    assert scores(tmp_path / "both") == pytest.approx(scores(copy) | scores(tmp_path / "terms"))
    assert {entity.label for entity in scores(tmp_path / "both")} == {"Drug", "LOC", "PER"}


def test_it_teaches_with_its_scores_and_only_its_own_labels(classifier, tmp_path):
    (taught,) = Teachers(tmp_path)(str(classifier), [nerkit.Document(" ".join(TEXTS))])
    expected = nerkit.load(classifier, threshold=0.02)(taught.text).entities
    assert expected and taught.entities == expected
    assert [e.score for e in taught.entities] == pytest.approx([e.score for e in expected], abs=1e-4)
    assert taught.annotated_only.labels == ("LOC", "PER")


@pytest.mark.parametrize(
    ("what", "action"),
    [
        ("a list of terms", "export"),
        ("a list of terms", "train"),
        ("a Hugging Face token classifier", "train"),
    ],
)
def test_what_cannot_be_done_to_a_source_is_refused(what, action, classifier, tiny_corpus, tmp_path):
    model, output = classifier, tmp_path / "out"
    if what == "a list of terms":
        output_of("terms", tiny_corpus, "--from-entities", "--output", model := tmp_path / "terms")
    if action == "export":
        pytest.importorskip("onnxruntime", reason="needs the onnx extra")
        arguments = [model, output]
    else:
        arguments = ["br", "--var", f"train={tiny_corpus}", "-s", output, "-o", f"trainer.start_from={model}"]
    assert f"is {what}, which cannot be" in refusal_of(action, *arguments)
    assert not output.exists()
