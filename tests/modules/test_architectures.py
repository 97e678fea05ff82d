"""The transformer embedder's options, on encoders that are not built like BERT."""

import functools
import io
import json
import shutil
from pathlib import Path

import pytest
import sentencepiece
import torch
import transformers

import nerkit
from nerkit.config.building import build
from nerkit.modules.token_embedders.transformer import freezing
from nerkit.training.loop import checkpoints
from tests.architectures import build_architecture
from tests.modules.test_transformer import embed, embedder
from tests.tiny import AWKWARD, experiment, sentence

SENTENCES = [sentence("joint", "and", "muscle", "pain"), sentence("took", "xyz")]


@pytest.fixture(scope="module")
def encoder_of(tmp_path_factory):
    return functools.cache(lambda model_type: build_architecture(tmp_path_factory.mktemp("e"), model_type))


def trainable(module):
    return [name for name, parameter in module.encoder.named_parameters() if parameter.requires_grad]


@pytest.mark.parametrize(
    ("model_type", "first_layer", "still_trained"),
    [
        ("mpnet", "encoder.layer.0", ["encoder.layer.1"]),
        ("deberta-v2", "encoder.layer.0", ["encoder.layer.1"]),
        ("electra", "encoder.layer.0", ["encoder.layer.1"]),
        ("gpt2", "h.0", ["h.1", "ln_f"]),
        ("modernbert", "layers.0", ["layers.1", "final_norm"]),
        ("t5", "encoder.block.0", ["encoder.block.1", "encoder.final_layer_norm"]),
    ],
)
def test_backward_stops_above_the_frozen_layers(encoder_of, model_type, first_layer, still_trained):
    module = embedder(encoder_of(model_type), freeze=1, gradient_checkpointing=model_type != "mpnet").train()
    names = [name for name, _ in module.encoder.named_parameters()]
    assert trainable(module) == [name for name in names if name.startswith(tuple(still_trained))]

    outputs = []
    module.encoder.get_submodule(first_layer).register_forward_hook(lambda *call: outputs.append(call[2]))
    embed(module, *SENTENCES).square().sum().backward()
    assert not outputs[0][0].requires_grad
    assert all(p.grad is not None for p in module.parameters() if p.requires_grad)


def test_freezing_draws_no_random_numbers_and_works_without_gradients(encoder_of, tmp_path):
    embedder(encoder_of("mpnet")).save(tmp_path)
    states = []
    for freeze in (False, 0):
        torch.manual_seed(0)
        with torch.no_grad():
            config = {"type": "transformer", "name": "gone", "freeze": freeze}
            module = build(nerkit.TokenEmbedder, config, saved=tmp_path)
        states.append(torch.get_rng_state())
    assert torch.equal(*states)
    assert module.encoder.training
    assert all(name.startswith("encoder.layer.") for name in trainable(module))


@pytest.mark.parametrize("first_release", [True, False])
def test_each_parameter_recovers_its_own_moments(
    encoder_of, tiny_corpus, tmp_path, monkeypatch, first_release
):
    config = experiment(tiny_corpus, encoder_of("mpnet"), "br")
    config["model"]["embedders"][0]["freeze"] = 1
    write_tensors = checkpoints.write_tensors
    step = torch.optim.AdamW.step
    moments_before_step = []

    def watched_step(optimizer, *arguments):
        # By the sum of its weights, which tells a parameter from the others in both runs.
        moments = {p.sum().item(): state["exp_avg"].clone() for p, state in optimizer.state.items()}
        moments_before_step.append(moments)
        return step(optimizer, *arguments)

    def keep_first_checkpoint(tensors, path, metadata):
        record = json.loads(metadata["nerkit"])
        if first_release:
            del record["freezes_all_embeddings"]
        if not (tmp_path / "kept").exists():
            write_tensors(tensors, tmp_path / "kept", {"nerkit": json.dumps(record)})
        write_tensors(tensors, path, metadata)

    monkeypatch.setattr(torch.optim.AdamW, "step", watched_step)
    with monkeypatch.context() as patch:
        patch.setattr(checkpoints, "write_tensors", keep_first_checkpoint)
        if first_release:
            patch.setattr(freezing, "_trainable_inputs", lambda *_: [])
        nerkit.train(config, tmp_path / "run", device="cpu")
    (tmp_path / "run/metrics.json").unlink()
    (tmp_path / "kept").rename(tmp_path / "run/checkpoint.safetensors")
    nerkit.train(config, tmp_path / "run", device="cpu", recover=True)

    # An epoch is one step, so these are the second step of the whole run, and the same step recovered.
    _, unbroken, recovered = moments_before_step
    assert len(recovered) == len(unbroken) - first_release
    torch.testing.assert_close(recovered, {key: unbroken[key] for key in recovered}, rtol=0, atol=0)


@pytest.mark.parametrize("model_type", ["t5", "longformer", "gpt2", "deberta-v2"])
def test_dropout_0_leaves_no_dropout_and_is_not_saved_as_the_encoders_own(encoder_of, model_type, tmp_path):
    def is_repeatable(module):
        return torch.equal(embed(module.train(), *SENTENCES), embed(module, *SENTENCES))

    module = embedder(encoder_of(model_type), dropout=0)
    assert is_repeatable(module)
    module.save(tmp_path)
    for dropout in (0, None):
        config = {"type": "transformer", "name": "gone", "dropout": dropout}
        assert is_repeatable(build(nerkit.TokenEmbedder, config, saved=tmp_path)) == (dropout == 0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_the_modules_that_overflow_stay_in_float32(encoder_of, dtype):
    module = embedder(encoder_of("t5"))
    for name, parameter in module.named_parameters():
        if ".wo." in name:
            parameter.data *= 1e6  # Past the greatest number of fp16, as the outputs of real T5s go.
    expected = embed(module, *SENTENCES)
    module.set_precision(dtype)
    assert {(".wo." in name, p.dtype) for name, p in module.named_parameters()} == {
        (True, torch.float32),
        (False, dtype),
    }
    torch.testing.assert_close(embed(module, *SENTENCES), expected, atol=0.1, rtol=0)


@pytest.mark.parametrize("model_type", ["deberta", "deberta-v2"])
def test_deberta_in_half_precision(encoder_of, model_type):
    module = embedder(encoder_of(model_type))
    expected = embed(module, *SENTENCES)
    with torch.autocast("cpu", torch.bfloat16):
        found = embed(module, *SENTENCES)
    found.sum().backward()
    assert torch.equal(found, expected) == (model_type == "deberta")
    module.set_precision(torch.bfloat16)
    torch.testing.assert_close(embed(module, *SENTENCES), expected, atol=0.1, rtol=0)


@pytest.mark.parametrize("model_type", ["mpnet", "albert"])
def test_gradient_checkpointing_where_there_is_none(encoder_of, model_type):
    with pytest.raises(nerkit.NerkitError, match=f"of the type {model_type}. Leave it out"):
        embedder(encoder_of(model_type), gradient_checkpointing=True)


def test_a_model_of_several_parts_is_refused_before_its_weights_are_read(tmp_path):
    transformers.Gemma3Config().save_pretrained(tmp_path)
    with pytest.raises(nerkit.NerkitError, match=r"several parts \(text_config, vision_config\)"):
        embedder(tmp_path)


def test_an_export_of_8192_positions_is_checked_on_shorter_rows(encoder_of):
    module = embedder(encoder_of("modernbert"))
    assert module.sizes([sentence(*["pain"] * 8190)]) == [8192]
    _, examples = module.exportable_encoder()
    assert max(example["ids"].shape[1] for example in examples) == 1024


def test_damaged_weights_are_one_message(tiny_encoder, tmp_path):
    weights = shutil.copytree(tiny_encoder, tmp_path / "encoder") / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:1000])
    with pytest.raises(nerkit.NerkitError, match="cannot be opened"):
        embedder(weights.parent)


def test_a_checkpoint_whose_tokenizer_is_only_spm_model(encoder_of, tmp_path):
    for name in ("config.json", "model.safetensors"):
        shutil.copy(Path(encoder_of("deberta-v2"), name), tmp_path)
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(document.text for document in AWKWARD),
        model_writer=(spm := io.BytesIO()),
        vocab_size=45,
        **{"pad_id": 0, "pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]"},
        **{"unk_id": 3, "unk_piece": "[UNK]", "num_threads": 1, "minloglevel": 2},
    )
    (tmp_path / "spm.model").write_bytes(spm.getvalue())
    expected = sentencepiece.SentencePieceProcessor(model_proto=spm.getvalue()).encode("joint pain")
    assert embedder(tmp_path).tensorize([sentence("joint", "pain")])["ids"].tolist() == [[1, *expected, 2]]


def test_a_torch_that_cannot_pool_on_the_device_is_told_which_can(tiny_encoder, monkeypatch):
    def missing(*arguments, **keywords):
        raise NotImplementedError("The operator 'aten::_embedding_bag' is not implemented for the MPS device")

    monkeypatch.setattr(torch.nn.functional, "embedding_bag", missing)
    with pytest.raises(nerkit.NerkitError, match=r"mps needs torch 2\.10 or later"):
        embed(embedder(tiny_encoder), *SENTENCES)
