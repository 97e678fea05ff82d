"""A whole run, from a config to a folder with a model and its scores."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import set_seed

from nerkit.advice import for_python
from nerkit.annotation.teaching import Teachers, UnpaidTeacher
from nerkit.atomic import write_json
from nerkit.config.building import build
from nerkit.config.loading import config_name
from nerkit.data.entity_meta import attributes_of, concepts_of
from nerkit.data.readers.opening import files_on_disk
from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.runs.absent_labels import find_absences, tell_of_absences
from nerkit.runs.fingerprints import meta_fingerprint
from nerkit.runs.folder import RunFolder
from nerkit.runs.given import GivenDocuments
from nerkit.runs.log import RunLog
from nerkit.runs.split_documents import Splits, WeightedDocuments
from nerkit.runs.splits import DATA_RULES, SPLITS, DataSettings
from nerkit.scratch import scratch_folder
from nerkit.sources.locating import find_folder
from nerkit.stages.saving import fit_stages, inherit_stages, new_stages
from nerkit.training.callbacks.base import Callback, acts_on_gradients
from nerkit.training.choosing import choose_from_data
from nerkit.training.experiment import Experiment, Request, stage_files
from nerkit.training.finishing import finish
from nerkit.training.inputs.preparing import Prepared, prepare
from nerkit.training.inputs.repeats import documents_to_tune_on, without_scored_texts
from nerkit.training.loop.display import describe_sizes
from nerkit.training.loop.processes import main_decides, main_first, start_accelerator
from nerkit.training.loop.settings import TrainerSettings
from nerkit.training.loop.trainer import Trainer
from nerkit.training.memory import estimate_memory
from nerkit.training.recovery import first_release
from nerkit.training.recovery.identity import (
    data_rules_of,
    earlier_choices,
    identity_of,
    refuse_changes,
)
from nerkit.training.summary import summarize

logger = logging.getLogger(__name__)


@for_python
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
    """Train a model, as ``nerkit train`` does, and return what is written to ``metrics.json``.

    Wherever the config takes the path of data, it also takes a list of `Document`s. The run then keeps a
    copy of them. Of several processes, only the main one returns the scores.

    Args:
        config: A path, the name of a shipped config, or a dict.
        folder: The run's folder. By default, ``runs/CONFIG``.
        variables: The variables of a Jsonnet config, such as ``{"train": documents}``.
        overrides: Values to replace, by dotted key, such as ``{"trainer.epochs": 3}``.
        device: ``cpu``, ``cuda``, ``cuda:1`` or ``mps``. By default, CUDA if there is any.
        recover: Go on from the folder's last checkpoint.
        force: Replace the run that is in the folder.
        dry_run: Only read the data and build the model and its stages, and return their sizes. A
            language model that teaches is not asked. If its replies are not cached, the result has only
            their ``cost``.
    """
    if force and recover:
        raise NerkitError("--force starts again and --recover goes on. Give only one of them.")
    place = RunFolder(Path(folder or Path("runs", config_name(config))).expanduser())
    with ExitStack() as stack:
        # Load and check the config. Its mistakes are reported here, before any data is read.
        scratch = stack.enter_context(scratch_folder())
        given = GivenDocuments(scratch / "given")
        request = Request(*given.take_from([config, variables or {}, overrides or {}]))
        if request.start_from and request.start_from.resolve().is_relative_to(place.path.resolve()):
            raise NerkitError(
                f"trainer.start_from is in {place.path}, which this run would replace. "
                "Choose another with -s."
            )
        # A run's own config.json may stand for documents that were given in Python.
        for earlier in (place, RunFolder(request.folder)):
            given.copy_from(GivenDocuments(earlier.given_documents), request.config)
        data = build(DataSettings, request.config["data"])

        # Take the device and the folder. Every process runs this function, and only the main one writes.
        accelerator, own_device = start_accelerator(device, request.config["trainer"]["precision"])
        is_main = accelerator.is_main_process
        log = stack.enter_context(RunLog(is_main))
        if not dry_run:
            _refuse_inputs_in(place, data, stage_files(request.config))
            with main_decides():
                if is_main:
                    stack.enter_context(place.claimed(force=force, recover=recover))

        # Read the data, and make the choices that the config leaves to it. The config is then final.
        answers_folder = scratch / "teachers" if dry_run else place.teacher_answers
        teachers = Teachers(
            answers_folder, str(own_device), may_pay=not dry_run, asks_again=is_main and not recover
        )
        rules = data_rules_of(place) if recover else DATA_RULES
        read = partial(data.read, request.config["seed"], SPLITS, given, rules=rules)
        try:
            with main_first(accelerator):
                as_read = read(teachers)
        except UnpaidTeacher:
            return {"cost": asdict(teachers.cost_of(read))}
        _require_validation_entities(as_read)
        earlier_labels = ModelFolder(request.start_from).network_labels() if request.start_from else []
        absences = find_absences(as_read.portions, earlier_labels) if rules > 1 else []
        marked = as_read.marked(absences)
        resolved = request.config
        origins = [request.start_from, *(own.teacher for own in data.sources)]
        stages = _copy_stages(origins, scratch / "stages")
        if resolved["choose_from_data"]:
            made = earlier_choices(place) if recover else {}
            made = {key: value for key, value in made.items() if request.leaves_open(key)}
            choices = choose_from_data(
                resolved,
                marked,
                own_device,
                lambda key: key not in made and request.leaves_open(key),
                stages.stage_names(),
            )
            resolved = request.with_choices(made | choices)

        # A run that is recovered must be the one that the folder holds.
        hashes = {split: data.describe(as_read, split) for split in as_read}
        if resolved["model"]["attributes"]:
            hashes["train"]["attributes_sha256"] = meta_fingerprint(as_read["train"], attributes_of)
        if resolved["stages"]:
            hashes["train"]["concepts_sha256"] = meta_fingerprint(as_read["train"], concepts_of)
        identity = identity_of(resolved, hashes, request.start_from, accelerator) | {"data_rules": rules}
        is_old = False
        if recover and not dry_run:
            refuse_changes(place, identity)
            if place.finished:
                logger.info("The run in %s has already finished.", place.path)
                return place.read_metrics()
            is_old = first_release.began_in_first_release(place)
        identity[first_release.IDENTITY_KEY] = is_old

        # Build the model and its training sentences.
        experiment = build(
            Experiment, first_release.config_as_it_ran(place, resolved) if is_old else resolved
        )
        settings = experiment.trainer.build()
        splits = marked if is_old else without_scored_texts(marked)

        def prepared_from(sources: Sequence[WeightedDocuments]) -> Prepared:
            set_seed(experiment.seed % 2**32)
            with accelerator.main_process_first():
                return prepare(
                    experiment.model, data.preprocessor, sources, request.start_from, keep_rare_words=is_old
                )

        prepared = prepared_from(splits.sources)
        # Only a built decoder can say whether it is able to leave a label out of its loss.
        can_mask = prepared.pipeline.model.decoder.supports_soft_targets
        if absences and not can_mask:
            prepared = prepared_from(without_scored_texts(as_read, quietly=True).sources)
        tell_of_absences(absences, can_mask)
        model = prepared.pipeline.model
        if settings.lora:
            settings.lora.add_adapters(model)
        validation = documents_to_tune_on(splits) if data.folds else splits["validation"]
        attributes = model.batcher.attributes.names if model.batcher.attributes else ()
        with main_decides():
            if is_main:
                own_stages = new_stages(experiment.stages, model.vocabulary.labels, attributes)
                fit_stages(stages, own_stages, experiment.stages, splits.likely("train"), validation)
        metrics = summarize(prepared.pipeline, splits, hashes, identity, own_device)
        metrics["not_annotated"] = [absence._asdict() for absence in absences]
        if dry_run:
            return metrics | {"memory": estimate_memory(model, prepared.sentences, settings)}

        # Try what may still fail, and only then replace what the folder holds.
        _try_what_may_fail(model, own_device, settings)
        with main_decides():
            if is_main:
                place.delete_drafts()
                if not (recover and place.checkpoint.exists()):
                    stack.enter_context(place.starting_anew())
                stack.enter_context(log.writing_to(place.log))
                GivenDocuments(place.given_documents).copy_from(given, resolved)
                write_json(place.config, resolved)
        for line in describe_sizes(metrics):
            logger.info(line)

        # Train, and score the model that was kept.
        callbacks = {
            position: stack.enter_context(closing(callback.build(folder=place.path)))
            for position, callback in enumerate(settings.callbacks)
            if is_main or acts_on_gradients(Callback.by_name(callback.config["type"]))
        }
        Trainer(prepared, stages, validation, settings, accelerator, place, identity, callbacks).train(
            metrics
        )
        accelerator.end_training()
        if is_main:
            teachers.delete_unused()
            with place.writing("the results"):
                finish(place, experiment, splits, metrics, str(own_device))
            for opened in callbacks.values():
                opened.on_end(metrics)
        return metrics


def _refuse_inputs_in(place: RunFolder, data: DataSettings, other_files: Sequence[str]) -> None:
    """Raise an error if the run would delete its own data or a teacher."""
    paths = [source.path for source in data.sources] + [path for path in (data.validation, data.test) if path]
    teachers = [Path(source.teacher).expanduser() for source in data.sources if source.teacher]
    # A run's folder stands for the model that is in it.
    models = [model for folder in teachers for model in (folder, RunFolder(folder).model) if model.exists()]
    for path in filter(place.would_delete, [*files_on_disk([*paths, *other_files]), *models]):
        raise NerkitError(
            f"{path} is an input, and a run in {place.path} would replace it. Move it, or choose "
            "another folder with -s."
        )


def _require_validation_entities(splits: Splits) -> None:
    if not any(document.entities for document in splits["validation"]):
        raise NerkitError(
            "The validation data has no entities, so it cannot choose an epoch or a threshold. "
            "Give other data, or none to hold some out."
        )
    if any(document.has_only_verdicts for document in splits["validation"]):
        logger.warning(
            "Validation has a reviewer's verdicts, which cannot measure recall. Each epoch's recall and F1 "
            "are only over the entities that were judged, and will be too high. Give fully annotated "
            "documents to validate on."
        )


def _copy_stages(origins: Sequence[str | Path | None], path: Path) -> ModelFolder:
    """A folder with only the stages of these models, which may be moved or replaced while the run goes on."""
    copy = ModelFolder(path)
    copy.write_manifest({"plugins": []})
    inherit_stages(copy, [find_folder(origin) for origin in origins if origin])
    return copy


def _try_what_may_fail(model: torch.nn.Module, device: torch.device, settings: TrainerSettings) -> None:
    """Move the model to its device, and build each callback once in a scratch folder."""
    try:
        model.to(device)
    except torch.OutOfMemoryError as error:
        raise NerkitError(
            f"The model does not fit in the free memory of {device}. Use a smaller encoder."
        ) from error
    with scratch_folder() as scratch:
        for callback in settings.callbacks:
            callback.build(folder=scratch).close()
