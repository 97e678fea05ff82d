import pytest

from nerkit.data import DataError
from tests.samples import FIRST, found, json_lines, read, write

DRUG = [{"label": "Drug", "start": 9, "end": 16}]
PERSON = [{"label": "Person", "start": 0, "end": 3}]


def token_classification(spans, status="Validated"):
    return {"id": "r", "text": FIRST, "tokens": FIRST.split(), "annotation": spans, "prediction": PERSON} | {
        "status": status
    }


def nested(*answers, fields=None, **other_questions):
    questions = {"ner": answers, **other_questions}
    return {
        "id": "r",
        "fields": fields or {"post": FIRST},
        "responses": {key: [{"value": value} for value in values] for key, values in questions.items()},
        "suggestions": {"ner": {"value": PERSON, "score": None, "agent": "model"}},
        "status": "completed",
    }


def flattened(spans, status="submitted"):
    responses = {"ner.responses": [spans], "ner.responses.users": ["u"], "ner.responses.status": [status]}
    return {"id": "r", "post": FIRST, "ner.suggestion": PERSON, "ner.suggestion.agent": "model", **responses}


def feedback(spans, status="submitted"):
    columns = {key: [span[key] for span in spans] for key in ("start", "end", "label")}
    suggestion = {"ner-suggestion": None, "ner-suggestion-metadata": {}}
    return {"external_id": "r", "post": FIRST, "ner": [{"value": columns, "status": status}], **suggestion}


@pytest.fixture
def export(tmp_path):
    def read_export(*records, **options):
        path = write(tmp_path, {"a.jsonl": json_lines(*records)})
        documents, problems = read(path, "argilla" if options else None, **options)
        return documents, [problem.kind for problem in problems]

    return read_export


@pytest.mark.parametrize("record", [token_classification, nested, flattened, feedback])
def test_each_export_gives_the_annotators_spans_and_not_the_models(export, record):
    documents, problems = export(record([]), record(DRUG))
    assert (found(documents), problems) == ([("Drug", "aspirin")], [])
    assert (documents[0].id, documents[0].text, documents[0].entities) == ("r", FIRST, [])


@pytest.mark.parametrize(
    "record",
    [token_classification(DRUG, "Discarded"), flattened(DRUG, "discarded"), feedback(DRUG, "discarded")],
)
def test_a_discarded_record_is_left_out(export, record):
    assert export(record) == ([], ["record discarded"])


@pytest.mark.parametrize(
    "record", [token_classification(None, "Default"), nested(), flattened(DRUG, "draft")]
)
def test_a_record_without_a_submitted_response_is_unannotated(export, record):
    (document,), problems = export(record)
    assert (document.entities, problems) == (None, ["not annotated"])


def test_a_question_may_be_called_entities_and_flattened_metadata_is_kept(export):
    record = {key.replace("ner", "entities"): value for key, value in feedback(DRUG).items()}
    documents, _ = export(record | {"year": 2024})
    assert (found(documents), documents[0].meta) == ([("Drug", "aspirin")], {"year": 2024})


def test_annotators_who_differ_are_not_merged(export):
    documents, problems = export(nested(PERSON, DRUG, topics=[["health"]], rating=[3]))
    assert (found(documents), problems) == ([("Drug", "aspirin")], ["several annotators"])


def test_several_span_questions_or_texts_need_an_option(export):
    records = [nested(DRUG, people=[[]]), nested([], people=[PERSON])]
    with pytest.raises(DataError, match=r"line 2: .*--option question=ner or --option question=people"):
        export(*records)
    assert found(export(*records, question="people")[0]) == [("Person", "Zoë")]
    with pytest.raises(DataError, match="no question 'persons'"):
        export(*records, question="persons")
    record = nested(DRUG, fields={"title": "A day with a headache", "post": FIRST})
    with pytest.raises(DataError, match="--option field=title or --option field=post"):
        export(record)
    documents, _ = export(record, field="post")
    assert (found(documents), documents[0].meta) == (
        [("Drug", "aspirin")],
        {"title": "A day with a headache"},
    )


def test_spans_whose_lists_differ_in_length_are_refused_in_plain_words(export):
    record = feedback(DRUG)
    record["ner"][0]["value"]["end"].append(20)
    with pytest.raises(DataError, match="line 1: the lists in a response differ in length"):
        export(record)
