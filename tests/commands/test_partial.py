"""``nerkit data mark`` and ``nerkit data match``."""

import pytest

import nerkit
from nerkit import Coverage, Document
from tests.cli import output_of, refusal_of
from tests.documents import annotated

TEXT = "Took aspirin. Then a rash."
DOCUMENTS = [
    annotated(TEXT, ("Drug", "aspirin"), ("MARK", "Then a rash.")),
    annotated(TEXT),
    Document(TEXT),
]


@pytest.fixture
def source(tmp_path):
    nerkit.write(DOCUMENTS, tmp_path / "in.jsonl")
    return tmp_path / "in.jsonl"


@pytest.mark.parametrize(
    ("options", "first", "second"),
    [
        (["--annotated-label", "Drug", "--label", "Drug"], Coverage(["Drug"]), Coverage(["Drug"])),
        (["--until-last-entity", "--label", "Drug"], Coverage(None, [(0, 12)]), Coverage(None, [])),
        (["--done-label", "MARK", "--label", "Drug"], Coverage(None, [(14, 26)]), Coverage(None, [])),
        (["--todo-label", "MARK"], Coverage(None, [(0, 14)]), None),
        (["--todo-label", "MARK", "--own-labels"], Coverage(["Drug"], [(0, 14)]), Coverage(["Drug"])),
    ],
)
def test_each_way_to_say_what_was_annotated(source, options, first, second):
    output_of("data", "mark", source, source.with_name("out.jsonl"), *options)
    marked = nerkit.read(source.with_name("out.jsonl"))
    assert [document.annotated_only for document in marked] == [first, second, None]
    assert [entity.label for entity in marked[0].entities] == ["Drug"]
    assert marked[2].entities is None


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.jsonl", [], "Say which labels"),
        ("out.jsonl", ["--until-last-entity", "--done-label", "MARK"], "one of"),
        ("out.jsonl", ["--done-label", "Mark"], "no span labelled 'Mark'"),
        ("in.jsonl", ["--own-labels"], "is an input"),
        ("out.conll", ["--own-labels"], "Write jsonl"),
    ],
)
def test_mistakes_in_marking(source, name, options, message):
    assert message in refusal_of("data", "mark", source, source.with_name(name), *options)


def test_matches_are_positives_doubtful_words_are_unknown_and_the_rest_is_negative(tmp_path):
    (tmp_path / "list.txt").write_text("breast cancer\nhereditary ataxia\nloss of vision\n")
    lines = [
        "Breast cancer is one of many.",
        "Some have hereditary breast cancer.",
        "Others have skin cancer (SC) too.",
        "SC is not DNA.",
        *["It is the first of the last of them all."] * 8,
    ]
    (tmp_path / "text.txt").write_text("\n".join(lines))
    output_of("terms", tmp_path / "list.txt", "--label", "Disease", "--output", tmp_path / "terms")
    output_of(
        "data",
        "match",
        tmp_path / "terms",
        tmp_path / "text.txt",
        tmp_path / "out.jsonl",
        "--format",
        "lines",
    )
    documents = nerkit.read(tmp_path / "out.jsonl")
    assert [entity.text for document in documents for entity in document.entities] == ["Breast cancer"]

    def negative(number, words, label="Disease"):
        return documents[number].covers(annotated(lines[number], (label, words)).entities[0])

    assert negative(0, "cancer is") and negative(0, "of") and negative(1, "Some have") and negative(3, "DNA")
    assert not negative(1, "hereditary breast cancer") and not negative(1, "breast cancer")
    assert not negative(2, "skin cancer") and not negative(3, "SC")
    assert not negative(0, "many", "Drug")
