"""Checks of the components that take part in training."""

import copy
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any
from unittest import mock

from safetensors.torch import load_file

from nerkit.config.building import build
from nerkit.testing.samples import sample_documents
from nerkit.testing.shapes import fits_in, require
from nerkit.text.alignment import align
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence
from nerkit.training.augmenters.base import Augmenter
from nerkit.training.callbacks.base import Callback
from nerkit.training.run import train

_SEEDS = 20


def check_augmenter(config: Mapping[str, Any]) -> None:
    sentences = []
    for document in sample_documents():
        own = build(Preprocessor, {}).sentences(document, keep_entities_whole=True)
        align(document, own)
        sentences += own
    untouched = copy.deepcopy(sentences)
    first, second = (build(Augmenter, dict(config), sentences=sentences) for _ in range(2))
    for seed in range(_SEEDS):
        for sentence in sentences:
            varied = first.augment(sentence, Random(seed))
            require(sentences == untouched, "augment changed a sentence in place; return a copy")
            _check_sentence(varied)
            again = second.augment(sentence, Random(seed))
            require(varied == again, "the same rng gave another sentence; draw every random number from rng")


def _check_sentence(sentence: Sentence) -> None:
    require(isinstance(sentence, Sentence), "augment must return a Sentence")
    require(sentence.words and all(sentence.words), "augment left a sentence or a word empty")
    require(len(sentence.offsets) == len(sentence.words), "each word needs its offsets; use replace_words")
    require(sentence.pos is None or len(sentence.pos) == len(sentence.words), "each word needs its POS tag")
    for entity in sentence.entities:
        is_in_order = entity.fragments and fits_in(entity, len(sentence))
        require(is_in_order, f"the fragments of {entity} are empty, out of order or outside the sentence")
    distinct = {entity[:2] for entity in sentence.entities}
    require(len(distinct) == len(sentence.entities), "augment left the same entity twice")


class _Stop(Exception):
    """Ends a run as a crash would."""


def check_callback(cls: type[Callback], config: Mapping[str, Any]) -> None:
    """Train a small model with the callback, once in one go and once with a recovery, and compare."""
    documents = sample_documents()
    experiment = {
        "data": {"train": documents, "validation": documents},
        "model": {"embedders": [{"type": "characters", "hidden": 8}], "decoder": "tagger"},
        "trainer": {
            "epochs": 2,
            "batch_sentences": 2,
            "precision": "fp32",
            "checkpoint_minutes": 0,
            "callbacks": [dict(config)],
        },
    }
    with tempfile.TemporaryDirectory() as scratch:
        unbroken, recovered = Path(scratch, "unbroken"), Path(scratch, "recovered")
        expected = train(experiment, unbroken, device="cpu")
        _train_until_second_step(cls, experiment, recovered)
        found = train(experiment, recovered, device="cpu", recover=True)
        weights = [load_file(run / "model" / "model.safetensors") for run in (unbroken, recovered)]
    losses = [[epoch["loss"] for epoch in metrics["history"]] for metrics in (expected, found)]
    require(
        losses[0] == losses[1] and all(weights[0][name].equal(weights[1][name]) for name in weights[0]),
        "a recovered run learned something else; keep what the callback remembers in state_dict",
    )


def _train_until_second_step(cls: type[Callback], experiment: dict[str, Any], folder: Path) -> None:
    on_step = cls.on_step

    def stop_at_second_step(callback: Callback, step: int, values: Mapping[str, float]) -> None:
        on_step(callback, step, values)
        if step == 2:
            raise _Stop

    with mock.patch.object(cls, "on_step", stop_at_second_step), suppress(_Stop):
        train(experiment, folder, device="cpu")
