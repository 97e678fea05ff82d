"""Predictors whose network is replaced by a recording of its answers."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import nerkit
from nerkit.modules.decoders.decoded import Decoded

Recording = list[list[Decoded]]


def record(model: str, texts: Sequence[str | nerkit.Document]) -> Recording:
    """The network's answer to each batch of these texts."""
    predictor = nerkit.load(model, device="cpu")
    network = _network_of(predictor)
    decode = network.decode
    recording: Recording = []

    def recorded(*arguments: Any, **keywords: Any) -> list[Decoded]:
        recording.append(decode(*arguments, **keywords))
        return recording[-1]

    network.decode = recorded
    list(predictor.pipe(texts))
    return recording


def replaying(model: str, recording: Recording) -> nerkit.Predictor:
    """A predictor for the recorded texts, which it can be given again and again."""
    predictor = nerkit.load(model, device="cpu")
    answers: Iterator[list[Decoded]] = cycle(recording)
    _network_of(predictor).decode = lambda *_, **__: next(answers)
    return predictor


def _network_of(predictor: Any) -> Any:
    return predictor.source.model
