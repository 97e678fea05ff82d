"""The results as Markdown."""

import platform
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from nerkit import Document
from speed.heads import LENGTHS, Curves
from speed.throughput import BARE


def hardware() -> str:
    about = Path("/proc/cpuinfo")
    lines = about.read_text().splitlines() if about.is_file() else []
    names = (line.split(":", 1)[1].strip() for line in lines if line.startswith("model name"))
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "onnxruntime"))
    return f"{next(names, platform.machine())}; {libraries}"


def speed_table(results: Mapping[str, Mapping[str, Any]], sentences: int) -> str:
    header = ["", "sentences/s", "against bare", "entities", "F1", "F1 discontinuous", "differ from torch"]
    rows = []
    for name, own in results.items():
        speed = [f"{sentences / own['seconds']:.1f}", f"{results[BARE]['seconds'] / own['seconds']:.2f}"]
        scores = ["", "", ""]
        if "f1" in own:
            with_gaps = own["by_structure"].get("discontinuous_only")
            scores = [
                f"{own['predicted']:,}",
                _percent(own),
                _percent(with_gaps) if with_gaps and with_gaps["gold"] else "",
            ]
        original = results.get(name.rpartition(", ")[0]) if name.endswith(("int8", "float32")) else None
        changed = f"{_differences(original['found'], own['found']):,}" if original else ""
        rows.append([name, *speed, *scores, changed])
    return _table(header, rows)


def _percent(scores: Mapping[str, Any]) -> str:
    return f"{100 * scores['f1']:.1f}"


def _differences(some: Iterable[Document], others: Iterable[Document]) -> int:
    """How many entities only one side has."""
    pairs = zip(some, others, strict=True)
    return sum(len(set(one.entities or ()) ^ set(other.entities or ())) for one, other in pairs)


def process_table(probes: Mapping[str, Mapping[str, Any]]) -> str:
    rows = (
        [name, f"{found['start_up']:.1f}", f"{1000 * found['latency']:.0f}", f"{found['peak']:,.0f}"]
        for name, found in probes.items()
    )
    return _table(["", "start-up, s", "one sentence, ms", "peak memory, MB"], rows)


def heads_table(curves: Curves) -> str:
    rows = (
        [f"{n:,}", *("{:,.1f} ms, {:,.1f} MB".format(*own[n]) if n in own else "" for own in curves.values())]
        for n in LENGTHS
    )
    return _table(["words", *curves], rows)


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
