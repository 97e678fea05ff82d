"""The names of UMLS and RxNorm: MRCONSO.RRF and RXNCONSO.RRF, which have the same columns."""

import logging
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import DataError
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.errors import suggest
from nerkit.printable import printable

logger = logging.getLogger(__name__)

NAMES_FILE = re.compile(r"(?i)(MR|RXN)CONSO\.RRF(\.[a-z]{2})?(\.gz)?")
"""The file of names in a release. UMLS may divide it into the parts ``.aa``, ``.ab`` and so on."""

NAMES_ROW = re.compile(r"\w+\|[A-Z]{3}(\|[^|]*){16}\|?\s*")

# The columns of a row, which is one name of one concept in one vocabulary. The NLM calls them CUI, LAT,
# SAB, STR and SUPPRESS.
_CONCEPT, _LANGUAGE, _VOCABULARY, _NAME, _SUPPRESSION = 0, 1, 11, 14, 16

_ENGLISH = "ENG"
_SUPPRESSED = {"O", "E", "Y"}
_RXNORM_SYNONYM_TYPES = {"SY", "TMSY", "PSN", "ET"}
_SEMANTIC_TYPE_FILES = ("MRSTY.RRF", "RXNSTY.RRF", "MRSTY.RRF.gz", "RXNSTY.RRF.gz")


def read_rrf(
    file: DataFile, language: str | None = None, vocabularies: str | None = None, semantic_types: bool = False
) -> Iterator[Concept]:
    """The concepts, without their obsolete and suppressed names.

    Args:
        file: The file of names.
        language: The languages to read, such as ``SPA`` or ``ENG,FRE``. By default English, or the only one.
        vocabularies: The sources to read, such as ``MSH,SNOMEDCT_US``. By default all.
        semantic_types: Label each concept with its semantic types, from the file of them beside this one.
    """
    types_of = _semantic_types(file) if semantic_types else {}
    languages = _codes(language) or _default_languages(file)
    names_of: dict[str, list[str]] = defaultdict(list)
    best_preference: dict[str, int] = {}
    for row in _chosen_rows(file, languages, _codes(vocabularies)):
        concept_id, name, preference = row[_CONCEPT], row[_NAME].strip(), _preference(row)
        names = names_of[concept_id]
        if preference > best_preference.get(concept_id, -1):
            best_preference[concept_id] = preference
            names.insert(0, name)
        elif name not in names:
            names.append(name)
    for concept_id, names in names_of.items():
        labels: Sequence[str | None] = types_of.get(concept_id) or [None]
        yield from (Concept(tuple(names), concept_id, label) for label in labels)


def _codes(given: str | None) -> set[str]:
    return set((given or "").upper().replace(",", " ").split())


def _default_languages(file: DataFile) -> set[str]:
    """English, or else the only language that the file starts with."""
    seen = {line.split("|")[1] for line in file.head().splitlines() if NAMES_ROW.fullmatch(line)} - {"LAT"}
    if _ENGLISH in seen or not seen:
        return {_ENGLISH}
    if len(seen) > 1:
        raise DataError(
            f"it has names in {', '.join(sorted(seen))}. Choose among them, as with "
            f"--option language={min(seen)}."
        )
    return seen


def _chosen_rows(file: DataFile, languages: set[str], vocabularies: set[str]) -> Iterator[list[str]]:
    """The rows that are wanted and not suppressed. An empty ``vocabularies`` stands for all."""
    by_language: Counter[str] = Counter()
    vocabularies_seen = set()
    suppressed_count = 0
    for row in _rows(file):
        by_language[row[_LANGUAGE]] += 1
        vocabularies_seen.add(row[_VOCABULARY])
        if row[_LANGUAGE] in languages and (row[_VOCABULARY] in vocabularies or not vocabularies):
            if row[_SUPPRESSION] in _SUPPRESSED:
                suppressed_count += 1
            elif row[_NAME].strip():
                yield row
    for code in sorted(languages - by_language.keys()):
        file.at().warn("code not found", f"no name is in the language {code}. {suggest(code, by_language)}")
    for code in sorted(vocabularies - vocabularies_seen):
        file.at().warn("code not found", f"no name is from {code}. {suggest(code, vocabularies_seen)}")
    if suppressed_count:
        logger.warning("%s obsolete or suppressed name(s) are left out.", f"{suppressed_count:,}")
    if others := [code for code, _ in by_language.most_common() if code not in languages]:
        codes = ",".join([*sorted(languages & by_language.keys()), others[0]])
        message = (
            f"The names in {', '.join(others)} are left out. To read more, add --option language={codes}."
        )
        logger.warning("%s", printable(message))


def _rows(file: DataFile) -> Iterator[list[str]]:
    for number, line in file.lines():
        cells = line.strip().split("|")
        # Each row ends in a bar, unless another program has saved it.
        if len(cells) == 18 or cells[18:] == [""]:
            if cells[_LANGUAGE] != "LAT":  # A header, which a database's export has.
                yield cells
        elif any(cells):
            file.at(number).refuse(
                f"this row has {len(cells) - (not cells[-1])} columns, and a row of names has 18. Give "
                "the whole of MRCONSO.RRF or RXNCONSO.RRF. If only this row is damaged, add --skip-broken"
            )


def _preference(cells: list[str]) -> int:
    """Highest for the concept's preferred name, and lowest for a plain synonym."""
    term_status, string_type, is_preferred, vocabulary, term_type = (cells[i] for i in (2, 4, 6, 11, 12))
    if term_status == "P":
        return 2 + (string_type == "PF") * 2 + (is_preferred == "Y")
    # RxNorm leaves those columns empty, and prefers its own normalized name.
    return int(vocabulary == "RXNORM" and term_type not in _RXNORM_SYNONYM_TYPES)


def _semantic_types(file: DataFile) -> dict[str, list[str]]:
    """The names of each concept's semantic types."""
    types_file = next(filter(None, map(file.near, _SEMANTIC_TYPE_FILES)), None)
    if types_file is None:
        raise DataError("semantic types are read from MRSTY.RRF or RXNSTY.RRF. Put that file beside it.")
    types_of = defaultdict(list)
    for number, line in types_file.lines():
        cells = line.split("|")
        if len(cells) > 3:
            types_of[cells[0]].append(sys.intern(cells[3]))
        elif line.strip():
            types_file.at(number).refuse("this row has no semantic type. Mend it, or add --skip-broken")
    return types_of
