"""A table as Markdown, CSV or LaTeX, in which no cell's text can act as markup or as a formula."""

import csv
import io
import re
from collections.abc import Sequence

from nerkit.data.io.cells import escape_formula
from nerkit.printable import printable

Rows = Sequence[Sequence[str]]

_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?(e[+-]?\d+)?", re.ASCII)
_MARKDOWN_SIGN = re.compile(r"[\\`*_\[\]<>|&~$]")
_MINUS = re.compile(r"(?<!\S)-(?=\d)")
_LATEX_SIGNS = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        # At the start of a row, these would be arguments of the line break before it.
        **{sign: f"{{{sign}}}" for sign in "[*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def text_table(style: str, headings: Sequence[str], rows: Rows, name_columns: int) -> str:
    """The table in ``markdown``, ``csv`` or ``latex``. The columns after ``name_columns`` hold figures."""
    lines = [[printable(cell) for cell in row] for row in (headings, *rows)]
    figure_columns = len(headings) - name_columns
    if style == "csv":
        return _csv(lines)
    if style == "markdown":
        return _markdown(lines, ["---"] * name_columns + ["---:"] * figure_columns)
    return _latex(lines, "l" * name_columns + "r" * figure_columns)


def _csv(lines: Rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [cell if _NEGATIVE_NUMBER.fullmatch(cell) else escape_formula(cell) for cell in line]
        for line in lines
    )
    return text.getvalue()


def _markdown(lines: Rows, alignments: list[str]) -> str:
    heading, *body = ([_MARKDOWN_SIGN.sub(r"\\\g<0>", cell) for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in (heading, alignments, *body))


def _latex(lines: Rows, alignments: str) -> str:
    heading, *body = (" & ".join(map(_latex_cell, line)) + r" \\" for line in lines)
    rule = r"\hline"
    parts = [rf"\begin{{tabular}}{{{alignments}}}", rule, heading, rule, *body, rule, r"\end{tabular}"]
    return "\n".join(parts) + "\n"


def _latex_cell(cell: str) -> str:
    escaped = _MINUS.sub("$-$", cell.translate(_LATEX_SIGNS))
    # TeX would join hyphens into a dash.
    return re.sub(r"-(?=-)", "-{}", escaped)
