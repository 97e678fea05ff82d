"""The stage ``link``, as ``nerkit build link`` makes it."""

import doctest
import json
import shlex
import subprocess
import sys
import zlib

import pytest

import nerkit
from nerkit import Document, Entity
from nerkit.stages import linking
from tests.cli import output_of, refusal_of, run

REACTIONS = """id,term
R:1,Arthralgia
R:1,joint pain
R:1,aching joints
R:2,Myalgia
R:2,muscle pain
R:3,Nausea
R:3,feeling sick
R:4,Chronic kidney disease
R:5,left to right shunt
R:6,right to left shunt
007,Headache
"""
DRUGS = "id,term\nD:1,atorvastatin\nD:1,Lipitor\nD:2,ibuprofen\n"


def annotated(text, *mentions):
    """A document from tuples of a label, the texts of the fragments, and the ids or None."""
    entities = []
    for label, fragments, ids in mentions:
        spans = [(text.index(part), text.index(part) + len(part)) for part in fragments.split("|")]
        entities.append(Entity(label, spans, meta={} if ids is None else {"concepts": ids}))
    return Document(text, entities)


def alone(text, ids=None, label="ADR"):
    return annotated(text, (label, text, ids))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "reactions.csv").write_text(REACTIONS)
    (tmp_path / "drugs.csv").write_text(DRUGS)
    terms = [("nausea", "ADR"), ("joint pains", "ADR"), ("Lipitor", "Drug")]
    nerkit.build({"source": {"type": "terms", "terms": terms}}, "model")


def linked(overrides=None, **variables):
    nerkit.build("link", "linked", variables={"model": "model", **variables}, overrides=overrides, force=True)
    return nerkit.load("linked")


def metas(predictor, *documents):
    return [e.meta for document in predictor.pipe(documents, given_entities=True) for e in document.entities]


def ids(predictor, *documents):
    return [meta.get("concepts") for meta in metas(predictor, *documents)]


def building(*variables):
    words = [word for variable in ("model=model", *variables) for word in ("--var", variable)]
    return ("build", "link", *words, "--output", "linked")


def test_the_example_in_the_docstring_runs():
    assert doctest.testmod(linking) == (0, 7)


def test_a_prediction_has_its_concept_name_and_score():
    output_of(*building("terminology=reactions.csv"))
    found = json.loads(output_of("predict", "linked", "--text", "Lipitor gave me joint pains."))["entities"]
    drug, reaction = (entity["meta"] for entity in found)
    assert drug == {"concepts": [], "concept_name": None, "concept_score": None}
    assert (reaction["concepts"], reaction["concept_name"]) == (["R:1"], "Arthralgia")
    assert 0.9 < reaction["concept_score"] <= 1


def test_spelling_order_and_abbreviations():
    predictor = linked(terminology="reactions.csv")
    texts = [
        "NAUSEA",
        "nausia",
        "pain in my joints",
        "headaches",
        "right to left shunt",
        "left-to-right shunt",
    ]
    assert ids(predictor, *map(alone, texts)) == [["R:3"], ["R:3"], ["R:1"], ["007"], ["R:6"], ["R:5"]]
    defined = annotated("CKD, that is chronic kidney disease (CKD)", ("ADR", "CKD", None))
    assert ids(predictor, defined, alone("CKD")) == [["R:4"], []]


def test_a_discontinuous_entity_is_linked_by_its_fragments():
    document = annotated("joint and muscle pain", ("ADR", "joint|pain", None), ("ADR", "muscle pain", None))
    assert ids(linked(terminology="reactions.csv"), document) == [["R:1"], ["R:2"]]


def test_the_next_best_follow_the_answer():
    [concepts] = ids(linked(terminology="reactions.csv", top=3), alone("muscle and joint pain, muscle pain"))
    assert len(set(concepts)) == 3 and set(concepts[:2]) == {"R:1", "R:2"}


def test_a_given_threshold_replaces_the_fitted_one():
    predictor = linked({"stages.0.threshold": 0.95}, terminology="reactions.csv")
    assert ids(predictor, alone("nausea"), alone("pain")) == [["R:3"], []]


@pytest.mark.parametrize("form", ["object", "column"])
def test_each_label_can_have_its_own_concepts(form, tmp_path):
    rows = [
        f"{row},{label}"
        for label, own in (("ADR", REACTIONS), ("Drug", DRUGS))
        for row in own.splitlines()[1:]
    ]
    (tmp_path / "both.csv").write_text("\n".join(["id,term,label", *rows]))
    predictor = linked(
        terminology={"ADR": "reactions.csv", "Drug": "drugs.csv"} if form == "object" else "both.csv"
    )
    documents = [
        alone("nausea"),
        alone("Lipitor", label="Drug"),
        alone("Lipitor"),
        alone("nausea", label="Other"),
    ]
    assert ids(predictor, *documents) == [["R:3"], ["D:1"], [], None]


def test_annotated_mentions_teach_it_and_show_which_labels_the_terminology_is_for():
    train = [alone("queasy", ["R:3"]), alone("Advil", ["D:2"], "Drug"), alone("knee", label="BodyPart")]
    predictor = linked(terminology="reactions.csv", train=train)
    documents = [
        alone("Queasy"),
        alone("myalgia"),
        alone("advil", label="Drug"),
        alone("nausea", label="BodyPart"),
    ]
    assert ids(predictor, *documents) == [["R:3"], ["R:2"], ["D:2"], None]
    assert [predictor.stages[0].has_seen(own.entities[0]) for own in documents] == [True, False, True, None]


def test_what_the_annotations_leave_without_a_concept_gets_none():
    train = [annotated(f"sick note {n}", ("ADR", "sick note", [])) for n in range(3)]
    assert ids(linked(terminology="reactions.csv"), alone("feeling sick note")) == [["R:3"]]
    assert ids(linked(terminology="reactions.csv", train=train), alone("sick note")) == [[]]


def test_the_folder_shows_no_path_and_no_mention_of_a_single_document(tmp_path):
    train = [
        alone("Zorbel syndrome", ["X:1"]),
        *(annotated(f"the shakes {n}", ("ADR", "the shakes", ["X:2"])) for n in (1, 2)),
    ]
    assert [meta["concept_name"] for meta in metas(linked(train=train), *train[:2])] == ["X:1", "the shakes"]
    linked(terminology=str(tmp_path / "reactions.csv"), train=[*train, alone("nausea", ["R:3"])])
    content = b"".join(
        path.read_bytes() for path in (tmp_path / "linked").rglob("*") if path.is_file()
    ).lower()
    assert b"zorbel" not in content and b"reactions.csv" not in content
    card = (tmp_path / "linked/README.md").read_text()
    assert "holds a whole terminology" in card and "licence" in card and "can be recovered" in card


def test_an_answer_does_not_depend_on_other_documents():
    texts = ["muscle ache", "joint pain", "sore joint", "sick", "kidney", "😷", "x" * 5000, "pain " * 2000]
    documents = list(map(alone, texts))
    together = metas(linked(terminology="reactions.csv"), *documents)
    assert together == [metas(nerkit.load("linked"), document)[0] for document in documents]


def test_other_concepts_of_the_document_settle_an_ambiguous_name(tmp_path):
    rows = "A,common cold\nA,cold\nB,low temperature\nB,cold\n"
    (tmp_path / "cold.csv").write_text("id,term\n" + rows)
    documents = [
        annotated(f"cold, or {other}", ("ADR", "cold", None), ("ADR", other, None))
        for other in ("common cold", "low temperature")
    ]
    assert ids(linked(terminology="cold.csv"), *documents) == [["A"], ["A"], ["B"], ["B"]]


def test_validation_that_was_trained_on_fits_nothing():
    train = [alone("queasy", ["R:3"])]
    assert linked(train=train, validation=train).stages[0].note.count("not fitted") == 1
    assert "not fitted" not in linked(train=train, validation=[alone("so queasy", ["R:3"])]).stages[0].note


def test_it_is_built_and_run_without_torch():
    program = (
        "import sys; sys.modules.update(torch=None, transformers=None, sklearn=None); import nerkit; "
        "nerkit.build('link', 'linked', variables={'model': 'model', 'terminology': 'reactions.csv'}); "
        "print(nerkit.load('linked')('nausea').entities[0].meta['concepts'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "['R:3']\n"


@pytest.mark.parametrize("pooling", ["mean", "cls"])
def test_a_sentence_encoder_is_saved_with_it(pooling, tiny_encoder, tmp_path):
    plain = metas(linked(terminology="reactions.csv"), alone("bad joint pain"))
    predictor = linked({"stages.0.pooling": pooling}, terminology="reactions.csv", encoder=str(tiny_encoder))
    assert ids(predictor, alone("nausea")) == [["R:3"]] and metas(predictor, alone("bad joint pain")) != plain
    texts = [path.read_text() for path in (tmp_path / "linked").rglob("*.json")]
    assert not any(str(tiny_encoder) in text for text in texts)


def test_a_damaged_index_is_refused(tmp_path):
    linked(terminology="reactions.csv")
    (tmp_path / "linked/stages/0/0/index.safetensors").write_bytes(b"")
    assert "incomplete or damaged" in refusal_of("predict", "linked", "--text", "nausea")


def test_a_terminology_with_no_ids_is_refused_with_advice_that_works(tmp_path):
    (tmp_path / "list.txt").write_text("nausea\nrash\n")
    assert "list.txt has no ids" in refusal_of(*building("terminology=list.txt"))
    assert not (tmp_path / "linked").exists()
    (tmp_path / "odd.csv").write_text("term,llt\nnausea,17\n")
    assert "-o stages.0.options.concept_column=NAME" in refusal_of(*building("terminology=odd.csv"))
    output_of(*building("terminology=odd.csv"), "-o", "stages.0.options.concept_column=llt")
    assert ids(nerkit.load("linked"), alone("nausea")) == [["17"]]


@pytest.mark.parametrize(
    ("gold", "status", "message"),
    [
        (["R:1", "R:2", "R:99"], 0, "lacks 1 of the 3 concept ids in the annotations, such as 'R:99'"),
        (["Z:1", "Z:2"], 2, "they have ids such as 'Z:1', and it has 'R:1'"),
        (["1", "2", "R:3"], 2, "They have '1' where it has 'R:1'. To write its ids so, add -o"),
    ],
)
def test_gold_ids_that_the_terminology_lacks_are_named(gold, status, message, caplog):
    nerkit.write([alone(f"thing {own}", [own]) for own in gold], "gold.jsonl")
    result = run(*building("terminology=reactions.csv", "train=gold.jsonl"))
    assert result.status == status and message in result.err + caplog.text


def test_nothing_to_learn_from_and_an_unknown_label_are_refused():
    assert "nothing to learn from" in refusal_of(*building())
    nerkit.write([alone("nausea")], "gold.jsonl")
    assert "no entity with a concept" in refusal_of(*building("train=gold.jsonl"))
    assert "Did you mean 'Drug'?" in refusal_of(*building('terminology={"Drugs": "drugs.csv"}'))


ONTOLOGY = """[Term]
id: O:1
name: hair cell
def: "A cell of a plant that grows into a trichome." []

[Term]
id: O:2
name: sensory receptor of the ear

[Term]
id: O:3
name: kidney
property_value: has_relational_adjective "renal" xsd:string
"""


def test_an_ontologys_definitions_and_adjectives_are_learned_without_a_warning(tmp_path, caplog):
    (tmp_path / "cells.obo").write_text(ONTOLOGY)
    predictor = linked(terminology="cells.obo")
    assert ids(predictor, alone("renal"), alone("cell that grows into a trichome")) == [["O:3"], ["O:1"]]
    assert "left out" not in caplog.text


def test_one_annotation_prevails_over_the_preferred_name_of_another_concept(tmp_path):
    (tmp_path / "cells.obo").write_text(ONTOLOGY)
    predictor = linked(terminology="cells.obo", train=[alone("hair cells", ["O:2"])])
    assert ids(predictor, alone("Hair cell")) == [["O:2"]]


def test_a_documents_own_definition_prevails_over_an_annotated_abbreviation():
    predictor = linked(terminology="reactions.csv", train=[alone("MP", ["R:1"])])
    defined = annotated("MP is back. I mean the muscle pain (MP).", ("ADR", "MP", None))
    assert ids(predictor, alone("MP"), defined) == [["R:1"], ["R:2"]]


def test_the_concept_that_most_documents_give_a_text_prevails():
    train = [annotated(f"aches {n}", ("ADR", "aches", [own])) for n, own in enumerate(["R:1", *["R:2"] * 4])]
    assert ids(linked(terminology="reactions.csv", train=train), alone("aches")) == [["R:2"]]


def test_by_default_a_word_of_one_document_matches_only_itself_and_leaves_no_n_grams(tmp_path):
    private = alone("rash of Zbigniew", ["X:1"])
    train = [
        private,
        private,
        alone("the shakes", ["X:2"]),
        annotated("I had the shakes", ("ADR", "shakes", ["X:2"])),
    ]

    def has_n_grams(word, predictor):
        [linker] = predictor.stages[0]._linkers
        grams = [zlib.crc32(word[start : start + 4].encode()) for start in range(len(word) - 3)]
        return set(grams) & set(linker.index.spelling.features.tolist()) != set()

    assert has_n_grams("zbigniew", linked(train=train))
    predictor = linked({"stages.0.rare_words": False}, train=train)
    assert not has_n_grams("zbigniew", predictor) and has_n_grams("shake", predictor)
    assert ids(predictor, alone("Rashes of Zbigniew"), alone("shakey")) == [["X:1"], ["X:2"]]
    assert "Zbigniew" not in (tmp_path / "linked/stages/0/0/concepts.json").read_text()


def test_a_name_that_is_spelled_as_the_mention_beats_its_twin(tmp_path):
    names = ["HER2-", "HER2", "HER2+", "Rh-", "Rh", "AIDS", "aid", "CAT", "cat"]
    (tmp_path / "twins.csv").write_text(
        "id,term\n" + "\n".join(f"T{n},{name}" for n, name in enumerate(names))
    )
    assert ids(linked(terminology="twins.csv"), *map(alone, names)) == [[f"T{n}"] for n in range(len(names))]


def test_validation_that_says_nothing_of_the_threshold_leaves_it():
    predictor = linked(terminology="reactions.csv", validation=[alone("nausea", ["R:3"])])
    assert ids(predictor, alone("insomnia"), alone("chest pain")) == [[], []]


def test_a_terminologys_labels_match_in_any_case_and_the_others_are_reported(tmp_path, caplog):
    rows = ["A,nausea,adr", "B,rash,Symptom", "C,myalgia,Symptom", "C,muscle pain,Symptom", "D,Lipitor,DRUG"]
    (tmp_path / "part.csv").write_text("\n".join(["id,term,label", *rows]))
    predictor = linked(terminology="part.csv", train=[alone("aches", ["C"])])
    assert ids(predictor, *map(alone, ["nausea", "muscle pain", "rash", "Lipitor"])) == [["A"], ["C"], [], []]
    assert "are left out, since no such entities are linked: Symptom (1)" in caplog.text


@pytest.mark.parametrize(("labels", "stage_count", "of_drug"), [(None, 1, []), (["ADR"], 2, ["D:1"])])
def test_a_new_linker_replaces_the_old_one_for_its_labels(labels, stage_count, of_drug, tmp_path, caplog):
    nerkit.build("link", "first", variables={"model": "model", "terminology": "drugs.csv"})
    nerkit.build("negation", "second", variables={"model": "first"})
    predictor = linked({"stages.0.labels": labels}, model="second", terminology="reactions.csv")
    assert "this linker replaces the model's own" in caplog.text and len(predictor.stages) == stage_count + 1
    drug, reaction = predictor("Lipitor, but no nausea").entities
    assert (drug.meta["concepts"], reaction.meta["concepts"]) == (of_drug, ["R:3"])
    assert reaction.meta["attributes"]["negated"]
    assert len(list((tmp_path / "linked").rglob("concepts.json"))) == stage_count


def test_the_advice_on_a_prefix_works_and_scoring_notices_one(caplog):
    gold = [alone("nausea", ["3"]), alone("myalgia", ["2"]), alone("headache", ["007"])]
    nerkit.write(gold, "gold.jsonl")
    nerkit.evaluate(linked(terminology="reactions.csv"), gold, given_entities=True)
    assert "2 answers count as wrong only for the prefix" in caplog.text
    command = (*building("terminology=reactions.csv", "train=gold.jsonl"), "--force")
    output_of(*command, *shlex.split(refusal_of(*command).rpartition(" add ")[2]))
    assert ids(nerkit.load("linked"), alone("joint pain"), alone("headache")) == [["1"], ["007"]]


def test_each_of_several_files_has_its_own_options(tmp_path):
    (tmp_path / "odd.csv").write_text("term,llt\nnausea,17\n")
    (tmp_path / "cells.obo").write_text(ONTOLOGY)
    command = building('terminology={"ADR": "odd.csv", "Drug": "cells.obo"}')
    assert "-o stages.0.options.ADR.concept_column=NAME" in refusal_of(*command)
    output_of(*command, "-o", "stages.0.options.ADR.concept_column=llt")
    assert ids(nerkit.load("linked"), alone("nausea"), alone("renal", label="Drug")) == [["17"], ["O:3"]]


def test_a_short_list_does_not_take_what_it_lacks_for_what_it_has():
    texts = ["muscle weakness", "joint swelling", "knee aches", "heartburn", "severe headaches"]
    assert ids(linked(terminology="reactions.csv"), *map(alone, texts)) == [[], [], [], [], ["007"]]


def test_another_user_can_read_its_weights_like_the_other_files(tiny_encoder, tmp_path):
    linked(terminology="reactions.csv", encoder=str(tiny_encoder))
    modes = [path.stat().st_mode for path in (tmp_path / "linked").rglob("*.safetensors")]
    assert modes == [(tmp_path / "linked/nerkit.json").stat().st_mode] * 2
