"""The table in which a benchmark compares a few models."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import nerkit


def print_score_table(models: Mapping[str, Path], gold: Sequence[nerkit.Document], split: str) -> None:
    print(f"| on {split} | precision | recall | F1 |\n|---|---|---|---|")
    for name, model in models.items():
        scores = nerkit.evaluate(model, gold)
        cells = " | ".join(f"{100 * scores[key]:.1f}" for key in ("precision", "recall", "f1"))
        print(f"| {name} | {cells} |")
