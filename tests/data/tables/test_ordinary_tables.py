"""Ordinary tables that look a little like something else, and must be read as what they are."""

import pytest

import nerkit
from nerkit.data.readers.opening import Reading
from nerkit.data.readers.tables.memory import documents_if_table
from nerkit.errors import NerkitError
from tests.samples import found, json_lines, read, write
from tests.tables import as_csv, as_parquet

POSTS = ["Zocor gave me cramps at night.", "My knee has hurt all week long."]
ADR = [("ADR", "cramps")]


def texts_of(documents):
    return [document.text for document in documents]


def to_be_tagged(path, **options):
    return texts_of(Reading(options=options, purpose="tagging").read(path))


def saved(tmp_path, rows, suffix="parquet"):
    savers = {
        "parquet": lambda: as_parquet(rows),
        "csv": lambda: as_csv([list(rows[0]), *(list(row.values()) for row in rows)]),
        "jsonl": lambda: json_lines(*rows),
    }
    return write(tmp_path, {f"a.{suffix}": savers[suffix]()})


@pytest.mark.parametrize(
    "rows",
    [
        [["via", "topic", "message"], ["text", "id", "Fine"], ["mail", "knee", POSTS[0]]],
        [["id", "kind", "story"], ["a", "comment", "Fine"], ["b", "post", POSTS[0]], ["c", "x", POSTS[1]]],
        [["kind", "tag", "story"], ["x", "y", POSTS[0]], ["note", "id", "Fine"], ["x", "y", POSTS[1]]],
        [["Reviews"], ["text"], [POSTS[0]]],
        [["Answer"], [POSTS[0]], ["just text"], ["notes"], [POSTS[1]]],
        [["", "0"], ["0", POSTS[0]], ["1", POSTS[1]]],
    ],
)
def test_the_first_row_stays_the_header(tmp_path, rows):
    documents, _ = read(write(tmp_path, {"a.csv": as_csv(rows)}))
    assert texts_of(documents) == [row[-1] for row in rows[1:]]


def test_one_word_above_texts_is_a_header_only_if_it_could_hardly_be_a_text(tmp_path):
    texts = "".join(f'"{post}"\n' for post in POSTS)
    assert [d.text for d in read(write(tmp_path, {"a.csv": f"Feedback\n{texts}"}))[0]] == POSTS
    with pytest.raises(NerkitError, match="--option header_row=0"):
        read(write(tmp_path, {"b.csv": f"Cramps\n{texts}"}))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_lemmas_and_keywords_are_columns_beside_the_text(tmp_path, suffix):
    rows = [{"text": post, "tokens": ["give", "cramp"], "tags": ["drugs", "pain"]} for post in POSTS]
    path = saved(tmp_path, rows, suffix)
    documents, problems = read(path)
    assert (texts_of(documents), documents[0].entities, problems) == (POSTS, None, [])
    assert to_be_tagged(path) == to_be_tagged(path, text_column="text") == POSTS


@pytest.mark.parametrize("suffix", ["parquet", "jsonl"])
def test_tagging_takes_the_text_and_needs_no_sound_tags(tmp_path, suffix):
    pieces = {"text": "Zocor hurts", "tokens": ["Zo", "##cor", "hurts"], "ner_tags": ["B-X", "I-X", "O"]}
    assert to_be_tagged(saved(tmp_path, [pieces], suffix)) == ["Zocor hurts"]
    too_few = {"tokens": ["Zocor", "hurts"], "ner_tags": ["B-X"]}
    assert to_be_tagged(saved(tmp_path, [too_few], suffix)) == ["Zocor hurts"]


def test_spans_that_may_be_anything_are_entities_only_when_named(tmp_path):
    path = saved(
        tmp_path, [{"text": POSTS[0], "styles": [{"offset": 14, "length": 6, "type": "italic"}]}] * 2
    )
    documents, (problem,) = read(path)
    assert (documents[1].entities, list(documents[1].meta)) == (None, ["styles"])
    assert "--option entities_column=styles" in problem.message
    assert found(read(path, entities_column="styles")[0]) == [("italic", "cramps")] * 2


@pytest.mark.parametrize(
    "cell",
    [
        [[0, 14, "O"], [14, 20, "ADR"], [20, 30, "O"]],
        [{"start": 14, "end": 20, "entity": "ADR", "value": "muscle spasm"}],
        {"id": ["T1"], "type": ["ADR"], "text": ["cramps"], "offsets": [[14, 20]]},
        {"ADR": {"start_char": [14], "end_char": [20]}, "Drug": {"start_char": [], "end_char": []}},
    ],
)
def test_other_shapes_of_spans(tmp_path, cell):
    assert found(read(saved(tmp_path, [{"text": POSTS[0], "entities": cell}], "csv"))[0]) == ADR


def test_our_own_label_o_comes_back(tmp_path):
    nerkit.write([nerkit.Document(POSTS[0], [nerkit.Entity("O", [(0, 5)])])], tmp_path / "a.csv")
    assert found(nerkit.read(tmp_path / "a.csv")) == [("O", "Zocor")]


def test_the_texts_can_be_read_without_their_broken_entities(tmp_path):
    spans = [{"type": "ADR", "text": "Cramps", "offsets": [0, 6]}]
    path = saved(tmp_path, [{"title": "Cramps", "abstract": POSTS[1], "entities": spans}])
    with pytest.raises(NerkitError, match=r"count the title.*_bigbio_kb.*--option entities_column=none"):
        read(path)
    assert [(d.text, d.entities) for d in read(path, entities_column="none")[0]] == [(POSTS[1], None)]
    assert to_be_tagged(path) == POSTS[1:]


def test_spans_are_read_beside_the_tags_of_word_pieces(tmp_path):
    row = {
        "source": POSTS[0],
        "mask": [{"label": "ADR", "start": 14, "end": 20}],
        "pieces": ["Zo", "##cor"],
        "piece_labels": ["O", "O"],
    }
    assert found(read(saved(tmp_path, [row]), text_column="source")[0]) == ADR


def test_texts_inside_passages_point_to_the_kb_schema(tmp_path):
    with pytest.raises(NerkitError, match=r"inside 'passages'.*_bigbio_kb"):
        read(saved(tmp_path, [{"passages": [{"type": "title", "text": POSTS[0]}]}]))


@pytest.mark.parametrize(
    "others",
    [
        {"start": 50, "end": 50 + len(POSTS[0]), "type": "note"},
        {"document": "a", "sentence": 4, "label": "x"},
    ],
)
def test_passages_and_sentences_are_not_entities(tmp_path, others):
    path = saved(tmp_path, [{"text": POSTS[0], **others}])
    assert texts_of(read(path)[0]) == to_be_tagged(path) == POSTS[:1]


def test_a_word_in_a_files_name_does_not_make_it_a_split(tmp_path):
    content = as_csv([["text", "entities"], [POSTS[0], [[14, 20, "ADR"]]]])
    write(tmp_path, dict.fromkeys(["stress_test.csv", "staff_training.csv"], content))
    assert found(read(tmp_path)[0]) == ADR * 2
    write(tmp_path, {"stress_train.csv": content})
    with pytest.raises(NerkitError, match="must not be mixed"):
        read(tmp_path)


@pytest.mark.parametrize(("column", "options"), [("text", {}), ("reply", {"text_column": "reply"})])
def test_a_text_may_look_like_a_list_of_numbers(tmp_path, column, options):
    texts = ["[7]", "[3, 4]", POSTS[0]]
    path = saved(tmp_path, [{"id": id, column: text} for id, text in enumerate(texts)], "csv")
    assert texts_of(read(path, **options)[0]) == to_be_tagged(path, **options) == texts


@pytest.mark.parametrize("table", [{"id": [4, 5]}, {"post_id": ["a4", "a5"]}, {"dose": [0.5, 2]}])
def test_a_lone_column_of_ids_or_numbers_is_not_the_text(table):
    with pytest.raises(NerkitError, match="which column holds the text"):
        list(documents_if_table(table, "tagging"))
