import hashlib

import pytest

from nerkit.data import DownloadError, data_dir, fetch
from tests.served import serving

CONTENT = b"rash\tB-ADR\n"
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def empty_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("NERKIT_DATA", str(tmp_path))


def test_a_file_is_downloaded_once(tmp_path):
    with serving({"good": CONTENT}) as (address, asked):
        paths = [fetch("corpus/a.tsv", [f"{address}/good"], SHA256) for _ in range(2)]
    assert (paths, asked) == ([tmp_path / "corpus/a.tsv"] * 2, ["good"])
    assert paths[0].read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("first", "sha256"), [("missing", SHA256), ("wrong", SHA256), ("wrong", None), ("half.cut", None)]
)
def test_the_next_address_is_tried(first, sha256):
    with serving({"wrong": b"<html>", "half.cut": CONTENT[:4], "good": CONTENT}) as (address, asked):
        path = fetch("a.tsv", [f"{address}/{first}", f"{address}/good"], sha256)
    assert (path.read_bytes(), asked) == (CONTENT, [first, "good"])


def test_a_failure_leaves_nothing_and_says_which_file_to_put_where(tmp_path):
    with serving({"wrong": b"<html>"}) as (address, _), pytest.raises(DownloadError) as error:
        fetch("a.tsv", [f"{address}/missing", f"{address}/wrong"], SHA256)
    for part in (f"put it at {tmp_path / 'a.tsv'}", f"{address}/missing (HTTP 404)", f"not {SHA256}"):
        assert part in str(error.value)
    assert not list(tmp_path.iterdir())


def test_offline(tmp_path, monkeypatch):
    import requests

    def no_network(*arguments, **options):
        raise requests.ConnectionError

    monkeypatch.setattr(requests, "get", no_network)
    with (
        serving({}) as (address, asked),
        pytest.raises(DownloadError, match=r"put it at .*\n.*ConnectionError"),
    ):
        fetch("a.tsv", [f"{address}/a.tsv"], SHA256)
    assert not asked


def test_a_file_put_there_by_hand_is_used_with_one_warning_if_it_differs(tmp_path, caplog):
    (tmp_path / "a.tsv").write_bytes(b"edited")
    for _ in range(2):
        assert fetch("a.tsv", [], SHA256).read_bytes() == b"edited"
    assert caplog.text.count("differs from the published file") == 1


def test_without_the_variable_the_cache_is_used(monkeypatch):
    monkeypatch.delenv("NERKIT_DATA")
    assert "nerkit" in data_dir().parts and data_dir().is_absolute()
