"""The reference of components, on a terminal and as Markdown."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from nerkit.config import Component, Configurable
from nerkit.config.describing import Description, describe, methods_of, prose_of


def print_overview(
    kinds: Iterable[type[Component]], sections: Mapping[str, type[Configurable]], console: Console
) -> None:
    console.print(_grid((base.kind, ", ".join(base.list_available())) for base in kinds))
    advice = "\nTo see a kind's methods or a component's arguments, run: nerkit components KIND [NAME]"
    if sections:
        advice += f"\nTo see a config's fixed keys, run: nerkit components {'|'.join(sections)}"
    console.print(Text(advice, "dim"))


def print_kind(base: type[Component], console: Console) -> None:
    console.print(Text.assemble((base.kind, "bold"), f" (subclass nerkit.{base.__name__})"))
    console.print(Text(_flowed(*prose_of(base)) + "\n"))
    for method in methods_of(base):
        note = "  # A subclass must write this." if method.required else ""
        console.print(Text.assemble((method.signature, "bold"), (note, "dim")), soft_wrap=True)
        if method.doc:
            # As it is written, since its lines of arguments and shapes would not survive wrapping anew.
            console.print(Text(textwrap.indent(_markdown(method.doc), "    ")), soft_wrap=True)
        console.print()
    console.print(Text(f"For the arguments of one of these: nerkit components {base.kind} NAME", "dim"))
    console.print(_grid((name, _flowed(prose_of(base.by_name(name))[0])) for name in base.list_available()))


def print_component(title: str, cls: type[Configurable], console: Console) -> None:
    description = describe(cls)
    console.print(Text.assemble((title, "bold"), (f" ({cls.__module__}.{cls.__qualname__})", "dim")))
    console.print(Text(_flowed(description.summary, description.details) + "\n"))
    for key in description.keys:
        default = "required" if key.default is None else f"default {key.default}"
        console.print(Text.assemble((key.name, "bold cyan"), f": {key.type}; {default}"))
        if key.doc:
            console.print(Padding(Text(_flowed(key.doc)), (0, 0, 0, 4), expand=False))
    if not description.keys:
        console.print("It takes no arguments.")


def markdown_reference(
    kinds: Mapping[type[Component], Iterable[str]], sections: Mapping[str, type[Configurable]]
) -> str:
    """The whole reference: the config's fixed sections, then the given names of each kind."""
    contents = [
        f"| [{base.kind}](#{_anchor(base.kind)}) | `{base.__name__}` | "
        + ", ".join(f"[`{name}`](#{_anchor(f'{base.kind}: {name}')})" for name in names)
        + (" |" if names else "none yet |")
        for base, names in kinds.items()
    ]
    blocks = [
        "# Components",
        "Generated from the code by `nerkit components --markdown > docs/components.md`. "
        "[Configs](configs.md) explains how to use them.",
        "\n".join(["| kind | base class | names |", "|---|---|---|", *contents]),
    ]
    if sections:
        blocks += ["## Fixed keys", "These parts of a config have no `type`."]
    for path, cls in sections.items():
        blocks += _markdown_entry(f"`{path}`", describe(cls))
    for base, names in kinds.items():
        blocks += [f"## {base.kind}", *map(_markdown, prose_of(base))]
        for name in names:
            blocks += _markdown_entry(f"{base.kind}: `{name}`", describe(base.by_name(name)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_entry(title: str, description: Description) -> Iterator[str]:
    yield from (f"### {title}", _markdown(description.summary), _markdown(description.details))
    rows = [
        (
            f"`{key.name}`",
            key.type,
            "required" if key.default is None else f"`{key.default}`",
            _markdown(key.doc),
        )
        for key in description.keys
    ]
    if rows:
        lines = ["| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows]
        yield "\n".join(["| key | type | default | meaning |", "|---|---|---|---|", *lines])


def _markdown(text: str) -> str:
    return text.replace("``", "`")


def _anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")


def _flowed(*texts: str) -> str:
    """Docstring paragraphs, ready to be wrapped anew. Indented lines and list items keep their breaks."""
    return re.sub(r"(?<=\S)\n(?![\s-])", " ", _markdown("\n\n".join(filter(None, texts))))


def _grid(rows: Iterable[tuple[str, str]]) -> Table:
    grid = Table.grid(padding=(0, 2))
    grid.add_column(style="bold cyan", no_wrap=True)
    grid.add_column(overflow="fold")
    for row in rows:
        grid.add_row(*map(Text, row))
    return grid
