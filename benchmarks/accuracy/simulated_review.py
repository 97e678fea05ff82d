"""Measures what a model gains from verdicts on its predictions, with gold used as the verdicts.

    python benchmarks/accuracy/simulated_review.py --split test

`auto` is trained on the sample of few_words.py, and writes a workbook of its predictions on other training
documents. Each row gets a yes if the gold has exactly that entity, and otherwise a no. The rows are shuffled,
and `auto` is trained again on the sample and the workbook. Run the same command again to go on after a stop.
"""

import argparse
import random
from collections.abc import Sequence
from pathlib import Path

import openpyxl
from sampling import samples

import nerkit
from nerkit import Document, Entity


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/few_words"))
    parser.add_argument("--corpora", nargs="+", default=["ncbi_disease", "chia"])
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--words", type=int, default=5000)
    parser.add_argument("--reviewed-words", type=int, default=20_000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    return parser.parse_args()


def fill_in_verdicts(found: Path, reviewed: Path, gold: Sequence[Document], seed: int) -> None:
    """Save the workbook again with a verdict in each row. Its documents are numbered from 1."""
    book = openpyxl.load_workbook(found)
    sheet = book.worksheets[0]
    header, *rows = sheet.values
    random.Random(seed).shuffle(rows)
    for number, cells in enumerate(rows, 2):
        row = dict(zip(header, cells, strict=True))
        fragments = tuple(
            (int(start), int(end)) for start, end in map(str.split, row["fragments"].split(";"))
        )
        is_right = Entity(row["label"], fragments) in (gold[int(row["document"]) - 1].entities or ())
        row["verdict"] = "yes" if is_right else "no"
        for column, value in enumerate(row.values(), 1):
            cell = sheet.cell(number, column)
            cell.value = value
            if isinstance(value, str):
                cell.data_type = "s"  # Or a sentence that starts with = would become a formula.
    book.save(reviewed)


def measure(settings: argparse.Namespace, corpus: str, seed: int) -> list[str]:
    """The cells of one row of the results."""
    sample, others = samples(nerkit.read("train", corpus), seed, settings.words, settings.reviewed_words)
    variables = {"train": sample, "encoder": settings.encoder, "seed": seed}
    first = settings.folder / f"{corpus}-{settings.words}-auto-seed{seed}"
    nerkit.train("auto", first, variables=variables, recover=True)

    folder = first.with_name(f"{first.name}-review-{settings.reviewed_words}")
    gold, found, reviewed = folder / "gold.jsonl", folder / "found.xlsx", folder / "reviewed.xlsx"
    if not reviewed.exists():
        folder.mkdir(exist_ok=True)
        nerkit.write(sample, gold, force=True)
        texts = [Document(document.text, id=str(number)) for number, document in enumerate(others, 1)]
        nerkit.predict(first, texts, output=found, force=True)
        fill_in_verdicts(found, reviewed, others, seed)
    second = folder / "run"
    nerkit.train("auto", second, variables=variables | {"train": [str(gold), str(reviewed)]}, recover=True)

    counts = nerkit.check(reviewed)
    cells = [corpus, str(seed), f"{counts['confirmed']:,} / {counts['rejected']:,}"]
    for run in (first, second):
        scores = nerkit.evaluate(run, nerkit.read(settings.split, corpus))
        cells.append(" / ".join(f"{100 * scores[rate]:.1f}" for rate in ("precision", "recall", "f1")))
    return cells


def main() -> None:
    settings = parse_settings()
    print(
        f"| corpus | seed | yes / no | P / R / F1 {settings.split}, before | after |\n|---|---|---|---|---|"
    )
    for corpus in settings.corpora:
        for seed in settings.seeds:
            print(f"| {' | '.join(measure(settings, corpus, seed))} |", flush=True)


if __name__ == "__main__":
    main()
