"""How many cores this process may use, and keeping them busy. Nothing here needs torch."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def usable_cores() -> int:
    """The count of cores, within the limits of CPU affinity (``taskset``) and of a container's quota."""
    # Imported here, since it takes as long as some whole commands do.
    import joblib

    return joblib.cpu_count()


def thread_count() -> int:
    """How many threads a model should compute on: ``OMP_NUM_THREADS`` if it is set, or one for each core."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() and int(given) > 0 else usable_cores()


def map_on_threads(
    function: Callable[[_Item], _Result], items: Iterable[_Item], threads: int
) -> Iterator[_Result]:
    """Like `map`, for a function that releases the GIL. The items are made on the calling thread."""
    if threads == 1:
        yield from map(function, items)
        return
    # A pool that was kept would have no threads after a fork, and would never answer.
    with ThreadPoolExecutor(threads) as pool:
        yield from pool.map(function, items)
