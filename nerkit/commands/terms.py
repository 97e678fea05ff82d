"""``nerkit terms``"""

from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import (
    Force,
    Format,
    IncludePackage,
    ReaderOptions,
    Renames,
    SkipBroken,
    include,
    reading_of,
)
from nerkit.printable import printable


def terms(
    source: Annotated[
        str,
        typer.Argument(
            metavar="LIST",
            help="A terminology: a term on each line, a table, JSON, spaCy's patterns, OBO, or the RRF "
            "files of UMLS or RxNorm. It may be a folder or an archive.",
        ),
    ],
    output: Annotated[Path, typer.Option("--output", metavar="DIR", help="A new folder for the model.")],
    labels: Annotated[
        list[str] | None,
        typer.Option(
            "--label",
            metavar="NAME",
            help="The label of the terms. Default: Term. If they have labels of their own, keep only this "
            "one, and then it is repeatable.",
        ),
    ] = None,
    case: Annotated[
        str,
        typer.Option(
            "--case",
            metavar="HOW",
            help="acronyms respects case only in terms of up to five characters that are in capitals. fold "
            "ignores it everywhere, and keep respects it everywhere.",
        ),
    ] = "acronyms",
    ignore_accents: Annotated[
        bool, typer.Option("--ignore-accents", help="Let a letter with an accent match one without.")
    ] = False,
    keep_hyphens: Annotated[
        bool, typer.Option("--keep-hyphens", help="Do not let a hyphen match a space.")
    ] = False,
    keep_spaces: Annotated[
        bool, typer.Option("--keep-spaces", help="Match only the very white space that a term has.")
    ] = False,
    inside_words: Annotated[
        bool, typer.Option("--inside-words", help="Let a match start or end inside a word.")
    ] = False,
    all_matches: Annotated[
        bool, typer.Option("--all-matches", help="Keep the matches that overlap a longer one.")
    ] = False,
    from_entities: Annotated[
        bool, typer.Option("--from-entities", help="LIST is annotated data, whose entities are the terms.")
    ] = False,
    format: Format = None,
    option: ReaderOptions = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    force: Force = False,
    include_package: IncludePackage = None,
) -> None:
    """Make a model that finds the terms of a list."""
    from nerkit.advice import in_shell
    from nerkit.api import building

    include(include_package)
    report = in_shell(building.terms)(
        source,
        output,
        case=case,
        ignore_accents=ignore_accents,
        keep_hyphens=keep_hyphens,
        keep_spaces=keep_spaces,
        inside_words=inside_words,
        all_matches=all_matches,
        from_entities=from_entities,
        force=force,
        reading=reading_of(format, option, labels, rename, skip_broken),
    )
    names = ", ".join(report["labels"])
    typer.echo(printable(f"Wrote {output}: {report['terms']:,} term(s), labelled {names:.200}."))
