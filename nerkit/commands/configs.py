"""``nerkit configs``"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import Force
from nerkit.errors import NerkitError, suggest
from nerkit.outputs import creating, file_or_in_folder

_IMPORT = re.compile(r"import '([\w.]+)'")


def configs(
    name: Annotated[str | None, typer.Argument(help="The name of a shipped config to print.")] = None,
    copy: Annotated[
        str | None,
        typer.Option(
            "--copy", metavar="PATH", help="Copy the config to this file or folder, instead of printing it."
        ),
    ] = None,
    force: Force = False,
) -> None:
    """List the configs that ship with nerkit, or print or copy one."""
    from nerkit.config.loading import shipped_configs

    if name is None:
        if copy is not None:
            raise NerkitError(f"--copy needs a config's name: nerkit configs NAME --copy {copy}")
        typer.echo("\n".join(_listing()))
        return
    shipped = shipped_configs()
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
    command = "sweep" if source.name.startswith("sweep_") else "train"
    typer.echo(f"Copied to {target}. Edit it, then run: nerkit {command} {target}")
    for neighbour in map(target.with_name, imported):
        if neighbour.exists():
            typer.echo(f"The copy imports your {neighbour}, and not the shipped file of that name.", err=True)
