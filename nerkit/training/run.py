"""A whole run, from a config to a folder with a model and its scores."""

import json
import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from accelerate import Accelerator
from accelerate.utils import broadcast_object_list, set_seed

from nerkit.atomic import replacing, write_json
from nerkit.config.building import build
from nerkit.config.loading import apply_overrides, config_name, load_config
from nerkit.errors import NerkitError
from nerkit.inference.predictor import load
from nerkit.models.card import model_card
from nerkit.models.locating import find_model
from nerkit.models.saving import saved_config
from nerkit.reporting.stderr import StandardError
from nerkit.training.checkpoints import Progress, read_record
from nerkit.training.display import describe_sizes
from nerkit.training.evaluating import evaluate_and_write
from nerkit.training.experiment import Experiment, check_experiment
from nerkit.training.preparing import prepare, survey
from nerkit.training.processes import start_accelerator
from nerkit.training.provenance import hardware, library_versions, model_size
from nerkit.training.run_folder import RunFolder, refuse_changes
from nerkit.training.splits import Splits, fingerprint
from nerkit.training.trainer import Trainer

logger = logging.getLogger(__name__)


def train(
    config: str | Path | Mapping[str, Any],
    folder: str | Path | None = None,
    *,
    variables: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    device: str | None = None,
    recover: bool = False,
    force: bool = False,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Train a model, and return what is written to ``metrics.json``. The arguments are ``nerkit train``'s.

    ``config`` is a path, the name of a shipped config or a dict. Of several processes, only the main one
    returns the scores.
    """
    if force and recover:
        raise NerkitError("--force starts again and --recover goes on. Give only one of them.")
    filled, start_from = _checked(config, variables or {}, overrides or {})
    name = "run" if isinstance(config, Mapping) else config_name(config)
    place = RunFolder(Path(folder or Path("runs", name)).expanduser())
    if start_from and start_from.resolve().is_relative_to(place.path.resolve()):
        raise NerkitError(
            f"trainer.start_from is in {place.path}, which this run would replace. Choose another with -s."
        )
    experiment = build(Experiment, filled)
    settings = experiment.trainer.build()
    accelerator, target = start_accelerator(device, settings.precision)
    main = accelerator.is_main_process

    with ExitStack() as stack:
        stack.enter_context(_progress_logged(main))
        with _main_first(accelerator):
            if main and not dry_run:
                stack.enter_context(place.claimed(force=force, recover=recover))
        with accelerator.main_process_first():
            splits = experiment.data.read(experiment.seed)
        hashes = {split: fingerprint(documents) for split, documents in splits.items()}
        run = {"config": filled, "data": hashes, "processes": accelerator.num_processes}
        if recover and not dry_run and _recovered_whole(place, run):
            logger.info("The run in %s has already finished.", place.path)
            return place.read_metrics()

        set_seed(experiment.seed % 2**32)
        with accelerator.main_process_first():
            pipeline, sentences = prepare(filled, splits["train"], start_from)
        surveys = {
            split: survey(pipeline, found, training=split == "train") for split, found in splits.items()
        }
        metrics: dict[str, Any] = {
            "seed": experiment.seed,
            "data": {split: found | {"sha256": hashes[split]} for split, found in surveys.items()},
            "model": model_size(pipeline.model),
            "versions": library_versions(),
            "hardware": hardware(target, accelerator.mixed_precision, accelerator.num_processes),
        }
        if dry_run:
            return metrics
        # Only now, with the data read and the model built, is an earlier run given up.
        with _main_first(accelerator):
            if main:
                place.clear(everything=not (recover and place.checkpoint.exists()))
                stack.enter_context(place.logging())
                write_json(place.config, filled)
        for line in describe_sizes(metrics):
            logger.info(line)

        def record(progress: Progress) -> None:
            metrics.update(history=progress.history, best_epoch=progress.best_epoch)
            if main:
                with place.writing("the scores"):
                    write_json(place.metrics, metrics)

        pipeline.model.to(target)
        trainer = Trainer(pipeline, sentences, splits["validation"], settings, accelerator, place, run)
        logger.info(
            "Training on %s for %d epochs (%d steps), in %s.",
            target,
            trainer.plan.epochs,
            trainer.plan.steps,
            place.path,
        )
        record(trainer.train(record))
        accelerator.end_training()
        if main:
            with place.writing("the results"):
                _finish(place, experiment, splits, metrics, str(target))
        return metrics


def _checked(
    config: str | Path | Mapping[str, Any], variables: Mapping[str, Any], overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], Path | None]:
    """The filled config, and the folder of the model to start from."""
    if not isinstance(config, Mapping):
        filled = check_experiment(load_config(config, variables, overrides), str(config))
    elif variables:
        raise NerkitError("variables are for Jsonnet configs. For a dict, use overrides.")
    else:
        filled = check_experiment(apply_overrides(dict(config), overrides), "The config")
    if filled["trainer"]["start_from"] is None:
        return filled, None
    folder = find_model(filled["trainer"]["start_from"])
    earlier = saved_config(folder)
    filled["model"], filled["data"]["preprocessor"] = earlier["model"], earlier["preprocessor"]
    return filled, folder


def _recovered_whole(place: RunFolder, run: dict[str, Any]) -> bool:
    """Whether the run has nothing left to do. Raises if it is not the run that is in the folder."""
    if finished := place.finished:
        hashes = {split: found["sha256"] for split, found in place.read_metrics()["data"].items()}
        before = run | {"config": json.loads(place.config.read_text(encoding="utf-8")), "data": hashes}
    elif place.checkpoint.exists():
        before = read_record(place.checkpoint)["run"]
    elif place.model.exists() and place.metrics.exists():
        raise NerkitError(
            f"{place.path} has a model but no checkpoint to go on from. Start again with --force."
        )
    else:
        return False
    # Checked again, so that arguments added by a later release take their defaults.
    refuse_changes(
        place.path, before | {"config": check_experiment(before["config"], str(place.config))}, run
    )
    return finished


def _finish(
    place: RunFolder, experiment: Experiment, splits: Splits, metrics: dict[str, Any], device: str
) -> None:
    """Score the model as it was saved."""
    predictor = load(place.model, device=device)
    metrics["threshold"] = predictor.threshold
    for split in ("validation", "test"):
        if split in splits:
            fresh = [metric.build() for metric in experiment.metrics]
            metrics[split] = evaluate_and_write(predictor, splits[split], fresh, place.predictions, split)
    with replacing(place.model / "README.md") as draft:
        draft.write_text(model_card(saved_config(place.model), predictor.labels, metrics), encoding="utf-8")
    write_json(place.metrics, metrics)
    place.checkpoint.unlink(missing_ok=True)
    logger.info("Kept epoch %d in %s.", metrics["best_epoch"], place.model)


@contextmanager
def _main_first(accelerator: Accelerator) -> Iterator[None]:
    """The others wait for the main process, and leave quietly if it refuses to go on."""
    try:
        yield
    except NerkitError:
        broadcast_object_list([True])
        raise
    if broadcast_object_list([False])[0]:
        sys.exit(2)


@contextmanager
def _progress_logged(shown: bool) -> Iterator[None]:
    """Training reports through logging, which is silent by default."""
    ours = logging.getLogger("nerkit")
    level, handler = ours.level, None if ours.hasHandlers() else StandardError()
    ours.setLevel(level or logging.INFO if shown else logging.ERROR)
    if handler:
        ours.addHandler(handler)
    try:
        yield
    finally:
        ours.setLevel(level)
        if handler:
            ours.removeHandler(handler)
