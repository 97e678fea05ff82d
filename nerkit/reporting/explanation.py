"""Why this entity: the proposals that moved onto it, and then the decoder's working."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from rich.console import Console
from rich.text import Text

from nerkit.data.document import Document, Span
from nerkit.data.structure import Layout
from nerkit.errors import NerkitError
from nerkit.metrics.proposals import detected_part, detected_span
from nerkit.reporting.marks import Mark, entity_marks
from nerkit.reporting.terminal import GREY, print_document, print_marked
from nerkit.reporting.working import print_working

_MOST_PROPOSALS = 6
_CONTEXT_TOKENS = 2


def print_explanation(document: Document, console: Console) -> None:
    """Print a predicted document, then the working that the model left in ``meta["trace"]``."""
    trace = document.meta.get("trace")
    if not isinstance(trace, dict):
        raise NerkitError("This document has no trace to explain. Predict it again with --explain.")
    print_document(document, console)
    has_proposals = bool(trace.get("proposals"))
    if has_proposals:
        _print_proposals(document, trace, console)
    has_working = print_working(document, trace, console)
    if not has_proposals and not has_working:
        console.print(Text("There are no proposals and no forest to show: these scores came in one step.\n"))


def _print_proposals(document: Document, trace: dict[str, Any], console: Console) -> None:
    proposals = trace["proposals"]
    spans = trace.get("spans", 0)
    sources: dict[Span, set[Span]] = defaultdict(set)
    for start, end, moved_start, moved_end in proposals:
        sources[moved_start, moved_end].add((start, end))
        sources[start, end].add((start, end))
    count = len({(start, end) for start, end, _, _ in proposals})
    part = detected_part(trace)
    summary = f": {count:,} of {spans:,} possible spans. These reached each entity's {part}"
    console.print(Text.assemble(("Proposals", "bold"), summary), end="\n\n")
    layout = Layout(document)
    for entity, mark in zip(document.entities or (), entity_marks(document), strict=True):
        detected = detected_span(entity, trace)
        _print_moves(document.text, layout, replace(mark, note=""), detected, sources[detected], console)


def _print_moves(
    text: str, layout: Layout, entity: Mark, detected: Span, proposals: set[Span], console: Console
) -> None:
    """Draw an entity in its context, and under it the nearest proposals that reached its detected part."""
    goal = layout.tokens_in(detected)
    proposed = {span: layout.tokens_in(span) for span in proposals}
    moves = {span: (goal.start - own.start, goal.stop - own.stop) for span, own in proposed.items()}
    nearest = sorted(moves, key=lambda span: (sum(map(abs, moves[span])), span))
    hidden = len(nearest[_MOST_PROPOSALS:])
    marks = [entity, *(Mark((span,), _describe(*moves[span]), GREY) for span in nearest[:_MOST_PROPOSALS])]

    start, end = min(mark.fragments[0][0] for mark in marks), max(mark.fragments[-1][1] for mark in marks)
    shown = layout.tokens_in((start, end))
    for token in layout.tokens[max(0, shown.start - _CONTEXT_TOKENS) : shown.stop + _CONTEXT_TOKENS]:
        start, end = min(start, token[0]), max(end, token[1])
    print_marked(text[start:end], [mark.counted_from(start) for mark in marks], console, in_order=True)
    if hidden:
        console.print(Text(f"and {hidden} more from further away", "dim"))
    elif not proposals:
        console.print(Text("no proposal moved onto it", "dim"))
    console.print()


def _describe(start: int, end: int) -> str:
    moves = [f"{edge} {tokens:+d}" for edge, tokens in (("start", start), ("end", end)) if tokens]
    return f"moved {', '.join(moves)}" if moves else "proposed as it is"
