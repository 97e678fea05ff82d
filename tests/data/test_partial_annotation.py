"""Documents that say which labels or stretches were annotated: in files, in training and in scores."""

import hashlib
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerkit
from nerkit import Coverage, Document, Entity
from nerkit.config.building import build
from nerkit.data.records import from_record, to_record
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.decision.decision import Decision
from nerkit.decision.fitting import Fitting, fit_decision
from nerkit.features.targets import Targets
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.runs.fingerprints import fingerprint
from nerkit.text.alignment import align
from nerkit.text.preprocessor import Preprocessor
from tests.cli import output_of, refusal_of, run
from tests.documents import annotated

TEXT = "Took aspirin for pain. Then rash and fever."
HALF = annotated(TEXT, ("Drug", "aspirin"), ("ADR", "rash"), annotated_only=Coverage(["Drug"], [(0, 22)]))


def test_json_lines_hold_it_and_other_records_do_not_change():
    record = json.loads(json.dumps(to_record(HALF)))
    assert record["annotated_only"] == {"labels": ["Drug"], "stretches": [[0, 22]]}
    assert from_record(record) == HALF
    nowhere = Document("a", [], annotated_only=Coverage([], []))
    assert from_record(to_record(nowhere)) == nowhere
    assert to_record(Document("a", [], annotated_only=Coverage())) == {"text": "a", "entities": []}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"annotated_only": {"label": ["A"]}}, "takes 'labels', 'stretches' and 'reviewed', and not 'label'"),
        ({"annotated_only": {"labels": "A"}}, "'labels'"),
        ({"annotated_only": {"stretches": [[0, 9]]}}, r"\[0, 9\] does not"),
        ({"annotated_only": {"stretches": [0, 1]}}, "pair of offsets"),
        ({"annotated_only": {"labels": ["A"]}, "entities": None}, "without 'entities'"),
    ],
)
def test_a_bad_record_is_refused(keys, message):
    with pytest.raises(nerkit.NerkitError, match=message):
        from_record({"text": "abc", "entities": [], **keys})


def test_only_a_partly_annotated_document_has_a_new_fingerprint():
    complete = replace(HALF, annotated_only=None)
    as_released = json.dumps([TEXT, [["Drug", [[5, 12]]], ["ADR", [[28, 32]]]], None, None, None])
    assert fingerprint([complete]) == hashlib.sha256(as_released.encode()).hexdigest()
    variants = [None, Coverage(["Drug"]), Coverage([]), Coverage(None, []), HALF.annotated_only]
    assert len({fingerprint([replace(HALF, annotated_only=own)]) for own in variants}) == len(variants)


def test_a_format_that_cannot_hold_it_refuses_unless_asked(tmp_path, caplog):
    nerkit.write([HALF], source := tmp_path / "half.jsonl")
    assert "partly annotated" in refusal_of("data", "convert", source, tmp_path / "out.conll")
    assert not (tmp_path / "out.conll").exists()
    assert run("data", "convert", source, tmp_path / "out.conll", "--drop").status == 0
    assert "1 partly annotated document(s) are written as if" in caplog.text
    assert json.loads(output_of("data", "check", source, "--json"))["partly_annotated"] == 1


def test_renaming_a_label_renames_what_was_annotated(tmp_path):
    nerkit.write([HALF, replace(HALF, entities=[])], tmp_path / "half.jsonl")
    documents = nerkit.read(tmp_path / "half.jsonl", rename={"Drug": "Medicine"})
    assert [document.annotated_only.labels for document in documents] == [("Medicine",)] * 2


@pytest.mark.parametrize(("kept", "covered"), [(["Drug"], ("Drug",)), (["Dose"], ())])
def test_a_label_that_is_left_out_is_unknown_and_not_absent(tmp_path, kept, covered):
    both = replace(HALF, annotated_only=Coverage(["ADR", "Drug"]))
    nerkit.write([both], tmp_path / "both.jsonl")
    nerkit.write(nerkit.read(tmp_path / "both.jsonl", labels=kept), tmp_path / "one.jsonl")
    assert nerkit.read(tmp_path / "one.jsonl")[0].annotated_only.labels == covered


_STRETCHES = st.lists(st.lists(st.integers(0, len(TEXT)), min_size=2, max_size=2, unique=True).map(sorted))


@given(st.none() | st.lists(st.sampled_from("ABC")), st.none() | _STRETCHES)
def test_training_and_scoring_agree_on_which_spans_are_negatives(labels, stretches):
    document = Document(TEXT, [], annotated_only=Coverage(labels, stretches))
    sentences = build(Preprocessor, {}).sentences(document)
    align(document, sentences)
    for sentence in [*sentences, sentences[1].part(1, 4)]:
        mask = Targets.of([sentence], ["A", "B"]).annotated
        mask = np.ones((len(sentence), 2), bool) if mask is None else mask[0]
        for start in range(len(sentence)):
            for end in range(start + 1, len(sentence) + 1):
                span = sentence.characters((start, end))
                expected = [document.covers(Entity(label, (span,))) for label in "AB"]
                assert mask[start:end].all(0).tolist() == expected


def test_a_prediction_that_nobody_checked_is_not_an_error(tmp_path):
    right = [("Drug", "aspirin"), ("ADR", "rash")]
    unchecked = [("ADR", "pain"), ("Drug", "fever"), ("Drug", "pain. Then"), ("Drug", "for", "and")]
    predicted = annotated(TEXT, *right, *unchecked, ("Drug", "Took"))
    scores = nerkit.score([HALF], [predicted])
    counts = [scores[key] for key in ("gold", "predicted", "correct", "unscored_predictions")]
    assert counts == [2, 3, 2, 4]
    complete = nerkit.score([replace(HALF, annotated_only=None)], [predicted])
    assert complete["predicted"] == 7 and "unscored_predictions" not in complete

    nerkit.write([HALF], tmp_path / "gold.jsonl")
    nerkit.write([predicted], tmp_path / "found.jsonl")
    output_of("report", tmp_path / "gold.jsonl", tmp_path / "found.jsonl", "--output", tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "Partly annotated documents: 1." in page and "66.7" in page and "28.6" not in page


def test_a_decision_is_fitted_to_the_annotated_part_alone():
    inside = [Candidate("Drug", ((5, 12),), 0.3), Candidate("Drug", ((0, 4),), 0.1)]
    outside = [Candidate("ADR", ((28, 32),), 0.05), *(Candidate(label, ((17, 21),), 0.6) for label in "XYZ")]

    def fitted(gold, found):
        candidates = [Candidates(found)] * 20
        decision = fit_decision(ThresholdSelector(), [gold] * 20, candidates, Fitting())
        return decision.to_json()

    assert fitted(HALF, inside + outside) == fitted(annotated(TEXT, ("Drug", "aspirin")), inside)
    assert fitted(HALF, inside + outside) != fitted(replace(HALF, annotated_only=None), inside + outside)


def test_a_prediction_covers_the_whole_document():
    assert Decision(ThresholdSelector())(HALF, Candidates([])).annotated_only is None


def test_only_the_entities_that_were_reviewed_are_known_to_be_right_or_wrong():
    confirmed, rejected = Entity("ADR", [(0, 4)]), Entity("ADR", [(9, 20)])
    coverage = Coverage(stretches=[], reviewed=[confirmed, rejected])
    document = Document("rash and muscle pain", [confirmed], annotated_only=coverage)
    assert document.covers(confirmed)
    assert document.covers(rejected)
    assert not document.covers(Entity("ADR", [(16, 20)]))
    assert not document.covers(Entity("Drug", [(9, 20)]))
    assert document.has_only_verdicts
