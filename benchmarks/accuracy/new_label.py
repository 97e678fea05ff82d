"""Adds a few documents with a new label to old ones that lack it, and scores that label on a whole split.

    python benchmarks/accuracy/new_label.py --split test

The old documents are a random sample of a corpus with one label removed, and the new ones a smaller sample
with all labels. ``auto`` is trained on both, with no validation data, three times: on the files as they are,
with the old one marked as annotated for its own labels, and with it declared complete for the new label too.
Run the same command again to go on after a stop.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from sampling import samples

import nerkit
from nerkit import Document


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/new_label"))
    parser.add_argument("--corpus", default="chia")
    parser.add_argument("--label", default="Drug")
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--old-words", type=int, default=6000)
    parser.add_argument("--new-words", type=int, default=2000)
    parser.add_argument("--epochs", type=int, default=15)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    return parser.parse_args()


def without_label(document: Document, label: str) -> Document:
    return replace(document, entities=[entity for entity in document.entities or () if entity.label != label])


def main() -> None:
    settings = parse_settings()
    corpus, label = settings.corpus, settings.label
    old, new = samples(nerkit.read("train", corpus), settings.seed, settings.old_words, settings.new_words)
    old = [without_label(document, label) for document in old]
    versions_of_old = {
        "defaults": old,
        "marked": nerkit.mark(old, own_labels=True),
        "declared complete": nerkit.mark(old, own_labels=True, annotated_labels=[label]),
    }
    scored = nerkit.read(settings.split, corpus)

    print(f"{len(old)} old and {len(new)} new documents of {corpus}, scored on {settings.split}.\n")
    print(f"| old data | {label} recall | {label} precision | F1 of all labels |\n|---|---|---|---|")
    for name, documents in versions_of_old.items():
        run = settings.folder / f"{corpus}-{label}-seed{settings.seed}-{name.replace(' ', '-')}"
        variables = {"train": [documents, new], "encoder": settings.encoder}
        variables |= {"epochs": settings.epochs, "seed": settings.seed}
        nerkit.train("auto", run, variables=variables, recover=True)
        scores = nerkit.evaluate(run, scored)
        rates = scores["by_label"][label]["recall"], scores["by_label"][label]["precision"], scores["f1"]
        print(f"| {name} | {' | '.join(f'{100 * rate:.1f}' for rate in rates)} |", flush=True)


if __name__ == "__main__":
    main()
