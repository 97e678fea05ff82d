"""Single figures among a model's scores, each named by its dotted path, such as ``by_length.7-12.f1``."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

OVERALL = ("precision", "recall", "f1")
"""The figures that every table of a sweep opens with."""

_RATE = re.compile(
    r"(^|\.)(precision|recall\w*|f1|accuracy)$|^average_precision\.|^by_exact_length\.\d+\.proposed$"
)
# What a slice stands for. Only a single length has the second.
_OF_A_SLICE = ("f1", "proposed")


def figures_under(scores: Mapping[str, Any], path: str) -> dict[str, float]:
    """The figures that a user means by a path, which may be none.

    A slice, such as ``by_length.7-12``, stands for its F1. A group, such as ``by_length``, stands for all
    that it holds. A slice with no gold has no figures, since its rates of 0 would measure nothing.
    """
    return dict(_figures(path, dict(_paths(scores)).get(path)))


def single_figure(scores: Mapping[str, Any], path: str) -> str | None:
    """The whole path of the one figure that ``path`` names, or None if it names a group or nothing."""
    figures = figures_under(scores, path)
    return next((name for name in (path, f"{path}.f1") if name in figures), None)


def paths_in(scores: Mapping[str, Any]) -> list[str]:
    """Every path that has a figure."""
    return [path for path, value in _paths(scores) if any(_figures(path, value))]


def is_rate(path: str) -> bool:
    """Whether the figure is known to run from 0 to 1, and to be better when it is higher."""
    return bool(_RATE.search(path))


def in_order(paths: Iterable[str]) -> list[str]:
    """Each path once, beside the others of its metric. Lengths are sorted, since runs may have other ones."""
    distinct = list(dict.fromkeys(paths))
    metrics = list(dict.fromkeys(path.partition(".")[0] for path in distinct))

    def place(path: str) -> tuple[int, int]:
        metric, _, rest = path.partition(".")
        length = re.match(r"\d+", rest)
        return metrics.index(metric), int(length[0]) if length else 0

    return sorted(distinct, key=place)


def _paths(scores: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Paths are listed rather than split at their dots, since a label's name may have one."""
    for key, value in scores.items():
        if not _has_no_gold(value):
            yield f"{prefix}{key}", value
            if isinstance(value, Mapping):
                yield from _paths(value, f"{prefix}{key}.")


def _figures(path: str, value: Any) -> Iterator[tuple[str, float]]:
    if isinstance(value, int | float) and math.isfinite(value):
        yield path, value
    elif isinstance(value, Mapping) and not _has_no_gold(value):
        # In a group, "f1" could be the name of a label.
        is_slice = "f1" in value and not isinstance(value["f1"], Mapping)
        for key in _OF_A_SLICE if is_slice else value:
            yield from _figures(f"{path}.{key}", value.get(key))


def _has_no_gold(value: Any) -> bool:
    return isinstance(value, Mapping) and value.get("gold") == 0
