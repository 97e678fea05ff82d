"""Reading word vectors in the GloVe and word2vec formats, a record at a time."""

import codecs
import gzip
import hashlib
import io
import logging
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import numpy as np

from nerkit.data import DataError
from nerkit.data.io.downloads import DownloadError, fetch
from nerkit.data.io.hub import explain_hub_error, first_line
from nerkit.errors import suggest

logger = logging.getLogger(__name__)

_GLOVE_URLS = (
    "https://downloads.cs.stanford.edu/nlp/data/glove.6B.zip",
    "https://huggingface.co/stanfordnlp/glove/resolve/main/glove.6B.zip",
)
# The two addresses have archives that differ.
_GLOVE_SHA256 = (
    "617afb2fe6cbd085c235baf7a465b96f4112bd7f7ccb2b2cbd649fed9cbcf2fb",
    "6471382cdd837544bf3ac72497a38715e845897d265b2b424b4761832009c837",
)
_GLOVE_MEMBER = "glove.6B.200d.txt"
_FORMATS = "Word vectors must be GloVe or word2vec text, or word2vec binary; plain, gzipped or in a zip."
# word2vec's first line: the number of vectors, and their dimension.
_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+([1-9]\d{0,4})\s*")
_NUMBER = re.compile(rb"[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_NOT_TEXT = re.compile(rb"[^\s!-~]")
_CHUNK = 1 << 20
_FLOAT_BYTES = 4
_VECTORS_BETWEEN_MESSAGES = 500_000


class _Record(NamedTuple):
    """A word and its numbers as the file spells them, since most are skipped without being parsed."""

    word: bytes
    numbers: bytes
    place: int  # Its line in a text file, or its position in a binary one, counted from 1.


class _Contents(NamedTuple):
    dim: int
    is_binary: bool
    records: Iterator[_Record]
    promised_count: int | None = None  # Only word2vec's formats say how many records follow.


def read_vectors(
    source: str, words: Collection[str], *, dim: int | None = None, extra: int = 0
) -> tuple[list[str], np.ndarray]:
    """The vectors that a file has for ``words`` and for their lower-case forms.

    Args:
        source: A path, a URL, ``hf://owner/repo/file`` or ``glove``. ``archive.zip#member`` names a file
            in an archive that holds several.
        words: The words to look for.
        dim: The dimension that the vectors must have.
        extra: Also keep this many other words, from the top of the file, where the frequent ones are.

    Returns:
        The words found, in the file's order, and a float32 row for each. Of a repeated word, the first.
    """
    wanted = {form.encode(errors="surrogatepass") for word in words for form in (word, word.lower())}
    path, member = _locate(source)
    name = f"{path}#{member}" if member else str(path)
    logger.info("Reading word vectors from %s", name)
    rows: dict[str, np.ndarray] = {}
    with _open(path, member) as stream:
        contents = _read(stream, name)
        if dim is not None and contents.dim != dim:
            raise DataError(
                f"{name}: its vectors have {contents.dim} dimensions, not {dim}. Set 'dim' to {contents.dim}."
            )
        count = 0
        for count, record in enumerate(contents.records, 1):
            if count % _VECTORS_BETWEEN_MESSAGES == 0:
                logger.info("Read %s vectors and kept %s", f"{count:,}", f"{len(rows):,}")
            is_extra = record.word not in wanted
            if is_extra and extra <= 0:
                continue
            word = record.word.decode(errors="ignore")
            # The word2vec tool truncates long words inside a character. Such a word is in no text.
            if word and word.encode() == record.word and word not in rows:
                rows[word] = _parse_vector(record, contents, name)
                if is_extra:
                    extra -= 1
    if contents.promised_count not in (None, count):
        raise DataError(
            f"{name}: its first line promises {contents.promised_count} vectors and it holds {count}. "
            "Get the file again, or correct that line."
        )
    return list(rows), np.array(list(rows.values()), np.float32).reshape(len(rows), contents.dim)


def _locate(source: str) -> tuple[Path, str]:
    """Find or download the file. Also give the name of the member to read, if it is an archive."""
    if source == "glove":
        return fetch("vectors/glove.6B.zip", _GLOVE_URLS, _GLOVE_SHA256), _GLOVE_MEMBER
    member = ""
    if archive := re.fullmatch(r"(.*?\.zip)#(.*)", source, re.IGNORECASE):
        source, member = archive.groups()
    if source.startswith("hf://"):
        return _from_hub(source), member
    if source.startswith(("http://", "https://")):
        # Two addresses can end in the same file name.
        folder = hashlib.sha256(source.encode()).hexdigest()[:12]
        file = re.sub(r"[^\w.-]|^\.+", "_", PurePosixPath(urlsplit(source).path).name) or "vectors"
        return fetch(f"vectors/{folder}/{file}", [source], None), member
    path = Path(source).expanduser()
    if not path.is_file():
        raise DataError(
            f"{source}: there is no such file of word vectors. "
            "Give a file's path, a URL, hf://owner/repo/file or 'glove'."
        )
    return path, member


def _from_hub(source: str) -> Path:
    from huggingface_hub import hf_hub_download

    address = re.fullmatch(r"hf://(?:(dataset)s/)?([^/]+/[^/@]+)(?:@([^/]+))?/(.+)", source)
    if not address:
        raise DataError(f"{source}: a file on the Hugging Face Hub is written hf://owner/repo/file.")
    kind, repository, revision, file = address.groups()
    try:
        return Path(hf_hub_download(repository, file, repo_type=kind, revision=revision))
    except Exception as error:  # The Hub's errors, and those of its HTTP client, share no other base.
        reason = explain_hub_error(error) or f"Check the file's name ({first_line(error)})."
        raise DownloadError(
            f"{source} cannot be fetched. {reason} You can also download the file and give its path."
        ) from error


@contextmanager
def _open(path: Path, member: str) -> Iterator[io.BufferedReader]:
    """Open a file, through a zip archive or gzip if its first bytes say that it is one."""
    try:
        with ExitStack() as stack:
            stream: Any = stack.enter_context(path.open("rb"))
            if member or stream.peek(4).startswith(b"PK\x03\x04"):
                archive = stack.enter_context(zipfile.ZipFile(stream))
                stream = stack.enter_context(_open_member(archive, member, path))
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(gzip.open(stream))
            yield io.BufferedReader(stream, _CHUNK)
    except (OSError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"{path}: cannot be read ({error}). If it is damaged, get it again.") from error


def _open_member(archive: zipfile.ZipFile, member: str, path: Path) -> Any:
    files = [
        name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")
    ]
    if not member and len(files) == 1:
        member = files[0]
    if member not in files:
        problem = f"holds no '{member}'" if member else f"holds {len(files)} files"
        raise DataError(f"{path}: {problem}. Name one as {path.name}#FILE. {suggest(member, files)}")
    try:
        return archive.open(member)
    except RuntimeError as error:  # Encrypted, or compressed by a method that Python lacks.
        raise DataError(f"{path}: cannot be read ({error}). Unpack it and give the file's path.") from error


def _read(stream: io.BufferedReader, name: str) -> _Contents:
    """Tell the format from the start of the file."""
    opening_line = stream.readline(_CHUNK).removeprefix(codecs.BOM_UTF8)
    header = _HEADER.fullmatch(opening_line)
    if header is None:  # GloVe's format, whose first line is a vector like any other.
        dim = _count_trailing_numbers(opening_line)
        if not dim:
            raise DataError(f"{name}, line 1: expected a word and its numbers. {_FORMATS}")
        lines = enumerate(chain([opening_line], stream), 1)
        return _Contents(dim, False, _text_records(lines, dim, name))

    dim = int(header[2])
    first_chunk = stream.read(_CHUNK)
    is_binary = _is_binary(first_chunk, dim)
    if is_binary:
        records = _binary_records(first_chunk, stream, dim)
    else:
        whole_lines = io.BytesIO(first_chunk + stream.readline())
        records = _text_records(enumerate(chain(whole_lines, stream), 2), dim, name)
    return _Contents(dim, is_binary, records, promised_count=int(header[1]))


def _is_binary(after_header: bytes, dim: int) -> bool:
    second_line = after_header.partition(b"\n")[0]
    if _count_trailing_numbers(second_line) >= dim:
        return False
    first_vector = after_header.partition(b" ")[2][: _FLOAT_BYTES * dim]
    return _NOT_TEXT.search(first_vector) is not None


def _count_trailing_numbers(line: bytes) -> int:
    """Count the numbers at the end of a line. Its first field is a word, even if it looks like a number."""
    return len(list(takewhile(_NUMBER.fullmatch, reversed(line.split()[1:]))))


def _text_records(lines: Iterable[tuple[int, bytes]], dim: int, name: str) -> Iterator[_Record]:
    # Bytes split only at ASCII white space, so U+00A0 and U+0085 stay inside their words.
    for line_number, raw_line in lines:
        line = raw_line.rstrip()
        if line.count(b" ") == dim and b"\t" not in line:  # The usual line, which need not be split up.
            word, _, numbers = line.partition(b" ")
            yield _Record(word, numbers, line_number)
        elif line:
            word, *fields = line.rsplit(None, dim)
            # What is left over is a word with spaces, such as "Route 66", unless it ends in a fraction.
            has_too_many = _count_trailing_numbers(word) and not word.split()[-1].isdigit()
            if len(fields) < dim or has_too_many:
                raise DataError(
                    f"{name}, line {line_number}: has {_count_trailing_numbers(line)} numbers, and the "
                    f"file's vectors have {dim}. Correct or remove the line."
                )
            yield _Record(word, b" ".join(fields), line_number)


def _binary_records(buffer: bytes, stream: io.BufferedReader, dim: int) -> Iterator[_Record]:
    """Read word2vec's binary records: a word, a space, ``dim`` floats, and perhaps a line break."""
    start = 0
    position = 0
    while True:
        space = buffer.find(b" ", start)
        end = space + 1 + _FLOAT_BYTES * dim
        if space >= 0 and end <= len(buffer):
            position += 1
            yield _Record(buffer[start:space].lstrip(b"\n"), buffer[space + 1 : end], position)
            start = end
        # No record is longer than a chunk, so a damaged file is not read whole in search of one.
        elif len(buffer) - start < _CHUNK and (more := stream.read(_CHUNK)):
            buffer = buffer[start:] + more
            start = 0
        else:
            return


def _parse_vector(record: _Record, contents: _Contents, name: str) -> np.ndarray:
    with suppress(ValueError), np.errstate(over="ignore"):
        if contents.is_binary:
            vector = np.frombuffer(record.numbers, "<f4")
        else:
            vector = np.array(record.numbers.split(), np.float32)
        if len(vector) == contents.dim and np.isfinite(vector).all():
            return vector
    unit = "vector" if contents.is_binary else "line"
    raise DataError(
        f"{name}, {unit} {record.place}: expected a word and {contents.dim} finite numbers. "
        "Correct or remove it."
    )
