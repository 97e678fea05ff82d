"""How many cores this process may use. Nothing here needs torch."""

import os


def usable_cores() -> int:
    """The count of cores, within the limits of CPU affinity (``taskset``) and of a container's quota."""
    # Imported here, since it takes as long as some whole commands do.
    import joblib

    return joblib.cpu_count()


def thread_count() -> int:
    """How many threads a model should compute on: ``OMP_NUM_THREADS`` if it is set, or one for each core."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    return int(given) if given.isdecimal() and int(given) > 0 else usable_cores()
