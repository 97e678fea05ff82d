"""Tables whose entities have words and no offsets."""

import csv
import io
import json

import pyarrow as pa
import pytest
from pyarrow import parquet

from nerkit.data import DataError
from tests.samples import found, read, write

TEXT = "A rash on Monday, no rash on Friday. Then joint and muscle pain."
MONDAY, FRIDAY, JOINT_PAIN = ((2, 6),), ((21, 25),), ((42, 47), (59, 63))
CALM = "All is well so far."


@pytest.fixture
def reading(tmp_path):
    def documents_and_kinds(*rows, **options):
        stream = io.StringIO()
        csv.writer(stream).writerows(rows)
        documents, problems = read(write(tmp_path, {"a.csv": stream.getvalue()}), **options)
        return documents, [problem.kind for problem in problems]

    return documents_and_kinds


def places(documents):
    return [
        None if own.entities is None else [entity.fragments for entity in own.entities] for own in documents
    ]


@pytest.mark.parametrize("column", ["entities", "annotations"])
@pytest.mark.parametrize("spell", [json.dumps, repr])
def test_a_cell_of_quotes(reading, column, spell):
    entities = [
        {"label": "ADR", "text": "RASH"},
        {"label": "ADR", "start": 2, "end": 6},
        {"Label": "ADR", "fragments": ["joint", "pain"]},
    ]
    lost = [{"label": "ADR", "text": "fever"}]
    documents, kinds = reading(["text", column], [CALM, "[]"], [TEXT, spell(entities)], [CALM, spell(lost)])
    assert places(documents) == [[], [MONDAY, FRIDAY, JOINT_PAIN], None]
    assert kinds == ["quote not in the text", "no quote placed"]


def test_parquet_fills_in_null_offsets(tmp_path):
    entities = [{"label": "ADR", "text": "rash", "start": 21, "end": 25}, {"label": "ADR", "text": "rash"}]
    parquet.write_table(pa.table({"text": [TEXT], "entities": [entities]}), path := tmp_path / "a.parquet")
    documents, problems = read(path)
    assert (places(documents), problems) == ([[MONDAY, FRIDAY]], [])


def test_another_list_is_read_as_entities_only_once_it_is_named(reading):
    rows = ["text", "topics"], [TEXT, json.dumps([{"type": "ADR", "text": "muscle pain"}])]
    documents, kinds = reading(*rows)
    assert (places(documents), kinds) == ([None], ["spans that are not read as entities"])
    assert found(reading(*rows, entities_column="topics")[0]) == [("ADR", "muscle pain")]


def test_half_of_the_offsets_in_a_cell_is_an_error(reading):
    entities = [{"label": "ADR", "start": 2, "end": 6}, {"label": "ADR", "text": "rash", "start": 21}]
    with pytest.raises(DataError, match="line 2: 'entities' holds"):
        reading(["text", "entities"], [TEXT, json.dumps(entities)])


@pytest.mark.parametrize("names", [("text", "label", "mention"), ("sentence", "Entity type", "entity_text")])
def test_a_row_for_each_entity(reading, names):
    documents, kinds = reading(
        ["doc_id", *names, "context", "negated", "score"],
        ["a", TEXT, "ADR", '["joint", "pain"]', "", "", ""],
        ["b", CALM, "", "", "", "", ""],
        ["a", TEXT, "ADR", "Rash", "no rash", "yes", "0.5"],
        ["c", CALM, "ADR", "fever", "", "", ""],
    )
    assert (places(documents), kinds) == (
        [[FRIDAY, JOINT_PAIN], [], None],
        ["quote not in the text", "no quote placed"],
    )
    rash = documents[0].entities[0]
    assert (rash.score, rash.meta, documents[0].meta) == (0.5, {"attributes": {"negated": True}}, {})


def test_rows_with_and_without_offsets(reading):
    header = ["text", "label", "quote", "start", "end"]
    documents, kinds = reading(header, [TEXT, "ADR", "rash", "", ""], [TEXT, "ADR", "rash", 2, 6])
    assert (places(documents), kinds) == ([[MONDAY, FRIDAY]], [])
    with pytest.raises(DataError, match="line 3: '21' is not a start and an end"):
        reading(header, [TEXT, "ADR", "rash", 2, 6], [TEXT, "ADR", "rash", 21, ""])


@pytest.mark.parametrize("names", [("label", "entity"), ("category", "mention"), ("sort", "words")])
def test_other_columns_are_entities_only_once_they_are_named(reading, names):
    rows = ["text", *names], [TEXT, "ADR", "muscle pain"], [TEXT, "Day", "monday"]
    assert places(reading(*rows)[0]) == [None, None]
    documents, kinds = reading(*rows, label_column=names[0], quote_column=names[1])
    assert (found(documents), kinds) == ([("Day", "Monday"), ("ADR", "muscle pain")], [])


def test_mentions_that_are_not_words_of_the_text_are_an_ordinary_column(reading):
    documents, kinds = reading(["text", "label", "mention"], [TEXT, "sad", "@ida"], [CALM, "glad", "@bo"])
    assert (places(documents), documents[0].meta, kinds) == (
        [None, None],
        {"label": "sad", "mention": "@ida"},
        [],
    )


def test_only_the_texts_can_still_be_read(reading):
    rows = ["text", "label", "mention"], [TEXT, "ADR", "rash"]
    assert places(reading(*rows, entities_column="none")[0]) == [None]


def test_a_missing_label_is_an_error(reading):
    with pytest.raises(DataError, match="--option label_column=NAME"):
        reading(["text", "sort", "words"], [TEXT, "ADR", "rash"], quote_column="words")
    with pytest.raises(DataError, match="line 2: an entity has no label"):
        reading(["text", "label", "mention"], [TEXT, "", "rash"])
