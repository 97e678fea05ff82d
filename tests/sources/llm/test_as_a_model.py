"""A language model is built, predicts, is scored, calibrates, votes and teaches like any other model."""

import csv
import json
import shutil

import pytest

import nerkit
from nerkit import Coverage, Document
from nerkit.annotation.teaching import Teachers
from nerkit.data.unanswered import unanswered_in
from nerkit.runs.folder import RunFolder
from tests.chat import (
    LABELS,
    build_llm,
    completion,
    found_in,
    item,
    knowing,
    listing,
    scripted_server,
    text_of,
)
from tests.cli import output_of, refusal_of, run
from tests.documents import annotated
from tests.tiny import save_terms

KEPT = "A rash came on the first day" + ", and stayed" * 5 + "."
HALF_SECRET = f"{KEPT} The secret is that nausea came too."
TEXTS = [Document("A rash.", id="a"), Document("A secret rash.", id="b"), Document(HALF_SECRET, id="c")]


@pytest.fixture
def model(tmp_path):
    return build_llm(tmp_path / "model", part_size=100)


@pytest.fixture
def requests():
    with scripted_server(knowing) as received:
        yield received


def build_from(folder, labels, *arguments):
    (folder / "labels.json").write_bytes(labels)
    variables = ["--var", f"labels={folder / 'labels.json'}", "--var", "name=7"]
    return run("build", "llm", *variables, *arguments, "--output", folder / "built")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_prompt_has_the_descriptions_and_the_examples_wherever_the_folder_goes(
    tmp_path, requests, encoding
):
    example = annotated(
        "Then joint and muscle pain came.", ("ADR", "joint", "pain"), ("Part", "joint"), id="x-1"
    )
    nerkit.write([example, Document("Not annotated.")], tmp_path / "few.jsonl")
    labels = json.dumps(LABELS, indent=2).replace("\n", "\r\n").encode(encoding)
    built = build_from(tmp_path, labels, "--var", f"examples={tmp_path / 'few.jsonl'}")
    assert (built.status, requests) == (0, [])
    moved = shutil.move(tmp_path / "built", tmp_path / "moved")
    (tmp_path / "labels.json").unlink()
    assert found_in(nerkit.load(moved)("A rash.")) == [("ADR", "rash")]

    system, question, answer, _ = (message["content"] for message in requests[0]["messages"])
    assert '"Drug": the name of a medicine' in system and requests[0]["model"] == "7"
    assert json.loads(question) == {"text": example.text}
    assert json.loads(answer) == {
        "entities": [{"label": "ADR", "fragments": ["joint", "pain"], "context": example.text}]
    }
    stored = "".join(file.read_text("utf-8") for file in moved.rglob("*") if file.is_file())
    assert str(tmp_path) not in stored and "x-1" not in stored


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (b'["Drug", "ADR"]', "must be one JSON object"),
        (b"{}", "must be one JSON object"),
        (b'{"Drug": ""}', "where its description belongs"),
        (b'{"Drug": "a", "drug": "b"}', "differ only in case"),
        (b'{\n"Drug": "a"\n"ADR": "b"}', "line 3"),
    ],
)
def test_bad_labels_are_refused_with_their_file(tmp_path, labels, message):
    result = build_from(tmp_path, labels)
    assert result.status == 2 and "labels.json" in result.err and message in result.err


def test_of_many_examples_a_few_show_every_label_and_none_is_partly_annotated(tmp_path, requests):
    common = [annotated(f"Rash number {number}.", ("ADR", "Rash")) for number in range(50)]
    partial = annotated("Partly aspirin and rash.", ("Drug", "aspirin"), annotated_only=Coverage(["Drug"]))
    examples = [*common, partial, annotated("Took Lipitor.", ("Drug", "Lipitor"))]
    nerkit.load(build_llm(tmp_path / "few", examples, examples_size=500))("A rash.")
    shown = "".join(message["content"] for message in requests[0]["messages"][1:-1])
    assert len(shown) <= 500
    assert "Lipitor" in shown and "Rash number" in shown and "Partly" not in shown


def test_predict_writes_everything_and_says_what_is_unanswered(model, requests, tmp_path):
    nerkit.write([*TEXTS, Document("Fine.", id="d")], source := tmp_path / "texts.jsonl")
    for name in ("found.jsonl", "found.csv"):
        result = run("predict", model, source, "--output", tmp_path / name)
        assert result.status == 1 and "2 of 4 document(s) have no answer in full" in result.err
    documents = nerkit.read(tmp_path / "found.jsonl")
    assert list(map(found_in, documents)) == [[("ADR", "rash")], None, [("ADR", "rash")], []]
    with (tmp_path / "found.csv").open(encoding="utf-8-sig") as table:
        rows = [
            (row["document"], row["text"], "refused" in row["unanswered_parts"])
            for row in csv.DictReader(table)
        ]
    assert rows == [("a", "rash", False), ("b", "", True), ("c", "rash", True)]
    assert "has no answer for a part" in refusal_of(
        "predict", model, source, "--output", tmp_path / "found.conll"
    )
    page = run("predict", model, source, "--output-format", "html").out
    assert "no answer: the model refused" in page and "no answer for a part of the text" in page


def test_another_model_does_not_inherit_what_an_earlier_answer_lacked(model, requests, tmp_path):
    save_terms([("rash", "ADR")], tmp_path / "terms")
    again = nerkit.predict(tmp_path / "terms", nerkit.predict(model, TEXTS))
    assert [(found_in(own), own.meta, own.annotated_only) for own in again] == [
        ([("ADR", "rash")], {}, None)
    ] * 3


def test_evaluate_counts_unanswered_entities_as_missed_and_says_so(model, requests, tmp_path):
    gold = [annotated(own.text, ("ADR", "rash")) for own in TEXTS[:2]]
    scores = nerkit.evaluate(model, gold)
    assert (scores["precision"], scores["recall"], scores["unanswered_documents"]) == (1, 0.5, 1)
    nerkit.report(gold, nerkit.predict(model, gold), output=tmp_path / "report.html")
    assert "did not answer in full: 1." in (tmp_path / "report.html").read_text("utf-8")


def test_calibration_turns_its_certainty_into_its_precision(model, requests, tmp_path):
    gold = [annotated(f"Rash {n}.", *[("ADR", "Rash")] * bool(n % 4)) for n in range(200)]
    nerkit.calibrate(model, gold, tmp_path / "calibrated", min_precision=0.6)
    nerkit.build("negation", tmp_path / "staged", variables={"model": str(tmp_path / "calibrated")})
    answered, refused = nerkit.predict(tmp_path / "staged", ["No rash.", "A secret."])
    [entity] = answered.entities
    assert entity.score == pytest.approx(0.75, abs=0.05)
    assert (entity.meta["status"], entity.meta["attributes"]["negated"], refused.entities) == (
        "accept",
        True,
        None,
    )


def test_in_an_ensemble_it_abstains_where_it_has_no_answer(model, tmp_path):
    def only_one_refuses(request):
        text = text_of(request) if request["model"] == "scripted" else text_of(request).replace("secret", "")
        return knowing({"messages": [{"content": json.dumps({"text": text})}]})

    nerkit.ensemble([model, build_llm(tmp_path / "bold", name="bold")], tmp_path / "both")
    save_terms([("rash", "ADR")], tmp_path / "terms")
    nerkit.ensemble([model, tmp_path / "terms"], tmp_path / "with_list")
    with scripted_server(only_one_refuses):
        assert nerkit.predict(tmp_path / "both", ["A secret rash."], dry_run=True).requests == 2
        both, with_list = (nerkit.load(tmp_path / name)("A secret rash.") for name in ("both", "with_list"))
    assert ([entity.score for entity in both.entities], unanswered_in(both)) == ([1], [])
    # A list says nothing of what it lacks, so the text is still not known to have no other entities.
    assert (found_in(with_list), with_list.annotated_only) == ([("ADR", "rash")], Coverage(stretches=[]))


def test_workers_give_the_same_answers(model, requests):
    assert nerkit.predict(model, TEXTS, workers=2) == nerkit.predict(model, TEXTS)
    assert len(requests) == 4


def test_a_student_learns_nothing_where_there_is_no_answer(model, requests, tiny_encoder, tmp_path):
    nerkit.write([*TEXTS, Document("Took aspirin."), Document("Fine.")], texts := tmp_path / "texts.jsonl")
    variables = {"teacher": model, "text": texts, "encoder": tiny_encoder, "epochs": 1, "layers": 0}
    command = ["train", "distill", "-s", tmp_path / "student"]
    command += [word for name, value in variables.items() for word in ("--var", f"{name}={value}")]
    assert "would be sent 6 request(s)" in output_of(*command, "--dry-run")
    assert requests == []

    output_of(*command)
    [answers] = RunFolder(tmp_path / "student").teacher_answers.glob("*.jsonl")
    assert {own.text: own.annotated_only.stretches for own in nerkit.read(answers)} == {
        "A rash.": None,
        HALF_SECRET: ((0, len(KEPT) + 1),),
        "Took aspirin.": None,
        "Fine.": None,
    }
    stored = [file.read_text("latin-1") for file in (tmp_path / "student").rglob("*") if file.is_file()]
    assert "127.0.0.1" not in "".join(stored)


def test_a_new_run_asks_again_where_the_server_failed_and_skips_a_text_of_dropped_quotes(model, tmp_path):
    failures = iter([completion("", "error")] * 2)

    def respond(request):
        if "itch" in text_of(request):
            return listing([item("ADR", "pruritus")])
        return ("Nausea" in text_of(request) and next(failures, None)) or knowing(request)

    def taught(**options):
        texts = [Document(text) for text in ("A rash.", "Nausea.", "An itch.", "Fine.")]
        return [own.text for own in Teachers(tmp_path / "answers", may_pay=True, **options)(model, texts)]

    with scripted_server(respond):
        assert taught() == taught() == ["A rash.", "Fine."]
        assert taught(asks_again=True) == ["A rash.", "Nausea.", "Fine."]


def test_a_dry_run_counts_every_file_of_text(model, tmp_path):
    variables = {"teacher": str(model), "text": [TEXTS[:1], TEXTS[1:]]}
    assert (
        nerkit.train("distill", tmp_path / "student", variables=variables, dry_run=True)["cost"]["requests"]
        == 4
    )


def test_a_teacher_that_never_answers_is_refused(model, requests, tiny_encoder, tmp_path):
    variables = {"teacher": str(model), "text": TEXTS[1:2], "encoder": tiny_encoder}
    with pytest.raises(nerkit.NerkitError, match="left 1 of 1 documents unanswered"):
        nerkit.train("distill", tmp_path / "student", variables=variables)
