"""``benchmarks/results.py``"""

import json
import shutil
import subprocess
import sys

from tests.docs.pages import DOCS

PAGE = """Text.

<!-- table: runs -->
| config | seeds | F1 test | spans proposed, % |
| --- | --- | --- | --- |
| `tiny` | 1 | 0.0 | 0.0 |
| `earlier` | 1 | 50.0 | 1.0 |

<!-- table: sweep_a -->
| variant | seeds | F1 validation |
| --- | --- | --- |
"""


def test_given_runs_replace_their_rows_and_other_rows_stay(tiny_run, tmp_path):
    metrics = json.loads((tiny_run / "metrics.json").read_text())
    del metrics["validation"]["proposals"]
    for name, seed, f1 in [("tiny", 13, 1), ("b/run", 1, 0.5), ("b/seed-1", 1, 0.5), ("b/seed-2", 2, 0.6)]:
        (run := tmp_path / name).mkdir(parents=True)
        shutil.copy(tiny_run / "config.json", run)
        changes = {"seed": seed, "validation": metrics["validation"] | {"f1": f1}}
        (run / "metrics.json").write_text(json.dumps(metrics | changes))
    (tmp_path / "b" / "settings.json").write_text(json.dumps({"config": "sweep_a", "variant": "b"}))
    (page := tmp_path / "page.md").write_text(PAGE)
    subprocess.run(
        [sys.executable, DOCS.parent / "benchmarks/results.py", tmp_path, "--page", page], check=True
    )
    row = f"| 13 | {100 * metrics['test']['f1']:.1f} |  |"
    assert page.read_text("utf-8") == PAGE.replace("| 1 | 0.0 | 0.0 |", row) + "| b | 1, 2 | 55.0 ± 7.1 |\n"
