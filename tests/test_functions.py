"""Each function gives what its command does, from a path or from memory, and results become data frames."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nerkit
from nerkit import Document, NerkitError
from nerkit.advice import for_python
from tests.cli import output_of, refusal_of
from tests.documents import annotated
from tests.tiny import AWKWARD, experiment

RUN = Path(__file__).parent / "stored/v1/run"
NOTES = [
    *(annotated(f"took aspirin on day {day}", ("Drug", "aspirin"), id=f"note-{day}") for day in range(9)),
    annotated("took aspirin and had a rash", ("Food", "aspirin"), ("ADR", "rash"), id="odd"),
]
TEXTS = [note.text for note in NOTES]


@pytest.fixture(autouse=True)
def notes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nerkit.write(NOTES, "notes.jsonl")


@pytest.fixture
def pandas():
    return pytest.importorskip("pandas", reason="needs the pandas extra")


def printed(*command):
    return json.loads(output_of(*command, "--json"))


def files():
    return {path.name for path in Path().iterdir()}


def test_check():
    expected = printed("data", "check", "notes.jsonl", "--label", "Drug")
    assert json.loads(json.dumps(nerkit.check("notes.jsonl", labels=["Drug"]))) == expected
    both = nerkit.check(NOTES, NOTES[:2])
    assert both["duplicates"] == [
        {"source": "source 2", "also_in": "source 1", "documents": 2, "sentences": 2}
    ]
    assert list(nerkit.check("quickstart")["sources"]) == ["train", "validation"]
    [problem] = nerkit.check(
        [{"text": "a", "entities": [[0, 1, "X"]]}, {"text": "b", "entities": [[0, 9, "X"]]}]
    )["problems"]
    assert (problem["kind"], problem["line"]) == ("broken record", 2)


def test_split():
    parts = nerkit.split(NOTES, test=0.2, seed=2)
    assert files() == {"notes.jsonl"}
    output_of("data", "split", "notes.jsonl", "parts", "--test", 0.2, "--seed", 2)
    assert parts == {name: nerkit.read(f"parts/{name}.jsonl") for name in ("train", "validation", "test")}


def test_mark_and_match():
    output_of("data", "mark", "notes.jsonl", "marked.jsonl", "--annotated-label", "Drug")
    assert nerkit.mark(NOTES, annotated_labels="Drug") == nerkit.read("marked.jsonl") != NOTES
    Path("terms.tsv").write_text("term\tlabel\nrash\tADR\n")
    output_of("terms", "terms.tsv", "--output", "terms")
    Path("texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    output_of("data", "match", "terms", "texts.jsonl", "matched.jsonl")
    matched = nerkit.match("terms", TEXTS)
    assert (
        matched == nerkit.match("terms", {"body": TEXTS}, text_column="body") == nerkit.read("matched.jsonl")
    )
    assert [entity.text for entity in matched[-1].entities] == ["rash"]


def test_audit():
    findings = nerkit.audit(NOTES)
    assert files() == {"notes.jsonl"}
    assert findings == printed("audit", "notes.jsonl") == nerkit.audit("notes.jsonl", output="found.json")
    assert findings == json.loads(Path("found.json").read_text())
    assert [(finding["id"], finding["suggested"]) for finding in findings] == [("odd", "Drug")]


def test_suggest():
    nerkit.write(NOTES[:4], "done.jsonl")
    output_of(
        "suggest", RUN, "notes.jsonl", "--count", 9, "--annotated", "done.jsonl", "--output", "next.jsonl"
    )
    expected = [(document.text, document.entities) for document in nerkit.read("next.jsonl")]
    assert {text for text, _ in expected} == set(TEXTS[4:])
    for chosen in (
        nerkit.suggest(RUN, "notes.jsonl", count=9, annotated=Path("done.jsonl")),
        nerkit.suggest(nerkit.load(RUN), TEXTS, count=9, annotated=NOTES[:4]),
    ):
        assert [(document.text, document.entities) for document in chosen] == expected


def test_suggest_does_not_replace_its_model():
    shutil.copytree(RUN, "run")
    with pytest.raises(NerkitError, match="is an input"):
        nerkit.suggest("run", TEXTS, count=1, output="run", output_format="brat", force=True)


def test_report():
    nerkit.write(nerkit.read("notes.jsonl", rename={"Food": "Drug"}), "found.jsonl")
    page = nerkit.report("notes.jsonl", "found.jsonl")
    assert files() == {"notes.jsonl", "found.jsonl"}
    output_of("report", "notes.jsonl", "found.jsonl")
    assert page == Path("report.html").read_text("utf-8")
    from_memory = nerkit.report(NOTES, nerkit.read("found.jsonl"))
    assert from_memory == page.replace("notes.jsonl", "the gold data").replace("found.jsonl", "predictions 1")


def test_validate_components_and_configs():
    filled = nerkit.validate("auto", variables={"train": "notes.jsonl"}, overrides={"seed": 4})
    assert filled == printed("validate", "auto", "--var", "train=notes.jsonl", "-o", "seed=4")
    assert nerkit.validate(filled) == filled
    assert nerkit.validate("auto", variables={"train": NOTES})["model"] == filled["model"]
    listing = " ".join(output_of("components").split())
    assert "jsonl" in nerkit.components()["reader"]
    assert all(f"{kind} {', '.join(names)}" in listing for kind, names in nerkit.components().items())
    assert nerkit.configs()["auto"].read_text("utf-8") == output_of("configs", "auto")


def test_sweep(tiny_corpus, pandas):
    Path("mine.json").write_text(json.dumps(experiment(str(tiny_corpus), decoder="tagger", epochs=1)))
    fixed = {"data.validation": Path(tiny_corpus)}
    points = nerkit.sweep("mine.json", overrides=fixed, override_grid={"model.dropout": [0, 0.5]})
    options = ("-o", f"data.validation={tiny_corpus}", "-o", "model.dropout=0", "-o", "model.dropout=0.5")
    assert points == printed("sweep", "mine.json", *options)
    assert len(list(Path("runs").rglob("metrics.json"))) == 2
    frame = nerkit.to_frame(points)
    assert frame[["settings.model.dropout", "runs", "failed"]].to_numpy().tolist() == [[0, 1, 0], [0.5, 1, 0]]
    assert list(frame["validation.f1.mean"]) == [point["validation"]["f1"]["mean"] for point in points]

    [point] = nerkit.sweep("mine.json", "given", overrides={"data.train": AWKWARD[:3]})
    assert nerkit.evaluate(point["runs"][0], split="train")["gold"] == sum(
        len(d.entities) for d in AWKWARD[:3]
    )


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("out.json", lambda output, **more: nerkit.audit("in.json", output=output, **more)),
        ("out.jsonl", lambda output, **more: nerkit.mark("in.json", output, own_labels=True, **more)),
        ("out.jsonl", lambda output, **more: nerkit.suggest(RUN, "in.json", count=1, output=output, **more)),
        ("out.html", lambda output, **more: nerkit.report("in.json", NOTES, output=output, **more)),
    ],
    ids=["audit", "mark", "suggest", "report"],
)
def test_an_output_is_replaced_only_by_force_and_an_input_never(name, call):
    Path("notes.jsonl").rename("in.json")
    Path(name).write_text("precious")
    with pytest.raises(NerkitError, match="add force=True"):
        call(name)
    assert Path(name).read_text() == "precious"
    call(name, force=True)
    assert Path(name).read_text("utf-8") != "precious"
    with pytest.raises(NerkitError, match=r"is an input|suffix \.html"):
        call("in.json", force=True)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: nerkit.audit(NOTES, folder="x"), "without `folds`. Add it, or leave out `folder`."),
        (lambda: nerkit.audit(NOTES, folds=1), "`folds` must be at least 2"),
        (lambda: nerkit.mark(NOTES), "with `annotated_labels` or own_labels=True"),
        (lambda: nerkit.split(NOTES, test=2), "`validation` and `test` are shares"),
        (lambda: nerkit.suggest(RUN, TEXTS), "`count` for documents or `words` for words"),
        (lambda: nerkit.suggest(RUN, TEXTS, count=-1), "`count` must be a whole number"),
        (lambda: nerkit.sweep("auto", overrides={"seed": 1}), "seeds with `seeds`"),
        (lambda: nerkit.sweep("auto", variable_grid={"train": "a.jsonl"}), "'train' has no such list"),
        (lambda: nerkit.validate("auto"), "variables={'train': "),
        (lambda: nerkit.download("genius"), "Did you mean 'genia'"),
    ],
)
def test_advice_names_the_functions_keywords(call, advice):
    with pytest.raises(NerkitError, match=re.escape(advice)):
        call()


def test_the_command_keeps_its_flags():
    assert "without --folds. Add it, or leave out -s." in refusal_of("audit", "notes.jsonl", "-s", "x")


def test_a_whole_command_in_the_advice_keeps_its_flags():
    @for_python
    def refuse(overrides=None, force=False):
        raise NerkitError("Add -o seed=1, or run: nerkit train auto --force -o seed=1")

    with pytest.raises(NerkitError) as error:
        refuse()
    assert str(error.value) == "Add overrides={'seed': 1}, or run: nerkit train auto --force -o seed=1"


def test_functions_that_run_no_network_import_no_torch():
    code = (
        "import sys, nerkit; notes = nerkit.read('notes.jsonl'); nerkit.check(notes); nerkit.split(notes); "
        "nerkit.audit(notes); nerkit.mark(notes, own_labels=True); nerkit.report(notes, notes); "
        "nerkit.configs(); nerkit.to_frame; assert not {'torch', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("rows", ["entities", "documents"])
def test_a_frame_of_documents_is_the_table_that_is_written(rows, pandas):
    documents = [
        Document(NOTES[-1].text, NOTES[-1].entities, meta={"patient": 2**60 + 1, "label": "x"}),
        Document(NOTES[0].text, NOTES[0].entities, meta={"urgent": True}),
    ]
    nerkit.write(documents, "table.csv", rows=rows)
    written = pandas.read_csv("table.csv", dtype=str, keep_default_na=False)
    frame = nerkit.to_frame(iter(documents), rows)
    assert list(frame.columns) == list(written.columns)
    for column in ("text", "patient"):
        assert ["" if pandas.isna(cell) else str(cell) for cell in frame[column]] == list(written[column])
    assert frame["urgent"].sum() == 1


def test_frames_of_scores_and_findings(pandas):
    scores = nerkit.score(NOTES, nerkit.read(NOTES, rename={"Food": "Drug"}))
    assert nerkit.to_frame(scores).set_index("label").to_dict("index") == scores["by_label"]
    of_a_run = nerkit.to_frame({"seed": 1, "validation": scores, "test": scores})
    assert list(of_a_run["split"]) == ["validation"] * 3 + ["test"] * 3
    findings = nerkit.audit(NOTES)
    assert nerkit.to_frame(findings).to_dict("records") == findings
    nothing = nerkit.to_frame(nerkit.audit(NOTES[:3]))
    assert nothing.empty and list(nothing.columns) == list(findings[0])
    assert list(nerkit.to_frame(NOTES[-1])["label"]) == ["Food", "ADR"]
    with pytest.raises(NerkitError, match="takes documents"):
        nerkit.to_frame(nerkit.split(NOTES))


def test_a_frame_needs_pandas(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(NerkitError, match=re.escape('pip install ".[pandas]"')):
        nerkit.to_frame(NOTES)
