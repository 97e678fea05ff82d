"""A whole run, from a config to a folder with a model and its scores."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import set_seed

from nerkit.annotation.teaching import Teachers
from nerkit.atomic import write_json
from nerkit.config.building import build
from nerkit.config.loading import config_name
from nerkit.data.document import Document
from nerkit.data.readers.opening import files_on_disk
from nerkit.errors import NerkitError
from nerkit.models.local_paths import local_sources
from nerkit.runs.fingerprints import file_fingerprints, fingerprints_in
from nerkit.runs.folder import RunFolder
from nerkit.runs.given import GivenDocuments
from nerkit.runs.log import RunLog
from nerkit.runs.plugin_code import plugin_fingerprints
from nerkit.runs.recovery import CODE_AND_FILES, earlier_identity, refuse_changes
from nerkit.runs.splits import Splits
from nerkit.scratch import scratch_folder
from nerkit.training.callbacks.base import Callback, acts_on_gradients
from nerkit.training.choosing import choose_from_data
from nerkit.training.experiment import Experiment, Request, check_experiment
from nerkit.training.finishing import finish
from nerkit.training.inputs.preparing import Prepared, prepare, survey
from nerkit.training.inputs.repeats import without_scored_texts, without_texts_of
from nerkit.training.loop import first_release
from nerkit.training.loop.checkpoints import Progress, read_record
from nerkit.training.loop.display import describe_sizes
from nerkit.training.loop.processes import main_decides, main_first, start_accelerator
from nerkit.training.loop.settings import TrainerSettings
from nerkit.training.loop.trainer import Trainer
from nerkit.training.memory import estimate_memory
from nerkit.training.provenance import hardware, library_versions, model_size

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
        dry_run: Only read the data and build the model, and return their sizes.
    """
    if force and recover:
        raise NerkitError("--force starts again and --recover goes on. Give only one of them.")
    name = "run" if isinstance(config, Mapping) else config_name(config)
    place = RunFolder(Path(folder or Path("runs", name)).expanduser())
    with ExitStack() as stack:
        scratch = stack.enter_context(scratch_folder())
        given = GivenDocuments(scratch / "given")
        request = Request(*given.take_from([config, variables or {}, overrides or {}]))
        run = _Run(request, place, given, device, stack)
        if dry_run:
            return run.measure(scratch)
        return run.train(force=force, recover=recover)


class _Run:
    """One process's part in a run. What it opens stays open until ``stack`` closes."""

    settings: TrainerSettings

    def __init__(
        self, request: Request, place: RunFolder, given: GivenDocuments, device: str | None, stack: ExitStack
    ) -> None:
        self.request = request
        self.place = place
        self.given = given
        self.stack = stack
        self._use_config(request.checked())
        if request.start_from and request.start_from.resolve().is_relative_to(place.path.resolve()):
            raise NerkitError(
                f"trainer.start_from is in {place.path}, which this run would replace. "
                "Choose another with -s."
            )
        # A run's own config.json may stand for documents that were given in Python.
        for earlier in (place, RunFolder(request.folder)):
            given.copy_from(GivenDocuments(earlier.given_documents), self.config)
        self.accelerator, self.device = start_accelerator(device, self.settings.precision)
        self.is_main = self.accelerator.is_main_process
        self.log = stack.enter_context(RunLog(self.is_main))

    def measure(self, scratch: Path) -> dict[str, Any]:
        """A dry run, which writes nothing to the run's folder."""
        read = self._read_data(Teachers(scratch / "teachers", str(self.device)))
        splits = without_scored_texts(read)
        prepared = self._prepare(splits)
        memory = estimate_memory(prepared.pipeline.model, prepared.sentences, self.settings)
        return self._describe(prepared, splits, read) | {"memory": memory}

    def train(self, *, force: bool, recover: bool) -> dict[str, Any]:
        place = self.place
        self._refuse_inputs_in_folder()
        with main_decides():
            if self.is_main:
                self.stack.enter_context(place.claimed(force=force, recover=recover))
        teachers = Teachers(place.teacher_answers, str(self.device))
        read = self._read_data(teachers)
        identity = self._identity(read)
        if recover:
            self._refuse_changes(identity)
            if place.finished:
                logger.info("The run in %s has already finished.", place.path)
                return place.read_metrics()
        is_old = identity[first_release.IDENTITY_KEY] = recover and first_release.began_in_first_release(
            place
        )
        if is_old:
            self.experiment = build(Experiment, first_release.config_as_it_ran(place, self.config))
        splits = read if is_old else without_scored_texts(read)
        prepared = self._prepare(splits, keep_rare_words=is_old)
        metrics = self._describe(prepared, splits, read) | {key: identity[key] for key in CODE_AND_FILES}
        self._try_what_may_fail(prepared)

        with main_decides():
            if self.is_main:
                self._begin_folder(keep_run=recover and place.checkpoint.exists())
        for line in describe_sizes(metrics):
            logger.info(line)

        def record(progress: Progress) -> None:
            metrics.update(history=progress.history, best_epoch=progress.kept_epoch(self.settings.tune))
            if self.is_main:
                with place.writing("the scores"):
                    write_json(place.metrics, metrics)

        callbacks = self._open_callbacks()
        trainer = Trainer(
            prepared, self._for_tuning(splits), self.settings, self.accelerator, place, identity, callbacks
        )
        plan = trainer.plan
        logger.info(
            "Training on %s for %d epochs (%d steps), in %s.",
            self.device,
            plan.epochs,
            plan.steps,
            place.path,
        )
        record(trainer.train(record))
        self.accelerator.end_training()
        if self.is_main:
            teachers.delete_unused()
            with place.writing("the results"):
                finish(place, self.experiment, splits, metrics, str(self.device))
            for callback in callbacks.values():
                callback.on_end(metrics)
        return metrics

    def _use_config(self, config: dict[str, Any]) -> None:
        self.config = config
        self.experiment = build(Experiment, config)
        self.settings = self.experiment.trainer.build()

    def _refuse_inputs_in_folder(self) -> None:
        data = self.experiment.data
        paths = [source.path for source in data.sources] + [
            path for path in (data.validation, data.test) if path
        ]
        teachers = [Path(source.teacher).expanduser() for source in data.sources if source.teacher]
        # A run's folder stands for the model that is in it.
        models = [
            model for folder in teachers for model in (folder, RunFolder(folder).model) if model.exists()
        ]
        for path in filter(self.place.would_delete, [*files_on_disk(paths), *models]):
            raise NerkitError(
                f"{path} is an input, and a run in {self.place.path} would replace it. Move it, or choose "
                "another folder with -s."
            )

    def _read_data(self, teachers: Teachers) -> Splits:
        """Read the splits, and complete a config that leaves its choices to them."""
        with main_first(self.accelerator):
            splits = self.experiment.data.read(self.experiment.seed, given=self.given, teach=teachers)
        if not any(document.entities for document in splits["validation"]):
            raise NerkitError(
                "The validation data has no entities, so it cannot choose an epoch or a threshold. "
                "Give other data, or none to hold some out."
            )
        if self.experiment.choose_from_data:
            choices = choose_from_data(self.experiment, splits, self.device, self.request.leaves_open)
            self._use_config(self.request.checked(choices))
        return splits

    def _identity(self, splits: Splits) -> dict[str, Any]:
        data = {split: self.experiment.data.describe(splits, split) for split in splits}
        precision = self.accelerator.mixed_precision
        start_from = self.request.start_from
        pipeline = {"model": self.config["model"], "preprocessor": self.config["data"]["preprocessor"]}
        files = [str(start_from)] if start_from else local_sources(pipeline)
        return {
            "config": self.config,
            "data": fingerprints_in(data),
            "plugins": plugin_fingerprints(Experiment, self.config),
            "files": file_fingerprints(files),
            "processes": self.accelerator.num_processes,
            "precision": "fp32" if precision == "no" else precision,
        }

    def _refuse_changes(self, identity: dict[str, Any]) -> None:
        """Raise an error unless the folder holds this very run, or nothing that is worth keeping."""
        earlier = earlier_identity(self.place, read_record)
        if earlier is None:
            return
        # Checked again, so that arguments that a later release has added take their defaults.
        earlier["config"] = check_experiment(earlier["config"], str(self.place.config))
        refuse_changes(self.place, earlier, identity)
        precision = identity["precision"]
        if earlier.get("precision", precision) != precision:
            logger.warning(
                "The run began in %s, and on this machine goes on in %s.", earlier["precision"], precision
            )

    def _prepare(self, splits: Splits, keep_rare_words: bool = False) -> Prepared:
        experiment = self.experiment
        set_seed(experiment.seed % 2**32)
        with self.accelerator.main_process_first():
            prepared = prepare(
                experiment.model,
                experiment.data.preprocessor,
                splits.sources,
                self.request.start_from,
                keep_rare_words,
            )
        if self.settings.lora:
            self.settings.lora.add_adapters(prepared.pipeline.model)
        return prepared

    def _for_tuning(self, splits: Splits) -> list[Document]:
        """The validation documents, without any of a held-out fold, which must not choose its own model."""
        if self.experiment.data.folds is None:
            return splits["validation"]
        others = without_texts_of(splits["test"], splits["validation"])
        return others if any(document.entities for document in others) else splits["validation"]

    def _describe(self, prepared: Prepared, splits: Splits, read: Splits) -> dict[str, Any]:
        """The part of ``metrics.json`` that is known before the first step.

        The counts are those of the ``splits`` in use, and the hashes those of the data as it was ``read``.
        """
        data = {
            split: survey(prepared.pipeline, splits.likely(split), training=split == "train")
            | self.experiment.data.describe(read, split)
            for split in splits
        }
        for split in splits.keys() - {"train"}:
            unseen = without_texts_of(splits["train"], splits[split])
            data[split]["trained_on"] = len(splits[split]) - len(unseen)
        accelerator = self.accelerator
        return {
            "seed": self.experiment.seed,
            "directory": str(Path.cwd()),
            "data": data,
            "model": model_size(prepared.pipeline.model),
            "versions": library_versions(),
            "hardware": hardware(self.device, accelerator.mixed_precision, accelerator.num_processes),
        }

    def _try_what_may_fail(self, prepared: Prepared) -> None:
        try:
            prepared.pipeline.model.to(self.device)
        except torch.OutOfMemoryError as error:
            raise NerkitError(
                f"The model does not fit in the free memory of {self.device}. Use a smaller encoder."
            ) from error
        with scratch_folder() as scratch:
            for callback in self.settings.callbacks:
                callback.build(folder=scratch).close()

    def _begin_folder(self, keep_run: bool) -> None:
        place = self.place
        place.delete_drafts()
        if not keep_run:
            self.stack.enter_context(place.starting_anew())
        self.stack.enter_context(self.log.writing_to(place.log))
        GivenDocuments(place.given_documents).copy_from(self.given, self.config)
        write_json(place.config, self.config)

    def _open_callbacks(self) -> dict[int, Callback]:
        """This process's callbacks, by their positions in the config."""
        return {
            position: self.stack.enter_context(closing(callback.build(folder=self.place.path)))
            for position, callback in enumerate(self.settings.callbacks)
            if self.is_main or acts_on_gradients(Callback.by_name(callback.config["type"]))
        }
