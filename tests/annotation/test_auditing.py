from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerkit.annotation.auditing.consistency import find_inconsistencies, strength
from nerkit.annotation.auditing.disagreements import find_disagreements
from nerkit.annotation.auditing.findings import rank
from nerkit.data.document import Coverage, Document
from tests.documents import annotated, document_pairs

TEXT = "took aspirin for joint pain"
DRUG, PAIN = ("Drug", "aspirin"), ("ADR", "joint pain")
USUAL = [annotated(TEXT, DRUG, PAIN)] * 9


def summary(findings):
    return [
        (one.position, one.kind, *(e and (e.label, e.text) for e in (one.marked, one.suggested)))
        for one in rank(findings)
    ]


def found(*documents):
    return summary(find_inconsistencies(documents))


@pytest.mark.parametrize(
    ("entities", "expected"),
    [
        ([("Food", "aspirin"), PAIN], ("wrong label", ("Food", "aspirin"), DRUG)),
        ([DRUG, ("ADR", "pain")], ("wrong boundary", ("ADR", "pain"), PAIN)),
        ([DRUG, ("ADR", "for joint pain")], ("wrong boundary", ("ADR", "for joint pain"), PAIN)),
        ([DRUG, ("ADR", "for joint")], ("wrong boundary", ("ADR", "for joint"), PAIN)),
        ([PAIN], ("missing", None, DRUG)),
        ([DRUG, PAIN, ("Drug", "took")], ("spurious", ("Drug", "took"), None)),
    ],
)
def test_the_odd_one_out_is_the_only_finding(entities, expected):
    assert found(annotated(TEXT, *entities), *USUAL) == [(0, *expected)]


def test_evidence_must_be_lopsided_and_plentiful():
    # The lower ends of Wilson's 90% intervals.
    counts = [(1, 1), (3, 1), (30, 10), (30, 1)]
    assert [round(strength(*pair), 2) for pair in counts] == [0.12, 0.36, 0.62, 0.87]
    documents = [annotated("rash"), annotated("rash", ("ADR", "rash")), annotated(TEXT, PAIN), *USUAL]
    first, second = rank(find_inconsistencies(documents))
    assert (first.position, first.score, second.position) == (2, strength(9, 1), 0)
    assert first.reasons == ("“aspirin” is marked as Drug 9 times, and left unmarked once.",)


def test_strings_are_whole_words_in_any_case_but_acronyms_are_apart():
    assert found(annotated("Joint\n pain, aspirins"), *USUAL) == [
        (0, "missing", None, ("ADR", "Joint\n pain"))
    ]
    assert found(annotated("all of it"), *[annotated("has ALL", ("Disease", "ALL"))] * 3) == []


def test_part_of_a_word_is_not_compared_with_the_word():
    assert found(annotated("stage Tis", ("Value", "is")), *[annotated("it is")] * 3) == []


def test_nesting_and_double_labels_are_conventions():
    alone = [annotated("pain", ("ADR", "pain"))] * 20
    assert found(*USUAL, *alone) == []
    assert found(*[annotated("aspirin", DRUG, ("Cause", "aspirin"))] * 3) == []
    nested = [annotated(TEXT, DRUG, PAIN, ("Part", "joint"))] * 3
    assert found(USUAL[0], *nested) == [(0, "missing", None, ("Part", "joint"))]
    assert found(annotated(TEXT, DRUG), *USUAL, *alone) == [(0, "missing", None, PAIN)]


def test_a_discontinuous_entity_is_compared_with_others():
    text = "joint and muscle pain"
    usual = [annotated(text, ("ADR", "joint", "pain"))] * 3
    assert found(annotated(text, ("Drug", "joint", "pain")), *usual) == [
        (0, "wrong label", ("Drug", "joint pain"), PAIN)
    ]


@pytest.mark.parametrize("coverage", [Coverage(labels=["ADR"]), Coverage(stretches=[(13, 27)])])
def test_what_nobody_annotated_is_neither_a_finding_nor_evidence(coverage):
    partial = annotated(TEXT, PAIN, annotated_only=coverage)
    assert found(partial, *USUAL) == found(*[partial] * 9, USUAL[0]) == found(Document(TEXT), *USUAL) == []
    assert found(replace(partial, entities=[]), *USUAL) == [(0, "missing", None, PAIN)]
    assert find_disagreements([partial], {0: annotated(TEXT, (*DRUG, 0.9), (*PAIN, 0.9))}) == []


def test_a_model_disagrees_in_four_ways():
    answers = [
        [("Food", "aspirin", 0.9), (*DRUG, 0.1), (*PAIN, 0.9)],
        [(*DRUG, 0.9), ("ADR", "pain", 0.7)],
        [(*DRUG, 0.9), (*PAIN, 0.9), ("Drug", "took", 0.95), ("Drug", "for", 0.4)],
        [(*DRUG, 0.2), (*PAIN, 0.9)],
    ]
    findings = find_disagreements(USUAL, {n: annotated(TEXT, *own) for n, own in enumerate(answers)})
    assert summary(findings) == [
        (2, "missing", None, ("Drug", "took")),
        (0, "wrong label", DRUG, ("Food", "aspirin")),
        (1, "wrong boundary", PAIN, ("ADR", "pain")),
        (3, "spurious", DRUG, None),
    ]
    # The models find half of the drugs.
    assert [one.score for one in rank(findings)] == pytest.approx([0.95, 0.9 * 0.9, 0.7, 0.5 * 0.5 * 0.8])
    assert find_disagreements(USUAL, {0: annotated(TEXT)}) == []


def test_both_kinds_of_evidence_make_one_finding():
    documents = [annotated(TEXT, ("Food", "aspirin"), PAIN), *USUAL]

    def merged(label, score):
        answer = annotated(TEXT, (label, "aspirin", score), (*PAIN, 0.9))
        (finding,) = rank(find_inconsistencies(documents) + find_disagreements(documents, {0: answer}))
        return finding.suggested.label, finding.score, len(finding.reasons)

    assert merged("Drug", 0.8) == ("Drug", pytest.approx(1 - 0.2 * (1 - strength(9, 1))), 2)
    assert merged("ADR", 0.95) == ("ADR", pytest.approx(0.95), 2)
    assert merged("ADR", 0.55) == ("Drug", pytest.approx(strength(9, 1)), 2)


@given(st.lists(document_pairs("abß \n."), max_size=4))
def test_findings_doubt_what_is_there_and_suggest_what_is_not(pairs):
    documents = [document for pair in pairs for document in pair]
    for finding in rank(find_inconsistencies(documents)):
        entities = documents[finding.position].entities
        assert finding.marked is None or finding.marked in entities
        assert finding.suggested not in entities and 0 < finding.score < 1
