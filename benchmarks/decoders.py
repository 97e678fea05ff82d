"""Compares the decoders on one corpus: F1 on test with its interval, and speed.

    nerkit sweep sweep_decoders -s runs/decoders
    python benchmarks/decoders.py runs/decoders

Every finished variant in the folder becomes a row of a Markdown table. The differences and the speeds are
relative to the variant ``auto``.
"""

import argparse
import json
import os
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from speed.measures import clock

import nerkit
from nerkit.metrics.analysis.resampling import Array, difference_intervals, f1_intervals
from nerkit.metrics.average_precision import AveragePrecision
from nerkit.prediction.evaluating import evaluate

REFERENCE = "auto"
ROUNDS = 2
HEADER = (
    "variant",
    "AP validation",
    "AP discontinuous validation",
    "F1 test",
    "against `auto`",
    "F1 discontinuous test",
    "against `auto`",
    "minutes",
    "speed",
)


@dataclass
class Measured:
    """``counts`` is (documents, 2, 3): all entities and the discontinuous; gold, predicted and correct."""

    average_precision: dict[str, float]
    counts: Array
    training_seconds: float
    seconds: float


def finished_runs(sweep: Path) -> dict[str, Path]:
    """The run of each variant, the reference first."""
    runs = {}
    for path in sorted(sweep.rglob("metrics.json")):
        variant = read_json(path.parent.with_name("settings.json"))["variant"]
        if "validation" not in read_json(path):
            print(f"{path.parent} has not finished, and is left out.", file=sys.stderr)
        elif variant in runs:
            sys.exit(f"{sweep} holds several runs of '{variant}'. Give a sweep with one seed and one grid.")
        else:
            runs[variant] = path.parent
    if REFERENCE not in runs:
        sys.exit(f"{sweep} holds no finished run of the variant '{REFERENCE}'.")
    return {REFERENCE: runs[REFERENCE]} | runs


def read_json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


def average_precision(run: Path, validation: list[nerkit.Document]) -> dict[str, float]:
    """Without the run's selector, which would drop right candidates from the foot of the ranking."""
    predictor = nerkit.load(run, device="cpu", selector="threshold")
    return evaluate(predictor, validation, [AveragePrecision()])["average_precision"]


def measure(run: Path, validation: list[nerkit.Document], gold: list[nerkit.Document]) -> Measured:
    times = []
    for _ in range(ROUNDS):
        # Loaded anew, so that no round finds its words in a cache.
        predictor = nerkit.load(run, device="cpu")
        predictor("Warming up")
        began = clock()
        found = list(predictor.pipe(gold))
        times.append(clock() - began)
    counts = np.array([count(own, predicted) for own, predicted in zip(gold, found, strict=True)], float)
    training_seconds = sum(epoch["seconds"] for epoch in read_json(run / "metrics.json")["history"])
    return Measured(average_precision(run, validation), counts, training_seconds, statistics.median(times))


def count(gold: nerkit.Document, predicted: nerkit.Document) -> list[list[int]]:
    wanted, found = set(gold.entities or ()), set(predicted.entities or ())
    sides = (wanted, found, wanted & found)
    return [
        [len(side) for side in sides],
        [sum(entity.discontinuous for entity in side) for side in sides],
    ]


def f1_by_slice(counts: Array) -> Array:
    gold, predicted, correct = counts.sum(0).T
    return 2 * correct / (gold + predicted)


def with_intervals(values: Array, intervals: Array, style: str) -> list[str]:
    return [
        f"{value:{style}} ({low:{style}} to {high:{style}})"
        for value, (low, high) in zip(100 * values, 100 * intervals, strict=True)
    ]


def row(variant: str, own: Measured, reference: Measured) -> list[str]:
    scores = with_intervals(f1_by_slice(own.counts), f1_intervals(own.counts), ".1f")
    differences = ["", ""]
    if own is not reference:
        gains = f1_by_slice(own.counts) - f1_by_slice(reference.counts)
        differences = with_intervals(gains, difference_intervals(reference.counts, own.counts), "+.1f")
    return [
        variant,
        *(f"{100 * own.average_precision[key]:.1f}" for key in ("all", "discontinuous_only")),
        *(cell for pair in zip(scores, differences, strict=True) for cell in pair),
        f"{own.training_seconds / 60:.0f}",
        f"{reference.seconds / own.seconds:.2f}",
    ]


def main(sweep: Path) -> None:
    runs = finished_runs(sweep)
    corpus = read_json(runs[REFERENCE] / "config.json")["data"]["reader"]["type"]
    validation = list(nerkit.read("validation", corpus))
    gold = list(nerkit.read("test", corpus))
    measured = {variant: measure(run, validation, gold) for variant, run in runs.items()}
    rows = [row(variant, own, measured[REFERENCE]) for variant, own in measured.items()]
    for cells in (HEADER, ["---"] * len(HEADER), *rows):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sweep", type=Path, help="the folder of a sweep of sweep_decoders")
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}  # Before torch is imported.
    main(parser.parse_args().sweep)
