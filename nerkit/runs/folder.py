"""A run's folder: what lies where, and who may write there."""

import json
import logging
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from nerkit.atomic import WriteError, delete, writing
from nerkit.errors import NerkitError

logger = logging.getLogger(__name__)

REPORT = "report.html"

_LOCK = ".lock"
_GOLD_SUFFIX = ".gold.jsonl"
# A full disk may have cut the log short, at any point.
_LOG_START = re.compile(rb"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d,\d{3} |[\d :,-]*\Z")
_RESUME = "add --recover to go on. What was saved before is intact"


class RunFolder:
    """The paths of one run. Making one touches nothing on the disk."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.metrics = path / "metrics.json"
        self.log = path / "log"
        self.checkpoint = path / "checkpoint.safetensors"
        self.model = path / "model"
        self.predictions = path / "predictions"
        self.given_documents = path / "given_documents"
        self.teacher_answers = path / "teacher_answers"
        self.report = path / REPORT
        self.events = path / "events.jsonl"
        self.tensorboard = path / "tensorboard"
        self.replaced = path / "replaced_run"
        # An earlier run's files are here only on their way to or from ``replaced``.
        self._moving = path / ".moving"

    @classmethod
    def around(cls, model: Path) -> Self:
        """The run that holds a model folder, if the model has not been moved out of it."""
        return cls(model.resolve().parent)

    def trained(self, model: Path) -> bool:
        """Whether that folder is this run's own model, and not merely one that lies in the run's folder."""
        return self.has_begun and model.resolve() == self.model

    def predicted(self, split: str) -> Path:
        """The finished model's predictions on a split."""
        return self.predictions / f"{split}.jsonl"

    def gold(self, split: str) -> Path:
        """The documents that those predictions were scored against."""
        return self.predictions / f"{split}{_GOLD_SUFFIX}"

    def candidates(self, split: str) -> Path:
        """The predictions, with those under the threshold too."""
        return self.predictions / f"{split}.candidates.jsonl"

    def predicted_splits(self) -> set[str]:
        return {path.name.removesuffix(_GOLD_SUFFIX) for path in self.predictions.glob(f"*{_GOLD_SUFFIX}")}

    def read_config(self) -> dict[str, Any]:
        return json.loads(self.config.read_text(encoding="utf-8"))

    def read_metrics(self) -> dict[str, Any]:
        """What ``metrics.json`` holds, which is nothing until the first epoch has ended."""
        return json.loads(self.metrics.read_text(encoding="utf-8")) if self.metrics.is_file() else {}

    @property
    def has_begun(self) -> bool:
        """Whether training has started here. A folder of another library may have a config, but no log."""
        return self.config.is_file() and self.log.is_file()

    @property
    def has_records(self) -> bool:
        """Whether it has a config or scores, as even a run that was only partly copied does."""
        return self.config.exists() or self.metrics.exists()

    @property
    def finished(self) -> bool:
        return "validation" in self.read_metrics()

    @contextmanager
    def claimed(self, *, force: bool, recover: bool) -> Iterator[None]:
        """Hold the folder for one run. The system frees the lock when its process dies."""
        if self.path.exists() and not self.path.is_dir():
            raise NerkitError(f"{self.path} is a file. Give a folder for the run with -s.")
        is_new = not self.path.exists()
        is_run = self._has_own_log() or self.replaced.is_dir() or self._moving.is_dir()
        if not is_new and self._holds_files() and not is_run:
            raise NerkitError(
                f"{self.path} holds files and is not a run. Choose a new or empty folder with -s."
            )
        lock = FileLock(self.path / _LOCK)
        try:
            with writing(self.path):
                self.path.mkdir(parents=True, exist_ok=True)
                lock.acquire(timeout=0)
        except Timeout:
            raise NerkitError(
                f"Another run is using {self.path}. Wait for it, or choose a folder with -s."
            ) from None
        try:
            self._move_back()
            if self._holds_files() and not (force or recover):
                raise NerkitError(
                    f"{self.path} already holds a run. Add --recover to go on with it, "
                    "or --force to replace it, or choose another folder with -s."
                )
            with writing(self.path, _RESUME):
                yield
        finally:
            lock.release()
            # A run that failed before it began should not stand in the way of the next.
            if is_new and not self._holds_files() and not any(self.teacher_answers.glob("*")):
                shutil.rmtree(self.path, ignore_errors=True)

    def delete_drafts(self) -> None:
        """Delete what a killed write left behind."""
        for folder in (self.path, self.predictions):
            for draft in [*folder.glob(".*.partial"), *folder.glob(".*.previous")]:
                delete(draft)

    @contextmanager
    def starting_anew(self) -> Iterator[None]:
        """Clear the folder for a new run. If that ends before its first checkpoint, put the old one back."""
        try:
            self._set_aside()
            yield
        except BaseException:
            if self.replaced.exists() and not self.checkpoint.exists():
                self._delete_run()
                self.replaced.rename(self._moving)
                logger.warning("The new run has no checkpoint, so the earlier run stays in %s.", self.path)
            self._move_back()
            raise

    def delete_replaced(self) -> None:
        """Give the earlier run up, once the new one has a checkpoint."""
        delete(self.replaced)

    @contextmanager
    def writing(self, what: str) -> Iterator[None]:
        """Report a failure to write ``what``, such as "a checkpoint", with the way to recover from it."""
        try:
            with writing(self.path, _RESUME):
                yield
        except WriteError:
            raise
        except OSError as error:
            raise NerkitError(
                f"Could not write {what} in {self.path}: {error}. What was saved before is intact. "
                "Mend that, then add --recover to go on."
            ) from error

    def would_delete(self, path: Path) -> bool:
        """Whether a new run in this folder would delete that file or folder."""
        return any(path.resolve().is_relative_to(own.resolve()) for own in self._own_files())

    def _has_own_log(self) -> bool:
        """Whether it has a log, and that and any config are nerkit's. Other programs use these names too."""
        if not self.log.is_file():
            return False
        if self.config.exists():
            try:
                return {"data", "model", "trainer"} <= set(self.read_config())
            except (ValueError, TypeError):
                return False
        # The run was stopped before it wrote its config, and so before it had any results.
        has_results = any(path.exists() for path in (self.model, self.predictions, self.metrics, self.report))
        with self.log.open("rb") as log:
            return not has_results and bool(_LOG_START.match(log.read(24)))

    def _own_files(self) -> list[Path]:
        """What nerkit writes for a run. The scores come first, so a half-deleted run counts as unfinished."""
        results = [self.metrics, self.checkpoint, self.model, self.predictions, self.report]
        return [*results, self.events, self.tensorboard, self.given_documents, self.config, self.log]

    def _set_aside(self) -> None:
        if self.checkpoint.exists():
            self.delete_replaced()
        has_results = any(path.exists() for path in (self.model, self.checkpoint, self.metrics))
        # If a run is set aside already, the one that was to replace it was killed with nothing to keep.
        if not self.replaced.exists() and has_results:
            self._moving.mkdir()
            for path in filter(Path.exists, self._own_files()):
                path.rename(self._moving / path.name)
            self._moving.rename(self.replaced)
        self._delete_run()

    def _move_back(self) -> None:
        """Put an earlier run's files back, as is also needed if a process was killed while moving them."""
        if self._moving.exists():
            for path in list(self._moving.iterdir()):
                path.rename(self.path / path.name)
            self._moving.rmdir()

    def _delete_run(self) -> None:
        for path in self._own_files():
            delete(path)

    def _holds_files(self) -> bool:
        """A teacher's answers do not count: they are made before a run begins, and serve the next try too."""
        others = (path for path in self.path.iterdir() if path != self.teacher_answers)
        return any(not path.name.startswith(".") for path in others)
