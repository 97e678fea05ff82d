"""What the name of an output says about its format. No file is written under a name that belies it."""

import re
from pathlib import Path

from nerkit.data.io.problems import DataError
from nerkit.data.writers.base import DatasetWriter
from nerkit.errors import suggest
from nerkit.outputs import is_stream

# What follows the last dot of "found.2024" or of mktemp's "tmp.Xq3bT9kLm2" names no format.
_SUFFIX = re.compile(r"\.(7z|[a-z][a-z0-9]{0,6})$")
# Programs would open these as formats that nerkit does not write.
_FOREIGN_SUFFIXES = (
    *(".xls", ".xlsm", ".xlsb", ".ods", ".arrow", ".feather", ".avro", ".orc", ".db", ".sqlite"),
    *(".spacy", ".ann", ".xml", ".docx", ".pdf", ".pkl", ".pickle", ".yaml", ".yml"),
    *(".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst", ".7z", ".rar"),
)
# Other formats are commonly saved under these suffixes too.
_ALSO_FITTING = {".json": ("jsonl", "w2ner", "label_studio"), ".tsv": ("conll",)}


def format_for(output: Path | None, format: str | None = None) -> str:
    """``format``, else the one that the suffix of ``output`` stands for, else jsonl if it has none."""
    if format is not None:
        return format
    suffix = "" if output is None else _suffix(output)
    if not suffix:
        return "jsonl"
    if named := _format_of_suffix(suffix):
        return named
    raise _not_written(output, suffix, "" if suffix in _FOREIGN_SUFFIXES else ", or name the format")


def check_suffix(output: Path, format: str) -> None:
    """Refuse a name by which the output would be taken for another format."""
    writer = DatasetWriter.by_name(format)
    suffix = _suffix(output)
    # A plugin may well write a CSV or an XML of its own.
    if suffix in writer.suffixes or not writer.__module__.startswith("nerkit."):
        return
    if format in _ALSO_FITTING.get(suffix, ()):
        return
    if named := _format_of_suffix(suffix):
        raise DataError(f"'{output}' is named as {named}, and would hold {format}. Change one of the two.")
    if suffix in _FOREIGN_SUFFIXES:
        raise _not_written(output, suffix)


def _suffix(output: Path) -> str:
    found = _SUFFIX.search(output.name.lower().removesuffix(".gz"), 1)
    return found[0] if found and not is_stream(output) else ""


def _format_of_suffix(suffix: str) -> str | None:
    if suffix == ".jsonl":
        return "jsonl"  # Without importing every plugin.
    return _formats_by_suffix().get(suffix)


def _formats_by_suffix() -> dict[str, str]:
    names = reversed(DatasetWriter.list_available())  # The first writer that claims a suffix has it.
    return {suffix: name for name in names for suffix in DatasetWriter.by_name(name).suffixes}


def _not_written(output: Path | None, suffix: str, other_way: str = "") -> DataError:
    return DataError(
        f"nerkit writes no {suffix} files. Give '{output}' another suffix{other_way}. "
        + suggest(suffix, _formats_by_suffix())
    )
