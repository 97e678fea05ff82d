"""One model in a fresh process. Reads a JSON request on standard input, and prints what it measured."""

import json
import sys
import time
from collections import deque
from collections.abc import Iterable

from measures import latency, peak_megabytes, seconds


def main(model: str, texts: list[str], scaling: bool = False, long_text: str = "") -> dict[str, float]:
    import nerkit

    predictor = nerkit.load(model, device="cpu")
    predictor(texts[0])
    found = {"start_up": time.process_time()}

    def tag(some: Iterable[str]) -> None:
        deque(predictor.pipe(some), 0)

    found |= {
        "seconds": seconds(tag, texts),
        "peak": peak_megabytes(),
        "latency": latency(predictor, texts[:40]),
    }
    if scaling:
        many = (text for _ in range(10) for text in texts)
        found |= {"time_ratio": seconds(tag, many) / found["seconds"]}
        found |= {"memory_ratio": peak_megabytes() / found["peak"]}
    if long_text:
        tenth = seconds(predictor, long_text[: len(long_text) // 10])
        found |= {"length_ratio": seconds(predictor, long_text) / tenth}
    return found


if __name__ == "__main__":
    print(json.dumps(main(**json.load(sys.stdin))))
