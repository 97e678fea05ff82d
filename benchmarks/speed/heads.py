"""The time and memory of a detector alone on one long row: sparse proposals against exhaustive ones."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import torch
from torch.profiler import profile

from nerkit import Document, Rows, SpanDetector, Vocabulary
from nerkit.config.building import build
from nerkit.text.alignment import align
from nerkit.text.preprocessor import Preprocessor
from speed.measures import seconds

LENGTHS = [32, 64, 128, 256, 512, 1024, 2048]
_WIDTH = 256
# Every span of 2,048 words would need several gigabytes.
_LONGEST_EXHAUSTIVE = 1024

Curves = dict[str, dict[int, tuple[float, float]]]


def _detectors(length: int) -> dict[str, dict[str, Any]]:
    regression = {"type": "boundary_regression"}
    detectors: dict[str, dict[str, Any]] = {
        "BR, 5 widths": regression | {"proposer": {"type": "listed", "widths": [1, 2, 4, 8, 16]}},
        "biaffine, every span": {"type": "biaffine"},
    }
    if length <= _LONGEST_EXHAUSTIVE:
        every = {"proposer": {"type": "exhaustive", "longest": length}, "regressor": {"type": "none"}}
        detectors["BR, every span"] = regression | every
    return detectors


@torch.inference_mode()
def measure_heads(gold: Sequence[Document]) -> Curves:
    """Milliseconds and the peak of tensor megabytes. The weights are random: the cost is in the proposals."""
    preprocessor, sentences = build(Preprocessor, {}), []
    for document in gold:
        align(document, own := preprocessor.sentences(document))
        sentences += own
    vocabulary = Vocabulary.count(sentences)
    curves: Curves = {}
    for length in LENGTHS:
        torch.manual_seed(0)
        arguments = Rows(torch.randn(1, length, _WIDTH), torch.ones(1, length, dtype=torch.bool)), 0.5, 512
        for name, config in _detectors(length).items():
            detector = build(SpanDetector, config, input_dim=_WIDTH, vocabulary=vocabulary).eval()
            with profile(profile_memory=True) as recording:
                detector(*arguments)
            events = sorted(recording.profiler.kineto_results.events(), key=lambda event: event.start_ns())
            peak = max(accumulate(event.nbytes() for event in events if event.name() == "[memory]"))
            times = [seconds(detector, *arguments)]
            while sum(times) < 0.2:
                times.append(seconds(detector, *arguments))
            curves.setdefault(name, {})[length] = 1000 * min(times), peak / 1e6
    return curves


def plot_heads(curves: Curves, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for column, (axes, title) in enumerate(
        zip(figure.subplots(1, 2), ("milliseconds", "megabytes"), strict=True)
    ):
        for name, points in curves.items():
            axes.loglog(list(points), [point[column] for point in points.values()], marker="o", label=name)
        axes.set(xlabel="words", ylabel=title)
        axes.set_xticks(LENGTHS, map(str, LENGTHS))
        axes.set_xticks([], minor=True)
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=100)
