"""The parts of an explanation that list a decoder's working: trees, outer spans, word pairs, tags, votes."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text
from rich.tree import Tree

from nerkit.data.document import Document, Span
from nerkit.reporting.marks import assign_colours, caption
from nerkit.reporting.terminal import STYLES, plain

_Item = Mapping[str, Any]


class _Page:
    """Writes the lines about one predicted document."""

    def __init__(self, document: Document, console: Console) -> None:
        self.text = document.text
        self.console = console
        self.kept = {(entity.label, entity.fragments): entity for entity in document.entities or ()}

    def quote(self, fragments: Sequence[Sequence[int]], between: str = " … ") -> Text:
        words = between.join(self.text[start:end] for start, end in fragments)
        return plain(f"“{words}”", self.console, "bold")

    def line(self, label: str, fragments: Sequence[Sequence[int]], scores: str) -> Text:
        name = plain(f"{label} " if label else "", self.console)
        return Text.assemble(name, self.quote(fragments), f"  {scores}")

    def tick(self, label: str, fragments: Sequence[Sequence[int]]) -> Text:
        """A mark for a candidate that became an entity, with its calibrated score."""
        entity = self.kept.get((label, tuple(sorted((start, end) for start, end in fragments))))
        return plain(f"  ✓ {caption('entity', entity.score)}", self.console, "green") if entity else Text()


def _forest(page: _Page, nodes: Sequence[_Item]) -> Iterable[Tree]:
    entity_colours = assign_colours(label for label, _ in page.kept)
    colours = assign_colours((node["label"] for node in nodes), entity_colours)
    paths = {(tuple(map(tuple, node["fragments"])), node["label"]): node for node in nodes}
    trees: dict[tuple[tuple[Span, ...], str], Tree] = {}
    roots = []
    for (fragments, label), node in sorted(paths.items()):
        details = Text(f"  score {node['score']:.2f}", "default")
        if node.get("stop") is not None:
            details += f"  stop {node['stop']:.2f}"
        details += page.tick(label, fragments)
        if parent := trees.get((fragments[:-1], label)):
            trees[fragments, label] = parent.add(Text.assemble(page.quote(fragments[-1:]), details))
        else:
            name = plain(f"{label} ", page.console, STYLES[colours[label]])
            trees[fragments, label] = Tree(name + page.quote(fragments, " ") + details)
            roots.append(trees[fragments, label])
    return roots


def _outer_spans(page: _Page, items: Sequence[_Item]) -> Iterator[Tree]:
    for item in sorted(items, key=lambda item: item["span"]):
        label = item["label"]
        tree = Tree(page.line(label, [item["span"]], f"score {item['score']:.2f}  count {item['count']:.1f}"))
        for placement in item["placements"]:
            fragments = placement["fragments"]
            tree.add(
                page.line("", fragments, f"score {placement['score']:.2f}") + page.tick(label, fragments)
            )
        yield tree


def _chains(page: _Page, items: Sequence[_Item]) -> Iterator[Text]:
    for item in sorted(items, key=lambda item: item["fragments"]):
        label, fragments = item["label"], item["fragments"]
        scores = f"closing {item['closing']:.2f}"
        if item["links"]:
            scores += "  links " + " ".join(f"{link:.2f}" for link in item["links"])
        yield page.line(label, fragments, scores) + page.tick(label, fragments)


def _tags(page: _Page, items: Sequence[_Item]) -> Iterator[Text]:
    for item in items:
        if item["tag"] != "O" or item["score"] < 0.9:
            yield page.line(item["tag"], [item["span"]], f"{item['score']:.2f}")


def _votes(page: _Page, items: Sequence[_Item]) -> Iterator[Text]:
    for item in sorted(items, key=lambda item: item["fragments"]):
        label, fragments = item["label"], item["fragments"]
        votes = " ".join("abstains" if vote is None else f"{vote:.2f}" for vote in item["votes"])
        yield page.line(label, fragments, votes) + page.tick(label, fragments)


# By its key in a trace: a section's title, its legend, and what makes its lines.
_SECTIONS: dict[str, tuple[str, str, Callable[[_Page, Sequence[_Item]], Iterable[Text | Tree]]]] = {
    "nodes": (
        "Forest",
        "each fragment's score given those before it, and the score that an entity stops there",
        _forest,
    ),
    "outer_spans": (
        "Outer spans",
        "each one's score and expected count of entities, and under it the scores of its gaps",
        _outer_spans,
    ),
    "chains": (
        "Word pairs",
        "the score of each candidate's closing, and of each link to a next word",
        _chains,
    ),
    "tags": ("Tags", "each word's likeliest tag and its probability, unless it is surely outside", _tags),
    "members": ("Votes", "each member's score, in the order of the members", _votes),
}


def print_working(document: Document, trace: Mapping[str, Any], console: Console) -> bool:
    """Print each of those sections that the trace has anything for, and say whether there was one."""
    page = _Page(document, console)
    trace = {**trace, "nodes": trace.get("nodes") or trace.get("backward_nodes", ())}
    printed = False
    for key, (title, legend, lines_of) in _SECTIONS.items():
        if lines := list(lines_of(page, trace.get(key, ()))):
            console.print(Text.assemble((title, "bold"), f": {legend}"), end="\n\n")
            for line in lines:
                console.print(line)
            console.print()
            printed = True
    return printed
