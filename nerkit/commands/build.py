"""``nerkit build``"""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from nerkit.commands.options import AsJson, Device, Force, IncludePackage, Overrides, Variables, include
from nerkit.printable import printable


def build(
    config: Annotated[str, typer.Argument(help="A config file with a source, and any stages.")],
    output: Annotated[Path, typer.Option("--output", metavar="DIR", help="A new folder for the model.")],
    variables: Variables = None,
    overrides: Overrides = None,
    device: Device = None,
    force: Force = False,
    as_json: AsJson = False,
    include_package: IncludePackage = None,
) -> None:
    """Make a model that needs no training, or add stages to one."""
    from nerkit.advice import in_shell
    from nerkit.api import building
    from nerkit.config.assignments import parse_assignments

    include(include_package)
    assigned, replaced = parse_assignments(variables), parse_assignments(overrides)
    report = in_shell(building.build)(
        config, output, variables=assigned, overrides=replaced, device=device, force=force
    )
    labels = f"a model of {', '.join(report['labels']):.200}"
    typer.echo(json.dumps(report, indent=2) if as_json else describe(report, output, labels))


def describe(report: dict[str, Any], output: Path, what: str) -> str:
    """What was written, and how it does on the validation data if there was any."""
    lines = [f"Wrote {output}: {what}, with the threshold {report['threshold']}."]
    if report["stages"]:
        lines.append(f"Its stages are: {', '.join(report['stages'])}.")
    if scores := report.get("validation"):
        lines.append(f"On the validation data, {_scores(scores)}.")
        if members := report.get("member_validation"):
            lines += [f"For {member['model']} alone, {_scores(member)}." for member in members]
            best = max(members, key=lambda member: member["f1"])
            if round(best["f1"], 3) > round(scores["f1"], 3):
                lines.append(f"The ensemble is worse than {best['model']} alone.")
    return "\n".join(map(printable, lines))


def _scores(scores: dict[str, Any]) -> str:
    precision, recall, f1 = (100 * scores[key] for key in ("precision", "recall", "f1"))
    return f"precision is {precision:.1f}, recall {recall:.1f} and F1 {f1:.1f}"
