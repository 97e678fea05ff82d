import json
import zlib

import pytest

from nerkit.data import DataError
from nerkit.data.io import limits
from tests.samples import FIRST, found, json_lines, read, write

PAIR = [FIRST, {"entities": [[9, 16, "Drug"]]}]


@pytest.fixture(scope="module")
def docs():
    """Documents with entities, with span groups, with nothing found, and never annotated."""
    spacy = pytest.importorskip("spacy", reason="needs the spacy extra")
    flat, nested, empty, raw = spacy.blank("en").pipe(["😀 Took  aspirin.\n", "muscle pain", "Fine.", "New."])
    flat.ents = [flat.char_span(8, 15, "Drug", kb_id="Q18216")]
    nested.spans["sc"] = [nested.char_span(0, 11, "ADR"), nested.char_span(0, 6, "Part")]
    nested.spans["heads"] = [nested.char_span(7, 11, "Head")]
    empty.ents = []
    return [flat, nested, empty, raw]


@pytest.fixture
def docbin(docs, tmp_path):
    from spacy.tokens import DocBin

    return write(tmp_path, {"train.spacy": DocBin(docs=docs).to_bytes()})


def test_a_docbin_gives_its_entities_and_span_groups(docbin):
    documents, problems = read(docbin)
    assert found(documents) == [
        ("Drug", "aspirin"),
        ("ADR", "muscle pain"),
        ("Part", "muscle"),
        ("Head", "pain"),
    ]
    assert [document.entities for document in documents[2:]] == [[], None]
    assert documents[0].entities[0].meta == {"concepts": ["Q18216"]}
    assert documents[0].tokens == [(0, 1), (2, 6), (8, 15), (15, 16)]
    assert [(problem.kind, str(problem.place)) for problem in problems] == [
        ("several span groups", f"{docbin}, document 2")
    ]


def test_one_span_group_can_be_chosen(docbin):
    assert found(read(docbin, "spacy", group="heads")[0]) == [("Head", "pain")]
    assert found(read(docbin, "spacy", group="ents")[0]) == [("Drug", "aspirin")]
    with pytest.raises(DataError, match=r"no span group 'head'.*group=ents or --option group=heads"):
        read(docbin, "spacy", group="head")


def test_the_json_of_docs_reads_as_their_docbin_does(docs, docbin, tmp_path):
    path = write(tmp_path, {"docs.jsonl": json_lines(*(doc.to_json() for doc in docs))})
    assert read(path)[0] == read(docbin)[0]


def test_a_file_that_is_not_one_whole_docbin_is_refused(docbin):
    whole = docbin.read_bytes()
    causes = {
        whole[:-5]: "cut short",
        whole * 2: "more data follows",
        b"plain text": "not in this format",
        zlib.compress(b"\x80"): "spaCy cannot read it",
    }
    for content, cause in causes.items():
        docbin.write_bytes(content)
        with pytest.raises(DataError, match=rf"train\.spacy: .*{cause}"):
            read(docbin)


def test_a_docbin_that_unpacks_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 1000)
    with pytest.raises(DataError, match="limit of 1,000 bytes"):
        read(write(tmp_path, {"a.spacy": zlib.compress(bytes(1001))}))


@pytest.mark.parametrize(
    "content",
    [
        {"classes": ["Drug"], "annotations": [None, PAIR]},
        {"classes": [{"id": 1, "name": "Drug"}], "annotations": [PAIR]},
        [None, PAIR],
        [[FIRST, {"cats": {"news": 0}, "spans": {"sc": [[9, 16, "Drug", "Q18216"]]}}]],
        [[FIRST + " and so on" * 10_000, PAIR[1]]],
        [['She said "[1]" \\', {"entities": []}], PAIR],
    ],
    ids=["wrapped", "wrapped with objects", "skipped text", "span group", "long text", "escapes"],
)
def test_pairs_as_tools_save_them(content, tmp_path):
    assert found(read(write(tmp_path, {"a.json": json.dumps(content)}))[0]) == [("Drug", "aspirin")]


def test_a_pair_that_is_broken_is_named_by_its_line(tmp_path):
    with pytest.raises(DataError, match=r"line 2: expected \[text, "):
        read(write(tmp_path, {"a.json": f'[{json.dumps(PAIR)},\n["rash"]]'}))
