"""``nerkit configs``"""

from pathlib import Path
from typing import Annotated

import typer

from nerkit.commands.options import file_or_in_folder
from nerkit.errors import NerkitError, suggest


def configs(
    name: Annotated[str | None, typer.Argument(help="A shipped config to print.")] = None,
    copy: Annotated[
        str | None, typer.Option("--copy", metavar="PATH", help="Copy it to this file or folder instead.")
    ] = None,
) -> None:
    """List the configs that ship with nerkit, or print or copy one."""
    from nerkit.atomic import replacing
    from nerkit.config.loading import shipped_configs

    shipped = shipped_configs()
    if name is None:
        if copy is not None:
            raise NerkitError(f"--copy needs a config's name: nerkit configs NAME --copy {copy}")
        width = max(map(len, shipped), default=0)
        for known, path in shipped.items():
            typer.echo(f"{known:<{width}}  {_first_comment(path)}".rstrip())
        return
    if (source := shipped.get(name.removesuffix(".jsonnet"))) is None:
        raise NerkitError(f"There is no shipped config named '{name}'. {suggest(name, shipped)}")
    if copy is None:
        typer.echo(source.read_text(encoding="utf-8"), nl=False)
        return
    target = file_or_in_folder(copy, source.name)
    if target.exists():
        raise NerkitError(f"{target} already exists. Copy to another path, or remove it first.")
    if target.suffix == ".json":
        raise NerkitError(f"The config is Jsonnet, not JSON. Copy it to {target.with_suffix('.jsonnet')}.")
    with replacing(target) as draft:
        draft.write_bytes(source.read_bytes())
    command = "sweep" if source.name.startswith("sweep_") else "train"
    typer.echo(f"Copied to {target}. Edit it, then: nerkit {command} {target}")


def _first_comment(path: Path) -> str:
    lines = path.read_text(encoding="utf-8").splitlines()
    return next(
        (line.lstrip("/#* ").removesuffix("*/") for line in lines if line.startswith(("//", "#", "/*"))), ""
    )
