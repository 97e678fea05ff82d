"""``nerkit sweep``"""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import typer

from nerkit.commands.options import AsJson, Device, IncludePackage, Overrides, Variables, include
from nerkit.commands.printing import AsTable, check_one_output
from nerkit.errors import NerkitError


def sweep(
    configs: Annotated[
        list[str], typer.Argument(metavar="CONFIG...", help="Config files, or shipped names.")
    ],
    folder: Annotated[
        Path | None,
        typer.Option("--folder", "-s", metavar="DIR", help="Holds the runs. Default: runs/CONFIG_sweep."),
    ] = None,
    variables: Variables = None,
    overrides: Overrides = None,
    seeds: Annotated[
        list[int] | None,
        typer.Option("--seed", min=0, metavar="N", help="A seed to run each point with. Repeatable."),
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(
            "--folds", min=2, metavar="N", help="Cross-validate by document, and score the N held-out folds."
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(
            "--variant", metavar="NAME", help="Run only this one of a config's variants. Repeatable."
        ),
    ] = None,
    test: Annotated[
        bool, typer.Option("--test", help="Show the scores on test, not those on validation.")
    ] = False,
    as_json: AsJson = False,
    table: AsTable = None,
    device: Device = None,
    include_package: IncludePackage = None,
) -> None:
    """Train every combination of settings, and compare them.

    Give a --var or an -o several times with the same name to vary it. Run the command again to go on.
    """
    from rich.console import Console

    from nerkit.atomic import write_json
    from nerkit.config.loading import config_name
    from nerkit.reporting.sweep import print_sweep, sweep_as_text, sweep_title

    check_one_output(as_json, table)
    axes = _axes(variables), _axes(overrides)
    if any("seed" in axis for axis in axes):
        raise NerkitError("Give a sweep's seeds with --seed, so that their scores are averaged.")
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise NerkitError("A sweep runs in one process. Start it without a launcher.")
    include(include_package)

    from nerkit.training.sweeps.grid import grid
    from nerkit.training.sweeps.running import run_sweep

    folder = folder or Path("runs", f"{config_name(configs[0])}_sweep")
    cells = grid(configs, *axes, only or (), folds)
    table_file = folder / "sweep.json"
    if table_file.exists() and not any(folder.glob("*/settings.json")):
        raise NerkitError(f"{table_file} exists, and {folder} is not a sweep. Choose another folder with -s.")
    rows = run_sweep(cells, seeds or (), folder, device)
    # If every run was refused, an earlier table is still the one that describes the folder.
    if any(row["runs"] for row in rows) or not table_file.exists():
        write_json(table_file, rows)
    if test and not folds and not any("test" in row for row in rows):
        raise NerkitError("No run has test data. Leave out --test to see the scores on validation.")
    split = "test" if test or folds else "validation"
    if as_json:
        typer.echo(json.dumps(rows, indent=2))
    elif table:
        typer.echo(sweep_title(rows, split), err=True)
        typer.echo(sweep_as_text(rows, split, table), nl=False)
    else:
        print_sweep(rows, split, Console())
    if failed := sum(len(row["failed"]) for row in rows):
        raise NerkitError(
            f"{failed} of the runs failed, and are not in the means. {folder / 'sweep.json'} says why."
        )


def _axes(assignments: list[str] | None) -> dict[str, list[Any]]:
    from nerkit.config.loading import parse_assignments

    axes: dict[str, list[Any]] = {}
    for assignment in assignments or ():
        for key, value in parse_assignments([assignment]).items():
            axes.setdefault(key, []).append(value)
    return axes
