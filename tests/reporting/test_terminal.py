import io

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from nerkit import Document, NerkitError
from nerkit.metrics.scoring import score_documents
from nerkit.reporting.explanation import print_explanation
from nerkit.reporting.scores import print_scores
from nerkit.reporting.terminal import print_document
from tests.documents import DENIED_NAUSEA, annotated, described, document_pairs

TEXT = "Severe joint and muscle pain"


def printed(function, value, width=80, encoding="utf-8"):
    stream = io.TextIOWrapper(io.BytesIO(), encoding, newline="\n")
    function(value, Console(file=stream, width=width, force_terminal=False, legacy_windows=False))
    stream.seek(0)
    return stream.read().rstrip("\n").split("\n")


def test_nested_and_discontinuous_entities():
    entities = [("ADR", "Severe joint", "pain", 0.97), ("ADR", "muscle pain", 0.5), ("Degree", "Severe")]
    assert printed(print_document, annotated(TEXT, *entities, id="n1")) == [
        "n1",
        "Severe joint and muscle pain",
        "└────┘ Degree    └─────────┘ ADR 0.50",
        "└──────────┘············└──┘ ADR 0.97 “Severe joint pain”",
    ]


def test_an_entity_that_wraps_is_numbered_on_each_line():
    assert printed(print_document, annotated("joint and\nmuscle pain", ("A", "joint", "pain"))) == [
        "joint and",
        "└───┘ A #1 →",
        "muscle pain",
        "    ···└──┘ A #1 “joint pain”",
    ]


def test_lines_break_outside_entities_where_they_can():
    document = annotated("it gave me a bad rash", ("A", "bad rash"))
    assert printed(print_document, document, width=25) == ["it gave me a", "bad rash", "└──────┘ A"]


def test_wide_and_combining_characters_line_up():
    lines = printed(print_document, annotated("e\u0301 头痛和恶心 x", ("A", "恶心"), ("B", "x")))
    assert lines[1:] == [" " * 13 + "┴ B", " " * 8 + "└──┘ A"]


def test_controls_and_markup_are_shown_as_text():
    document = annotated("[red]a[/red] :smile: \x1b[2J\u202e\ud83d b", ("[b]\x1b", "b"), id="\x07[i]")
    assert printed(print_document, document) == [
        "␇[i]",
        "[red]a[/red] :smile: ␛[2J\ufffd\ufffd b",
        " " * 28 + "┴ [b]␛",
    ]


def test_a_terminal_without_unicode():
    document = annotated("café and tea", ("A", "café", "tea"))
    assert printed(print_document, document, encoding="ascii") == [
        "caf? and tea",
        '[--].....[-] A "caf? tea"',
    ]


def test_no_entities_differs_from_no_annotation():
    assert printed(print_document, Document("", [])) == ["(no entities)"]
    assert printed(print_document, Document("a")) == ["a", "(not annotated)"]


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(document_pairs("xy  \n\r\t头\u0301\u200b"), st.integers(8, 50))
def test_nothing_is_lost_and_nothing_overflows(pair, width):
    document = pair[0]
    assume(document.entities)
    lines = printed(print_document, document, width)
    assert max(map(cell_len, lines)) <= width
    drawn = [line for line in lines if "A" in line or "B" in line]
    words = [line for line in lines if line not in drawn and not set(line) & set("─┘└┴(#→")]
    assert "".join("".join(words).split()) == "".join(document.text.split())
    assert sum(line.count("A") + line.count("B") for line in drawn) >= len(document.entities)


def test_scores_show_slices_that_hold_something_and_plugin_keys():
    gold = annotated(TEXT, ("[b]ADR", "joint", "pain"), ("[b]ADR", "Severe"))
    scores = score_documents([(gold, annotated(TEXT, ("[b]ADR", "Severe", 0.75)))])
    scores |= {"mine": {"depth": 2.5, "deep": {"er": {"precision": 1, "recall": 0, "f1": 0}}}, "note": "\x1b"}
    rows = [line.split() for line in printed(print_scores, scores)]
    assert ["all", "(micro)", "100.00", "50.00", "66.67", "2", "1", "1"] in rows
    assert ["[b]ADR", "100.00", "50.00", "66.67", "2", "1", "1"] in rows
    assert ["discontinuous", "0.00", "0.00", "0.00", "1", "0", "0"] in rows
    assert ["calibration", "error", "0.25"] in rows and ["mine", "depth", "2.5"] in rows
    assert ["mine", "deep", "er", "precision", "1"] in rows
    assert not any("nested" in row or "\x1b" in "".join(row) for row in rows)


def test_an_explanation_shows_moves_and_trees():
    trace = {
        "proposals": [[0, 6, 0, 12], [0, 12, 7, 12], [7, 16, 0, 12], [13, 16, 13, 16], [24, 28, 24, 28]],
        "spans": 15,
        "nodes": [
            {"label": "ADR", "fragments": [[0, 12], [24, 28]], "score": 0.8, "stop": 0.99},
            {"label": "ADR", "fragments": [[0, 12]], "score": 0.9, "stop": 0.1},
        ],
    }
    lines = printed(
        print_explanation, annotated(TEXT, ("ADR", "Severe joint", "pain", 0.7), meta={"trace": trace})
    )
    start = next(
        number for number, line in enumerate(lines) if line.startswith("Proposals: 5 of 15 possible")
    )
    assert lines[start + 2 : start + 8] == [
        TEXT,
        "└──────────┘············└──┘ ADR 0.70",
        "└──────────┘ proposed as it is",
        "└────┘ moved end +1",
        "       └───────┘ moved start -1, end -1",
        "",
    ]
    assert lines[-2:] == [
        "ADR “Severe joint”  score 0.90  stop 0.10",
        "└── “pain”  score 0.80  stop 0.99  ✓ entity 0.70",
    ]


def test_an_explanation_needs_a_trace():
    with pytest.raises(NerkitError, match="no trace"):
        printed(print_explanation, Document("a", []))


def test_a_concept_and_attributes_are_shown_and_denied_words_are_struck_out():
    document = described("No nausea but aches", nausea=DENIED_NAUSEA, aches={"concepts": []})
    assert printed(print_document, document) == [
        "No nausea but aches",
        "              └───┘ ADR, no concept",
        "   └────┘ ADR, negated, grade=mild, Nausea (C1)",
    ]
    console = Console(
        file=io.StringIO(), width=80, force_terminal=True, color_system="standard", no_color=False
    )
    print_document(document, console)
    [text] = Text.from_ansi(console.file.getvalue()).split()[:1]
    assert (
        "".join(c for at, c in enumerate(text.plain) if text.get_style_at_offset(console, at).strike)
        == "nausea"
    )
