"""The stage ``context``: its options, its files of cues, and the config ``negation``."""

import doctest
import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nerkit
from nerkit import Document, Entity, NerkitError
from nerkit.stages import context
from nerkit.stages.context import ContextRules, stage
from nerkit.testing import check_component
from tests.cli import output_of, refusal_of
from tests.stages.context.sentences import FLAGS

RULES = ContextRules()
NO_FLAGS = dict.fromkeys(FLAGS.values(), False)


def marked(text, pattern="rash|fever", **meta):
    return Document(text, [Entity("ADR", [m.span()], meta=meta) for m in re.finditer(pattern, text)])


def flags(rules, document):
    return [entity.meta.get("attributes") for entity in next(iter(rules.pipe([document]))).entities]


def negated(rules, text, pattern="rash|fever"):
    return [own["negated"] for own in flags(rules, marked(text, pattern))]


@pytest.fixture
def cue_file(tmp_path):
    def write(text, encoding="utf-8"):
        (path := tmp_path / "private-cues.txt").write_bytes(text.encode(encoding))
        return path

    return write


@pytest.fixture
def terms(tmp_path):
    nerkit.build({"source": {"type": "terms", "terms": [["rash", "ADR"], ["fever", "ADR"]]}}, tmp_path / "t")
    return tmp_path / "t"


def test_the_packages_example_runs():
    outcome = doctest.testmod(context)
    assert outcome.attempted and not outcome.failed


def test_it_passes_the_checks_of_a_stage():
    check_component(ContextRules)


def test_it_writes_only_the_chosen_flags_of_the_chosen_labels():
    document = Document("no rash or aspirin", [Entity("ADR", [(3, 7)]), Entity("Drug", [(11, 18)])])
    assert flags(RULES, document) == [NO_FLAGS | {"negated": True}] * 2
    assert flags(ContextRules(attributes=["negated"], labels=["ADR"]), document) == [{"negated": True}, None]
    with pytest.raises(NerkitError, match="Did you mean 'negated'"):
        ContextRules(attributes=["negate"])


@pytest.mark.parametrize(
    ("existing", "expected"),
    [("keep", (False, True)), ("add", (True, True)), ("replace", (True, False))],
)
def test_a_flag_that_an_entity_has_is_treated_as_asked(existing, expected):
    known = {"negated": False, "hypothetical": True, "severity": "mild"}
    document = marked("no rash", attributes=known, concepts=["C1"])
    [entity] = next(iter(ContextRules(existing=existing).pipe([document]))).entities
    changed = dict(zip(["negated", "hypothetical"], expected, strict=True))
    assert entity.meta == {"attributes": NO_FLAGS | known | changed, "concepts": ["C1"]}
    assert document.entities[0].meta["attributes"] == {
        "negated": False,
        "hypothetical": True,
        "severity": "mild",
    }


def test_by_default_the_rules_decide_and_say_what_they_overrule(caplog):
    stage = ContextRules(model_attributes=["negated", "severity"])
    assert flags(stage, marked("no rash", attributes=NO_FLAGS)) == [NO_FLAGS | {"negated": True}]
    assert "overrule what the model has learned of negated." in caplog.text


def test_a_document_with_no_entities_is_not_read(monkeypatch):
    monkeypatch.setattr(stage, "Passage", None)
    documents = [Document("no rash", []), Document("no fever")]
    assert list(RULES.pipe(documents)) == documents


@pytest.mark.parametrize(
    "piece",
    [
        "no rash ",
        "rash and ",
        "rash (resolved) and ",
        "(no rash ",
        "fhx: rash ",
        "denies:\nrash\n",
        "not rash or ",
    ],
)
def test_the_work_is_linear_in_the_text(piece):
    def calls(repeats):
        document = marked("no " + piece * repeats + ")" * repeats + " resolved")
        events = []
        sys.setprofile(lambda *_: events.append(None))
        try:
            flags(RULES, document)
        finally:
            sys.setprofile(None)
        return len(events)

    assert calls(400) < 4.5 * calls(100)


PIECES = [
    "no",
    "not",
    "rash",
    "resolved",
    "fhx",
    "or",
    "-",
    "(",
    ")",
    ":",
    ",",
    ".",
    "?",
    "1.",
    "\n",
    "'",
    " ",
    "无",
]


@settings(deadline=None)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=14), st.sampled_from(["", " "]), st.data())
def test_any_entity_of_any_text_gets_its_flags(pieces, separator, data):
    text = separator.join(pieces)
    start = data.draw(st.integers(0, len(text) - 1))
    entity = Entity("ADR", [(start, data.draw(st.integers(start + 1, len(text))))])
    assert flags(RULES, Document(text, [entity]))[0].keys() == NO_FLAGS.keys()


def test_a_users_cues_join_and_overrule_the_english_ones(cue_file):
    path = cue_file("[negated before]\nnix\n[negated ignore]\nwithout\n[severe next]\n<not> {very|} mild\n")
    rules = ContextRules(path)
    assert negated(rules, "nix rash but fever. No rash. Without fever") == [True, False, True, False]
    assert flags(rules, marked("a not very mild rash"))[0]["severe"] is True


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_another_language_takes_the_place_of_english(cue_file, encoding):
    lines = [
        "# Deutsch",
        "[negated before]",
        "{kein|keine}",
        "[negated after]",
        "ausgeschloßen",
        "[all stop]",
        "aber",
    ]
    rules = ContextRules(cue_file("\r\n".join(lines), encoding), english=False)
    text = "Kein Fieber, Husten, aber Fieber. Husten AUSGESCHLOSSEN. No Fieber"
    expected = [True, True, False, True, False]
    assert flags(rules, marked(text, "Fieber|Husten")) == [{"negated": flag} for flag in expected]


def test_a_language_needs_no_spaces(cue_file):
    path = cue_file(
        "[negated before]\n无|否认\n[negated ignore]\n无力\n[negated after]\nはない\n[all stop]\n但\n"
    )
    rules = ContextRules(path, english=False)
    text = "否认发热、咳嗽，但有头痛。无力，头痛。無理。発熱はない。"
    assert negated(rules, text, "发热|咳嗽|头痛|発熱") == [True, True, False, False, True]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("no\n", "line 1: 'no' is in no section. Put one above it"),
        ("[negated]\nno", "line 1: '[negated]' is not a section. Write an attribute and a role"),
        ("#\n[negated befor]\nno", "line 2: there is no role 'befor'. Did you mean 'before'?"),
        ("[all before]\nno", "line 1: a cue belongs to one attribute"),
        ("[negated before]\n{no|not", "line 2: '{no|not' has a '{' that is not closed"),
        ("[negated before]\nno }", "line 2: 'no }' has a '}' that closes nothing"),
        ("[negated before]\nno |", "line 2: 'no |' has a phrase with no words"),
        ("[negated before]\nden{y|ies}", "line 2: 'den{y|ies}' has a choice inside a word"),
        (
            "[negated before]\n<nott> had",
            "line 2: <nott> needs a section [list nott] above this line. Did you",
        ),
        ("[negated before]\n" + "{ " * 20, "line 2: its choices are nested too deeply"),
        ("[negated before]\n", "it has no phrases"),
        ("[negated before]\nni fièvre", "line 2: this is not valid UTF-8. Save it as UTF-8."),
    ],
)
def test_a_bad_file_gets_its_line_cause_and_fix(cue_file, text, message):
    path = cue_file(text, "latin-1")
    with pytest.raises(NerkitError) as raised:
        ContextRules(path)
    assert str(raised.value).startswith(str(path)) and message in str(raised.value)


def test_a_misspelled_flag_and_a_lack_of_cues_are_noticed(cue_file, caplog):
    ContextRules(cue_file("[negation before]\nnix"))
    assert "Did you mean 'negated'?" in caplog.text
    with pytest.raises(NerkitError, match="there are no cues"):
        ContextRules(english=False)


def test_the_config_puts_the_rules_on_a_model(terms, tmp_path):
    output_of("build", "negation", "--var", f"model={terms}", "--output", tmp_path / "model")
    (posts := tmp_path / "posts.txt").write_text("No rash, but fever")
    entities = json.loads(output_of("predict", tmp_path / "model", posts))["entities"]
    assert [entity["meta"]["attributes"] for entity in entities] == [NO_FLAGS | {"negated": True}, NO_FLAGS]
    assert "negated, hypothetical" in (tmp_path / "model" / "README.md").read_text()


def test_a_table_has_the_flags_columns_even_if_nothing_is_found(terms, tmp_path):
    nerkit.build("negation", tmp_path / "model", variables={"model": str(terms)})
    (posts := tmp_path / "posts.txt").write_text("All is well")
    output_of("predict", tmp_path / "model", posts, "--output", tmp_path / "found.csv")
    header = (tmp_path / "found.csv").read_text("utf-8-sig").splitlines()[0]
    assert set(NO_FLAGS) <= set(re.findall(r"\w+", header))


def test_a_model_keeps_its_cues_and_not_their_path(terms, tmp_path, cue_file, monkeypatch):
    path, model = cue_file("[negated before]\nnix"), tmp_path / "my [model]"
    nerkit.build(
        "negation", model, variables={"model": str(terms), "cues": str(path), "attributes": "negated"}
    )
    path.unlink()
    monkeypatch.setattr(stage, "ENGLISH", path)
    entities = nerkit.load(model)("Nix rash. No fever. Fever").entities
    assert [entity.meta["attributes"] for entity in entities] == [{"negated": f} for f in (True, True, False)]
    assert not any(b"private-cues" in file.read_bytes() for file in model.rglob("*") if file.is_file())


def test_a_second_stage_adds_to_the_first(terms, tmp_path, cue_file):
    nerkit.build("negation", tmp_path / "first", variables={"model": str(terms)})
    own = {"cues": str(cue_file("[negated before]\nnix")), "english": False, "existing": "add"}
    nerkit.build("negation", tmp_path / "second", variables={"model": str(tmp_path / "first"), **own})
    entities = nerkit.load(tmp_path / "second")("Nix rash. No fever. Fever").entities
    assert [entity.meta["attributes"]["negated"] for entity in entities] == [True, True, False]


def test_a_missing_file_of_cues_leaves_no_model(terms, tmp_path):
    variables = ["--var", f"model={terms}", "--var", "cues=nowhere.txt"]
    assert "nowhere.txt" in refusal_of("build", "negation", *variables, "--output", tmp_path / "model")
    assert not (tmp_path / "model").exists()
