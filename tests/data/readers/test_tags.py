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
    "labels",
    [
        "e-mail person",
        "E-MAIL PERSON",
        "vitamin_b drug",
        "X Y",
        "X",
        "PAD CAD",
        "Vitamin_B Omega_S Food",
        "Vitamin_B Vitamin_E Vitamin_D",
        "Zone_B Type_I",
        "B_cell Gene",
    ],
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


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.jsonl"])
@pytest.mark.parametrize(
    "tags",
    [
        "O O B-org I-org I-org|B-loc O B-loc O",
        "O O B-org I-org B-loc|I-org O B-loc O",
        "O O B-org I-org L-org|U-loc O U-loc O",
        "O O B-org I-org I-org;B-loc O B-loc O",
        "O|O O|O O|B-org O|I-org B-loc|I-org O|O B-loc|O O|O",
    ],
)
def test_several_tags_in_a_cell_are_nested_entities(tmp_path, name, tags):
    documents, problems = read(write(tmp_path, {name: LAYOUTS[name](tags.split())}))
    assert (found(documents), problems) == ([("org", "Port of Ardo"), ("loc", "Ardo"), ("loc", "Lund")], [])


@pytest.mark.parametrize(
    ("tags", "spans"),
    [
        ("B-a|B-a I-a|I-a I-a", [("a", 0, 2), ("a", 0, 3)]),
        ("B-a|O I-a|B-a O|I-a", [("a", 0, 2), ("a", 1, 3)]),
        ("B-a|B-b I-b B-a|I-b", [("a", 0, 1), ("a", 2, 3), ("b", 0, 3)]),
        ("B-gene|protein I-gene|protein", [("gene|protein", 0, 2)]),
    ],
)
def test_stacked_tags_go_on_with_the_right_entity(tags, spans):
    assert sorted(TagScheme.of(tags.split()).spans(tags.split())) == spans
