"""``nerkit audit``, ``suggest``, ``data mark`` and ``data match``."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from annotated_types import Ge

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.declaring import command
from nerkit.config.assignments import parse_assignments


@command("folder", "variables", "overrides", "reading", "force", "device")
def audit(
    data: str,
    *,
    folds: Annotated[int | None, Ge(2)] = None,
    config: str | None = None,
    top: Annotated[int, Ge(0)] = 10,
    outputs: Sequence[str] = (),
    as_json: bool,
    **shared: Any,
) -> None:
    """List likely mistakes in annotations, the most likely first.

    With --folds, run the command again to go on with training that was stopped.

    Args:
        data: Annotated data: a file, a folder or a glob.
        folds (N): Also train N models, and ask each about the documents that it did not see.
        config (CONFIG): The config of those models. Default: auto.
        folder: Holds the runs of --folds. Default: runs/CONFIG_audit.
        top (N): How many findings to draw.
        outputs (PATH): Write every finding to an .html or a .json file.
    """
    from rich.console import Console

    from nerkit.annotation.auditing.listing import print_findings

    found = in_shell(nerkit.audit)(data, folds=folds, config=config, output=outputs, **shared)
    for path in found.written:
        typer.echo(f"Wrote {path}.", err=True)
    if as_json:
        typer.echo(json.dumps(found, indent=2))
    else:
        print_findings(found.findings, found.documents, Console(), top)


@command("reading", "rows", "drop", "force", "device", "precision")
def suggest(
    model: str,
    texts: str,
    *,
    output: Path,
    count: Annotated[int | None, Ge(1)] = None,
    words: Annotated[int | None, Ge(1)] = None,
    annotated: Sequence[str] = (),
    annotated_format: str | None = None,
    annotated_options: Sequence[str] = (),
    strategy: str = "uncertain",
    sample: Annotated[int | None, Ge(1)] = None,
    seed: int = 13,
    output_format: str | None = None,
    **shared: Any,
) -> None:
    """Choose the documents to annotate next.

    They are written with the entities that the model finds, for annotators to correct.

    Args:
        texts (TEXTS): The texts to choose from: a file, folder or glob.
        output (PATH): Where to write those chosen.
        count (N): Choose at most this many documents.
        words (N): Choose at most this many words in all.
        annotated (DATA): Leave out the texts that are annotated here.
        annotated_format (NAME): The reader for --annotated. Default: detected.
        annotated_options (NAME=VALUE): Set an argument of the reader for --annotated.
        strategy (NAME): uncertain takes documents that the model is unsure of and that are unlike each other.
            random is the baseline.
        sample (N): To save time, consider only N random documents.
        seed: The same seed gives the same choice.
        output_format (NAME): The writer, such as brat or label_studio. Default: by the output's suffix, and
            else jsonl.
    """
    from nerkit.annotation.suggesting.worth import words_of
    from nerkit.data.document import count_entities
    from nerkit.reporting.progress import Tally

    chosen = in_shell(nerkit.suggest)(
        model,
        texts,
        count=count,
        words=words,
        annotated=annotated,
        annotated_format=annotated_format,
        annotated_options=parse_assignments(annotated_options),
        strategy=strategy,
        sample=sample,
        seed=seed,
        output=output,
        output_format=output_format,
        **shared,
    )
    tally = Tally(len(chosen), count_entities(chosen))
    word_count = sum(len(words_of(document.text)) for document in chosen)
    typer.echo(f"Wrote {tally} to {output}. There are {word_count:,} words to annotate.", err=True)


@command("reading", "force")
def mark(
    source: str,
    output: Path,
    *,
    annotated_labels: Sequence[str] = (),
    own_labels: bool = False,
    until_last_entity: bool = False,
    done_label: str | None = None,
    todo_label: str | None = None,
    **shared: Any,
) -> None:
    """Say which labels or stretches were annotated.

    The rest is then unknown in training and in scores, instead of having no entities.

    Args:
        output (OUT): The file of JSON Lines to write.
        annotated_labels (LABEL): Only this label was annotated.
        own_labels: Only the labels that occur in the data were annotated.
        until_last_entity: Each document was annotated up to its last entity.
        done_label (LABEL): Only the spans with this label were annotated.
        todo_label (LABEL): The spans with this label were not annotated.
    """
    documents = in_shell(nerkit.mark)(
        source,
        output,
        annotated_labels=annotated_labels,
        own_labels=own_labels,
        until_last_entity=until_last_entity,
        done_label=done_label,
        todo_label=todo_label,
        **shared,
    )
    _say_written(documents, output)


@command("reading", "force")
def match(model: str, source: str, output: Path, **shared: Any) -> None:
    """Annotate text with a list of terms, to train on.

    Words that may belong to an entity which the list lacks are marked as unknown.

    Args:
        model (TERMS): A model that 'nerkit terms' made.
        output (OUT): The file of JSON Lines to write.
    """
    _say_written(in_shell(nerkit.match)(model, source, output, **shared), output)


def _say_written(documents: "list[nerkit.Document]", output: Path) -> None:
    from nerkit.annotation.marking import annotated_share
    from nerkit.data.document import count_entities

    typer.echo(
        f"Wrote {len(documents):,} document(s) with {count_entities(documents):,} entities to {output}. "
        f"The annotated stretches are {annotated_share(documents):.0%} of the text.",
        err=True,
    )
