"""What a report is about: a run folder, or a file of predictions."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nerkit.data.document import Coverage, Document, Entity
from nerkit.data.readers.opening import Reading
from nerkit.data.readers.predictions import read_predictions
from nerkit.errors import NerkitError, suggest
from nerkit.metrics.pairing import pair_documents
from nerkit.metrics.scoring import scorable
from nerkit.runs.folder import RunFolder

Pairs = list[tuple[Document, Document]]


@dataclass(frozen=True)
class System:
    """``pairs`` and ``candidates`` are (gold, predicted); the candidates come from a low threshold.

    ``unseen_linking`` is the accuracy that a run recorded on mentions that its linker was not trained on.
    """

    name: str
    pairs: Pairs
    candidates: Pairs | None = None
    history: list[dict[str, Any]] = field(default_factory=list)
    config: Any = None
    unseen_linking: dict[str, Any] | None = None


def is_run(path: str) -> bool:
    return RunFolder(Path(path)).has_records


def system_of(name: str, predicted: Iterable[Document], gold_name: str, gold: Iterable[Document]) -> System:
    """A set of predictions. One that nobody checked is no error, so it is neither counted nor drawn."""
    pairs = pair_documents(gold, predicted, gold_name, name)
    return System(name, [(truth, scorable(truth, prediction)) for truth, prediction in pairs])


def read_runs(runs: list[str], split: str | None, reading: Reading) -> tuple[list[System], str]:
    """The runs with their documents in one order, and the split that was read."""
    split = _choose_split(runs, split)
    first, *others = _on_shared_labels([_read_run(run, split, reading) for run in runs])
    return [first, *(_align(other, first) for other in others)], split


def _choose_split(runs: list[str], wanted: str | None) -> str:
    """The split that was asked for, or else test if every run has it, or else validation."""
    splits = []
    for run in runs:
        found = RunFolder(Path(run)).predicted_splits()
        if not found:
            raise NerkitError(
                f"{run} has no predictions/SPLIT.gold.jsonl, which training writes when it ends. "
                "Let it finish, or give files: nerkit report GOLD PREDICTED."
            )
        if wanted and wanted not in found:
            raise NerkitError(f"{run} has no predictions on '{wanted}'. {suggest(wanted, found)}")
        splits.append(found)
    if not (shared := set.intersection(*splits)):
        raise NerkitError(f"{' and '.join(runs)} have no split in common, so they cannot be compared.")
    return wanted or ("test" if "test" in shared else max(shared))


def _read_run(run: str, split: str, reading: Reading) -> System:
    folder = RunFolder(Path(run))
    gold_name = str(folder.gold(split))
    gold = list(replace(reading, format="jsonl").read(gold_name))

    def paired(path: Path) -> Pairs:
        return system_of(str(path), read_predictions(path, None, reading, "jsonl"), gold_name, gold).pairs

    candidates = folder.candidates(split)
    metrics = _read_object(folder.metrics)
    # The run's own figure covers all of its labels.
    linking = metrics.get(split, {}).get("linking", {}) if reading.labels.keep is None else {}
    return System(
        name=run,
        pairs=paired(folder.predicted(split)),
        candidates=paired(candidates) if candidates.exists() else None,
        history=metrics.get("history", []),
        config=_read_object(folder.config),
        unseen_linking=linking.get("unseen"),
    )


def _on_shared_labels(systems: list[System]) -> list[System]:
    """The runs, scored in each text only on the labels that all of them took to be annotated there.

    A run with a new label leaves it unscored in old test data, of which an earlier run records nothing.
    """
    if len(systems) < 2:
        return systems
    shared: dict[tuple[str, tuple[Entity, ...]], set[str]] = {}
    for gold in (gold for system in systems for gold, _ in system.pairs):
        if gold.annotated_only and (labels := gold.annotated_only.labels) is not None:
            shared.setdefault((gold.text, tuple(gold.entities or ())), set(labels)).intersection_update(
                labels
            )

    def narrowed(gold: Document, predicted: Document) -> tuple[Document, Document]:
        if (labels := shared.get((gold.text, tuple(gold.entities or ())))) is not None:
            gold = replace(gold, annotated_only=replace(gold.annotated_only or Coverage(), labels=[*labels]))
        return gold, scorable(gold, predicted)

    return [
        replace(
            system,
            pairs=[narrowed(*pair) for pair in system.pairs],
            candidates=system.candidates and [narrowed(*pair) for pair in system.candidates],
        )
        for system in systems
    ]


def _align(second: System, first: System) -> System:
    """``second`` with its documents in the order of ``first``. Both must have the same gold."""
    golds = pair_documents((g for g, _ in first.pairs), (g for g, _ in second.pairs), first.name, second.name)
    for number, (one, other) in enumerate(golds, 1):
        if (one.entities, one.annotated_only) != (other.entities, other.annotated_only):
            raise NerkitError(
                f"{first.name} and {second.name} have different gold entities in document "
                f"{f'number {number}' if one.id is None else repr(one.id)}. To compare them against one gold "
                "file: nerkit report GOLD PREDICTED OTHER_PREDICTED."
            )
    # With their gold's ids, the predictions fall into the same order as it did.
    predictions = (replace(predicted, id=gold.id) for gold, predicted in second.pairs)
    pairs = pair_documents((gold for gold, _ in first.pairs), predictions, first.name, second.name)
    return replace(second, pairs=pairs)


def _read_object(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        value = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise NerkitError(
            f"{path}: not valid JSON ({error}). Mend it, or remove it to report without it."
        ) from error
    if not isinstance(value, dict):
        raise NerkitError(f"{path}: expected a JSON object. Mend it, or remove it to report without it.")
    return value
