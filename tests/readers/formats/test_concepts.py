"""Gold concepts, in each format that has them."""

import json

import pytest

import nerkit
from nerkit import Document, Entity
from nerkit.data.mentions.concepts import concept_ids
from tests.samples import BOTH, found, read, write


def metas(documents):
    return [entity.meta for document in documents for entity in document.entities]


@pytest.mark.parametrize(
    ("field", "ids"),
    [
        (" D1", ["D1"]),
        ("D1|D2 | D1", ["D1", "D2"]),
        ("OMIM:1+OMIM:2|D3", ["OMIM:1", "OMIM:2", "D3"]),
        ("12;34,56", ["12", "34", "56"]),
        ("D1|-1", ["D1"]),
        *[(none, []) for none in ("-", "-1", "MESH:-1", "NIL", "CUI-less", "CONCEPT_LESS")],
        *[(whole, [whole]) for whole in ("Paris,_Texas", "C++", "c|SUB|G|12+1|A", "Nile")],
    ],
)
def test_the_ids_in_a_field(field, ids):
    assert concept_ids(field) == ids


def test_pubtator_tells_no_concept_from_no_link_and_joins_repeated_lines(tmp_path):
    lines = ["7|t|a b c", "7\t0\t1\ta\tX\t-1", "7\t2\t3\tb\tX", "7\t4\t5\tc\tX\tD1", "7\t4\t5\tc\tX\t D2+D3"]
    documents, _ = read(write(tmp_path, {"a.txt": "\n".join(lines)}))
    assert metas(documents) == [{"concepts": []}, {}, {"concepts": ["D1", "D2", "D3"]}]


def test_bioc_keeps_its_bookkeeping_out_of_the_attributes(tmp_path):
    infons = {"type": "X", "Identifier": "D1", "name": "Exanthema", "annotator": "mira", "severity": "mild"}
    annotation = {"infons": infons, "locations": [{"offset": 0, "length": 4}]}
    document = {"passages": [{"offset": 0, "text": "rash", "annotations": [annotation]}]}
    (meta,) = metas(read(write(tmp_path, {"a.json": json.dumps(document)}))[0])
    assert (meta["concepts"], meta["concept_name"]) == (["D1"], "Exanthema")
    assert (meta["attributes"], meta["infons"]["annotator"]) == ({"severity": "mild"}, "mira")


def test_share_has_disorders_without_a_concept_and_denied_ones(tmp_path):
    write(tmp_path, {"a.txt": BOTH, "a.pipe": "a.txt|26-31|CUI-less|no|null\na.txt|36-47|C1|yes|0-2\n"})
    assert metas(read(tmp_path)[0]) == [
        {"concepts": [], "slots": ["no", "null"]},
        {"concepts": ["C1"], "slots": ["yes", "0-2"], "attributes": {"negated": True}},
    ]


def test_brat_names_the_first_reference(tmp_path):
    lines = ["T1\tX 0 1\ta", "T2\tX 2 3\tb", "N1\tReference T1 DB:1\tOne", "N2\tReference T1 DB:2\tTwo"]
    write(tmp_path, {"a.txt": "a b", "a.ann": "\n".join([*lines, "N3\tReference T2 DB:NIL\tNothing"])})
    assert metas(read(tmp_path)[0]) == [
        {"concepts": ["DB:1", "DB:2"], "concept_name": "One"},
        {"concepts": []},
    ]


def test_ids_come_back_from_brat_as_they_were_written(tmp_path):
    meta = {"concepts": ["C0015230", "MESH:D005076", "007"]}
    nerkit.write([Document("rash", [Entity("X", ((0, 4),), meta=meta)])], tmp_path / "out", format="brat")
    assert metas(read(tmp_path / "out")[0]) == [meta]


def test_knowtator_gives_an_obo_address_as_the_ontology_spells_it(tmp_path):
    xml = (
        '<knowtator-project><document text-file="a.txt"><annotation><span start="0" end="3">rod</span>'
        '<class id="http://purl.obolibrary.org/obo/CL_0000604" label="rod cell"/></annotation>'
        "</document></knowtator-project>"
    )
    documents, _ = read(write(tmp_path, {"a.xml": xml, "a.txt": "rod"}), label_from="prefix")
    assert found(documents) == [("CL", "rod")]
    assert metas(documents) == [{"concepts": ["CL:0000604"], "concept_name": "rod cell"}]
