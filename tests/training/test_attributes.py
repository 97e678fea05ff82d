"""Which attributes a run learns, from which data, and that the entities are none the worse."""

import json
import random
from dataclasses import replace

import pytest
from safetensors.torch import load_file

import nerkit
from nerkit import Coverage, NerkitError
from nerkit.config.building import deferred
from nerkit.models.settings import ModelSettings
from nerkit.runs.split_documents import WeightedDocuments
from nerkit.stages.base import without_meta
from nerkit.text.preprocessor import Preprocessor
from nerkit.training.augmenters.mentions import MentionReplacement
from nerkit.training.inputs.preparing import prepare
from tests.attributes import CORPUS, described, findings, with_head, without
from tests.tiny import model_config, untrained

BARE = list(map(without_meta, CORPUS))
THREE_DENIALS = [described(f"no rash {n}", ("ADR", "rash", {"negated": n < 3})) for n in range(20)]


def run_auto(documents, encoder, folder, **keywords):
    variables = {"train": documents, "validation": documents, "encoder": encoder, "epochs": 1}
    nerkit.train("auto", folder, variables=variables, device="cpu", **keywords)
    return nerkit.load(folder, device="cpu").source.attribute_names


def taught(*sources):
    """For each training entity, the weight of each attribute in the loss."""
    config = deferred(ModelSettings, model_config(attributes={}))
    pipeline, sentences, _ = prepare(config, deferred(Preprocessor, {}), sources)
    batcher = pipeline.model.batcher
    by_sentence = [batcher([sentence]).attribute_targets for sentence in sentences]
    return [
        own and dict(zip(batcher.attributes.names, own.weights[0].tolist(), strict=True))
        for own in by_sentence
    ]


def test_auto_learns_them_and_says_so_unless_it_is_told_not_to(tiny_encoder, tmp_path, caplog):
    caplog.set_level("INFO")
    assert run_auto(CORPUS * 3, tiny_encoder, tmp_path / "on") == ["negated", "severity"]
    assert "Chose to learn the attributes 'negated', 'severity'" in caplog.text
    assert "negated, severity" in (tmp_path / "on" / "model" / "README.md").read_text()
    assert not run_auto(CORPUS * 3, tiny_encoder, tmp_path / "off", overrides={"model.attributes": None})

    # Earlier releases open a model without a head.
    manifest = json.loads((tmp_path / "off" / "model" / "nerkit.json").read_text())
    assert manifest["format_version"] == 1
    assert "attributes" not in manifest["model"]
    # The rest of the network learns what it would have, with dropout, clipping and an augmenter.
    on, off = (load_file(tmp_path / name / "model" / "model.safetensors") for name in ("on", "off"))
    assert len(on) > len(off)
    assert all(on[name].equal(weights) for name, weights in off.items())


@pytest.mark.parametrize("overrides", [{}, {"model.attributes": {}}])
def test_three_examples_get_one_message(overrides, tiny_encoder, tmp_path, caplog):
    assert not run_auto(THREE_DENIALS, tiny_encoder, tmp_path / "run", overrides=overrides)
    (message,) = [line for line in caplog.messages if "'negated'" in line]
    assert "only 3 example(s)" in message
    assert "nerkit build negation" in message


def test_the_least_number_of_examples_can_be_lowered(tiny_encoder, tmp_path, caplog):
    overrides = {"model.attributes.min_examples": 3}
    assert run_auto(THREE_DENIALS, tiny_encoder, tmp_path / "run", overrides=overrides) == ["negated"]
    assert "will not predict" not in caplog.text


def test_bookkeeping_is_no_class_unless_it_is_named():
    def attributes(n):
        return {
            "ref": f"T{n}",
            "annotator": "ab"[n % 2],
            "checked": True,
            "side": "lr"[n % 2] if n else "both",
        }

    documents = [described("rash", ("ADR", "rash", attributes(n))) for n in range(30)]

    def classes(**keys):
        return untrained(model_config(attributes=keys), documents)[0].model.vocabulary.attributes

    assert classes() == [("side", "l"), ("side", "r")]
    assert classes(names=["annotator"]) == [("annotator", "a"), ("annotator", "b")]
    with pytest.raises(NerkitError, match="Did you mean 'side'"):
        classes(names=["sides"])


def test_an_attribute_is_false_only_where_somebody_looked_for_it():
    def one(attributes, **fields):
        return described("rash", ("ADR", "rash", attributes), **fields)

    gold = WeightedDocuments(
        [*CORPUS * 3, one({"severity": "rare"}), one({}), one({}, annotated_only=Coverage(["ADR"]))]
    )
    unsure = one({"negated": False})
    unsure = replace(unsure, entities=[replace(unsure.entities[0], score=0.25)])
    *_, rare_value, plain, partial, of_list, of_teacher = taught(
        gold, WeightedDocuments([one({})]), WeightedDocuments([unsure], soft=True)
    )
    assert rare_value == {"negated": 1, "severity": 0}
    assert plain == {"negated": 1, "severity": 1}
    assert partial is None
    assert of_list is None
    assert of_teacher == {"negated": 0.25, "severity": 0}


def test_a_replaced_mention_teaches_no_attribute_that_may_have_changed():
    no = {"negated": True}
    documents = [
        described("no rash , no joint or hip pain", ("ADR", "rash", no), ("ADR", "joint", "pain", no)),
        described("no joint or hip pain", ("Cue", "no", {}), ("ADR", "joint", "pain", no)),
        described("no dry cough", ("ADR", "dry cough", no)),
    ]
    _, sentences = untrained(model_config(attributes={"min_examples": 1}), documents)
    augmenter = MentionReplacement(sentences, rate=1)
    for seed in range(4):
        beside, after_cue, replaced = (augmenter.augment(own, random.Random(seed)) for own in sentences)
        ((entity, attributes),) = beside.attributes.items()
        assert [beside.words[start] for start, _ in entity.fragments] == ["joint", "pain"]
        assert attributes == no
        assert not after_cue.attributes
        assert not replaced.attributes


def test_fine_tuning_keeps_the_attributes_that_the_new_data_lacks_and_adds_new_ones(attribute_run, tmp_path):
    new = [described(f"{word} rash", ("Sign", "rash", {"past": word == "old"})) for word in ("old", "new")]
    config = with_head([*BARE * 8, *new * 30], start_from=str(attribute_run))
    nerkit.train(config, tmp_path / "run", device="cpu")
    predictor = nerkit.load(tmp_path / "run", device="cpu")
    assert predictor.source.attribute_names == ["negated", "severity", "past"]
    assert findings(predictor.pipe(BARE, given_entities=True)) == findings(CORPUS)
    answers = predictor.pipe(map(without_meta, new), given_entities=True)
    assert [answer.entities[0].meta["attributes"]["past"] for answer in answers] == [True, False]


def test_fine_tuning_can_add_a_head_or_drop_it(light_run, attribute_run, tmp_path):
    for name, earlier, attributes in (("added", light_run, {}), ("dropped", attribute_run, None)):
        config = with_head(CORPUS * 3, epochs=1, start_from=str(earlier))
        nerkit.train(config, tmp_path / name, overrides={"model.attributes": attributes}, device="cpu")
        assert nerkit.load(tmp_path / name, device="cpu").describes_entities == (name == "added")


def test_a_student_learns_the_teachers_attributes(attribute_run, tiny_encoder, tmp_path):
    texts = [replace(document, entities=None) for document in CORPUS * 8]
    validation = [replace(document, text=f"{document.text} ") for document in CORPUS]
    variables = {
        "teacher": str(attribute_run),
        "text": texts,
        "validation": validation,
        "encoder": tiny_encoder,
    }
    overrides = {
        "trainer.epochs": 4,
        "trainer.batch_pieces": 64,
        "trainer.tune": False,
        "trainer.optimizer.lr": 5e-3,
    }
    nerkit.train("distill", tmp_path / "run", variables=variables, overrides=overrides, device="cpu")
    student = nerkit.load(tmp_path / "run", device="cpu")
    assert findings(student.pipe(BARE, given_entities=True)) == findings(CORPUS)


def test_recovery_notices_changed_attributes(tiny_encoder, tmp_path):
    run_auto(CORPUS * 3, tiny_encoder, tmp_path)
    run_auto(CORPUS * 3, tiny_encoder, tmp_path, recover=True)
    with pytest.raises(NerkitError, match="the attribute data has changed"):
        run_auto(without(CORPUS * 3, "severity"), tiny_encoder, tmp_path, recover=True)


def test_a_run_of_a_release_without_heads_is_recovered_without_one(tiny_encoder, tmp_path):
    run_auto(CORPUS * 3, tiny_encoder, tmp_path, overrides={"model.attributes": None})
    config = json.loads((tmp_path / "config.json").read_text())
    del config["model"]["attributes"], config["trainer"]["keep_epoch"]
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert not run_auto(CORPUS * 3, tiny_encoder, tmp_path, recover=True)
