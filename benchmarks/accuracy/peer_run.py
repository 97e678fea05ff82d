"""Trains one peer in the peers' environment. Reads a JSON request on standard input, and prints its answers.

Both get nerkit's learning rates, 1e-4 for the encoder and 1e-3 for the rest, on a schedule by the clock.
"""

import json
import random
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import torch
from peer_spancat import spancat_pipeline

Words = list[str]
Examples = list[tuple[Words, list[tuple[int, int, str]]]]
Tagger = Callable[[list[Words]], list[list[tuple[int, int, str, float]]]]

_ENCODER_LR, _LR, _WARM_UP, _BATCH, _FLOOR = 1e-4, 1e-3, 0.06, 12, 0.02


class Budget:
    """Starts at the first question, so that a peer's preparations are free."""

    def __init__(self, minutes: float) -> None:
        self.seconds, self.began, self.sentences = 60 * minutes, 0.0, 0

    def used(self) -> float:
        self.began = self.began or time.monotonic()
        return (time.monotonic() - self.began) / self.seconds

    def factor(self) -> float:
        return max(0.0, min(self.used() / _WARM_UP, (1 - self.used()) / (1 - _WARM_UP)))


def span_marker(
    train: Examples, labels: list[str], encoder: str, widest: int, budget: Budget, seed: int
) -> Tagger:
    """It takes one tag for each word and finds no overlaps, so it learns the outermost entities."""
    from datasets import Dataset
    from span_marker import SpanMarkerModel, Trainer
    from transformers import TrainerCallback, TrainingArguments

    names = ["O", *(f"{edge}-{label}" for label in labels for edge in "BI")]
    rows = []
    for words, spans in train:
        tags = [0] * len(words)
        for start, end, label in sorted(spans, key=lambda span: span[0] - span[1]):
            if not any(tags[start:end]):
                tags[start:end] = [names.index(f"B-{label}")] + [names.index(f"I-{label}")] * (
                    end - start - 1
                )
        rows.append({"tokens": words, "ner_tags": tags})
    model = SpanMarkerModel.from_pretrained(
        encoder, labels=names, model_max_length=256, marker_max_length=128, entity_max_length=widest
    )
    groups = [(model.encoder, _ENCODER_LR), (model.classifier, _LR)]
    optimizer = torch.optim.AdamW([{"params": part.parameters(), "lr": rate} for part, rate in groups])
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: budget.factor() if step else 0)

    class Clock(TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            budget.sentences = round(state.epoch * len(train))
            control.should_training_stop = budget.used() >= 1

    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(
            scratch,
            per_device_train_batch_size=4,
            num_train_epochs=1000,
            save_strategy="no",
            report_to="none",
            disable_tqdm=True,
            seed=seed,
        )
        data = Dataset.from_list(rows)
        Trainer(model, arguments, data, callbacks=[Clock()], optimizers=(optimizer, schedule)).train()
    keys = "word_start_index", "word_end_index", "label", "score"
    return lambda unseen: [
        [tuple(e[key] for key in keys) for e in own] for own in model.eval().predict(unseen)
    ]


def spancat(
    train: Examples, labels: list[str], encoder: str, widest: int, budget: Budget, seed: int
) -> Tagger:
    import spacy
    from spacy.tokens import Doc, Span
    from spacy.training import Example
    from thinc.api import Adam

    spacy.util.fix_random_seed(seed)
    nlp = spancat_pipeline(encoder, labels, widest, _FLOOR)

    def example(words: Words, spans: list[tuple[int, int, str]]) -> Example:
        gold = Doc(nlp.vocab, words)
        gold.spans["sc"] = [Span(gold, *span) for span in spans]
        return Example(Doc(nlp.vocab, words), gold)

    nlp.initialize(lambda: [example(*each) for each in train[:_BATCH]])
    optimizers = {"transformer": (Adam(), _ENCODER_LR), "spancat": (Adam(), _LR)}
    rng = random.Random(seed)
    while budget.used() < 1:
        order = rng.sample(train, len(train))
        for start in range(0, len(order), _BATCH):
            batch = [example(*each) for each in order[start : start + _BATCH]]
            nlp.update(batch, drop=0.1, sgd=False)
            for name, (optimizer, rate) in optimizers.items():
                optimizer.learn_rate = rate * budget.factor()
                nlp.get_pipe(name).finish_update(optimizer)
            budget.sentences += len(batch)
            if budget.used() >= 1:
                break

    def tag(unseen: list[Words]) -> list[list[tuple[int, int, str, float]]]:
        groups = (
            doc.spans["sc"] for doc in nlp.pipe((Doc(nlp.vocab, words) for words in unseen), batch_size=32)
        )
        return [
            [(s.start, s.end, s.label_, float(p)) for s, p in zip(group, group.attrs["scores"], strict=True)]
            for group in groups
        ]

    return tag


def main(
    peer: str,
    encoder: str,
    minutes: float,
    widest: int,
    seed: int,
    train: Examples,
    unseen: dict[str, list[Words]],
) -> dict[str, Any]:
    torch.manual_seed(seed)
    labels, budget = sorted({label for _, spans in train for _, _, label in spans}), Budget(minutes)
    tag = {"span_marker": span_marker, "spancat": spancat}[peer](train, labels, encoder, widest, budget, seed)
    device = "cuda" if peer == "span_marker" and torch.cuda.is_available() else "cpu"
    return {
        "history": [{"seconds": budget.used() * budget.seconds, "epochs": budget.sentences / len(train)}],
        "hardware": {"device": device, "threads": torch.get_num_threads(), "precision": "fp32"},
        "found": {split: tag(sentences) for split, sentences in unseen.items()},
    }


if __name__ == "__main__":
    print(json.dumps(main(**json.load(sys.stdin))))
