import json

import pytest

from nerkit import Entity
from nerkit.data import DataError
from tests.samples import found, read, write

TEXT = "No rash today."


def link(**fields):
    flags = dict.fromkeys(["correct", "deleted", "alternative", "killed", "manually_created"], False)
    return {"cui": "C1", "value": "rash", "start": 3, "end": 7, "validated": True} | flags | fields


def project(*annotations, name="first", text=TEXT):
    return {"name": name, "cuis": "", "documents": [{"name": "n1", "text": text, "annotations": annotations}]}


def export(folder, *projects):
    return write(folder, {"export.json": json.dumps({"projects": projects})})


@pytest.mark.parametrize("verdict", ["correct", "alternative", "manually_created"])
def test_accepted_links_are_entities(tmp_path, verdict):
    (document,), _ = read(export(tmp_path, project(link(**{verdict: True}))), label="Finding")
    assert (document.id, document.meta, found([document])) == (
        "n1",
        {"project": "first"},
        [("Finding", "rash")],
    )
    assert document.entities[0].meta == {"concepts": ["C1"]}


@pytest.mark.parametrize("verdict", ["deleted", "killed", "irrelevant", None])
def test_rejected_links_are_known_to_be_no_entities(tmp_path, verdict):
    rejected = link(correct=True, **{verdict: True}) if verdict else link()
    (document,), _ = read(export(tmp_path, project(rejected)))
    assert (document.entities, document.annotated_only) == ([], None)


def test_a_suggestion_that_nobody_checked_is_neither_right_nor_wrong(tmp_path):
    (document,), problems = read(export(tmp_path, project(link(validated=False))))
    assert (document.entities, [problem.kind for problem in problems]) == ([], ["not validated"])
    assert [document.covers(Entity("X", (span,))) for span in [(0, 2), (3, 7), (8, 13)]] == [
        True,
        False,
        True,
    ]


@pytest.mark.parametrize("as_object", [False, True])
def test_validated_meta_annotations_are_attributes(tmp_path, as_object):
    tasks = [{"name": "Status", "value": "Other"}, {"name": "Time", "value": "Past", "validated": False}]
    meta_anns = {task["name"]: task for task in tasks} if as_object else tasks
    links = link(correct=True, meta_anns=meta_anns), link(correct=True, cui=22, comment="or this")
    (document,), _ = read(export(tmp_path, project(*links)))
    assert [entity.meta for entity in document.entities] == [
        {"concepts": ["C1", "22"], "attributes": {"Status": "Other"}, "notes": ["or this"]}
    ]


def test_projects_are_read_together_unless_they_share_a_text(tmp_path):
    assert len(read(export(tmp_path, project(), project(name="second", text="Other.")))[0]) == 2
    path = export(tmp_path, project(), project(link(correct=True), name="second"))
    with pytest.raises(DataError, match="--option project=first or --option project=second"):
        read(path)
    assert found(read(path, project="second")[0]) == [("ENTITY", "rash")]
    with pytest.raises(DataError, match="no project 'third'"):
        read(path, project="third")


def test_an_export_without_text_says_so(tmp_path):
    path = export(tmp_path, {"name": "first", "documents": [{"id": 1, "annotations": []}]})
    with pytest.raises(DataError, match="project 'first', document 1: it has no text"):
        read(path)
