"""A model's card is true of that model, and its metadata is the Hub's."""

import json
import re
import shutil
import sys

import pytest
from huggingface_hub import ModelCard

import nerkit
from nerkit.config.plugins import include_package
from nerkit.decision.calibration import Calibration
from nerkit.decision.decision import Decision
from nerkit.models.card import CardSettings, Scores, exported_card, model_card
from nerkit.modules.selectors.threshold import ThresholdSelector
from tests.tiny import AWKWARD, experiment, write_corpus

TEST = Scores("test", {"gold": 1200, "precision": 0.75, "recall": 0.5, "f1": 0.6})
SETTINGS = CardSettings(name="owner/drugs", license="mit", language="no", datasets=["owner/notes", "posts"])
PLUGIN = """
import nerkit

@nerkit.Selector.register("everything")
class Everything(nerkit.Selector.by_name("threshold")):
    pass
"""


def card_of(settings=None, calibration=None, **facts):
    decision = Decision(nerkit.Selector.by_name("threshold")(), calibration or Calibration())
    facts = {"description": "A list.", "labels": ["Drug"], "decision": decision, **facts}
    return model_card(settings or CardSettings(), **facts)


def trained_card(config, folder):
    nerkit.train(config, folder, device="cpu")
    return ModelCard.load(folder / "model" / "README.md")


def example_in(card):
    (example,) = re.findall(r"(?s)```python\n(.*?)```", card)
    return example


def test_the_hubs_client_reads_the_metadata():
    data = ModelCard(card_of(SETTINGS, scores=[TEST], base_models=["owner/encoder"])).data
    # Unquoted, the code of Norwegian would be YAML's false.
    assert (data.license, data.language, data.datasets) == ("mit", "no", ["owner/notes", "posts"])
    assert (data.library_name, data.model_name, data.base_model) == (
        "nerkit",
        "owner/drugs",
        ["owner/encoder"],
    )
    assert {(r.task_type, r.dataset_type, r.dataset_split) for r in data.eval_results} == {
        ("token-classification", "owner/notes", "test")
    }
    assert {r.metric_type: r.metric_value for r in data.eval_results} == {
        "precision": 0.75,
        "recall": 0.5,
        "f1": 0.6,
    }


def test_nothing_is_guessed_and_labels_stay_text():
    card = ModelCard(card_of(labels=["<b>", "[a](b)"]))
    assert set(card.data.to_dict()) == {"library_name", "pipeline_tag", "tags"}
    assert "<b>" not in card.text and "[a]" not in card.text


@pytest.mark.parametrize("card", [{"name": "/home/me/model"}, {"datasets": ["https://intranet.example/d"]}])
def test_a_path_or_an_address_is_refused(card, tmp_path):
    with pytest.raises(nerkit.NerkitError, match="not a name on the Hugging Face Hub"):
        nerkit.train(experiment("notes.jsonl") | {"card": card}, tmp_path)


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({}, "That was not tuned. **Its scores are not probabilities"),
        (
            {"fitted_on": 9},
            "fitted to 9 validation document(s), so the scores on validation may lean high. **Its",
        ),
        (
            {"fitted_on": 9, "threshold_was_given": True, "calibration": Calibration((2.0, 0.0))},
            "That was not tuned. The scores of continuous entities were calibrated by Platt scaling on 9 ",
        ),
        (
            {"made_from": "Earlier.", "calibration": Calibration((2.0, 0.0), (1.0, 0.5))},
            "continuous and discontinuous entities were calibrated by Platt scaling on the earlier model's",
        ),
    ],
)
def test_it_says_what_was_fitted(facts, expected):
    assert expected in card_of(**facts)


def test_a_tuned_run(tiny_run, tiny_encoder):
    card = ModelCard.load(tiny_run / "model" / "README.md")
    metrics = json.loads((tiny_run / "metrics.json").read_text())
    assert f"Epoch {metrics['best_epoch']} was kept, since it had the best F1" in card.text
    assert f"reaches {metrics['threshold']}. That was fitted to 7 validation" in card.text
    assert "were calibrated" in card.text
    assert "| test | 14 | 100.0 | 100.0 | 100.0 |" in card.text
    assert "7 of the 7 test documents were in the training data" in card.text
    assert card.data.eval_results is None, "the Hub would show them without that caveat"
    assert tiny_encoder not in card.content


def test_a_run_that_tunes_nothing_on_held_out_data(tiny_corpus, tmp_path):
    config = experiment(tiny_corpus, decoder="br", epochs=1, tune=False)
    config["data"]["validation"] = None
    card = trained_card(config | {"card": {"license": "mit"}}, tmp_path)
    assert "was held out for that. The last epoch was kept." in card.text
    assert "reaches 0.5. That was not tuned. **Its scores are not probabilities" in card.text
    assert (card.data.license, card.data.datasets) == ("mit", None)
    assert {result.dataset_split for result in card.data.eval_results} == {"validation"}
    # Another card does not make it another run.
    assert nerkit.train(config, tmp_path, device="cpu", recover=True)["best_epoch"] == 1


def test_a_fine_tuned_student_with_no_gold(tiny_run, tmp_path):
    texts = write_corpus(tmp_path / "texts.jsonl", [nerkit.Document(document.text) for document in AWKWARD])
    config = experiment(None, epochs=1, start_from=str(tiny_run), calibrate=False)
    config["data"]["train"] = [{"path": texts, "teacher": str(tiny_run)}]
    card = trained_card(config, tmp_path / "run")
    for fact in ("It is fine-tuned", "It is a student", "measure agreement with it", "not probabilities"):
        assert fact in card.text
    assert card.data.eval_results is None
    assert str(tiny_run) not in card.content


@pytest.mark.parametrize("module", ["card_plugin", "card-plugin"])
def test_the_example_imports_the_plugins_and_runs(module, own_registry, tmp_path, monkeypatch):
    (tmp_path / f"{module}.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    include_package(str(tmp_path / f"{module}.py"))
    config = experiment(write_corpus(tmp_path / "data.jsonl"), decoder="br", epochs=1)
    config["model"]["selector"] = {"type": "everything", "threshold": 0.001}
    card = trained_card(config, tmp_path / "run")
    assert "That was not tuned." in card.text

    own_registry()
    del sys.modules[module]
    monkeypatch.chdir(shutil.copytree(tmp_path / "run" / "model", tmp_path / "elsewhere"))
    with pytest.raises(nerkit.NerkitError, match=module):
        nerkit.load(".")
    exec(example_in(card.text), names := {})
    assert names["entity"].text in "Your text here."
    del sys.modules[module]


def test_components_of_a_script_cannot_be_imported():
    card = card_of(plugins=["__main__"])
    assert "in the script or notebook" in card and "__main__" not in card


def test_an_export_keeps_the_licence_but_does_not_pass_for_the_original():
    card = ModelCard(
        exported_card(
            card_of(SETTINGS, scores=[TEST], plugins=["mine"]), "int8", Decision(ThresholdSelector()), True
        )
    )
    assert (card.data.license, card.data.eval_results) == ("mit", None)
    assert 'import mine\n\npredictor = nerkit.load(".")' in example_in(card.text)
    assert "in int8" in card.text and "are the original's" in card.text


def test_a_model_with_added_stages_quotes_the_earlier_card():
    card = ModelCard(card_of(stages=["linker"], made_from=card_of(SETTINGS, scores=[TEST], fitted_on=9)))
    assert "Stages, in order: linker" in card.text
    assert "> | test | 1,200 | 75.0 | 50.0 | 60.0 |" in card.text
    assert "owner/drugs" not in card.content and card.data.license == "mit"
    assert 'nerkit.load(".")' in example_in(card.text)
