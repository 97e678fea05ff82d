"""Trains configs on a few thousand annotated words, and scores them on a whole split.

    python benchmarks/accuracy/few_words.py hybrid auto --split test

For each seed, every config gets the same random training documents and nothing else, so it holds out its own
validation data from them. Run the same command again to go on after a stop.

With ``--method everything`` nothing is held out or tuned. With ``--method self_training`` the config's model
teaches a new one of its own size, on more of the corpus's text and the same gold.
"""

import argparse
from itertools import product
from pathlib import Path

from sampling import samples

import nerkit

SELF_TRAINING_EPOCHS = 3


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("configs", nargs="+", help="shipped configs or files, with the variables of auto")
    parser.add_argument("--folder", type=Path, default=Path("runs/few_words"))
    parser.add_argument("--corpora", nargs="+", default=["chia", "ncbi_disease"])
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--method", choices=["plain", "everything", "self_training"], default="plain")
    parser.add_argument("--unlabelled-words", type=int, default=40_000)
    parser.add_argument("--words", type=int, default=5000)
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    return parser.parse_args()


def measure(settings: argparse.Namespace, corpus: str, config: str, seed: int) -> list[str]:
    """The figures of one config on one sample."""
    documents, unlabelled = samples(
        nerkit.read("train", corpus), seed, settings.words, settings.unlabelled_words
    )
    run = settings.folder / f"{corpus}-{settings.words}-{Path(config).stem}-seed{seed}"
    variables = {"train": documents, "encoder": settings.encoder, "seed": seed}
    if settings.method == "everything":
        # Validation only reports here, so a few of the training documents will do.
        variables["validation"] = [document for document in documents if document.entities][:3]
        run = run.with_name(f"{run.name}-everything")
        nerkit.train(config, run, variables=variables, overrides={"trainer.tune": False}, recover=True)
    else:
        nerkit.train(config, run, variables=variables, recover=True)
    if settings.method == "self_training":
        variables |= {"teacher": str(run), "text": unlabelled}
        variables |= {"layers": None, "epochs": SELF_TRAINING_EPOCHS}
        run = run.with_name(f"{run.name}-self-trained")
        nerkit.train("distill", run, variables=variables, recover=True)
    scores = nerkit.evaluate(run, nerkit.read(settings.split, corpus))
    calibration = scores["calibration"]
    highest = calibration["bins"][-1]
    is_sure = highest["mean_score"] >= 0.9
    sure = f"{100 * highest['precision']:.1f} of {highest['predicted']:,}" if is_sure else "none"
    return [f"{100 * scores['f1']:.2f}", f"{calibration['error']:.3f}", sure]


def main() -> None:
    settings = parse_settings()
    print(f"| corpus | config | seed | F1 {settings.split} | calibration error | precision from 0.9 up |")
    print("|---|---|---|---|---|---|")
    for corpus, config, seed in product(settings.corpora, settings.configs, settings.seeds):
        figures = measure(settings, corpus, config, seed)
        print(f"| {corpus} | {config} | {seed} | {' | '.join(figures)} |", flush=True)


if __name__ == "__main__":
    main()
