"""Labels and attributes that are described in words, for the sources that need no annotations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from nerkit.atomic import write_json
from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError, Place, excerpt

_LABELS_FILE = "labels.json"
_ATTRIBUTES_FILE = "attributes.json"
_ATTRIBUTES_EXAMPLE = '{"negated": "the text denies it", "severity": ["mild", "severe"]}'
_EXAMPLE = '{"Drug": "the name of a medicine", "Reaction": "a side effect"}'


def read_labels(labels: Path | Mapping[str, str], saved: Path | None) -> dict[str, str]:
    """From each label to its description, as a config gives them, or as `save_labels` wrote them."""
    place, described = _read_object(labels if saved is None else saved / _LABELS_FILE, "labels", _EXAMPLE)
    for label, description in described.items():
        if not isinstance(description, str) or not description.strip():
            raise DataError(
                f"the label {excerpt(label)} has {excerpt(description)} where its description belongs. "
                f"Write the labels as in {_EXAMPLE}.",
                place,
            )
    return {label: description.strip() for label, description in described.items()}


def save_labels(labels: Mapping[str, str], folder: Path) -> None:
    write_json(folder / _LABELS_FILE, dict(labels))


def read_attributes(attributes: Path | Mapping[str, Any], saved: Path | None) -> dict[str, str | list[str]]:
    """From the name of each flag to its description, and from that of each choice to its values."""
    given = attributes if saved is None else saved / _ATTRIBUTES_FILE
    place, kinds = _read_object(given, "attributes", _ATTRIBUTES_EXAMPLE)
    for name, kind in kinds.items():
        texts = kind if isinstance(kind, list) else [kind]
        if not texts or not all(isinstance(text, str) and text.strip() for text in texts):
            raise DataError(
                f"the attribute {excerpt(name)} has {excerpt(kind)} where a description or a list of values "
                f"belongs. Write the attributes as in {_ATTRIBUTES_EXAMPLE}.",
                place,
            )
    return kinds


def save_attributes(attributes: Mapping[str, str | list[str]], folder: Path) -> None:
    write_json(folder / _ATTRIBUTES_FILE, dict(attributes))


def _read_object(given: Path | Mapping[str, Any], noun: str, example: str) -> tuple[Place, dict[str, Any]]:
    """The one JSON object of a file, or the one that a config holds itself, with its keys trimmed."""
    values: list[Any]
    if isinstance(given, Mapping):
        place, values = Place(f"The config's {noun}"), [given]
    else:
        file = DataFile(Path(given).expanduser())
        place, values = file.at(), [value for _, value in file.values()]
    if len(values) != 1 or not isinstance(values[0], Mapping) or not values[0]:
        raise DataError(f"the {noun} must be one JSON object that is not empty, such as {example}.", place)
    trimmed = {name.strip(): value for name, value in values[0].items()}
    if "" in trimmed or len({name.casefold() for name in trimmed}) < len(values[0]):
        raise DataError(f"two of the {noun} differ only in case or spaces, or one has no name.", place)
    return place, trimmed
