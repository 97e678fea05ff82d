"""Several models as one."""

import json
import shutil
from pathlib import Path

import pytest

import nerkit
from nerkit.decision.calibration import Calibration
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.decision.decision import Decision
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.prediction.predictor import Predictor
from nerkit.sources.ensemble.voting import Member, Voting
from tests.cli import output_of, refusal_of
from tests.deployment.test_export import needs_onnx
from tests.tiny import AWKWARD

TEXT = "joint and muscle pain"
JOINT, MUSCLE_PAIN, JOINT_PAIN = ((0, 5),), ((10, 21),), ((0, 5), (17, 21))
STORED_TAGGER = Path(__file__).parents[1] / "stored" / "v1-models" / "tagger"
STORED_EXPORT = STORED_TAGGER.with_name("export")


class Fixed(nerkit.Source):
    def __init__(self, labels, finds_discontinuous, *found):
        self.labels, self.finds_discontinuous, self.found = labels, finds_discontinuous, found

    def candidates(self, documents, floor, trace):
        return (Candidates([c for c in self.found if c.score >= floor]) for _ in documents)


def answer(*sources, calibration=None, **how):
    members = [Member(s, Decision(ThresholdSelector(0.9), calibration or Calibration())) for s in sources]
    return next(Predictor(Voting(members), Decision(ThresholdSelector(0.1))).pipe([TEXT], **how))


def test_a_member_votes_only_on_what_it_could_have_found():
    forest = Fixed(["ADR"], True, Candidate("ADR", JOINT_PAIN, 0.6), Candidate("ADR", MUSCLE_PAIN, 0.8))
    flat = Fixed(["ADR", "Part"], False, Candidate("Part", JOINT, 0.7, {"concept": "C1"}))
    found = answer(forest, flat, trace=True)
    assert {entity.text: entity.score for entity in found.entities} == {
        "joint pain": 0.6,
        "muscle pain": 0.4,
        "joint": 0.7,
    }
    assert [entity.meta for entity in found.entities if entity.label == "Part"] == [{"concept": "C1"}]
    assert [ballot["votes"] for ballot in found.meta["trace"]["members"]] == [
        [0.6, None],
        [0.8, 0],
        [None, 0.7],
    ]


def test_votes_are_calibrated_before_they_are_averaged():
    source = Fixed(["Part"], False, Candidate("Part", JOINT, 0.5))
    (entity,) = answer(source, source, calibration=Calibration((1, 1.098612))).entities
    assert entity.score == pytest.approx(0.75)


@pytest.fixture(scope="module")
def mixed(tiny_run, tiny_corpus, tmp_path_factory):
    """A trained hybrid and an untrained tagger of the first release, with another tokenizer."""
    folder = tmp_path_factory.mktemp("ensemble")
    tagger = shutil.copytree(STORED_TAGGER, folder / "tagger")
    # Out of its run, nothing tells that it was trained on the tiny corpus.
    hybrid = shutil.copytree(tiny_run / "model", folder / "hybrid")
    arguments = ["--output", folder / "both", "--validation", tiny_corpus, "--json"]
    report = json.loads(output_of("ensemble", hybrid, tagger, *arguments))
    shutil.rmtree(tagger)
    return folder / "both", report


def test_it_is_fitted_and_then_works_like_any_model(mixed, tiny_corpus):
    folder, report = mixed
    predictor = nerkit.load(folder, device="cpu")
    assert predictor.threshold == report["threshold"]
    assert nerkit.evaluate(predictor, tiny_corpus)["f1"] == report["validation"]["f1"] > 0.9
    assert predictor(AWKWARD[1].text).entities == AWKWARD[1].entities


def test_without_shared_validation_data_it_says_that_nothing_was_fitted(mixed, tiny_run, tmp_path, caplog):
    printed = output_of("ensemble", mixed[0], tiny_run, "--output", tmp_path / "nested")
    assert "validation data" not in printed
    assert "not calibrated" in caplog.text
    assert nerkit.load(tmp_path / "nested", device="cpu")("took aspirin").entities == AWKWARD[4].entities


@pytest.fixture(scope="module")
def auto_run(tiny_encoder, tmp_path_factory):
    """A run with the selector ``seen_overlaps``, whose validation data is its training data."""
    folder = tmp_path_factory.mktemp("auto") / "run"
    variables = {"train": AWKWARD, "validation": AWKWARD, "encoder": tiny_encoder, "epochs": 1}
    overrides = {"model.selector": {"type": "seen_overlaps", "threshold": 0.9}}
    nerkit.train("auto", folder, variables=variables, overrides=overrides, device="cpu")
    return folder


@pytest.mark.parametrize(
    ("same_kind", "flags", "selector"),
    [(True, [], "seen_overlaps"), (False, [], "threshold"), (True, ["--selector", "flat"], "flat")],
)
def test_it_has_the_selector_that_its_members_share(auto_run, tmp_path, same_kind, flags, selector):
    other = shutil.copytree(auto_run if same_kind else STORED_TAGGER, tmp_path / "other")
    output_of("ensemble", auto_run, other, "--output", tmp_path / "both", *flags)
    manifest = json.loads((tmp_path / "both" / "nerkit.json").read_text())
    assert (manifest["selector"]["type"], manifest["selector"]["threshold"]) == (selector, None)


def test_it_is_not_fitted_to_its_members_training_data(auto_run, tmp_path, caplog):
    twin = shutil.copytree(auto_run, tmp_path / "twin")
    report = json.loads(output_of("ensemble", auto_run, twin, "--output", tmp_path / "twins", "--json"))
    assert "validation" not in report
    assert "was trained on 7 of 7 validation documents" in caplog.text


@pytest.mark.parametrize("kind", ["copy", pytest.param("export", marks=needs_onnx), "terms"])
def test_a_member_outside_a_runs_folder_still_knows_its_training_data(auto_run, tiny_corpus, tmp_path, kind):
    member = tmp_path / "member"
    if kind == "copy":
        shutil.copytree(auto_run / "model", member)
    elif kind == "export":
        output_of("export", auto_run, member, "--encoder-only")
    else:
        output_of("terms", tiny_corpus, "--from-entities", "--output", member)
    (tmp_path / "list.txt").write_text("velmorin")
    output_of("terms", tmp_path / "list.txt", "--output", tmp_path / "list")
    command = [
        "ensemble",
        member,
        tmp_path / "list",
        "--validation",
        tiny_corpus,
        "--output",
        tmp_path / "out",
    ]
    assert "was trained on 7 of 7" in refusal_of(*command)


@needs_onnx
def test_the_precision_is_for_the_members_that_are_not_exports(tiny_run, tmp_path, caplog):
    caplog.set_level("INFO")
    output_of("ensemble", tiny_run, STORED_EXPORT, "--output", tmp_path / "both")
    predictor = nerkit.load(tmp_path / "both", device="cpu", precision="bf16", threshold=0.3)
    assert set(AWKWARD[4].entities) <= set(predictor("took aspirin").entities)
    assert "is an export, and runs on the CPU" in caplog.text


def test_what_cannot_be_done_is_refused(mixed, tiny_run, tmp_path):
    assert "two or more" in refusal_of("ensemble", tiny_run, tiny_run / "model", "--output", tmp_path / "e")
    with pytest.raises(nerkit.NerkitError, match="is an ensemble"):
        nerkit.train("quickstart", tmp_path / "run", overrides={"trainer.start_from": str(mixed[0])})
    damaged = shutil.copytree(mixed[0], tmp_path / "damaged")
    shutil.rmtree(damaged / "members" / "1")
    assert "incomplete or damaged" in refusal_of("predict", damaged, "--text", TEXT)
    assert not (tmp_path / "e").exists()
