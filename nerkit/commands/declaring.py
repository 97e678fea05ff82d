'''How a plain function becomes a command: its signature is the schema, and its docstring is the help.

    @command("device", "force")
    def tidy(data: str, *, rounds: int = 3, skipped_labels: Sequence[str] = (), as_json: bool, **shared):
        """Tidy the data.

        Args:
            data (IN): A file, a folder or a glob.
            rounds (N): How often to go over it.
            skipped_labels (LABEL): Leave this label as it is.
        """
        report = in_shell(nerkit.tidy)(data, rounds=rounds, skipped_labels=skipped_labels, **shared)

This is ``nerkit tidy IN [--rounds N] [--skipped-label LABEL]... [--device DEVICE] [--force] [--json]``.

- The parameters before ``*`` are arguments, and those after it are options. A ``bool`` is a switch. A
  ``Sequence`` is repeatable, and its flag is in the singular. ``Annotated[int, Ge(1)]`` sets a lower bound.
- An entry of ``Args:`` is the help, with the metavar in its brackets.
- The options of `nerkit.commands.options.SHARED` are only named: in the signature if the command uses the
  value, or in the decorator if it only hands it on, in ``**shared``. An entry of ``Args:`` replaces the help.

Every command is imported for ``nerkit --help``, so each imports what is slow to load inside its function.
'''

import inspect
from collections.abc import Callable, Sequence
from inspect import Parameter
from types import GenericAlias
from typing import Annotated, Any, get_args, get_origin

import docstring_parser
import typer

from nerkit.commands.options import READING, SHARED, Option, reading_of
from nerkit.config.plugins import include_package
from nerkit.errors import NerkitError

Command = Callable[..., None]


def command(*handed_on: str, offsets: bool = False, plugins: bool = True) -> Callable[[Command], Command]:
    """Make a function into one that typer can run.

    Args:
        *handed_on: The shared options that the function takes in ``**shared``. Here and in its signature,
            ``reading`` stands for the options of `READING`, whose values come as one `Reading`.
        offsets: Whether ``--offsets`` is among those.
        plugins: Whether it has ``--include-package``. The modules are imported before it runs.
    """

    def decorate(function: Command) -> Command:
        named = [p for p in inspect.signature(function).parameters.values() if p.kind is not p.VAR_KEYWORD]
        taken = [*(parameter.name for parameter in named), *handed_on]
        for_reading = [name for name in READING if "reading" in taken and (offsets or name != "offsets")]
        options = {parameter.name: _option(parameter) for parameter in named if _is_own(parameter)}
        shared = {*taken, *for_reading, *(["packages"] if plugins else ())} - {*options, "reading"}
        options |= {name: SHARED[name] for name in sorted(shared, key=list(SHARED).index)}

        docstring = docstring_parser.parse(function.__doc__ or "", docstring_parser.DocstringStyle.GOOGLE)
        for entry in docstring.params:
            option = options[entry.arg_name]
            help = " ".join(str(entry.description).split())
            options[entry.arg_name] = option._replace(help=help, metavar=entry.type_name or option.metavar)

        def run(**given: Any) -> None:
            values = {name: _converted(value, options[name]) for name, value in given.items()}
            # Refused now, so that the mistake does not show only when the work is done.
            if values.get("as_json") and values.get("table"):
                raise NerkitError("--json and --table each choose what is printed. Give only one of them.")
            if for_reading:
                values["reading"] = reading_of(**{name: values[name] for name in for_reading})
            for package in values.get("packages", ()):
                include_package(package)
            function(**{name: values[name] for name in taken})

        # These are what typer reads of a function.
        shown = [_for_typer(name, option) for name, option in options.items()]
        run.__name__ = function.__name__
        run.__doc__ = f"{docstring.short_description}\n\n{docstring.long_description or ''}"
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
        vars(run)["__signature__"] = inspect.Signature(shown)
        return run

    return decorate


def _is_own(parameter: Parameter) -> bool:
    return parameter.kind is not Parameter.KEYWORD_ONLY or parameter.name not in (*SHARED, "reading")


def _option(parameter: Parameter) -> Option:
    is_bounded = get_origin(parameter.annotation) is Annotated
    value_type, bound = get_args(parameter.annotation) if is_bounded else (parameter.annotation, None)
    return SHARED.get(parameter.name, Option(str, None, ""))._replace(
        type=value_type,
        default=parameter.default,
        minimum=bound and bound.ge,
        is_argument=parameter.kind is not Parameter.KEYWORD_ONLY,
    )


def _converted(value: Any, option: Option) -> Any:
    # Typer gives None for a list that was left out.
    return option.convert((value or ()) if get_origin(option.type) is Sequence else value)


def _for_typer(name: str, option: Option) -> Parameter:
    value_type, help, flag = option.type, option.help, "--" + name.replace("_", "-")
    default = False if value_type is bool else option.default
    if get_origin(value_type) is Sequence:
        value_type, default = GenericAlias(list, get_args(value_type)), default or None
        if not option.is_argument:
            flag, help = flag.removesuffix("s"), f"{help} Repeatable."
    settings: dict[str, Any] = {"metavar": option.metavar, "help": help, "min": option.minimum}
    flags = option.flags or [flag]
    declared = typer.Argument(**settings) if option.is_argument else typer.Option(*flags, **settings)
    declared.case_sensitive = False  # For choices, such as --table LaTeX.
    return Parameter(
        name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[value_type, declared]
    )
