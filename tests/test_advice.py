"""The advice of the reading errors, run as it is printed, wherever data can be given."""

import io
import json
import re
import shlex
from pathlib import Path
from typing import NamedTuple

import pyarrow
import pytest
from pyarrow import parquet

import nerkit
from nerkit import NerkitError
from tests.cli import output_of, refusal_of, run
from tests.samples import write
from tests.tiny import experiment

TEXTS = ["Zoë had a rash today.", "Then the nausea came back."]
SPANS = [(10, 14), (9, 15)]
ENTITIES = [("ADR", "rash"), ("ADR", "nausea")]


def lines(record_of):
    records = [record_of(text, *span) for text, span in zip(TEXTS, SPANS, strict=True)]
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def rows(row_of):
    """``row_of`` gets a text and the cell of its entities."""
    cells = [f'"[[{start}, {end}, ""ADR""]]"' for start, end in SPANS]
    return "".join(row_of(text, cell) + "\n" for text, cell in zip(TEXTS, cells, strict=True))


def in_parquet(json_lines):
    table = pyarrow.Table.from_pylist(list(map(json.loads, json_lines.splitlines())))
    parquet.write_table(table, stream := io.BytesIO())
    return stream.getvalue()


NATIVE = lines(
    lambda text, start, end: {"text": text, "entities": [{"label": "ADR", "start": start, "end": end}]}
)
BRAT = {"a.txt": TEXTS[0], "b.txt": TEXTS[1]}


class Case(NamedTuple):
    files: dict
    source: str


CASES = {
    "another encoding": Case({"a.jsonl": NATIVE.encode("cp1252")}, "a.jsonl"),
    "UTF-16 with no mark": Case({"a.jsonl": NATIVE.encode("utf-16-le")}, "a.jsonl"),
    "keys of another tool": Case(
        {"a.jsonl": lines(lambda t, s, e: {"the body": t, "found": [{"kind": "ADR", "from": s, "to": e}]})},
        "a.jsonl",
    ),
    "keys with a quote in them": Case(
        {
            "a.jsonl": lines(
                lambda t, s, e: {"user's text": t, "hits": [{"type": "ADR", "begin": s, "end": e}]}
            )
        },
        "a.jsonl",
    ),
    "two columns of prose": Case(
        {
            "a.csv": "what was said,reply,entities\n"
            + rows(lambda text, cell: f"{text},Thank you for that.,{cell}")
        },
        "a.csv",
    ),
    "two columns of spans": Case(
        {"a.csv": "text,first,second\n" + rows(lambda text, cell: f"{text},{cell},{cell}")}, "a.csv"
    ),
    "Parquet under another name": Case({"a.jsonl": in_parquet(NATIVE)}, "a.jsonl"),
    "two things at once": Case(
        {
            "a.csv": ("text,first,second\n" + rows(lambda text, cell: f"{text},{cell},{cell}")).encode(
                "cp1252"
            )
        },
        "a.csv",
    ),
    "a damaged cell": Case(
        {"a.csv": "text,entities\n" + rows(lambda text, cell: f"{text},{cell}") + 'An itch.,"[[3, 7,"\n'},
        "a.csv",
    ),
    "two folders of annotations": Case(
        {
            **{f"notes/text/{name}": text for name, text in BRAT.items()},
            **{
                f"notes/{folder}/{name}.ann": f"T1\tADR {start} {end}\t{words}\n"
                for folder in ("first pass", "second pass")
                for name, (start, end), (_, words) in zip("ab", SPANS, ENTITIES, strict=True)
            },
        },
        "notes",
    ),
}

# What a reader copies from a message: the first run of flags, or of keyword arguments.
_SHELL_WORD = r"""(?:'[^']*'|"[^"]*"|[^\s'".,]|[.,](?=\S))+"""
_FLAG = rf"(?:--[a-z-]*(?:option|format) {_SHELL_WORD}|-o {_SHELL_WORD}|--skip-broken)"
_FLAGS = re.compile(rf"(?<!\S){_FLAG}(?: {_FLAG})*")
_KEYWORD = r"""\w+=(?:'[^']*'|"[^"]*"|\{.*?\}|\[.*?\]|\w+)"""
_KEYWORDS = re.compile(rf"{_KEYWORD}(?:, {_KEYWORD})*")


def run_as_advised(*command):
    """Add the advice of each refusal to the command, until it works. Returns its output."""
    status, _, refusal = run(*command)
    assert status == 2, "There was no error to advise on."
    for _ in range(3):
        advice = _FLAGS.search(refusal.partition("error: ")[2])
        assert advice, refusal
        command = (*command, *shlex.split(advice[0]))
        status, output, refusal = run(*command)
        if status == 0:
            return output
    pytest.fail(f"The advice goes in a circle: {command}, and then {refusal}")


def call_as_advised(function, *arguments):
    keywords = {}
    for _ in range(4):
        try:
            result = function(*arguments, **keywords)
        except NerkitError as error:
            advice = _KEYWORDS.search(str(error))
            assert advice and "--" not in str(error), error
            keywords |= eval(f"dict({advice[0]})")
        else:
            assert keywords, "There was no error to advise on."
            return result
    pytest.fail(f"The advice goes in a circle: {keywords}")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"clean.jsonl": NATIVE, "terms.csv": "term,label\nrash,ADR\nnausea,ADR\n"})
    output_of("terms", "terms.csv", "--output", "model")


@pytest.fixture(params=CASES)
def source(request, tmp_path):
    case = CASES[request.param]
    write(tmp_path, case.files)
    return case.source


def test_convert(source):
    records = list(map(json.loads, run_as_advised("data", "convert", source, "-").splitlines()))
    assert [record["text"] for record in records] == TEXTS
    assert [(e["label"], e["text"]) for record in records for e in record["entities"]] == ENTITIES


def test_evaluate(source):
    assert json.loads(run_as_advised("evaluate", "model", source, "--json"))["correct"] == 2


def test_the_predictions_of_score(source):
    assert json.loads(run_as_advised("score", "clean.jsonl", source, "--json"))["correct"] == 2


def test_the_annotated_data_of_suggest(source):
    Path("pool.jsonl").write_text(NATIVE + '{"text": "Another rash."}\n', "utf-8")
    run_as_advised(
        "suggest", "model", "pool.jsonl", "--count", 9, "--output", "next.jsonl", "--annotated", source
    )
    assert [document.text for document in nerkit.read("next.jsonl")] == ["Another rash."]


@pytest.mark.parametrize("has_own_reader", [False, True])
def test_train(source, has_own_reader, tiny_corpus):
    config = experiment(tiny_corpus)
    config["data"]["train"] = [{"path": source, "reader": "auto"}] if has_own_reader else source
    config["data"]["validation"] = None if not has_own_reader else "clean.jsonl"
    Path("config.json").write_text(json.dumps(config, default=str))
    assert "entities" in run_as_advised("train", "config.json", "--dry-run")


def test_python(source):
    documents = call_as_advised(nerkit.read, source)
    assert [(e.label, e.text) for document in documents for e in document.entities] == ENTITIES
    assert call_as_advised(nerkit.score, "clean.jsonl", source)["correct"] == 2


def test_an_option_for_one_split_does_not_stop_another_of_another_format(tmp_path, tiny_corpus):
    write(tmp_path, CASES["two columns of prose"].files)
    Path("config.json").write_text(json.dumps(experiment(tiny_corpus), default=str))
    run_as_advised("train", "config.json", "--dry-run", "-o", "data.train=a.csv")
    assert run_as_advised("predict", "model", "a.csv", "clean.jsonl").count("\n") >= 4
    assert "has no option 'text_column'" in refusal_of(
        "predict", "model", "clean.jsonl", "--option", "text_column=a"
    )


@pytest.mark.parametrize("inputs", [["notes"], ["notes/*.txt"], ["notes/new.txt", "notes/old.txt"]])
def test_no_encoding_is_advised_that_would_garble_the_other_files(tmp_path, inputs):
    write(tmp_path, {"notes/new.txt": "A café rash.", "notes/old.txt": "A café itch.".encode("cp1252")})
    message = run("predict", "model", *inputs).err
    assert "old.txt, line 1" in message and "Save this file again as UTF-8" in message
    assert "cp1252" not in message
