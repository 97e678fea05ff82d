"""Rewrites the table of runs in docs/results.md from run folders.

    python benchmarks/results.py runs

A folder may be a run, a sweep, or hold any number of those. A run is known by its folder's name, which must
be its config's, or in a sweep by its config. Runs that differ only in their seed become a mean and a standard
deviation. A sweep's variants and runs with no test scores are left out. Other rows stay as they are.
"""

import argparse
import json
import re
import statistics
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from nerkit.atomic import replacing
from nerkit.config.loading import config_name

Run = dict[str, Any]
Runs = list[Run]

TABLE = re.compile(r"(<!-- table: runs -->\n)((?:\|.*\n)+)")
PAGE = Path(__file__).parents[1] / "docs" / "results.md"
CORPORA = {"genia": "GENIA", "fda_adr": "FDA ADR", "ncbi_disease": "NCBI disease", "chia": "Chia"}
PEERS = {"spancat": "spaCy's span categorizer", "span_marker": "SpanMarker"}


def percent(*path: str) -> Callable[[Runs], str]:
    def cell(runs: Runs) -> str:
        values = [100 * dig(run, path) for run in runs]
        spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
        return f"{statistics.fmean(values):.1f}{spread}"

    return cell


def dig(run: Run, path: Iterable[str]) -> Any:
    for key in path:
        run = run[key]
    return run


def minutes(runs: Runs) -> str:
    return f"{statistics.fmean(sum(epoch['seconds'] for epoch in run['history']) for run in runs) / 60:.0f}"


def corpus(runs: Runs) -> str:
    reader = runs[0]["config"]["data"]["reader"]["type"]
    return CORPORA.get(reader, reader)


def discontinuous_f1(runs: Runs) -> str:
    """Empty for a corpus that has no such entity."""
    path = ("test", "by_structure", "discontinuous_only")
    return percent(*path, "f1")(runs) if dig(runs[0], path)["gold"] else ""


COLUMNS: dict[str, Callable[[Runs], str]] = {
    "corpus": corpus,
    "F1 validation": percent("validation", "f1"),
    "F1 test": percent("test", "f1"),
    "F1 discontinuous test": discontinuous_f1,
    "minutes": minutes,
}


def finished_runs(folders: Iterable[Path]) -> dict[str, Runs]:
    """By the name of their row."""
    rows: dict[str, Runs] = defaultdict(list)
    for path in sorted({path.resolve() for folder in folders for path in folder.rglob("metrics.json")}):
        run = json.loads(path.read_text("utf-8"))
        if "validation" not in run:
            print(f"{path.parent} has not finished, and is left out.", file=sys.stderr)
            continue
        run["config"] = json.loads(path.with_name("config.json").read_text("utf-8"))
        swept = path.parent.with_name("settings.json")
        settings = json.loads(swept.read_text("utf-8")) if swept.exists() else {"config": path.parent.name}
        name = config_name(settings["config"])
        if "test" in run and not settings.get("variant"):
            rows[PEERS.get(name, f"`{name}`")].append(run)
    for name, runs in rows.items():
        if any(run["config"] | {"seed": 0} != runs[0]["config"] | {"seed": 0} for run in runs):
            sys.exit(
                f"The runs of {name} differ in more than their seeds. Give the folders of one kind only."
            )
        runs[:] = {run["seed"]: run for run in runs}.values()
    return rows


def rewritten(page: str, runs_by_name: dict[str, Runs]) -> str:
    """The table keeps its heading, which chooses the columns, and the order of its rows."""

    def table(found: re.Match[str]) -> str:
        heading_line, rule_line, *old_lines = found[2].splitlines()
        heading, *old = ([c.strip() for c in line.split("|")[1:-1]] for line in [heading_line, *old_lines])
        named = runs_by_name.items()
        new = [[name, *(COLUMNS[title](runs) for title in heading[1:])] for name, runs in named]
        rows = {row[0]: row for row in [*old, *new]}
        lines = [heading_line, rule_line, *(f"| {' | '.join(row)} |" for row in rows.values())]
        return found[1] + "\n".join(lines) + "\n"

    return TABLE.sub(table, page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--page", type=Path, default=PAGE, help="The page to rewrite.")
    options = parser.parse_args()
    if not (found := finished_runs(options.folders)):
        sys.exit("These folders hold no finished run with test scores.")
    text = rewritten(options.page.read_text("utf-8"), found)
    with replacing(options.page) as draft:
        draft.write_text(text, "utf-8")
