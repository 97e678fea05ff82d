"""Finding the annotation files of each text: beside it, or under its name in another folder."""

import os
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from nerkit.data import DataError, DataFile, option_for

ANNOTATIONS = (".ann", ".a1", ".a2")

Pair = tuple[DataFile | None, list[DataFile]]


def pair_files(files: Sequence[DataFile], annotation_folder: str | None) -> list[Pair]:
    """Each text with its annotation files, and then each annotation file that has no text, after None.

    What is wrong with the layout as a whole is one error, and not one for each file.

    Args:
        files: Texts and annotation files. Those that lie beside them are found too.
        annotation_folder: Leave out the annotation files that are not below a folder of this name.
    """
    texts: dict[Path, DataFile] = {}
    strays: list[DataFile] = []
    for file in files:
        text = file if file.suffix == ".txt" else file.beside(".txt")
        if text:
            texts.setdefault(text.path, text)
        else:
            strays.append(file)
    if not texts:
        # A folder of annotations that is given alone may have its texts next to it, as in CADEC.
        nearby = (file.near(f"../text/{_stem(file)}.txt") for file in strays)
        texts = {text.path: text for text in nearby if text}
    annotations = {path: list(filter(None, map(text.beside, ANNOTATIONS))) for path, text in texts.items()}

    elsewhere = set()
    if annotation_folder:
        _check_folder_exists(annotation_folder, list(chain(strays, *annotations.values())))
        strays = [file for file in strays if _is_below(file, annotation_folder)]
        for path, found in annotations.items():
            if found and not _is_below(found[0], annotation_folder):
                elsewhere.add(path)
                found.clear()

    lone_texts = defaultdict(list)
    for path, text in texts.items():
        if not annotations[path]:
            lone_texts[_stem(text)].append(text)
    orphans = []
    for file in strays:
        if text := _nearest(file, lone_texts[_stem(file)]):
            annotations[text.path].append(file)
        else:
            orphans.append(file)

    _check_one_folder_each(list(annotations.values()))
    if len(orphans) > 1 and not texts:
        raise DataError(
            f"none of the {len(orphans):,} annotation files has its text, such as {_stem(orphans[0])}.txt. "
            "Give a folder that holds the texts too, beside them or in a subfolder of their own.",
            orphans[0].at(),
        )
    pairs: list[Pair] = [
        (text, _without_parts(annotations[path]))
        for path, text in texts.items()
        if annotations[path] or path not in elsewhere
    ]
    return pairs + [(None, [file]) for file in orphans]


def _stem(file: DataFile) -> str:
    return file.name.rpartition("/")[2]


def _is_below(file: DataFile, folder: str) -> bool:
    """Whether ``folder`` is in the path from the folder that the user gave, or is that one."""
    own_path = file.name.split("/")[:-1] or [file.path.parent.name]
    return f"/{folder.strip('/')}/" in f"/{'/'.join(own_path)}/"


def _nearest(annotation: DataFile, texts: list[DataFile]) -> DataFile | None:
    """Of the texts with its name, the one with the most similar path: ``train/text`` for ``train/ann``."""
    shared = [len({*annotation.path.parent.parts} & {*text.path.parent.parts}) for text in texts]
    nearest = [text for text, count in zip(texts, shared, strict=True) if count == max(shared)]
    return nearest[0] if len(nearest) == 1 else None


def _without_parts(annotations: list[DataFile]) -> list[DataFile]:
    """An .ann beside .a1 and .a2 is their union, with the same ids."""
    return [file for file in annotations if file.suffix == ".ann"][:1] or annotations


def _check_folder_exists(folder: str, annotations: list[DataFile]) -> None:
    if not any(_is_below(file, folder) for file in annotations):
        names = sorted({file.path.parent.name for file in annotations})
        raise DataError(
            f"no annotation file is in a folder '{folder}'. They are in: {', '.join(names[:20])}."
        )


def _check_one_folder_each(annotations_of_texts: list[list[DataFile]]) -> None:
    rivals: set[str] = set()
    for annotations in annotations_of_texts:
        folders = [file.path.parent.parts for file in annotations]
        if len(set(folders)) > 1:
            depth = len(os.path.commonprefix(folders))  # noqa: RUF071 (These are whole parts of paths.)
            rivals.update(parts[depth] for parts in folders if len(parts) > depth)
    if rivals:
        raise DataError(
            f"several folders annotate the same texts: {', '.join(sorted(rivals)[:20])}. Choose one with "
            f"{option_for('annotation_folder', *sorted(rivals))}."
        )
