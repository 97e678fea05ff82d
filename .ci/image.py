"""Follow the Dockerfile without Docker, with a folder in place of the image's file system.

A new virtual environment stands for the base image, so its Python is this one. Each absolute path in an
instruction is moved into the folder, and ``USER`` is not followed. Any other instruction is refused, so that
no step of the Dockerfile goes untried.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import venv
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path


class Image:
    """What the Dockerfile in ``context`` would build, in the new folder ``root``."""

    def __init__(self, context: Path, root: Path) -> None:
        self.context = context
        self.root = root
        self.environment = root / "usr/local"
        self.entrypoint: list[str] = []
        # Nothing of the environment that has torch may be found from inside.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        self._variables = inherited | {"PATH": f"{self.environment / 'bin'}:{os.defpath}"}

    def build(self) -> None:
        for line in _lines(self.context / "Dockerfile"):
            instruction, _, rest = line.partition(" ")
            if instruction == "FROM" and rest.startswith("python:"):
                venv.create(self.environment, symlinks=True, with_pip=True)
            elif instruction == "COPY":
                self._copy(*shlex.split(rest))
            elif instruction == "RUN":
                self.output_of("sh", "-c", self._moved(rest))
            elif instruction == "ENTRYPOINT":
                self.entrypoint = [self._moved(word) for word in json.loads(rest)]
            elif instruction not in ("USER", "EXPOSE"):
                raise ValueError(f"The Dockerfile has '{line}'. Teach {Path(__file__).name} to follow that.")

    def output_of(self, *command: str | Path) -> str:
        """Run a command inside, and give what it prints."""
        options = {"cwd": self.root, "env": self._variables, "stdout": subprocess.PIPE, "text": True}
        return subprocess.run(command, check=True, **options).stdout

    def start(self, model: Path, port: int) -> subprocess.Popen[bytes]:
        """Run the entry point as ``docker run`` does with a model at ``/model``, but only on loopback."""
        (self.root / "model").symlink_to(model)
        # A container's port is reached from outside only if it listens on every address.
        command = [*self.entrypoint, "--port", str(port)]
        command[command.index("0.0.0.0")] = "127.0.0.1"
        return subprocess.Popen(command, cwd=self.root, env=self._variables)

    def _moved(self, text: str) -> str:
        """The text with each word that is an absolute path moved into the root."""
        return re.sub(r"(?<!\S)/", lambda _: f"{self.root}/", text)

    def _copy(self, source: str, target: str) -> None:
        """Copy a file, or what a folder holds, into the folder ``target``."""
        files = [file for file in self._context_files() if file.is_relative_to(source)]
        if not files:
            raise FileNotFoundError(f"The Dockerfile copies {source}, which is missing or in .dockerignore.")
        base = Path(source) if (self.context / source).is_dir() else Path(source).parent
        for file in files:
            copy = Path(self._moved(target), file.relative_to(base))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(self.context / file, copy)

    def _context_files(self) -> Iterator[Path]:
        """The files that Docker would be sent. The last pattern that matches one, or its folder, decides."""
        patterns = _lines(self.context / ".dockerignore")
        if any("**" in pattern for pattern in patterns):
            raise ValueError(f".dockerignore has **. Teach {Path(__file__).name} to follow that.")
        for path in filter(Path.is_file, self.context.rglob("*")):
            file = path.relative_to(self.context)
            matching = [pattern for pattern in patterns if _matches(file, pattern.removeprefix("!"))]
            if not matching or matching[-1].startswith("!"):
                yield file


def _matches(file: Path, pattern: str) -> bool:
    steps = pattern.strip("/").split("/")
    return len(steps) <= len(file.parts) and all(map(fnmatchcase, file.parts, steps))


def _lines(path: Path) -> list[str]:
    """A file's lines, with continued ones joined, and without comments."""
    lines = (line.strip() for line in path.read_text(encoding="utf-8").replace("\\\n", "").splitlines())
    return [line for line in lines if line and not line.startswith("#")]
