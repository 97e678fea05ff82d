"""Any source of candidates, with a decision, is a whole predictor."""

import copy
import pickle
import subprocess
import sys
from dataclasses import asdict, dataclass, replace
from typing import NamedTuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nerkit
from nerkit.config.building import build
from nerkit.decision.calibration import Calibration
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.decision.decision import Decision
from nerkit.decision.fitting import CANDIDATE_FLOOR, Fitting, fit_decision
from nerkit.decision.selecting import select
from nerkit.features.overlaps import OverlapCounts
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.selectors.base import Selector
from nerkit.modules.selectors.flat import FlatSelector
from nerkit.prediction.predictor import Predictor
from nerkit.sources.sentences.stitching import stitch_sentences, stitch_windows
from nerkit.text.sentence import Sentence
from nerkit.text.windows import windows

TEXT = "antiTNFalpha eased joint and muscle pain"
FOUND = [
    Candidate("Drug", ((0, 12),), 0.6),
    Candidate("Gene", ((4, 7),), 0.9, {"concept": "7124"}),
    Candidate("ADR", ((19, 24), (36, 40)), 0.4),
    Candidate("ADR", ((29, 40),), 0.8),
]


class Listed:
    """A source with no network and no words of its own."""

    labels = ("ADR", "Drug", "Gene")

    def candidates(self, documents, floor, trace):
        self.floor = floor
        return (Candidates([found for found in FOUND if found.score >= floor]) for _ in documents)


def found_with(decision):
    return [(entity.text, entity.score) for entity in Predictor(Listed(), decision)(TEXT).entities]


def test_the_decision_changes_without_training():
    decision = Decision(build(Selector, "threshold"))
    assert found_with(decision) == [("antiTNFalpha", 0.6), ("TNF", 0.9), ("muscle pain", 0.8)]
    assert found_with(decision.with_threshold(0.85)) == [("TNF", 0.9)]
    assert ("joint pain", 0.4) in found_with(replace(decision, discontinuous_threshold=0.3))
    assert ("joint pain", 0.5) in found_with(
        replace(decision, calibration=Calibration((1, 0), (1, 0.405466)))
    )
    assert decision.selector.threshold is None


def test_a_selector_works_on_candidates_that_end_inside_a_word_and_keeps_their_meta():
    gene, pain = Predictor(Listed(), Decision(FlatSelector()))(TEXT).entities
    assert (gene.text, gene.meta, pain.text) == ("TNF", {"concept": "7124"}, "muscle pain")


def test_a_selector_of_ones_own_is_shown_the_near_misses():
    class Same(FlatSelector):
        pass

    class Changed(FlatSelector):
        def resolve(self, candidates):
            return candidates[-1:]

    floors = []
    for selector in (FlatSelector(), Same(), Changed()):
        Predictor(source := Listed(), Decision(selector))(TEXT)
        floors.append(source.floor)
    assert floors == pytest.approx([0.495, 0.495, 0.1])


def test_fitting_tunes_only_a_threshold_that_is_not_given():
    gold = [nerkit.Document(TEXT, [nerkit.Entity("Gene", [(4, 7)]), nerkit.Entity("ADR", [(29, 40)])])]
    how = Fitting(calibrate=False)
    tuned = fit_decision(build(Selector, "threshold"), gold * 75, [Candidates(FOUND)] * 75, how)
    assert [text for text, _ in found_with(tuned)] == ["TNF", "muscle pain"]
    fixed = fit_decision(build(Selector, {"threshold": 0.3}), gold * 75, [Candidates(FOUND)] * 75, how)
    assert fixed.thresholds == (0.3, 0.3)


def test_no_threshold_is_chosen_under_the_scores_that_were_collected():
    # An overfitted model: even its weakest candidates are right half of the time, so F1 is best with all.
    spans = [(start, start + 1) for start in range(0, 400, 2)]
    gold = [nerkit.Document("a " * 200, [nerkit.Entity("X", [span]) for span in spans[:100] + spans[100::2]])]
    found = [Candidate("X", (span,), 0.99 if number < 100 else 0.021) for number, span in enumerate(spans)]
    selector = build(Selector, "threshold")
    decision = fit_decision(selector, gold, [Candidates(found)], Fitting())
    assert decision.floor() >= 0.99 * CANDIDATE_FLOOR


def test_a_decoders_own_trace_is_stitched_and_put_in_characters():
    class Marked(NamedTuple):
        anchor: tuple[int, int]

        def shifted(self, by):
            return Marked((self.anchor[0] + by, self.anchor[1] + by))

        def to_json(self, sentence):
            return sentence.characters(self.anchor)

    offsets = [(start, start + 1) for start in range(0, 20, 2)]
    parts = [Decoded(trace={"marks": [Marked((i, i + 1)) for i in range(4)]}) for _ in windows(10, 4)]
    whole = stitch_windows(windows(10, 4), parts)
    assert stitch_sentences([Sentence(["a"] * 10, offsets)], [whole], True).trace["marks"] == offsets


def test_a_models_decision_opens_without_torch(tiny_run):
    script = (
        "import sys, pathlib, nerkit; nerkit.load; from nerkit.decision import decision as m\n"
        "print(m.Decision.load(m.ModelFolder(pathlib.Path(sys.argv[1]))).thresholds.continuous)\n"
        "assert 'torch' not in sys.modules"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tiny_run / "model"], text=True)
    assert float(printed) == nerkit.load(tiny_run, device="cpu").threshold


@st.composite
def candidates_in_letters(draw):
    edges = sorted(draw(st.sets(st.integers(0, 12), min_size=2, max_size=4)))
    fragments = tuple((2 * start, 2 * end - 1) for start, end in zip(edges[::2], edges[1::2], strict=False))
    return Candidate(draw(st.sampled_from("XY")), fragments, draw(st.sampled_from([0.3, 0.6, 0.9])))


@pytest.mark.parametrize("name", ["flat", "no_crossing", "nms", "soft_nms", "seen_overlaps"])
@given(found=st.lists(candidates_in_letters(), max_size=5, unique_by=lambda own: own[:2]))
@settings(max_examples=60)
def test_hiding_lone_candidates_from_a_selector_changes_nothing(name, found):
    text = " ".join("abcdefghijkl")
    hiding, showing = (build(Selector, name, overlap_counts=OverlapCounts()) for _ in range(2))
    showing.reads_lone_candidates = True
    assert not hiding.reads_lone_candidates
    assert sorted(select(hiding, text, Candidates(found))) == sorted(select(showing, text, Candidates(found)))


def test_a_subclass_that_resolves_in_its_own_way_is_shown_lone_candidates():
    class OnlyTheBest(FlatSelector):
        def resolve(self, candidates):
            return candidates[:1]

    assert found_with(Decision(OnlyTheBest())) == [("TNF", 0.9)]
    assert select(OnlyTheBest(), TEXT, Candidates([FOUND[0], FOUND[3]])) == [FOUND[3]]


def test_subclasses_of_document_and_entity_keep_their_own_fields():
    @dataclass(frozen=True)
    class Note(nerkit.Document):
        ward: str = ""

    @dataclass(frozen=True, slots=True)
    class Finding(nerkit.Entity):
        reader: str = ""

    assert Predictor(Listed(), Decision(FlatSelector()))(Note(TEXT, ward="east")).ward == "east"
    assert copy.deepcopy(Finding("ADR", ((0, 4),), reader="rules")).reader == "rules"
    entity = nerkit.Entity("ADR", ((0, 4), (6, 9)), 0.5, {"concepts": ["R1"]}, "some text")
    assert asdict(pickle.loads(pickle.dumps(entity))) == asdict(entity)
