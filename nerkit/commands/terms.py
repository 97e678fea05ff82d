"""``nerkit terms``"""

import logging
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
from nerkit.errors import NerkitError, suggest
from nerkit.printable import printable

logger = logging.getLogger(__name__)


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
    from typing import cast, get_args

    from nerkit.data.readers.opening import files_on_disk
    from nerkit.data.readers.terminologies.opening import read_terminology
    from nerkit.data.readers.terms import terms_of_concepts, terms_of_entities
    from nerkit.outputs import check_output
    from nerkit.runs.fingerprints import fingerprint
    from nerkit.sources.terms import save_terms
    from nerkit.text.folding import Case, Folding, is_acronym

    include(include_package)
    if case not in get_args(Case):
        raise NerkitError(f"--case cannot be '{case}'. {suggest(case, get_args(Case))}")
    check_output(output, force, folder=True, inputs=files_on_disk([source]))
    reading = reading_of(format, option, labels, rename, skip_broken)
    made_from = None
    if from_entities:
        documents = list(reading.read(source))
        found = terms_of_entities(documents)
        made_from = fingerprint(document for document in documents if document.entities is not None)
    else:
        found = terms_of_concepts(read_terminology(source, reading))
    distinct = list(dict.fromkeys(found))
    if not distinct:
        raise NerkitError(f"{source} has no terms{' with those labels' if labels else ''}.")
    folding = Folding(cast(Case, case), keep_spaces, inside_words, keep_hyphens, ignore_accents)
    save_terms(distinct, folding, all_matches, output, force, made_from)

    names = ", ".join(sorted({term.label for term in distinct}))
    typer.echo(printable(f"Wrote {output}: {len(distinct):,} term(s), labelled {names:.200}."))
    if case == "acronyms" and (acronyms := [term.text for term in distinct if is_acronym(term.text)]):
        logger.warning(
            "%s acronym(s), such as %s, match only in capitals. To ignore their case, add --case fold.",
            f"{len(acronyms):,}",
            printable(acronyms[0]),
        )
