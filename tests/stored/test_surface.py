"""A program that follows a release's manual must keep working."""

from pathlib import Path

from tests.stored.surface import surface


def test_every_released_name_argument_key_flag_and_route_is_still_there():
    promises = (Path(__file__).parent / "v1-surface.txt").read_text(encoding="utf-8").splitlines()
    assert len(promises) > 1000
    assert sorted(set(promises) - set(surface())) == []
