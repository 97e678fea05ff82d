"""``nerkit train`` and ``sweep``."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from annotated_types import Ge

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.declaring import command
from nerkit.commands.options import TableStyle
from nerkit.errors import NerkitError


@command("folder", "variables", "overrides", "force", "device")
def train(config: str, *, recover: bool = False, dry_run: bool = False, **shared: Any) -> None:
    """Train a model from a config.

    Args:
        config: A config file, or the name of a shipped one.
        folder: The run folder. Default: runs/CONFIG.
        recover: Go on from the folder's last checkpoint.
        force: Replace the run that is in the folder.
        dry_run: Read the data, build the model, print their sizes and the GPU memory needed, and stop.
    """
    from rich.console import Console

    from nerkit.config.loading import load_config
    from nerkit.metrics.scoring import without_false_recall
    from nerkit.reporting.scores import print_scores
    from nerkit.sources.cost import Cost

    # Once now, so that a syntax error need not wait for torch.
    load_config(config, shared["variables"], shared["overrides"])

    from nerkit.training.loop.display import describe_sizes
    from nerkit.training.memory import describe_memory

    metrics = in_shell(nerkit.train)(config, recover=recover, dry_run=dry_run, **shared)
    if dry_run and "cost" in metrics:
        typer.echo(f"The teacher would be sent {Cost(**metrics['cost'])}.")
        typer.echo("The student's sizes follow from its answers, and so are not known yet.")
    elif dry_run:
        typer.echo("\n".join(describe_sizes(metrics)))
        if metrics["memory"]:
            typer.echo("\n".join(describe_memory(metrics["memory"])))
    elif split := next((split for split in ("test", "validation") if split in metrics), None):
        print_scores(without_false_recall(metrics[split]), Console(), f"Scores on {split}")


@command("folder", "variable_grid", "override_grid", "device")
def sweep(
    configs: Sequence[str],
    *,
    seeds: Annotated[Sequence[int], Ge(0)] = (),
    folds: Annotated[int | None, Ge(2)] = None,
    variants: Sequence[str] = (),
    metrics: Sequence[str],
    test: bool = False,
    as_json: bool,
    table: TableStyle | None,
    **shared: Any,
) -> None:
    """Train every combination of settings, and compare them.

    Give a --var or an -o several times with the same name to vary it. Run the command again to go on.

    Args:
        configs (CONFIG...): Config files, or shipped names.
        folder: Holds the runs. Default: runs/CONFIG_sweep.
        seeds (N): A seed to run each point with.
        folds (N): Cross-validate by document, and score the N held-out folds.
        variants (NAME): Run only this one of a config's variants.
        metrics (PATH): A figure to show, such as by_length or by_structure.discontinuous_only.recall. If the
            first is a single figure, the points are compared on it.
        test: Show the scores on test, not those on validation.
    """
    from rich.console import Console

    from nerkit.reporting.sweep import comparison_title, figure_names, print_sweep, sweep_as_text, sweep_title

    rows = in_shell(nerkit.sweep)(
        configs, seeds=seeds, folds=folds, variants=variants, metrics=metrics, **shared
    )
    if test and not folds and not any("test" in row for row in rows):
        raise NerkitError("No run has test data. Leave out --test to see the scores on validation.")
    split = "test" if test or folds else "validation"
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
    elif table:
        typer.echo(
            ". ".join(filter(None, [sweep_title(rows, split), comparison_title(rows, split)])), err=True
        )
        typer.echo(sweep_as_text(rows, split, table), nl=False)
    else:
        print_sweep(rows, split, Console())
    if failed := [run for row in rows for run in row["failed"]]:
        # A run lies in its point's folder, which lies in the sweep's.
        table_file = Path(failed[0]).parents[1] / "sweep.json"
        raise NerkitError(
            f"{len(failed)} of the runs failed, and are not in the means. {table_file} says why."
        )
    shown = [f"{name}." for name in figure_names(rows, split)]
    if missing := [path for path in metrics if not any(name.startswith(f"{path}.") for name in shown)]:
        raise NerkitError(
            f"The table has nothing for --metric {missing[0]}. Run the command again with another path: "
            "nothing will be trained again."
        )
