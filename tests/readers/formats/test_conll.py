import pytest

from nerkit.data import DataError
from tests.samples import found, read, write


@pytest.fixture
def conll(tmp_path):
    return lambda text, **options: read(
        write(tmp_path, {"a.txt": text}), (options and "conll") or None, **options
    )[0]


def words(document):
    return [document.text[start:end] for start, end in document.tokens]


@pytest.mark.parametrize("gap", ["\t", " ", "   "])
def test_odd_tokens_are_kept(conll, gap):
    rows = [("#flu", "B-D"), ("#", "O"), ("\xa0", "O"), ("O", "O"), ('"', "O"), ("ends", "B-D")]
    (document,) = conll("\n".join(map(gap.join, rows)))
    assert words(document) == [word for word, _ in rows]
    assert found([document]) == [("D", "#flu"), ("D", "ends")]


def test_docstart_needs_no_blank_line_and_is_no_token(conll):
    documents = conll("-DOCSTART- O\na B-D\n\nb O\n-DOCSTART- O\nc O\n")
    assert [document.text for document in documents] == ["a\nb", "c"]


def test_each_task_of_a_label_studio_export_is_a_document(conll):
    documents = conll("-DOCSTART- -X- O\nflu -X- _ B-D\n\nfine -X- _ O\n")
    assert [(document.text, document.pos) for document in documents] == [("flu", None), ("fine", None)]


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("I-D I-D B-D O", ["a b", "c"]),
        ("B-D I-D B-D O", ["a b", "c"]),
        ("U-D O B-D L-D", ["a", "c d"]),
        ("S-D O B-D E-D", ["a", "c d"]),
        ("S-D B-D M-D E-D", ["a", "b c d"]),
        ("O D D O", ["b c"]),
    ],
)
def test_tag_schemes(conll, tags, expected):
    text = "".join(f"{word} {tag}\n" for word, tag in zip("abcd", tags.split(), strict=True))
    assert found(conll(text, token_column=0)) == [("D", covered) for covered in expected]


def test_a_label_with_hyphens_is_whole(conll):
    assert found(conll("Dune B-creative-work\nrocks O\n")) == [("creative-work", "Dune")]


def test_pos_is_read_and_chunks_are_not_entities_unless_asked_for(conll):
    text = "Oslo NNP B-NP B-LOC\nsleeps VBZ B-VP O\n"
    (document,) = conll(text)
    assert (found([document]), document.pos) == ([("LOC", "Oslo")], ["NNP", "VBZ"])
    assert found(conll(text, tag_columns=[2])) == [("NP", "Oslo"), ("VP", "sleeps")]


def test_numbers_comments_and_a_header_are_not_tokens(conll):
    for text in ("# sent_id = 1\n1\tOslo\tB-LOC\n2\tsleeps\tO\n", "word\ttag\nOslo\tB-LOC\nsleeps\tO\n"):
        assert [words(document) for document in conll(text)] == [["Oslo", "sleeps"]]


@pytest.mark.parametrize(("line", "cause"), [("c", "has 1 column"), ("c PER", "not like the other tags")])
def test_a_bad_line_is_named(conll, line, cause):
    with pytest.raises(DataError, match=f"a.txt, line 4: .*{cause}"):
        conll(f"a B-D\nb O\n\n{line}\nd O\n")


@pytest.mark.parametrize(
    "text",
    [
        "Oslo\tB-LOC\tchecked\nsleeps\tO\tchecked\n",
        "B-LOC\tOslo\nO\tsleeps\n",
        "O\tB-LOC\tNN\tOslo\nO\tO\tNN\tsleeps\n",
        "7\tOslo\tB-LOC\n7\tsleeps\tO\n",
    ],
)
def test_other_columns_and_other_orders(conll, text):
    (document,) = conll(text)
    assert (document.text, found([document])) == ("Oslo sleeps", [("LOC", "Oslo")])


@pytest.mark.parametrize("text", ["Oslo,B-LOC\nsleeps,O\n", "Oslo;B-LOC\nsleeps;O\n", '"Oslo"\t"B-LOC"\n'])
def test_a_spreadsheet_export_is_not_taken_for_plain_text(conll, text):
    with pytest.raises(DataError, match="Save them with tabs"):
        conll(text)


def test_missing_blank_lines_are_suspected(tmp_path):
    _, (problem,) = read(write(tmp_path, {"a.conll": "word O\n" * 2001}))
    assert "blank lines" in problem.message
