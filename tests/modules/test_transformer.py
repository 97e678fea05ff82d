"""Encoders of each family, and words that they handle badly."""

import json
import shutil
from pathlib import Path

import pytest
import torch
import transformers
from safetensors.torch import load_file

import nerkit
from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.testing import check_component
from nerkit.text.preprocessor import Preprocessor
from tests.tiny import build_encoder, sentence, wordpiece_vocabulary


def embedder(name, **keys):
    return build(nerkit.TokenEmbedder, {"type": "transformer", "name": str(name), **keys}).eval()


def embed(module, *sentences):
    mask = module.pad([[1] * len(s) for s in sentences]).bool()
    return module(module.tensorize(sentences), mask)


@pytest.fixture(scope="module", params=["wordpiece", "bpe", "sentencepiece"])
def any_encoder(request, tmp_path_factory):
    return build_encoder(tmp_path_factory.mktemp(request.param), request.param)


def test_words_without_pieces_get_vectors_and_gradients(any_encoder):
    module = embedder(any_encoder)
    vectors = embed(module, sentence("took", "\u200b", "", "aspirin"))
    assert vectors.shape == (1, 4, 32)
    assert vectors.abs().sum(-1).min() > 0
    vectors.square().sum().backward()
    assert all(p.grad.isfinite().all() for p in module.parameters() if p.grad is not None)


def test_words_are_tokenized_as_in_running_text(any_encoder):
    module = embedder(any_encoder)
    ids = module.tensorize([sentence("joint", "aspirin")])["ids"][0].tolist()
    opening, _, *running = module.tokenizer("a joint aspirin")["input_ids"]
    assert ids == [opening, *running]


def test_a_word_is_the_mean_of_its_own_pieces(tiny_encoder):
    module = embedder(tiny_encoder)
    pieces = module.encoder(**module.tokenizer("took xyz aspirin", return_tensors="pt")).last_hidden_state[0]
    expected = torch.stack([pieces[1], pieces[2:5].mean(0), pieces[5]])
    assert torch.allclose(embed(module, sentence("took", "xyz", "aspirin"))[0], expected, atol=1e-5)


@pytest.mark.parametrize("pooling", ["mean", "first"])
@pytest.mark.parametrize("reach", [1, 40, 200])
def test_context_is_read_but_gets_no_vectors(tiny_encoder, pooling, reach):
    module, words = embedder(tiny_encoder, pooling=pooling), ["joint", "xyz", "pain", "and", "took"] * 30
    own = sentence(*words[70:75])
    own.before, own.after = words[max(0, 70 - reach) : 70], words[75 : 75 + reach]
    whole = sentence(*own.in_context)
    assert module.sizes([own]) == module.sizes([whole])
    expected = embed(module, whole)[0, len(own.before) :][:5]
    assert torch.allclose(embed(module, sentence("took"), own)[1], expected, atol=1e-5)
    assert not torch.allclose(embed(module, sentence(*own.words))[0], expected, atol=1e-3)


def test_context_comes_from_the_same_document():
    sentences = build(Preprocessor, check(Preprocessor, {"context": 3})).sentences(
        nerkit.Document("Took it. Felt very ill. No more.")
    )
    assert [" ".join(s.before) for s in sentences] == ["", "Took it .", "very ill ."]
    assert [" ".join(s.after) for s in sentences] == ["Felt very ill", "No more .", ""]


def test_a_huge_word_is_capped(any_encoder):
    module, huge = embedder(any_encoder), sentence("q-" * 400, "aspirin")
    assert module.sizes([huge]) == [16 + 1 + 2]
    assert embed(module, huge).abs().sum(-1).min() > 0


def test_long_input_is_read_in_windows_that_fit(any_encoder):
    module, long = embedder(any_encoder), sentence(*["joint"] * 499, "aspirin")
    assert module.tensorize([long])["ids"].shape[1] == 64
    last_window = embed(module, sentence(*long.words[-62:]))
    assert torch.allclose(embed(module, long)[0, -1], last_window[0, -1], atol=1e-5)


def test_special_tokens_in_the_text_are_text(any_encoder):
    module = embedder(any_encoder)
    inputs = module.tensorize([sentence("[SEP]", "<pad>", "[PAD]", "</s>", "\ud83d")])
    markers = set(module.tokenizer.all_special_ids) - {module.tokenizer.unk_token_id}
    assert markers.isdisjoint(inputs["ids"][0, 1:-1].tolist())
    assert inputs["attention"].all()


def test_a_folder_with_no_tokenizer_is_refused(tiny_encoder, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(Path(tiny_encoder, name), tmp_path)
    with pytest.raises(nerkit.NerkitError, match="no tokenizer files") as caught:
        embedder(tmp_path)
    assert str(tmp_path) in str(caught.value)


def test_bioberts_layout_loads_and_keeps_capitals(tiny_encoder, tmp_path):
    config = json.loads(Path(tiny_encoder, "config.json").read_text())
    del config["model_type"], config["architectures"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    cased = [*wordpiece_vocabulary()[:-8], "The", "A", "Aspirin", "Took", "Pain", "Rash", "Neck", "Back"]
    (tmp_path / "vocab.txt").write_text("\n".join(cased))
    weights = load_file(Path(tiny_encoder, "model.safetensors"))
    torch.save(weights, tmp_path / "pytorch_model.bin")

    loaded = embedder(tmp_path).encoder.embeddings.word_embeddings.weight
    assert torch.equal(loaded, weights["embeddings.word_embeddings.weight"])
    lowering = embedder(tmp_path, tokenizer_options={"do_lower_case": True})
    assert lowering.tensorize([sentence("Aspirin")])["ids"][0, 1] != cased.index("Aspirin")
    keeping = embedder(tmp_path)
    keeping.save(saved := tmp_path / "saved")
    reloaded = build(nerkit.TokenEmbedder, {"type": "transformer", "name": "gone"}, saved=saved)
    for module in (keeping, reloaded):
        assert module.tensorize([sentence("Aspirin")])["ids"][0, 1] == cased.index("Aspirin")


def test_weights_under_other_names_are_refused(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path, dirs_exist_ok=True)
    weights = load_file(Path(tiny_encoder, "model.safetensors"))
    (tmp_path / "model.safetensors").unlink()
    torch.save({f"module.{name}": tensor for name, tensor in weights.items()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(nerkit.NerkitError, match=r"lacks \d+ of the weights.*would start random"):
        embedder(tmp_path)


def test_half_precision_weights_train_in_float32(tiny_encoder, tmp_path):
    shutil.copytree(tiny_encoder, tmp_path, dirs_exist_ok=True)
    transformers.AutoModel.from_pretrained(tiny_encoder).half().save_pretrained(tmp_path)
    assert {parameter.dtype for parameter in embedder(tmp_path).parameters()} == {torch.float32}


@pytest.mark.parametrize(("freeze", "trained"), [(True, set()), (0, {"0", "1"}), (1, {"1"})])
def test_freezing(tiny_encoder, freeze, trained):
    named = embedder(tiny_encoder, freeze=freeze).encoder.named_parameters()
    assert {name.split(".")[2] for name, parameter in named if parameter.requires_grad} == trained


def test_the_encoder_of_a_t5_is_used_alone(tiny_encoder, tmp_path):
    transformers.AutoTokenizer.from_pretrained(tiny_encoder).save_pretrained(tmp_path)
    config = transformers.T5Config(vocab_size=200, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=2)
    transformers.T5Model(config).save_pretrained(tmp_path)
    check_component(nerkit.TokenEmbedder.by_name("transformer"), {"name": str(tmp_path)})


def test_an_encoder_that_does_not_exist_is_one_message(tmp_path):
    with pytest.raises(nerkit.NerkitError, match="cannot be opened"):
        embedder(tmp_path / "no" / "such")


@pytest.mark.download
@pytest.mark.parametrize("name", ["sentence-transformers/all-MiniLM-L6-v2", "FacebookAI/roberta-base"])
def test_real_encoders_tokenize_words_as_in_running_text_and_take_long_input(name):
    module = embedder(name)
    opening, _, *running = module.tokenizer("I took aspirin")["input_ids"]
    assert module.tensorize([sentence("took", "aspirin")])["ids"][0].tolist() == [opening, *running]
    with torch.no_grad():
        assert embed(module, sentence(*["pain"] * 520)).shape[:2] == (1, 520)
