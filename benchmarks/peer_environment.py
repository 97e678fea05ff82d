"""The peers' own environment, since they need transformers 4."""

import subprocess
import sysconfig
import venv
from pathlib import Path

PEERS = {"SpanMarker": "span_marker", "spaCy's span categorizer": "spancat"}
_PACKAGES = ["span-marker", "spacy-transformers", "transformers<5"]


def peer_python(folder: Path) -> Path:
    """Made on first use. It falls back on this environment's packages, so both run the same torch."""
    python, ready = folder / "bin" / "python", folder / "ready"
    own = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    if not ready.exists():
        venv.create(folder, with_pip=False, clear=True, symlinks=True)
        (own / "outer.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PACKAGES], check=True)
        ready.touch()
    (own / "benchmarks.pth").write_text(f"{Path(__file__).resolve().parent}\n")
    return python
