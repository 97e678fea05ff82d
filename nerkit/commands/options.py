"""Options that several commands share. Give each the default None, or False for a flag."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

Variables = Annotated[
    list[str] | None,
    typer.Option("--var", metavar="NAME=VALUE", help="Set one of the config's variables. Repeatable."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option(
        "--override", "-o", metavar="KEY=VALUE", help="Replace the value at a dotted key. Repeatable."
    ),
]
IncludePackage = Annotated[
    list[str] | None,
    typer.Option(
        "--include-package",
        metavar="MODULE",
        help="A module or .py file with your own components. Repeatable.",
    ),
]
Device = Annotated[
    str | None,
    typer.Option(
        "--device", metavar="DEVICE", help="cpu, cuda, cuda:1 or mps. Default: cuda if there is one."
    ),
]
Precision = Annotated[
    str | None,
    typer.Option("--precision", metavar="NAME", help="The encoder's: fp32, bf16 or fp16. Default: fp32."),
]
Format = Annotated[
    str | None, typer.Option("--format", metavar="NAME", help="The reader for the data. Default: detected.")
]
PredictedFormat = Annotated[
    str | None,
    typer.Option(
        "--predicted-format", metavar="NAME", help="The reader for the predictions. Default: detected."
    ),
]
Model = Annotated[str, typer.Argument(help="A run folder, a model folder or a Hugging Face Hub name.")]
Threshold = Annotated[
    float | None,
    typer.Option(
        "--threshold",
        metavar="SCORE",
        help="The lowest score to keep, for every entity. Default: the model's own.",
    ),
]
SkipBroken = Annotated[
    bool, typer.Option("--skip-broken", help="Skip and list broken records, instead of stopping.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]


def include(packages: Iterable[str] | None) -> None:
    """Import what ``--include-package`` names, so that its components are registered."""
    from nerkit.config.plugins import include_package

    for package in packages or ():
        include_package(package)


def file_or_in_folder(given: str, name: str) -> Path:
    """``given``, or ``name`` in it if it is a folder. One that does not exist yet is known by its slash."""
    return Path(given, name) if given.endswith(("/", "\\")) or Path(given).is_dir() else Path(given)
