"""Scores the attributes of given gold entities: our rules, medspaCy's ConText, negspacy and any models.

    python benchmarks/accuracy/attributes.py --split test [MODEL]...

For each attribute, a peer gets the sentence splitter, the built-in list of cues and the set of its categories
that are best on validation. Chia's `negated` is scored on every entity, and FDA ADR's attributes on its
adverse reactions, since no other label has them. A model is scored on the corpora whose labels it has.

The learned head in docs/results.md was scored by `nerkit evaluate --given-entities`.
"""

import argparse
import json
import subprocess
import sys
import venv
from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import nerkit
from nerkit import Document, Entity
from nerkit.data.entity_meta import attributes_of
from nerkit.stages.base import without_meta
from nerkit.stages.context import ContextRules

_PEER_PACKAGES = ["medspacy==1.3.1", "negspacy==1.0.4"]


class Task(NamedTuple):
    corpus: str
    attribute: str
    label: str | None  # The one label that has the attribute, or None if any may.

    def counts(self, entity: Entity) -> bool:
        return self.label in (None, entity.label)


TASKS = [
    Task("chia", "negated", None),
    Task("fda_adr", "hypothetical", "AdverseReaction"),
    Task("fda_adr", "negated", "AdverseReaction"),
]


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", help="Run folders or model folders that predict attributes.")
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--folder", type=Path, default=Path("runs/attributes"), help="For the peers' files.")
    return parser.parse_args()


def entities_of(documents: Sequence[Document]) -> list[Entity]:
    return [entity for document in documents for entity in document.entities or ()]


def flags_of(documents: Sequence[Document], task: Task) -> list[bool]:
    return [attributes_of(entity).get(task.attribute) is True for entity in entities_of(documents)]


def score(task: Task, gold: Sequence[Document], predicted: Sequence[bool]) -> tuple[float, float, float]:
    """Precision, recall and F1, from a flag for each of the gold's entities."""
    rows = zip(entities_of(gold), flags_of(gold, task), predicted, strict=True)
    pairs = [(is_true, is_flagged) for entity, is_true, is_flagged in rows if task.counts(entity)]
    right = sum(is_true and is_flagged for is_true, is_flagged in pairs)
    true, flagged = (sum(column) for column in zip(*pairs, strict=True))
    return right / max(flagged, 1), right / max(true, 1), 2 * right / max(true + flagged, 1)


def peer_python(folder: Path) -> Path:
    """An environment that is made on first use, since medspaCy pins its own spaCy."""
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        venv.create(folder, with_pip=True, clear=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PEER_PACKAGES], check=True)
        ready.touch()
    return python


def peer_categories(folder: Path, name: str, documents: Sequence[Document]) -> dict[str, dict[str, Any]]:
    """For each peer and each of its set-ups, every entity's categories. They are computed once."""
    file = folder / f"{name}.json"
    if not file.exists():
        given = [(own.text, [(e.start, e.end) for e in own.entities or ()]) for own in documents]
        command = [peer_python(folder / "environment"), Path(__file__).with_name("attributes_peer.py")]
        answer = subprocess.run(command, input=json.dumps(given).encode(), stdout=subprocess.PIPE, check=True)
        file.write_bytes(answer.stdout)
    return {
        peer: {setup: [set(own) for document in found for own in document] for setup, found in setups.items()}
        for peer, setups in json.loads(file.read_bytes()).items()
    }


def peer_flags(
    task: Task, splits: dict[str, list[Document]], split: str, folder: Path
) -> Iterator[tuple[str, list[bool]]]:
    """Each peer's name with the choices made on validation, and its flags on ``split``."""
    found = {name: peer_categories(folder, f"{task.corpus}-{name}", own) for name, own in splits.items()}
    for peer, setups in found["validation"].items():
        f1_of_choice = {}
        for setup, categories in setups.items():
            names = sorted(set().union(*categories))
            for size in range(1, len(names) + 1):
                for chosen in combinations(names, size):
                    flags = [not own.isdisjoint(chosen) for own in categories]
                    f1_of_choice[setup, chosen] = score(task, splits["validation"], flags)[2]
        setup, chosen = max(f1_of_choice, key=f1_of_choice.__getitem__)
        name = f"{peer} ({setup}; {' + '.join(chosen)})"
        yield name, [not own.isdisjoint(chosen) for own in found[split][peer][setup]]


def main() -> None:
    settings = parse_settings()
    predictors = {model: nerkit.load(model) for model in settings.models}
    print(f"| on {settings.split} | system | precision | recall | F1 |\n|---|---|---|---|---|")
    for task in TASKS:
        splits = {name: nerkit.read(name, task.corpus) for name in {"validation", settings.split}}
        gold = splits[settings.split]
        given = list(map(without_meta, gold))
        flags = dict(peer_flags(task, splits, settings.split, settings.folder))
        flags["our rules"] = flags_of(list(ContextRules().pipe(given)), task)
        labels = {entity.label for entity in entities_of(gold)}
        for model, predictor in predictors.items():
            if labels & set(predictor.labels):
                flags[model] = flags_of(list(predictor.pipe(given, given_entities=True)), task)
        for system, predicted in flags.items():
            cells = " | ".join(f"{100 * value:.1f}" for value in score(task, gold, predicted))
            print(f"| {task.corpus}, {task.attribute} | {system} | {cells} |")
            sys.stdout.flush()


if __name__ == "__main__":
    main()
