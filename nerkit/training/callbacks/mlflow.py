import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from accelerate.utils import patch_environment
from overrides import override

from nerkit.config import Positive
from nerkit.errors import import_extra
from nerkit.training.callbacks.base import Callback
from nerkit.training.callbacks.tracker import Tracker

# MLflow's keys hold only these characters. A slash is allowed too, but only where it could be in a path.
_NOT_IN_A_KEY = re.compile(r"[^\w. -]")
_LONGEST_KEY = 240  # MLflow's limit is 250, which leaves room for a number.
# With MLflow's own settings, training would wait for minutes at each request to a server that is down.
_SHORT_WAITS = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2", "MLFLOW_HTTP_REQUEST_TIMEOUT": "20"}


@Callback.register("mlflow")
class MlflowLog(Tracker):
    """Sends the config, the curves and the final scores to MLflow. Needs the ``mlflow`` extra.

    A recovered run goes on in the same MLflow run. No text and no weights are sent.

    Args:
        tracking_uri: The store or the server, such as ``sqlite:///mlflow.db``. By default, MLflow's own
            choice, which ``MLFLOW_TRACKING_URI`` sets.
        experiment: The experiment, which is made if it does not exist.
        name: The run's name. By default, that of its folder.
        every: The steps between two points.
    """

    title = "MLflow"
    advice = "Check the callback's tracking_uri and experiment."

    def __init__(
        self,
        folder: Path,
        tracking_uri: str | None = None,
        experiment: str = "nerkit",
        name: str | None = None,
        every: Positive = 10,
    ) -> None:
        super().__init__(every)
        # MLflow reports how it is used unless this is set before it is imported.
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
        self._mlflow = import_extra("mlflow", "mlflow")
        self.tracking_uri = tracking_uri
        self.experiment = experiment
        self.name = name or folder.resolve().name
        self._client: Any = None
        self._final_status = "KILLED"

    @override
    def _connect(self, config: Mapping[str, Any]) -> None:
        with _short_waits():
            client = self._mlflow.MlflowClient(self.tracking_uri)
            if self._run_id is None:
                self._run_id = self._create_run(client, config)
            client.update_run(self._run_id, status="RUNNING")
        self._client = client

    @override
    def _send(self, step: int, scores: Mapping[str, float]) -> None:
        milliseconds = int(1000 * time.time())
        points = [self._mlflow.entities.Metric(*score, milliseconds, step) for score in scores.items()]
        with _short_waits():
            self._client.log_batch(self._run_id, metrics=points)

    @override
    def _send_final(self, scores: Mapping[str, float]) -> None:
        self._send(0, scores)
        self._final_status = "FINISHED"

    @override
    def _disconnect(self) -> None:
        if self._client is not None:
            with _short_waits():
                self._client.set_terminated(self._run_id, self._final_status)

    def _create_run(self, client: Any, config: Mapping[str, Any]) -> str:
        existing = client.get_experiment_by_name(self.experiment)
        experiment_id = existing.experiment_id if existing else client.create_experiment(self.experiment)
        run_id = client.create_run(experiment_id, run_name=self.name).info.run_id
        parameters = [self._mlflow.entities.Param(*pair) for pair in _parameters(config)]
        client.log_batch(run_id, params=parameters)
        return run_id


def _parameters(config: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The config under keys that MLflow takes. The keys of ``data.rename`` are labels of any spelling."""
    by_lower_case_key: dict[str, tuple[str, str]] = {}  # Some of its stores ignore case.
    for number, (key, value) in enumerate(_flattened(config)):
        valid_key = _NOT_IN_A_KEY.sub("_", key)[:_LONGEST_KEY]
        if valid_key.lower() in by_lower_case_key:
            valid_key = f"{valid_key}-{number}"
        by_lower_case_key[valid_key.lower()] = valid_key, str(value)
    return list(by_lower_case_key.values())


def _flattened(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Each plain value in nested objects and lists, under the dotted key that ``-o`` would use."""
    if not isinstance(value, Mapping | list) or not value:
        yield key, value
        return
    for name, member in value.items() if isinstance(value, Mapping) else enumerate(value):
        yield from _flattened(member, f"{key}.{name}" if key else str(name))


def _short_waits() -> AbstractContextManager[None]:
    """Only for the length of a request, and only where the user has not chosen otherwise."""
    return patch_environment(**{name: os.environ.get(name, value) for name, value in _SHORT_WAITS.items()})
