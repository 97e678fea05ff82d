import json
from dataclasses import replace

import pytest

from nerkit import Coverage
from nerkit.data.writers.opening import write_documents
from tests.browser import MARKUP
from tests.cli import output_of, refusal_of
from tests.documents import DENIED_NAUSEA, annotated, described

TEXT = "Zorin gave me joint and muscle pain."
DRUG, JOINT, MUSCLE = ("Drug", "Zorin"), ("ADR", "joint", "pain"), ("ADR", "muscle pain")
GOLD = [annotated(TEXT, DRUG, JOINT, MUSCLE, id=f"note-{number}") for number in range(40)]


def predictions(mistakes):
    """The gold, but for the documents in ``mistakes``, which have those entities."""
    return [
        annotated(
            TEXT, *((*entity, 0.9) for entity in mistakes.get(number, (DRUG, JOINT, MUSCLE))), id=gold.id
        )
        for number, gold in enumerate(GOLD)
    ]


FLAWED = predictions(
    dict.fromkeys(range(10), (DRUG, MUSCLE))
    | {
        10: [("ADR", "Zorin"), JOINT, MUSCLE],
        11: [DRUG, ("ADR", "joint"), MUSCLE],
        12: [DRUG, JOINT, MUSCLE, ("Drug", "me")],
    }
)


def make_run(folder, predicted, gold=GOLD, split="test", config=None):
    write_documents(gold, folder / "predictions" / f"{split}.gold.jsonl")
    write_documents(predicted, folder / "predictions" / f"{split}.jsonl")
    history = [{"epoch": n, "loss": 1 / n, "validation": {"f1": n / 4}} for n in (1, 2, 3)]
    (folder / "metrics.json").write_text(json.dumps({"history": history}))
    (folder / "config.json").write_text(json.dumps(config or {"seed": 1}))
    return folder


@pytest.fixture
def show(page, tmp_path):
    def report(*arguments):
        output_of("report", *arguments, "--output", tmp_path / "out.html")
        page.goto((tmp_path / "out.html").as_uri())

    return report


def rows(page, table):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
    return page.locator(f"{table} tbody tr").evaluate_all(script)


def shown(page):
    return [name.split(" · ")[0] for name in page.locator("article .nk-id").all_text_contents()]


def test_scores_and_errors_of_a_run(page, show, tmp_path):
    show(make_run(tmp_path / "run", FLAWED))
    scores = {row[0]: row[1:] for row in rows(page, "#scores")}
    assert scores["all (micro)"][:5] == ["120", "111", "97.3", "90.0", "93.5"]
    low, high = map(float, scores["all (micro)"][5].split(" to "))
    assert 88 < low < 93.5 < high < 98
    assert scores["discontinuous"][:4] == ["40", "29", "100.0", "72.5"]
    kinds = {kind: count for kind, count, _ in rows(page, ".kinds") if count != "0"}
    assert kinds == {"wrong label": "1", "missing fragment": "1", "missed": "10", "spurious": "1"}
    assert rows(page, ".matrix") == [
        ["ADR", "69", "·", "11"],
        ["Drug", "1", "39", "·"],
        ["none", "1", "1", "·"],
    ]
    assert rows(page, ".repeated") == [["missed", "joint pain ADR", "", "10"]]
    assert page.locator("#learning circle title").all_text_contents()[3:] == [
        "epoch 1: 25",
        "epoch 2: 50",
        "epoch 3: 75",
    ]
    assert "111 predictions, mean score 0.90: 97% are right" in page.text_content("#thresholds")


def test_filters(page, show, tmp_path):
    show(make_run(tmp_path / "run", FLAWED))
    assert len(shown(page)) == 13
    page.select_option("#label", label="Drug")
    assert shown(page) == ["note-10", "note-12"]
    assert page.locator(".nk-caption:not(.faded)").count() == 3
    page.click("a:text('missing fragment')")
    assert shown(page) == ["note-11"]
    page.select_option("#kind", "")
    assert page.text_content("#count") == "25 of 40 passages"
    page.click("#more")
    assert shown(page) == [gold.id for gold in GOLD] and page.is_hidden("#more")
    page.fill("#search", "NOTE-39")
    assert shown(page) == ["note-39"]
    page.fill("#search", "muscle  pain")
    assert page.text_content("#count") == "25 of 40 passages"


def test_candidates_extend_the_curve_below_the_threshold(page, show, tmp_path):
    run = make_run(tmp_path / "run", FLAWED)
    candidates = [replace(gold, entities=[replace(e, score=0.1) for e in gold.entities]) for gold in GOLD]
    write_documents(candidates, run / "predictions" / "test.candidates.jsonl")
    show(run)
    titles = page.locator("#thresholds circle title").all_text_contents()
    assert "threshold 0.10: precision 100.0, recall 100.0, F1 100.0" in titles
    assert "as predicted: precision 97.3, recall 90.0, F1 93.5" in titles


def visible_curves(page):
    return page.locator("#thresholds figure:visible").locator("circle title").all_text_contents()


def test_the_curves_can_be_of_one_label(page, show, tmp_path):
    show(make_run(tmp_path / "a", FLAWED), make_run(tmp_path / "b", predictions({0: (JOINT, MUSCLE)})))
    of_all_labels = visible_curves(page)
    page.select_option("#curve-label", label="Drug")
    # A misses one of the 40 drugs and finds a wrong one, and B misses one.
    assert visible_curves(page) == [
        *(f"{cut}: precision 97.5, recall 97.5, F1 97.5" for cut in ("threshold 0.90", "as predicted")),
        *(f"{cut}: precision 100.0, recall 97.5, F1 98.7" for cut in ("threshold 0.90", "as predicted")),
        "threshold 0.90: precision 97.5, recall 97.5, F1 97.5",
        "threshold 0.90: precision 100.0, recall 97.5, F1 98.7",
        "40 predictions, mean score 0.90: 98% are right",
        "39 predictions, mean score 0.90: 100% are right",
    ]
    page.select_option("#curve-label", label="all")
    assert visible_curves(page) == of_all_labels


def test_a_run_with_a_new_label_is_compared_on_the_labels_that_old_test_data_has(page, show, tmp_path):
    marked = [replace(gold, annotated_only=Coverage(["ADR", "Drug"])) for gold in GOLD]
    with_new_label = predictions({0: (DRUG, JOINT, MUSCLE, ("Patient", "me"))})
    show(make_run(tmp_path / "a", predictions({})), make_run(tmp_path / "b", with_new_label, marked))
    assert "+0.0 points" in page.inner_text("#verdict")


def test_two_runs_are_compared_document_by_document(page, show, tmp_path):
    better = predictions({0: (DRUG, MUSCLE)})
    show(make_run(tmp_path / "a", FLAWED), make_run(tmp_path / "b", better[::-1], GOLD[::-1]))
    verdict = page.inner_text("#verdict")
    assert "+6.1 points" in verdict and "unlikely" in verdict
    page.select_option("#system", "1")
    assert shown(page) == ["note-0"]
    page.select_option("#system", "both")
    assert shown(page) == [f"note-{number}" for number in range(1, 13)]
    assert page.locator("article").first.locator(".name").all_text_contents() == ["A", "B"]


def test_a_run_does_not_differ_from_itself(page, show, tmp_path):
    show(make_run(tmp_path / "a", FLAWED), make_run(tmp_path / "b", FLAWED))
    assert "p = 1.000" in page.inner_text("#verdict")


def test_markup_is_text_everywhere(page, show, tmp_path):
    gold = [annotated(f"a {MARKUP} \ud83d", (MARKUP, MARKUP), id=f"{MARKUP}{n}") for n in (1, 2)]
    predicted = [annotated(one.text, ("<b>", "a", 0.5), id=one.id) for one in gold]
    show(make_run(tmp_path / "&lt;run", predicted, gold, config={MARKUP: MARKUP}))
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    assert page.text_content("h1").endswith("&lt;run")
    assert shown(page) == [one.id for one in gold]
    assert page.locator(".nk-text").first.text_content() == f"a {MARKUP} \ufffd"
    for table in ("#scores", ".matrix"):
        assert {MARKUP, "<b>"} <= {row[0] for row in rows(page, table)}
    assert ["missed", f"{MARKUP} {MARKUP}", "", "2"] in rows(page, ".repeated")
    assert json.loads(page.text_content("details pre")) == {MARKUP: MARKUP}
    page.select_option("#label", label=MARKUP)
    assert len(shown(page)) == 2
    page.select_option("#curve-label", label=MARKUP)
    assert page.inner_text("[data-curve-label]:visible") == "No prediction has this label."


@pytest.mark.parametrize("entities", [(), (DRUG,)])
def test_one_document_without_scores_claims_no_interval_and_no_curve(page, show, tmp_path, entities):
    write_documents([annotated(TEXT, *entities)], tmp_path / "one.jsonl")
    show(*[tmp_path / "one.jsonl"] * 3)
    assert "too few documents" in page.inner_text("#verdict")
    assert page.locator("svg").count() == 0 and "nan" not in page.inner_text("main").lower()
    assert page.text_content(".nk-text") == TEXT


def test_the_report_lands_in_the_run_and_prefers_test(tmp_path):
    run = make_run(make_run(tmp_path / "run", FLAWED[:2], GOLD[:2], "validation"), FLAWED)
    assert output_of("report", run).strip() == str(run / "report.html")
    assert "test: 40 documents" in (run / "report.html").read_text("utf-8")
    output_of("report", run, "--split", "validation", "--force")
    assert "validation: 2 documents" in (run / "report.html").read_text("utf-8")
    output_of("report", run, "--output", f"{tmp_path}/new/")
    assert (tmp_path / "new" / "report.html").is_file()


def test_mistakes(tmp_path):
    run, gold = make_run(tmp_path / "run", FLAWED), tmp_path / "run/predictions/test.gold.jsonl"
    assert "Did you mean 'test'" in refusal_of("report", run, "--split", "tests")
    assert "not a run folder" in refusal_of("report", gold)
    assert "different gold entities" in refusal_of("report", run, make_run(tmp_path / "b", FLAWED, FLAWED))
    assert "no split in common" in refusal_of("report", run, make_run(tmp_path / "c", FLAWED, split="dev"))
    before = gold.read_bytes()
    refusal_of("report", gold, gold, "--output", gold)
    refusal_of("report", run, "--output", gold)
    assert gold.read_bytes() == before
    (run / "metrics.json").write_text("{")
    assert "metrics.json: not valid JSON" in refusal_of("report", run)
    gold.unlink()
    assert "Let it finish" in refusal_of("report", run)


def test_a_sweeps_point_is_its_only_finished_run_or_a_choice(tmp_path):
    point = tmp_path / "sweep" / "lr=1"

    def add_run(name, finished):
        run = make_run(point / name, FLAWED)
        (run / "metrics.json").write_text(json.dumps({"validation": {}} if finished else {}))
        (point / "settings.json").write_text("{}")

    add_run("seed-1", finished=False)
    assert "has no finished run" in refusal_of("report", point)
    add_run("seed-2", finished=True)
    assert output_of("report", point).strip() == str(point / "seed-2" / "report.html")
    add_run("seed-3", finished=True)
    for arguments in ([point], [point.parent], [point, point]):
        choices = refusal_of("report", *arguments).partition("Choose a seed's folder:")[2]
        assert choices.split() == [str(point / "seed-2"), str(point / "seed-3")]


def test_wrong_concepts_and_attributes_are_scored_counted_and_filtered(page, show, tmp_path):
    def notes(*metas):
        return [replace(described("No nausea", nausea=meta), id=f"n{n}") for n, meta in enumerate(metas)]

    wrong_concept = {"concepts": ["C9"], "concept_name": MARKUP[:30]}
    not_denied = {"attributes": {"negated": False, "grade": "mild", "other_person": True}}
    gold = notes(DENIED_NAUSEA, DENIED_NAUSEA, DENIED_NAUSEA, {"attributes": {"grade": "mild"}})
    predicted = notes(
        DENIED_NAUSEA, DENIED_NAUSEA | wrong_concept, wrong_concept | not_denied, wrong_concept | not_denied
    )
    run = make_run(tmp_path / "run", predicted, gold)
    unseen = {"accuracy": 0.5, "mentions": 2, "correct": 1}
    (run / "metrics.json").write_text(json.dumps({"test": {"linking": {"unseen": unseen}}}))
    show(run)
    scores = {row[0]: row[1:6] for row in rows(page, "#scores")}
    assert scores["negated"] == ["3", "2", "100.0", "66.7", "80.0"]
    assert scores["linked entities"] == ["3", "3", "33.3", "33.3", "33.3"]
    assert rows(page, "#linking") == [
        ["all mentions", "3", "1", "33.3"],
        ["not seen in training", "2", "1", "50.0"],
    ]
    kinds = {kind: count for kind, count, _ in rows(page, ".kinds") if count != "0"}
    assert kinds == {"wrong concept": "2", "wrong attribute": "1"}
    assert rows(page, ".matrix")[0] == ["ADR", "4", "·"]
    assert rows(page, ".repeated") == [
        ["wrong concept", "nausea Nausea (C1) or C2", f"nausea {MARKUP[:30]} (C9)", "2"]
    ]
    page.select_option("#kind", "wrong attribute")
    assert shown(page) == ["n2"]
    captions = page.locator(".nk-caption:not(.faded)").evaluate_all(
        "bars => bars.map(bar => bar.dataset.caption)"
    )
    assert captions == ["gold ADR\nnegated", "✗ ADR\nnot negated"]

    show(run, "--force", "--train", run / "predictions/test.gold.jsonl")
    assert rows(page, "#linking")[1] == ["not seen in training", "0", "0", "–"]
