"""Options that several commands share. Give each the default None, or False for a flag."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, TypeAlias

import typer

from nerkit.errors import NerkitError

if TYPE_CHECKING:
    from nerkit.data.readers.opening import Reading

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
    typer.Option(
        "--precision",
        metavar="NAME",
        help="Run the encoder in fp32, bf16 or fp16. With auto, in bf16 where that is faster. Default: fp32.",
    ),
]
Compile = Annotated[
    bool,
    typer.Option("--compile", help="Run the encoder through torch.compile. The first batches wait for it."),
]
Format = Annotated[
    str | None, typer.Option("--format", metavar="NAME", help="The reader for the data. Default: detected.")
]
ReaderOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--option",
        metavar="NAME=VALUE",
        help="Set an argument of the reader, such as text_column=body. Repeatable.",
    ),
]
Labels = Annotated[
    list[str] | None, typer.Option("--label", metavar="LABEL", help="Keep only this label. Repeatable.")
]
Renames = Annotated[
    list[str] | None, typer.Option("--rename", metavar="OLD=NEW", help="Rename a label. Repeatable.")
]
PredictedOptions = Annotated[
    list[str] | None,
    typer.Option(
        "--predicted-option",
        metavar="NAME=VALUE",
        help="Set an argument of the predictions' reader. Default: --option, where the format is the same.",
    ),
]
PredictedFormat = Annotated[
    str | None,
    typer.Option(
        "--predicted-format", metavar="NAME", help="The reader for the predictions. Default: detected."
    ),
]
Model = Annotated[
    str,
    typer.Argument(
        help="A run folder, a model folder, or OWNER/NAME or OWNER/NAME@REVISION on the Hugging Face Hub."
    ),
]
GivenEntities = Annotated[
    bool,
    typer.Option("--given-entities", help="Keep the data's own entities, and only run the stages on them."),
]
Threshold = Annotated[
    float | None,
    typer.Option(
        "--threshold",
        metavar="SCORE",
        help="The lowest score to keep, for every entity. Default: the model's own.",
    ),
]
SelectorOption = Annotated[
    str | None,
    typer.Option(
        "--selector",
        metavar="NAME",
        help='Settle overlaps with this selector: a name such as flat, or JSON such as {"type": "nms"}.',
    ),
]
SkipBroken = Annotated[
    bool, typer.Option("--skip-broken", help="Skip and list broken records, instead of stopping.")
]
Drop = Annotated[
    bool, typer.Option("--drop", help="Leave out the entities that the output format cannot hold.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace the output, even if it has content.")]
TableRows = Annotated[
    str | None,
    typer.Option(
        "--rows",
        metavar="UNIT",
        help="What a row of a table is: entities or documents. Default: documents, but entities where "
        "predict writes CSV, TSV or Excel.",
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]

HowToRead: TypeAlias = "Reading"
"""The type of a command's ``reading``, which `reads_data` fills."""


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading data and ``--include-package``, in place of its ``reading``."""

    def run(
        *,
        format: Format = None,
        option: ReaderOptions = None,
        labels: Labels = None,
        rename: Renames = None,
        skip_broken: SkipBroken = False,
        include_package: IncludePackage = None,
        **own: Any,
    ) -> None:
        include(include_package)
        command(reading=reading_of(format, option, labels, rename, skip_broken), **own)

    # Typer finds a command's options in its signature and its annotations, and its help in its docstring.
    both = [*inspect.signature(command).parameters.values(), *inspect.signature(run).parameters.values()]
    shown = [parameter for parameter in both if parameter.name not in ("reading", "own")]
    wraps(command)(run)
    vars(run)["__signature__"] = inspect.Signature(shown)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return run


def reading_of(
    format: Format,
    options: ReaderOptions,
    labels: Labels,
    renames: Renames,
    skip_broken: SkipBroken,
    offsets: str | None = None,
) -> "Reading":
    """What the options that every command has for reading data ask for. Call its ``read``."""
    from nerkit.config.assignments import parse_assignments
    from nerkit.data.readers.opening import LabelChoice, Reading

    new_names = {}
    for pair in renames or ():
        old, _, new = pair.partition("=")
        if not old or not new.strip():
            raise NerkitError(f"--rename takes OLD=NEW, not '{pair}'.")
        new_names[old] = new
    choice = LabelChoice(labels or None, new_names)
    return Reading(format, parse_assignments(options), choice, skip_broken, offsets)


def selector_of(given: SelectorOption) -> Any:
    """The name or the config that ``--selector`` gives, or None."""
    from nerkit.config.assignments import parse_assignments

    return given and parse_assignments([f"selector={given}"])["selector"]


def include(packages: Iterable[str] | None) -> None:
    """Import what ``--include-package`` names, so that its components are registered."""
    from nerkit.config.plugins import include_package

    for package in packages or ():
        include_package(package)
