"""Learned attributes, for found and given entities, in every kind of model that can hold them."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import nerkit
from nerkit import Candidate, Document, Entity, Source
from nerkit.decision.decision import Decision
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.sources.ensemble.voting import Member, Voting
from nerkit.stages.base import without_meta
from tests.attributes import CORPUS, findings
from tests.deployment.test_export import needs_onnx
from tests.deployment.test_standalone import WITHOUT_TORCH
from tests.documents import annotated, entity_lists
from tests.tiny import BIAFFINE, DECODERS, model_config, predictor_of, save_terms, untrained, write_corpus

BARE = list(map(without_meta, CORPUS))
TEXTS = [document.text for document in CORPUS]


@pytest.fixture(scope="module")
def predictor(attribute_run):
    return nerkit.load(attribute_run, device="cpu")


def assert_knows_the_corpus(predictor):
    assert findings(predictor.pipe(TEXTS)) == findings(CORPUS)
    assert findings(predictor.pipe(BARE, given_entities=True)) == findings(CORPUS)


def test_found_and_given_entities_get_their_flags_and_choices(predictor):
    assert_knows_the_corpus(predictor)
    assert predictor.describes_entities
    assert predictor("a slight rash today").entities[0].meta == {
        "attributes": {"negated": False, "severity": "mild"}
    }


def test_the_encoder_runs_once(predictor):
    calls = []
    hook = predictor.source.model.embedders[0].register_forward_hook(lambda *_: calls.append(1))
    predictor("no rash but cough")
    hook.remove()
    assert len(calls) == 1


def test_a_given_entity_may_be_off_the_words_and_keeps_its_other_meta(predictor):
    meta = {"note": "x", "attributes": {"negated": False, "seen": True}}
    # Inside a word, with a label that the model lacks; and running into the next sentence.
    entities = [Entity("Other", [(4, 6)], meta=meta), Entity("ADR", [(12, 25)])]
    inside, across = predictor(
        Document("no rash but cough\n\nno fever", entities), given_entities=True
    ).entities
    assert inside.meta == {"note": "x", "attributes": {"negated": True, "seen": True}}
    assert across.meta == {"attributes": {"negated": False}}
    assert predictor(Document("no rash"), given_entities=True).entities is None


@pytest.fixture(scope="module")
def in_windows():
    config = model_config(decoder={"type": "spans", "detector": BIAFFINE}, attributes={"min_examples": 1})
    pipeline, _ = untrained(config, CORPUS, window=4)
    # Without its bias, an untrained head gives each answer some of the time.
    pipeline.model.attribute_head.output.bias.data.zero_()
    pipeline.model.attribute_head.output.weight.data.normal_()
    return predictor_of(pipeline)


@given(
    st.text("ab .\n", min_size=1, max_size=40).flatmap(lambda t: st.tuples(st.just(t), entity_lists(len(t))))
)
def test_any_given_entity_is_judged_by_itself(in_windows, text_and_entities):
    document = Document(*text_and_entities)
    alone = [replace(document, entities=[entity]) for entity in document.entities]
    together, *apart = in_windows.pipe([document, *alone], given_entities=True)
    assert [entity.meta for entity in together.entities] == [own.entities[0].meta for own in apart]
    assert all(("negated" in e.meta["attributes"]) == bool(document.text.strip()) for e in together.entities)


def test_in_a_long_sentence_a_found_entity_has_the_attributes_that_it_would_be_given(in_windows):
    found = in_windows(" ".join(TEXTS[:12]), threshold=1e-4)
    again = in_windows(without_meta(found), given_entities=True)
    assert len(found.entities) > 100
    assert [entity.meta for entity in found.entities] == [entity.meta for entity in again.entities]


@pytest.mark.parametrize(
    "decoder",
    [*DECODERS, *({"type": name} for name in ("gaps", "crf", "word_pairs", "backward_forest"))],
    ids=str,
)
def test_every_decoders_candidates_have_attributes(decoder):
    pipeline, sentences = untrained(model_config(decoder=decoder, attributes={"min_examples": 1}), CORPUS)
    model = pipeline.model
    model(model.batcher(sentences)).backward()
    assert all(parameter.grad is not None for parameter in model.attribute_head.parameters())
    for parameter in model.decoder.parameters():
        parameter.data.normal_(std=0.3)  # An untrained tagger finds nothing.
    entities = [e for own in predictor_of(pipeline).pipe(TEXTS[:6], threshold=1e-4) for e in own.entities]
    assert entities
    assert all("negated" in entity.meta["attributes"] for entity in entities)


@needs_onnx
def test_an_export_of_the_encoder_keeps_them(attribute_run, tmp_path):
    nerkit.export(attribute_run, tmp_path / "export", encoder_only=True, int8=True)
    assert_knows_the_corpus(nerkit.load(tmp_path / "export"))


@needs_onnx
@pytest.mark.parametrize("int8", [False, True])
def test_a_standalone_export_keeps_them_without_torch(attribute_run, tmp_path, int8):
    nerkit.export(attribute_run, folder := tmp_path / "export", standalone=True, int8=int8)
    assert_knows_the_corpus(nerkit.load(folder))
    # A release that knows no attributes would otherwise open it, and call nothing negated.
    assert json.loads((folder / "nerkit.json").read_text())["format_version"] >= 3
    data, output = write_corpus(tmp_path / "in.jsonl", BARE), tmp_path / "out.jsonl"
    command = ["predict", folder, data, "--given-entities", "--output", output]
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, *command], check=True)
    assert findings(nerkit.read(output)) == findings(CORPUS)


def test_what_only_a_list_of_terms_finds_gets_attributes_from_the_other_members(attribute_run, tmp_path):
    (tmp_path / "terms.csv").write_text("term,label\nrash,Sign\n")
    save_terms(str(tmp_path / "terms.csv"), tmp_path / "list")
    nerkit.build(
        {"source": {"type": "ensemble", "members": [str(tmp_path / "list"), str(attribute_run)]}},
        tmp_path / "both",
    )
    ensemble = nerkit.load(tmp_path / "both", device="cpu")
    negated = {
        (e.label, e.text): e.meta["attributes"]["negated"] for e in ensemble("no rash but cough").entities
    }
    assert negated == {("ADR", "rash"): True, ("Sign", "rash"): True, ("ADR", "cough"): False}
    assert findings(ensemble.pipe(BARE, given_entities=True)) == findings(CORPUS)
    assert not ensemble("").entities


class Opinionated(Source):
    def __init__(self, names, **attributes):
        self.labels = ["ADR"]
        self.attribute_names = names
        self.attributes = attributes

    def find(self, document):
        return [Candidate("ADR", [(0, 4)], 0.9, {"attributes": self.attributes})]

    def predict_attributes(self, documents):
        return ([self.attributes for _ in document.entities] for document in documents)


def test_each_attribute_follows_the_majority_of_the_members_that_learned_it():
    both = ["negated", "severity"]
    sources = [
        Opinionated(both, negated=False, severity="mild"),
        Opinionated(both, negated=True),
        Opinionated([*both, "past"], negated=True, past=True),
        Opinionated(["past"], past=False),
    ]
    decision = Decision(ThresholdSelector())
    ensemble = nerkit.Predictor(Voting([Member(source, decision) for source in sources]), decision)
    for answer in (ensemble("rash"), ensemble(annotated("rash", ("ADR", "rash")), given_entities=True)):
        assert answer.entities[0].meta["attributes"] == {"negated": True, "past": True}
