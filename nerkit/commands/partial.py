"""``nerkit data mark`` and ``nerkit data match``, which write partly annotated documents."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nerkit.commands.data import Source
from nerkit.commands.options import (
    Force,
    Format,
    IncludePackage,
    Labels,
    ReaderOptions,
    Renames,
    SkipBroken,
    include,
    reading_of,
)
from nerkit.errors import NerkitError, suggest

if TYPE_CHECKING:
    from nerkit.data.document import Document
    from nerkit.data.writers.base import DatasetWriter

Output = Annotated[Path, typer.Argument(metavar="OUT", help="The file of JSON Lines to write.")]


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
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    force: Force = False,
    include_package: IncludePackage = None,
) -> None:
    """Say which labels or stretches were annotated.

    The rest is then unknown in training and in scores, instead of having no entities.
    """
    from nerkit.data.corpus.marking import Marking

    include(include_package)
    stretch_options = sum(map(bool, (until_last_entity, done_label, todo_label)))
    if stretch_options > 1 or not (stretch_options or annotated_labels or own_labels):
        raise NerkitError(
            "Say which labels were annotated, with --annotated-label or --own-labels; or which stretches, "
            "with one of --until-last-entity, --done-label and --todo-label; or both."
        )
    writer = _writer_for(output, source, force)
    marker = done_label or todo_label
    kept_labels = [*labels, marker] if labels and marker else labels
    documents = list(reading_of(format, option, kept_labels, rename, skip_broken).read(source))
    if all(document.entities is None for document in documents):
        raise NerkitError(f"{source} has no annotated documents, so there is nothing to mark.")
    present = {entity.label for document in documents for entity in document.entities or ()}
    if marker and marker not in present:
        raise NerkitError(f"{source} has no span labelled '{marker}'. {suggest(marker, present)}")
    annotated = {*(annotated_labels or ()), *(present - {marker} if own_labels else ())}
    if absent := annotated - present:
        label = min(absent)
        typer.echo(f"{source} has no entity labelled {label!r}, which it will teach never occurs.", err=True)
    marking = Marking(
        annotated if annotated_labels or own_labels else None, until_last_entity, done_label, todo_label
    )
    _write(list(map(marking.apply, documents)), writer, output, force)


def match(
    model: Annotated[str, typer.Argument(metavar="TERMS", help="A model that 'nerkit terms' made.")],
    source: Source,
    output: Output,
    format: Format = None,
    option: ReaderOptions = None,
    labels: Labels = None,
    rename: Renames = None,
    skip_broken: SkipBroken = False,
    force: Force = False,
    include_package: IncludePackage = None,
) -> None:
    """Annotate text with a list of terms, to train on.

    Words that may belong to an entity which the list lacks are marked as unknown.
    """
    from nerkit.annotation.term_training import annotate_with_terms
    from nerkit.models.folder import ModelFolder
    from nerkit.models.locating import find_model
    from nerkit.prediction.jobs.intake import Intake
    from nerkit.sources.terms import TermSource

    include(include_package)
    writer = _writer_for(output, source, force)
    folder = ModelFolder(find_model(model))
    if folder.source["type"] != "terms":
        raise NerkitError(f"{model} is not a list of terms. Make one with 'nerkit terms'.")
    reading = reading_of(format, option, labels, rename, skip_broken)
    terms = TermSource.load(folder)
    reading.labels.warn_of_unknown(terms.labels, "The list")
    texts = Intake(reading, [source])
    _write(list(map(reading.labels.apply, annotate_with_terms(terms, texts))), writer, output, force)


def _writer_for(output: Path, source: str, force: bool) -> "DatasetWriter":
    from nerkit.data.readers.opening import files_on_disk
    from nerkit.data.writers.opening import writer_for

    return writer_for(output, force=force, inputs=files_on_disk([source]))


def _write(documents: Sequence["Document"], writer: "DatasetWriter", output: Path, force: bool) -> None:
    from nerkit.data.corpus.marking import annotated_share
    from nerkit.data.document import count_entities
    from nerkit.data.writers.opening import write_with

    write_with(writer, documents, output, force=force)
    entities = count_entities(documents)
    typer.echo(
        f"Wrote {len(documents):,} document(s) with {entities:,} entities to {output}. "
        f"The annotated stretches are {annotated_share(documents):.0%} of the text.",
        err=True,
    )
