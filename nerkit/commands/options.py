"""The options that several commands share, and how their text becomes what `nerkit.api` takes."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from nerkit.config.assignments import parse_assignments
from nerkit.errors import NerkitError

if TYPE_CHECKING:
    from nerkit.data.readers.opening import Reading


class Option(NamedTuple):
    """One option or argument.

    ``type`` is what the shell gives, and ``convert`` makes of it what the command receives. ``flags`` are
    needed only where they do not follow from the option's name.
    """

    type: Any
    metavar: str | None
    help: str
    convert: Callable[[Any], Any] = lambda value: value
    flags: Sequence[str] = ()
    default: Any = None
    minimum: int | None = None
    is_argument: bool = False


class TableStyle(StrEnum):
    markdown = "markdown"
    csv = "csv"
    latex = "latex"


def _selector(text: str | None) -> Any:
    """A selector's name or its config."""
    return text and parse_assignments([f"selector={text}"])["selector"]


def _new_names(pairs: Sequence[str]) -> dict[str, str]:
    new_names = {}
    for pair in pairs:
        old, _, new = pair.partition("=")
        if not old or not new.strip():
            raise NerkitError(f"--rename takes OLD=NEW, not '{pair}'.")
        new_names[old] = new
    return new_names


def _grid(assignments: Sequence[str]) -> dict[str, list[Any]]:
    """All the values that each name is given."""
    grid: dict[str, list[Any]] = {}
    for assignment in assignments:
        for name, value in parse_assignments([assignment]).items():
            grid.setdefault(name, []).append(value)
    return grid


def _assignments(help: str, *flags: str, metavar: str = "NAME=VALUE") -> Option:
    return Option(Sequence[str], metavar, help, parse_assignments, flags)


_VARIABLES = _assignments("Set one of the config's variables.", "--var")
_OVERRIDES = _assignments("Replace the value at a dotted key.", "--override", "-o", metavar="KEY=VALUE")

READING = {
    "format": Option(str, "NAME", "The reader for the data. Default: detected."),
    "options": _assignments("Set an argument of the reader, such as text_column=body."),
    "labels": Option(Sequence[str], "LABEL", "Keep only this label."),
    "renames": Option(Sequence[str], "OLD=NEW", "Rename a label.", _new_names),
    "skip_broken": Option(bool, None, "Skip and list broken records, instead of stopping."),
    "offsets": Option(str, "UNIT", "What offsets count: code_points (the default), utf16 or utf8."),
}

# A command's help has them in this order, after its own.
SHARED = {
    "model": Option(
        str,
        None,
        "A run folder, a model folder, or OWNER/NAME or OWNER/NAME@REVISION on the Hugging Face Hub.",
    ),
    "source": Option(str, "IN", "A file, a folder, a glob, or - for standard input."),
    "folder": Option(Path, "DIR", "Holds the runs.", flags=["--folder", "-s"]),
    "variables": _VARIABLES,
    "overrides": _OVERRIDES,
    "variable_grid": _VARIABLES._replace(convert=_grid),
    "override_grid": _OVERRIDES._replace(convert=_grid),
    **READING,
    "predicted_format": Option(str, "NAME", "The reader for the predictions. Default: detected."),
    "predicted_options": _assignments(
        "Set an argument of the predictions' reader. Default: --option, where the format is the same."
    ),
    "metrics": Option(Sequence[str], "NAME", "A metric to add to the usual ones."),
    "train": Option(
        str, "DATA", "The training data, read as the gold is, for the linking accuracy on unseen mentions."
    ),
    "threshold": Option(
        float, "SCORE", "The lowest score to keep, for every entity. Default: the model's own."
    ),
    "selector": Option(
        str,
        "NAME",
        'Settle overlaps with this selector: a name such as flat, or JSON such as {"type": "nms"}.',
        _selector,
    ),
    "given_entities": Option(
        bool, None, "Keep the data's own entities, and only add their concepts, attributes or other meta."
    ),
    "rows": Option(
        str,
        "UNIT",
        "What a row of a table is: entities or documents. Default: documents, but entities where "
        "predict writes CSV, TSV or Excel.",
    ),
    "drop": Option(bool, None, "Leave out the entities that the output format cannot hold."),
    "force": Option(bool, None, "Replace the output, even if it has content."),
    "as_json": Option(bool, None, "Print JSON instead of tables.", flags=["--json"]),
    "table": Option(TableStyle, None, "Print the table as Markdown, CSV or LaTeX."),
    "device": Option(str, "DEVICE", "cpu, cuda, cuda:1 or mps. Default: cuda if there is one."),
    "precision": Option(
        str,
        "NAME",
        "Run the encoder in fp32, bf16 or fp16. With auto, in bf16 where that is faster. Default: fp32.",
    ),
    "compile": Option(bool, None, "Run the encoder through torch.compile. The first batches wait for it."),
    "packages": Option(
        Sequence[str], "MODULE", "A module or .py file with your own components.", flags=["--include-package"]
    ),
}


def reading_of(labels: Sequence[str], renames: dict[str, str], **others: Any) -> "Reading":
    """What the options of `READING` ask for."""
    from nerkit.data.readers.opening import LabelChoice, Reading

    return Reading(labels=LabelChoice(labels or None, renames), **others)
