"""Handing the shards that are still to do to Ray's actors."""

import json
import logging
import shutil
from contextlib import ExitStack
from dataclasses import astuple, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from nerkit.atomic import remove_drafts, write_json, writing
from nerkit.data.writers.naming import check_suffix, format_for
from nerkit.data.writers.opening import build_writer
from nerkit.data.writers.tables.meta_columns import MetaColumns
from nerkit.deployment.cluster.session import ray_session
from nerkit.deployment.cluster.shards import Shards, write_shards
from nerkit.deployment.cluster.worker import Task, Worker, scratch_of
from nerkit.errors import NerkitError, import_extra
from nerkit.outputs import check_output, creating, sole_writer
from nerkit.prediction.jobs.job import Job
from nerkit.prediction.jobs.journal import RESUME
from nerkit.reporting.progress import Tally, counted
from nerkit.sources.locating import find_model

logger = logging.getLogger(__name__)

_UNFINISHED = ".unfinished.json"
_FORMATS = ("jsonl", "parquet", "csv", "tsv", "excel")


def run_on_ray(job: Job, address: str) -> Tally:
    """Fill the job's output folder with numbered parts, which in the order of their names follow the input.

    Args:
        job: What to do. Its ``workers`` are actors, of which by default each CPU or GPU has one.
        address: ``local``, ``auto`` or ``HOST:PORT``.
    """
    if job.output is None or not job.sources or job.documents or job.is_piped:
        raise NerkitError("--ray needs input files and an --output folder. It takes no other texts.")
    format = format_for(job.output, job.output_format)
    if format not in _FORMATS:
        raise NerkitError(f"--ray writes {', '.join(_FORMATS[:-1])} or {_FORMATS[-1]}, not '{format}'.")
    if job.device not in (None, "cpu", "cuda"):
        raise NerkitError("With --ray, the device is cpu or cuda. Ray gives each worker its own GPU.")
    build_writer(format, job.rows)
    check_suffix(job.output, format)
    # Only `ray_session` may import Ray, since it first sets what Ray reads as it is imported.
    if find_spec("ray") is None:
        import_extra("ray", "ray")
    output = job.output.resolve()
    # A worker starts in another folder.
    model = str(find_model(job.model).absolute()) if Path(job.model).expanduser().exists() else job.model
    packages = [str(Path(name).absolute()) if name.endswith(".py") else name for name in job.packages]
    job = replace(job.for_workers(), model=model, device=job.device or "cpu", packages=packages)

    with sole_writer(output), writing(output, RESUME):
        shards = _claim_and_divide(job, output, format)
        task = Task(job, output, format, shards.columns)
        left = _left_to_do(task, shards)
        count = len(shards.paths)
        if len(left) < count:
            logger.warning("Going on: %d of %d parts are done.", count - len(left), count)
        with ExitStack() as stack:
            session = cache(lambda: stack.enter_context(ray_session(address, job.workers)))
            if left:
                _distribute(session(), task, left, job.workers)
            task = _remove_parts_that_lack_columns(task, count)
            if left := _left_to_do(task, shards):
                logger.warning("Doing %d part(s) again, to give them the columns of the others.", len(left))
                _distribute(session(), task, left, job.workers)
        return _finish(task, count)


def _left_to_do(task: Task, shards: Shards) -> list[dict[str, Any]]:
    return [
        {"number": number, "path": str(path), "first_document": shards.first_numbers[number]}
        for number, path in enumerate(shards.paths)
        if not task.part(number).exists()
    ]


def _remove_parts_that_lack_columns(task: Task, count: int) -> Task:
    """Returns the task with the columns of all parts. Some, such as an attribute, may show in only a few."""
    _check_parts_are_here(task, count)
    of_parts = [task.meta_columns_of(number) for number in range(count)]
    of_all = MetaColumns()
    for own in of_parts:
        of_all.include(own)
    for number, own in enumerate(of_parts):
        if own != of_all:
            task.part(number).unlink()
    return replace(task, meta_columns=of_all)


def _claim_and_divide(job: Job, output: Path, format: str) -> Shards:
    """Write the shards into the output folder, unless that holds anything but this very job."""
    model_key = job.key(format, job.rows, job.reading.labels)
    marker = output / _UNFINISHED
    documents = counted(job.intake(for_table=format != "jsonl"), "Reading")
    if not marker.is_file():
        check_output(output, job.force, folder=True, inputs=job.inputs())
        # What the folder holds is replaced only once the input is known to be sound.
        with creating(output, job.force, folder=True) as draft:
            shards = write_shards(documents, job, scratch_of(draft))
            write_json(draft / _UNFINISHED, None)
        shards.paths = [scratch_of(output) / path.name for path in shards.paths]
    else:
        shards = write_shards(documents, job, scratch_of(output))
    key = [model_key, shards.digest]
    parts = list(output.glob("part-*"))
    if parts and json.loads(marker.read_text(encoding="utf-8")) != key:
        if not job.force:
            raise NerkitError(
                f"{output} is an unfinished job with another model, input or settings. "
                "Give a new folder, or add --force to start again."
            )
        for part in parts:
            part.unlink()
    write_json(marker, key)
    for file in scratch_of(output).glob("tries-*"):
        file.unlink()
    return shards


def _distribute(ray: Any, task: Task, rows: list[dict[str, Any]], workers: int | None) -> None:
    resource = "GPU" if task.job.device == "cuda" else "CPU"
    # A number of workers may be more than there is room for yet, since a cluster can grow.
    if workers is None and not (workers := int(ray.cluster_resources().get(resource, 0))):
        raise NerkitError(f"The Ray cluster has no {resource}. Choose another --device, or give --workers.")
    done = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
        Worker,
        fn_constructor_args=(task,),
        compute=ray.data.ActorPoolStrategy(size=min(workers, len(rows)), max_tasks_in_flight_per_actor=1),
        num_cpus=1,
        num_gpus=int(resource == "GPU"),
    )
    try:
        for result in counted(done.iter_rows(), "Predicting", "parts", len(rows)):
            if result["error"]:
                raise NerkitError(result["error"])
    except ray.exceptions.RayActorError as error:
        raise NerkitError(
            f"The workers could not start ({str(error).strip().splitlines()[-1]:.200}). "
            "Every node needs nerkit with its ray extra. "
            "The same job goes on from the finished parts."
        ) from error


def _check_parts_are_here(task: Task, count: int) -> None:
    if missing := [number for number in range(count) if not task.part(number).exists()]:
        raise NerkitError(
            f"{task.part(missing[0])} was written on another node and is not here. "
            "Use a file system that all nodes share."
        )


def _finish(task: Task, count: int) -> Tally:
    _check_parts_are_here(task, count)
    tallies = [task.tally(number) for number in range(count)]
    remove_drafts(task.output)
    (task.output / _UNFINISHED).unlink()
    # On a network file system, a worker may still hold a file open.
    shutil.rmtree(task.scratch, ignore_errors=True)
    return Tally(*map(sum, zip(*map(astuple, tallies), strict=True)))
