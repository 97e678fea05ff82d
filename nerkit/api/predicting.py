"""Tagging in bulk, and serving."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from nerkit.advice import for_python
from nerkit.api.data import Data, documents_of, path_of, reading_from
from nerkit.data.document import Document
from nerkit.data.readers.opening import Reading
from nerkit.data.readers.tables.memory import documents_if_table, is_table
from nerkit.errors import NerkitError, import_extra
from nerkit.prediction.jobs.intake import Intake, input_reading
from nerkit.prediction.jobs.job import Job
from nerkit.reporting.progress import Tally, counted
from nerkit.sources.cost import Cost


@for_python
def predict(
    model: str | os.PathLike[str],
    *inputs: Data | Iterable[str],
    output: str | os.PathLike[str] | None = None,
    output_format: str | None = None,
    rows: Literal["entities", "documents"] | None = None,
    drop: bool = False,
    force: bool = False,
    threshold: float | None = None,
    selector: str | Mapping[str, Any] | None = None,
    explain: bool = False,
    given_entities: bool = False,
    device: str | None = None,
    precision: str | None = None,
    compile: bool = False,
    workers: int | None = None,
    ray: str | None = None,
    dry_run: bool = False,
    **reading: Any,
) -> list[Document] | Tally | Cost:
    """Find the entities in texts, as ``nerkit predict`` does, and return the documents.

    With an ``output``, they are written as they come, and the result only counts their ``documents`` and
    ``entities``. If such a job is cut off, the same call goes on from where it stopped.

    ``model``, ``threshold``, ``selector``, ``device``, ``precision`` and ``compile`` are as in `nerkit.load`.
    ``output_format``, ``rows``, ``drop`` and ``force`` say how to write, as in `nerkit.write`.

    Args:
        *inputs: Files, folders or globs; or one table, or one list of texts or of documents.
        output: The file to write, or with ``ray`` the folder of parts.
        explain: Put the model's working in each document's ``meta["trace"]``.
        given_entities: Keep the input's own entities, and only add their concepts and attributes.
        workers: Tag in so many processes. By default one, or with ``ray`` one for each CPU or GPU.
        ray: Run on Ray: ``local``, ``auto`` or ``HOST:PORT``. The inputs must be files.
        dry_run: Tag nothing, and return the count of the ``requests`` that a language model would be sent,
            with ``cached_requests``, ``input_tokens`` and ``most_output_tokens``.
        **reading: How to read the inputs: the keywords of `nerkit.read`, such as ``format``.
            ``labels`` and ``rename`` apply to the entities that are found.
    """
    how = reading_from(**reading)
    if len(inputs) == 1 and isinstance(inputs[0], list) and any(isinstance(one, Path) for one in inputs[0]):
        inputs = tuple(inputs[0])
    paths = [os.fspath(given) for given in inputs if isinstance(given, str | os.PathLike)]
    if not inputs or (len(inputs) > 1 and len(paths) < len(inputs)):
        raise NerkitError("Give files to tag, or else one table or one list of texts or of documents.")
    if output is None and (output_format or rows or drop):
        raise NerkitError("--output-format, --rows and --drop say how to write. Give an --output too.")
    job = Job(
        model=os.fspath(model),
        sources=paths,
        documents=() if paths else texts_of(inputs[0], how, given_entities),
        reading=how,
        output=None if output is None else Path(output).expanduser(),
        output_format=output_format,
        rows=rows,
        drop=drop,
        force=force,
        threshold=threshold,
        selector=selector,
        trace=explain,
        given_entities=given_entities,
        device=device,
        precision=precision,
        compile=compile,
        workers=workers,
    )
    if dry_run:
        return job.cost()
    if ray is not None:
        from nerkit.deployment.cluster.job import run_on_ray

        return run_on_ray(job, ray)
    return list(counted(job.answers(), "Predicting")) if output is None else job.write()


def texts_of(texts: Any, reading: Reading, given_entities: bool = False) -> Iterable[Document]:
    """The documents for a model to tag, from a path, a table, or several texts or documents."""
    if path := path_of(texts):
        return Intake(reading, [path], given_entities=given_entities)
    # The result of a glob would otherwise be tagged as so many short texts.
    if isinstance(texts, list | tuple) and texts and all(map(_names_a_file, texts)):
        raise NerkitError("A list is taken as texts, and these are names of files. Give a folder or a glob.")
    if not is_table(texts) and not isinstance(texts, Document):
        texts = (Document(text) if isinstance(text, str) else text for text in documents_if_table(texts))
    own_reading = input_reading(reading, given_entities)
    return documents_of(texts, own_reading, own_reading.purpose)


def _names_a_file(item: object) -> bool:
    # Path.is_file would raise an error for a text that is too long to be a name.
    return isinstance(item, str | os.PathLike) and os.path.isfile(item)  # noqa: PTH113


@for_python
def serve(
    model: str | os.PathLike[str],
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    threshold: float | None = None,
    max_body: int = 1_000_000,
    max_queue: int = 256,
    device: str | None = None,
    precision: str | None = None,
    compile: bool = False,
) -> None:
    """Serve a model over HTTP, as ``nerkit serve`` does, until Ctrl-C or SIGTERM.

    ``model``, ``threshold``, ``device``, ``precision`` and ``compile`` are as in `nerkit.load`. Set
    ``NERKIT_API_KEY`` in the environment to make clients send that key.

    Args:
        host: The address to listen on. The default is reached only from this machine.
        port: The port to listen on. With 0, any free port is taken.
        max_body: The size limit of a request, in bytes. A larger one gets status 413.
        max_queue: The most requests that may wait for the model. Any more get status 503.
    """
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "serve")
    from nerkit import load
    from nerkit.deployment.server import running
    from nerkit.deployment.server.app import create_app

    if not 0 <= port <= 65535 or min(max_body, max_queue) < 1:
        raise NerkitError("--port is from 0 to 65535, and --max-body and --max-queue are at least 1.")
    api_key = running.api_key()
    with running.reserve(host, port) as bound:
        running.warn_if_exposed(bound.getsockname()[0], api_key)
        predictor = load(
            os.fspath(model), device=device, threshold=threshold, precision=precision, compile=compile
        )
        # A model that lacks something, such as the address of a language model, should say so now.
        predictor("")
        if compile:
            running.warm_up(predictor)
        app = create_app(predictor, max_body=max_body, max_queue=max_queue, api_key=api_key)
        running.make_server(app).run([bound])
