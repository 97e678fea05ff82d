"""``predict`` and ``evaluate``"""

import io
import json
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest import mock

import pytest

from nerkit.commands.main import main
from tests.cli import output_of, refusal_of, run


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def on_terminal(*arguments):
    screen = io.StringIO()
    screen.isatty = lambda: True
    with (
        mock.patch.object(sys, "argv", ["nerkit", *map(str, arguments)]),
        redirect_stdout(screen),
        pytest.raises(SystemExit),
    ):
        main()
    return screen.getvalue()


def test_a_text_gives_the_native_format(tiny_run):
    (record,) = records(output_of("predict", tiny_run, "--text", "joint and muscle pain"))
    first = record["entities"][0]
    assert 0.5 < first.pop("score") <= 1
    assert first == {
        "label": "ADR",
        "fragments": [[0, 5], [17, 21]],
        "start": 0,
        "end": 21,
        "text": "joint pain",
    }


@pytest.mark.parametrize(
    "text", ["I take L-carnitine for joint pain.\n", "one pill at night with water\n1,5 mg\n"]
)
def test_piped_prose_is_tagged_whole(tiny_run, monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert [record["text"] for record in records(output_of("predict", tiny_run))] == [text]


def test_files_folders_and_json_lines_keep_their_order_ids_and_meta(tiny_run, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "a.txt").write_text("took aspirin")
    (tmp_path / "more.jsonl").write_text(
        '{"id": "b", "text": "\\ud83d took aspirin", "meta": {"k": 1}}\n{"text": ""}\n'
    )
    output_of(
        "predict",
        tiny_run,
        tmp_path / "notes",
        tmp_path / "more.jsonl",
        "--output",
        tmp_path / "out.jsonl",
        "--threshold",
        0.01,
    )
    a, b, empty = records((tmp_path / "out.jsonl").read_text("utf-8"))
    assert (a["id"], b["id"], b["meta"], b["text"], empty["entities"]) == (
        "a",
        "b",
        {"k": 1},
        "\ud83d took aspirin",
        [],
    )
    assert [7, 14] in [fragment for entity in b["entities"] for fragment in entity["fragments"]]


def test_standard_input(tiny_run, monkeypatch):
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(b"took aspirin\nnothing to tell\n")))
    )
    found = records(output_of("predict", tiny_run, "--format", "lines"))
    assert [len(record["entities"]) for record in found] == [2, 0]


def test_a_terminal_gets_a_drawing_and_on_request_the_working(tiny_run):
    drawing = on_terminal("predict", tiny_run, "--text", "joint and muscle pain")
    assert "ADR" in drawing
    assert "{" not in drawing
    assert len(on_terminal("predict", tiny_run, "--text", "joint and muscle pain", "--explain")) > 2 * len(
        drawing
    )
    (record,) = records(output_of("predict", tiny_run, "--text", "joint and muscle pain", "--explain"))
    assert [[0, 5], [17, 21]] in [node["fragments"] for node in record["meta"]["trace"]["nodes"]]


def test_a_broken_record_stops_the_job_or_is_skipped(tiny_run, tmp_path):
    (source := tmp_path / "in.jsonl").write_text('{"text": "a"}\n{"text": 1}\n{"text": "c"}\n')
    assert "line 2" in refusal_of("predict", tiny_run, source, "--output", tmp_path / "out.jsonl")
    assert not (tmp_path / "out.jsonl").exists()
    skipped = run("predict", tiny_run, source, "--skip-broken")
    assert [record["text"] for record in records(skipped.out)] == ["a", "c"]


def test_a_format_that_cannot_hold_an_entity_refuses_unless_told_to_drop(tiny_run, tmp_path):
    command = (
        "predict",
        tiny_run,
        "--text",
        "joint and muscle pain",
        "--output",
        tmp_path / "out.conll",
        "--output-format",
        "conll",
    )
    assert "--drop" in refusal_of(*command)
    output_of(*command, "--drop")
    assert "B-ADR" in (tmp_path / "out.conll").read_text()


def test_mistakes(tiny_run, tiny_corpus, tmp_path):
    assert "no such folder" in refusal_of("predict", tmp_path / "absent", "--text", "a")
    assert "not a nerkit model" in refusal_of("predict", tmp_path, "--text", "a")
    assert "from 0 to 1" in refusal_of("predict", tiny_run, "--text", "a", "--threshold", 50)
    assert "no device 'cuda:99'" in refusal_of("predict", tiny_run, "--text", "a", "--device", "cuda:99")
    assert "is an input" in refusal_of("predict", tiny_run, tiny_corpus, "--output", tiny_corpus)
    assert "is an input" in refusal_of("predict", tiny_run, Path(tiny_corpus).parent, "--output", tiny_corpus)
    assert "--split" in refusal_of("evaluate", tiny_run)
    assert "Did you mean 'test'" in refusal_of("evaluate", tiny_run, "--split", "tset")


def test_evaluate_score_and_the_runs_own_figures_agree(tiny_run, tiny_corpus, tmp_path):
    saved = json.loads((tiny_run / "metrics.json").read_text())["test"]
    output_of("predict", tiny_run, tiny_corpus, "--output", tmp_path / "found.jsonl")
    for command in (
        ("evaluate", tiny_run, "--split", "test"),
        ("evaluate", tiny_run, tiny_corpus),
        ("score", tiny_corpus, tmp_path / "found.jsonl"),
    ):
        scores = json.loads(output_of(*command, "--json"))
        assert all(scores[key] == saved[key] for key in ("f1", "gold", "predicted", "correct"))
    assert (
        json.loads(output_of("evaluate", tiny_run, tiny_corpus, "--json", "--threshold", 0.0001))["predicted"]
        > 14
    )
