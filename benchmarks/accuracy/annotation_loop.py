"""Simulates rounds of annotation, to compare ``nerkit suggest`` with random choice at equal words.

    python benchmarks/accuracy/annotation_loop.py --folder runs/annotation_loop

For each seed, both strategies start from the same random documents and the same model. A round chooses from a
pool of training documents, takes their gold entities as the annotator's work, and trains `auto` afresh. One
sample of the validation split chooses the epoch and the threshold, and another is scored. Test is not read.

Run the same command again to go on after a stop.

By default it starts from 1,500 random words of NCBI disease, and twice adds 1,500.
"""

import argparse
import json
import statistics
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from sampling import samples, word_count

import nerkit
from nerkit import Document
from nerkit.annotation.suggesting.choosing import Budget, suggest_documents
from nerkit.atomic import replacing

Strategy = Literal["uncertain", "random"]
STRATEGIES: tuple[Strategy, ...] = ("uncertain", "random")
# Smaller than the default, so that a few thousand words make enough steps.
BATCH_PIECES = 256

Point = dict[str, Any]
"""One trained model: the ``ids`` and the ``words`` of its training documents, and its ``f1``."""


def write_json(value: Any, path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(value), encoding="utf-8")


@dataclass
class Simulation:
    settings: argparse.Namespace
    train: list[Document]
    tuning: list[Document]
    scoring: list[Document]

    def curve(self, seed: int, strategy: Strategy) -> list[Point]:
        """The point at the start, and after each round."""
        settings = self.settings
        start, pool = samples(self.train, seed, settings.start_words, settings.pool_words)
        gold = {document.id: document for document in start + pool}
        texts = [replace(document, entities=None) for document in pool]
        run = settings.folder / f"seed{seed}-start"
        points = [self.saved(run) or self.measure(run, start, seed)]
        for number in range(1, settings.rounds + 1):
            previous, run = run, settings.folder / f"seed{seed}-{strategy}-{number}"
            point = self.saved(run)
            if point is None:
                annotated = [gold[id] for id in points[-1]["ids"]]
                # What an earlier round could not spend is carried over, to keep the strategies level.
                target = points[0]["words"] + number * settings.round_words
                budget = Budget(words=target - points[-1]["words"])
                model = nerkit.load(previous, device=settings.device)
                chosen = suggest_documents(
                    model, texts, budget, annotated=annotated, strategy=strategy, seed=seed
                )
                point = self.measure(run, annotated + [gold[document.id] for document in chosen], seed)
            points.append(point)
        return points

    def saved(self, run: Path) -> Point | None:
        path = run.with_suffix(".json")
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else None

    def measure(self, run: Path, documents: list[Document], seed: int) -> Point:
        settings = self.settings
        data = {"train": documents, "validation": self.tuning}
        variables = {**data, "encoder": settings.encoder, "epochs": settings.epochs, "seed": seed}
        overrides = {"trainer.batch_pieces": BATCH_PIECES}
        nerkit.train(
            "auto", run, variables=variables, overrides=overrides, device=settings.device, recover=True
        )
        f1 = nerkit.evaluate(run, self.scoring, device=settings.device)["f1"]
        point = {"ids": [document.id for document in documents], "words": word_count(documents), "f1": f1}
        write_json(point, run.with_suffix(".json"))
        print(f"{run.name}: {point['words']:,} words, F1 {100 * f1:.1f}", file=sys.stderr)
        return point


def print_table(curves: dict[str, list[list[Point]]]) -> None:
    """``curves`` has, for each strategy, a curve for each seed."""
    print(
        "| words, suggest / random | F1, suggest | F1, random | difference | by seed |\n|---|---|---|---|---|"
    )
    by_round = (zip(*curves[strategy], strict=True) for strategy in STRATEGIES)
    for sides in zip(*by_round, strict=True):
        words = " / ".join(f"{statistics.mean(point['words'] for point in side):,.0f}" for side in sides)
        suggested, baseline = ([100 * point["f1"] for point in side] for side in sides)
        differences = [one - other for one, other in zip(suggested, baseline, strict=True)]
        by_seed = ", ".join(f"{difference:+.1f}" for difference in differences)
        difference = statistics.mean(differences)
        print(f"| {words} | {summary(suggested)} | {summary(baseline)} | {difference:+.1f} | {by_seed} |")
    print("\nF1 is the mean over the seeds, with its standard deviation.")


def summary(values: Sequence[float]) -> str:
    spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{statistics.mean(values):.1f}{spread}"


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/annotation_loop"))
    parser.add_argument("--corpus", choices=["ncbi_disease", "chia"], default="ncbi_disease")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--device")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--start-words", type=int, default=1500)
    parser.add_argument("--round-words", type=int, default=1500)
    parser.add_argument("--pool-words", type=int, default=30_000)
    parser.add_argument("--tuning-words", type=int, default=2000)
    parser.add_argument("--scoring-words", type=int, default=12_000)
    return parser.parse_args()


def claim_folder(settings: argparse.Namespace) -> None:
    """Saved points are reused only under the settings that made them. Seeds and rounds can be added."""
    free = ("folder", "device", "seeds", "rounds")
    fixed = {name: value for name, value in vars(settings).items() if name not in free}
    path = settings.folder / "settings.json"
    if path.exists() and json.loads(path.read_text(encoding="utf-8")) != fixed:
        sys.exit(
            f"{settings.folder} was begun with other settings, which are in {path}. Give another --folder."
        )
    write_json(fixed, path)


def main() -> None:
    settings = parse_settings()
    claim_folder(settings)
    documents = nerkit.read("train", settings.corpus)
    train = [replace(document, id=str(number)) for number, document in enumerate(documents)]
    validation = nerkit.read("validation", settings.corpus)
    tuning, scoring = samples(validation, 0, settings.tuning_words, settings.scoring_words)
    simulation = Simulation(settings, train, tuning, scoring)
    curves: dict[str, list[list[Point]]] = {strategy: [] for strategy in STRATEGIES}
    for seed in settings.seeds:
        for strategy in STRATEGIES:
            curves[strategy].append(simulation.curve(seed, strategy))
    print_table(curves)


if __name__ == "__main__":
    main()
