"""Dividing a long text into the parts that a language model is asked about, one request for each."""

from nerkit.text.splitters.rules import RuleSplitter
from nerkit.text.windows import Window, windows


def parts_of(text: str, size: int) -> list[Window]:
    """Runs of whole sentences, of at most ``size`` characters. A blank text has none.

    A longer sentence is asked in windows that overlap, so that no entity is lost at a cut.
    """
    runs: list[tuple[int, int]] = []
    for start, end in RuleSplitter().split(text):
        if runs and end - runs[-1][0] <= size:
            runs[-1] = (runs[-1][0], end)
        else:
            runs.append((start, end))
    return [_shifted(window, start) for start, end in runs for window in windows(end - start, size)]


def _shifted(window: Window, by: int) -> Window:
    centres = range(window.centres.start + 2 * by, window.centres.stop + 2 * by)
    return Window(window.start + by, window.end + by, centres)
