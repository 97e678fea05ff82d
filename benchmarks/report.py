"""How long a run's report takes to write, and to open in Chromium, against drawing all of its passages.

    python benchmarks/report.py runs/br_genia_small

Needs playwright, and chromium on PATH.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

NERKIT = str(Path(sys.executable).with_name("nerkit"))
OPENINGS = 5
# The second frame starts only when the first has been painted.
PAINTED = """() => new Promise(done =>
    requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"""
DRAW_ALL = """() => {
    document.getElementById('kind').value = '';
    document.getElementById('filters').dispatchEvent(new Event('input'));
    for (const more = document.getElementById('more'); !more.hidden; ) more.click();
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    run = parser.parse_args().run
    executable = shutil.which("chromium") or sys.exit("This needs chromium on PATH.")
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        report, began = Path(folder, "report.html"), time.perf_counter()
        subprocess.run([NERKIT, "report", run, "--output", report], stdout=subprocess.DEVNULL, check=True)
        print(f"written in {time.perf_counter() - began:.1f} s, {report.stat().st_size / 1e6:.1f} MB")

        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        page, times = browser.new_page(), []
        for _ in range(OPENINGS):
            page.goto("about:blank")
            page.goto(report.as_uri())
            page.wait_for_selector("article", state="attached")
            times.append(page.evaluate(PAINTED) / 1000)
        opening, before = statistics.median(times), page.evaluate(PAINTED)
        page.evaluate(DRAW_ALL)
        everything = (page.evaluate(PAINTED) - before) / 1000
        print(f"opens in {opening:.2f} s (median of {OPENINGS}, from navigation to the painted page)")
        print(f"drawing {page.text_content('#count')} takes {everything / opening:.1f} times as long")


if __name__ == "__main__":
    main()
