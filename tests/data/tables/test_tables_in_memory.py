"""Datasets and data frames in place of paths and documents."""

import pyarrow as pa
import pytest

import nerkit
from nerkit.errors import NerkitError
from nerkit.runs.given import GivenDocuments
from tests.cli import output_of
from tests.samples import found, read, write

NAMES = ["O", "B-ADR", "I-ADR"]
TOKENS = [["A", "dry", "mouth"], ["No", "rash"]]
NUMBERS = [[0, 1, 2], [0, 1]]
TAGS = [[NAMES[number] for number in row] for row in NUMBERS]
EXPECTED = [("ADR", "dry mouth"), ("ADR", "rash")]
TEXTS = ["A dry mouth", None, "No rash"]


@pytest.fixture
def pandas():
    return pytest.importorskip("pandas")


@pytest.fixture
def datasets(monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    return pytest.importorskip("datasets")


@pytest.fixture
def dataset(datasets):
    tags = datasets.List(datasets.ClassLabel(names=NAMES))
    features = datasets.Features(tokens=datasets.List(datasets.Value("string")), ner_tags=tags)
    return datasets.Dataset.from_dict({"tokens": TOKENS, "ner_tags": NUMBERS}, features)


@pytest.fixture(scope="module")
def predictor(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terms")
    terms = write(folder, {"terms.csv": "term,label\ndry mouth,ADR\nrash,ADR\n"})
    output_of("terms", terms, "--output", folder / "model")
    return nerkit.load(folder / "model")


def test_a_dataset_stands_wherever_documents_do(dataset, predictor, tmp_path):
    assert found(nerkit.read(dataset)) == EXPECTED
    assert nerkit.write(dataset, tmp_path / "a.jsonl") == 2
    assert found(nerkit.read(tmp_path / "a.jsonl")) == EXPECTED
    assert nerkit.score(dataset, list(predictor.pipe(dataset)))["f1"] == 1
    assert nerkit.score(tmp_path / "a.jsonl", dataset)["f1"] == 1
    assert nerkit.evaluate(predictor, dataset)["f1"] == 1

    given = GivenDocuments(tmp_path)
    variables = given.take_from({"train": [{"path": dataset, "weight": 2}], "rename": {"a": "b"}})
    assert found(nerkit.read(given.file_of(variables["train"][0]["path"]))) == EXPECTED
    assert variables["rename"] == {"a": "b"}


def test_a_dataset_is_read_as_it_was_selected_formatted_or_streamed(dataset):
    assert found(nerkit.read(dataset.select([1, 0]).with_format("numpy"))) == EXPECTED[::-1]
    assert found(nerkit.read(dataset.to_iterable_dataset(), rename={"ADR": "X"}))[0] == ("X", "dry mouth")
    assert nerkit.read(dataset.select([])) == []


def test_the_files_that_datasets_writes_are_read(datasets, dataset, tmp_path):
    dataset.save_to_disk(tmp_path / "saved")
    dataset.to_parquet(tmp_path / "a.parquet")
    dataset.to_csv(tmp_path / "a.csv")
    for path, options in {"saved": {}, "a.parquet": {}, "a.csv": {"tag_names": NAMES}}.items():
        documents, problems = read(tmp_path / path, **options)
        assert (found(documents), problems) == (EXPECTED, [])

    splits = datasets.DatasetDict(train=dataset, test=dataset)
    splits.save_to_disk(tmp_path / "splits")
    for source in (splits, tmp_path / "splits"):
        with pytest.raises(NerkitError, match="must not be mixed"):
            nerkit.read(source)


def test_a_frame_may_hold_lists_or_arrays(pandas, dataset):
    assert found(nerkit.read(pandas.DataFrame({"tokens": TOKENS, "ner_tags": TAGS}))) == EXPECTED
    with pytest.raises(NerkitError, match="tag_names"):
        nerkit.read(dataset.to_pandas())
    assert found(nerkit.read(dataset.to_pandas(), tag_names=NAMES)) == EXPECTED


def test_pipe_gives_a_document_for_each_row_of_a_frame(pandas, predictor):
    columns = {"id": [7, 8, 9], "body": TEXTS, "dose": [1, "two", None], "day": ["2024-03-01", None, None]}
    frame = pandas.DataFrame(columns).astype({"day": "datetime64[ns]"}).set_index("id")
    documents = list(predictor.pipe(frame))
    assert [(d.id, d.text) for d in documents] == [("7", TEXTS[0]), ("8", ""), ("9", TEXTS[2])]
    assert [documents[0].meta, documents[2].meta] == [
        {"dose": 1, "day": "2024-03-01T00:00:00"},
        {"dose": None, "day": None},
    ]
    assert found(documents) == EXPECTED
    for tagged in (predictor.pipe(frame["body"]), nerkit.read(frame["body"])):
        assert [document.text for document in tagged] == [TEXTS[0], "", TEXTS[2]]


@pytest.mark.parametrize(
    "table", [{"text": TEXTS}, [{"text": text} for text in TEXTS], pa.table({"text": TEXTS})]
)
def test_pipe_takes_other_tables(predictor, table):
    documents = list(predictor.pipe(table))
    assert (len(documents), found(documents)) == (3, EXPECTED)


def test_what_is_no_table_of_texts_is_refused_with_the_cause(predictor):
    with pytest.raises(NerkitError, match=r"give its values\(\)"):
        list(predictor.pipe({"first": "A rash"}))
    undecided = {"question": ["Is it safe for me?"], "answer": ["It may give you a rash."]}
    with pytest.raises(NerkitError, match=r"text_column='answer'.*nerkit\.read\(table"):
        list(predictor.pipe(undecided))
    assert found(predictor.pipe(nerkit.read(undecided, text_column="answer"))) == EXPECTED[1:]
    with pytest.raises(NerkitError, match="no option 'text_colum'"):
        nerkit.read(undecided, text_colum="answer")
