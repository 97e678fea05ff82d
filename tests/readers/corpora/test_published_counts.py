"""Counts on the real corpora. They run where $NERKIT_DATA already holds them, and never download."""

from collections import Counter

import pytest

from nerkit.data import data_dir
from nerkit.data.readers.opening import Reading
from nerkit.runs.fingerprints import fingerprint
from tests.samples import read

SPLITS = ("train", "validation", "test")


def present(path):
    if not (data_dir() / path).exists():
        pytest.skip(f"needs {path} in $NERKIT_DATA")
    return data_dir() / path


def entities(documents):
    return [entity for document in documents for entity in document.entities]


def attribute_counts(documents):
    return Counter(name for entity in entities(documents) for name in entity.meta.get("attributes", ()))


@pytest.mark.parametrize(
    ("corpus", "files", "sentences", "expected"),
    [
        ("genia", "GENIAtest.pos", [15_022, 1_669, 1_855], [47_006, 4_461, 5_596]),
        ("wnut17", "emerging.test.annotated", [3_394, 1_009, 1_287], [1_975, 836, 1_079]),
        ("ncbi_disease", "test.tsv", [5_432, 923, 940], [5_145, 787, 960]),
    ],
)
def test_tokenized_corpora(corpus, files, sentences, expected):
    present(f"{corpus}/{files}")
    splits = [read(split, corpus)[0] for split in SPLITS]
    assert [sum(len(document.sentences) for document in split) for split in splits] == sentences
    assert [len(entities(split)) for split in splits] == expected
    assert not any(entity.discontinuous for split in splits for entity in entities(split))


def test_genia_with_coordination_resolved():
    present("genia/GENIAtest.pos")
    found = entities(read("test", "genia", resolve_coordination=True)[0])
    assert (len(found), sum(entity.discontinuous for entity in found)) == (5_686, 103)


def test_fda_adr():
    present("fda_adr/Brat")
    splits = [read(split, "fda_adr")[0] for split in SPLITS]
    assert list(map(len, splits)) == [170, 22, 47]
    assert [len(entities(split)) for split in splits] == [11_365, 1_466, 2_764]
    assert sum(entity.discontinuous for split in splits for entity in entities(split)) == 1_064
    assert list(map(attribute_counts, splits)) == [
        {"negated": 99, "hypothetical": 1_200},
        {"negated": 23, "hypothetical": 138},
        {"negated": 38, "hypothetical": 211},
    ]
    linked_counts = [sum(bool(entity.meta.get("concepts")) for entity in entities(split)) for split in splits]
    assert linked_counts == [9_912, 1_239, 2_444]
    assert fingerprint(splits[0]).startswith("3d8e4cb138e9")  # Stored runs are recovered by it.


def test_more_validation_for_fda_adr_comes_from_training_alone():
    present("fda_adr/Brat")
    reading = Reading("fda_adr", {"more_validation": True})
    train, validation, test = (list(reading.read(split)) for split in SPLITS)
    assert [len(train), len(validation)] == [123, 69]
    assert sum(entity.discontinuous for entity in entities(validation)) == 263
    assert test == read("test", "fda_adr")[0]


def test_chia():
    present("chia/chia_without_scope.zip")
    splits, problems = zip(*(read(split, "chia") for split in SPLITS), strict=True)
    assert list(map(len, splits)) == [1_200, 400, 400]
    assert [len(entities(split)) for split in splits] == [25_008, 8_180, 7_759]
    assert [sum(entity.discontinuous for entity in entities(split)) for split in splits] == [1_051, 367, 353]
    assert list(map(attribute_counts, splits)) == [{"negated": 496}, {"negated": 188}, {"negated": 158}]
    assert fingerprint(splits[0]).startswith("b9cf188c5f07")  # Stored runs are recovered by it.
    assert "corpus differs" not in {problem.kind for reported in problems for problem in reported}


@pytest.mark.parametrize(
    ("ontology", "expected", "discontinuous"),
    [("CL", [3_462, 581, 1_749], [209, 35, 175]), ("UBERON", [10_771, 1_498, 6_551], [200, 35, 118])],
)
def test_craft(ontology, expected, discontinuous):
    for name in ("craft.zip", "CL.obo.zip", "UBERON.obo.zip"):
        present(f"craft/{name}")
    splits, problems = zip(*(read(split, "craft", ontology=ontology) for split in SPLITS), strict=True)
    assert list(map(len, splits)) == [60, 7, 30] and not any(problems)
    assert [len(entities(split)) for split in splits] == expected
    assert [sum(entity.discontinuous for entity in entities(split)) for split in splits] == discontinuous
    for entity in entities(splits[0]):
        assert entity.label == entity.meta["concepts"][0].partition(":")[0] == ontology
        assert entity.meta["concept_name"]


def test_cadec():
    present("cadec/original")
    present("cadec/split/test.id")
    splits = [read(split, "cadec")[0] for split in SPLITS]
    assert [len(entities(split)) for split in splits] == [4_430, 898, 990]


def test_the_cadec_split_has_its_sizes(tmp_path):
    (tmp_path / "split").mkdir()
    for listing in present("cadec/split").glob("*.id"):
        (tmp_path / "split" / listing.name).write_bytes(listing.read_bytes())
        for folder, suffix in (("text", "txt"), ("original", "ann")):
            (tmp_path / folder).mkdir(exist_ok=True)
            for id in listing.read_text().split():
                (tmp_path / folder / f"{id}.{suffix}").touch()
    assert [len(read(split, "cadec", folder=str(tmp_path))[0]) for split in SPLITS] == [875, 187, 188]


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("samples/genia.test.layered.iob2", 5_474),
        ("samples/genia.test.statnlp", 5_596),
        ("samples/genia.test.w2ner.json", 5_506),
        ("samples/genia.test.spert.json", 5_506),
        ("ncbi_disease/NCBIdevelopset_corpus.txt", 787),
    ],
)
def test_published_copies(path, count):
    assert len(entities(read(present(path))[0])) == count


def test_the_pubtator_and_bioc_copies_of_bc5cdr_agree():
    pubtator, bioc = (
        {
            (d.id, e.label, e.fragments, e.text, *e.meta.get("concepts", ()))
            for d in documents
            for e in d.entities
        }
        for documents, _ in (
            read(present(f"samples/CDR_DevelopmentSet.{end}")) for end in ("PubTator.txt", "BioC.xml")
        )
    )
    assert pubtator == bioc and len(bioc) == 9_591
