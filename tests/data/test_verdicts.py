"""Documents in which a reviewer has judged single entities: in files, under options, and as sentences."""

import json
import random
from dataclasses import replace

import pytest

import nerkit
from nerkit import Coverage, Document, Entity, TokenEntity
from nerkit.data.records import from_record
from nerkit.features.targets import Targets
from nerkit.runs.fingerprints import fingerprint
from nerkit.training.augmenters.mentions import MentionReplacement
from tests.cli import output_of, refusal_of
from tests.documents import annotated, reviewed
from tests.tiny import model_config, untrained

TEXT = "Took aspirin for severe pain. All was well. Then joint and muscle ache."
JUDGED = reviewed(TEXT, [("Drug", "aspirin")], [("ADR", "severe pain"), ("ADR", "joint", "ache")])


def verdicts(document):
    return [[(e.label, e.text) for e in own] for own in (document.entities, document.rejected)]


@pytest.mark.parametrize("suffix", ["jsonl", "json", "parquet"])
def test_they_are_written_and_read_back(tmp_path, suffix):
    nerkit.write([JUDGED], path := tmp_path / f"judged.{suffix}")
    [again] = nerkit.read(path)
    assert again.annotated_only == JUDGED.annotated_only and again.has_only_verdicts
    assert verdicts(again) == [[("Drug", "aspirin")], [("ADR", "severe pain"), ("ADR", "joint ache")]]
    counts = json.loads(output_of("data", "check", path, "--json"))
    assert (counts["confirmed"], counts["rejected"]) == (1, 2)
    assert "rejected by a reviewer" in output_of("data", "check", path)
    assert "partly annotated" in refusal_of("data", "convert", path, tmp_path / "out.csv")


def test_their_offsets_are_checked_joined_and_repaired_as_those_of_entities_are():
    in_two = [Entity("ADR", [(0, 6), (7, 11)])]
    assert not Document("severe pain", in_two, annotated_only=Coverage(None, [], in_two)).rejected
    with pytest.raises(ValueError, match="past the text"):
        Document("pain", [], annotated_only=Coverage(None, [], in_two))
    in_utf16 = {"label": "ADR", "start": 3, "end": 7, "text": "rash"}
    coverage = {"stretches": [], "reviewed": [in_utf16, {"label": "ADR", "start": 8, "end": 12}]}
    document = from_record({"text": "😀 rash itch", "entities": [in_utf16], "annotated_only": coverage})
    assert verdicts(document) == [[("ADR", "rash")], [("ADR", "itch")]]


def test_choosing_and_renaming_labels_changes_no_verdict():
    [only_reactions] = nerkit.read([JUDGED], labels=["ADR"], rename={"ADR": "Sign"})
    assert verdicts(only_reactions) == [[], [("Sign", "severe pain"), ("Sign", "joint ache")]]
    # What is no reaction may still be a drug, and so a thing.
    [merged] = nerkit.read([JUDGED], rename={"ADR": "Thing", "Drug": "Thing"})
    assert verdicts(merged) == [[("Thing", "aspirin")], []]
    [marked] = nerkit.mark([JUDGED], own_labels=True)
    assert verdicts(marked) == verdicts(JUDGED)


def test_a_rejection_changes_the_fingerprint():
    fewer = reviewed(TEXT, [("Drug", "aspirin")], [("ADR", "severe pain")])
    assert fingerprint([fewer]) != fingerprint([JUDGED])


def test_only_sentences_with_a_verdict_are_trained_on():
    _, (first, last) = untrained(model_config(), [JUDGED])
    assert first.rejected == (TokenEntity("ADR", ((3, 5),)),)
    assert last.rejected == (TokenEntity("ADR", ((1, 2), (4, 5))),)
    assert first.part(2, 6).rejected == [TokenEntity("ADR", ((1, 3),))] and not first.part(0, 4).rejected
    targets = Targets.of([first, last], ["ADR", "Drug"])
    assert [row for row, _ in targets.rejected] == [0, 1] and not targets.annotated[:, :6].any()
    assert not Targets.of([first], ["Drug"]).rejected
    # Where the words were annotated, it is a negative like any other, and is not learned twice.
    assert not Targets.of([replace(first, unannotated=()), last], ["ADR"]).rejected[:-1]


def test_a_swapped_mention_moves_the_rejections_beside_it_and_voids_those_on_it():
    judged = reviewed("Took aspirin for pain", [("Drug", "aspirin")], [("ADR", "pain"), ("ADR", "aspirin")])
    _, (sentence, other) = untrained(model_config(), [judged, annotated("vitamin C", ("Drug", "vitamin C"))])
    swapped = MentionReplacement([other], rate=1).augment(sentence, random.Random(0))
    assert [swapped.words[entity.start : entity.end] for entity in swapped.rejected] == [["pain"]]
