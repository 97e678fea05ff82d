"""The speed and memory of prediction on GENIA test, against the bare encoder and two peers.

    python benchmarks/prediction.py [--sentences 200] [--run NAME=FOLDER]...

Needs the extras ``onnx`` and ``benchmarks``. The first run trains three short models, exports them and
installs the peers, all under ``--work``, where later runs find them. It prints Markdown.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
PARTS = ["speed", "processes", "peers", "heads"]


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--sentences", type=int, help="time a fixed sample of so many (default: all 1,855)")
    add("--rounds", type=int, default=3, help="the turns that each model gets (default: 3)")
    add("--threads", type=int, default=1)
    add("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    add(
        "--run",
        action="append",
        default=[],
        metavar="NAME=FOLDER",
        help="a GENIA run with the same encoder, to time too; BR, S2F and hybrid replace the short runs",
    )
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--work", type=Path, default=Path("runs/benchmark"))
    return parser.parse_args()


def probe(python: str | Path, script: str, **request: Any) -> dict[str, Any]:
    command = [python, HERE / "speed" / script]
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{script} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def main(options: argparse.Namespace) -> None:
    # Before torch is imported, here and in the probes.
    os.environ |= {"OMP_NUM_THREADS": str(options.threads), "TOKENIZERS_PARALLELISM": "false"}
    from peer_environment import PEERS, peer_python
    from speed import heads, runs, tables, throughput

    work, gold = options.work.absolute(), runs.genia("test", options.sentences)
    texts = [document.text for document in gold]
    work.mkdir(parents=True, exist_ok=True)
    given = {name: Path(folder) for name, folder in (run.split("=", 1) for run in options.run)}
    models = runs.models(options.encoder, given, work) if {"speed", "processes"} & {*options.only} else {}
    print(
        f"{len(gold):,} sentences of GENIA test with {sum(len(d.entities) for d in gold):,} entities; "
        f"{options.encoder}; threads: {options.threads}; {tables.hardware()}"
    )
    results, probes, notes = {}, {}, []
    if "speed" in options.only:
        results = throughput.race(options.encoder, models, gold, options.rounds)
    if "processes" in options.only:
        # A megabyte for the whole test set, and as much less as the sample is smaller.
        long_text = re.sub(r"\W+", " ", " ".join(texts * 5))[: 1_000_000 * len(texts) // 1855]
        probes["BR"] = plain = probe(
            sys.executable, "probe.py", model=str(models["BR"]), texts=texts, scaling=True
        )
        probes["BR, int8"] = small = probe(
            sys.executable, "probe.py", model=str(models["BR, int8"]), texts=texts, long_text=long_text
        )
        notes += [
            f"Ten times the documents take BR {plain['time_ratio']:.1f} times as long, "
            f"and {plain['memory_ratio']:.2f} times the memory.",
            f"One text of {len(long_text):,} characters with no punctuation takes BR in int8 "
            f"{small['length_ratio']:.1f} times as long as its first tenth.",
        ]
    for name, peer in PEERS.items() if "peers" in options.only else ():
        # SpanMarker is slow enough to time on a quarter, scaled by its share of the characters.
        some = texts[::4] if peer == "span_marker" else texts
        found = probe(
            peer_python(work / "peers"), "peer_probe.py", peer=peer, encoder=options.encoder, texts=some
        )
        label = f"{name} {found['version']}"
        probes[label] = found
        results[label] = {"seconds": found["seconds"] * len("".join(texts)) / len("".join(some))}
        notes.append(
            f"{label} tagged {len(some) / found['seconds']:.1f} sentences a second, on {len(some):,}."
        )
    if "speed" in options.only:
        print(f"\n{tables.speed_table(results, len(gold))}")
    if probes:
        print("", tables.process_table(probes), "", *notes, sep="\n")
    if "heads" in options.only:
        curves = heads.measure_heads(gold)
        heads.plot_heads(curves, work / "heads.png")
        print(f"\n{tables.heads_table(curves)}\n\nThe plot is {work / 'heads.png'}")


if __name__ == "__main__":
    main(arguments())
