"""Timing in one process, in turns: the bare encoder, and models from raw text to entities."""

import gc
import statistics
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

import nerkit
from nerkit.features.batching import sorted_batches
from nerkit.modules.layers.onnx_runtime import Graph
from speed import spacy_cnn
from speed.measures import clock, seconds
from speed.runs import encoder_in_int8

BARE = "bare encoder"
BARE_INT8 = "bare encoder in int8"
SPACY_CNN = "spaCy's CNN"
# The most padded word pieces in a batch of the bare encoder. Each precision has the size that suits it.
_FLOAT32_PIECES = 1024
_INT8_PIECES = 256
_WARM_UP = "Warming up " * 20

Turn = Callable[[], tuple[float, list[nerkit.Document] | None]]
"""Tags the texts once, and gives the seconds that it took and what it found."""


def turns(
    encoder: str, sentences: Sequence[str], models: Mapping[str, Path], texts: Sequence[str], work: Path
) -> dict[str, Turn]:
    """Those of the bare encoder on the texts' sentences, and of each model on the texts."""
    return {
        BARE: partial(_bare_turn, encoder, None, sentences),
        BARE_INT8: partial(_bare_turn, encoder, encoder_in_int8(encoder, work), sentences),
        **{name: partial(_model_turn, folder, texts) for name, folder in models.items()},
    }


def race(runners: Mapping[str, Turn], gold: Sequence[nerkit.Document], rounds: int) -> dict[str, Any]:
    """Each one's median ``seconds``, and if it tags, its scores and the documents that it ``found``."""
    times: dict[str, list[float]] = {name: [] for name in runners}
    answers = {}
    for _ in range(rounds):
        for name, turn in runners.items():
            taken, answers[name] = turn()
            times[name].append(taken)
    results: dict[str, Any] = {name: {"seconds": statistics.median(own)} for name, own in times.items()}
    for name, found in answers.items():
        if found is not None:
            results[name] |= nerkit.score(gold, found) | {"found": found}
    return results


def _bare_turn(name: str, graph: Path | None, texts: Sequence[str]) -> tuple[float, None]:
    """The encoder's forward pass alone, on batches that are already tokenized, sorted and padded."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    lengths = [len(ids) for ids in tokenizer(list(texts))["input_ids"]]
    batches = [
        tokenizer([texts[number] for number in numbers], padding=True, return_tensors="pt")
        for numbers in sorted_batches(lengths, _FLOAT32_PIECES if graph is None else _INT8_PIECES)
    ]
    if graph is None:
        encoder = AutoModel.from_pretrained(name).eval()
        passes = [partial(encoder, **batch) for batch in batches]
    else:
        run = Graph(graph, torch.get_num_threads())
        inputs = [
            {"ids": own["input_ids"].numpy(), "attention": own["attention_mask"].numpy()} for own in batches
        ]
        passes = [partial(run, **own) for own in inputs]
    with torch.inference_mode():
        passes[0]()
        return sum(map(seconds, passes)), None


def _model_turn(folder: Path, texts: Sequence[str]) -> tuple[float, list[nerkit.Document]]:
    # Loaded anew, so that no round finds its words in a cache.
    predictor = nerkit.load(folder, device="cpu")
    predictor(_WARM_UP)
    gc.collect()  # What loading left is not the model's to collect.
    began = clock()
    found = list(predictor.pipe(texts))
    return clock() - began, found


def spacy_turn(work: Path, texts: Sequence[str]) -> tuple[float, list[nerkit.Document]]:
    nlp = spacy_cnn.trained(work)
    nlp(_WARM_UP)
    gc.collect()
    began = clock()
    tagged = list(nlp.pipe(texts, batch_size=256))
    return clock() - began, spacy_cnn.as_documents(tagged)
