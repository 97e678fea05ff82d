"""``nerkit build``, ``ensemble``, ``terms`` and ``export``, which make a model without training."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer

import nerkit
from nerkit.advice import in_shell
from nerkit.commands.declaring import command
from nerkit.printable import printable


@command("variables", "overrides", "force", "device")
def build(config: str, *, output: Path, as_json: bool, **shared: Any) -> None:
    """Make a model that needs no training, or add stages to one.

    Args:
        config: A config file with a source, and any stages.
        output (DIR): A new folder for the model.
    """
    report = in_shell(nerkit.build)(config, output, **shared)
    labels = f"a model of {', '.join(report['labels']):.200}"
    typer.echo(json.dumps(report, indent=2) if as_json else _describe(report, output, labels))


@command("reading", "selector", "force", "device")
def ensemble(
    models: Sequence[str], *, output: Path, validation: str | None = None, as_json: bool, **shared: Any
) -> None:
    """Make one model that averages the scores of several.

    Args:
        models (MODEL...): Two or more run folders, models or Hub names.
        output (DIR): A new folder for the ensemble.
        validation (DATA): Annotated data to fit the threshold to. Default: the validation data that the runs
            share.
    """
    report = in_shell(nerkit.ensemble)(models, output, validation=validation, **shared)
    typer.echo(
        json.dumps(report, indent=2) if as_json else _describe(report, output, f"{len(models)} models")
    )


@command("reading", "force")
def terms(
    terminology: str,
    *,
    output: Path,
    case: str = "acronyms",
    ignore_accents: bool = False,
    keep_hyphens: bool = False,
    keep_spaces: bool = False,
    inside_words: bool = False,
    all_matches: bool = False,
    from_entities: bool = False,
    **shared: Any,
) -> None:
    """Make a model that finds the terms of a list.

    Args:
        terminology (LIST): A terminology: a term on each line, a table, JSON, spaCy's patterns, OBO, or the
            RRF files of UMLS or RxNorm. It may be a folder or an archive.
        output (DIR): A new folder for the model.
        labels (NAME): The label of the terms. Default: Term. If they have labels of their own, keep only
            this one.
        case (HOW): acronyms respects case only in terms of up to five characters that are in capitals. fold
            ignores it everywhere, and keep respects it everywhere.
        ignore_accents: Let a letter with an accent match one without.
        keep_hyphens: Do not let a hyphen match a space.
        keep_spaces: Match only the very white space that a term has.
        inside_words: Let a match start or end inside a word.
        all_matches: Keep the matches that overlap a longer one.
        from_entities: LIST is annotated data, whose entities are the terms.
    """
    report = in_shell(nerkit.terms)(
        terminology,
        output,
        case=case,
        ignore_accents=ignore_accents,
        keep_hyphens=keep_hyphens,
        keep_spaces=keep_spaces,
        inside_words=inside_words,
        all_matches=all_matches,
        from_entities=from_entities,
        **shared,
    )
    names = ", ".join(report["labels"])
    typer.echo(printable(f"Wrote {output}: {report['terms']:,} term(s), labelled {names:.200}."))


@command("reading", "force")
def export(
    model: str,
    output: Path,
    *,
    int8: bool = False,
    standalone: bool = False,
    encoder_only: bool = False,
    data: str | None = None,
    tolerance: float | None = None,
    as_json: bool,
    **shared: Any,
) -> None:
    """Make a copy of a model that is faster on a CPU.

    It runs on ONNX Runtime, and is standalone, which means that it needs no torch, whenever all its parts
    allow that. The copy is checked against the model before it is kept.

    Args:
        output: A new folder for the exported model.
        int8: Quantize the weights. It is then faster and smaller, and scores move a little.
        standalone: Fail if the export cannot be standalone.
        encoder_only: Export only the encoders of each network, and leave the rest in torch.
        data (PATH): Texts on which the export must agree with the model. Default: a run's validation data.
        tolerance (SHARE): Fail if over this share of the entities differ. Default: 0.005, or 0.05 with
            --int8.
    """
    report = in_shell(nerkit.export)(
        model,
        output,
        int8=int8,
        standalone=standalone,
        encoder_only=encoder_only,
        data=data,
        tolerance=tolerance,
        **shared,
    )
    typer.echo(json.dumps(report, indent=2) if as_json else _describe_export(report, output))


def _describe(report: dict[str, Any], output: Path, what: str) -> str:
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
    from nerkit.metrics.scoring import REVIEWED_DOCUMENTS

    precision, recall, f1 = (100 * scores[key] for key in ("precision", "recall", "f1"))
    if REVIEWED_DOCUMENTS in scores:
        return f"precision is {precision:.1f}, and its verdicts cannot measure recall"
    return f"precision is {precision:.1f}, recall {recall:.1f} and F1 {f1:.1f}"


def _describe_export(report: dict[str, Any], output: Path) -> str:
    form = {
        "standalone": "a standalone export, which runs without torch",
        "encoder-only": "an encoder-only export, which still needs torch",
        "partial": "a partial export, which is not standalone",
    }[report["form"]]
    lines = [f"Wrote {output}, in {report['precision']}: {form}.", *map(printable, report["reasons"])]
    if report["plugins"]:
        lines.append(
            printable(f"It needs these plugins, and all they import: {', '.join(report['plugins'])}.")
        )
    lines.append(f"Its states differ by at most {report['state_error']:.2g} of their size, which passes.")
    if counts := report.get("entities"):
        lines.append(
            f"Agreement is {report['agreement']:.2%} on {report['documents']:,} documents: "
            f"the original finds {counts['original']:,} entities, the export {counts['export']:,}, "
            f"and they share {counts['shared']:,}."
        )
    if f1 := report.get("f1"):
        lines.append(f"F1 goes from {100 * f1['original']:.2f} to {100 * f1['export']:.2f}.")
    return "\n".join(lines)
