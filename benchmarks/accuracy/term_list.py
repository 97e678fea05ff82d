"""Compares a list of terms with a model that has learned from the list's matches, on NCBI disease.

    python benchmarks/accuracy/term_list.py --split test

The list holds the entities of the first half of the training split. The model sees the text of the other half
and no gold at all: its epoch and its threshold are chosen on held-out matches.
"""

import argparse
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from score_table import print_score_table

import nerkit


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/term_list"))
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--epochs", type=int, default=3)
    return parser.parse_args()


def command(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "nerkit", *arguments], check=True, stdout=sys.stderr)


def make_matches(terms: Path, matches: Path) -> None:
    documents = nerkit.read("train", "ncbi_disease")
    half = len(documents) // 2
    listed, texts = matches.with_name("listed.jsonl"), matches.with_name("texts.jsonl")
    nerkit.write(documents[:half], listed)
    nerkit.write([replace(document, entities=None) for document in documents[half:]], texts)
    command("terms", listed, "--from-entities", "--case", "acronyms", "--output", terms)
    command("data", "match", terms, texts, matches)


def main() -> None:
    settings = parse_settings()
    terms, matches, run = (settings.folder / name for name in ("terms", "matches.jsonl", "run"))
    if not matches.exists():
        settings.folder.mkdir(parents=True, exist_ok=True)
        make_matches(terms, matches)
    variables = {"train": str(matches), "encoder": settings.encoder, "epochs": settings.epochs}
    nerkit.train("auto", run, variables=variables, recover=True)

    gold = nerkit.read(settings.split, "ncbi_disease")
    print_score_table({"the list": terms, "a model of its matches": run}, gold, settings.split)


if __name__ == "__main__":
    main()
