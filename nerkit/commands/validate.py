"""``nerkit validate``"""

import json
from typing import Annotated

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.options import IncludePackage, Overrides, Variables, include


def validate(
    config: Annotated[str, typer.Argument(help="A config file, or the name of a shipped one.")],
    variables: Variables = None,
    overrides: Overrides = None,
    include_package: IncludePackage = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the config with every default filled in.")
    ] = False,
) -> None:
    """Check a config without downloading or building anything."""
    from nerkit.config.assignments import parse_assignments

    include(include_package)
    filled = in_shell(nerkit.validate)(
        config, variables=parse_assignments(variables), overrides=parse_assignments(overrides)
    )
    typer.echo(json.dumps(filled, indent=2) if as_json else f"{config} is valid.")
