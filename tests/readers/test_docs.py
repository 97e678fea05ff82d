import re
import subprocess
import sys
from pathlib import Path

from nerkit import DatasetReader, DatasetWriter
from tests.samples import found, read, write

DOCS = Path(__file__).parents[2] / "docs"
DATA = (DOCS / "data.md").read_text(encoding="utf-8")
FORMATS = (DOCS / "formats.md").read_text(encoding="utf-8")


def test_every_reader_and_writer_is_documented():
    for base in (DatasetReader, DatasetWriter):
        ours = [name for name in base.list_available() if base.by_name(name).__module__.startswith("nerkit")]
        assert [name for name in ours if f"`{name}`" not in DATA + FORMATS and name != "auto"] == []


def test_the_native_example_reads(tmp_path):
    path = write(tmp_path, {"a.jsonl": re.search(r"```json\n(.*?)```", DATA, re.DOTALL)[1]})
    assert found(read(path)[0]) == [("ADR", "Severe joint pain")]


def test_the_example_reader_is_detected_and_skips_a_broken_line(tmp_path):
    code = re.search(r"```python\n(.*?)```", FORMATS, re.DOTALL)[1]
    write(tmp_path, {"tildes.py": code, "a.tildes": "broken\na rash~2~6~ADR\n"})
    # In a process of its own, so that the reader is not left registered.
    nerkit = [sys.executable, "-c", "from nerkit.commands.main import main; main()"]
    arguments = "data convert a.tildes a.jsonl --skip-broken --include-package tildes.py"
    result = subprocess.run([*nerkit, *arguments.split()], cwd=tmp_path, capture_output=True, text=True)
    assert "a.tildes, line 1: skipped" in result.stderr
    assert found(read(tmp_path / "a.jsonl")[0]) == [("ADR", "rash")]
