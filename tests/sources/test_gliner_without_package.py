"""What holds of the source `gliner` in any environment. The rest is in test_gliner.py."""

import os
import sys
from itertools import combinations
from types import ModuleType

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerkit.sources.gliner.words import Word, word_windows
from tests.cli import refusal_of


@given(st.lists(st.integers(1, 12), max_size=30), st.integers(1, 10), st.integers(12, 40))
def test_windows_keep_both_limits_and_hold_the_spans_that_they_own(sizes, most_words, most_pieces):
    windows = word_windows([Word("", 0, 0, size) for size in sizes], most_words, most_pieces)
    for start, end, _ in windows:
        assert 0 < end - start <= most_words and sum(sizes[start:end]) <= most_pieces
    for start, end in combinations(range(len(sizes) + 1), 2):
        (owner,) = (window for window in windows if window.owns(start, end))
        is_short = end - start <= most_words // 2 and sum(sizes[start:end]) <= most_pieces // 2
        if is_short or end - start == 1 or any(own.start <= start and end <= own.end for own in windows):
            assert owner.start <= start and end <= owner.end


@pytest.mark.parametrize("is_installed", [False, True])
def test_a_missing_or_incompatible_package_gets_one_message(is_installed, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    monkeypatch.setitem(sys.modules, "gliner", ModuleType("gliner") if is_installed else None)
    (info := tmp_path / "gliner-0.2.29.dist-info").mkdir()
    (info / "METADATA").write_text("Name: gliner\nVersion: 0.2.29\nRequires-Dist: transformers<4,>=3\n")
    monkeypatch.syspath_prepend(tmp_path)
    message = refusal_of("build", "gliner", "--var", 'labels={"a": "b"}', "--output", tmp_path / "model")
    assert 'pip install ".[gliner]"' in message and ("transformers<4" in message) == is_installed
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
