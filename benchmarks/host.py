"""How many sentences a second the host's own work allows, which is the most that any GPU could give.

    python benchmarks/host.py runs/auto [--profile]

The run is one that was trained on GENIA. Its network answers GENIA test once. From then on those answers are
replayed, so that what is timed is the rest: splitting, tokenizing, making batches and choosing entities.
Reading and writing files are not timed. With workers, those stay in the job's own process.
"""

import argparse
import cProfile
import os
import statistics
import time
from collections import deque
from collections.abc import Callable
from functools import partial

ROUNDS = 5
GROUPS = 40


def alone(model: str, profile: bool) -> None:
    """CPU time on one core, for words that are new to the predictor."""
    from speed.measures import seconds
    from speed.replay import record, replaying
    from speed.sentences import genia

    texts = [document.text for document in genia("test")]
    recording = record(model, texts)
    times = [seconds(deque, replaying(model, recording).pipe(texts), 0) for _ in range(ROUNDS)]
    print(f"One core, new words: {len(texts) / statistics.median(times):,.0f} sentences a second.")
    if profile:
        profiler = cProfile.Profile()
        profiler.runcall(deque, replaying(model, recording).pipe(texts), 0)
        profiler.print_stats("tottime")


def with_workers(model: str, count: int) -> None:
    """The time that passes while one group is tagged many times, so that its words are in the cache."""
    from speed.replay import record, replaying
    from speed.sentences import genia

    from nerkit.prediction.groups import groups
    from nerkit.prediction.jobs.workers import started_workers

    group = next(groups(document.text for document in genia("test")))
    load = partial(replaying, model, record(model, group))
    with started_workers(load, count) as workers:
        pipes: dict[str, Callable] = {"One process": load().pipe, f"{count} workers": workers.pipe}
        for name, pipe in pipes.items():
            deque(pipe(group * 2 * count), 0)
            began = time.perf_counter()
            deque(pipe(group * GROUPS), 0)
            rate = GROUPS * len(group) / (time.perf_counter() - began)
            print(f"{name}, known words: {rate:,.0f} sentences a second.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--profile", action="store_true", help="also list the costliest functions")
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}  # Before torch is imported.
    alone(options.model, options.profile)
    with_workers(options.model, options.workers)
