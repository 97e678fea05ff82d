"""The lines that show progress in a log."""

from types import SimpleNamespace

import pytest

from nerkit.reporting import progress


@pytest.mark.parametrize(
    ("at_once", "count", "lines"),
    [
        (100, 300, ["1 of 300", "101 of 300 (about 0:03:19 left)", "201 of 300 (about 0:01:39 left)"]),
        (1, 180, ["60 of 180 (about 0:02:00 left)", "120 of 180 (about 0:01:00 left)"]),
    ],
)
def test_the_time_left_is_right_when_many_documents_are_answered_at_once(
    at_once, count, lines, monkeypatch, caplog
):
    clock = SimpleNamespace(seconds=0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.seconds))

    def one_a_second():
        for first in range(0, count - 1, at_once):
            clock.seconds += at_once
            yield from range(first, first + at_once)

    list(progress.counted(one_a_second(), "Predicting", total=count))
    assert [line.removeprefix("Predicting: ").replace(" documents", "") for line in caplog.messages] == lines
