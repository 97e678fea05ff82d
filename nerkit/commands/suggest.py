"""``nerkit suggest``"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nerkit import errors
from nerkit.commands.options import (
    Device,
    Drop,
    Force,
    Format,
    IncludePackage,
    Labels,
    Model,
    Precision,
    ReaderOptions,
    Renames,
    SkipBroken,
    TableRows,
    include,
    reading_of,
)
from nerkit.errors import NerkitError

if TYPE_CHECKING:
    from nerkit.data.document import Document
    from nerkit.data.readers.opening import Reading


def suggest(
    model: Model,
    pool: Annotated[
        str, typer.Argument(metavar="POOL", help="The texts to choose from: a file, folder or glob.")
    ],
    output: Annotated[Path, typer.Option("--output", metavar="PATH", help="Where to write those chosen.")],
    count: Annotated[
        int | None, typer.Option("--count", metavar="N", min=1, help="Choose at most this many documents.")
    ] = None,
    words: Annotated[
        int | None, typer.Option("--words", metavar="N", min=1, help="Choose at most this many words in all.")
    ] = None,
    annotated: Annotated[
        list[str] | None,
        typer.Option(
            "--annotated",
            metavar="DATA",
            help="Leave out the texts that are annotated here. Repeatable.",
        ),
    ] = None,
    annotated_format: Annotated[
        str | None,
        typer.Option(
            "--annotated-format", metavar="NAME", help="The reader for --annotated. Default: detected."
        ),
    ] = None,
    annotated_option: Annotated[
        list[str] | None,
        typer.Option(
            "--annotated-option",
            metavar="NAME=VALUE",
            help="Set an argument of the reader for --annotated. Repeatable.",
        ),
    ] = None,
    strategy: Annotated[
        str,
        typer.Option(
            "--strategy",
            metavar="NAME",
            help="uncertain takes documents that the model is unsure of and that are unlike each other. "
            "random is the baseline.",
        ),
    ] = "uncertain",
    sample: Annotated[
        int | None,
        typer.Option("--sample", metavar="N", min=1, help="To save time, consider only N random documents."),
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same choice.")] = 13,
    output_format: Annotated[
        str | None,
        typer.Option(
            "--output-format",
            metavar="NAME",
            help="The writer, such as brat or label_studio. Default: by the output's suffix, and else jsonl.",
        ),
    ] = None,
    rows: TableRows = None,
    drop: Drop = False,
    force: Force = False,
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    device: Device = None,
    precision: Precision = None,
    include_package: IncludePackage = None,
) -> None:
    """Choose the documents to annotate next.

    They are written with the entities that the model finds, for annotators to correct.
    """
    from dataclasses import replace
    from typing import cast, get_args

    from nerkit.advice import with_prefix
    from nerkit.annotation.suggesting.choosing import Budget, Strategy, suggest_documents
    from nerkit.annotation.suggesting.worth import words_of
    from nerkit.data.readers.opening import files_on_disk
    from nerkit.data.writers.opening import write_with, writer_for
    from nerkit.prediction.jobs.intake import Intake
    from nerkit.prediction.loading import load
    from nerkit.reporting.progress import Tally

    include(include_package)
    if count is None and words is None:
        raise NerkitError("Say how much to choose, with --count for documents or --words for words.")
    if strategy not in get_args(Strategy):
        raise NerkitError(
            f"--strategy cannot be '{strategy}'. {errors.suggest(strategy, get_args(Strategy))}"
        )
    annotated = annotated or []
    writer = writer_for(output, output_format, rows, force=force, inputs=files_on_disk([pool, *annotated]))
    reading = reading_of(format, option, labels, rename, skip_broken)
    annotated_reading = replace(
        reading_of(annotated_format, annotated_option, None, None, skip_broken),
        purpose="gold",
        is_shared=len(annotated) > 1,
        spelling=with_prefix("annotated"),
    )
    done = [document for source in annotated for document in _read_annotated(source, annotated_reading)]
    predictor = load(model, device=device, precision=precision)
    reading.labels.warn_of_unknown(predictor.labels, "The model")
    writer.labels = reading.labels.chosen_from(predictor.labels)
    chosen = suggest_documents(
        predictor,
        Intake(reading, [pool]),
        Budget(count, words),
        annotated=done,
        strategy=cast(Strategy, strategy),
        seed=seed,
        sample=sample,
        labels=reading.labels,
    )
    tally = Tally()
    write_with(writer, tally.of(chosen), output, drop=drop, force=force)
    word_count = sum(len(words_of(document.text)) for document in chosen)
    typer.echo(f"Wrote {tally} to {output}. There are {word_count:,} words to annotate.", err=True)


def _read_annotated(source: str, reading: "Reading") -> list["Document"]:
    """An export may also hold tasks that nobody has done. Those can still be suggested."""
    annotated = [document for document in reading.read(source) if document.entities is not None]
    if not annotated:
        raise NerkitError(
            f"--annotated {source} has no annotated documents. Give the data with its entities."
        )
    return annotated
