import math

import pytest

import nerkit
from nerkit import TokenEntity
from nerkit.config.building import build

OUTER = TokenEntity("A", ((0, 4),), 0.9)
INNER = TokenEntity("A", ((1, 4),), 0.8)
CROSSING = TokenEntity("B", ((3, 6),), 0.7)
RELABELLED = TokenEntity("B", ((0, 4),), 0.6)
APART = TokenEntity("A", ((8, 9),), 0.5)
ALL = [OUTER, INNER, CROSSING, RELABELLED, APART]


def resolve(config, candidates):
    return list(build(nerkit.Selector, config).resolve(candidates))


@pytest.mark.parametrize(
    ("config", "kept"),
    [
        ("threshold", ALL),
        ("no_crossing", [OUTER, INNER, RELABELLED, APART]),
        ("flat", [OUTER, APART]),
        ("nms", [OUTER, CROSSING, APART]),
        ({"type": "nms", "max_iou": 0.8, "across_labels": False}, ALL),
    ],
)
def test_what_stays(config, kept):
    assert resolve(config, ALL) == kept


def test_soft_nms_lowers_by_overlap():
    scores = [entity.score for entity in resolve("soft_nms", [OUTER, INNER, APART])]
    assert scores == pytest.approx([0.9, 0.5, 0.8 * math.exp(-(0.75**2) / 0.5)])


def test_an_entity_that_was_dropped_drops_no_other():
    chain = [TokenEntity("A", ((start, start + 2),), 0.9 - start / 10) for start in range(3)]
    assert resolve("flat", chain) == chain[::2]


@pytest.mark.parametrize("name", ["flat", "no_crossing", "nms", "soft_nms"])
def test_entities_that_share_a_fragment_never_suppress_each_other(name):
    family = [
        TokenEntity("A", ((0, 9), (10, 11)), 0.9),
        TokenEntity("A", ((0, 9), (12, 13)), 0.8),
        TokenEntity("A", ((0, 9),), 0.7),
    ]
    assert resolve(name, family) == family


def test_an_entity_in_a_gap_does_not_overlap():
    pair = [TokenEntity("A", ((0, 1), (5, 6)), 0.9), TokenEntity("A", ((2, 4),), 0.8)]
    assert resolve("flat", pair) == pair
