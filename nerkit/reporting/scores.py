"""Scores as tables on a terminal, or as text to paste."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from nerkit.printable import printable
from nerkit.reporting.text_tables import text_table

_NamedRows = list[tuple[str, Mapping[str, Any]]]

_RATES = ("precision", "recall", "f1")
_COUNTS = ("gold", "predicted", "correct")
_HEADINGS = ("precision", "recall", "F1", *_COUNTS)
# A share that only some rows have. Its column is there only if one does.
_PROPOSED = "proposed"
_NOT_MEASURED = "n/a"
_ONLY_IN_JSON = (("calibration", "bins"), ("calibration", "predicted"))
_ACCURACY_KEYS = ("accuracy", "mentions", "correct")
_ACCEPTANCE_KEYS = ("predicted", "accepted", "share", "precision")
_OVERALL = {"overlap_match": "relaxed (overlap)", "end_to_end": "end to end (with concept)"}
_GROUPS = {
    "by_attribute": "attribute",
    "by_attribute_on_found_spans": "attribute, where the span was found",
    "by_meta": "key of meta",
    "by_label": "label",
    "by_structure": "structure",
    "by_length": "entity length in tokens",
    "by_exact_length": "exact length in tokens",
    "by_sentence_length": "sentence length in tokens",
}
_STRUCTURES = {
    "discontinuous_only": "discontinuous",
    "no_overlap": "discontinuous, sharing no text",
    "left_overlap": "discontinuous, sharing its first fragment",
    "right_overlap": "discontinuous, sharing its last fragment",
    "multiple_overlap": "discontinuous, sharing other fragments",
    "sentences_with_discontinuous": "any entity in a sentence with a discontinuous one",
}


def print_scores(scores: Mapping[str, Any], console: Console, title: str = "") -> None:
    """A table of all that has an F1, a table of linking accuracies, then a line for each other value."""
    shares = _share_columns(scores)
    table = _table("", [*_HEADINGS, *shares], title)
    for name, row in _overall_rows(scores):
        table.add_row(Text(printable(name)), *_figures(row, shares), style="bold" if row is scores else "")
    for group, rows in _groups(scores):
        table.add_row(Text(printable(group), "italic"))
        for name, row in rows:
            table.add_row(Padding(Text(printable(name)), (0, 0, 0, 2)), *_figures(row, shares))

    linking = _table("linking", _ACCURACY_KEYS)
    for name, row in linking_rows(scores):
        linking.add_row(Text(printable(name)), *_accuracy_figures(row))

    others = Table.grid(padding=(0, 2))
    others.add_column(overflow="fold")
    others.add_column(overflow="fold")
    acceptance = scores["acceptance"] if _has_acceptance(scores) else None
    not_shown = {key: value for key, value in scores.items() if not (acceptance and key == "acceptance")}
    for name, value in _other_values(not_shown, ()):
        others.add_row(Text(printable(name)), Text(printable(_shown(value))))
    for number, part in enumerate(part for part in (table, linking, others) if part.row_count):
        if number:
            console.print()
        console.print(part)
    if acceptance:
        console.print("", acceptance_table(acceptance), _acceptance_in_words(acceptance), sep="")


def acceptance_table(acceptance: Mapping[str, Any]) -> Table:
    """How many entities of each label have the status ``accept``, and how many of those are right."""
    by_label = acceptance["by_label"]
    has_thresholds = all("threshold" in row for row in by_label.values())
    table = _table("", [*_ACCEPTANCE_KEYS, *["threshold"] * has_thresholds])
    for name, row in [("all", acceptance), *by_label.items()]:
        cells = [f"{row['predicted']:,}", f"{row['accepted']:,}", f"{100 * row['share']:.1f}"]
        cells.append(f"{100 * row['precision']:.1f}" if row["accepted"] else "")
        if has_thresholds:
            cells.append("" if row.get("threshold") is None else f"{row['threshold']:.3f}")
        table.add_row(Text(printable(name)), *cells, style="bold" if row is acceptance else "")
    return table


def _has_acceptance(scores: Mapping[str, Any]) -> bool:
    # A user's own metric may report something else under this key.
    acceptance = scores.get("acceptance")
    return isinstance(acceptance, Mapping) and acceptance.keys() >= {
        *_ACCEPTANCE_KEYS,
        "min_precision",
        "by_label",
    }


def _acceptance_in_words(acceptance: Mapping[str, Any]) -> Text:
    sentences = [f"An accepted entity is right if it has {acceptance['criterion']}."]
    if promised := acceptance["min_precision"]:
        under = [
            f"{label} ({row['correct']:,} of {row['accepted']:,})"
            for label, row in acceptance["by_label"].items()
            if row["accepted"] and row["precision"] < promised
        ]
        shortfall = f"These are under it here, which on few may be chance: {', '.join(under)}."
        sentences += [
            f"The model promises {100 * promised:g}%.",
            shortfall if under else "No label is under that here.",
        ]
    return Text(printable(" ".join(sentences)))


def _table(corner: str, headings: Sequence[str], title: str = "") -> Table:
    table = Table(
        title=Text(printable(title), "bold") if title else None, title_justify="left", box=box.SIMPLE_HEAD
    )
    table.add_column(corner, overflow="fold")
    for heading in headings:
        table.add_column(heading, justify="right", no_wrap=True)
    table.show_edge = table.pad_edge = False
    table.collapse_padding = True
    return table


def scores_as_text(scores: Mapping[str, Any], style: str) -> str:
    """The same as one table, in a style of `text_table`. Any other values have a last column of their own."""
    shares = _share_columns(scores)
    headings = ["group", "name", *_HEADINGS, *shares]
    count_format = "" if style == "csv" else ","
    lines = [
        [group, name, *_figures(row, shares, count_format)]
        for group, rows in [("overall", _overall_rows(scores)), *_groups(scores)]
        for name, row in rows
    ]
    no_shares = [""] * len(shares)
    blanks = [""] * len(_HEADINGS) + no_shares
    others = []
    for name, row in linking_rows(scores):
        accuracy, mentions, correct = _accuracy_figures(row, count_format)
        others.append(["linking accuracy", name, "", "", "", mentions, "", correct, *no_shares, accuracy])
    others += [["other", name, *blanks, _shown(value)] for name, value in _other_values(scores, ())]
    if others:
        headings.append("value")
        lines = [[*line, ""] for line in lines] + others
    return text_table(style, headings, lines, name_columns=2)


def linking_rows(scores: Mapping[str, Any]) -> _NamedRows:
    """The name of each linking accuracy, with its ``accuracy``, ``mentions`` and ``correct``."""
    linking = scores.get("linking")
    # A user's own metric may report something else under this key.
    if not (isinstance(linking, Mapping) and linking.keys() >= {*_ACCURACY_KEYS, "by_label"}):
        return []
    rows: _NamedRows = [("all mentions", {key: linking[key] for key in _ACCURACY_KEYS})]
    if "unseen" in linking:
        rows.append(("not seen in training", linking["unseen"]))
    if len(linking["by_label"]) > 1:
        rows += [(f"label {label}", row) for label, row in linking["by_label"].items()]
    return rows


def group_title(key: str) -> str:
    return _GROUPS.get(key) or _OVERALL.get(key) or _words(key)


def slice_title(key: str, name: str) -> str:
    if key == "by_structure":
        return _STRUCTURES.get(name, name)
    return name if key == "by_label" or key.startswith("by_attribute") else _words(name)


def _words(key: str) -> str:
    return str(key).replace("_", " ")


def _is_row(value: Any) -> bool:
    """Whether it has the three rates. One that the data cannot measure is None."""
    return isinstance(value, Mapping) and all(
        isinstance(value.get(rate, ""), int | float | None) for rate in _RATES
    )


def _is_empty(row: Mapping[str, Any]) -> bool:
    return row.get("gold") == row.get("predicted") == 0


def _overall_rows(scores: Mapping[str, Any]) -> _NamedRows:
    rows: _NamedRows = [("all (micro)", scores)] if _is_row(scores) else []
    for key, value in scores.items():
        if _is_row(value):
            rows.append((group_title(key), value))
    return rows


def _groups(scores: Mapping[str, Any]) -> Iterator[tuple[str, _NamedRows]]:
    """The title and the rows of each group of slices that has any."""
    for key, value in scores.items():
        if isinstance(value, Mapping) and not _is_row(value):
            filled = {name: row for name, row in value.items() if _is_row(row) and not _is_empty(row)}
            if filled:
                yield group_title(key), [(slice_title(key, str(name)), row) for name, row in filled.items()]


def _has_share(row: Mapping[str, Any]) -> bool:
    # A user's own metric may report a count under this key.
    return isinstance(row.get(_PROPOSED), float) and 0 <= row[_PROPOSED] <= 1


def _share_columns(scores: Mapping[str, Any]) -> list[str]:
    rows = [row for _, named in [("", _overall_rows(scores)), *_groups(scores)] for _, row in named]
    return [_PROPOSED] if any(map(_has_share, rows)) else []


def _figures(row: Mapping[str, Any], shares: Sequence[str], count_format: str = ",") -> list[str]:
    rates = [_NOT_MEASURED if row[rate] is None else f"{100 * row[rate]:.2f}" for rate in _RATES]
    counts = [
        format(row[key], count_format) if isinstance(row.get(key), int | float) else "" for key in _COUNTS
    ]
    return rates + counts + [f"{100 * row[key]:.1f}" if _has_share(row) else "" for key in shares]


def _accuracy_figures(row: Mapping[str, Any], count_format: str = ",") -> list[str]:
    accuracy = f"{100 * row['accuracy']:.2f}" if row["mentions"] else ""
    return [accuracy, format(row["mentions"], count_format), format(row["correct"], count_format)]


def _shown(value: Any) -> str:
    if value is None:
        return _NOT_MEASURED
    return f"{value:.4g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False, default=str)


def _other_values(scores: Mapping[str, Any], path: tuple[str, ...]) -> Iterator[tuple[str, Any]]:
    """What the table leaves out. It holds the rows at the top level, and those one or two keys down."""
    in_table = [*_RATES, *_COUNTS] if _is_row(scores) and len(path) <= 2 else []
    if in_table and _has_share(scores):
        in_table.append(_PROPOSED)
    for key, value in scores.items():
        if (*path, key) == ("linking",) and linking_rows(scores):
            continue
        if isinstance(value, Mapping):
            yield from _other_values(value, (*path, key))
        elif key not in in_table and (*path, key) not in _ONLY_IN_JSON:
            yield " ".join(map(_words, (*path, key))), value
