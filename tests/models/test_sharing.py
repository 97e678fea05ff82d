"""A model folder can be published: no file in it has a local path, or a word of only one document."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import nerkit
from tests.cli import output_of
from tests.deployment.test_export import needs_onnx
from tests.documents import annotated
from tests.tiny import AWKWARD, build_classifier, experiment, write_corpus

NOTE = "Quillfeather Zyx 88417206 took aspirin . Quillfeather Zyx 88417206 got tinnitus 鑫 鑫"
PRIVATE = ["quillfeather", "zyx", "88417206", "7206", "鑫", r"\u946b", "secret-place"]


def tagged(document):
    words = list(re.finditer(r"\S+", document.text))
    tags = ["LONG" if len(word[0]) > 4 else "SHORT" for word in words]
    return replace(document, tokens=[word.span() for word in words], pos=tags)


def leaks(folder):
    """Each private word or path that a file holds. Three letters can turn up by chance among weights."""
    found = set()
    for file in filter(Path.is_file, folder.rglob("*")):
        contents = file.read_bytes().lower()
        is_weights = file.suffix in (".safetensors", ".onnx", ".data")
        for word in PRIVATE:
            if word.encode() in contents and (len(word) > 4 or not is_weights):
                found.add((file.name, word))
    return found


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("secret-place")


def record_where_it_came_from(encoder):
    """As earlier releases of transformers did."""
    for name, key in (("config.json", "_name_or_path"), ("tokenizer_config.json", "special_tokens_map_file")):
        config = json.loads((encoder / name).read_text())
        (encoder / name).write_text(json.dumps(config | {key: str(encoder), "name_or_path": str(encoder)}))


@pytest.fixture(scope="module")
def model(home, tiny_encoder):
    encoder = shutil.copytree(tiny_encoder, home / "encoder")
    record_where_it_came_from(encoder)
    (home / "vectors.txt").write_text("tinnitus 1 2\nrash 3 4\n")
    note = annotated(NOTE, ("Drug", "aspirin"))
    copy = annotated(NOTE + "\n", ("Drug", "aspirin"))
    data = write_corpus(home / "data.jsonl", map(tagged, [*AWKWARD, note, note, copy]))
    config = experiment(data, str(encoder), "br", epochs=1)
    config["model"]["embedders"][0]["tokenizer_options"] = {"cache_dir": str(home)}
    config["model"]["embedders"] += [
        {"type": "word_vectors", "source": str(home / "vectors.txt"), "min_count": 1},
        "pos",
    ]
    nerkit.train(config, home / "run", device="cpu")
    return home / "run" / "model"


def test_a_model_lists_only_shared_words_and_those_of_its_vectors(model):
    assert not leaks(model)
    assert {word for _, word in leaks(model.parent)} >= {"zyx", "secret-place"}, "the run itself has them"
    words = json.loads((model / "embedders" / "2" / "words.json").read_text())["words"]
    assert {"tinnitus", "rash", "pain", "aspirin"} <= set(words)
    assert "word=aspirin" in (model / "pos_tagger" / "tagger.json").read_text()


def test_so_does_a_model_that_goes_on_from_it_with_a_teacher(model, home, tiny_corpus):
    config = experiment(tiny_corpus, epochs=1, start_from=str(model))
    texts = write_corpus(home / "texts.jsonl", [nerkit.Document(NOTE)])
    config["data"]["train"] = [tiny_corpus, {"path": texts, "teacher": str(model)}]
    nerkit.train(config, home / "second", device="cpu")
    assert not leaks(home / "second" / "model")


def test_so_does_an_ensemble_with_a_token_classifier(model, home):
    classifier = build_classifier(home / "classifier")
    record_where_it_came_from(classifier)
    output_of("ensemble", model, classifier, "--output", home / "ensemble")
    assert not leaks(home / "ensemble")
    assert "PER" in nerkit.load(home / "ensemble").labels


@needs_onnx
@pytest.mark.parametrize("flags", [["--encoder-only"], []])
def test_so_does_an_export(model, home, flags):
    export = home / f"export{len(flags)}"
    output_of("export", model, export, *flags)
    assert not leaks(export)
    assert "This is an export for ONNX Runtime, in fp32" in (export / "README.md").read_text()
    installed_at = str(Path(nerkit.__file__).parent).encode()
    assert not [file.name for file in export.rglob("*.onnx") if installed_at in file.read_bytes()]


def test_an_encoder_of_the_hub_keeps_its_name_and_a_url_goes():
    from nerkit.models.local_paths import without_local_paths
    from nerkit.training.experiment import check_experiment

    config = experiment("data.jsonl", "someone/an-encoder")
    sources = ["glove", "hf://someone/words/en.txt", "https://intranet.example/v.txt?token=1", "~/v.txt"]
    config["model"]["embedders"][1:] = [{"type": "word_vectors", "source": source} for source in sources]
    checked = check_experiment(config, "config")
    public = without_local_paths({"model": checked["model"], "preprocessor": checked["data"]["preprocessor"]})
    encoder, *vectors = public["model"]["embedders"]
    assert encoder["name"] == "someone/an-encoder"
    assert [embedder["source"] for embedder in vectors] == [*sources[:2], "<local>", "<local>"]
