"""A table of predictions goes to a reviewer, and comes back as confirmed and rejected entities."""

import json
import random
import re
from dataclasses import replace

import openpyxl
import pytest

import nerkit
from nerkit import Document, Entity, NerkitError
from nerkit.data.readers.terms import Term
from nerkit.data.records import to_record
from tests.cli import output_of, refusal_of
from tests.data.tables.test_writing_tables import SUFFIXES, rows_of
from tests.documents import annotated
from tests.samples import write
from tests.tables import as_csv, rows_as_workbook
from tests.tiny import experiment, save_terms, write_corpus

TEXT = "Took aspirin for severe pain. All was well. A rash, then no rash."
LINKED = {"concepts": ["007", "C2"], "concept_name": "Pain", "concept_score": 0.8, "status": "review"}
FOUND = [
    Document(
        TEXT,
        [
            Entity("Drug", [(5, 12)], 0.9, {"status": "accept"}),
            Entity("ADR", [(17, 28)], 0.6, LINKED | {"attributes": {"grade": "high"}}),
            Entity("ADR", [(60, 64)], 0.7, {"status": "review"}),
        ],
        "a",
    ),
    annotated("Then joint and muscle ache.", ("ADR", "joint", "ache", 0.6), id="b"),
]


def written(tmp_path, documents=FOUND):
    """The rows of the documents' table, as dicts."""
    nerkit.write(documents, path := tmp_path / "found.xlsx", force=True)
    return rows_of(path)


def saved(tmp_path, rows, name="back.xlsx"):
    cells = [list(rows[0]), *(list(row.values()) for row in rows)]
    return write(tmp_path, {name: rows_as_workbook(cells) if name.endswith("xlsx") else as_csv(cells, ";")})


def filled(rows, *verdicts):
    """A verdict is its cell, or a dict of cells."""
    edits = [own if isinstance(own, dict) else {"verdict": own} for own in verdicts]
    return [row | edit for row, edit in zip(rows, edits + [{}] * len(rows), strict=False)]


def verdicts_in(path, **reading):
    documents = nerkit.read(path, **reading)
    assert all(document.has_only_verdicts for document in documents)
    return [
        [(d.id, e.label, e.text, e.start) for d in documents for e in getattr(d, kind)]
        for kind in ("entities", "rejected")
    ]


ASPIRIN, PAIN = ("a", "Drug", "aspirin", 5), ("a", "ADR", "severe pain", 17)
RASH, ACHE = ("a", "ADR", "rash", 60), ("b", "ADR", "joint ache", 5)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_predictions_have_the_reviewers_columns_and_gold_has_none(tmp_path, suffix):
    clashing = [replace(document, meta={"status": "open", "verdict": "guilty"}) for document in FOUND]
    nerkit.write(clashing, path := tmp_path / f"found.{suffix}", rows="entities")
    rows = rows_of(path)
    assert list(rows[0])[-9:] == [
        *("sentence", "status", "verdict", "corrected_label", "corrected_concept", "sentence_start"),
        *("entity_meta", "input_status", "input_verdict"),
    ]
    assert [row["status"] or None for row in rows] == ["accept", "review", "review", None]
    assert not any(row["verdict"] for row in rows)
    # Until there is a verdict, the table is the predictions.
    assert [to_record(d)["entities"] for d in nerkit.read(path)] == [to_record(d)["entities"] for d in FOUND]

    gold = [annotated("A rash and an itch", ("ADR", "rash"), ("ADR", "itch"), meta={"verdict": "no"})]
    nerkit.write(gold, path, rows="entities", force=True)
    assert "corrected_label" not in rows_of(path)[0]
    assert nerkit.read(path)[0].entities == gold[0].entities


def test_a_workbook_has_menus_and_is_read_after_it_was_filtered(tmp_path):
    nerkit.write(FOUND, path := tmp_path / "found.xlsx")
    book = openpyxl.load_workbook(path)
    sheet = book.active
    menus = {menu.formula1 for menu in sheet.data_validations.dataValidation}
    assert menus == {'"yes,no,unsure"', '"ADR,Drug"'} and sheet.auto_filter.ref
    column = [cell.value for cell in sheet[1]].index("verdict") + 1
    sheet.cell(2, column, True)
    sheet.cell(4, column, False)
    sheet.row_dimensions[2].hidden = sheet.column_dimensions["F"].hidden = True
    book.save(path)
    assert verdicts_in(path) == [[ASPIRIN], [RASH]]


@pytest.mark.parametrize("name", ["back.xlsx", "back.csv"])
@pytest.mark.parametrize(
    ("yes", "no", "unsure"),
    [(" Yes ", "NO.", "?"), (1, 0, "not sure"), (True, False, ""), ("✔️", "✗", "??"), ("WAHR", "wrong", " ")],
)
def test_rows_and_columns_may_be_moved_added_and_deleted(tmp_path, name, yes, no, unsure):
    rows = filled(written(tmp_path), yes, yes, no, unsure)
    rows = [row | {"Notes": note} for row, note in zip(rows, ["", "ask", "", ""], strict=True)]
    names = [name for name in rows[0] if name not in ("score", "corrected_label")]
    for seed in range(4):
        random.Random(seed).shuffle(names)
        moved = [{own: row[own] for own in names} for row in random.Random(seed).sample(rows, 4)]
        [document] = nerkit.read(path := saved(tmp_path, moved, name))
        assert verdicts_in(path) == [[ASPIRIN, PAIN], [RASH]]
        shown = {"concepts": ["007"], "concept_name": "Pain", "attributes": {"grade": "high"}}
        assert [(e.score, e.meta) for e in document.entities] == [
            (None, {}),
            (None, shown | {"notes": ["ask"]}),
        ]
        assert not document.covers(Entity("ADR", [(24, 28)])) and not document.meta


def test_a_few_columns_are_enough_and_other_tables_may_have_their_names(tmp_path):
    kept = ("label", "text", "start", "end", "sentence", "verdict")
    [row] = [{name: row[name] for name in kept} for row in filled(written(tmp_path), "no")[:1]]
    assert verdicts_in(saved(tmp_path, [row])) == [[], [(None, *ASPIRIN[1:])]]
    post = {"text": TEXT, "label": "spam", "verdict": "no", "corrected_label": "ham"}
    [document] = nerkit.read(saved(tmp_path, [post]))
    assert (document.text, document.entities, document.meta["verdict"]) == (TEXT, None, "no")


def test_headings_digits_and_accents_may_be_respelled(tmp_path):
    meta = {"concepts": ["10033371"], "attributes": {"grade": "high"}}
    [row] = written(tmp_path, [Document("A café rash", [Entity("ADR", [(2, 11)], 0.5, meta)])])
    row |= {
        "verdict": "yes",
        "concepts": "10,033,371",
        "text": "cafe\u0301 rash",
        "sentence": "A cafe\u0301 rash",
    }
    [document] = nerkit.read(saved(tmp_path, [{k.replace("_", " ").title(): v for k, v in row.items()}]))
    assert [(entity.text, entity.meta) for entity in document.entities] == [("café rash", meta)]


def test_pandas_may_save_it(tmp_path):
    pd = pytest.importorskip("pandas")
    text = "Take 007 or 2.50, NA or TRUE."
    words = ["007", "2.50", "NA", "TRUE"]
    for number, word in enumerate(words):
        nerkit.write([annotated(text, ("Dose", word, 0.5))], path := tmp_path / f"{number}.csv")
        frame = pd.read_csv(path).assign(verdict=1.0)
        frame.to_csv(path)
        assert nerkit.read(path)[0].entities[0].text == nerkit.read(frame)[0].entities[0].text == word


def test_carriage_returns_survive_a_workbook_that_went_through_pandas(tmp_path):
    pd = pytest.importorskip("pandas")
    found = annotated("A bad\r\nrash and itch", ("ADR", "bad\r\nrash", 0.5), ("ADR", "itch", 0.5))
    nerkit.write([found], path := tmp_path / "found.xlsx")
    pd.read_excel(path, engine="openpyxl").assign(verdict="y").to_csv(back := tmp_path / "back.csv")
    assert [entity for document in nerkit.read(back) for entity in document.entities] == found.entities


def test_what_the_reviewer_did_not_see_is_not_confirmed(tmp_path):
    rows = filled(written(tmp_path), "", "yes")
    without = [{k: v for k, v in row.items() if k not in ("concepts", "grade")} for row in rows]
    assert nerkit.read(saved(tmp_path, without))[0].entities[0].meta == {}


@pytest.mark.parametrize("verdict", ["yes", "no", ""])
def test_a_correction_counts_with_any_sure_verdict(tmp_path, verdict):
    rows = written(tmp_path)
    path = saved(tmp_path, filled(rows, "", {"verdict": verdict, "corrected_label": " drug"}))
    assert verdicts_in(path) == [[("a", "Drug", "severe pain", 17)], [PAIN]]
    assert "concepts" not in nerkit.read(path)[0].entities[0].meta
    for typed, ids in [(10033371, ["10033371"]), ("none", []), ("C1|C2", ["C1", "C2"])]:
        [document] = nerkit.read(
            saved(tmp_path, filled(rows, "", {"verdict": verdict, "corrected_concept": typed}))
        )
        assert document.entities[0].meta == {"concepts": ids, "attributes": {"grade": "high"}}
        assert not document.rejected


def test_a_new_label_is_taken_with_a_warning(tmp_path, caplog):
    path = saved(tmp_path, filled(written(tmp_path), {"corrected_label": "Food"}))
    assert verdicts_in(path) == [[("a", "Food", "aspirin", 5)], [ASPIRIN]]
    assert "adds the label 'Food'" in caplog.text


@pytest.mark.parametrize(
    ("edit", "cell", "cause"),
    [
        ({"verdict": "x"}, "O3 (verdict)", "holds 'x'. Write yes, no or unsure"),
        ({"verdict": "?", "corrected_label": "Drug"}, "O3 (verdict)", "is unsure"),
        ({"verdict": "no", "corrected_label": "ADR"}, "P3 (corrected_label)", "repeats the prediction"),
        ({"verdict": "no", "corrected_concept": 7}, "Q3 (corrected_concept)", "repeats the prediction"),
        ({"corrected_label": "Drugs"}, "P3 (corrected_label)", "a slip for 'Drug'"),
        ({"corrected_label": "ARD"}, "P3 (corrected_label)", "a slip for 'ADR'"),
        ({"corrected_label": "yes"}, "P3 (corrected_label)", "is no label"),
        ({"verdict": "yes", "text": "pain"}, "C3 (text)", "holds 'pain', which is not"),
        ({"verdict": "yes", "sentence": "Took it for severe pain."}, "M3 (sentence)", "cell C3 (text)"),
        ({"verdict": "yes", "sentence": 0}, "M3 (sentence)", "for a formula"),
        ({"status": "reject"}, "N3 (status)", "only the row's verdict counts"),
        ({"status": "accept"}, "N3 (status)", "only the row's verdict counts"),
        ({"status": "wrong", "verdict": "yes"}, "N3 (status)", "only the row's verdict counts"),
        ({"corrected_concept": "?"}, "Q3 (corrected_concept)", "no concept's id"),
        ({"corrected_concept": "yes"}, "Q3 (corrected_concept)", "no concept's id"),
        ({"corrected_concept": "type 2 diabetes"}, "Q3 (corrected_concept)", "no concept's id"),
        ({"corrected_concept": "RX:9, RX:8"}, "Q3 (corrected_concept)", "Put | between them"),
        ({"verdict": "yes", "concepts": "pain"}, "H3 (concepts)", "no concept's id"),
        ({"verdict": "yes", "label": "ARD"}, "B3 (label)", "a slip for 'ADR'"),
        ({"verdict": "yes", "label": "adr"}, "B3 (label)", "a slip for 'ADR'"),
        ({"verdict": "yes", "label": "yes"}, "B3 (label)", "is no label"),
        ({"verdict": "yes", "start": 24}, "F3 (fragments)", "are not those of the fragments"),
        ({"verdict": "yes", "label": ""}, "B3 (label)", "is empty"),
    ],
)
def test_a_bad_cell_is_named_and_costs_only_its_row(tmp_path, caplog, edit, cell, cause):
    path = saved(tmp_path, filled(written(tmp_path), "yes", edit, "no", "perhaps not"))
    message = refusal_of("data", "convert", path, tmp_path / "out.jsonl")
    assert f"cell {cell} of sheet 'Sheet1'" in message and cause in message and "cell O5" in message
    assert verdicts_in(path, skip_broken=True) == [[ASPIRIN], [RASH]]
    assert f"cell {cell}" in caplog.text


def test_a_heading_that_starts_with_verdict_holds_the_verdicts(tmp_path):
    rows = filled(written(tmp_path), "yes", "no")
    rows = [{"Verdict (Anna)" if k == "verdict" else k: v for k, v in row.items()} for row in rows]
    assert verdicts_in(saved(tmp_path, rows)) == [[ASPIRIN], [PAIN]]
    second = [row | {"Verdict (Bob)": own} for row, own in zip(rows, ["y", "yes", "", ""], strict=True)]
    with pytest.raises(NerkitError, match=r"1 row.*\n.*cell T3 \(Verdict \(Bob\)\)"):
        nerkit.read(saved(tmp_path, second))


@pytest.mark.parametrize(
    ("name", "cells", "letter"),
    [
        ("status", ["accept", "reject", "reject", ""], "N"),
        ("status", ["accept", "accept", "review", ""], "N"),
        ("OK?", ["y", "n", "", ""], "T"),
    ],
)
def test_verdicts_in_another_column_are_refused(tmp_path, name, cells, letter):
    (folder := tmp_path / "data").mkdir()
    write_corpus(folder / "gold.jsonl")
    path = saved(folder, [row | {name: own} for row, own in zip(written(tmp_path), cells, strict=True)])
    for source in (path, folder):
        message = refusal_of("data", "convert", source, tmp_path / "out.jsonl")
        assert f"your verdicts seem to be in column {letter}" in message


def test_flags_and_the_inputs_columns_are_not_taken_for_verdicts(tmp_path):
    severe = Entity("ADR", [(17, 28)], 0.5, {"attributes": {"severe": True}})
    meta = {"status": "reject", "is_spam": True, "verdict_upheld": "no"}
    found = Document(TEXT, [Entity("Drug", [(5, 12)], 0.5), severe], "a", meta=meta)
    rows = written(tmp_path, [found])
    assert len(nerkit.read(saved(tmp_path, rows))[0].entities) == 2
    assert verdicts_in(saved(tmp_path, filled(rows, "yes"))) == [[ASPIRIN], []]

    with pytest.raises(NerkitError, match=r"cell H3 \(severe\).* holds 'maybe'. Write true or false"):
        nerkit.read(saved(tmp_path, filled(rows, "", {"verdict": "yes", "severe": "maybe"})))
    [document] = nerkit.read(saved(tmp_path, filled(rows, "", {"verdict": "yes", "severe": 0})))
    assert document.entities[0].meta == {"attributes": {"severe": False}}


def test_a_label_or_an_id_that_looks_like_a_slip_may_be_meant(tmp_path):
    meant = {"verdict": "yes", "label": "ADRs", "corrected_label": "ADRs", "corrected_concept": '["a b"]'}
    [entity] = nerkit.read(saved(tmp_path, filled(written(tmp_path), "", meant)))[0].entities
    assert (entity.label, entity.meta["concepts"]) == ("ADRs", ["a b"])

    labels = ["Grade1", "Grade1", "Grade2"]
    named = [Entity(label, [(n, n + 1)], 0.5, {"concepts": ["New York"]}) for n, label in enumerate(labels)]
    rows = filled(
        written(tmp_path, [Document("abc", named)]), {"corrected_concept": "Paris, Texas"}, "y", "y"
    )
    entities = nerkit.read(saved(tmp_path, rows))[0].entities
    assert [entity.label for entity in entities] == labels and entities[0].meta["concepts"] == [
        "Paris, Texas"
    ]


@pytest.mark.parametrize("edited", [TEXT.replace("well", "fine"), TEXT.replace("Took", "I took"), 0, ""])
def test_an_edited_copy_of_the_inputs_text_is_named_and_costs_only_its_row(tmp_path, edited):
    rows = [row | {"body": TEXT} for row in filled(written(tmp_path, FOUND[:1]), "yes", "yes", "no")]
    path = saved(tmp_path, filled(rows, {}, {"body": edited}))
    with pytest.raises(NerkitError, match=r"1 row.*\n  cell T3 \(body\)"):
        nerkit.read(path)
    assert verdicts_in(path, skip_broken=True) == [[ASPIRIN], [RASH]]


def test_a_text_that_became_a_formula_is_named(tmp_path):
    texts = {"a": TEXT, "b": 0}
    rows = [row | {"body": texts[row["document"]]} for row in filled(written(tmp_path), "yes")]
    with pytest.raises(NerkitError, match=r"1 row.*\n  cell T5 \(body\).* for a formula"):
        nerkit.read(saved(tmp_path, filled(rows, {}, {}, {}, {"sentence": 0})))


def test_similar_texts_that_share_an_id_are_no_edits(tmp_path):
    texts = ["A rash here. It was bad.", "A rash here. It was sad."]
    found = [annotated(text, ("ADR", "rash", 0.5), id="1") for text in texts]
    rows = [row | {"body": text} for row, text in zip(written(tmp_path, found), texts, strict=True)]
    assert [document.text for document in nerkit.read(saved(tmp_path, filled(rows, "y", "y")))] == texts


def test_an_entity_in_pieces_asks_for_the_deleted_fragments(tmp_path):
    rows = [{k: v for k, v in row.items() if k != "fragments"} for row in filled(written(tmp_path), "yes")]
    with pytest.raises(NerkitError, match=r"1 row.*\n  cell C5 .* Restore the column 'fragments'"):
        nerkit.read(saved(tmp_path, rows))


def test_many_faults_get_a_line_each_up_to_a_limit(tmp_path):
    found = [annotated(f"Had rash{n} then", ("ADR", f"rash{n}", 0.5), id=str(n)) for n in range(30)]
    rows = filled(written(tmp_path, found), "yes")
    path = saved(tmp_path, [row | {"sentence": rows[n - 1]["sentence"]} for n, row in enumerate(rows)])
    first, *cells, rest, advice = refusal_of("data", "convert", path, tmp_path / "out.jsonl").splitlines()
    assert "30 row(s)" in first and len(cells) == 20 and all("(sentence)" in line for line in cells)
    assert "10 more" in rest and "sorted alone" in advice
    assert [problem["kind"] for problem in nerkit.check(path)["problems"]].count("broken record") == 30


def test_a_cell_is_named_as_the_spreadsheet_shows_it(tmp_path):
    wrapped = [annotated("A bad\nrash and itch", ("ADR", "bad\nrash", 0.5), ("ADR", "itch", 0.5))]
    rows = filled(written(tmp_path, wrapped), "yes", "hm")
    with pytest.raises(NerkitError, match=re.escape("cell I3 (verdict, line 5)")):
        nerkit.read(saved(tmp_path, rows, "back.csv"))
    shifted = [["", "Review"], [], *(["", *cells] for cells in [rows[0], *(row.values() for row in rows)])]
    with pytest.raises(NerkitError, match=re.escape("cell J5 (verdict)")):
        nerkit.read(write(tmp_path, {"shifted.xlsx": rows_as_workbook(shifted)}))


def test_two_rows_that_disagree_are_both_named(tmp_path):
    rows = written(tmp_path)
    path = saved(tmp_path, filled([*rows, rows[0]], "yes", "yes", "", "", "no"))
    with pytest.raises(NerkitError, match=r"cell O2 .* contradicts cell O6"):
        nerkit.read(path)
    assert verdicts_in(path, skip_broken=True) == [[PAIN], []]


LONG = (
    "- pain,\r\nthen pain and pain. "
    + "All is well. " * 90
    + "No pain, no pain. "
    + "and pain " * 300
    + "in the knee. More pain… then pain…"
)


@pytest.mark.parametrize("name", ["back.xlsx", "back.csv"])
@pytest.mark.parametrize("source", ["a.txt", "a.jsonl", "a.csv"])
def test_any_rows_of_a_long_text_with_repeated_words_find_their_places(tmp_path, source, name):
    content = {
        "a.txt": LONG.encode(),
        "a.jsonl": json.dumps({"text": LONG}),
        "a.csv": as_csv([["body"], [LONG]]),
    }
    [document] = nerkit.read(write(tmp_path, {source: content[source]}))
    text = document.text
    spans = [found.span() for found in re.finditer("pain", text)]
    far_apart = Entity("ADR", [spans[100], (text.index("knee"), text.index("knee") + 4)], 0.5)
    document = replace(document, entities=[far_apart, *(Entity("ADR", [span], 0.5) for span in spans)])
    rows = filled(written(tmp_path, [document]), *["yes"] * len(document.entities))
    # A spreadsheet saves the line breaks in its cells as line feeds.
    rows = [{k: v.replace("\r\n", "\n") if isinstance(v, str) else v for k, v in row.items()} for row in rows]
    for kept in (slice(None), slice(1, None, 3), slice(-1, None)):
        [again] = nerkit.read(saved(tmp_path, rows[kept][::-1], name))
        assert again.entities == document.entities[kept]
        assert all(own in ("\n", original) for own, original in zip(again.text, text, strict=False))


def test_texts_that_share_an_id_stay_apart(tmp_path):
    found = [annotated(f"A {word} here", ("ADR", word, 0.5), id="1") for word in ("rash", "fever")]
    documents = nerkit.read(saved(tmp_path, filled(written(tmp_path, found), "yes", "yes")))
    assert [document.text for document in documents] == ["A rash here", "A fever here"]


def test_a_table_without_verdicts_is_no_gold(tmp_path):
    save_terms([Term("rash", "ADR")], tmp_path / "terms")
    nerkit.predict(tmp_path / "terms", [TEXT, "A rash"], output=(path := tmp_path / "found.xlsx"))
    with pytest.raises(NerkitError, match="no row has a verdict"):
        nerkit.train(experiment(str(path)), tmp_path / "run", device="cpu")
    assert "no row has a verdict" in refusal_of("evaluate", tmp_path / "terms", path)


def test_it_trains_beside_full_annotations(tmp_path):
    (folder := tmp_path / "data").mkdir()
    gold = write_corpus(folder / "gold.jsonl")
    saved(folder, filled(written(tmp_path), "yes", "no"))
    config = experiment(gold, epochs=1)
    config["data"]["train"] = str(folder)
    metrics = nerkit.train(config, tmp_path / "run", device="cpu")
    assert metrics["data"]["train"]["documents"] == 8 and metrics["validation"]["recall"] is not None


def test_training_says_that_verdicts_are_poor_validation(tmp_path, caplog):
    config = experiment(write_corpus(tmp_path / "gold.jsonl"), epochs=1)
    config["data"]["validation"] = str(saved(tmp_path, filled(written(tmp_path), "yes", "no")))
    (path := tmp_path / "config.json").write_text(json.dumps(config))
    assert re.search(r"all \(micro\) +[\d.]+ +n/a +n/a", output_of("train", path, "-s", tmp_path / "run"))
    assert "Validation has a reviewer's verdicts, which cannot measure recall" in caplog.text
    card = (tmp_path / "run" / "model" / "README.md").read_text()
    assert "| n/a | n/a |" in card and "type: recall" not in card


def test_scores_on_verdicts_have_a_precision_and_no_recall(tmp_path, caplog):
    path = saved(tmp_path, filled(written(tmp_path), "yes", "no", "yes"))
    nerkit.write(FOUND, predicted := tmp_path / "found.jsonl")
    save_terms(
        [Term("severe pain", "ADR"), Term("rash", "ADR"), Term("aspirin", "Drug")],
        model := tmp_path / "terms",
    )
    for command in (("score", path, predicted), ("evaluate", model, path, "--metric", "average_precision")):
        printed = output_of(*command, "--json")
        scores = json.loads(printed)
        assert (scores["precision"], scores["predicted"]) == (pytest.approx(2 / 3), 3)
        assert set(re.findall(r'"(?:recall|f1|average_precision)": (\w+)', printed)) == {"null"}
        assert re.search(r"all \(micro\) +66.67 +n/a +n/a", output_of(*command))
    assert "cannot measure recall" in caplog.text
    page = nerkit.report(path, predicted)
    assert "cannot measure recall" in page and "<dt>recall" not in page and "<th>F1" not in page
