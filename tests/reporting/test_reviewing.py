"""Ordering, filtering and downloading on the report and on the audit's page."""

import csv
import io
import json

from nerkit.data.io.cells import escape_formula
from nerkit.data.writers.opening import write_documents
from tests.browser import MARKUP
from tests.cli import output_of
from tests.documents import annotated


def download(page, kind):
    with page.expect_download() as started:
        page.click(f"#save-{kind}")
    text = started.value.path().read_bytes().decode("utf-8-sig")
    return json.loads(text) if kind == "json" else list(csv.DictReader(io.StringIO(text, newline="")))


def show(page, folder, command, *corpora):
    paths = [folder / f"{number}.jsonl" for number in range(len(corpora))]
    for documents, path in zip(corpora, paths, strict=True):
        write_documents(documents, path)
    output_of(command, *paths, "--output", folder / "page.html")
    page.goto((folder / "page.html").as_uri())


def headings(page):
    return page.locator("article .nk-id").all_text_contents()


def test_errors_are_sorted_by_confidence_and_exported_as_filtered(page, tmp_path):
    text, drug = "Fine. I took aspirin.", ("Drug", "aspirin")
    answers = {
        "missed": [],
        "unsure": [(*drug, 0.99), ("ADR", "took", 0.6)],
        "sure": [("ADR", "aspirin", 0.9)],
        "right": [(*drug, 1.0)],
    }
    gold = [annotated(text, drug, id=name) for name in answers]
    show(page, tmp_path, "report", gold, [annotated(text, *own, id=name) for name, own in answers.items()])
    for order, expected in {
        "": ["missed", "unsure", "sure"],
        "least": ["unsure", "sure", "missed"],
        "most": ["sure", "unsure", "missed"],
    }.items():
        page.select_option("#order", order)
        assert [heading.split(",")[0] for heading in headings(page)] == expected
        assert [row["id"] for row in download(page, "csv")] == expected
    page.select_option("#kind", "wrong label")
    assert download(page, "json") == [
        {
            "id": "sure",
            "document": 3,
            "kind": "wrong label",
            "score": 0.9,
            "gold_label": "Drug",
            "gold_text": "aspirin",
            "gold_fragments": [[13, 20]],
            "predicted_label": "ADR",
            "predicted_text": "aspirin",
            "predicted_fragments": [[13, 20]],
        }
    ]
    page.select_option("#kind", "correct")
    assert page.is_disabled("#save-csv")


def test_no_exported_cell_is_a_formula(page, tmp_path):
    ids = ["=1+1", "+1", "-1", "@a", " =1", "\tb", "'=1", "＝1", 'a,"b"\n=1', "é"]
    gold = [annotated("=A1", ("@x", "=A1"), id=name) for name in ids]
    show(page, tmp_path, "report", gold, [annotated("=A1", id=name) for name in ids])
    rows = download(page, "csv")
    assert [row["id"] for row in rows] == list(map(escape_formula, ids))
    assert (rows[0]["gold_text"], rows[0]["gold_label"], rows[0]["score"]) == ("'=A1", "'@x", "")


def test_the_audit_page_filters_and_shows_markup_as_text(page, tmp_path):
    text = f"{'word ' * 30}took {MARKUP} today\nand more"
    usual = [annotated(text, (MARKUP, MARKUP))] * 5
    show(page, tmp_path, "audit", [annotated(text, id=MARKUP), annotated(text, ("<b>", MARKUP)), *usual])
    assert headings(page) == [
        f"1. missing · 0.50 · {MARKUP}, character 155",
        "2. wrong label · 0.50 · document 2, character 155",
    ]
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    assert page.locator(".nk-text").first.text_content() == f"… {'word ' * 10}took {MARKUP} today"
    assert download(page, "json") == json.loads(output_of("audit", tmp_path / "0.jsonl", "--json"))
    page.select_option("#label", label="<b>")
    assert [row["document"] for row in download(page, "csv")] == ["2"]
    page.select_option("#kind", "missing")
    assert headings(page) == []
