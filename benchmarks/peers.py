"""Trains a peer on GENIA's split and nerkit's tokens for a budget of time, and scores it with nerkit.

    python benchmarks/peers.py span_marker --minutes 45
    python benchmarks/peers.py spancat --minutes 45

The peers are installed under ``--work`` on first use. The result is a folder that ``results.py`` reads.
They train in float32, so compare them with a run that has ``-o trainer.precision=fp32``.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from peer_environment import PEERS, peer_python

from nerkit import Document, Sentence, TokenEntity
from nerkit.atomic import write_json
from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.data.readers.opening import read_documents
from nerkit.data.writers.opening import write_documents
from nerkit.decision import fitting as tuning
from nerkit.decision.calibration import Thresholds
from nerkit.text.alignment import align
from nerkit.text.preprocessor import Preprocessor

Split = list[tuple[Document, list[Sentence]]]


def read(split: str, documents: int | None) -> Split:
    preprocessor = build(Preprocessor, check(Preprocessor, {}))
    pairs = [(d, preprocessor.sentences(d)) for d in list(read_documents(split, "genia"))[:documents]]
    for document, sentences in pairs:
        align(document, sentences)
    return pairs


def as_documents(split: Split, found: list[list[Any]]) -> Iterator[Document]:
    answers = iter(found)
    for document, sentences in split:
        entities = [
            sentence.to_entity(TokenEntity(label, ((start, end),), score))
            for sentence in sentences
            for start, end, label, score in next(answers)
        ]
        yield replace(document, entities=entities)


def main(options: argparse.Namespace) -> None:
    splits = {name: read(name, options.documents) for name in ("train", "validation", "test")}
    sentences = {name: [s for _, own in split for s in own] for name, split in splits.items()}
    request = {key: getattr(options, key) for key in ("peer", "encoder", "minutes", "widest", "seed")} | {
        "train": [(s.words, [(e.start, e.end, e.label) for e in s.entities]) for s in sentences.pop("train")],
        "unseen": {name: [s.words for s in own] for name, own in sentences.items()},
    }
    command = [
        peer_python(options.work.absolute() / "peers"),
        Path(__file__).parent / "accuracy" / "peer_run.py",
    ]
    done = subprocess.run(command, input=json.dumps(request), stdout=subprocess.PIPE, text=True, check=True)
    metrics = json.loads(done.stdout.splitlines()[-1])
    found = {name: list(as_documents(splits[name], own)) for name, own in metrics.pop("found").items()}
    gold = {name: [document for document, _ in splits[name]] for name in found}
    # Each peer gets a threshold tuned on validation, as nerkit's models do.
    metrics["threshold"] = cut = tuning.best_threshold(gold["validation"], found["validation"])
    folder = options.folder or Path("runs", options.peer)
    for name in found:
        files = folder / "predictions" / f"{name}.gold.jsonl", folder / "predictions" / f"{name}.jsonl"
        write_documents(gold[name], files[0], force=True)
        write_documents(
            (tuning.above(document, Thresholds(cut, cut)) for document in found[name]), files[1], force=True
        )
        metrics[name] = json.loads(
            subprocess.check_output([sys.executable, "-m", "nerkit", "score", *files, "--json"])
        )
        print(f"{name}: F1 {100 * metrics[name]['f1']:.1f}")
    model = {"peer": options.peer, "embedders": [{"type": "transformer", "name": options.encoder}]}
    config = {"data": {"reader": {"type": "genia"}}, "model": model}
    write_json(folder / "config.json", config | {"minutes": options.minutes, "widest": options.widest})
    write_json(folder / "metrics.json", metrics | {"seed": options.seed})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("peer", choices=PEERS.values())
    add("--minutes", type=float, default=45, help="of training, over which the learning rate falls to 0")
    add("--widest", type=int, default=12, help="the most words in a span (default: 12)")
    add("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    add("--seed", type=int, default=13)
    add("--documents", type=int, help="only the first so many of each split, to try the script")
    add("--folder", "-s", type=Path, help="default: runs/PEER")
    add("--work", type=Path, default=Path("runs/benchmark"))
    main(parser.parse_args())
