"""The server's throughput for 32 clients against one, with every answer checked against `nerkit predict`.

    python benchmarks/serving.py runs/quickstart

Each request holds one sentence. The two loads take turns on one server, over loopback.
"""

import argparse
import http.client
import json
import os
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from nerkit.data.readers.opening import read_documents
from nerkit.data.structure import Layout

NERKIT = str(Path(sys.executable).with_name("nerkit"))
CLIENTS, ROUNDS, SECONDS, SENTENCES = 32, 3, 2.5, 200
TOLERANCE = 1e-4  # A batch adds its numbers in another order.

Record = dict[str, Any]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("--corpus", default="quickstart", help="the reader whose validation split is sent")
    arguments = parser.parse_args()
    documents = read_documents("validation", arguments.corpus)
    texts = [d.text[start:end] for d in documents for start, end in Layout(d).sentences][:SENTENCES]

    environment = {name: value for name, value in os.environ.items() if name != "NERKIT_API_KEY"}
    command = [NERKIT, "serve", arguments.model, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            expected = predict(arguments.model, texts)
            port = port_of(server)
            load(port, expected, CLIENTS, 0.5)
            rounds = [[load(port, expected, n, SECONDS) for n in (1, CLIENTS)] for _ in range(ROUNDS)]
        finally:
            server.terminate()

    rates, answered = [], 0
    for clients, own in zip((1, CLIENTS), zip(*rounds, strict=True), strict=True):
        waits = [wait for _, part in own for wait in part]
        rates.append(statistics.median(rate for rate, _ in own))
        answered += len(waits)
        median, slow = (1000 * statistics.quantiles(waits, n=100)[at] for at in (49, 98))
        print(f"{clients:2} at a time: {rates[-1]:.0f} requests/s, median {median:.0f} ms, p99 {slow:.0f} ms")
    print(f"throughput ratio: {rates[1] / rates[0]:.1f}")
    print(f"all {answered:,} requests were answered, each as nerkit predict answers it")


def predict(model: str, texts: list[str]) -> list[Record]:
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    command = [NERKIT, "predict", model, "-", "--format", "jsonl"]
    output = subprocess.run(command, input=lines.encode(), stdout=subprocess.PIPE, check=True).stdout
    return list(map(json.loads, output.splitlines()))


def port_of(server: "subprocess.Popen[str]") -> int:
    for line in server.stderr or ():
        if line.startswith("Serving on"):
            return int(line.split()[2].rpartition(":")[2])
        print(line, end="", file=sys.stderr)
    sys.exit("The server did not start.")


def load(port: int, expected: list[Record], clients: int, seconds: float) -> tuple[float, list[float]]:
    """Requests a second, and each one's wait. A lost or wrong answer ends the benchmark."""

    def client(turn: int) -> list[float]:
        connection, waits = http.client.HTTPConnection("127.0.0.1", port, timeout=20), []
        while (sent := time.perf_counter()) < began + seconds:
            record = expected[turn % len(expected)]
            body = json.dumps({"documents": [record["text"]]}).encode()
            connection.request("POST", "/predict", body, {"Content-Type": "application/json"})
            response = connection.getresponse()
            answer = json.load(response)
            waits.append(time.perf_counter() - sent)
            if response.status != 200 or not same(answer["documents"][0], record):
                sys.exit(f"The server gave {answer}\nand predict gave {record}")
            turn += clients
        connection.close()
        return waits

    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        waits = [wait for own in pool.map(client, range(clients)) for wait in own]
    return len(waits) / (time.perf_counter() - began), waits


def same(one: Record, other: Record) -> bool:
    return (
        one["text"] == other["text"]
        and len(one["entities"]) == len(other["entities"])
        and all(
            a | {"score": 0} == b | {"score": 0} and abs(a["score"] - b["score"]) <= TOLERANCE
            for a, b in zip(one["entities"], other["entities"], strict=True)
        )
    )


if __name__ == "__main__":
    main()
