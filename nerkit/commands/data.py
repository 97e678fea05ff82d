"""``nerkit data``: check, convert, split and download."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import (
    AsJson,
    Drop,
    Force,
    Format,
    IncludePackage,
    Labels,
    ReaderOptions,
    Renames,
    SkipBroken,
    TableRows,
    include,
    reading_of,
)
from nerkit.errors import NerkitError, suggest

app = typer.Typer(
    help="Check, convert, split and download data.", no_args_is_help=True, rich_markup_mode=None
)

Source = Annotated[
    str, typer.Argument(metavar="IN", help="A file, a folder, a glob, or - for standard input.")
]
Offsets = Annotated[
    str | None,
    typer.Option(metavar="UNIT", help="What offsets count: code_points (the default), utf16 or utf8."),
]
To = Annotated[
    str | None, typer.Option(metavar="NAME", help="The format to write. Default: by suffix, or jsonl.")
]


@app.command()
def check(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="A file, folder or glob for each split, or a corpus's name."),
    ],
    format: Format = None,
    option: ReaderOptions = None,
    offsets: Offsets = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    as_json: AsJson = False,
    include_package: IncludePackage = None,
) -> None:
    """Count the data, list its problems, and suggest a model."""
    from rich.console import Console

    from nerkit.data.corpus.survey import Survey
    from nerkit.data.readers.base import DatasetReader
    from nerkit.data.readers.corpus import SPLITS
    from nerkit.reporting.corpus import print_survey
    from nerkit.reporting.progress import counted

    include(include_package)
    if format is None and len(paths) == 1 and not Path(paths[0]).exists():
        name = paths[0]
        if name in DatasetReader.list_available() and (splits := DatasetReader.by_name(name).splits):
            format, paths = name, list(splits)
    reading = reading_of(format, option, labels, rename, skip_broken, offsets)
    reading = replace(reading, is_shared=len(paths) > 1)
    survey = Survey()
    for path in dict.fromkeys(paths):
        survey.add(path, counted(reading.read(path, survey.problems), "Reading"))
    if as_json:
        typer.echo(json.dumps(survey.to_json(), indent=2))
    else:
        named = zip(SPLITS, paths, strict=False) if len(paths) <= len(SPLITS) else [("train", "PATH")]
        variables = [f"{split}={path}" for split, path in named] + ([f"format={format}"] if format else [])
        if options := {**reading.options, **({"offsets": offsets} if offsets else {})}:
            variables.append(f"options={json.dumps(options, ensure_ascii=False)}")
        print_survey(survey, Console(), variables)
    if survey.broken and not skip_broken:
        raise NerkitError(
            f"{survey.broken:,} broken record(s) would stop a run; they are listed with the problems. "
            "Mend them, or convert the data with --skip-broken."
        )


@app.command()
def convert(
    source: Source,
    output: Annotated[str, typer.Argument(metavar="OUT", help="The file or folder to write, or -.")],
    format: Format = None,
    to: To = None,
    option: ReaderOptions = None,
    offsets: Offsets = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    drop: Drop = False,
    rows: TableRows = None,
    force: Force = False,
    include_package: IncludePackage = None,
) -> None:
    """Write the data in another format."""
    from nerkit.data.readers.opening import files_on_disk
    from nerkit.data.writers.naming import format_for
    from nerkit.data.writers.opening import write_with, writer_for
    from nerkit.reporting.progress import Tally, counted

    include(include_package)
    target = None if output == "-" else Path(output).expanduser()
    writer = writer_for(target, to, rows, force=force, inputs=files_on_disk([source]))
    reading = reading_of(format, option, labels, rename, skip_broken, offsets)
    tally = Tally()
    documents = tally.of(reading.read(source))
    write_with(
        writer, counted(documents, "Converting") if target else documents, target, drop=drop, force=force
    )
    if target:
        typer.echo(f"Wrote {tally} to {target} as {format_for(target, to)}.", err=True)


@app.command()
def split(
    source: Source,
    output: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder for the splits.")],
    validation: Annotated[float, typer.Option(metavar="SHARE", help="The share for validation.")] = 0.1,
    test: Annotated[float, typer.Option(metavar="SHARE", help="The share for test, or 0 for none.")] = 0.1,
    seed: Annotated[int, typer.Option(help="The same seed gives the same split.")] = 13,
    format: Format = None,
    to: Annotated[str, typer.Option(metavar="NAME", help="The format to write.")] = "jsonl",
    option: ReaderOptions = None,
    offsets: Offsets = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    drop: Drop = False,
    force: Force = False,
    include_package: IncludePackage = None,
) -> None:
    """Divide the documents into train, validation and test.

    Each gets its share of every label.
    """
    from nerkit.data.corpus.partition import partition
    from nerkit.data.document import count_entities
    from nerkit.data.readers.opening import files_on_disk
    from nerkit.data.writers.opening import write_splits
    from nerkit.outputs import check_output

    include(include_package)
    if not (validation >= 0 and test >= 0 and 0 < validation + test < 1):
        raise NerkitError("--validation and --test are shares such as 0.1, and add up to between 0 and 1.")
    check_output(output, force, folder=True, inputs=files_on_disk([source]))
    shares = {"train": 1 - validation - test, "validation": validation, "test": test}
    reading = reading_of(format, option, labels, rename, skip_broken, offsets)
    documents = list(reading.read(source))
    parts = partition(documents, {name: share for name, share in shares.items() if share}, seed)
    paths = write_splits(parts, output, to, drop=drop, force=force)
    for path, part in zip(paths, parts.values(), strict=True):
        typer.echo(f"{path}: {len(part):,} document(s), {count_entities(part):,} entities")


@app.command()
def download(
    name: Annotated[str, typer.Argument(help="A corpus, such as genia, fda_adr, ncbi_disease or wnut17.")],
    include_package: IncludePackage = None,
) -> None:
    """Fetch a corpus, and print its folder.

    It goes in $NERKIT_DATA, or else in the cache.
    """
    from nerkit.data.readers.corpus import CorpusReader, corpus_readers
    from nerkit.data.readers.opening import reader_for

    include(include_package)
    if name not in (names := corpus_readers()):
        raise NerkitError(f"There is no corpus named '{name}'. {suggest(name, names)}")
    reader = reader_for(name)
    assert isinstance(reader, CorpusReader)
    logging.getLogger("nerkit.data.io.downloads").setLevel(logging.INFO)
    reader.download()
    typer.echo(reader.folder)
