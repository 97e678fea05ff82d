"""When a member of an ensemble abstains, and what that saves."""

import json
import shutil

import pytest

import nerkit
from nerkit.decision.candidates import Candidate
from nerkit.decision.decision import Decision
from nerkit.modules.selectors.flat import FlatSelector
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.prediction.predictor import Predictor
from nerkit.sources.ensemble.voting import Member, Voting
from nerkit.sources.network.source import NetworkSource
from tests.cli import output_of
from tests.sources.test_ensemble import JOINT, JOINT_PAIN, MUSCLE_PAIN, TEXT, Fixed
from tests.tiny import AWKWARD, model_config, untrained

MUSCLE = ((10, 16),)
LABELS = ["ADR", "Part"]


def member(*found, labels=LABELS, selector=None, discontinuous=False, **abilities):
    source = Fixed(labels, discontinuous, *(Candidate(*own) for own in found))
    vars(source).update(abilities)
    return Member(source, Decision(selector or ThresholdSelector(0.5)))


def listing(*found, labels=LABELS):
    return member(*((*own, 1.0) for own in found), labels=labels, silence_is_evidence=False)


def together(*members):
    source = Voting(members)
    return Member(source, source.unfitted_decision(ThresholdSelector()))


def scores(*members):
    ensemble = together(*members)
    return {e.text: e.score for e in Predictor(ensemble.source, ensemble.decision)(TEXT).entities}


def test_a_list_votes_for_its_matches_and_against_nothing():
    network = member(("ADR", MUSCLE_PAIN, 0.6))
    assert scores(network, listing(("Part", JOINT))) == {"muscle pain": 0.6, "joint": 0.5}
    assert scores(listing(("ADR", MUSCLE_PAIN)), listing(("Part", JOINT))) == {"muscle pain": 1, "joint": 1}


def test_an_inner_ensemble_abstains_where_all_of_its_members_do():
    network = member(("ADR", MUSCLE_PAIN, 0.6), ("Part", JOINT, 0.8))
    assert scores(network, together(listing(), listing())) == {"muscle pain": 0.6, "joint": 0.8}
    knows_only_adr = together(member(labels=["ADR"]), listing())
    assert scores(network, knows_only_adr) == {"joint": 0.8}


@pytest.mark.parametrize(
    "flat",
    [
        member(("ADR", MUSCLE_PAIN, 0.8)),
        member(("ADR", MUSCLE_PAIN, 0.8), selector=FlatSelector(0.5), finds_overlapping=True),
        together(member(("ADR", MUSCLE_PAIN, 0.8)), listing()),
    ],
    ids=["tagger", "selector", "ensemble"],
)
def test_a_flat_member_abstains_on_what_is_nested_in_its_own_entity(flat):
    nesting = member(("ADR", MUSCLE_PAIN, 0.8), ("Part", MUSCLE, 0.7), ("Part", JOINT, 0.7))
    assert scores(nesting, flat) == {"muscle pain": 0.8, "muscle": 0.7}


def test_a_member_that_could_have_nested_it_votes_against():
    nesting = member(("ADR", MUSCLE_PAIN, 0.8), ("Part", MUSCLE, 0.7))
    assert scores(nesting, member(("ADR", MUSCLE_PAIN, 0.8), finds_overlapping=True)) == {"muscle pain": 0.8}


def test_flat_members_that_disagree_on_a_boundary_vote_against_each_other():
    longer, shorter = member(("ADR", MUSCLE_PAIN, 0.9)), member(("ADR", MUSCLE, 0.9))
    assert scores(longer, longer, shorter) == {"muscle pain": 0.6}


def test_with_nothing_fitted_a_sole_judge_keeps_its_thresholds():
    found = [Candidate("ADR", MUSCLE_PAIN, 0.35), Candidate("ADR", JOINT_PAIN, 0.2)]
    decision = Decision(ThresholdSelector(0.3), discontinuous_threshold=0.15)
    lenient = Member(Fixed(["ADR"], True, *found), decision)
    assert scores(lenient, listing(), member(labels=["Part"])) == {"muscle pain": 0.35, "joint pain": 0.2}


@pytest.mark.parametrize(("decoder", "expected"), [("tagger", False), ("br", True), ("s2f", True)])
def test_a_network_knows_whether_its_entities_can_overlap(decoder, expected):
    assert NetworkSource(untrained(model_config(decoder=decoder))[0]).finds_overlapping == expected


@pytest.fixture(scope="module")
def with_list(light_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("with_list")
    (folder / "terms.csv").write_text("term,label\nvelmorin,Drug\ntinnitus,ADR\n")
    output_of("terms", folder / "terms.csv", "--output", folder / "terms")
    output_of("ensemble", light_run, folder / "terms", "--output", folder / "both")
    return folder / "both"


def assert_loses_nothing(ensemble, network):
    both, alone = nerkit.load(ensemble, device="cpu"), nerkit.load(network, device="cpu")
    expected = {(n, e): e.score for n, own in enumerate(alone.pipe(AWKWARD)) for e in own.entities}
    found = {(n, e): e.score for n, own in enumerate(both.pipe(AWKWARD)) for e in own.entities}
    assert len(expected) > 3
    assert {key: found.get(key) for key in expected} == pytest.approx(expected, abs=1e-5)
    assert ("Drug", "velmorin") in [(e.label, e.text) for e in both("nothing to tell of velmorin").entities]


def test_a_network_and_a_list_find_what_either_finds(with_list, light_run):
    assert_loses_nothing(with_list, light_run)


@pytest.mark.parametrize("was_fitted", [False, True])
def test_so_do_those_that_the_first_release_joined(with_list, light_run, tmp_path, caplog, was_fitted):
    stored = shutil.copytree(with_list, tmp_path / "stored")
    manifest = json.loads((stored / "nerkit.json").read_text())
    manifest |= {"source": {"type": "ensemble", "members": 2}, "threshold": None}
    del manifest["promise"]
    if was_fitted:
        # As it was fitted to scores that the list had halved.
        manifest |= {"threshold": 0.4, "calibration": {"continuous": [2, 2], "discontinuous": [1, 0]}}
    (stored / "nerkit.json").write_text(json.dumps(manifest))
    assert_loses_nothing(stored, light_run)
    assert ("that fit is not used" in caplog.text) == was_fitted


def test_the_first_releases_ensemble_with_no_list_keeps_the_votes_that_it_was_fitted_to(
    with_list, tmp_path, monkeypatch
):
    members = {
        "0": member(("ADR", MUSCLE_PAIN, 0.8), ("Part", MUSCLE, 0.7)),
        "1": member(("ADR", MUSCLE_PAIN, 0.8)),
    }
    monkeypatch.setattr(
        "nerkit.sources.ensemble.source._open_member", lambda folder, *_: members[folder.path.name]
    )
    stored = shutil.copytree(with_list, tmp_path / "stored")

    def score_of_muscle():
        [score] = [
            e.score
            for e in nerkit.load(stored, threshold=0.1, selector="threshold")(TEXT).entities
            if e.label == "Part"
        ]
        return score

    assert score_of_muscle() == 0.7
    manifest = json.loads((stored / "nerkit.json").read_text())
    (stored / "nerkit.json").write_text(json.dumps(manifest | {"source": {"type": "ensemble", "members": 2}}))
    assert score_of_muscle() == 0.35
