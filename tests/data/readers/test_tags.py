"""Every reader of tags gives the same entities for every spelling of them."""

import pytest

from nerkit.data import DataError, TagScheme
from tests.samples import found, json_lines, read, write

WORDS = ["We", "left", "Port", "of", "Ardo", "for", "Lund", "today"]
SPELLINGS = [
    "O O B-loc I-loc I-loc O B-loc O",
    "B-O I-O B-loc I-loc I-loc B-O B-loc B-O",
    "O O B-loc M-loc E-loc O S-loc O",
    "O O loc_B loc_I loc_I O loc_B O",
    "O O loc-b loc-i loc-i O loc-b O",
    "o o b-loc i-loc i-loc o b-loc o",
    "0 0 B-loc I-loc I-loc 0 B-loc 0",
    "O X B-loc X I-loc O B-loc [PAD]",
    "O O loc loc loc O loc O",
]
LAYOUTS = {
    "a.conll": lambda tags: "".join(map("{} {}\n".format, WORDS, tags)),
    "a.txt": lambda tags: "".join(map("{}\t{}\n".format, WORDS, tags)),
    "a.csv": lambda tags: "sentence,word,tag\n" + "".join(map("1,{},{}\n".format, WORDS, tags)),
    "a.jsonl": lambda tags: json_lines({"tokens": WORDS, "ner_tags": tags}),
}


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("tags", SPELLINGS)
def test_every_spelling_in_every_layout(tmp_path, name, tags):
    if name == "a.jsonl" and tags.startswith("0"):
        pytest.skip("in Hugging Face data, a digit is the number of a tag")
    documents, problems = read(write(tmp_path, {name: LAYOUTS[name](tags.split())}))
    assert (found(documents), problems) == ([("loc", "Port of Ardo"), ("loc", "Lund")], [])


@pytest.mark.parametrize(
    "labels", ["e-mail person", "E-MAIL PERSON", "vitamin_b drug", "X Y", "X", "PAD CAD"]
)
def test_bare_labels_that_look_like_tags_stay_whole(labels):
    tags = ["O", *labels.split()]
    assert [label for label, _, _ in TagScheme.of(tags).spans(tags)] == labels.split()


def test_a_tag_that_reads_both_ways_follows_the_others():
    assert TagScheme.of(["B-CELL-I", "B-GENE"]).read("B-CELL-I").label == "CELL-I"
    assert TagScheme.of(["B-CELL-I", "GENE-B"]).read("B-CELL-I").label == "B-CELL"


def test_numbered_tags_do_not_become_labels(tmp_path):
    with pytest.raises(DataError, match="the tags are numbers"):
        read(write(tmp_path, {"a.conll": "We 0\nleft 0\nPort 1\nArdo 2\n"}), tag_columns=[1])
