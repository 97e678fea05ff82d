"""``nerkit calibrate``: scores that are fitted again, and a promised precision."""

import csv
import json
from dataclasses import replace
from pathlib import Path

import pytest

import nerkit
from nerkit import Coverage, Document, Entity
from tests.cli import output_of, refusal_of, run
from tests.tiny import AWKWARD, build_classifier

TERMS = [["aspirin", "Drug", "D1"], ["rash", "ADR", "A1"], ["knee", "Part", "P1"]]
TEXT = "aspirin, rash, knee"
DRUG, RASH, KNEE = Entity("Drug", [(0, 7)]), Entity("ADR", [(9, 13)]), Entity("Part", [(15, 19)])


@pytest.fixture(autouse=True)
def terms(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nerkit.build({"source": {"type": "terms", "terms": TERMS}}, "terms")


def notes(count=200):
    """The drug is nearly always right, and the reaction in two of three. One note in ten has a knee."""
    for number in range(count):
        has_knee = number % 10 == 0
        entities = [DRUG] * (number % 50 != 1) + [RASH] * (number % 3 != 1) + [KNEE] * has_knee
        yield Document(f"{TEXT if has_knee else TEXT[:13]} {number}", entities)


def statuses(model, **options):
    return [entity.meta.get("status") for entity in nerkit.load(model, **options)(TEXT).entities]


def test_a_term_lists_scores_become_probabilities():
    assert "scores are not probabilities" in Path("terms/README.md").read_text()
    report = nerkit.calibrate("terms", list(notes()), "fitted")
    precision = report["validation"]["precision"]
    assert [entity.score for entity in nerkit.load("fitted")(TEXT).entities] == pytest.approx(
        [precision] * 3, abs=0.02
    )
    assert report["calibration_error"]["after"] < 0.02 < report["calibration_error"]["before"]
    assert "not probabilities" not in Path("fitted/README.md").read_text()
    assert statuses("fitted") == [None] * 3


def test_a_label_is_accepted_only_where_the_data_shows_its_precision():
    nerkit.write(notes(), "gold.jsonl")
    printed = output_of("calibrate", "terms", "gold.jsonl", "--min-precision", 0.9, "--output", "promised")
    assert statuses("promised") == ["accept", "review", "review"]
    assert "48% of the entities are accepted" in printed
    assert "Part goes to review. About 200 more documents" in printed
    assert "a better model would help more than more data: ADR" in printed
    assert "at least 90% of the accepted entities are right" in Path("promised/README.md").read_text()
    assert json.loads(Path("promised/nerkit.json").read_text())["format_version"] == 4

    acceptance = nerkit.evaluate("promised", "gold.jsonl")["acceptance"]
    assert (acceptance["accepted"], acceptance["precision"]) == (200, 0.98)
    assert "promises 90%. No label is under" in " ".join(
        output_of("evaluate", "promised", "gold.jsonl").split()
    )
    told = run("predict", "promised", "--text", TEXT, "--output", "found.csv").err
    assert "3 entities (1 accepted, 2 to review) to found.csv" in told
    rows = csv.DictReader(Path("found.csv").read_text("utf-8-sig").splitlines())
    assert [row["status"] for row in rows] == ["accept", "review", "review"]
    assert nerkit.load("promised")(TEXT)._repr_html_().count(", to review") >= 2
    assert nerkit.calibrate("terms", list(notes(400)), "more", min_precision=0.9)
    assert statuses("more") == ["accept", "review", "accept"]


def test_copies_of_a_document_are_no_more_evidence():
    nerkit.calibrate("terms", [Document(TEXT, [DRUG, RASH, KNEE])] * 500, "promised", min_precision=0.9)
    assert statuses("promised") == ["review"] * 3


def test_an_overlap_can_count_as_right():
    gold = [Document(f"a bad rash {number}", [Entity("ADR", [(2, 10)])]) for number in range(100)]
    for match, status in (("exact", "review"), ("overlap", "accept")):
        nerkit.calibrate("terms", gold, match, min_precision=0.9, match=match)
        assert statuses(match)[1] == status
    assert nerkit.evaluate("overlap", gold)["acceptance"]["precision"] == 1


def test_the_concept_and_attributes_can_count_too():
    nerkit.build("negation", "staged", variables={"model": "terms"})

    def note(number):
        drug = replace(DRUG, meta={"concepts": ["D1" if number % 2 else "D2"]})
        rash = replace(RASH, meta={"concepts": ["A1"], "attributes": {"negated": False}})
        knee = replace(KNEE, meta={"concepts": ["P1"], "attributes": {"negated": number % 2 == 0}})
        return Document(f"{TEXT} {number}", [drug, rash, knee])

    gold = list(map(note, range(100)))
    nerkit.calibrate("staged", gold, "spans", min_precision=0.9)
    report = nerkit.calibrate("staged", gold, "full", min_precision=0.9, match="full")
    assert (statuses("spans"), statuses("full")) == (["accept"] * 3, ["review", "accept", "review"])
    assert report["acceptance"]["criterion"].endswith("the concept and the attribute negated")

    for name, expected in (("spans", ["accept"] * 3), ("full", ["review"] * 3)):
        nerkit.build("negation", "more", variables={"model": name}, force=True)
        assert statuses("more") == expected
    assert "at least 90%" not in Path("more/README.md").read_text()


def test_a_promise_is_not_carried_where_it_was_not_measured(caplog):
    nerkit.calibrate("terms", list(notes()), "promised", min_precision=0.9)
    assert statuses("promised", threshold=0.01) == ["accept", "review", "review"]
    assert statuses("promised", selector="flat") == ["review"] * 3
    assert "was not measured with another selector" in caplog.text
    nerkit.calibrate("promised", list(notes()), "again")
    nerkit.ensemble(["promised", "terms"], "both")
    assert statuses("again") == statuses("both") == [None] * 3
    assert "Promised" not in Path("again/README.md").read_text()


def reviewed_notes(judged):
    for number in range(100):
        is_right = number % 2 == 0
        coverage = Coverage(stretches=[], reviewed=[DRUG, *([RASH] if is_right else judged)])
        yield Document(f"{TEXT[:13]} {number}", [DRUG] + [RASH] * is_right, annotated_only=coverage)


@pytest.mark.parametrize("rejected", [[RASH], []])
def test_verdicts_give_a_promise_but_rows_that_were_passed_over_are_not_taken_as_right(rejected):
    report = nerkit.calibrate("terms", list(reviewed_notes(rejected)), "promised", min_precision=0.9)
    assert statuses("promised") == ["accept", "review", "review"]
    assert report["validation"]["recall"] is None


def test_a_label_that_the_data_lacks_does_not_lower_the_scores():
    only_drugs = [Document(f"{TEXT} {number}", [DRUG]) for number in range(200)]
    nerkit.calibrate("terms", only_drugs, "promised", min_precision=0.9)
    assert nerkit.load("promised")(TEXT).entities[0].score > 0.95
    assert statuses("promised") == ["accept", "review", "review"]


def test_a_token_classifier_is_calibrated_without_a_change_to_its_folder():
    build_classifier(Path("tagger"))
    files = sorted(Path("tagger").iterdir())
    found = list(nerkit.load("tagger").pipe(document.text for document in AWKWARD))
    nerkit.calibrate("tagger", found, "fitted", min_precision=0.5)
    again = list(nerkit.load("fitted").pipe(document.text for document in AWKWARD))
    assert [own.entities for own in again] == [own.entities for own in found]
    before, after = ([e.score for own in answers for e in own.entities] for answers in (found, again))
    # Every entity is right, and the tagger was less sure than that.
    assert sum(after) > sum(before) > 0
    assert sorted(Path("tagger").iterdir()) == files


def test_an_export_keeps_the_promise_unless_it_is_quantized(tiny_run):
    pytest.importorskip("onnxscript")
    texts = [f"{AWKWARD[0].text} {'a ' * number}" for number in range(40)]
    gold = list(nerkit.load(tiny_run).pipe(texts))
    nerkit.calibrate(tiny_run, gold, "promised", min_precision=0.5)
    nerkit.export("promised", "fp32", encoder_only=True)
    nerkit.export("promised", "int8", encoder_only=True, int8=True)
    nerkit.calibrate("int8", gold, "anew", min_precision=0.5)
    for name, accepts in (("fp32", True), ("int8", False), ("anew", True)):
        found = {entity.meta["status"] for entity in nerkit.load(name)(texts[0]).entities}
        assert ("accept" in found) == accepts
        assert ("at least 50%" in Path(name, "README.md").read_text()) == accepts


def test_training_data_is_refused(tiny_run, tiny_corpus):
    assert "was trained on 7 of 7" in refusal_of("calibrate", tiny_run, tiny_corpus, "--output", "fitted")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--min-precision", 90], "such as 0.9 for 90%"),
        (["--min-precision", 1], "above 0 and under 1"),
        (["--match", "overlaps"], "Did you mean 'overlap'"),
        (["--match", "full"], "Add --min-precision"),
        (["--match", "full", "--min-precision", 0.9], "none in common"),
        (["--label", "Drug", "--rename", "Drug=Medicine"], "--rename OLD=NEW"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(flags, message):
    nerkit.write(notes(), "gold.jsonl")
    result = run("calibrate", "terms", "gold.jsonl", "--output", "fitted", *flags)
    assert (result.status, message in result.err, Path("fitted").exists()) == (2, True, False), result.err


def reviewed_table(model, texts, verdict_of):
    nerkit.predict(model, [Document(text) for text in texts], output="found.csv")
    rows = list(csv.DictReader(Path("found.csv").read_text("utf-8-sig").splitlines()))
    with Path("reviewed.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(row | {"verdict": verdict_of(number)} for number, row in enumerate(rows))
    return "reviewed.csv"


@pytest.mark.parametrize(("other_verdict", "status"), [("yes", "accept"), ("", "review")])
def test_documents_in_which_a_reviewer_ticked_nothing_count_against_a_promise(other_verdict, status):
    texts = [f"I took aspirin {number} times." for number in range(200)]
    table = reviewed_table("terms", texts, lambda number: "yes" if number % 3 else other_verdict)
    nerkit.calibrate("terms", table, "promised", min_precision=0.9)
    assert statuses("promised")[0] == status


def test_a_review_of_another_model_gives_no_promise():
    table = reviewed_table("terms", [f"{TEXT} {number}" for number in range(50)], lambda _: "yes")
    nerkit.build({"source": {"type": "terms", "terms": TERMS[:2]}}, "other")
    assert "another model" in refusal_of(
        "calibrate", "other", table, "--min-precision", 0.9, "--output", "no"
    )


def test_data_that_judges_no_prediction_is_refused():
    nerkit.write([Document("A knee, and Bufferin.", [Entity("Drug", [(12, 20)])])], "gold.jsonl")
    assert "no score to calibrate" in refusal_of("calibrate", "terms", "gold.jsonl", "--output", "no")


@pytest.mark.parametrize(("right", "count"), [(4, 5), (5, 10), (5, 5), (128, 128)])
def test_a_lists_score_is_no_surer_than_the_data(right, count):
    gold = [Document(f"aspirin {number}", [DRUG] * (number < right)) for number in range(count)]
    nerkit.calibrate("terms", gold, "fitted")
    assert nerkit.load("fitted")("aspirin").entities[0].score == pytest.approx(
        (right + 1) / (count + 2), abs=0.001
    )


def test_given_entities_lose_the_status_that_another_model_gave_them():
    nerkit.calibrate("terms", list(notes()), "promised", min_precision=0.9)
    nerkit.build("negation", "staged", variables={"model": "terms"})
    described = nerkit.load("staged")(nerkit.load("promised")(TEXT), given_entities=True)
    assert [entity.meta.get("status") for entity in described.entities] == [None] * 3
