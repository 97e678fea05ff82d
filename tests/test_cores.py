import os
import subprocess
import sys

import pytest

from nerkit.cores import thread_count, usable_cores


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="This system has no CPU affinity.")
def test_a_process_that_is_pinned_to_one_core_computes_on_one_thread(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    program = (
        "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
        "from nerkit.cores import thread_count; print(thread_count())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_the_environment_sets_the_threads_unless_its_value_is_no_count(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "37")
    assert thread_count() == 37
    for value in ("", "0", "many"):
        monkeypatch.setenv("OMP_NUM_THREADS", value)
        assert thread_count() == usable_cores()
