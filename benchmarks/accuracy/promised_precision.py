"""Checks a promised precision on documents that it was not made on.

    python benchmarks/accuracy/promised_precision.py --splits validation test

`auto` is trained on each corpus's training split alone, and tags the given splits once. Their documents are
then divided at random into halves, many times. The promise is made on one half, as `nerkit calibrate` makes
it, and checked on the other. The model's own calibration is kept, since a new one leaves the order of the
scores as it is.

"Held" is the share of the divisions in which the accepted entities have the precision, or none is accepted.
"Hindsight" is the most that any threshold could have accepted, chosen on the second half itself. Labels with
few entities have no row of their own, but are part of "all", and of the last column.

`auto` has two epochs on FDA ADR, and six on Chia.
"""

import argparse
import random
import statistics
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import nerkit
from nerkit.decision.promise import Promise
from nerkit.decision.promising import Judged, judge, label_threshold

EPOCHS = {"fda_adr": 2, "chia": 6}
FEWEST_FOR_A_ROW = 600


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/promised_precision"))
    parser.add_argument("--corpora", nargs="+", choices=list(EPOCHS), default=list(EPOCHS))
    parser.add_argument("--splits", nargs="+", default=["validation"])
    parser.add_argument("--precisions", type=float, nargs="+", default=[0.8, 0.9, 0.95])
    parser.add_argument("--divisions", type=int, default=200)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    return parser.parse_args()


def in_hindsight(entities: Sequence[Judged], precision: float) -> int:
    """The most entities that a threshold can accept at this precision."""
    most = right = 0
    for count, entity in enumerate(sorted(entities, key=lambda own: -own.rank), 1):
        right += entity.right
        if right >= precision * count:
            most = count
    return most


def one_division(
    judged: dict[str, list[Judged]], first: set[int], precision: float, lowest: float
) -> dict[str, list[int]]:
    """For each label and for "all": the second half's entities, accepted, right, and those of hindsight."""
    counts = {}
    for label, entities in judged.items():
        own = [entity for entity in entities if entity.document in first]
        others = [entity for entity in entities if entity.document not in first]
        threshold, _ = label_threshold(own, precision, lowest, len(first))
        accepted = [entity.right for entity in others if threshold is not None and entity.rank >= threshold]
        counts[label] = [len(others), len(accepted), sum(accepted), in_hindsight(others, precision)]
    return {"all": list(map(sum, zip(*counts.values(), strict=True))), **counts}


def measure(settings: argparse.Namespace, corpus: str) -> None:
    run = settings.folder / corpus
    variables = {"train": "train", "format": corpus, "encoder": settings.encoder, "epochs": EPOCHS[corpus]}
    nerkit.train("auto", run, variables=variables, recover=True)
    gold = [document for split in settings.splits for document in nerkit.read(split, corpus)]
    predictor = nerkit.load(run)
    judged = judge(gold, list(predictor.pipe(gold)), Promise(0, {}))
    documents = sorted({entity.document for entities in judged.values() for entity in entities})
    for precision in settings.precisions:
        rng = random.Random(0)
        by_label = defaultdict(list)
        every_label_held = []
        for _ in range(settings.divisions):
            first = set(rng.sample(documents, len(documents) // 2))
            counts = one_division(judged, first, precision, predictor.threshold)
            every_label_held.append(all(right >= precision * kept for _, kept, right, _ in counts.values()))
            for label, own in counts.items():
                by_label[label].append(own)
        for label, divisions in by_label.items():
            entities, accepted, _, hindsight = map(statistics.mean, zip(*divisions, strict=True))
            held = statistics.mean(right >= precision * kept for _, kept, right, _ in divisions)
            if entities >= FEWEST_FOR_A_ROW:
                shares = f"{held:.1%} | {accepted / entities:.0%} | {hindsight / entities:.0%}"
                jointly = f"{statistics.mean(every_label_held):.1%}" if label == "all" else ""
                print(
                    f"| {corpus} | {precision} | {label} | {entities:,.0f} | {shares} | {jointly} |",
                    flush=True,
                )


def main() -> None:
    settings = parse_settings()
    print("| corpus | precision | label | entities | held | accepted | hindsight | held for every label |")
    print("|---|---|---|---|---|---|---|---|")
    for corpus in settings.corpora:
        measure(settings, corpus)


if __name__ == "__main__":
    main()
