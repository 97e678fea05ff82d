"""``nerkit components``"""

from typing import TYPE_CHECKING, Annotated

import typer

from nerkit.commands.options import IncludePackage, include
from nerkit.errors import NerkitError, suggest

if TYPE_CHECKING:
    from nerkit.config import Component, Configurable


def components(
    kind: Annotated[
        str | None,
        typer.Argument(help="A kind of component, such as reader, to see its base class's methods."),
    ] = None,
    name: Annotated[
        str | None, typer.Argument(help="A component of that kind, to see its arguments.")
    ] = None,
    markdown: Annotated[
        bool, typer.Option("--markdown", help="Print the whole reference as Markdown.")
    ] = False,
    include_package: IncludePackage = None,
) -> None:
    """List the components that a config can name, or describe one."""
    from rich.console import Console

    from nerkit.api.configuring import kinds, sorted_kinds
    from nerkit.reporting import reference

    include(include_package)
    console = Console(highlight=False)
    if markdown:
        if kind:
            raise NerkitError("--markdown prints the whole reference. Leave out the kind.")
        listed = {base: _names(base, plugins=bool(include_package)) for base in sorted_kinds()}
        typer.echo(reference.markdown_reference(listed, _sections()), nl=False)
    elif kind is None:
        reference.print_overview(sorted_kinds(), _sections(), console)
    elif base := next((base for base in kinds() if _slug(base.kind) == _slug(kind)), None):
        if name is None:
            reference.print_kind(base, console)
        else:
            reference.print_component(f"{base.kind} {name}", base.by_name(name), console)
    elif kind in (sections := _sections()):
        if name is not None:
            raise NerkitError(f"'{kind}' has fixed keys and no names to choose from. Leave out '{name}'.")
        reference.print_component(kind, sections[kind], console)
    else:
        choices = [*(base.kind.replace(" ", "_") for base in kinds()), *sections]
        raise NerkitError(f"There is no kind of component named '{kind}'. {suggest(kind, choices)}")


def _sections() -> dict[str, "type[Configurable]"]:
    from nerkit.config.describing import sections_of
    from nerkit.training.experiment import Experiment

    return {"config": Experiment, **dict(sections_of(Experiment))}


def _names(base: "type[Component]", plugins: bool) -> list[str]:
    """Without ``plugins``, only ours: the reference should not depend on what else is installed."""
    ours = ("nerkit.", "nerkit_readers.")
    return [
        name for name in base.list_available() if plugins or base.by_name(name).__module__.startswith(ours)
    ]


def _slug(kind: str) -> str:
    return kind.lower().replace(" ", "_").replace("-", "_").removesuffix("s")
