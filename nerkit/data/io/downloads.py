"""The data folder, and fetching files into it."""

import functools
import hashlib
import logging
import os
import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

import platformdirs

from nerkit.atomic import replacing
from nerkit.errors import NerkitError

logger = logging.getLogger(__name__)

_TIMEOUT = (5, 60)  # Seconds to connect, and between two pieces of the answer.
_WEB_PAGE = re.compile(rb"\s*<(!doctype html|html)[\s>]", re.IGNORECASE)


class DownloadError(NerkitError):
    """A file that is not in the data folder and could not be fetched."""


def data_dir() -> Path:
    """``$NERKIT_DATA``, else nerkit's folder in the user's cache."""
    chosen = os.environ.get("NERKIT_DATA")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("nerkit") / "data"


def fetch(path: str, urls: Sequence[str], sha256: str | Collection[str] | None) -> Path:
    """The file at ``path`` in the data folder, downloaded from the first address that works if missing.

    ``sha256`` is the file's hash, or several if its mirrors differ. No other reply is kept.
    """
    target = data_dir() / path
    hashes = (sha256,) if isinstance(sha256, str) else tuple(sha256 or ())
    if target.exists():
        if hashes:
            _compare(target, target.stat().st_mtime_ns, hashes)
        return target
    import pooch
    import requests

    download = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), timeout=_TIMEOUT)
    failures = []
    for url in urls:
        try:
            with replacing(target) as draft:
                draft.touch()  # Find out that the folder is read-only before using the network.
                logger.info("Downloading %s", url)
                download(url, str(draft), None)
                _check_reply(draft, target, hashes)
            return target
        except requests.HTTPError as error:
            failures.append(f"{url} (HTTP {getattr(error.response, 'status_code', 'error')})")
        except requests.RequestException as error:
            failures.append(f"{url} ({type(error).__name__})")
        except (OSError, DownloadError) as error:
            failures.append(f"{url} ({error})")
    raise DownloadError(
        f"{target.name} is missing and could not be downloaded. Get it from one of these addresses and put "
        f"it at {target}, or set NERKIT_DATA to a folder that holds it:\n  " + "\n  ".join(failures)
    )


def _check_reply(reply: Path, target: Path, hashes: Sequence[str]) -> None:
    if hashes and (found := _sha256(reply)) not in hashes:
        raise DownloadError(f"its SHA-256 is {found}, not {' or '.join(hashes)}")
    with reply.open("rb") as handle:
        is_page = _WEB_PAGE.match(handle.read(1024))
    if is_page and not hashes and target.suffix not in (".html", ".htm"):
        raise DownloadError("the reply is a web page, such as a proxy's or a request to log in")


def _sha256(path: Path) -> str:
    with path.open("rb") as handle:
        return hashlib.file_digest(handle, "sha256").hexdigest()


@functools.cache  # Once for each version of the file, though every split asks.
def _compare(path: Path, modified: int, hashes: tuple[str, ...]) -> None:
    if _sha256(path) not in hashes:
        logger.warning(
            "%s differs from the published file, so scores may not be comparable. "
            "Delete it to download it again.",
            path,
        )
