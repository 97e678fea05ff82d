"""What ``nerkit calibrate`` prints."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Console
from rich.text import Text

from nerkit.printable import printable
from nerkit.reporting.scores import acceptance_table


def print_calibrated(report: Mapping[str, Any], output: str, console: Console) -> None:
    def say(line: str) -> None:
        console.print(Text(printable(line)), soft_wrap=True)

    say(f"Wrote {output}, with the threshold {report['threshold']}.")
    say(" ".join(_fit(report)))
    if promised := report.get("acceptance"):
        console.print()
        console.print(acceptance_table(promised))
        console.print()
        for line in _promise(promised):
            say(line)


def _fit(report: Mapping[str, Any]) -> Iterator[str]:
    scores = report["validation"]
    yield f"On these {report['documents']:,} document(s), exact precision is {100 * scores['precision']:.1f}"
    if scores["recall"] is None:
        yield "over the verdicts, which cannot measure recall."
    else:
        yield f"and recall {100 * scores['recall']:.1f}."
    before, after = report.get("calibration_error", {"before": None, "after": None}).values()
    if before is not None and after is not None:
        yield f"The calibration error goes from {before:.3f} to {after:.3f}."


def _promise(promised: Mapping[str, Any]) -> Iterator[str]:
    target = f"{100 * promised['min_precision']:g}%"
    if promised["accepted"]:
        yield (
            f"{promised['share']:.0%} of the entities are accepted, and any others go to review. With 95% "
            f"confidence for each label, at least {target} of the accepted ones will be right on text like "
            f"this, in {promised['criterion']}."
        )
    else:
        yield f"Nothing can be promised at {target}, so every entity goes to review."
    fewest = promised["fewest_entities"]
    not_promised = {label: row for label, row in promised["by_label"].items() if row["threshold"] is None}
    for label, row in not_promised.items():
        if more := row["more_documents"]:
            yield f"{label} goes to review. About {more:,} more documents like these might give a promise."
    hopeless = {label: row["predicted"] for label, row in not_promised.items() if not row["more_documents"]}
    if rare := [f"{label} ({count:,})" for label, count in hopeless.items() if count < fewest]:
        yield (
            f"These have too few predictions, and go to review: {', '.join(rare)}. Even if all are right, a "
            f"promise takes {fewest:,} of a label, in as many documents."
        )
    if weak := [label for label, count in hopeless.items() if count >= fewest]:
        yield (
            f"These go to review, since even their best scored entities are not clearly over {target}, so a "
            f"better model would help more than more data: {', '.join(weak)}."
        )
