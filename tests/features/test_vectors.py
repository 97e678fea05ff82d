import functools
import gzip
import hashlib
import os
import threading
import zipfile
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from nerkit.data import DataError, DownloadError
from nerkit.features import vectors
from nerkit.features.vectors import read_vectors

TABLE = {
    "the": [0.5, -1.0],
    "5\xa0mg": [1.5, 2.0],
    "aspirin": [3.0, 0.25],
    "Rash": [4.0, 5.0],
    "é": [6.0, 7.0],
}
GLOVE = "".join(f"{word} {a} {b}\n" for word, (a, b) in TABLE.items()).encode()
RECORDS = [word.encode() + b" " + np.array(row, "<f4").tobytes() for word, row in TABLE.items()]
FILES = {
    "glove": GLOVE,
    "windows": b"\xef\xbb\xbf" + GLOVE.replace(b"\n", b"\r\n") + b"\r\n",
    "tabs": GLOVE.replace(b" ", b"\t"),
    "word2vec text": b"5 2\n" + GLOVE.replace(b"\n", b" \n"),
    "binary": b"5 2\n" + b"".join(RECORDS),
    "binary with line ends": b"5 2\n" + b"\n".join(RECORDS) + b"\n",
}


def table(source, words=tuple(TABLE), **options):
    found, rows = read_vectors(str(source), words, **options)
    assert rows.dtype == np.float32
    return dict(zip(found, rows.tolist(), strict=True))


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def path(tmp_path):
    (tmp_path / "table").write_bytes(GLOVE)
    return tmp_path / "table"


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves tmp_path on loopback."""
    monkeypatch.setenv("NERKIT_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(
        ("127.0.0.1", 0), functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.mark.parametrize("packing", ["plain", "gzip", "zip"])
@pytest.mark.parametrize("layout", FILES)
def test_formats_are_told_by_content(path, layout, packing, monkeypatch):
    monkeypatch.setattr(vectors, "_CHUNK", 24)  # So that records lie across reads.
    path.write_bytes(gzip.compress(FILES[layout]) if packing == "gzip" else FILES[layout])
    if packing == "zip":
        zipped(path, {"only.txt": FILES[layout]})
    assert table(path, dim=2) == TABLE


def test_words_with_spaces_repeats_and_broken_characters(path):
    path.write_bytes(b". . . 1 2\nRoute 66 3 4\nRoute 5 6\nRoute 7 8\ncaf\xc3 9 9\n")
    assert table(path, [], extra=9) == {". . .": [1, 2], "Route 66": [3, 4], "Route": [5, 6]}


def test_lower_case_forms_and_extra_words(path):
    assert list(table(path, ["Aspirin", "Rash", "absent", "\ud83d"])) == ["aspirin", "Rash"]
    assert list(table(path, ["the", "é"], extra=2)) == ["the", "5\xa0mg", "aspirin", "é"]
    assert read_vectors(str(path), ["absent"])[1].shape == (0, 2)


def test_a_wrong_dimension(path):
    with pytest.raises(DataError, match="2 dimensions, not 3"):
        table(path, dim=3)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "line 1: expected a word"),
        (b"<html>Not found</html>", "line 1: expected a word"),
        (b"a 1 2\nb 1\n", "line 2: has 1 numbers"),
        (b"a 1 2\nb 0.1 0.2 0.3\n", "line 2: has 3 numbers"),
        (b"1 3\na 1 2\n", "line 2: has 2 numbers"),
        (b"a 1 2\nthe 1 x\n", "line 2: .* finite"),
        (b"a 1 2\nthe 1 nan\n", "line 2: .* finite"),
        (FILES["binary"][:-3], "promises 5 vectors and it holds 4"),
        (gzip.compress(GLOVE, mtime=0)[:-12], "cannot be read"),
    ],
)
def test_damaged_files(path, content, message):
    path.write_bytes(content)
    with pytest.raises(DataError, match=message):
        table(path)


def test_a_missing_file_is_not_a_failed_download(tmp_path):
    with pytest.raises(DataError, match="no such file"):
        table(tmp_path / "absent.txt")


def test_zip_members(tmp_path):
    archive = zipped(tmp_path / "all.zip", {"small.txt": b"the 1\n", "large.txt": GLOVE})
    assert table(f"{archive}#large.txt") == TABLE
    with pytest.raises(DataError, match=r"all.zip#FILE.*large.txt, small.txt"):
        table(archive)
    with pytest.raises(DataError, match=r"Did you mean 'large\.txt'"):
        table(f"{archive}#larg.txt")


def test_a_url_is_fetched_once(tmp_path, server):
    archive = zipped(tmp_path / "all.zip", {"a": b"the 1\n", "b": GLOVE})
    assert table(f"{server}/all.zip#b") == TABLE
    archive.unlink()
    assert table(f"{server}/all.zip#a") == {"the": [1]}


def test_glove_fails_as_a_download_and_has_a_second_address(tmp_path, server, monkeypatch):
    monkeypatch.setattr(vectors, "_GLOVE_URLS", (f"{server}/first.zip", f"{server}/second.zip"))
    with pytest.raises(DownloadError, match=r"glove\.6B\.zip"):
        table("glove")
    zipped(tmp_path / "second.zip", {"glove.6B.50d.txt": b"the 1\n", "glove.6B.200d.txt": GLOVE})
    with pytest.raises(DownloadError, match="its SHA-256 is"):
        table("glove")
    published = hashlib.sha256((tmp_path / "second.zip").read_bytes()).hexdigest()
    monkeypatch.setattr(vectors, "_GLOVE_SHA256", ("0" * 64, published))
    assert table("glove") == TABLE


def test_hub_addresses(path, monkeypatch):
    def download(repository, file, repo_type, revision):
        if (repository, file, repo_type, revision) not in {
            ("me/words", "en/table.txt", None, None),
            ("me/words", "table.txt", "dataset", "v1"),
        }:
            raise OSError("not found")
        return str(path)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    assert table("hf://me/words/en/table.txt") == table("hf://datasets/me/words@v1/table.txt") == TABLE
    with pytest.raises(DownloadError, match="not found"):
        table("hf://me/words/other.txt")
    with pytest.raises(DataError, match="hf://owner/repo/file"):
        table("hf://me/words")


SAMPLES = Path(os.environ.get("NERKIT_DATA", "absent"), "vectors")


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("test_glove.txt", (76, 50)),
        ("glove.6B.100d.sample.txt.gz", (100, 100)),
        ("lee_fasttext.vec", (1762, 10)),
        ("euclidean_vectors.bin", (2747, 10)),
    ],
)
def test_files_that_other_tools_wrote(name, shape):
    if not (SAMPLES / name).exists():
        pytest.skip(f"needs vectors/{name} in $NERKIT_DATA")
    words, rows = read_vectors(str(SAMPLES / name), [], extra=10_000)
    assert (words[0], rows.shape) == ("the", shape)
