"""Times the host's own work, for whichever nerkit is on the path. It reads its request as JSON.

The network answers the texts once. From then on its answers are replayed, so that what is timed is the rest:
splitting, tokenizing, making batches and choosing entities. Each line of input asks for one more timing.
"""

import gc
import json
import sys
from collections import deque
from itertools import cycle
from typing import Any
from unittest import mock

from measures import seconds

import nerkit
from nerkit.models.model import Model


def recorded_answers(model: str, texts: list[str]) -> list[Any]:
    """The network's answer to each batch."""
    decode = Model.decode
    answers = []

    def recording(*arguments: Any, **keywords: Any) -> Any:
        answers.append(decode(*arguments, **keywords))
        return answers[-1]

    with mock.patch.object(Model, "decode", recording):
        deque(nerkit.load(model, device="cpu").pipe(texts), 0)
    return answers


def main(model: str, texts: list[str]) -> None:
    answers = cycle(recorded_answers(model, texts))
    with mock.patch.object(Model, "decode", lambda *_, **__: next(answers)):
        for _ in sys.stdin:
            # Loaded anew, so that no word is in a cache. What loading left is not the host's to collect.
            predictor = nerkit.load(model, device="cpu")
            gc.collect()
            print(seconds(deque, predictor.pipe(texts), 0), flush=True)


if __name__ == "__main__":
    main(**json.loads(sys.stdin.readline()))
