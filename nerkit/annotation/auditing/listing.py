"""The first findings of an audit, on a terminal."""

from collections import Counter
from collections.abc import Sequence

from rich.console import Console

from nerkit.annotation.auditing.excerpts import excerpt, place_of
from nerkit.annotation.auditing.findings import KINDS, Finding
from nerkit.data.document import Document
from nerkit.reporting.terminal import plain, print_marked


def print_findings(
    findings: Sequence[Finding], documents: Sequence[Document], console: Console, most: int
) -> None:
    """Draw the first ``most`` findings, and count them all."""
    if not findings:
        console.print("Nothing was found. A mistake that is made consistently does not show in an audit.")
        return
    for number, finding in enumerate(findings[:most], 1):
        heading = f"{number}. {finding.kind} ({finding.score:.2f}) in {place_of(finding, documents)}"
        console.print(plain(heading, console, "bold"))
        print_marked(*excerpt(finding, documents), console, in_order=True)
        for reason in finding.reasons:
            console.print(plain(reason, console, "dim"))
        console.print()
    counts = Counter(finding.kind for finding in findings)
    by_kind = ", ".join(f"{counts[kind]:,} {kind}" for kind in KINDS if counts[kind])
    console.print(plain(f"Findings: {len(findings):,} ({by_kind}).", console))
    if len(findings) > most:
        console.print(plain(f"The first {most:,} are shown. --json and --output give them all.", console))
