import codecs
import gzip
import io
import json
import random
import re
import sys

import pytest

from nerkit import NerkitError
from nerkit.data.readers.auto import detect, file_readers
from nerkit.data.readers.opening import Reading
from tests.samples import SAMPLES, found, json_array, json_lines, read, write

every_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
ONE_FILE = {name: sample for name, sample in SAMPLES.items() if len(sample.files) == 1}
JSON = {name: sample for name, sample in ONE_FILE.items() if ".json" in next(iter(sample.files))}


def test_every_format_has_a_sample():
    ours = {name for name, reader in file_readers().items() if reader.__module__.startswith("nerkit")}
    ours.remove("spacy")  # Its files are binary, and only spaCy can write them.
    tables = {"csv", "tsv", "parquet", "arrow", "excel"}  # Their tests are in tests/data/tables.
    assert {sample.format for sample in SAMPLES.values()} == ours - {"text", "lines", *tables}


@every_sample
def test_the_format_is_detected_and_read_from_a_file_a_folder_and_a_glob(sample, tmp_path):
    path = sample.save(tmp_path)
    assert list(detect(str(path))) == [sample.format]
    for source in (path, tmp_path, tmp_path / "a.*"):
        for format in (None, sample.format):
            documents, problems = read(source, format)
            assert (found(documents), problems) == (sample.entities, [])


SAVED = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "UTF-16 big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "trailing tabs": lambda text: text.replace("\n", "\t\t\n").encode(),
    "blank lines around": lambda text: f"\n\n{text}\n \n\n".encode(),
    "no last line end": lambda text: text.rstrip("\n").encode(),
}


@every_sample
@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them_give_the_same_documents(sample, way, tmp_path):
    path = sample.save(tmp_path)
    clean, _ = read(path)
    path.write_bytes(SAVED[way](sample.files[path.name]))
    assert read(path) == (clean, [])


@pytest.mark.parametrize("sample", JSON.values(), ids=JSON)
def test_json_lines_and_a_json_array_are_interchangeable(sample, tmp_path):
    ((name, text),) = sample.files.items()
    records = json.loads(text) if text[0] == "[" else map(json.loads, text.splitlines())
    records = list(records)
    for other in (json_lines(*records), json_array(*records), json.dumps(records)):
        assert found(read(write(tmp_path, {name: other}))[0]) == sample.entities


@pytest.mark.parametrize("sample", ONE_FILE.values(), ids=ONE_FILE)
def test_the_format_is_detected_on_standard_input(sample, monkeypatch):
    (text,) = sample.files.values()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert found(read("-")[0]) == sample.entities


@every_sample
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16-le"])
def test_another_encoding_is_read_once_it_is_named(sample, encoding, tmp_path):
    sample.save(tmp_path)
    clean = read(tmp_path)
    path = sample.save(tmp_path, lambda text: text.encode(encoding))
    with pytest.raises(NerkitError, match="--option encoding="):
        read(path)
    for format in (None, sample.format):
        assert read(tmp_path, format, encoding=encoding) == clean


VALUES = [None, True, -1, 0, 3.5, 10**30, "", " ", "x", "\ud83d", [], [[]], [None], {}, {"a": 1}, [1, 2, 3]]
PIECES = [
    b"",
    b"\t",
    b"\n",
    b"\n\n",
    b" ",
    b"-1",
    b"9" * 5000,
    b"\xff",
    b"\0",
    b"|",
    b"<",
    b'"',
    b"]",
    "²".encode(),
]


def damaged(content, rng):
    """Bytes cut, replaced or repeated, or one JSON value swapped for another."""
    values = list(re.finditer(rb'(?<=[:\[,])\s*("[^"]*"(?!:)|\d+|\[[^][{}]*\]|\{[^][{}]*\})', content))
    if content[:1] in b"[{" and values and rng.random() < 0.6:
        start, end = rng.choice(values).span()
        return content[:start] + json.dumps(rng.choice(VALUES)).encode() + content[end:]
    start = rng.randrange(len(content) + 1)
    end = start + rng.choice([0, 1, 1, 2, 8, 40, len(content)])
    return content[:start] + rng.choice([*PIECES, content[start:end] * 2]) + content[end:]


@every_sample
def test_a_damaged_file_is_read_or_refused_with_its_name(sample, tmp_path, rounds=80):
    rng = random.Random(0)
    refused = 0
    for _ in range(rounds):
        path = sample.save(tmp_path)
        victim = tmp_path / rng.choice(list(sample.files))
        content = damaged(damaged(victim.read_bytes(), rng), rng)
        victim.write_bytes(damaged(gzip.compress(content, mtime=0), rng) if rng.random() < 0.1 else content)
        try:
            list(Reading(rng.choice([None, sample.format]), skip_broken=rng.random() < 0.3).read(path))
        except NerkitError as error:
            assert str(tmp_path) in str(error) and len(str(error)) < 1000
            refused += 1
    assert refused > rounds / 10
