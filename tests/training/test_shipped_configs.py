import json
import re
import shlex

import pytest
import torch

import nerkit
from nerkit.config.catalog import catalog, command_for
from nerkit.config.loading import load_config, shipped_configs
from nerkit.training.experiment import check_experiment
from nerkit.training.sweeps.grid import grid
from tests.cli import output_of, refusal_of
from tests.docs.pages import blocks, counts_of_the_concepts_guide
from tests.tiny import AWKWARD, untrained, write_corpus

OWN_DATA = ["auto", "br", "s2f", "hybrid", "tagger"]
SWEEPS = [name for name in shipped_configs() if name.startswith("sweep_")]


@pytest.mark.parametrize("name", [name for name in shipped_configs() if command_for(name) == "train"])
def test_it_is_valid_and_takes_the_common_variables(name):
    variables = {"encoder": "an/encoder", "epochs": 7, "seed": 5} | (
        {"train": "x"} if name in OWN_DATA else {}
    )
    if name == "distill":
        variables |= {"teacher": "x", "text": "y"}
    config = check_experiment(load_config(name, variables), name)
    assert (config["seed"], config["trainer"]["epochs"]) == (5, 7)
    assert ("an/encoder" in json.dumps(config)) == ("no_transformer" not in name)


@pytest.mark.parametrize("name", SWEEPS)
def test_a_sweeps_variants_are_valid_and_differ_and_never_see_test(name):
    configs = [
        check_experiment(cell.loaded, name) for cell in grid([name], {"epochs": [7], "share": [1]}, {})
    ]
    assert len({json.dumps(config, sort_keys=True) for config in configs}) == len(configs) > 1
    for config in configs:
        assert (config["trainer"]["epochs"], config["data"]["train_share"]) == (7, 1)
        assert config["data"]["test"] is None


@pytest.mark.parametrize("name", OWN_DATA)
def test_ones_own_data_needs_only_a_path(name, tiny_encoder, tmp_path):
    data = write_corpus(tmp_path / "notes.jsonl", AWKWARD)
    variables = [
        f"--var={key}={value}" for key, value in {"train": data, "encoder": tiny_encoder, "epochs": 1}.items()
    ]
    assert "Scores on validation" in output_of("train", name, "-s", tmp_path / "run", *variables)
    assert "--var train=" in refusal_of("train", name)


@pytest.mark.parametrize("name", ["s2f_cadec", *(name for name in shipped_configs() if "_fda_" in name)])
def test_the_forests_build_and_have_gradients(name, tiny_encoder):
    model = load_config(name, {"encoder": tiny_encoder})["model"]
    for embedder in model["embedders"]:
        embedder.pop("source", None)
        embedder.pop("freeze", None)
    pipeline, sentences = untrained(model)
    pipeline.model(pipeline.model.batcher(sentences)).backward()
    assert all(parameter.grad is not None for parameter in pipeline.model.parameters())


@pytest.mark.parametrize("as_published", [False, True])
def test_the_br_papers_token_vectors_are_the_encoders_and_1224_more(tiny_encoder, as_published):
    from nerkit.testing.samples import sample_documents

    model = load_config("br_genia", {"encoder": tiny_encoder, "vectors": None, "as_published": as_published})[
        "model"
    ]
    pipeline, sentences = untrained(model, sample_documents())
    assert pipeline.model.embedding_dim - 32 == 2248 - 1024
    assert pipeline.model(pipeline.model.batcher(sentences)).isfinite()


@pytest.mark.download
def test_the_quick_start_gives_what_the_readme_and_the_guide_say(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert nerkit.train("quickstart")["validation"]["f1"] >= 0.7
    found = nerkit.load("runs/quickstart")("Joint and muscle pain after Lipitor, but no nausea.").entities
    findings = {
        e.text: (e.meta["concept_name"], e.meta["attributes"]["negated"])
        for e in found
        if e.label != "BodyPart"
    }
    assert findings == {
        "Joint pain": ("arthralgia", False),
        "muscle pain": ("myalgia", False),
        "Lipitor": ("atorvastatin", False),
        "nausea": ("nausea", True),
    }
    assert counts_of_the_concepts_guide() == blocks("concepts.md", "text")[0].strip()


RECIPES = [
    name
    for name in next(group for group in catalog().values() if "br_genia" in group)
    if "hybrid" not in name
]


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_gives_new_layers_their_own_rate_unless_it_is_as_published(name):
    ours, papers = (
        check_experiment(load_config(name, {"as_published": flag}), name) for flag in (False, True)
    )
    assert ours == check_experiment(load_config(name, {}), name)
    rates = [[each["trainer"]["optimizer"][key] for key in ("lr", "encoder_lr")] for each in (ours, papers)]
    papers_rate = 2e-5 if name.startswith("br_") else 1e-5
    assert rates == [[1e-3, None], [papers_rate, papers_rate]]
    assert (papers["model"]["selector"]["threshold"], papers["trainer"]["calibrate"]) == (0.5, False)
    assert "true or false" in refusal_of("validate", name, "--var", "as_published=no")


@pytest.mark.parametrize("name", ["br_genia", "s2f_genia", "s2f_cadec"])
def test_a_recipe_opens_with_commands_that_are_valid(name):
    commands = re.findall(
        r"^//     nerkit train (.*)", shipped_configs()[name].read_text("utf-8"), re.MULTILINE
    )
    assert commands[0] == name
    for command in commands:
        assert "is valid" in output_of("validate", *shlex.split(command, comments=True))


def test_the_published_forest_has_one_detector_which_learns_from_every_depth(tiny_encoder):
    model = load_config("s2f_cadec", {"encoder": tiny_encoder, "as_published": True})["model"]
    gradients = []
    for weight in (0, 1):
        model["decoder"]["continuation_weight"] = weight
        torch.manual_seed(0)
        pipeline, sentences = untrained(model)
        pipeline.model.eval()(pipeline.model.batcher(sentences)).backward()
        gradients.append(
            torch.cat([each.grad.flatten() for each in pipeline.model.decoder.root.parameters()])
        )
    assert not any("continuation" in name for name in pipeline.model.state_dict())
    assert not torch.allclose(*gradients)
