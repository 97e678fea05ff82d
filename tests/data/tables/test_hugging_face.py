"""Hugging Face datasets in files: lists of tokens and tags, and BigBio's schema."""

import json
import random
import shlex

import numpy as np
import pytest
from pyarrow import ipc

import nerkit
from nerkit.data.io.literals import parse_nested
from nerkit.data.readers.opening import Reading
from nerkit.errors import NerkitError
from tests.samples import found, json_lines, read, write
from tests.tables import as_arrow, as_csv, as_parquet, rows_as_workbook

NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
TOKENS = [["Mira", "O'Solen", "left", "."], ["In", "Oslo", ",", '"', "again"]]
NUMBERS = [[1, 2, 0, 0], [0, 3, 0, 0, 0]]
TAGS = [[NAMES[number] for number in row] for row in NUMBERS]
EXPECTED = [("PER", "Mira O'Solen"), ("LOC", "Oslo")]


def records(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def labels(names, spelling="List"):
    label = {"names": names, "_type": "ClassLabel"}
    return [label] if spelling == "bare" else {"feature": label, "_type": spelling}


NUMBERED = records(tokens=TOKENS, ner_tags=NUMBERS)
FEATURES = {"ner_tags": labels(NAMES)}


def entities(tmp_path, files, format=None, **options):
    documents, problems = read(write(tmp_path, files), format, **options)
    assert problems == []
    return found(documents)


@pytest.mark.parametrize("spelling", ["Sequence", "List", "LargeList", "bare"])
@pytest.mark.parametrize("format", [None, "huggingface"])
def test_numbered_tags_get_the_names_in_the_file(tmp_path, spelling, format):
    features = {"ner_tags": labels(NAMES, spelling)}
    assert entities(tmp_path, {"a.parquet": as_parquet(NUMBERED, features)}, format) == EXPECTED
    assert entities(tmp_path, {"a.arrow": as_arrow(NUMBERED, features)}, format) == EXPECTED
    assert entities(tmp_path, {"a.feather": as_arrow(NUMBERED, features, ipc.new_file)}, format) == EXPECTED


def test_names_that_are_given_go_before_those_in_the_file(tmp_path):
    files = {"a.parquet": as_parquet(NUMBERED, {"ner_tags": labels([f"LABEL_{n}" for n in range(4)])})}
    assert entities(tmp_path, files, tag_names=NAMES) == EXPECTED


@pytest.mark.parametrize(
    ("tokens", "tags"), [("words", "labels"), ("tokens", "tags"), ("Tokens", "BIO"), ("text", "ner")]
)
def test_the_columns_may_have_other_names(tmp_path, tokens, tags):
    numbered = records(**{tokens: TOKENS, tags: NUMBERS})
    assert entities(tmp_path, {"a.parquet": as_parquet(numbered, {tags: labels(NAMES)})}) == EXPECTED
    assert entities(tmp_path, {"a.jsonl": json_lines(*records(**{tokens: TOKENS, tags: TAGS}))}) == EXPECTED


def test_columns_with_unusual_names_are_named(tmp_path):
    files = {"a.parquet": as_parquet(records(mots=TOKENS, classes=TAGS))}
    with pytest.raises(NerkitError, match="--option token_column=NAME"):
        entities(tmp_path, files)
    assert entities(tmp_path, files, token_column="mots") == EXPECTED
    assert entities(tmp_path, files, text_column="mots") == EXPECTED
    assert entities(tmp_path, files, token_column="0", tag_columns="Classes") == EXPECTED


def test_a_header_in_capitals_keeps_its_ids_and_a_cell_that_is_no_list_is_an_error(tmp_path):
    rows = [["ID", "TOKENS", "NER_TAGS"], *([f"s{n}", TOKENS[n], TAGS[n]] for n in (0, 1))]
    assert [document.id for document in read(write(tmp_path, {"a.csv": as_csv(rows)}))[0]] == ["s0", "s1"]
    with pytest.raises(NerkitError, match="line 4: 'TOKENS' holds"):
        entities(tmp_path, {"a.csv": as_csv([*rows, ["s2", "see above", ["O", "O"]]])})


def test_of_several_columns_of_tags_those_of_entities_are_read(tmp_path):
    zeros = [[0] * len(row) for row in TOKENS]
    features = {"pos_tags": labels(["NN"]), "chunk_tags": labels(["B-NP"]), **FEATURES}
    rows = records(id=["a", "b"], tokens=TOKENS, pos_tags=zeros, chunk_tags=zeros, ner_tags=NUMBERS)
    documents, problems = read(write(tmp_path, {"a.parquet": as_parquet(rows, features)}))
    assert (found(documents), problems) == (EXPECTED, [])
    assert (documents[0].id, documents[0].pos, documents[0].meta) == ("a", ["NN"] * 4, {})


def test_a_nested_layer_is_read_and_an_alternative_is_offered(tmp_path):
    inner = [["O", "B-FAMILY", "O", "O"], ["O"] * 5]
    nested = {"a.parquet": as_parquet(records(tokens=TOKENS, ner_tags=TAGS, nested_ner_tags=inner))}
    assert entities(tmp_path, nested) == [EXPECTED[0], ("FAMILY", "O'Solen"), EXPECTED[1]]

    path = write(tmp_path, {"b.parquet": as_parquet(records(tokens=TOKENS, ner_tags=TAGS, fine_tags=inner))})
    documents, (problem,) = read(path)
    assert found(documents) == EXPECTED and "--option tag_columns=fine_tags" in problem.message

    undecided = {"c.parquet": as_parquet(records(tokens=TOKENS, coarse_tags=TAGS, fine_tags=inner))}
    with pytest.raises(NerkitError, match="tag_columns=coarse_tags or --option tag_columns=fine_tags"):
        entities(tmp_path, undecided)
    assert entities(tmp_path, undecided, tag_columns="fine_tags") == [("FAMILY", "O'Solen")]


@pytest.mark.parametrize("options", [{}, {"text_column": "text"}])
def test_a_text_beside_the_tokens_is_the_documents_text(tmp_path, options):
    texts = [" Mira  O'Solen left.", 'In Oslo, "again']
    path = write(tmp_path, {"a.parquet": as_parquet(records(text=texts, tokens=TOKENS, ner_tags=TAGS))})
    documents, problems = read(path, **options)
    assert [(document.text, document.meta) for document in documents] == [(text, {}) for text in texts]
    assert (found(documents), problems) == ([("PER", "Mira  O'Solen"), EXPECTED[1]], [])
    assert [document.text for document in Reading(purpose="tagging").read(path)] == texts


def test_a_text_that_the_tokens_do_not_spell_does_not_move_the_entities(tmp_path):
    rows = records(text=["Dr Mira O'Solen left."], tokens=TOKENS[:1], ner_tags=TAGS[:1])
    (document,), (problem,) = read(write(tmp_path, {"a.parquet": as_parquet(rows)}))
    assert (found([document]), document.meta) == (EXPECTED[:1], {"text": rows[0]["text"]})
    assert problem.kind == "tokens differ from the text"


def test_a_texts_hashtags_are_not_tags(tmp_path):
    rows = records(text=["Sore knee", "No news"], tags=[["knee", "pain"], []])
    documents, _ = read(write(tmp_path, {"a.parquet": as_parquet(rows)}))
    assert [(d.entities, d.meta) for d in documents] == [(None, {"tags": row["tags"]}) for row in rows]


def test_withheld_tags_leave_a_document_unannotated_and_an_unknown_number_is_an_error(tmp_path):
    rows = records(tokens=TOKENS, ner_tags=[[-1] * 4, [0, 9, 0, 0, 0]])
    path = write(tmp_path, {"a.parquet": as_parquet(rows, FEATURES)})
    assert [document.entities for document in nerkit.read(path, skip_broken=True)] == [None]
    with pytest.raises(NerkitError, match="row 2: the tag 9 in 'ner_tags' has no name"):
        read(path)


def test_annotations_of_tokens_that_are_not_understood_do_not_pass_as_other_columns(tmp_path):
    rows = records(tokens=TOKENS[:1], mentions=[[{"words": [0, 1], "kind": "PER"}]])
    with pytest.raises(NerkitError, match="'mentions' looks like annotations"):
        entities(tmp_path, {"a.parquet": as_parquet(rows)})


SPELLINGS = {
    "python": repr,
    "json": json.dumps,
    "numpy": lambda values: np.array2string(np.array(values), max_line_width=20),
    "numpy's repr": lambda values: repr([*np.array(values)]),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_lists_in_cells_are_read_in_each_spelling(tmp_path, spell, name):
    def saved(tags):
        rows = [["", "tokens", "ner_tags"], *([n, spell(TOKENS[n]), spell(tags[n])] for n in (0, 1))]
        content = as_csv(rows, "\t" if name == "a.tsv" else ",")
        return {name: rows_as_workbook(rows) if name == "a.xlsx" else content}

    assert entities(tmp_path, saved(TAGS)) == EXPECTED
    with pytest.raises(NerkitError, match="--option tag_names=LIST"):
        entities(tmp_path, saved(NUMBERS))
    assert entities(tmp_path, saved(NUMBERS), tag_names=NAMES) == EXPECTED


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_any_tokens_come_back_from_each_spelling(spell):
    rng = random.Random(0)
    pieces = [*"ab'\"\\[]{}(),: \né\u200b", "...", "nan", "array(", ", dtype=object"]
    for _ in range(200):
        tokens = ["".join(rng.choices(pieces, k=rng.randint(1, 4))) for _ in range(rng.randint(1, 6))]
        assert parse_nested(spell(tokens)) == tokens


def test_a_list_that_numpy_shortened_is_refused(tmp_path):
    rows = [["tokens", "ner_tags"], [repr(TOKENS[0]), repr(TAGS[0])]]
    rows.append([str(np.array(["word"] * 1001)), str(np.array(["O"] * 1001))])
    with pytest.raises(NerkitError, match=r"line 3: .*NumPy left out its middle"):
        entities(tmp_path, {"a.csv": as_csv(rows)})


@pytest.mark.parametrize("spell", [repr, " ".join, ",".join])
def test_a_sentence_may_stand_for_its_tokens(tmp_path, spell):
    rows = [["Sentence", "Tag"], *([" ".join(TOKENS[n]), spell(TAGS[n])] for n in (0, 1))]
    assert entities(tmp_path, {"a.csv": as_csv(rows)}) == EXPECTED


def test_a_text_without_spaces_may_have_a_tag_for_each_character(tmp_path):
    rows = records(text=["小林来了"], labels=[["B-PER", "I-PER", "O", "O"]])
    assert entities(tmp_path, {"a.parquet": as_parquet(rows)}) == [("PER", "小林")]


CARD = """---
dataset_info:
- config_name: other
  features:
  - name: ner_tags
    sequence:
      class_label:
        names: [O, B-X, I-X, B-Y]
- config_name: mine
  features:
  - name: ner_tags
    list:
      class_label:
        names:
          '0': O
          '1': B-PER
          '2': I-PER
          '3': B-LOC
---
# A dataset
"""


@pytest.mark.parametrize(
    "description",
    [
        {"README.md": CARD},
        {"README.md": CARD.replace("\n", "\r\n")},
        {"dataset_infos.json": json.dumps({"mine": {"features": FEATURES}})},
        {"mine/label.json": json.dumps({name: number for number, name in enumerate(NAMES)})},
    ],
)
def test_a_clone_names_the_tags_in_its_description(tmp_path, description):
    write(tmp_path, {"mine/train.json": json_lines(*NUMBERED), ".gitattributes": "*.json lfs", **description})
    documents, problems = read(tmp_path)
    assert (found(documents), problems) == (EXPECTED, [])


def test_a_clone_without_its_large_files_says_how_to_fetch_them(tmp_path):
    with pytest.raises(NerkitError, match="git lfs pull"):
        entities(tmp_path, {"a.parquet": "version https://git-lfs.github.com/spec/v1\nsize 12\n"})


def saved_dataset(folder):
    data = as_arrow(NUMBERED, FEATURES)
    files = {"data-00000-of-00001.arrow": data, "cache-0123456789abcdef.arrow": data}
    files |= {"state.json": '{"_split": null}', "dataset_info.json": "{}"}
    return {f"{folder}/{name}": content for name, content in files.items()}


LAYOUTS = {
    "saved": {"dataset_dict.json": '{"splits": []}', **saved_dataset("learn"), **saved_dataset("judge")},
    "clone": {
        "README.md": "# A dataset",
        "data/train-00000-of-00002.parquet": as_parquet(NUMBERED[:1], FEATURES),
        "data/train-00001-of-00002.parquet": as_parquet(NUMBERED[1:], FEATURES),
        "data/test-00000-of-00001.parquet": as_parquet(NUMBERED, FEATURES),
    },
    "json": dict.fromkeys(["train.jsonl", "dev.jsonl"], json_lines(*records(tokens=TOKENS, ner_tags=TAGS))),
}


@pytest.mark.parametrize("files", LAYOUTS.values(), ids=LAYOUTS)
def test_splits_are_not_mixed_and_the_advice_reads_each(tmp_path, files):
    write(tmp_path, files)
    with pytest.raises(NerkitError, match="must not be mixed") as refusal:
        read(tmp_path)
    first, _, second = shlex.split(str(refusal.value).partition("own path: ")[2].removesuffix("."))
    for path in (first, second):
        documents, problems = read(path)
        assert (found(documents), problems) == (EXPECTED, [])
    assert len(list(Reading(purpose="tagging").read(tmp_path))) == 4


def kb_entity(label, texts, offsets, *ids):
    links = [{"db_name": "MESH", "db_id": id} for id in ids]
    return {"id": "e", "type": label, "text": texts, "offsets": offsets, "normalized": links}


KB = {
    "id": "1",
    "document_id": "880",
    "passages": [
        {"id": "2", "type": "title", "text": ["On aspirin"], "offsets": [[0, 10]]},
        {"id": "3", "type": "abstract", "text": ["Hip and knee pain."], "offsets": [[12, 30]]},
    ],
    "entities": [
        kb_entity("Drug", ["aspirin"], [[3, 10]], "D1", "-1"),
        kb_entity("Drug", ["aspirin"], [[3, 10]], "CHEBI:2"),
        kb_entity("ADR", ["Hip", "pain"], [[12, 15], [25, 29]]),
    ],
    "relations": [],
}


@pytest.mark.parametrize("format", [None, "bigbio"])
@pytest.mark.parametrize(
    "files",
    [
        {"a.jsonl": json_lines(KB)},
        {"a.parquet": as_parquet([KB])},
        {"a.arrow": as_arrow([KB])},
        {"a.csv": as_csv([KB, KB.values()])},
    ],
    ids=lambda files: next(iter(files)),
)
def test_bigbio_keeps_its_passages_fragments_and_concepts(tmp_path, files, format):
    (document,), problems = read(write(tmp_path, files), format)
    assert (document.id, document.meta, problems) == ("1", {"document_id": "880"}, [])
    assert document.text == "On aspirin\n Hip and knee pain."
    assert [(entity.text, entity.fragments, entity.meta) for entity in document.entities] == [
        ("aspirin", ((3, 10),), {"concepts": ["MESH:D1", "CHEBI:2"]}),
        ("Hip pain", ((12, 15), (25, 29)), {}),
    ]


def test_bigbios_entities_show_whether_a_space_divides_the_passages(tmp_path):
    passages = [{"text": ["On aspirin"], "offsets": [[0, 10]]}, {"text": ["Hip pain"], "offsets": [[10, 18]]}]
    record = {"passages": passages, "entities": [kb_entity("ADR", ["pain"], [[15, 19]])]}
    (document,), problems = read(write(tmp_path, {"a.jsonl": json_lines(record)}))
    assert (document.text, found([document]), problems) == ("On aspirin Hip pain", [("ADR", "pain")], [])
