"""Linking accuracy, the end-to-end F1 and each attribute's F1."""

import json
from dataclasses import replace

import pytest

import nerkit
import tests.plugin
from nerkit import Document, Entity
from nerkit.data.document import Coverage
from tests.cli import output_of, run
from tests.documents import described
from tests.tiny import AWKWARD, experiment, write_corpus

TEXT = "rash itch fever cough aspirin"


def linked(**concepts):
    """A document in which each keyword is an entity's word, with its ids or None."""
    metas = {word: {} if ids is None else {"concepts": ids} for word, ids in concepts.items()}
    return described(TEXT, **metas)


def attributed(**attributes):
    return described(TEXT, **{word: {"attributes": values} for word, values in attributes.items()})


def counts(row):
    return row["gold"], row["predicted"], row["correct"]


@pytest.mark.parametrize(
    ("gold", "predicted", "is_right"),
    [
        (["A", "B"], ["B", "C"], True),
        (["A"], ["B", "A"], False),
        ([], [], True),
        ([], ["A"], False),
        (["A"], [], False),
        ([], None, False),
    ],
)
def test_only_the_first_id_is_the_answer_and_any_gold_id_is_right(gold, predicted, is_right):
    scores = nerkit.score([linked(rash=gold, itch=["X"])], [linked(rash=predicted, itch=["X"])])
    assert (scores["linking"]["mentions"], scores["linking"]["correct"]) == (2, 1 + is_right)
    assert counts(scores["end_to_end"]) == (2, 2, 1 + is_right)


def test_accuracy_is_over_found_spans_and_end_to_end_over_all_that_are_linked():
    gold = linked(rash=["A"], itch=["B"], fever=None)
    scores = nerkit.score([gold], [linked(rash=["A"], fever=["C"], cough=["D"])])
    assert (scores["linking"]["accuracy"], scores["linking"]["mentions"]) == (1, 1)
    assert counts(scores["end_to_end"]) == (2, 2, 1)
    assert "unseen" not in scores["linking"]


def test_what_the_gold_never_links_does_not_count_end_to_end():
    predicted = linked(rash=["A"])
    with_drug = replace(predicted, entities=[*predicted.entities, Entity("Drug", [(22, 29)])])
    scores = nerkit.score([linked(rash=["A"]), linked(itch=None)], [with_drug, linked(cough=["D"])])
    assert counts(scores["end_to_end"]) == (1, 1, 1)


def test_predictions_that_nobody_checked_do_not_count():
    meta = {"concepts": ["A"], "attributes": {"negated": True}}
    gold = replace(described(TEXT, rash=meta), annotated_only=Coverage(stretches=[(0, 9)]))
    scores = nerkit.score([gold], [described(TEXT, rash=meta, itch=meta, cough=meta)])
    assert counts(scores["end_to_end"]) == counts(scores["by_attribute"]["negated"]) == (1, 2, 1)


def test_nothing_is_reported_unless_both_sides_have_it():
    full = described(TEXT, rash={"concepts": ["A"], "attributes": {"negated": True}})
    plain = described(TEXT, rash={})
    usual = nerkit.score([plain], [plain]).keys()
    assert nerkit.score([full], [plain]).keys() == nerkit.score([plain], [full]).keys() == usual
    assert "by_meta" not in nerkit.score([full], [full], metrics=["by_meta"])


def test_flags_are_scored_where_true_and_choices_by_value_too():
    gold = attributed(rash={"negated": True, "grade": "mild"}, itch={"grade": "bad"}, fever={"negated": True})
    predicted = attributed(
        rash={"negated": True, "grade": "mild", "historical": True},
        itch={"negated": True, "grade": "mild"},
        cough={"negated": False},
    )
    scores = nerkit.score([gold], [predicted])
    assert {name: counts(row) for name, row in scores["by_attribute"].items()} == {
        "grade": (2, 2, 1),
        "grade=bad": (1, 0, 0),
        "grade=mild": (1, 2, 1),
        "negated": (2, 2, 1),
    }
    assert counts(scores["by_attribute_on_found_spans"]["negated"]) == (1, 2, 1)


def test_sides_that_name_things_differently_get_a_warning(caplog):
    nerkit.score([linked(rash=["MESH:D1"])], [linked(rash=["D1"])])
    assert "'rash' is 'MESH:D1' in the gold, and 'D1' in the predictions" in caplog.text
    nerkit.score([attributed(rash={"Negation": True})], [attributed(rash={"negated": True})])
    assert "the gold has 'Negation' and the predictions have 'negated'" in caplog.text


def test_the_command_prints_the_figures_and_takes_the_training_data(tmp_path):
    files = {
        "gold": linked(rash=["A"], itch=["B"], fever=["C"]),
        "predicted": linked(rash=["A"], itch=["B"], fever=["A"]),
        "train": described("A RASH", RASH={"concepts": ["A"]}),
    }
    for name, document in files.items():
        nerkit.write([document], tmp_path / name)
    command = ["score", tmp_path / "gold", tmp_path / "predicted", "--train", tmp_path / "train"]
    result = run(*command)
    lines = [" ".join(line.split()) for line in result.out.splitlines()]
    assert {"all mentions 66.67 3 2", "not seen in training 50.00 2 1"} <= set(lines)
    assert "end to end (with concept) 66.67 66.67 66.67 3 3 2" in lines
    assert "in common" not in result.err
    assert "linking accuracy,not seen in training,,,,2,,1,50.00" in output_of(*command, "--table", "csv")


@pytest.fixture
def remembering(own_registry):
    @nerkit.Stage.register("remembering")
    class Remembering(tests.plugin.Codes):
        def has_seen(self, entity):
            return entity.text in self.codes if entity.label == "ADR" else None


def test_evaluate_asks_the_stages_what_they_saw(tmp_path, remembering):
    nerkit.write([linked(rash=["A"])], train := tmp_path / "train.jsonl")
    source = {"type": "test_patterns", "patterns": {"ADR": "rash|itch"}}
    config = {"source": source, "stages": ["remembering"], "data": {"train": str(train)}}
    nerkit.build(config, model := tmp_path / "model")
    gold = [linked(rash=["A"], itch=["B"], fever=["C"])]

    def unseen(**options):
        return nerkit.evaluate(model, gold, **options)["linking"]["unseen"]["mentions"]

    assert (unseen(), unseen(given_entities=True), unseen(rename={"ADR": "Reaction"})) == (1, 2, 1)
    assert unseen(train=[Document("", [])]) == 2


def test_a_run_reports_them_though_its_config_does_not_name_them(tmp_path, light_run):
    source = {"type": "model", "path": str(light_run)}
    nerkit.build({"source": source, "stages": ["test_denial"]}, tmp_path / "model")
    denied = {"attributes": {"negated": True}}
    documents = [replace(d, entities=[replace(e, meta=denied) for e in d.entities]) for d in AWKWARD]
    config = experiment(write_corpus(tmp_path / "data.jsonl", documents), start_from=str(tmp_path / "model"))
    nerkit.train(config, tmp_path / "run", device="cpu")
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert metrics["validation"]["by_attribute"]["negated"]["gold"] == metrics["validation"]["gold"]
    assert "by_attribute" not in (tmp_path / "run/config.json").read_text()
