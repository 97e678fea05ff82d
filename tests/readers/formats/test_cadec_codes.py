"""CADEC's folders of codes, on invented posts and codes."""

import shutil

import pytest

from nerkit.data import DataError
from tests.samples import BOTH, found, read, write

DRUG = ("Drug", "aspirin")
REACTION = ("ADR", "joint pain")


@pytest.fixture
def cadec(tmp_path):
    files = {
        "text/A.1.txt": BOTH,
        "original/A.1.ann": "T1\tDrug 9 16\taspirin\nT2\tADR 43 47;26 31\tpain joint\n",
        "meddra/A.1.ann": "TT2\t10000001 26 31;43 47\tjoint pain\n",
        "sct/A.1.ann": "TT1\tCONCEPT_LESS 9 16\taspirin\nTT2\t20000001 | Ache | 26 31;43 47\tjoint pain\n",
        **dict.fromkeys(["text/A.2.txt", "original/A.2.ann", "meddra/A.2.ann", "sct/A.2.ann"], ""),
        **dict.fromkeys(["split/train.id", "split/dev.id", "split/test.id"], "A.1\nA.2\n"),
    }
    write(tmp_path, files)
    return tmp_path


def metas(documents):
    return [entity.meta for entity in documents[0].entities]


def test_the_corpus_joins_the_chosen_codes_to_the_same_entities(cadec):
    plain, meddra, sct = (
        read("train", "cadec", folder=str(cadec), all_labels=True, terminology=terminology)[0]
        for terminology in (None, "meddra", "sct")
    )
    assert plain == meddra == sct and metas(plain) == [{}, {}]
    assert metas(meddra) == [{}, {"concepts": ["10000001"]}]
    assert metas(sct) == [{"concepts": []}, {"concepts": ["20000001"], "concept_name": "Ache"}]


@pytest.mark.parametrize(("folder", "entities"), [("meddra", [REACTION]), ("sct", [DRUG, REACTION])])
def test_a_folder_of_codes_is_detected_and_has_the_labels_of_the_original(cadec, folder, entities):
    documents, problems = read(cadec / folder)
    assert ([one.id for one in documents], found(documents), problems) == (["A.1", "A.2"], entities, [])
    assert all("concepts" in meta for meta in metas(documents))
    assert found(read(cadec, annotation_folder=folder)[0]) == entities


def test_without_the_original_a_code_is_still_no_label(cadec):
    shutil.rmtree(cadec / "original")
    documents, problems = read(cadec / "meddra")
    assert (found(documents), metas(documents)) == ([("ENTITY", "joint pain")], [{"concepts": ["10000001"]}])
    assert [problem.kind for problem in problems] == ["no label"]


@pytest.mark.parametrize(
    ("line", "codes", "name"),
    [
        ("TT1\t1000001/1000002 9 16\taspirin", "12", None),
        ("TT1\t1000001 + 1000002 9 16\taspirin", "12", None),
        ("TT1\t1000001 | One | + 1000002|Two| 9 16\taspirin", "12", "One"),
        ("TT1\t1000001 | One or other | or 1000002 | Two |9 16\taspirin", "12", "One or other"),
        ("TT1\t1000001|Type 2 9 16\taspirin", "1", "Type 2"),
        ("TT1\t1000001 One + more 100000 units 1 2 ||  9 16 \taspirin", "1", "One + more 100000 units 1 2"),
        ("TT1    1000001 | One | 9 16    aspirin", "1", "One"),
        ("TT1    1000001|Type 2 9 16    aspirin", "1", "Type 2"),
        ("TT1 1000001 9 16", "1", None),
        ("TT1\t1000001 + CONCEPT_LESS 9 16\taspirin", "1", None),
        ("TT1\t1000001 | Ménière | 9 16\taspirin", "1", "Ménière"),
        ("TT1\t1000001 9 16\taspirin\nTT1\t1000002 | Two | 9 16\taspirin", "12", None),
        ("TT2\t1000001 9 16\taspirin", "1", None),
        ("TT1\t1000001 9 15\taspiri", "1", None),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_irregular_lines(cadec, line, codes, name, encoding):
    documents, problems = read(write(cadec, {"sct/A.1.ann": line.encode(encoding)}))
    (meta,) = metas(documents)
    assert (found(documents), problems) == ([DRUG], [])
    assert (meta["concepts"], meta.get("concept_name")) == ([f"100000{digit}" for digit in codes], name)


def test_a_code_for_no_entity_is_reported_and_a_line_without_one_refused(cadec):
    documents, problems = read(write(cadec, {"sct/A.1.ann": "TT1\t1000001 0 3\tShe\n"}))
    assert (found(documents), [problem.kind for problem in problems]) == ([], ["code left out"])
    with pytest.raises(DataError, match=r"A\.1\.ann, line 2: .* is not a line of codes"):
        read(write(cadec, {"sct/A.1.ann": "TT1\t1000001 9 16\taspirin\nTT2\tAche 26 31\tjoint\n"}))
