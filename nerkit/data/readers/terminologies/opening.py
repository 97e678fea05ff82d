"""The one way in which a terminology is read, whatever its format."""

import logging
from collections.abc import Iterator, Mapping
from typing import Any

from nerkit.advice import advising
from nerkit.data.io.files import DataFile, find_files
from nerkit.data.io.problems import DataError, Problems
from nerkit.data.readers.opening import LabelChoice, Reading, advice_for, reader_for
from nerkit.data.readers.tables.table import TableReader
from nerkit.data.readers.terminologies.columns import TERM_NAME
from nerkit.data.readers.terminologies.concept import Concept, merged
from nerkit.data.readers.terminologies.detecting import FORMATS, format_of
from nerkit.data.readers.terminologies.json_shapes import read_json
from nerkit.data.readers.terminologies.lists import read_list
from nerkit.data.readers.terminologies.obo import read_obo
from nerkit.data.readers.terminologies.rrf import NAMES_FILE, read_rrf
from nerkit.data.readers.terminologies.tables import TABLE_OPTIONS, read_rows
from nerkit.errors import suggest
from nerkit.printable import printable

logger = logging.getLogger(__name__)

DEFAULT_LABEL = "Term"
# The options that each format has beside ``encoding``.
_OPTIONS = {
    "lines": ("separator",),
    "obo": ("related_synonyms",),
    "rrf": ("language", "vocabularies", "semantic_types"),
    "json": (*TABLE_OPTIONS, "layout"),
    "csv": (*TABLE_OPTIONS, "header_row", "delimiter", "quoted"),
    "tsv": (*TABLE_OPTIONS, "header_row", "delimiter", "quoted"),
    "excel": (*TABLE_OPTIONS, "header_row", "sheet"),
    "parquet": TABLE_OPTIONS,
}
_FLAGS = ("related_synonyms", "semantic_types")


def read_terminology(source: str, reading: Reading | None = None, for_linking: bool = False) -> list[Concept]:
    """The concepts of a file, folder, archive or glob, each with its label.

    Rows and files that give the same id and label make one concept.

    Args:
        source: The path. Of a release of UMLS or RxNorm, only the files of names are read.
        reading: The format, which by default is detected, its options, and the choice of labels.
        for_linking: Whether the caller uses related names. An ontology's definitions are then among them.
    """
    reading = reading or Reading()
    if reading.format not in (None, "auto", *FORMATS):
        raise DataError(
            f"Terms are not read from the format '{reading.format}'. {suggest(str(reading.format), FORMATS)} "
            "For the entities of annotated data, add --from-entities."
        )
    encoding = reader_for("lines", options={"encoding": reading.options.get("encoding")}).text_encoding
    files, is_folder = find_files(source, encoding)
    if is_folder:
        files = [file for file in files if NAMES_FILE.fullmatch(file.path.name)] or files
    advice = advice_for(source, reading.is_shared, reading.spelling)
    problems = Problems(reading.skip_broken, spelling=advice)
    labels_seen: set[str] = set()
    concepts: list[Concept] = []
    with advising(advice):
        for file in files:
            for concept in problems.watch(_read_file(file, reading, for_linking)):
                if concept.label is None:
                    label = _label_to_give(file, reading.labels)
                else:
                    label = concept.label
                    labels_seen.add(label)
                    if not reading.labels.keeps(label):
                        continue
                concepts.append(concept._replace(label=reading.labels.rename.get(label, label)))
    if problems.counts.total() > 1:
        logger.warning("%s", printable(f"{source}: {problems.summary()}."))
    if labels_seen:
        reading.labels.warn_of_unknown(labels_seen, source)
    return list(merged(concepts))


def _read_file(file: DataFile, reading: Reading, for_linking: bool) -> Iterator[Concept]:
    with file.at():
        format = format_of(file) if reading.format in (None, "auto") else str(reading.format)
        options = _checked_options(format, reading.options)
        if format == "lines":
            yield from read_list(file, **options)
        elif format == "obo":
            yield from read_obo(file, for_linking, **options)
        elif format == "rrf":
            yield from read_rrf(file, **options)
        elif format == "json":
            yield from read_json(file, options)
        else:
            yield from _read_table(file, format, options)


def _checked_options(format: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """The options of a format. Those that take text get it, even if they were typed as a number or a list."""
    options = {name: value for name, value in given.items() if name != "encoding"}
    for name, value in options.items():
        if name not in _OPTIONS[format]:
            choices = suggest(name, [*_OPTIONS[format], "encoding"])
            other = " If it is a table, add --format csv or --format tsv." if format == "lines" else ""
            raise DataError(
                f"it is read as {format}, in which terms have no option '{name}'. {choices}{other}"
            )
        if name in _FLAGS and not isinstance(value, bool):
            raise DataError(f"give --option {name}=true or --option {name}=false.")
        if name not in (*_FLAGS, "header_row", "quoted") and value is not None:
            options[name] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    if options.get("separator") == "tab":
        options["separator"] = "\t"
    return options


def _read_table(file: DataFile, format: str, options: Mapping[str, Any]) -> Iterator[Concept]:
    reader = reader_for(format, options={k: v for k, v in options.items() if k not in TABLE_OPTIONS})
    assert isinstance(reader, TableReader)
    term_column = options.get("term_column")
    wanted = TERM_NAME if term_column is None or term_column.isdecimal() else term_column
    with reader.open_table(file, wanted) as (head, rest):
        if head:
            yield from read_rows(head, rest, options)


def _label_to_give(file: DataFile, choice: LabelChoice) -> str:
    """The label of terms that have none of their own."""
    names = [name.strip() for name in choice.keep or [DEFAULT_LABEL]]
    if len(names) > 1 or not names[0]:
        raise DataError("its terms have no labels of their own. Give them one name with --label.", file.at())
    return names[0]
