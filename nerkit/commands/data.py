"""``nerkit data``: check, convert, split, download, mark and match."""

import json
import logging
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.options import (
    AsJson,
    Drop,
    Force,
    HowToRead,
    IncludePackage,
    TableRows,
    include,
    reads_data,
)
from nerkit.errors import NerkitError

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
Output = Annotated[Path, typer.Argument(metavar="OUT", help="The file of JSON Lines to write.")]


@app.command()
@reads_data
def check(
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="A file, folder or glob for each split, or a corpus's name."),
    ],
    offsets: Offsets = None,
    as_json: AsJson = False,
    *,
    reading: HowToRead,
) -> None:
    """Count the data, list its problems, and suggest a model."""
    from rich.console import Console

    from nerkit.api.corpora import sources_of, survey_of
    from nerkit.data.readers.corpus import SPLITS
    from nerkit.reporting.corpus import print_survey

    sources, reading = sources_of(paths, replace(reading, offsets=offsets))
    survey = survey_of(sources, reading)
    if as_json:
        typer.echo(json.dumps(survey.to_json(), indent=2))
    else:
        named = zip(SPLITS, sources, strict=False) if len(sources) <= len(SPLITS) else [("train", "PATH")]
        variables = [f"{split}={path}" for split, path in named]
        if reading.format:
            variables.append(f"format={reading.format}")
        if options := {**reading.options, **({"offsets": offsets} if offsets else {})}:
            variables.append(f"options={json.dumps(options, ensure_ascii=False)}")
        print_survey(survey, Console(), variables)
    if survey.broken and not reading.skip_broken:
        raise NerkitError(
            f"{survey.broken:,} broken record(s) would stop a run; they are listed with the problems. "
            "Mend them, or convert the data with --skip-broken."
        )


@app.command()
@reads_data
def convert(
    source: Source,
    output: Annotated[str, typer.Argument(metavar="OUT", help="The file or folder to write, or -.")],
    to: To = None,
    offsets: Offsets = None,
    drop: Drop = False,
    rows: TableRows = None,
    force: Force = False,
    *,
    reading: HowToRead,
) -> None:
    """Write the data in another format."""
    from nerkit.data.readers.opening import files_on_disk
    from nerkit.data.writers.naming import format_for
    from nerkit.data.writers.opening import write_with, writer_for
    from nerkit.reporting.progress import Tally, counted

    target = None if output == "-" else Path(output).expanduser()
    writer = writer_for(target, to, rows, force=force, inputs=files_on_disk([source]))
    tally = Tally()
    documents = tally.of(replace(reading, offsets=offsets).read(source))
    write_with(
        writer, counted(documents, "Converting") if target else documents, target, drop=drop, force=force
    )
    if target:
        typer.echo(f"Wrote {tally} to {target} as {format_for(target, to)}.", err=True)


@app.command()
@reads_data
def split(
    source: Source,
    output: Annotated[Path, typer.Argument(metavar="OUT", help="A new folder for the splits.")],
    validation: Annotated[float, typer.Option(metavar="SHARE", help="The share for validation.")] = 0.1,
    test: Annotated[float, typer.Option(metavar="SHARE", help="The share for test, or 0 for none.")] = 0.1,
    seed: Annotated[int, typer.Option(help="The same seed gives the same split.")] = 13,
    to: Annotated[str, typer.Option(metavar="NAME", help="The format to write.")] = "jsonl",
    offsets: Offsets = None,
    drop: Drop = False,
    force: Force = False,
    *,
    reading: HowToRead,
) -> None:
    """Divide the documents into train, validation and test.

    Each gets its share of every label.
    """
    from nerkit.data.document import count_entities
    from nerkit.data.writers.opening import split_path

    parts = in_shell(nerkit.split)(
        source,
        output,
        validation=validation,
        test=test,
        seed=seed,
        to=to,
        drop=drop,
        force=force,
        reading=replace(reading, offsets=offsets),
    )
    for name, part in parts.items():
        path = split_path(output, name, to)
        typer.echo(f"{path}: {len(part):,} document(s), {count_entities(part):,} entities")


@app.command()
def download(
    name: Annotated[str, typer.Argument(help="A corpus, such as genia, fda_adr, ncbi_disease or wnut17.")],
    include_package: IncludePackage = None,
) -> None:
    """Fetch a corpus, and print its folder.

    It goes in $NERKIT_DATA, or else in the cache.
    """
    include(include_package)
    logging.getLogger("nerkit.data.io.downloads").setLevel(logging.INFO)
    typer.echo(nerkit.download(name))


@app.command()
@reads_data
def mark(
    source: Source,
    output: Output,
    annotated_labels: Annotated[
        list[str] | None,
        typer.Option("--annotated-label", metavar="LABEL", help="Only this label was annotated. Repeatable."),
    ] = None,
    own_labels: Annotated[
        bool, typer.Option("--own-labels", help="Only the labels that occur in the data were annotated.")
    ] = False,
    until_last_entity: Annotated[
        bool, typer.Option("--until-last-entity", help="Each document was annotated up to its last entity.")
    ] = False,
    done_label: Annotated[
        str | None,
        typer.Option("--done-label", metavar="LABEL", help="Only the spans with this label were annotated."),
    ] = None,
    todo_label: Annotated[
        str | None,
        typer.Option("--todo-label", metavar="LABEL", help="The spans with this label were not annotated."),
    ] = None,
    force: Force = False,
    *,
    reading: HowToRead,
) -> None:
    """Say which labels or stretches were annotated.

    The rest is then unknown in training and in scores, instead of having no entities.
    """
    documents = in_shell(nerkit.mark)(
        source,
        output,
        annotated_labels=annotated_labels,
        own_labels=own_labels,
        until_last_entity=until_last_entity,
        done_label=done_label,
        todo_label=todo_label,
        force=force,
        reading=reading,
    )
    _say_written(documents, output)


@app.command()
@reads_data
def match(
    model: Annotated[str, typer.Argument(metavar="TERMS", help="A model that 'nerkit terms' made.")],
    source: Source,
    output: Output,
    force: Force = False,
    *,
    reading: HowToRead,
) -> None:
    """Annotate text with a list of terms, to train on.

    Words that may belong to an entity which the list lacks are marked as unknown.
    """
    _say_written(in_shell(nerkit.match)(model, source, output, force=force, reading=reading), output)


def _say_written(documents: "list[nerkit.Document]", output: Path) -> None:
    from nerkit.annotation.marking import annotated_share
    from nerkit.data.document import count_entities

    typer.echo(
        f"Wrote {len(documents):,} document(s) with {count_entities(documents):,} entities to {output}. "
        f"The annotated stretches are {annotated_share(documents):.0%} of the text.",
        err=True,
    )
