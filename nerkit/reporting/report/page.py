"""Putting the report together."""

import base64
import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import jinja2
from markupsafe import Markup

from nerkit.metrics.analysis.outcomes import ERROR_KINDS, Outcome, confusions, find_outcomes
from nerkit.metrics.analysis.resampling import SAMPLES
from nerkit.metrics.calibration import Calibration
from nerkit.metrics.overlap_match import OverlapMatch
from nerkit.metrics.scoring import score_documents
from nerkit.reporting.html import STYLESHEET, asset
from nerkit.reporting.printable import printable
from nerkit.reporting.progress import tracked
from nerkit.reporting.report import charts
from nerkit.reporting.report.passages import passages
from nerkit.reporting.report.systems import System
from nerkit.reporting.report.tables import score_rows


def render_report(systems: Sequence[System], data_name: str) -> str:
    """The page for one system, or for two whose documents are the same and in the same order."""
    overall = [score_documents(system.pairs, [OverlapMatch(), Calibration()]) for system in systems]
    labels = sorted({label for scores in overall for label in scores["by_label"]})
    errors, shown = zip(*map(_analyse, systems), strict=True)
    script = asset("report.js")
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_tidy,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["points"] = lambda rate, sign="": f"{100 * rate:{sign}.1f}"
    environment.filters["count"] = "{:,}".format
    return environment.from_string(asset("report.html")).render(
        systems=systems,
        data_name=data_name,
        overall=overall,
        labels=labels,
        kinds=ERROR_KINDS,
        samples=SAMPLES,
        rows=score_rows(systems),
        learning=charts.learning_curves(systems),
        thresholds=charts.threshold_charts(systems, overall),
        frame=charts,
        errors=errors,
        configs=[json.dumps(s.config, indent=2, ensure_ascii=False).split("\n") for s in systems],
        style=Markup(STYLESHEET + asset("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        # Without "<", nothing in the data can end the element that holds it.
        data=Markup(
            json.dumps({"labels": labels, "passages": shown}, separators=(",", ":")).replace("<", "\\u003c")
        ),
    )


def _analyse(system: System) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """The counts of errors, and the passages."""
    outcomes: list[Outcome] = []
    shown: list[dict[str, Any]] = []
    for number, (gold, predicted) in enumerate(tracked(system.pairs, "Drawing"), 1):
        found = find_outcomes(gold, predicted)
        outcomes += found
        shown += passages(gold, number, found)
    kinds = Counter(outcome.kind for outcome in outcomes if outcome.kind != "correct")
    return {"total": kinds.total(), "kinds": kinds, "confusions": confusions(outcomes)}, shown


def _tidy(value: Any) -> Any:
    return printable(value) if type(value) is str else value
