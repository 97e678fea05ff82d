"""``nerkit validate``, ``components`` and ``configs``."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.declaring import command
from nerkit.config import Component, Configurable
from nerkit.errors import NerkitError, suggest
from nerkit.outputs import creating, file_or_in_folder

_IMPORT = re.compile(r"import '([\w.]+)'")


@command("variables", "overrides")
def validate(config: str, *, as_json: bool, **shared: Any) -> None:
    """Check a config without downloading or building anything.

    Args:
        config: A config file, or the name of a shipped one.
        as_json: Print the config with every default filled in.
    """
    filled = in_shell(nerkit.validate)(config, **shared)
    typer.echo(json.dumps(filled, indent=2) if as_json else f"{config} is valid.")


@command()
def components(
    kind: str | None = None, name: str | None = None, *, markdown: bool = False, packages: Sequence[str]
) -> None:
    """List the components that a config can name, or describe one.

    Args:
        kind: A kind of component, such as reader, to see its base class's methods.
        name: A component of that kind, to see its arguments.
        markdown: Print the whole reference as Markdown.
    """
    from rich.console import Console

    from nerkit.api.configuring import kinds, sorted_kinds
    from nerkit.reporting import reference

    console = Console(highlight=False)
    if markdown:
        if kind:
            raise NerkitError("--markdown prints the whole reference. Leave out the kind.")
        listed = {base: _names(base, plugins=bool(packages)) for base in sorted_kinds()}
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


def _sections() -> dict[str, type[Configurable]]:
    from nerkit.building.blueprint import Blueprint, FittingData
    from nerkit.config.describing import sections_of
    from nerkit.training.experiment import Experiment

    return {
        "config": Experiment,
        **dict(sections_of(Experiment)),
        "build": Blueprint,
        "build.data": FittingData,
    }


def _names(base: type[Component], plugins: bool) -> list[str]:
    """Without ``plugins``, only ours: the reference should not depend on what else is installed."""
    ours = ("nerkit.", "nerkit_readers.")
    return [
        name for name in base.list_available() if plugins or base.by_name(name).__module__.startswith(ours)
    ]


def _slug(kind: str) -> str:
    return kind.lower().replace(" ", "_").replace("-", "_").removesuffix("s")


@command(plugins=False)
def configs(name: str | None = None, *, copy: str | None = None, force: bool) -> None:
    """List the configs that ship with nerkit, or print or copy one.

    Args:
        name: The name of a shipped config to print.
        copy (PATH): Copy the config to this file or folder, instead of printing it.
    """
    if name is None:
        if copy is not None:
            raise NerkitError(f"--copy needs a config's name: nerkit configs NAME --copy {copy}")
        typer.echo("\n".join(_listing()))
        return
    shipped = nerkit.configs()
    source = shipped.get(name.removesuffix(".jsonnet"))
    if source is None:
        raise NerkitError(f"There is no shipped config named '{name}'. {suggest(name, shipped)}")
    if copy is None:
        typer.echo(source.read_text(encoding="utf-8"), nl=False)
    else:
        _copy(source, file_or_in_folder(copy, source.name), force)


def _listing() -> Iterator[str]:
    from nerkit.config.catalog import catalog

    groups = catalog()
    name_width = max(len(name) for group in groups.values() for name in group)
    for title, summaries in groups.items():
        yield title
        for name, summary in summaries.items():
            yield f"  {name:<{name_width}}  {summary}".rstrip()
        yield ""
    yield "To read one, run: nerkit configs NAME"


def _copy(source: Path, target: Path, force: bool) -> None:
    from nerkit.config.catalog import command_for

    if target.suffix == ".json":
        raise NerkitError(f"The config is Jsonnet, not JSON. Copy it to {target.with_suffix('.jsonnet')}.")
    # Jsonnet looks for an import beside the importing file before it looks among the shipped configs.
    imported = _IMPORT.findall(source.read_text(encoding="utf-8"))
    if target.name in imported:
        raise NerkitError(
            f"{source.stem} imports {target.name}, so a copy of that name would import itself. "
            "Choose another name."
        )
    with creating(target, force) as draft:
        draft.write_bytes(source.read_bytes())
    runner = command_for(source.stem)
    output = " --output DIR" if runner == "build" else ""
    typer.echo(f"Copied to {target}. Edit it, then run: nerkit {runner} {target}{output}")
    for neighbour in map(target.with_name, imported):
        if neighbour.exists():
            typer.echo(f"The copy imports your {neighbour}, and not the shipped file of that name.", err=True)
