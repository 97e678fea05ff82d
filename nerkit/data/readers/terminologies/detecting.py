"""Which kind of terminology a file is. Only what shows no structure is a list with a term on each line."""

import re
from collections.abc import Sequence
from itertools import compress

from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError, excerpt
from nerkit.data.readers.rows.head import plain_name
from nerkit.data.readers.tables.csv import CsvReader, TsvReader
from nerkit.data.readers.tables.excel import ExcelReader
from nerkit.data.readers.tables.parquet import ParquetReader
from nerkit.data.readers.terminologies.columns import TERM_NAME, are_ids, are_labels, are_words, is_usual_name
from nerkit.data.readers.terminologies.rrf import NAMES_FILE, NAMES_ROW
from nerkit.data.readers.terminologies.tables import split_names

_SUFFIXES = {
    "csv": CsvReader.suffixes,
    "tsv": TsvReader.suffixes,
    "parquet": ParquetReader.suffixes,
    "excel": ExcelReader.suffixes,
    "obo": (".obo",),
    "rrf": (".rrf",),
    "json": (".json", ".jsonl", ".ndjson"),
}
FORMATS = (*_SUFFIXES, "lines")

# A list may start with "[18F]FDG".
_JSON = re.compile(r"""\s*(\[\s*(["'{\[\]]|$)|\{\s*["'}])""")
_OBO = re.compile(r"(?m)^(format-version:|\[Term\]\s*$)")
# For each format that is not read: its suffixes, and how a line near its start begins.
_UNREAD = {
    "OWL or RDF": (
        (".owl", ".owx", ".ofn", ".omn", ".rdf", ".ttl", ".nt", ".nq", ".n3", ".jsonld"),
        r"@prefix |@base |PREFIX \w*:|Prefix[(:]|Ontology[(:]|<https?://|<rdf:RDF",
    ),
    "XML or HTML": (
        (".xml", ".html", ".htm"),
        r"<\?xml|<!DOCTYPE|<[A-Za-z][\w:]*(>\s*$|>.*</[\w:]+>\s*$| [\w:]+=)",
    ),
    "YAML": ((".yaml", ".yml"), r"%YAML|[^\n:]+:\s*\n *- "),
    "MeSH's text format": ((), r"\*NEWRECORD"),
    "PDF or RTF": ((".pdf", ".rtf"), r"%PDF-|\{\\rtf"),
    "code or a config": ((".py", ".js", ".sql", ".toml", ".ini"), r"\w+ = [\[{(]|INSERT INTO "),
}
# A code and then a name, as in "J45.0 Asthma", or columns that spaces line up.
_ALIGNED_ROW = re.compile(r"([A-Z]{0,3}\d{4,}|[A-Z]\d\d(\.?\d\w*)|[A-Za-z]+:\d+) \S|.*?\S {2,}\S")
_SAMPLED_LINES = 100
_HEADER_LINES = 10
# If this share of the lines has one delimiter, they may be rows.
_SHARE_OF_ROWS = 0.6


def format_of(file: DataFile) -> str:
    """One of `FORMATS`. A file with some other structure is refused."""
    by_suffix = next((name for name, suffixes in _SUFFIXES.items() if file.suffix in suffixes), None)
    if by_suffix in ("csv", "tsv", "parquet", "excel"):
        return by_suffix
    start = file.head()
    lines = [line for line in start.splitlines() if line.strip()][:_SAMPLED_LINES]
    if NAMES_FILE.fullmatch(file.path.name) or (lines and NAMES_ROW.fullmatch(lines[0])):
        return "rrf"
    if _OBO.search(start):
        return "obo"
    if by_suffix == "json" or (_JSON.match(start) and file.suffix != ".jsonld"):
        return "json"
    for name, (suffixes, opening) in _UNREAD.items():
        if file.suffix in suffixes or re.search(rf"(?m)^\s*({opening})", "\n".join(lines[:_HEADER_LINES])):
            raise DataError(
                f"this is {name}, from which terms are not read. Give the terminology in OBO, JSON or CSV. "
                "If it does have a term on each line, add --format lines."
            )
    if by_suffix == "obo":
        raise DataError("it has no [Term], so it is not an ontology. For a list, add --format lines.")
    return by_suffix or _table_or_list(lines)


def _table_or_list(lines: Sequence[str]) -> str:
    if lines and all(re.fullmatch(r'"[^"]*"', line.strip()) for line in lines):
        return "json"
    for delimiter in "\t,;|":
        for number, line in enumerate(lines[:_HEADER_LINES]):
            names = [plain_name(cell) for cell in line.replace('"', "").split(delimiter)]
            is_header = any(map(TERM_NAME.fullmatch, names)) or sum(map(is_usual_name, names)) > 1
            if is_header and len(names) > 1 and _are_most([delimiter in row for row in lines[number:]]):
                return "tsv" if delimiter == "\t" else "csv"
    if _are_synonyms_between_bars(lines):
        return "lines"
    for spelling in ("\t", ",", ";", "|", "$", "=", ": "):
        delimiter = spelling[0]
        is_row = [spelling in line and len(split_names(line, delimiter)) > 1 for line in lines]
        if _are_most(is_row):
            raise _question(list(compress(lines, is_row)), delimiter)
    is_aligned = [bool(_ALIGNED_ROW.match(line.strip())) for line in lines]
    if len(lines) > 1 and _are_most(is_aligned):
        raise DataError(
            f"{excerpt(lines[is_aligned.index(True)])} looks like a row of a table with spaces between its "
            "columns. Save it as CSV. If each line is one term, add --format lines."
        )
    return "lines"


def _are_most(are_rows: Sequence[bool]) -> bool:
    return any(are_rows) and sum(are_rows) >= _SHARE_OF_ROWS * len(are_rows)


def _are_synonyms_between_bars(lines: Sequence[str]) -> bool:
    """Rows of a table have one width, or a column of ids or labels. Terms have any number of synonyms."""
    rows = [line for line in lines if "|" in line]
    if len({row.count("|") for row in rows}) < 2 or not _are_most(["|" in line for line in lines]):
        return False
    is_list = all(are_words(cells) and not are_labels(cells) for cells in _columns(rows, "|"))
    return is_list and not any("\t" in row for row in rows)


def _columns(rows: Sequence[str], delimiter: str) -> list[tuple[str, ...]]:
    """The cells of the columns that every row has."""
    cells = ([cell.strip(' "') for cell in row.split(delimiter)] for row in rows)
    return list(zip(*cells, strict=False))


def _question(rows: Sequence[str], delimiter: str) -> DataError:
    """The error for lines that all have a delimiter, and no header that is known."""
    columns = _columns(rows, delimiter)
    term = next((number for number, cells in enumerate(columns) if are_words(cells)), 0)
    concept = " --option concept_column=0" if term and are_ids(columns[0]) else ""
    as_table = "--format tsv" if delimiter == "\t" else f"--format csv --option 'delimiter={delimiter}'"
    separator = "--option separator=tab" if delimiter == "\t" else f"--option 'separator={delimiter}'"
    # Read as synonyms, lines that start with an id would make that the term.
    as_synonyms = (
        "" if term else f"For a term and its synonyms on each line, add --format lines {separator}. "
    )
    return DataError(
        f"{excerpt(rows[0])} looks like a row of a table. If the table has no header, add {as_table} "
        f"--option header_row=0 --option term_column={term}{concept}, which counts columns from 0. If it has "
        f"one, add {as_table}. {as_synonyms}For one term on each line, add --format lines "
        "--option separator=null."
    )
