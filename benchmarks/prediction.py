r"""The speed, F1 and memory of prediction from raw text to entities, against the bare encoder and peers.

    python benchmarks/prediction.py [--run NAME=FOLDER]... [--chia NAME=FOLDER]... [--only PART...]

Needs the extras ``onnx``, ``spacy`` and ``benchmarks``. The first run trains spaCy's CNN and four short
models, makes the exports and installs the other peers, all under ``--work``, where later runs find them. It
prints Markdown. The host is timed with the first ``--run``, and the bulk job with the last one in int8.

These commands make the tables in docs/results.md. They train the teachers, their students and a forest:

    nerkit train auto_genia_small -s runs/genia
    nerkit export runs/genia runs/genia_int8 --int8
    nerkit train benchmarks/speed/student.jsonnet -s runs/genia_student --var teacher=runs/genia_int8 \
        --var corpus=genia --var 'texts={genia: 0.5, craft: 0.3, ncbi_disease: 0.3}' --var epochs=5

    chia="--var format=chia --var train=train --var validation=validation
          --var encoder=sentence-transformers/all-MiniLM-L6-v2"
    nerkit train auto $chia --var epochs=4 -s runs/chia
    nerkit train auto $chia --var epochs=4 -s runs/chia_ends -o model.decoder.detector=likely_ends
    nerkit train s2f $chia --var epochs=1 -s runs/chia_s2f
    nerkit export runs/chia runs/chia_int8 --int8
    nerkit train benchmarks/speed/student.jsonnet -s runs/chia_student --var teacher=runs/chia_int8 \
        --var corpus=chia --var 'texts={chia: 0.5, fda_adr: 0.3, ncbi_disease: 0.5}' --var epochs=12

    python benchmarks/prediction.py --only genia chia host workers \
        --run auto=runs/genia --run student=runs/genia_student --chia auto=runs/chia \
        --chia "auto with likely_ends=runs/chia_ends" --chia s2f=runs/chia_s2f \
        --chia student=runs/chia_student
"""

import argparse
import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

from peer_environment import PEERS, peer_python

import nerkit
from nerkit.data.document import count_entities

HERE = Path(__file__).parent
PARTS = ["genia", "chia", "host", "workers", "short_runs", "processes", "peers", "scaling", "heads"]
# Each is timed on every so many sentences, and its time is scaled by its share of the characters.
PEER_STRIDES = {"span_marker": 16, "spancat": 2}
PROBED_SENTENCES = 300


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--sentences", type=int, help="time a fixed sample of so many (default: all 1,855)")
    add("--rounds", type=int, default=3, help="the turns that each model gets (default: 3)")
    add("--threads", type=int, default=1)
    add("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    add("--encoder-of", type=Path, metavar="RUN", help="give the short runs this run's fine-tuned encoder")
    add(
        "--run",
        action="append",
        default=[],
        metavar="NAME=FOLDER",
        help="a GENIA run to time too; the name of a short run replaces that",
    )
    add("--chia", action="append", default=[], metavar="NAME=FOLDER", help="a Chia run to time, auto's first")
    add("--commit", default="0eba3c5", help="the commit whose host is timed too (default: that of 0.1.0)")
    add("--copies", type=int, default=60, help="the copies of the sentences in the bulk job (default: 60)")
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--work", type=Path, default=Path("runs/benchmark"))
    return parser.parse_args()


def named_runs(arguments: list[str]) -> dict[str, Path]:
    return {name: Path(folder) for name, folder in (argument.split("=", 1) for argument in arguments)}


def probe(python: str | Path, script: str, **request: Any) -> dict[str, Any]:
    command = [python, HERE / "speed" / script]
    done = subprocess.run(command, input=json.dumps(request), capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{script} failed:\n{done.stderr}")
    return json.loads(done.stdout.splitlines()[-1])


def scaling(models: dict[str, Path], texts: list[str]) -> str:
    # A megabyte for the whole test set, and as much less as the sample is smaller.
    long_text = re.sub(r"\W+", " ", " ".join(texts * 5))[: 1_000_000 * len(texts) // 1855]
    plain = probe(sys.executable, "probe.py", model=str(models["BR"]), texts=texts, scaling=True)
    export = str(models["BR, int8"])
    small = probe(sys.executable, "probe.py", model=export, texts=texts, long_text=long_text)
    return (
        f"Ten times the documents take BR {plain['time_ratio']:.1f} times as long, and "
        f"{plain['memory_ratio']:.2f} times the memory. One text of {len(long_text):,} characters with no "
        f"punctuation takes BR in int8 {small['length_ratio']:.1f} times as long as its first tenth."
    )


def probe_peers(encoder: str, texts: list[str], work: Path) -> dict[str, dict[str, Any]]:
    probes = {}
    for name, peer in PEERS.items():
        some = texts[:: PEER_STRIDES[peer]]
        found = probe(peer_python(work / "peers"), "peer_probe.py", peer=peer, encoder=encoder, texts=some)
        probes[name] = found | {"seconds": found["seconds"] * len("".join(texts)) / len("".join(some))}
        print(f"{name} has the version {found['version']}, and is timed on {len(some):,} sentences.")
    return probes


def main(options: argparse.Namespace) -> None:
    # Before torch is imported, here and in the probes.
    os.environ |= {"OMP_NUM_THREADS": str(options.threads), "TOKENIZERS_PARALLELISM": "false"}
    from speed import dense, heads, host, plot, runs, sentences, tables, throughput

    parts = set(options.only)
    work = options.work.absolute()
    work.mkdir(parents=True, exist_ok=True)
    gold = sentences.genia("test", options.sentences)
    texts = [document.text for document in gold]
    print(
        f"{len(gold):,} sentences of GENIA test with {count_entities(gold):,} entities; "
        f"{options.encoder}; threads: {options.threads}; {tables.hardware()}"
    )
    given = named_runs(options.run)
    short = {}
    if parts & {"short_runs", "processes", "scaling"}:
        encoder = runs.encoder_of(options.encoder_of, work) if options.encoder_of else options.encoder
        wanted = {name: variant for name, variant in runs.VARIANTS.items() if name not in given}
        short = {name: runs.short_run(variant, encoder, work) for name, variant in wanted.items()}
    models = runs.models(short | given, work)
    peers = probe_peers(options.encoder, texts, work) if "peers" in parts else {}

    if "genia" in parts:
        turns = throughput.turns(options.encoder, texts, models, texts, work)
        turns[throughput.SPACY_CNN] = partial(throughput.spacy_turn, work, texts)
        results = throughput.race(turns, gold, options.rounds) | peers
        print(f"\n{tables.speed_table(results, len(gold))}", flush=True)
        peers_f1 = {name: plot.recorded_f1(name) for name in peers}
        plot.plot_f1_against_speed(results, peers_f1, short, work / "speed.png")
        print(f"\nThe plot is {work / 'speed.png'}")
    if "chia" in parts and options.chia:
        documents = nerkit.read("test", "chia")
        lines = dense.sentences_in(documents)
        on_chia = dense.models(named_runs(options.chia), work)
        turns = throughput.turns(options.encoder, lines, on_chia, [own.text for own in documents], work)
        table = tables.speed_table(throughput.race(turns, documents, options.rounds), len(lines))
        print(f"\nChia test, with {len(lines):,} sentences:\n\n{table}", flush=True)
    if "host" in parts and given:
        print(f"\n{host.host_speeds(models[next(iter(given))], texts, options.commit, work)}", flush=True)
    if "workers" in parts and given:
        print(
            f"\n{host.worker_speeds(models[f'{[*given][-1]}, int8'], texts, options.copies, work)}",
            flush=True,
        )
    if "processes" in parts:
        probes = {
            name: probe(sys.executable, "probe.py", model=str(models[name]), texts=texts[:PROBED_SENTENCES])
            for name in ("BR", "BR, int8", "auto with gaps", "auto with gaps, int8")
        }
        print(f"\n{tables.process_table(probes | peers)}", flush=True)
    if "scaling" in parts:
        print(f"\n{scaling(models, texts)}")
    if "heads" in parts:
        curves = heads.measure_heads(gold)
        heads.plot_heads(curves, work / "heads.png")
        print(f"\n{tables.heads_table(curves)}\n\nThe plot is {work / 'heads.png'}")


if __name__ == "__main__":
    main(arguments())
