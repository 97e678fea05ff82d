"""Rewrites the tables of docs/results.md and docs/ablations.md from run folders.

    python benchmarks/results.py runs

A folder may be a run, a sweep, or hold any number of those. A run is known by its folder's name, or in a
sweep by its config and variant. Rows for which no finished run is given are left as they are.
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

TABLE = re.compile(r"(<!-- table: (\w+) -->\n)((?:\|.*\n)+)")
PAGES = [Path(__file__).parents[1] / "docs" / name for name in ("results.md", "ablations.md")]
CORPORA = {"genia": "GENIA", "fda_adr": "FDA ADR", "ncbi_disease": "NCBI disease", "chia": "Chia"}
PEERS = {"spancat": "spaCy's span categorizer", "span_marker": "SpanMarker"}


def percent(*path: str) -> Callable[[Runs], str]:
    def cell(runs: Runs) -> str:
        try:
            values = [100 * dig(run, path) for run in runs]
        except KeyError:
            return ""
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


def discontinuous_f1(split: str) -> Callable[[Runs], str]:
    """Empty for a corpus that has no such entity."""
    path = (split, "by_structure", "discontinuous_only")
    return lambda runs: percent(*path, "f1")(runs) if dig(runs[0], path)["gold"] else ""


def encoder(runs: Runs) -> str:
    embedders = runs[0]["config"]["model"]["embedders"]
    return " + ".join(each["name"].rpartition("/")[2] for each in embedders if each["type"] == "transformer")


COLUMNS: dict[str, Callable[[Runs], str]] = {
    "corpus": corpus,
    "encoder": encoder,
    "seeds": lambda runs: ", ".join(str(seed) for seed in sorted(run["seed"] for run in runs)),
    "F1 validation": percent("validation", "f1"),
    "precision test": percent("test", "precision"),
    "recall test": percent("test", "recall"),
    "F1 test": percent("test", "f1"),
    "F1 discontinuous validation": discontinuous_f1("validation"),
    "F1 discontinuous test": discontinuous_f1("test"),
    "recall discontinuous validation": percent("validation", "by_structure", "discontinuous_only", "recall"),
    "AP validation": percent("validation", "average_precision", "all"),
    "AP discontinuous validation": percent("validation", "average_precision", "discontinuous_only"),
    "spans proposed, %": percent("validation", "proposals", "share_of_exhaustive"),
    "entities proposed, %": percent("validation", "proposals", "recall_before_moving"),
    "or reached by moving, %": percent("validation", "proposals", "recall_before_or_after"),
    "minutes": minutes,
}


def finished_runs(folders: Iterable[Path]) -> dict[str, dict[str, Runs]]:
    """By table, and then by the row's name."""
    tables: dict[str, dict[str, Runs]] = defaultdict(lambda: defaultdict(list))
    for path in sorted({path.resolve() for folder in folders for path in folder.rglob("metrics.json")}):
        run = json.loads(path.read_text("utf-8"))
        if "validation" not in run:
            print(f"{path.parent} has not finished, and is left out.", file=sys.stderr)
            continue
        run["config"] = json.loads(path.with_name("config.json").read_text("utf-8"))
        swept = path.parent.with_name("settings.json")
        settings = json.loads(swept.read_text("utf-8")) if swept.exists() else {"config": path.parent.name}
        name = config_name(settings["config"])
        if settings.get("variant"):
            tables[name][settings["variant"]].append(run)
        elif "test" in run:
            tables["runs"][PEERS.get(name, f"`{name}`")].append(run)
    for name, runs in [row for table in tables.values() for row in table.items()]:
        if any(run["config"] | {"seed": 0} != runs[0]["config"] | {"seed": 0} for run in runs):
            sys.exit(
                f"The runs of {name} differ in more than their seeds. Give the folders of one kind only."
            )
        runs[:] = {run["seed"]: run for run in runs}.values()
    return tables


def rewritten(page: str, tables: dict[str, dict[str, Runs]]) -> str:
    """Each marked table keeps its heading, which chooses the columns, and the order of its rows."""

    def table(found: re.Match[str]) -> str:
        heading, rule, *old = ([c.strip() for c in line.split("|")[1:-1]] for line in found[3].splitlines())
        named = tables[found[2]].items()
        new = [[name, *(COLUMNS[title](runs) for title in heading[1:])] for name, runs in named]
        rows = {row[0]: row for row in [*old, *new]}
        return found[1] + "".join(f"| {' | '.join(row)} |\n" for row in [heading, rule, *rows.values()])

    return TABLE.sub(table, page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument(
        "--page", type=Path, action="append", help="A page to rewrite, in place of those two."
    )
    options = parser.parse_args()
    if not (found := finished_runs(options.folders)):
        sys.exit("These folders hold no finished run with test scores, and no sweep of variants.")
    pages = {page: page.read_text("utf-8") for page in options.page or PAGES}
    for name in {*found} - {table[2] for text in pages.values() for table in TABLE.finditer(text)}:
        print(f"No page has '<!-- table: {name} -->', so those runs are left out.", file=sys.stderr)
    for page, text in pages.items():
        with replacing(page) as draft:
            draft.write_text(rewritten(text, found), "utf-8")
