"""Export a small model, and run it with the nerkit of another environment, which has no torch.

python .ci/standalone.py ENVIRONMENT SCRATCH
"""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import nerkit

TEXT = "Lipitor gave me joint and muscle pain."
MOST_MEGABYTES = 470


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def served_answer(program: Path, model: Path) -> dict:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    body = json.dumps({"documents": [TEXT]}).encode()
    request = Request(f"http://127.0.0.1:{port}/predict", body, {"Content-Type": "application/json"})
    with subprocess.Popen([program, "serve", model, "--port", str(port)]) as server:
        try:
            while server.poll() is None:
                try:
                    return json.load(build_opener(ProxyHandler({})).open(request))["documents"][0]
                except OSError as error:
                    if not isinstance(getattr(error, "reason", None), ConnectionRefusedError):
                        raise
                    time.sleep(0.2)
            sys.exit("The server stopped before it answered.")
        finally:
            server.terminate()


def main(environment: Path, scratch: Path) -> None:
    sizes = (path.stat().st_size for path in (environment / "lib").rglob("*") if path.is_file())
    megabytes = sum(sizes) / 1e6
    assert megabytes < MOST_MEGABYTES, f"The standalone install takes {megabytes:.0f} MB."
    assert not list(environment.glob("lib/*/site-packages/torch"))

    run, export, gold = scratch / "run", scratch / "export", scratch / "gold.jsonl"
    variables = {"teacher": "unused", "text": [], "train": "train", "format": "quickstart"}
    nerkit.train("distill", run, variables=variables | {"layers": 1, "epochs": 2})
    nerkit.write(nerkit.read("validation", "quickstart"), gold)
    output_of("nerkit", "export", run, export, "--standalone", "--int8")

    program = environment / "bin" / "nerkit"
    predicted = json.loads(output_of(program, "predict", export, "--text", TEXT))
    assert predicted["entities"]
    assert predicted == json.loads(output_of("nerkit", "predict", export, "--text", TEXT))
    assert predicted == served_answer(program, export)
    assert json.loads(output_of(program, "evaluate", export, gold, "--json"))["f1"] > 0.5

    (terminology := scratch / "concepts.csv").write_text("id,term\nR2,myalgia\nR2,muscle pain\n")
    variables = {"model": export, "terminology": terminology}
    output_of(
        program,
        "build",
        "link",
        *(f"--var={k}={v}" for k, v in variables.items()),
        "--output",
        scratch / "linked",
    )
    assert '"R2"' in output_of(program, "predict", scratch / "linked", "--text", TEXT)
    print(f"The standalone install takes {megabytes:.0f} MB, and predicts, evaluates, serves and links.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
