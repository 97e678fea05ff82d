"""``nerkit data check``, ``convert``, ``split`` and ``download``."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.declaring import command
from nerkit.errors import NerkitError

if TYPE_CHECKING:
    from nerkit.data.readers.opening import Reading


@command(offsets=True)
def check(paths: Sequence[str], *, reading: "Reading", as_json: bool) -> None:
    """Count the data, list its problems, and suggest a model.

    Args:
        paths (PATH...): A file, folder or glob for each split, or a corpus's name.
    """
    from rich.console import Console

    from nerkit.api.corpora import sources_of, survey_of
    from nerkit.data.readers.corpus import SPLITS
    from nerkit.reporting.corpus import print_survey

    sources, reading = sources_of(paths, reading)
    survey = survey_of(sources, reading)
    if as_json:
        typer.echo(json.dumps(survey.to_json(), indent=2))
    else:
        named = zip(SPLITS, sources, strict=False) if len(sources) <= len(SPLITS) else [("train", "PATH")]
        variables = [f"{split}={path}" for split, path in named]
        if reading.format:
            variables.append(f"format={reading.format}")
        if options := {**reading.options, **({"offsets": reading.offsets} if reading.offsets else {})}:
            variables.append(f"options={json.dumps(options, ensure_ascii=False)}")
        print_survey(survey, Console(), variables)
    if survey.broken and not reading.skip_broken:
        raise NerkitError(
            f"{survey.broken:,} broken record(s) would stop a run; they are listed with the problems. "
            "Mend them, or convert the data with --skip-broken."
        )


@command(offsets=True)
def convert(
    source: str,
    output: str,
    *,
    to: str | None = None,
    reading: "Reading",
    rows: str | None,
    drop: bool,
    force: bool,
) -> None:
    """Write the data in another format.

    Args:
        output (OUT): The file or folder to write, or -.
        to (NAME): The format to write. Default: by suffix, or jsonl.
    """
    from nerkit.api.corpora import with_absent_labels_noted
    from nerkit.data.io.problems import Problems
    from nerkit.data.readers.opening import files_on_disk
    from nerkit.data.writers.naming import format_for
    from nerkit.data.writers.opening import write_with, writer_for
    from nerkit.reporting.progress import Tally, counted

    target = None if output == "-" else Path(output).expanduser()
    writer = writer_for(target, to, rows, force=force, inputs=files_on_disk([source]))
    tally = Tally()
    problems = Problems(reading.skip_broken)
    documents = tally.of(with_absent_labels_noted(source, reading.read(source, problems), reading, problems))
    write_with(
        writer, counted(documents, "Converting") if target else documents, target, drop=drop, force=force
    )
    if target:
        typer.echo(f"Wrote {tally} to {target} as {format_for(target, to)}.", err=True)


@command("reading", "drop", "force", offsets=True)
def split(
    source: str,
    output: Path,
    *,
    validation: float = 0.1,
    test: float = 0.1,
    seed: int = 13,
    to: str = "jsonl",
    **shared: Any,
) -> None:
    """Divide the documents into train, validation and test.

    Each gets its share of every label.

    Args:
        output (OUT): A new folder for the splits.
        validation (SHARE): The share for validation.
        test (SHARE): The share for test, or 0 for none.
        seed: The same seed gives the same split.
        to (NAME): The format to write.
    """
    from nerkit.data.document import count_entities
    from nerkit.data.writers.opening import split_path

    parts = in_shell(nerkit.split)(
        source, output, validation=validation, test=test, seed=seed, to=to, **shared
    )
    for name, part in parts.items():
        path = split_path(output, name, to)
        typer.echo(f"{path}: {len(part):,} document(s), {count_entities(part):,} entities")


@command()
def download(name: str) -> None:
    """Fetch a corpus, and print its folder.

    It goes in $NERKIT_DATA, or else in the cache.

    Args:
        name: A corpus, such as genia, fda_adr, ncbi_disease or wnut17.
    """
    logging.getLogger("nerkit.data.io.downloads").setLevel(logging.INFO)
    typer.echo(nerkit.download(name))
