import itertools
from dataclasses import replace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import nerkit
from nerkit import Decoded, Document, TokenEntity
from nerkit.models.devices import flat_memory
from nerkit.text.windows import windows
from tests.documents import annotated
from tests.tiny import AWKWARD, experiment, model_config, predictor_of, untrained, write_corpus


@pytest.fixture
def predictor(tiny_run):
    return nerkit.load(tiny_run, device="cpu")


def scores(document):
    return {entity: entity.score for entity in document.entities}


def watch_batches(model):
    batches, decode = [], model.decode
    model.decode = lambda batch, *rest: batches.append(batch) or decode(batch, *rest)
    return batches


def test_it_finds_every_awkward_shape_from_raw_text(predictor):
    found = predictor.pipe(document.text for document in AWKWARD)
    assert [document.entities for document in found] == [document.entities for document in AWKWARD]


def test_onednn_is_off_for_a_float32_batch_alone(predictor, tiny_run):
    seen = []
    for each in (predictor, nerkit.load(tiny_run, device="cpu", precision="bf16")):
        each.source.model.contextualizer.register_forward_hook(
            lambda *_: seen.append(torch.backends.mkldnn.enabled)
        )
        each("took aspirin")
    assert seen == [False, True]
    # Two threads may leave in the order in which they came.
    first, second = flat_memory(True), flat_memory(True)
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None), second.__exit__(None, None, None)
    assert torch.backends.mkldnn.enabled


def test_empty_texts_get_their_own_answers_in_order(predictor):
    found = list(predictor.pipe(["took aspirin", "", " \n"]))
    assert [(d.text, len(d.entities)) for d in found] == [("took aspirin", 2), ("", 0), (" \n", 0)]
    assert list(predictor.pipe([])) == []


def test_a_document_keeps_all_but_its_entities(predictor):
    given = annotated("took aspirin", ("Old", "took"), id="n-1", meta={"ward": 3})
    assert predictor(given) == replace(given, entities=AWKWARD[4].entities)


def test_padding_changes_no_score(predictor):
    texts = ["a", "joint and muscle pain", "x" * 40, "pain in knees " * 100]
    together = list(predictor.pipe(texts, threshold=0.001))
    predictor.source.batches.budget = 10**6
    for found in (
        predictor.pipe(texts[::-1], threshold=0.001),
        (next(predictor.pipe([t], threshold=0.001)) for t in texts[::-1]),
    ):
        for ours, theirs in zip(together[1::-1], list(found)[2:], strict=True):
            assert scores(ours) == pytest.approx(scores(theirs), abs=1e-4)
    assert together[1].entities


def test_batches_are_budgeted_by_padded_size(predictor):
    batches = watch_batches(predictor.source.model)
    list(predictor.pipe(["took aspirin"] * 31 + ["pain " * 500]))
    padded = [batch.inputs[0]["ids"].size for batch in batches]
    assert max(padded) <= 1024
    assert [len(batch) for batch in batches if batch.mask.shape[1] == 2] == [31]


def test_a_full_device_halves_the_batch_and_loses_nothing(predictor, caplog):
    texts, decode = [document.text for document in AWKWARD] * 3, predictor.source.model.decode
    expected = list(predictor.pipe(texts))

    def small_device(sentences, *rest):
        if len(sentences) > 3:
            raise torch.OutOfMemoryError
        return decode(sentences, *rest)

    predictor.source.model.decode = small_device
    assert list(predictor.pipe(texts)) == expected
    assert "out of memory" in caplog.text


def test_it_streams_an_endless_input(predictor):
    assert next(predictor.pipe(itertools.repeat(" " * 1000))).entities == []


def test_documents_before_a_bad_one_are_answered(predictor, monkeypatch):
    monkeypatch.setattr("nerkit.prediction.jobs.intake.MAX_TEXT", 20)
    found = predictor.pipe(["took aspirin", Document("x" * 21, id="big")])
    assert next(found).entities
    with pytest.raises(nerkit.NerkitError, match="big has 21 characters, and the limit is 20"):
        next(found)


def test_one_text_is_not_taken_for_a_list_of_letters(predictor):
    with pytest.raises(nerkit.NerkitError, match="call the predictor"):
        predictor.pipe("took aspirin")


def test_a_lower_threshold_only_adds(predictor):
    text = "odd joint or neck pain in arms and hips after aspirin"
    low, high = (scores(next(predictor.pipe([text], threshold=cut))) for cut in (0.001, 0.3))
    assert len(low) > len(high)
    assert high == pytest.approx({entity: score for entity, score in low.items() if score >= 0.3}, abs=1e-5)


@pytest.mark.parametrize("kind", ["wordpiece", "bpe", "sentencepiece"])
def test_offsets_hold_with_every_tokenizer_and_in_long_text(kind, tmp_path):
    from tests.tiny import build_encoder

    texts = ["took aspirin", "took \u200b aspirin", "took took aspirin took", "took " * 9]
    data = [annotated(text, *[("Drug", "aspirin")] * ("aspirin" in text)) for text in texts]
    config = experiment(write_corpus(tmp_path / "data.jsonl", data * 30), None, "br", batch_pieces=64)
    config["model"] |= {
        "embedders": [{"type": "transformer", "name": build_encoder(tmp_path / "e", kind)}],
        "contextualizer": "none",
    }
    nerkit.train(config, tmp_path / "run")
    found = nerkit.load(tmp_path / "run").pipe([*texts[:2], "took " * 1999 + "aspirin"])
    assert [[e.fragments for e in d.entities] for d in found] == [
        [((5, 12),)],
        [((7, 14),)],
        [((9995, 10002),)],
    ]


def test_each_entity_comes_once_from_the_window_where_it_is_most_central():
    pipeline, _ = untrained(model_config(), window=8)

    def every_pair(batch, floor, trace):
        central = [0.6, 0.7, 0.8, 0.9, 0.8, 0.7, 0.6]
        return [
            Decoded([TokenEntity("ADR", ((i, i + 2),), central[i]) for i in range(7)]) for _ in batch.mask
        ]

    pipeline.model.decode = every_pair
    found = predictor_of(pipeline)("a " * 40).entities
    assert [entity.start for entity in found] == list(range(0, 78, 2))
    assert min(entity.score for entity in found[1:-1]) == 0.7


@given(st.integers(1, 60), st.integers(2, 20), st.data())
def test_a_span_has_one_owner_which_holds_it_if_any_window_does(length, size, data):
    start = data.draw(st.integers(0, length - 1))
    end = data.draw(st.integers(start + 1, length))
    (owner,) = [window for window in windows(length, size) if window.owns(start, end)]
    holders = [window for window in windows(length, size) if window.start <= start and end <= window.end]
    assert owner in holders or (not holders and end - start > size // 2)
