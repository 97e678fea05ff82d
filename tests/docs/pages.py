"""Reading the examples out of the docs."""

import io
import re
import shlex
from contextlib import redirect_stdout
from pathlib import Path

from tests.cli import output_of

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


def counts_of_the_concepts_guide():
    """Follow the guide in the current folder, which has ``runs/quickstart``, and return what it prints."""
    for name, table in zip(("posts.csv", "reactions.csv"), blocks("concepts.md", "csv"), strict=True):
        Path(name).write_text(table, "utf-8")
    for line in blocks("concepts.md", "sh")[0].splitlines():
        output_of(*shlex.split(line)[1:])
    with redirect_stdout(printed := io.StringIO()):
        exec(blocks("concepts.md", "python")[0], {})
    return printed.getvalue().strip()
