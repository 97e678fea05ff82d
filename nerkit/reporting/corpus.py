"""A survey of a corpus, as tables on a terminal."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nerkit.data.corpus.attributes import bookkeeping_reason, values_by_name
from nerkit.data.corpus.statistics import Statistics
from nerkit.data.corpus.survey import Survey
from nerkit.printable import printable

_COUNTS = {
    "documents": "documents",
    "unannotated": "  unannotated",
    "partly_annotated": "  partly annotated",
    "sentences": "sentences",
    "tokens": "tokens",
    "entities": "entities",
    "nested": "  nested",
    "discontinuous": "  discontinuous",
    "with_concepts": "  with concepts",
    "inside_a_token": "  out of reach: inside a token",
    "across_sentences": "  out of reach: across sentences",
}
_VERDICT_COUNTS = {"confirmed": "confirmed by a reviewer", "rejected": "rejected by a reviewer"}
_HISTOGRAMS = {
    "lengths": "entity length",
    "levels": "nesting level",
    "fragments": "fragments",
    "sentence_lengths": "sentence length",
}
_BAR = 30
_BIN_ENDS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128, 256)


def print_survey(survey: Survey, console: Console, data_variables: Sequence[str]) -> None:
    """``data_variables`` are what names the data in the command that is advised."""

    def say(line: str = "", style: str = "") -> None:
        console.print(Text(printable(line), style), soft_wrap=True)

    def show(table: Table) -> None:
        console.print(table)
        say()

    # The problems can run to pages, so they come first and the summary stays on the screen.
    if survey.problems.kept:
        for problem in survey.problems.kept:
            say(str(problem))
        say()
    parts, total = list(survey.sources.values()), survey.total
    titles = _COUNTS | (_VERDICT_COUNTS if total.confirmed or total.rejected else {})
    rows = [(title, *(getattr(part, key) for part in parts)) for key, title in titles.items()]
    show(_table(["", *survey.sources], rows))
    if total.labels:
        rows = [(label, *(part.labels[label] for part in parts)) for label, _ in total.labels.most_common()]
        show(_table(["label", *survey.sources], rows))
    if total.attributes:
        show(_table(["attribute", *survey.sources], _attribute_rows(total, parts)))
    for key, title in _HISTOGRAMS.items():
        if histogram := getattr(total, key):
            show(_histogram(title, histogram))
    for row in survey.duplicates():
        counts = f"{row['documents']:,} document(s) and {row['sentences']:,} sentence(s) of {row['source']}"
        if row["source"] != row["also_in"]:
            say(f"Duplicates: {counts} are also in {row['also_in']}.")
        elif row["documents"]:
            say(f"Duplicates: {counts} repeat within it.")
    say(
        f"Problems: {survey.problems.summary()}; listed above." if survey.problems.kept else "Problems: none."
    )
    say()
    if advice := survey.advice:
        for reason in advice.reasons:
            say(reason)
        by_hand = _train_command(advice.config, [*data_variables, *advice.variables], advice.overrides)
        say(f"For the papers' methods: {by_hand}")
        say(f"Start with: {_train_command('auto', data_variables, advice.overrides)}", "bold")
    else:
        say(_no_entities(total))


def _attribute_rows(total: Statistics, parts: Sequence[Statistics]) -> Iterator[Sequence[object]]:
    """How many entities of each source have each attribute, and under a choice, each of its values."""
    by_part = [values_by_name(part.attributes) for part in parts]
    for name, values in values_by_name(total.attributes).items():
        yield name, *(sum(own.get(name, {}).values()) for own in by_part)
        if set(values) - {True} and not bookkeeping_reason(name, values, total.entities):
            for value in values:
                yield f"  {value}", *(part.attributes[name, value] for part in parts)


def _train_command(config: str, variables: Sequence[str], overrides: Sequence[str]) -> str:
    command = ["nerkit", "train", config]
    for variable in variables:
        command += ["--var", variable]
    for override in overrides:
        command += ["-o", override]
    return shlex.join(command)


def _no_entities(total: Statistics) -> str:
    if total.documents and total.unannotated == total.documents:
        return "The data was read as text without annotations. If it has some, name its format with --format."
    return "There are no entities to train on."


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(Text(printable(heading)), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(f"{cell:,}" if isinstance(cell, int) else printable(str(cell))) for cell in row))
    return table


def _histogram(title: str, histogram: Counter[int]) -> Table:
    bins, low, greatest = {}, min(*histogram, 1), max(histogram)
    for high in [*(end for end in _BIN_ENDS if end < greatest), greatest]:
        name = str(high) if low == high else f"{low}-{high}"
        bins[name], low = sum(count for value, count in histogram.items() if low <= value <= high), high + 1
    tallest, total = max(bins.values()), histogram.total()
    rows = [(name, n, f"{n / total:.1%}", "#" * -(-_BAR * n // tallest)) for name, n in bins.items()]
    table = _table([title, "count", "share", ""], rows)
    table.columns[-1].justify = "left"
    return table
