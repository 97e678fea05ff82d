"""The Cell Ontology and Uberon find their names in CRAFT's test articles."""

import os
import zipfile
from pathlib import Path

import pytest

import nerkit
from nerkit.data.readers.opening import Reading
from tests.cli import output_of

CRAFT = Path(os.environ.get("NERKIT_DATA", "absent"), "craft")


def mentions(documents):
    return {
        (document.id, entity.fragments): entity.meta["concepts"]
        for document in documents
        for entity in document.entities
    }


@pytest.mark.parametrize(("ontology", "precision", "recall"), [("CL", 0.25, 0.12), ("UBERON", 0.7, 0.38)])
def test_an_ontology_finds_its_names(tmp_path, ontology, precision, recall):
    if not (CRAFT / "craft.zip").is_file():
        pytest.skip("needs craft/ in $NERKIT_DATA")
    with zipfile.ZipFile(CRAFT / "craft.zip") as archive:
        archive.extractall(tmp_path)
    ids = (tmp_path / "articles/ids/craft-ids-test.txt").read_text().split()
    reading = Reading("knowtator", {"texts": str(tmp_path / "articles/txt"), "label_from": "prefix"})
    annotated = reading.read(tmp_path / "concept-annotation" / ontology / ontology / "knowtator")
    articles = [document for document in annotated if document.id in ids]
    assert len(articles) == 30

    output_of("terms", CRAFT / f"{ontology}.obo.zip", "--output", tmp_path / "model")
    gold, found = mentions(articles), mentions(nerkit.load(tmp_path / "model").pipe(articles))
    # A match is right if it has the span and the concept.
    right = sum(not set(ids).isdisjoint(found.get(place, ())) for place, ids in gold.items())
    assert right / len(found) > precision
    assert right / len(gold) > recall
