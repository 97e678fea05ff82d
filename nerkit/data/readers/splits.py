"""Noticing a folder that holds several splits of one dataset, which must not be read as one."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from nerkit.data.document import Document
from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError

_USUAL_SPLIT = re.compile(r"(?i)(?<![a-z])(train(ing)?|dev(el)?|val(id(ation)?)?|test[abc]?|eval)(?![a-z])")
_HUB_SHARD = re.compile(r"(.+)-\d{5}-of-\d{5}.*")


def of_one_split(documents: Iterable[Document], files: Sequence[DataFile]) -> Iterator[Document]:
    """Pass on the documents of ``files``, unless they are annotated and the files are of several splits.

    A model would otherwise be trained on its test data, or scored on its training data.
    """
    datasets: dict[str, dict[str, list[DataFile]]] = {}
    for file in files:
        dataset, split = _dataset_and_split(file)
        if split:
            datasets.setdefault(dataset, {}).setdefault(split, []).append(file)
    splits = max(datasets.values(), key=len, default={})
    for document in documents:
        if len(splits) > 1 and document.entities is not None:
            paths = " or ".join(shlex.quote(_path_of(found)) for found in splits.values())
            raise DataError(
                f"these files hold the splits {', '.join(splits)}, which must not be mixed. "
                f"Give one split by its own path: {paths}."
            )
        yield document


def _dataset_and_split(file: DataFile) -> tuple[str, str | None]:
    """Splits of one dataset start alike, as ``blood_test_notes`` and ``clinical_eval_notes`` do not."""
    if file.near("../dataset_dict.json"):
        return "", file.path.parent.name
    shard = _HUB_SHARD.fullmatch(PurePosixPath(file.name).name)
    if shard and shard[1] != "data":
        return "", shard[1]
    usual = _USUAL_SPLIT.search(file.name)
    if usual is None:
        return "", None
    # Folders and numbers, as in 1_train.csv and 2_test.csv, do not tell datasets apart.
    start_of_name = file.name[: usual.start()].rpartition("/")[2]
    return "".join(filter(str.isalpha, start_of_name)).lower(), usual[0].lower()


def _path_of(files: Sequence[DataFile]) -> str:
    """A path or glob for a split's files. Of several folders, such as one for each language, the first."""
    paths = [str(file) for file in files if file.path.parent == files[0].path.parent]
    if files[0].near("dataset_info.json") and files[0].suffix == ".arrow":
        return str(PurePosixPath(paths[0]).parent)
    return paths[0] if len(paths) == 1 else f"{os.path.commonprefix(paths)}*"  # noqa: RUF071
