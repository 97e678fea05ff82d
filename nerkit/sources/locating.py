"""From what a user calls a model to its folder."""

import re
from pathlib import Path
from typing import Any

from nerkit.data.io.hub import explain_hub_error, first_line
from nerkit.errors import NerkitError
from nerkit.models.folder import MANIFEST, ModelFolder
from nerkit.runs.folder import RunFolder
from nerkit.sources.token_classifier.folder import (
    CONFIG,
    FILE_PATTERNS,
    TokenClassifierFolder,
    is_token_classifier,
)

HUB_NAME = re.compile(r"(?P<repository>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(@(?P<revision>\S+))?")


def find_folder(name: str | Path, revision: str | None = None) -> ModelFolder:
    """`find_model`, with the folder ready to be read."""
    path = find_model(name, revision)
    return ModelFolder(path) if (path / MANIFEST).is_file() else TokenClassifierFolder(path)


def find_model(name: str | Path, revision: str | None = None) -> Path:
    """Find a model's folder, and download it first if it is on the Hugging Face Hub.

    Args:
        name: A run folder, a model folder, or a name on the Hub: ``owner/model`` or ``owner/model@revision``.
        revision: The branch, tag or commit to take from the Hub, if ``name`` does not say.
    """
    path = Path(name).expanduser()
    if path.exists():
        if revision is not None:
            raise NerkitError(
                f"{name} is on this machine, and only a model on the Hugging Face Hub has revisions. "
                "Leave the revision out."
            )
        return _local_model(path, str(name))

    hub_name = HUB_NAME.fullmatch(name) if isinstance(name, str) else None
    # A mistyped local path should not be sent to the Hub.
    if hub_name is None or Path(hub_name["owner"]).is_dir():
        raise NerkitError(
            f"{name}: no such folder. Give a run folder, a model folder or a name on the Hugging Face Hub, "
            "as owner/model or owner/model@revision."
        )
    if revision is not None and hub_name["revision"] not in (None, revision):
        raise NerkitError(f"{name} names one revision, and the revision {revision} is given too. Give one.")
    return _download(hub_name["repository"], hub_name["revision"] or revision)


def _local_model(path: Path, name: str) -> Path:
    run = RunFolder(path)
    for folder in (path, run.model):
        if (folder / MANIFEST).is_file():
            return folder
    if is_token_classifier(path):
        return path
    if run.has_begun:
        earlier = f" The run that it is to replace is in {run.replaced}." if run.replaced.is_dir() else ""
        raise NerkitError(
            f"The run {name} has saved no model yet. Wait for an epoch, or train with --recover.{earlier}"
        )
    raise NerkitError(
        f"{name} is not a nerkit model: it has no {MANIFEST}, nor the {CONFIG} of a token classifier. "
        "Give a run folder or its model/."
    )


def _download(repository: str, revision: str | None) -> Path:
    import huggingface_hub

    try:
        patterns = _files_to_fetch(repository, revision)
        return Path(huggingface_hub.snapshot_download(repository, revision=revision, **patterns))
    except huggingface_hub.errors.RemoteEntryNotFoundError as error:
        raise NerkitError(
            f"{repository} is on the Hugging Face Hub, but it is not a nerkit model, which has a {MANIFEST}, "
            "nor a token classifier. If it is an encoder, train a model on it with "
            f"--var encoder={repository}."
        ) from error
    except (
        Exception
    ) as error:  # The Hub's errors, and those of its HTTP client, have no other base in common.
        name = repository if revision is None else f"{repository}@{revision}"
        reason = explain_hub_error(error) or f"The Hugging Face Hub's client says: {first_line(error)}"
        raise NerkitError(f"{name} is no folder here, and it cannot be downloaded. {reason}") from error


def _files_to_fetch(repository: str, revision: str | None) -> dict[str, Any]:
    """The patterns for ``snapshot_download``. Another kind of model fails before its weights are fetched."""
    import huggingface_hub

    try:
        huggingface_hub.hf_hub_download(repository, MANIFEST, revision=revision)
    # Offline, this is a file that is not in the cache.
    except huggingface_hub.errors.EntryNotFoundError:
        config = Path(huggingface_hub.hf_hub_download(repository, CONFIG, revision=revision))
        if not is_token_classifier(config.parent):
            raise
        return {"allow_patterns": list(FILE_PATTERNS), "ignore_patterns": ["*/*"]}
    return {}
