"""Whether the start of a file is columns of tokens and tags, or ordinary text that resembles them.

Prose is full of words that look like tags: B-cell, L-dopa, S-100, group O. So one cell proves nothing. The
evidence is a column of them, in rows of one width, whose tags follow one another as a tagging scheme's do.
"""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

from nerkit.data import Evidence, Tag, TagScheme
from nerkit_readers.formats.conll.lines import DOCSTART, Row, cells, header_names, is_markup

_CONLLU_WIDTH = 10
_SAMPLED_LINES = 2000
_MOST = 0.6
_NEARLY_ALL = 0.9
_MANY_ROWS = 20
_CONLLU_ID = re.compile(r"\d+([-.]\d+)?")
_UPOS = re.compile(r"_|[A-Z]{1,5}")
_LABEL = re.compile(r"[^\W\d][^\s,;]*")
_resembles_tag = TagScheme.resembles_tag
_SPREADSHEET_TAG = re.compile(r'(?:[,;]"?|^")(O|[BIES]-[^\s,;"]{1,80})"?$')


def evidence_of_columns(lines: Sequence[str]) -> Evidence:
    filled = [line for line in lines[:_SAMPLED_LINES] if line.strip(" \t")]
    token_lines = [line for line in filled if not is_markup(line)]
    has_header = bool(token_lines) and header_names(token_lines[0]) is not None
    token_lines = token_lines[has_header:]
    if not token_lines:
        return Evidence.NONE
    announced = has_header or any(line.startswith(DOCSTART) for line in filled)
    rows = list(map(cells, token_lines))
    if from_a_spreadsheet(rows):
        return Evidence.CONTENT
    return evidence_of_rows(rows, is_tabbed(token_lines), announced)


def evidence_of_rows(all_rows: Sequence[Row], tabbed: bool, announced: bool) -> Evidence:
    """How strongly these rows are tokens and their tags.

    Args:
        all_rows: The cells of each line that is not a comment.
        tabbed: Whether tabs separate the cells, which they seldom do in prose.
        announced: Whether a header row or ``-DOCSTART-`` came with them.
    """
    rows = regular_rows(all_rows)
    if len(rows) <= _MOST * len(all_rows) or len(rows[0]) < 2:
        return Evidence.NONE
    if tabbed and is_conllu(rows):
        return Evidence.CONTENT
    columns = list(zip(*rows, strict=True))
    if any(_share([value.count(" ") > 1 for value in column]) > 0.5 for column in columns):
        return Evidence.NONE  # A table of sentences.
    evidence = max(_evidence_of_tags(column, tabbed) for column in columns)
    evidence = evidence or _evidence_of_bare_labels(columns[-1], tabbed)
    if announced and (evidence or any(_share(list(map(_resembles_tag, c))) > _MOST for c in columns)):
        return Evidence.CONTENT
    if tabbed or not evidence:
        return evidence
    # Where spaces separate the cells, more columns of words are the rest of a sentence, or perhaps lemmas.
    word_columns = sum(map(_holds_words, columns))
    if len(rows) >= _MANY_ROWS:
        only_outside = not any(_labelled_tags(column) for column in columns)
        return Evidence.POSSIBLE if word_columns > 1 and only_outside else evidence
    if len(rows) == 1 or word_columns > 2:
        return Evidence.NONE
    return Evidence.POSSIBLE if word_columns == 2 else evidence


def is_tabbed(lines: Sequence[str]) -> bool:
    return _share(["\t" in line.strip() for line in lines]) > _MOST


def regular_rows(rows: Sequence[Row]) -> list[Row]:
    """The rows of the commonest width."""
    width = Counter(map(len, rows)).most_common(1)[0][0]
    return [row for row in rows if len(row) == width]


def is_conllu(rows: Sequence[Row]) -> bool:
    """Whether rows of one width have the ten columns of CoNLL-U, by their ID, UPOS and HEAD."""
    if len(rows[0]) < _CONLLU_WIDTH:
        return False
    fitting = [
        _CONLLU_ID.fullmatch(row[0]) and _UPOS.fullmatch(row[3]) and (row[6] == "_" or row[6].isdigit())
        for row in rows
    ]
    return _share(fitting) >= _NEARLY_ALL


def from_a_spreadsheet(rows: Sequence[Row]) -> bool:
    """Whether the rows end in a tag that follows a comma or a semicolon, or is in quotes."""
    found = [(row, _SPREADSHEET_TAG.search(row[-1])) for row in rows]
    tagged = [(row, match) for row, match in found if match]
    if len(tagged) <= _MOST * len(rows):
        return False
    if all(row[0].startswith('"') and row[-1] == f'"{match[1]}"' for row, match in tagged):
        return True
    return len(tagged) > 1 and _evidence_of_tags([match[1] for _, match in tagged], False) == Evidence.CONTENT


def _evidence_of_tags(column: Sequence[str], tabbed: bool) -> Evidence:
    filled = [value for value in column if value not in TagScheme.EMPTY_CELLS]
    if len(filled) < len(column) and not tabbed:
        return Evidence.NONE
    # Some files write a zero for O. Zeros count only in a column whose other cells are all tags.
    zero_is_outside = "0" in filled and TagScheme.holds_tags(filled)
    tags = filled if zero_is_outside else list(filter(_resembles_tag, filled))
    if len(tags) <= _MOST * len(filled):
        return Evidence.NONE
    labelled = _labelled_tags(tags)
    outside = sum(tag.rpartition("|")[2] in ("O", "o", "0", "B-O", "I-O") for tag in tags)
    if outside and labelled:
        return Evidence.CONTENT
    if any(_continues(*pair) for pair in itertools.pairwise(labelled)):
        return Evidence.CONTENT
    if "O" in tags or "B-O" in tags:
        return Evidence.CONTENT if tabbed or outside > 2 else Evidence.POSSIBLE
    # In small letters, b-cell and i-phone are words as often as they are tags.
    capitalized = _labelled_tags([tag for tag in tags if not tag.islower()])
    opening = [tag for tag in capitalized if tag.opens or not tag.closes]
    if len(opening) <= _MOST * len(filled):
        return Evidence.NONE
    if tabbed or len(opening) >= _MANY_ROWS:
        return Evidence.CONTENT
    return Evidence.POSSIBLE if all(str(tag.label)[0].isupper() for tag in opening) else Evidence.NONE


def _labelled_tags(values: Sequence[str]) -> list[Tag]:
    """The tags that name a label. A label starts with a letter, which those of S-100 and B-12 do not."""
    scheme = TagScheme()
    tags = [scheme.parse(value) for value in values if len(value) > 2 and _resembles_tag(value)]
    return [tag for tag in tags if tag and tag.label and _LABEL.match(tag.label)]


def _continues(tag: Tag, following: Tag) -> bool:
    return tag.opens and not tag.closes and not following.opens and tag.label == following.label


def _evidence_of_bare_labels(column: Sequence[str], tabbed: bool) -> Evidence:
    """For labels without prefixes, as in Stanford NER's files: O, and a few names such as PERSON."""
    labels = [value for value in column if value != "O"]
    outside = len(column) - len(labels)
    if not labels or outside < 0.2 * len(column) or _share(list(map(_LABEL.fullmatch, labels))) < _NEARLY_ALL:
        return Evidence.NONE
    # Blood groups and grades are a column with O in it too.
    named = all(len(label) > 2 for label in labels) or set(labels) <= {"B", "I"}
    if named and outside > 1 and (tabbed or len(column) >= _MANY_ROWS):
        return Evidence.CONTENT
    return Evidence.POSSIBLE


def _holds_words(column: Sequence[str]) -> bool:
    """Whether a column is more than tags, POS tags in capitals, numbers and placeholders."""
    return _share([value.upper() != value and not _resembles_tag(value) for value in column]) > 0.5


def _share(answers: Sequence[object]) -> float:
    return sum(map(bool, answers)) / len(answers)
