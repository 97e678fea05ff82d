"""``benchmarks/results.py``, on a copy of the results page."""

import json
import shutil
import subprocess
import sys

from tests.docs.pages import DOCS


def test_given_runs_replace_their_rows_and_other_rows_stay(tiny_run, tmp_path):
    metrics = json.loads((tiny_run / "metrics.json").read_text())
    metrics["validation"]["f1"] = 0.25
    metrics["test"]["by_structure"]["discontinuous_only"] |= {"gold": 10, "f1": 0.1}
    metrics["history"] = [{"seconds": 120}]
    runs = [
        ("br_genia", 13, 1),
        ("a/run", 1, 0.5),
        ("a/seed-1", 1, 0.5),
        ("a/seed-2", 2, 0.6),
        ("b/run", 1, 0),
    ]
    for name, seed, f1 in runs:
        (run := tmp_path / name).mkdir(parents=True)
        (run / "config.json").write_text(json.dumps({"data": {"reader": {"type": "chia"}}, "seed": seed}))
        changes = {"seed": seed, "test": metrics["test"] | {"f1": f1}}
        (run / "metrics.json").write_text(json.dumps(metrics | changes))
    (tmp_path / "a" / "settings.json").write_text(json.dumps({"config": "swept"}))
    (tmp_path / "b" / "settings.json").write_text(json.dumps({"config": "ablated", "variant": "b"}))
    page = shutil.copy(DOCS / "results.md", tmp_path / "page.md")
    before = page.read_text("utf-8").splitlines()

    subprocess.run(
        [sys.executable, DOCS.parent / "benchmarks/results.py", tmp_path, "--page", page], check=True
    )

    after = page.read_text("utf-8").splitlines()
    assert [line.split()[1] for line in before if line not in after] == ["`br_genia`"]
    assert [line for line in after if line not in before] == [
        "| `br_genia` | Chia | 25.0 | 100.0 | 10.0 | 2 |",
        "| `swept` | Chia | 25.0 ± 0.0 | 55.0 ± 7.1 | 10.0 ± 0.0 | 2 |",
    ]
