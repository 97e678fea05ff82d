"""``nerkit suggest``, and how it chooses."""

import pytest

import nerkit
from nerkit import Document
from nerkit.annotation.suggesting.choosing import Budget, suggest_documents
from nerkit.data.readers.opening import LabelChoice
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.decision.decision import Decision
from nerkit.modules.selectors.threshold import ThresholdSelector
from tests.cli import output_of, refusal_of
from tests.tiny import AWKWARD

SCORES = {"rash": 0.5, "itch": 0.3, "ache": 0.45, "fever": 0.99}


class KnownScores:
    """Scores each word of `SCORES`, and labels it with itself."""

    labels = tuple(SCORES)
    finds_discontinuous = False

    def candidates(self, documents, floor, trace):
        for document in documents:
            starts = {word: document.text.find(word) for word in SCORES if SCORES[word] >= floor}
            yield Candidates(
                [Candidate(w, ((at, at + len(w)),), SCORES[w]) for w, at in starts.items() if at >= 0]
            )


def chosen(texts, count=None, words=None, **options):
    predictor = nerkit.Predictor(KnownScores(), Decision(ThresholdSelector()))
    documents = suggest_documents(predictor, map(Document, texts), Budget(count, words), **options)
    return [document.text for document in documents]


def test_the_doubtful_come_first_even_under_the_threshold():
    assert chosen(["so well", "a fever", "an itch", "my rash"], 3) == ["my rash", "an itch", "a fever"]


def test_doubt_is_counted_for_each_word_of_effort():
    assert chosen(["rash, ache and itch" + " again" * 60, "an itch"], 1) == ["an itch"]


def test_a_near_duplicate_gives_way_to_another_doubt():
    assert chosen(["my rash", "my rash too", "then came an itch"], 2) == ["my rash", "then came an itch"]


def test_only_the_chosen_labels_count():
    assert chosen(["my rash", "an itch"], 1, labels=LabelChoice(["itch"])) == ["an itch"]


def test_a_budget_of_words_passes_over_what_does_not_fit():
    assert chosen(["my rash", "an ache here", "fever"], words=4) == ["my rash", "fever"]


def test_without_doubts_new_words_decide(caplog):
    texts = ["old words", "words old", "new things", "things so new", "x1 x2"]
    assert chosen(texts, 1, annotated=[Document("old old words", [])]) == ["new things"]
    assert "unsure of nothing" in caplog.text


def test_random_choice_and_the_sample_follow_the_seed():
    texts = [f"note {number}" for number in range(50)]
    first, again, other = (chosen(texts, words=11, strategy="random", seed=seed) for seed in (1, 1, 2))
    assert first == again != other and len(first) == 5
    assert set(chosen(texts, 50, sample=5, seed=1)) == set(first)


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts = ["a rash", "an itch", "no pain", "no  pain\n", " - ", "one more rash"]
    nerkit.write([Document(text, id=f"n{number}") for number, text in enumerate(texts)], "pool.jsonl")
    done = [Document("a rash\n", [], "other"), Document("edited", [], "n1"), Document("one more rash")]
    nerkit.write(done, "done.jsonl")
    (tmp_path / "list.txt").write_text("rash")
    output_of("terms", "list.txt", "--output", "terms")


@pytest.mark.parametrize("strategy", ["uncertain", "random"])
def test_the_annotated_the_repeated_and_the_empty_are_left_out(files, caplog, strategy):
    options = ["--annotated", "done.jsonl", "--count", 9, "--strategy", strategy]
    output_of("suggest", "terms", "pool.jsonl", *options, "--output", "next.jsonl")
    found = {document.id: [e.text for e in document.entities] for document in nerkit.read("next.jsonl")}
    # An annotated document has the id n1 too, but another text.
    assert found == {"n1": [], "n2": [], "n5": ["rash"]}
    for part in ("1 already annotated", "1 repeating", "1 without words", "only 3 doc"):
        assert part in caplog.text


@pytest.mark.parametrize("format", ["brat", "label_studio"])
def test_the_entities_are_those_that_predict_gives(tiny_run, tmp_path, format):
    texts = [document.text for document in AWKWARD]
    nerkit.write(map(Document, texts), tmp_path / "pool.jsonl")
    options = ["--count", len(texts), "--output", tmp_path / "next", "--output-format", format]
    output_of("suggest", tiny_run, tmp_path / "pool.jsonl", *options)
    written = {document.text: document.entities for document in nerkit.read(tmp_path / "next", format)}
    assert written == {document.text: document.entities for document in nerkit.load(tiny_run).pipe(texts)}
    assert any(entity.discontinuous for entities in written.values() for entity in entities)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--output next.jsonl", "--count"),
        ("--output next.jsonl --count 1 --strategy randon", "Did you mean 'random'?"),
        ("--output next.jsonl --words 1", "Raise --words"),
        ("--output pool.jsonl --count 1", "is an input"),
        ("--output done.jsonl --count 1 --annotated done.jsonl", "is an input"),
        ("--output next.jsonl --count 1 --annotated pool.jsonl", "no annotated documents"),
    ],
)
def test_mistakes(files, tmp_path, options, message):
    assert message in refusal_of("suggest", "terms", "pool.jsonl", *options.split())
    assert not (tmp_path / "next.jsonl").exists()
