"""``nerkit train``"""

from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import Device, IncludePackage, Overrides, Variables, include


def train(
    config: Annotated[str, typer.Argument(help="A config file, or the name of a shipped one.")],
    folder: Annotated[
        Path | None,
        typer.Option("--folder", "-s", metavar="DIR", help="The run folder. Default: runs/CONFIG."),
    ] = None,
    variables: Variables = None,
    overrides: Overrides = None,
    recover: Annotated[
        bool, typer.Option("--recover", help="Go on from the folder's last checkpoint.")
    ] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace the run that is in the folder.")] = False,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--dry-run",
            help="Read the data, build the model, print their sizes and the GPU memory needed, and stop.",
        ),
    ] = False,
    device: Device = None,
    include_package: IncludePackage = None,
) -> None:
    """Train a model from a config."""
    from rich.console import Console

    from nerkit.config.assignments import parse_assignments
    from nerkit.config.loading import load_config
    from nerkit.reporting.scores import print_scores

    assigned, replaced = parse_assignments(variables), parse_assignments(overrides)
    # Once now, so that a syntax error need not wait for torch.
    load_config(config, assigned, replaced)
    include(include_package)

    from nerkit.training import run
    from nerkit.training.loop.display import describe_sizes
    from nerkit.training.memory import describe_memory

    metrics = run.train(
        config,
        folder,
        variables=assigned,
        overrides=replaced,
        device=device,
        recover=recover,
        force=force,
        dry_run=dry_run,
    )
    if dry_run:
        typer.echo("\n".join(describe_sizes(metrics)))
        if metrics["memory"]:
            typer.echo("\n".join(describe_memory(metrics["memory"])))
    elif split := next((split for split in ("test", "validation") if split in metrics), None):
        print_scores(metrics[split], Console(), f"Scores on {split}")
