"""A label that some of the data was never annotated for, and validation that is held out of every source."""

import json
import random
import shlex
import shutil
from dataclasses import replace

import pytest

import nerkit
from nerkit import Coverage, Document
from nerkit.building.held_out import unseen_validation
from nerkit.config.building import build
from nerkit.data.corpus.partition import hold_out
from nerkit.data.readers.terms import Term
from nerkit.modules.decoders.tagging.tagger import Tagger
from nerkit.runs.absent_labels import find_absences, tell_of_absences
from nerkit.runs.portions import Portion
from nerkit.runs.same_texts import without_texts_of
from nerkit.runs.splits import DataSettings
from nerkit.training import run as training_run
from nerkit.training.loop import checkpoints
from tests.cli import output_of, run
from tests.documents import annotated
from tests.tiny import experiment, save_terms, write_corpus

DRUG, ADR = ("Drug", "aspirin"), ("ADR", "rash")


def notes(numbers, *entities, **fields):
    return [annotated(f"took {number} aspirin then a rash", *entities, **fields) for number in numbers]


def verdicts(numbers, *entities):
    return [
        replace(document, annotated_only=Coverage(stretches=[], reviewed=document.entities))
        for document in notes(numbers, *entities)
    ]


OLD, NEW = notes(range(100, 160), DRUG), notes(range(200, 212), DRUG, ADR)


@pytest.fixture(autouse=True)
def _old_and_new(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "data").mkdir()
    write_corpus(tmp_path / "data" / "old.jsonl", OLD)
    write_corpus(tmp_path / "data" / "new.jsonl", NEW)


def absent_in(**documents):
    portions = [Portion(f"train.{n}", name, own) for n, (name, own) in enumerate(documents.items())]
    return {absence.name: list(absence.absent) for absence in find_absences(portions)}


def absent_by(**data):
    portions = build(DataSettings, data).read(seed=1).portions
    return {absence.name.replace("\\", "/"): absence.absent for absence in find_absences(portions)}


def config_for(train, validation=None, **trainer):
    config = experiment(None, decoder="tagger", **{"epochs": 1, **trainer})
    return config | {"data": {"train": train, "validation": validation}}


def test_either_side_may_lack_the_other_s_label():
    assert absent_in(old=OLD, new=NEW) == {"old": ["ADR"]}
    assert absent_in(old=OLD, new=notes(range(12), ADR)) == {"old": ["ADR"], "new": ["Drug"]}


def test_what_chance_explains_is_left_alone():
    with_rare_label = notes(range(5), DRUG, ADR) + OLD
    assert absent_in(large=with_rare_label, small=notes(range(300, 310), DRUG)) == {}
    # Forty entities in one document are one piece of evidence, and so are forty copies of a text.
    crowded = Document("rash " * 40, [nerkit.Entity("ADR", [(5 * n, 5 * n + 4)]) for n in range(40)])
    assert absent_in(one=[crowded] * 40 + OLD[:30], other=OLD[30:]) == {}
    # Twelve short texts are less than one of the long ones.
    long = [replace(document, text=document.text + " and so on" * 100) for document in NEW[:6] + OLD[:6]]
    assert absent_in(long=long, short=OLD[20:44]) == {}


def test_complete_data_that_is_divided_at_random_is_seldom_marked():
    rng = random.Random(0)
    rates = {"A": 0.02, "B": 0.05, "C": 0.1, "D": 0.2, "E": 0.5}

    def document(number):
        labels = [label for label, rate in rates.items() if rng.random() < rate]
        return Document(f"{number:05} text", [nerkit.Entity(label, [(6, 10)]) for label in labels])

    def is_marked():
        documents = (document(number) for number in range(1000))
        sizes = [rng.choice([3, 10, 30, 100]) for _ in range(rng.randint(2, 5))]
        return absent_in(**{f"s{n}": [next(documents) for _ in range(size)] for n, size in enumerate(sizes)})

    assert sum(bool(is_marked()) for _ in range(300)) <= 0.05 * 300


def test_many_small_old_files_are_tested_together_and_a_small_one_beside_a_large_is_not():
    new = NEW[:5] + notes(range(300, 305), DRUG)
    shards = {f"old{n}": OLD[4 * n : 4 * n + 4] for n in range(15)}
    assert absent_in(**shards, new=new) == {name: ["ADR"] for name in shards}
    assert absent_in(old=OLD, tiny=notes([400], DRUG), new=new) == {"old": ["ADR"]}


def test_documents_that_state_their_labels_and_texts_with_no_entities_are_believed():
    declared = nerkit.mark(OLD, own_labels=True, annotated_labels=["ADR"])
    assert absent_in(old=declared, new=NEW) == {}
    assert absent_in(negatives=notes(range(60)), new=NEW) == {}


def test_verdicts_can_show_that_a_label_is_there_but_not_that_it_is_absent():
    assert absent_in(old=OLD, reviewed=verdicts(range(300, 360), DRUG, ADR)) == {"old": ["ADR"]}
    assert absent_in(new=NEW, reviewed=verdicts(range(300, 360), DRUG)) == {}


def test_a_review_of_the_test_documents_is_not_trained_on():
    test = [annotated(f"Note {number}. took aspirin. Fine.", DRUG) for number in range(10, 20)]
    judged = Coverage(stretches=[], reviewed=test[0].entities)
    # A table has only the sentences with an entity. These are alike, but for the last.
    excerpts = [
        Document("\n" * 9 + sentence, test[0].entities, annotated_only=judged)
        for sentence in ("took aspirin.", "took aspirin twice.")
    ]
    assert without_texts_of(test, excerpts) == excerpts[1:]
    assert without_texts_of(excerpts, test) == []
    config = config_for([OLD, excerpts], NEW)
    config["data"]["test"] = test
    data = nerkit.train(config, "run", dry_run=True)["data"]
    assert (data["train"]["documents"], data["test"]["trained_on"]) == (len(OLD) + 1, 0)


@pytest.mark.parametrize("train", [["data/old.jsonl", "data/new.jsonl"], "data", "data/*.jsonl"])
def test_sources_may_be_listed_or_lie_in_one_folder(train):
    assert absent_by(train=train) == {"data/old.jsonl": {"ADR": "beyond chance"}}


@pytest.mark.parametrize("format", ["brat", "conll", "csv"])
def test_subfolders_are_sources_in_any_format_and_in_an_archive(format, tmp_path):
    for name, documents in (("old", OLD), ("new", NEW)):
        (folder := tmp_path / "notes" / name).mkdir(parents=True)
        with_ids = [replace(document, id=f"{name}{n}") for n, document in enumerate(documents)]
        nerkit.write(with_ids, folder if format == "brat" else folder / f"all.{format}", format)
    assert list(absent_by(train="notes")) == ["notes/old"]
    shutil.make_archive("packed", "zip", "notes")
    assert list(absent_by(train="packed.zip")) == ["packed.zip/old"]


def test_a_file_for_each_document_or_patient_is_no_source(tmp_path):
    for size, name in ((1, "documents"), (3, "patients")):
        (tmp_path / name).mkdir()
        for start in range(0, 72, size):
            write_corpus(tmp_path / name / f"{start}.jsonl", (OLD + NEW)[start : start + size])
        assert absent_by(train=name) == {}


def test_numbered_shards_are_one_source(tmp_path):
    (tmp_path / "data" / "old.jsonl").unlink()
    for number in range(30):
        write_corpus(tmp_path / "data" / f"old-{number}.jsonl", OLD[2 * number : 2 * number + 2])
    assert list(absent_by(train="data")) == ["data/old-*.jsonl"]


def test_a_filter_leaves_labels_unannotated_however_small_its_source(tmp_path):
    one = write_corpus(tmp_path / "one.jsonl", notes([1], ("DRUG", "aspirin"), ADR))
    filtered = {"path": one, "labels": ["DRUG"], "rename": {"DRUG": "Drug"}}
    assert list(absent_by(train=["data/new.jsonl", filtered]).values()) == [{"ADR": "filter"}]


def paste(message):
    arguments = message.rpartition("nerkit data mark")[2].splitlines()[0]
    output_of("data", "mark", *shlex.split(arguments))


def test_the_advice_works_when_pasted(tmp_path, caplog):
    (tmp_path / "data" / "old.jsonl").rename("data/old notes.jsonl")
    tell_of_absences(find_absences(build(DataSettings, {"train": "data"}).read(seed=1).portions), True)
    assert "That label counts as not annotated" in caplog.text
    paste(caplog.text)
    assert absent_by(train=["old-notes-complete.jsonl", "data/new.jsonl"]) == {}


def test_checking_and_merging_a_folder_tell_of_a_label_that_a_file_lacks(tmp_path, caplog):
    [problem] = nerkit.check("data")["problems"]
    assert problem["file"].endswith("old.jsonl") and "no entity is labelled 'ADR'" in problem["message"]
    assert problem["message"] in run("data", "convert", "data", "merged.jsonl").err + caplog.text
    paste(problem["message"])
    (tmp_path / "marked.jsonl").replace("data/old.jsonl")
    assert nerkit.check("data")["problems"] == []


def test_a_new_label_is_learned_beside_old_data_unless_that_is_declared_complete(tmp_path, caplog):
    def labels_found(train, run):
        nerkit.train(config_for(train, epochs=25), run, device="cpu")
        return {entity.label for entity in nerkit.load(run)("took 7 aspirin then a rash").entities}

    assert labels_found("data", "default") == {"ADR", "Drug"}
    assert caplog.text.count("old.jsonl has no entity labelled 'ADR'") == 1
    assert "old-complete.jsonl --own-labels --annotated-label ADR" in caplog.text
    nerkit.mark(OLD, "complete.jsonl", own_labels=True, annotated_labels=["ADR"])
    assert labels_found(["complete.jsonl", "data/new.jsonl"], "complete") == {"Drug"}


def test_old_validation_and_test_data_do_not_count_the_new_label_as_wrong(tmp_path, caplog):
    config = config_for(write_corpus(tmp_path / "train.jsonl", NEW), "data/old.jsonl", epochs=25)
    config["data"]["test"] = write_corpus(tmp_path / "test.jsonl", notes(range(20), DRUG))
    metrics = nerkit.train(config, "run", device="cpu")
    assert metrics["history"][metrics["best_epoch"] - 1]["validation"]["f1"] == 1
    assert [metrics[split]["unscored_predictions"] for split in ("validation", "test")] == [60, 20]
    assert "The validation data in data/old.jsonl has no entity labelled 'ADR'" in caplog.text
    assert "test data was taken as not annotated for ADR" in (tmp_path / "run/model/README.md").read_text()
    (tmp_path / "train.jsonl").unlink()
    assert nerkit.evaluate("run", split="test")["f1"] == metrics["test"]["f1"] == 1
    assert "has changed" not in caplog.text


def test_going_on_keeps_a_label_that_the_new_data_lacks(caplog):
    nerkit.train(config_for("data/new.jsonl", epochs=25), "first", device="cpu")
    nerkit.train(config_for("data/old.jsonl", epochs=10, start_from="first"), "second", device="cpu")
    assert "'ADR', which the starting model knows" in caplog.text and "unlearn" not in caplog.text
    assert {entity.label for entity in nerkit.load("second")(OLD[0].text).entities} == {"ADR", "Drug"}

    nerkit.mark(OLD, "complete.jsonl", own_labels=True, annotated_labels=["ADR"])
    nerkit.train(config_for("complete.jsonl", epochs=10, start_from="first"), "third", device="cpu")
    assert "will unlearn" in caplog.text
    assert {entity.label for entity in nerkit.load("third")(OLD[0].text).entities} == {"Drug"}


def test_a_decoder_that_needs_complete_gold_still_trains(own_registry, caplog):
    @nerkit.Decoder.register("gold_only")
    class GoldOnly(Tagger):
        supports_soft_targets = False

    config = config_for("data")
    config["model"]["decoder"] = {"type": "gold_only"}
    assert len(nerkit.train(config, "run", device="cpu")["history"]) == 1
    assert "this decoder learns only from complete gold" in caplog.text


def held_out(tmp_path, *sources, seed=1):
    """Each source is a list of documents, or those and the source's other keys."""
    pairs = [source if isinstance(source, tuple) else (source, {}) for source in sources]
    train = [{"path": write_corpus(tmp_path / f"{n}.jsonl", d), **keys} for n, (d, keys) in enumerate(pairs)]
    splits = build(DataSettings, {"train": train}).read(seed)
    assert {d.text for d in splits["train"]}.isdisjoint(d.text for d in splits["validation"])
    return splits["validation"]


def test_validation_is_held_out_of_every_source_that_can_spare_some(tmp_path):
    assert held_out(tmp_path, OLD, NEW) == hold_out(OLD, 0.1, 1) + hold_out(NEW, 0.1, 1)
    assert held_out(tmp_path, OLD) == held_out(tmp_path, NEW[:1], OLD) == hold_out(OLD, 0.1, 1)
    with pytest.raises(nerkit.NerkitError, match="each have fewer than two documents"):
        held_out(tmp_path, NEW[:1], OLD[:1])


@pytest.mark.parametrize("seed", range(5))
def test_validation_gets_a_new_label_but_never_its_only_example(tmp_path, seed):
    def with_adr(new):
        return sum(len(document.entities) == 2 for document in held_out(tmp_path, OLD, new, seed=seed))

    assert with_adr(NEW[:3] + notes(range(7), DRUG)) == 1
    assert with_adr(NEW[:1] + notes([1], DRUG)) == 0


def test_a_text_that_was_annotated_again_is_held_out_once_with_all_its_labels(tmp_path):
    held = held_out(tmp_path, OLD, notes(range(100, 160), DRUG, ADR))
    assert [len(document.entities) for document in held] == [2] * 6


def test_a_model_s_answers_and_matches_are_held_out_only_for_want_of_gold(tmp_path):
    soft = (notes(range(20), (*DRUG, 0.9), (*ADR, 0.1)), {"soft": True})
    matches = notes(range(20), DRUG, annotated_only=Coverage(["Drug"], [(0, 16)]))
    assert held_out(tmp_path, soft, OLD) == held_out(tmp_path, OLD, matches) == hold_out(OLD, 0.1, 1)
    assert [len(document.entities) for document in held_out(tmp_path, OLD[:1], soft)] == [1, 1]


def test_verdicts_are_held_out_only_for_want_of_anything_else(tmp_path):
    judged = verdicts(range(20), DRUG)
    assert held_out(tmp_path, judged, OLD) == held_out(tmp_path, judged + OLD) == hold_out(OLD, 0.1, 1)
    assert held_out(tmp_path, judged) == hold_out(judged, 0.1, 1)


def test_the_card_says_whose_answers_validation_is_and_gold_needs_no_teacher_to_be_found_again(tmp_path):
    save_terms([Term("aspirin", "Drug")], tmp_path / "terms")
    taught = {"path": "data/old.jsonl", "teacher": "terms"}
    nerkit.train(config_for([taught, "data/new.jsonl"]), "gold", device="cpu")
    nerkit.train(config_for([write_corpus(tmp_path / "one.jsonl", NEW[:1]), taught]), "taught", device="cpu")
    cards = [(tmp_path / run / "model" / "README.md").read_text() for run in ("gold", "taught")]
    assert ["measure agreement" in card for card in cards] == [False, True]
    shutil.rmtree("terms")
    assert nerkit.evaluate("gold", split="validation")["gold"] == 2


def test_a_fold_is_of_the_first_source_and_validation_of_all():
    data = {"train": ["data/old.jsonl", "data/new.jsonl"], "folds": 3}
    splits = build(DataSettings, data).read(seed=1)
    assert splits["test"] == build(DataSettings, data | {"train": "data/old.jsonl"}).read(seed=1)["test"]
    assert [len(document.entities) for document in splits["validation"]] == [1, 1, 1, 1, 2]


@pytest.mark.parametrize("rules", [1, 2])
def test_a_stored_run_keeps_its_splits_and_its_targets(rules, tmp_path, monkeypatch, caplog):
    config = config_for(["data/old.jsonl", "data/new.jsonl"], epochs=2)
    save = checkpoints.Checkpoint.save

    def save_and_stop(self, progress, identity):
        # Runs under the first rules do not record them.
        save(self, progress, {k: v for k, v in identity.items() if rules > 1 or k != "data_rules"})
        raise InterruptedError

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(training_run, "DATA_RULES", rules)
        unbroken = nerkit.train(config, "unbroken", device="cpu")
        earlier_release.setattr(checkpoints.Checkpoint, "save", save_and_stop)
        with pytest.raises(nerkit.NerkitError, match="recover"):
            nerkit.train(config, "run", device="cpu")
    metrics = nerkit.train(config, "run", device="cpu", recover=True)
    assert [epoch["loss"] for epoch in metrics["history"]] == [epoch["loss"] for epoch in unbroken["history"]]
    assert (metrics["validation"]["gold"], len(metrics["not_annotated"])) == ((6, 0), (8, 1))[rules - 1]

    if rules == 1:
        del metrics["data_rules"], metrics["not_annotated"], metrics["data"]["validation"]["held_out_of"]
        (tmp_path / "run" / "metrics.json").write_text(json.dumps(metrics))
    held = nerkit.read("run/predictions/validation.gold.jsonl")
    shutil.rmtree("run/predictions")
    assert nerkit.train(config, "run", device="cpu", recover=True) == metrics
    again = nerkit.evaluate("run", split="validation")
    assert again["by_label"] == metrics["validation"]["by_label"]
    unseen = unseen_validation([tmp_path / "run" / "model"], OLD + NEW)
    assert [document.text for document in unseen] == [document.text for document in held]
    assert "has changed" not in caplog.text
