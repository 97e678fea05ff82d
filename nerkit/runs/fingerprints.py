"""Hashes of a run's data and files, by which recovery and ``evaluate --split`` notice a change."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from nerkit.data.document import Document, Entity


def fingerprint(documents: Iterable[Document], *, with_scores: bool = False) -> str:
    """A hash of all in the documents that training reads. Stored runs hold these, so it must not change.

    Args:
        documents: Annotated documents, in their order.
        with_scores: Whether the entities' scores count, as they do for soft targets.
    """
    digest = hashlib.sha256()
    for document in documents:
        entities = document.entities or ()
        places = [(entity.label, entity.fragments) for entity in entities]
        parts: list[Any] = [document.text, places, document.tokens, document.sentences, document.pos]
        if coverage := document.annotated_only:
            # Only then, so that the fingerprints that runs have stored of other data stay the same.
            parts += [coverage.labels, coverage.stretches]
            if coverage.reviewed:
                parts.append(sorted((entity.label, entity.fragments) for entity in coverage.reviewed))
        if with_scores:
            parts.append([entity.score for entity in entities])
        digest.update(json.dumps(parts).encode())
    return digest.hexdigest()


def meta_fingerprint(documents: Iterable[Document], read: Callable[[Entity], Any]) -> str:
    """A hash of the entities' attributes or concepts, which count only in a run that learns them."""
    digest = hashlib.sha256()
    for document in documents:
        digest.update(json.dumps(list(map(read, document.entities or ())), sort_keys=True).encode())
    return digest.hexdigest()


def file_fingerprints(names: Iterable[str]) -> dict[str, str]:
    """A hash for each of these that is a file or a folder on this machine, such as an encoder.

    Only the top of a folder counts, since that is what is loaded. Its notes do not.
    """
    hashes = {}
    for name in names:
        path = Path(re.sub(r"(?i)(?<=\.zip)#.*", "", name)).expanduser()
        if not path.exists():
            continue
        digest = hashlib.sha256()
        for file in sorted(path.glob("[!.]*")) if path.is_dir() else [path]:
            if file.is_file() and file.suffix != ".md":
                with file.open("rb") as handle:
                    digest.update(hashlib.file_digest(handle, "sha256").digest())
        hashes[name] = digest.hexdigest()
    return hashes


def fingerprints_in(data: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """The hashes in the ``data`` section of a run's metrics: of each split, and of ``train.0`` and so on."""
    hashes = {}
    for split, record in data.items():
        hashes[split] = record["sha256"]
        for kind in ("attribute", "concept"):
            if f"{kind}s_sha256" in record:
                hashes[kind] = record[f"{kind}s_sha256"]
        for number, source in enumerate(record.get("sources", ())):
            hashes[f"{split}.{number}"] = source["sha256"]
    return hashes


def comparable_text(document: Document) -> str:
    """The text without the differences in white space that two copies of it often have."""
    return " ".join(document.text.split())


def training_fingerprints(data: Mapping[str, Any]) -> set[str]:
    """The hashes of a run's training data and of each of its sources, from the ``data`` of its metrics."""
    return {digest for name, digest in fingerprints_in(data).items() if name.startswith("train")}
