"""Corpora that are fetched from GitHub."""

import hashlib
from collections.abc import Mapping


def addresses(repository: str, commit: str, path: str) -> list[str]:
    """Where a file of a GitHub repository is served: by GitHub, and by a mirror."""
    return [
        f"https://raw.githubusercontent.com/{repository}/{commit}/{path}",
        f"https://cdn.jsdelivr.net/gh/{repository}@{commit}/{path}",
    ]


def content_sha256(files: Mapping[str, bytes]) -> str:
    """One checksum for many files, which covers their names too."""
    listing = "".join(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in sorted(files))
    return hashlib.sha256(listing.encode()).hexdigest()
