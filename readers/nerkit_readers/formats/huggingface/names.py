"""The names of numbered tags, from the files that describe a dataset."""

from collections.abc import Iterator
from typing import Any

from nerkit.data import DataFile, take

# A clone of a dataset keeps its description at the top, and its data in data/, or in CONFIG/SPLIT/.
_FOLDERS = (".", "..", "../..")


def names_beside(file: DataFile, key: str) -> list[str] | None:
    """The tag that each number in the column ``key`` stands for, if a file nearby says so."""
    if not file.path.is_file():
        return None
    if listing := file.near("tag_names.txt"):
        return [line.strip() for _, line in listing.lines() if line.strip()]
    if label_map := file.near("label.json") or file.near("label2id.json"):
        for place, numbers in label_map.records():
            with place:
                return _in_order({take(numbers, tag, int): tag for tag in numbers})
    for folder in _FOLDERS:
        named = {config: _names_of(features, key) for config, features in _configs(file, folder)}
        found = {config: names for config, names in named.items() if names}
        in_path = [names for config, names in found.items() if config in file.path.resolve().parts[-3:]]
        # The configurations of a dataset, such as its languages, may number their tags differently.
        if candidates := in_path or list(found.values()):
            return candidates[0] if all(names == candidates[0] for names in candidates) else None
    return None


def _configs(file: DataFile, folder: str) -> Iterator[tuple[str, Any]]:
    """The name and the features of each configuration that the folder's files describe."""
    infos: list[Any] = []
    if folder == "." and (info := file.near("dataset_info.json")):
        infos = [record for _, record in info.records()]
    elif (card := file.near(f"{folder}/README.md")) and (
        described := _front_matter(card).get("dataset_info")
    ):
        infos = described if isinstance(described, list) else [described]
    elif older := file.near(f"{folder}/dataset_infos.json"):
        infos = [info for _, record in older.records() for info in record.values()]
    for number, one in enumerate(infos):
        if isinstance(one, dict):
            yield str(one.get("config_name") or f"#{number}"), one.get("features")


def _front_matter(card: DataFile) -> dict[str, Any]:
    import yaml

    before, _, rest = card.head(1 << 22).lstrip().partition("---\n")
    try:
        # This loader leaves every value text, so that a tag such as NO does not become a boolean.
        header = None if before else yaml.load(rest.partition("\n---")[0], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return {}
    return header if isinstance(header, dict) else {}


def _names_of(features: Any, key: str) -> list[str] | None:
    """JSON has an object of features, and a dataset's card has a list of them, each with its ``name``."""
    if isinstance(features, list):
        features = {str(one.get("name")): one for one in features if isinstance(one, dict)}
    feature = features.get(key) if isinstance(features, dict) else None
    if isinstance(feature, list) and feature:
        feature = feature[0]
    for step in ("feature", "sequence", "list", "large_list", "dtype", "class_label"):
        if isinstance(feature, dict) and isinstance(feature.get(step), dict):
            feature = feature[step]
    names = feature.get("names") if isinstance(feature, dict) else None
    if isinstance(names, dict) and all(str(number).isdecimal() for number in names):
        return _in_order({int(number): str(tag) for number, tag in names.items()})
    return list(map(str, names)) if isinstance(names, list) else None


def _in_order(names: dict[int, str]) -> list[str] | None:
    is_complete = sorted(names) == list(range(len(names)))
    return [names[number] for number in sorted(names)] if is_complete else None
