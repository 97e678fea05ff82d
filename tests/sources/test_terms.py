"""``nerkit terms``, and its model wherever a model goes."""

import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerkit
from nerkit.data.readers.terms import Term
from nerkit.decision.decision import Decision
from nerkit.models.folder import MANIFEST, ModelFolder
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.prediction.jobs.journal import journaled
from nerkit.sources.terms.matching import TermMatcher
from nerkit.text.folding import Folding
from nerkit.text.tokenizers.words import WordTokenizer
from tests.cli import output_of, refusal_of
from tests.documents import annotated
from tests.tiny import save_terms


def matches(terms, text, all_matches=False, **folding):
    source = TermMatcher([Term(term, "X") for term in terms], Folding(**folding), all_matches)
    return nerkit.Predictor(source, Decision(ThresholdSelector()))(text).entities


def model_of(folder, lines, *options, name="list.txt"):
    folder.mkdir(exist_ok=True)
    (folder / name).write_bytes(lines if isinstance(lines, bytes) else lines.encode())
    output_of("terms", folder / name, "--output", folder / "model", *options)
    return folder / "model"


@pytest.mark.parametrize(
    ("terms", "text", "folding", "expected"),
    [
        (["strasse", "köln"], "Maße ßß: Straße in KÖLN", {}, ["Straße", "KÖLN"]),
        (["Straße"], "STRASSE", {}, ["STRASSE"]),
        (["istanbul", "Diyarbakır"], "İİ İstanbul, DİYARBAKIR", {}, ["İstanbul", "DİYARBAKIR"]),
        (["οδός", "fibrosis"], "ΟΔΌΣ ﬁbrosis", {}, ["ΟΔΌΣ", "ﬁbrosis"]),
        (["café", "cafe\u0301s"], "cafe cafe\u0301 cafés", {}, ["cafe\u0301", "cafés"]),
        (["new york"], " New\u00a0York, new \r\n york, newyork", {}, ["New\u00a0York", "new \r\n york"]),
        (["new\u00a0 york"], "new york", {}, ["new york"]),
        (["new york"], "New York, new\nyork", {"keep_spaces": True}, ["New York"]),
        (["北京", "東京タワー"], "我在北京和東京タワーで", {}, ["北京", "東京タワー"]),
        (["IL-2", "กรุงเทพ"], "检测IL-2水平 ไปกรุงเทพมา", {}, ["IL-2", "กรุงเทพ"]),
        (["ก"], "กุ", {"inside_words": True}, []),
        (["ache", "s"], "headache aches ß", {}, []),
        (["ache", "s", "서울"], "headache ß 서울에서", {"inside_words": True}, ["ache", "서울"]),
        (["C++", "rash"], "\ud83d 😀 c++, rash.", {"case": "fold"}, ["c++", "rash"]),
        (["WAS", "Pain"], "it was WAS, pain", {"case": "keep"}, ["WAS"]),
        (
            ["WAS", "Pain", "ASPIRIN"],
            "was WAS, pain aspirin",
            {"case": "acronyms"},
            ["WAS", "pain", "aspirin"],
        ),
        (
            ["ALL", "IL-2", "ÉTÉS"],
            "All A\u200bLL IL–2 il-2 E\u0301TE\u0301S",
            {},
            ["A\u200bLL", "IL–2", "E\u0301TE\u0301S"],
        ),
        (["ALL"], "All", {"case": "fold"}, ["All"]),
        (["Bell's palsy"], "Bell’s palsy, Bellʼs palsy", {}, ["Bell’s palsy", "Bellʼs palsy"]),
        (["“mad cow” disease", "5′ end"], '"mad cow" disease 5\' end', {}, ['"mad cow" disease', "5' end"]),
        (["x–ray"], "X‐ray, x−ray, x ray, xray, ｘ－ｒａｙ", {}, ["X‐ray", "x−ray", "x ray", "ｘ－ｒａｙ"]),
        (["side effect"], "side-effect, side-\r\n effect", {}, ["side-effect", "side-\r\n effect"]),
        (["back pain"], "my back - pain\n- back\n- pain", {}, []),
        (["CD8-", "CD4- cell"], "CD8 cell, CD4 cell, CD8-", {}, ["CD8-"]),
        (["x-ray"], "x ray, x‑ray", {"keep_hyphens": True}, ["x‑ray"]),
        (["x-ray"], "x ray", {"keep_spaces": True}, []),
        (["Sjögren", "Lodz"], "Sjogren Łódź", {}, []),
        (["Sjögren", "Lodz", "か"], "Sjogren Łódź が", {"ignore_accents": True}, ["Sjogren", "Łódź"]),
        (["back pain"], "back\n\npain back\r\n \u200b\r\npain back\u2029pain back\r\rpain", {}, []),
        (["back\n\npain"], "back\n\npain", {"keep_spaces": True}, []),
        (["back pain"], "\ufeffba\xadck\u200e \u2060pain\u200d.", {}, ["ba\xadck\u200e \u2060pain"]),
        (["back pain", "ache"], "back\u200bpain head\u200bache", {}, ["back\u200bpain"]),
        (["\u200b", "\u200e ra\xadsh"], "a rash \u200b", {}, ["rash"]),
        (["سر\u200cدرد"], "سردرد سر\u200cدرد", {}, ["سردرد", "سر\u200cدرد"]),
        (["heart", "heart attack"], "heart attacks", {}, ["heart"]),
        (["a b", "b c d", "a"], "a b c d", {}, ["a", "b c d"]),
    ],
)
def test_what_matches(terms, text, folding, expected):
    assert [entity.text for entity in matches(terms, text, **folding)] == expected


_TEXTS = st.text("asSßİié\u0301北- \u00a0\n", max_size=14)


@given(_TEXTS, _TEXTS, _TEXTS, st.lists(_TEXTS.filter(str.strip), max_size=3))
def test_all_matches_are_those_that_trying_every_span_gives(before, middle, after, others):
    text, terms = f"{before} {middle.upper()} {after}", [middle.strip() or "a", *map(str.strip, others)]
    fold, words = Folding("fold").fold_term, WordTokenizer().tokenize(text)
    spans = [(start, end) for start, _ in words for _, end in words if start < end]
    spans = [span for span in spans if not re.search(r"\n\s*\n", text[slice(*span)])]
    expected = {span for span in spans if fold(text[slice(*span)]) in map(fold, terms)}
    assert {entity.fragments[0] for entity in matches(terms, text, True, case="fold")} == expected
    assert expected or not middle.strip() or "\n" in middle


def test_the_flags_of_matching_are_stored(tmp_path):
    def found(name, *flags):
        model = model_of(tmp_path / name, "SAD\nnon-smoker\nnaïve\n", *flags)
        return [entity.text for entity in nerkit.load(model)("A sad, naive non smoker with SAD").entities]

    assert found("default") == ["non smoker", "SAD"]
    assert found("flags", "--case", "fold", "--keep-hyphens", "--ignore-accents") == ["sad", "naive", "SAD"]


def test_a_model_of_the_first_release_keeps_its_settings(tmp_path):
    model = model_of(tmp_path, "SAD\nnon-smoker\n")
    manifest_path = model / MANIFEST
    manifest = json.loads(manifest_path.read_text())
    manifest["source"]["folding"] = {"case": "fold", "keep_spaces": False, "inside_words": False}
    manifest_path.write_text(json.dumps(manifest))
    found = nerkit.load(model)("A sad non smoker, and a non-smoker").entities
    assert [entity.text for entity in found] == ["sad", "non-smoker"]


def test_a_list_as_windows_saves_it(tmp_path):
    model = model_of(tmp_path, "muscle pain\r\n\r\n pain \r\npain\r\n".encode("utf-16"), "--label", "ADR")
    found = json.loads(output_of("predict", model, "--text", "Muscle pain"))["entities"]
    assert [(entity["label"], entity["text"], entity["score"]) for entity in found] == [
        ("ADR", "Muscle pain", 1)
    ]


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ("\n \n", [], "has no terms"),
        ("rash\npain\tADR\n", [], "line 2: this line has a tab"),
        ("rash", ["--label", "A", "--label", "B"], "one name"),
        ("rash", ["--case", "acronym"], "acronyms"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, lines, options, message):
    (tmp_path / "list.txt").write_text(lines)
    assert message in refusal_of("terms", tmp_path / "list.txt", "--output", tmp_path / "model", *options)
    assert not (tmp_path / "model").exists()


def test_the_entities_of_annotated_data_as_terms(tmp_path):
    data = [
        annotated(
            "joint and muscle pain", ("ADR", "joint", "pain"), ("ADR", "muscle pain"), ("Part", "joint")
        )
    ]
    nerkit.write(data, tmp_path / "data.jsonl")
    output_of("terms", tmp_path / "data.jsonl", "--from-entities", "--output", tmp_path / "model")
    scores = nerkit.evaluate(tmp_path / "model", data)
    assert (scores["gold"], scores["predicted"], scores["correct"]) == (3, 2, 2)
    assert len(ModelFolder(tmp_path / "model").training_data()) == 1

    (tmp_path / "list.txt").write_text("joint\n")
    output_of("terms", tmp_path / "list.txt", "--output", tmp_path / "listed")
    assert ModelFolder(tmp_path / "listed").training_data() == []


@pytest.fixture
def with_concepts(tmp_path):
    terms = [Term("cold", "Disease", "D1"), Term("Cold", "Disease", "D2"), Term("cold", "Weather")]
    save_terms(terms, tmp_path / "model")
    return tmp_path / "model"


def test_a_term_may_have_several_labels_and_concepts(with_concepts):
    found = nerkit.load(with_concepts)("a cold").entities
    assert [(e.label, e.meta) for e in found] == [("Disease", {"concepts": ["D1", "D2"]}), ("Weather", {})]


def test_a_job_that_goes_on_keeps_the_concepts(with_concepts, tmp_path):
    documents, output = [nerkit.Document("a cold")], tmp_path / "found.jsonl"
    with (
        pytest.raises(KeyboardInterrupt),
        journaled(nerkit.load(with_concepts).pipe, output, "key") as tag,
    ):
        list(tag(documents))
        raise KeyboardInterrupt
    with journaled(None, output, "key") as tag:
        assert next(tag(documents)).entities[0].meta == {"concepts": ["D1", "D2"]}


def test_it_is_made_and_run_without_torch(tmp_path):
    (tmp_path / "list.txt").write_text("rash")
    nerkit.write([annotated("a rash", ("Term", "rash"))], tmp_path / "gold.jsonl")
    program = """
import sys
from nerkit.commands.main import app
for command in ("terms list.txt --output m", "predict m gold.jsonl --output p", "evaluate m gold.jsonl"):
    app(command.split(), standalone_mode=False)
print("torch" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert "100.00" in done.stdout and done.stdout.endswith("False\n"), done.stderr


def test_a_damaged_folder_is_named(with_concepts):
    (with_concepts / "terms.json").write_text('[["cold"')
    assert "incomplete or damaged" in refusal_of("predict", with_concepts, "--text", "a")
