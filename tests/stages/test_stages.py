"""Stages in a model folder, and in the models that are made from it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import yaml

import nerkit
import tests.plugin
from nerkit import Document, Entity, NerkitError
from nerkit.testing import check_component
from tests.cli import output_of, refusal_of
from tests.deployment.test_export import needs_onnx
from tests.tiny import build_classifier, experiment

STORED = Path(__file__).parents[1] / "stored"
TEXT = "No rash, but fever"
PATTERNS = {"type": "test_patterns", "patterns": {"ADR": "rash|fever"}}
DENIED, AFFIRMED = {"attributes": {"negated": True}}, {"attributes": {"negated": False}}


def built(folder, *stages, source=PATTERNS, **arguments):
    nerkit.build({"source": source, "stages": list(stages)}, folder, **arguments)
    return folder


def on_top_of(model, folder, *stages):
    return built(folder, *stages, source={"type": "model", "path": str(model)})


def metas(model, text=TEXT):
    return [entity.meta for entity in nerkit.load(model)(text).entities]


def manifest(folder):
    return json.loads((folder / "nerkit.json").read_text())


def test_a_stored_model_with_stages_opens():
    assert metas(STORED / "v2-stages") == [DENIED | {"concepts": ["C1"]}, AFFIRMED]


def test_only_a_model_with_stages_is_closed_to_earlier_releases(tmp_path):
    assert manifest(built(tmp_path / "with", "test_denial"))["format_version"] == 2
    assert manifest(built(tmp_path / "without"))["format_version"] == 1


def test_the_attributes_of_two_stages_are_joined(tmp_path):
    model = built(
        tmp_path / "model", "test_denial", {"type": "test_denial", "cue": "but", "attribute": "late"}
    )
    assert metas(model)[1] == {"attributes": {"negated": False, "late": True}}


def test_a_stage_keeps_what_it_read_and_not_the_path(tmp_path):
    (table := tmp_path / "private.json").write_text('{"fever": ["C2"]}')
    model = built(tmp_path / "model", {"type": "test_codes", "table": str(table)})
    table.unlink()
    assert metas(model) == [{}, {"concepts": ["C2"]}]
    assert not any("private" in file.read_text() for file in model.rglob("*") if file.is_file())
    assert "a table of codes" in (model / "README.md").read_text()


def test_a_stage_that_would_need_its_path_again_is_refused(tmp_path, own_registry):
    @nerkit.Stage.register("forgetful")
    class Forgetful(nerkit.Stage):
        def __init__(self, cues: list[Path]):
            pass

    with pytest.raises(NerkitError, match="takes the path 'cues'"):
        built(tmp_path / "model", {"type": "forgetful", "cues": ["cues.txt"]})
    assert not (tmp_path / "model").exists()


def test_a_stage_that_would_forget_what_it_learned_is_refused(tmp_path, monkeypatch):
    monkeypatch.delattr(tests.plugin.Codes, "save")
    with pytest.raises(NerkitError, match="what Codes learns in fit would be lost"):
        built(tmp_path / "model", "test_codes")


def test_a_stage_that_writes_what_the_gold_has_passes_its_check(tmp_path):
    gold = [Document("rash", [Entity("ADR", [(0, 4)], meta={"concepts": ["C1"]})])]
    nerkit.write(gold, tmp_path / "gold.jsonl")
    check_component(tests.plugin.Codes, source=tmp_path / "gold.jsonl")


def test_a_stage_may_not_drop_an_entity(tmp_path, own_registry):
    @nerkit.Stage.register("dropping")
    class Dropping(nerkit.Stage):
        def pipe(self, documents):
            return [replace(document, entities=[]) for document in documents]

    with pytest.raises(NerkitError, match="Dropping changed which entities there are"):
        metas(built(tmp_path / "model", "dropping"))
    with pytest.raises(AssertionError, match="with the same entities"):
        check_component(Dropping)


def test_a_missing_plugin_is_named(tmp_path):
    model = built(tmp_path / "model", "test_denial")
    (model / "nerkit.json").write_text(json.dumps(manifest(model) | {"stages": [{"type": "absent"}]}))
    assert "the plugin tests.plugin" in refusal_of("predict", model, "--text", TEXT)


@pytest.mark.parametrize("name", ["v1-models/tagger", "classifier", "terms"])
def test_a_model_of_any_kind_gains_a_stage_and_keeps_its_answers(name, tmp_path):
    original = STORED / name
    if name == "classifier":
        original = build_classifier(tmp_path / name)
    elif name == "terms":
        original = built(tmp_path / name, source={"type": "terms", "terms": [["pain", "ADR"]]})
    text = "I had severe joint and muscle pain."
    before = nerkit.load(original)(text).entities
    after = nerkit.load(on_top_of(original, tmp_path / "model", "test_denial"))(text).entities
    assert before and [(e, e.score) for e in after] == [(e, e.score) for e in before]
    assert all(entity.meta == AFFIRMED for entity in after)


def test_new_stages_follow_those_of_the_model(tmp_path):
    model = on_top_of(STORED / "v2-stages", tmp_path / "model", {"type": "test_denial", "cue": "but"})
    assert metas(model) == [AFFIRMED | {"concepts": ["C1"]}, DENIED]


def test_an_ensemble_runs_a_stage_once_unless_the_members_differ_in_it(tmp_path, caplog):
    first, same = (built(tmp_path / name, "test_denial") for name in "ab")
    other = built(tmp_path / "c", {"type": "test_denial", "cue": "but"})
    assert nerkit.ensemble([first, same], tmp_path / "once")["stages"] == ["test_denial"]
    assert metas(tmp_path / "once") == [DENIED, AFFIRMED]
    assert "differs" not in caplog.text
    assert nerkit.ensemble([first, other], tmp_path / "twice")["stages"] == ["test_denial"] * 2
    assert "differs" in caplog.text


def test_an_ensemble_keeps_the_order_of_each_members_stages(tmp_path):
    first, second = built(tmp_path / "a", "test_codes"), built(tmp_path / "b", "test_denial", "test_codes")
    stages = nerkit.ensemble([first, second], tmp_path / "both")["stages"]
    assert stages == ["test_codes", "test_denial", "test_codes"]
    assert nerkit.ensemble([second, first], tmp_path / "other")["stages"] == ["test_denial", "test_codes"]
    # The members' own stages are left out, so their cards must not list them.
    assert "Stages" not in (tmp_path / "both/members/0/README.md").read_text()


def test_a_model_that_gains_a_stage_keeps_its_licence(tmp_path):
    nerkit.build({"source": PATTERNS, "card": {"license": "cc-by-nc-4.0", "language": "en"}}, tmp_path / "a")
    source = {"type": "model", "path": tmp_path / "a"}
    nerkit.build({"source": source, "stages": ["test_denial"], "card": {"language": "de"}}, tmp_path / "b")
    metadata = yaml.safe_load((tmp_path / "b/README.md").read_text().split("---")[1])
    assert (metadata["license"], metadata["language"]) == ("cc-by-nc-4.0", "de")


def test_only_a_token_classifiers_own_files_are_copied(tmp_path):
    original = Path(build_classifier(tmp_path / "classifier"))
    for name in ("trainer_state.json", "train.json", "predictions.txt"):
        (original / name).write_text('"a private text"')
    model = on_top_of(original, tmp_path / "model", "test_denial")
    assert not any(b"a private text" in file.read_bytes() for file in model.rglob("*") if file.is_file())
    assert "made from\n" not in (model / "README.md").read_text()


@needs_onnx
def test_an_export_keeps_the_stages(tmp_path):
    model = on_top_of(STORED / "v1-models/tagger", tmp_path / "model", "test_denial")
    output_of("export", model, tmp_path / "export", "--standalone")
    text = "I had severe joint and muscle pain."
    assert AFFIRMED in metas(tmp_path / "export", text) == metas(model, text)


def test_so_does_a_model_that_is_trained_further(light_run, tiny_corpus, tmp_path):
    model = on_top_of(light_run, tmp_path / "model", "test_denial")
    nerkit.train(experiment(tiny_corpus, epochs=1, start_from=str(model)), tmp_path / "run", device="cpu")
    assert [type(stage) for stage in nerkit.load(tmp_path / "run").stages] == [tests.plugin.Denial]


def test_each_epochs_model_has_the_stages_even_if_their_origin_goes(
    light_run, tiny_corpus, tmp_path, own_registry
):
    model = on_top_of(light_run, tmp_path / "model", "test_denial")
    stage_counts = []

    @nerkit.Callback.register("deleting")
    class Deleting(nerkit.Callback):
        def on_epoch(self, step, record):
            shutil.rmtree(model, ignore_errors=True)
            stage_counts.append(len(nerkit.load(tmp_path / "run").stages))

    config = experiment(tiny_corpus, epochs=2, tune=False, start_from=str(model), callbacks=["deleting"])
    nerkit.train(config, tmp_path / "run", device="cpu")
    assert stage_counts == [1, 1]


def test_a_stages_missing_plugin_is_reported_before_training(light_run, tiny_corpus, tmp_path):
    model = on_top_of(light_run, tmp_path / "model", "test_denial")
    (model / "nerkit.json").write_text(json.dumps(manifest(model) | {"stages": [{"type": "absent"}]}))
    with pytest.raises(NerkitError, match="the plugin tests"):
        nerkit.train(experiment(tiny_corpus, start_from=str(model)), tmp_path / "run", device="cpu")
    assert not (tmp_path / "run/model").exists()


def test_given_entities_keep_their_place_and_their_meta(caplog):
    given = Document(
        "No itch", [Entity("Symptom", [(3, 7)], meta={"id": "T1", "attributes": {"mild": True}})]
    )
    predictor = nerkit.load(STORED / "v2-stages")
    described, plain = predictor.pipe([given, "No rash"], given_entities=True)
    assert described.entities == given.entities
    assert described.entities[0].meta == {"id": "T1", "attributes": {"mild": True, "negated": True}}
    assert plain.entities is None and "are not annotated" in caplog.text


def test_given_entities_need_a_stage(tmp_path):
    with pytest.raises(NerkitError, match="has no stages"):
        nerkit.load(built(tmp_path / "model")).pipe([], given_entities=True)


def test_the_stages_are_scored_without_sight_of_the_gold(tmp_path):
    rash = Entity("ADR", [(3, 7)], meta=DENIED | {"concepts": ["C1"], "id": "T1"})
    # The source does not find this one, and the stages know neither its denial nor its concept.
    itch = Entity("ADR", [(11, 15)], meta=DENIED | {"concepts": ["C3"]})
    nerkit.write([Document("No rash or itch", [rash, itch])], gold := tmp_path / "gold.jsonl")
    scores = json.loads(output_of("evaluate", STORED / "v2-stages", gold, "--given-entities", "--json"))
    assert list(scores) == ["linking", "by_attribute"]
    assert (scores["linking"]["mentions"], scores["linking"]["correct"]) == (2, 1)
    assert [scores["by_attribute"]["negated"][key] for key in ("gold", "predicted", "correct")] == [2, 1, 1]
    assert nerkit.to_frame(scores).set_index("key").loc["linking, all mentions", "accuracy"] == 0.5
    assert nerkit.to_frame(scores).set_index("key").loc["negated", "recall"] == 0.5
    assert "negated" in output_of("evaluate", STORED / "v2-stages", gold, "--given-entities")
    assert "Leave those out" in refusal_of(
        "evaluate", STORED / "v2-stages", gold, "--given-entities", "--threshold", 0.2
    )


def test_evaluation_shows_a_stage_only_the_entities_that_prediction_would(tmp_path, own_registry):
    @nerkit.Stage.register("counting")
    class Counting(nerkit.Stage):
        def describe(self, entity, document):
            return {"count": len(document.entities)}

    weak = built(tmp_path / "weak", source=PATTERNS | {"score": 0.1, "patterns": {"ADR": "rash|fever"}})
    strong = built(
        tmp_path / "strong", "counting", source=PATTERNS | {"score": 1, "patterns": {"ADR": "rash"}}
    )
    nerkit.ensemble([weak, strong], tmp_path / "both")
    gold = [Document(TEXT, [Entity("ADR", [(3, 7)], meta={"count": 1})])]
    assert (
        nerkit.evaluate(tmp_path / "both", gold, metrics=["average_precision"])["by_meta"]["count"]["f1"] == 1
    )


def test_a_stages_weights_are_verified(tmp_path, monkeypatch):
    monkeypatch.setattr(
        tests.plugin.Denial, "save", lambda _, folder: (folder / "w.safetensors").write_text("1")
    )
    model = shutil.copytree(built(tmp_path / "model", "test_denial"), tmp_path / "copy")
    (model / "stages/0/w.safetensors").write_text("2")
    assert "checksum" in refusal_of("predict", model, "--text", TEXT)
    assert "checksum" in refusal_of("ensemble", tmp_path / "model", model, "--output", tmp_path / "both")
    with pytest.raises(NerkitError, match="checksum"):
        on_top_of(model, tmp_path / "again")
