"""A model of a user's source and stage gives the same entities and meta, however it is run."""

import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import nerkit
from nerkit import Coverage, Document, Entity, NerkitError, Predictor
from nerkit.data.records import to_record
from tests import plugin
from tests.cli import output_of, refusal_of
from tests.deployment.server.conftest import serve  # noqa: F401

PLUGIN = Path(plugin.__file__)
SOURCE = {"type": "test_patterns", "patterns": {"Dose": r"\d+ mg"}}
TEXTS = ["Took 20 mg.", "Took no 5 mg dose.", "Nothing."] * 8
FOUND = [
    [("20 mg", {"concepts": ["C20"], "attributes": {"negated": False}})],
    [("5 mg", {"attributes": {"negated": True}})],
    [],
] * 8
GIVEN = [
    Document(
        "takes no aspirin", [Entity("Drug", [(9, 16)], meta={"by": "me"})], annotated_only=Coverage(["Drug"])
    ),
    Document("Took 20 mg."),
] * 10

# It has no `if __name__ == "__main__"`, and its components are its own.
SCRIPT = """
print("once")
for document in nerkit.predict("model", ["Took no 5 mg dose."], workers=2):
    print(document.entities[0].meta)
"""


def build(folder, codes):
    (table := folder.with_name("codes.json")).write_text(json.dumps(codes))
    stages = [{"type": "test_codes", "table": str(table)}, "test_denial"]
    nerkit.build({"source": SOURCE, "stages": stages}, folder, force=True)
    return folder


@pytest.fixture
def model(tmp_path):
    return build(tmp_path / "model", {"20 mg": ["C20"]})


@pytest.fixture
def texts(tmp_path):
    nerkit.write(map(Document, TEXTS), tmp_path / "texts.jsonl")
    return tmp_path / "texts.jsonl"


@pytest.fixture
def given(tmp_path):
    nerkit.write(GIVEN, tmp_path / "given.jsonl")
    return tmp_path / "given.jsonl"


def described(documents):
    return [[(entity.text, entity.meta) for entity in document.entities] for document in documents]


def test_files_texts_documents_and_tables_are_tagged_alike(model, texts, tmp_path):
    for data in (
        texts,
        [texts],
        TEXTS,
        map(Document, TEXTS),
        pd.DataFrame({"text": TEXTS}),
        pd.Series(TEXTS),
    ):
        assert described(nerkit.predict(model, data)) == FOUND
    written = nerkit.predict(model, texts, str(texts), output=tmp_path / "out.jsonl", rename={"Dose": "Mass"})
    assert (written.documents, written.entities) == (48, 32)
    assert nerkit.read(tmp_path / "out.jsonl")[0].entities[0].label == "Mass"


def test_one_text_takes_the_keywords_of_many(model):
    predictor = nerkit.load(model)
    assert predictor(TEXTS[0]).entities and not predictor(TEXTS[0], threshold=1).entities


def test_a_script_needs_no_guard_and_its_own_components_reach_the_workers(model, tmp_path):
    (tmp_path / "script.py").write_text(PLUGIN.read_text() + SCRIPT)
    ran = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.stdout.splitlines(), ran.stderr) == (["once", str(FOUND[1][0][1])], "")


def test_ray(model, texts, tmp_path, done):
    nerkit.predict(model, texts, output=tmp_path / "parts", ray="local")
    assert len(done) > 1
    assert described(nerkit.read(tmp_path / "parts")) == FOUND


def test_the_server(model, serve):  # noqa: F811
    answers = serve(predictor=nerkit.load(model)).predict(*TEXTS).json["documents"]
    assert [[(entity["text"], entity["meta"]) for entity in own["entities"]] for own in answers] == FOUND


def test_spacy(model):
    spacy = pytest.importorskip("spacy", reason="needs the spacy extra")
    nlp = spacy.blank("en")
    nlp.add_pipe("nerkit", config={"model": str(model)})
    stored = spacy.tokens.DocBin(docs=nlp.pipe(TEXTS)).get_docs(nlp.vocab)
    assert [[(span.text, span._.nerkit.meta) for span in doc.spans["sc"]] for doc in stored] == FOUND


@pytest.mark.parametrize("way", [(), ("--workers", 2), ("--ray", "local")])
def test_given_entities_are_kept_and_described(way, model, given, tmp_path, request):
    if "--ray" in way:
        request.getfixturevalue("done")
    output_of(
        "predict",
        model,
        given,
        "--given-entities",
        "--rename",
        "Drug=Pill",
        "--output",
        tmp_path / "out",
        *way,
    )
    drug = Entity("Pill", [(9, 16)], meta={"by": "me", "attributes": {"negated": True}})
    expected = [Document(GIVEN[0].text, [drug], annotated_only=Coverage(["Pill"])), GIVEN[1]] * 10
    assert list(map(to_record, nerkit.read(tmp_path / "out"))) == list(map(to_record, expected))


def test_a_broken_given_entity_is_not_passed_over(model, tmp_path):
    record = {"text": "Took 20 mg.", "entities": [{"label": "Drug", "start": 5, "end": 99}]}
    (broken := tmp_path / "broken.jsonl").write_text(json.dumps(record))
    assert "20 mg" in output_of("predict", model, broken)
    assert "broken.jsonl, line 1" in refusal_of("predict", model, broken, "--given-entities")


@pytest.mark.parametrize(
    ("change", "tagged_again"), [("nothing", 16), ("entity", 18), ("flag", 20), ("stage", 20), ("code", 20)]
)
def test_a_job_goes_on_only_from_answers_that_still_hold(change, tagged_again, model, tmp_path, monkeypatch):
    def cut_off():
        yield from GIVEN[:4]
        raise NerkitError("cut off")

    with pytest.raises(NerkitError, match="cut off"):
        nerkit.predict(model, cut_off(), output=tmp_path / "out", given_entities=True)
    documents, is_given = list(GIVEN), change != "flag"
    if change == "entity":
        documents[2] = Document(GIVEN[2].text, [Entity("Drug", [(9, 16)])], annotated_only=Coverage(["Drug"]))
    if change == "stage":
        build(model, {"aspirin": ["C1"]})
    if change == "code":

        class Edited(plugin.Denial):
            def describe(self, entity, document):
                return {"edited": True}

        monkeypatch.setitem(nerkit.Stage._registry[nerkit.Stage], "test_denial", Edited)
    expected = list(map(to_record, nerkit.predict(model, documents, given_entities=is_given)))
    tagged, pipe = [], Predictor.pipe
    monkeypatch.setattr(
        Predictor, "pipe", lambda self, texts, **k: pipe(self, (tagged.append(d) or d for d in texts), **k)
    )
    nerkit.predict(model, documents, output=tmp_path / "out", given_entities=is_given)
    assert list(map(to_record, nerkit.read(tmp_path / "out"))) == expected
    assert len(tagged) == tagged_again


def test_mistakes_are_put_in_the_callers_words(model, texts, given):
    assert "With --given-entities" in refusal_of("predict", model, given, "--given-entities", "--explain")
    for inputs, options, message in [
        ([given], {"given_entities": True, "selector": "flat"}, "With given_entities=True"),
        ([texts], {"output": given}, "force=True"),
        ([texts], {"workers": 0}, "`workers` is at least 1"),
        ([texts], {"rows": "entities"}, "Give an `output`"),
        ([TEXTS], {"ray": "local", "output": "unused"}, "`ray` needs input files"),
        ([[str(texts)]], {}, "names of files"),
        ([texts, TEXTS], {}, "Give files to tag"),
        ([texts], {"treshold": 0.5}, "Did you mean 'threshold'"),
        ([TEXTS], {"label": "Dose"}, "Did you mean 'labels'"),
    ]:
        with pytest.raises(NerkitError, match=message):
            nerkit.predict(model, *inputs, **options)


def test_a_component_that_cannot_be_sent_to_workers_is_one_message(model, monkeypatch):
    class Unsendable(plugin.Denial):
        cues = (cue for cue in ["no"])

    monkeypatch.setitem(nerkit.Stage._registry[nerkit.Stage], "test_denial", Unsendable)
    with pytest.raises(NerkitError, match="cannot be sent to the workers"):
        nerkit.predict(model, TEXTS, workers=2)
