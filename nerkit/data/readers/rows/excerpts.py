"""Putting a text together from the sentences in nerkit's table of entities."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from nerkit.data.document import Span
from nerkit.data.io.cells import CONTEXT, LONGEST_REPEATED, IsoDate, IsoDatetime, as_text, unescape_formula
from nerkit.data.io.limits import MAX_RECORD
from nerkit.data.io.problems import DataError, excerpt
from nerkit.data.mentions.offsets import Mention

Excerpt = tuple[tuple[int, str], ...]
"""Pieces of a text, each after its offset. A sentence is one piece, unless it was too long to repeat."""

# pandas reads these as missing, and saves them as empty cells.
_MISSING = {"NA", "N/A", "n/a", "NULL", "null", "None", "NaN", "nan"}
# A workbook stores a carriage return as _x000D_, and pandas leaves it so.
_WORKBOOK_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F)_")
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?%?")
_DATE = re.compile(r"\d+([-/.:]\d+){1,2}|\d+-[A-Z][a-z]{2}|[A-Z][a-z]{2}-\d+")


class PartialText:
    """A text of which the ``beginning`` and some excerpts are known. Line breaks stand for the rest."""

    def __init__(self, beginning: str) -> None:
        self._beginning = beginning
        self._pieces: set[tuple[int, str]] = set()
        self._later: dict[int, str] = {}

    def agrees_with(self, pieces: Excerpt) -> bool:
        return all(
            piece.startswith(self._beginning[start : start + len(piece)])
            and all(self._later.get(at, character) == character for at, character in enumerate(piece, start))
            for start, piece in pieces
            if (start, piece) not in self._pieces
        )

    def add(self, pieces: Excerpt) -> None:
        for start, piece in set(pieces) - self._pieces:
            self._later.update(enumerate(piece, start))
        self._pieces.update(pieces)

    def __str__(self) -> str:
        offsets = range(len(self._beginning), max(self._later, default=-1) + 1)
        return self._beginning + "".join(self._later.get(at, "\n") for at in offsets)


def text_from_excerpts(
    beginning: str, mentions: Sequence[Mention], sentences: Sequence[str], starts: Sequence[int | None]
) -> str:
    """A text in which each sentence stands at its own offset, with line breaks for what is unknown.

    Args:
        beginning: As much of the start of the text as the table has.
        mentions: The document's entities, with their quotes.
        sentences: The sentence of each.
        starts: The offset of each sentence. Where the table does not say, the entities must show it.
    """
    possible = [
        placements(sentence, start, mention.fragments, mention.quote)
        for mention, sentence, start in zip(mentions, sentences, starts, strict=True)
    ]
    # If an entity's words are twice in its sentence, the sentence's other entities say which is meant.
    votes = Counter(placement for own in possible for placement in own)
    text = PartialText(beginning)
    for mention, own in zip(mentions, possible, strict=True):
        if any(all(beginning.startswith(piece, start) for start, piece in placement) for placement in own):
            continue
        most_votes = max((votes[placement] for placement in own), default=0)
        best = [placement for placement in own if votes[placement] == most_votes]
        if len(best) != 1:
            raise DataError(
                f"the table lacks the document's text, and the place of {excerpt(mention.quote)} in its "
                "sentence is not certain. Write the table again with --rows documents, or leave this "
                "document out with --skip-broken.",
                mention.place,
            )
        text.add(best[0])
    return str(text)


def placements(sentence: str, start: int | None, fragments: Sequence[Span], quote: Any) -> list[Excerpt]:
    """The ways in which a row's sentence may lie in its text, so that the ``fragments`` spell the ``quote``.

    Args:
        sentence: The row's cell, in which "…" may stand for words that were left out.
        start: The offset of the whole sentence, if the table has it. There is then at most one way.
        fragments: The entity's offsets in the text.
        quote: The cell with the entity's words.
    """
    if not fragments or fragments[-1][1] > MAX_RECORD:
        return []
    if start is not None:
        pieces = _shortened_pieces(sentence, start, fragments) or ((start, sentence),)
        return [pieces] if is_quote_of(quote, pieces, fragments) else []
    sentence = sentence.strip("…")
    first_start, first_end = fragments[0]
    first_words = re.escape(as_text(quote)[: first_end - first_start])
    # "pain" is taken for a part of "painful" only where it is nowhere a word of its own.
    for pattern in (rf"(?<!\w)(?={first_words}(?!\w))", f"(?={first_words})") if first_words else ():
        starts = [first_start - found.start() for found in re.finditer(pattern, sentence)]
        ways: list[Excerpt] = [((own, sentence),) for own in starts if own >= 0]
        if fitting := [pieces for pieces in ways if is_quote_of(quote, pieces, fragments)]:
            return fitting
    return []


def _shortened_pieces(sentence: str, start: int, fragments: Sequence[Span]) -> Excerpt:
    """The parts of a long sentence that the writer kept. There are none if it did not cut the sentence."""
    pieces = []
    rest, shown_until = sentence, start
    for fragment_start, fragment_end in fragments:
        if fragment_start - CONTEXT > shown_until:
            if not rest.startswith("…"):
                return ()
            rest, shown_until = rest[1:], fragment_start - CONTEXT
        length = fragment_end + CONTEXT - shown_until
        pieces.append((shown_until, rest[:length]))
        rest, shown_until = rest[length:], shown_until + length
    return tuple(pieces) if "…" in sentence and rest in ("", "…") else ()


def is_quote_of(cell: Any, pieces: Sequence[tuple[int, str]], fragments: Sequence[Span]) -> bool:
    """Whether the cell has the words at these offsets, allowing for what a spreadsheet makes of them."""
    words = [
        "".join(piece[max(0, start - at) : max(0, end - at)] for at, piece in pieces)
        for start, end in fragments
    ]
    if any(len(own) != end - start for own, (start, end) in zip(words, fragments, strict=True)):
        return False
    written = " ".join(" ".join(words).split())
    read = " ".join(as_text(cell).split())
    if written == read or written in (" ".join(own.split()) for own in spellings_of(as_text(cell))):
        return bool(written)
    if written.lower() in ("true", "false"):
        return read.lower() == written.lower()
    if isinstance(cell, IsoDate | IsoDatetime) or (_DATE.fullmatch(read) and not _NUMBER.fullmatch(read)):
        # "1/2" and the gene "SEPT9" both become dates.
        return any(map(str.isdigit, written)) and len(written.split()) <= 3
    if _NUMBER.fullmatch(written) and _NUMBER.fullmatch(read):
        return _digits(written) == _digits(read)
    return not read and written in _MISSING


def _digits(number: str) -> str:
    """What is left of "007", "1,000", "2.50" or "5%" in whichever way a spreadsheet saves it."""
    return re.sub(r"\D", "", number).strip("0")


def spellings_of(cell: str) -> list[str]:
    """The cell, and what it may have been before its line ends, accents or escapes were saved another way."""
    with_line_feeds = cell.replace("\r\n", "\n")
    spellings = [
        cell,
        with_line_feeds,
        with_line_feeds.replace("\n", "\r\n"),
        cell.strip(),
        unicodedata.normalize("NFC", cell),
    ]
    spellings.append(_WORKBOOK_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), cell))
    return list(dict.fromkeys([*spellings, *map(unescape_formula, spellings)]))


def is_excerpted_from(excerpts: str, text: str) -> bool:
    """Whether each line of a `PartialText` stands at the same offset in ``text``."""
    return all(text.startswith(line[0], line.start()) for line in re.finditer(".+", excerpts))


def is_cut(cell: str) -> bool:
    """Whether this is only the start of a long cell, as nerkit repeats it in a table of entities."""
    return cell.endswith("…") and LONGEST_REPEATED + 1 in map(len, spellings_of(cell))
