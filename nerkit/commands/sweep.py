"""``nerkit sweep``"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import nerkit
from nerkit.advice import in_shell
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

    from nerkit.reporting.sweep import print_sweep, sweep_as_text, sweep_title

    check_one_output(as_json, table)
    include(include_package)
    rows = in_shell(nerkit.sweep)(
        configs,
        folder,
        variable_grid=_axes(variables),
        override_grid=_axes(overrides),
        seeds=seeds or (),
        folds=folds,
        variants=only or (),
        device=device,
    )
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
    if failed := [run for row in rows for run in row["failed"]]:
        # A run lies in its point's folder, which lies in the sweep's.
        table_file = Path(failed[0]).parents[1] / "sweep.json"
        raise NerkitError(
            f"{len(failed)} of the runs failed, and are not in the means. {table_file} says why."
        )


def _axes(assignments: list[str] | None) -> dict[str, list[Any]]:
    from nerkit.config.assignments import parse_assignments

    axes: dict[str, list[Any]] = {}
    for assignment in assignments or ():
        for key, value in parse_assignments([assignment]).items():
            axes.setdefault(key, []).append(value)
    return axes
