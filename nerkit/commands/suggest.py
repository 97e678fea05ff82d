"""``nerkit suggest``"""

from pathlib import Path
from typing import Annotated

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.options import Device, Drop, Force, HowToRead, Model, Precision, TableRows, reads_data


@reads_data
def suggest(
    model: Model,
    texts: Annotated[
        str, typer.Argument(metavar="TEXTS", help="The texts to choose from: a file, folder or glob.")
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
    device: Device = None,
    precision: Precision = None,
    *,
    reading: HowToRead,
) -> None:
    """Choose the documents to annotate next.

    They are written with the entities that the model finds, for annotators to correct.
    """
    from nerkit.annotation.suggesting.worth import words_of
    from nerkit.config.assignments import parse_assignments
    from nerkit.data.document import count_entities
    from nerkit.reporting.progress import Tally

    chosen = in_shell(nerkit.suggest)(
        model,
        texts,
        count=count,
        words=words,
        annotated=annotated,
        annotated_format=annotated_format,
        annotated_options=parse_assignments(annotated_option),
        strategy=strategy,
        sample=sample,
        seed=seed,
        output=output,
        output_format=output_format,
        rows=rows,
        drop=drop,
        force=force,
        device=device,
        precision=precision,
        reading=reading,
    )
    tally = Tally(len(chosen), count_entities(chosen))
    word_count = sum(len(words_of(document.text)) for document in chosen)
    typer.echo(f"Wrote {tally} to {output}. There are {word_count:,} words to annotate.", err=True)
