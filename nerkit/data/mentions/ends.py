"""Whether a file's ends are inclusive, where no quoted text shows it.

One entity cannot tell, since a right one may also end a letter before its word does. So the first records of
a file are judged together.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from nerkit.data.document import Span
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.mentions.counting import misfits
from nerkit.data.mentions.offsets import Mention

Record = TypeVar("Record")
Stated = tuple[str, Sequence[Mention]]
"""A record's text, and its entities as the file states them."""

_SAMPLED_RECORDS = 100
# Inclusive ends are believed if they put this many entities right for each that they put wrong.
_MENDED_FOR_EACH_SPOILED = 10


def with_ends_judged(
    records: Iterator[tuple[Place, Record]],
    stated: Callable[[Record, Place], Stated],
    inclusive: bool | None,
    may_judge: bool,
) -> Iterator[tuple[Place, Record, bool]]:
    """Each record, and whether its ends are inclusive. It is a DataError if the words leave that in doubt.

    Args:
        records: The records of one file.
        stated: Takes a record apart. Records on which it raises a ValueError are not judged.
        inclusive: The answer, if the user gave it.
        may_judge: Whether to look at the words at all. Without either, the ends are exclusive.
    """

    def judged(place: Place, record: Record) -> Stated:
        try:
            return stated(record, place)
        except ValueError:
            return "", []

    for place, record in records:
        head = [(place, record)]
        if inclusive is None and may_judge and (mentions := judged(place, record)[1]):
            inclusive = False
            if not any(mention.quote for mention in mentions):
                head += itertools.islice(records, _SAMPLED_RECORDS)
                inclusive = _are_inclusive([judged(*located) for located in head])
        yield from ((*located, bool(inclusive)) for located in head)


def _may_end_a_name(pair: str) -> bool:
    """Whether a right entity may well end between these two characters, as in "aspirins" and "HIV1"."""
    last, following = pair[0], pair[1]
    return last.isalnum() and (following == "s" or last.isdigit() != following.isdigit())


def _are_inclusive(sample: Sequence[Stated]) -> bool:
    mended: list[tuple[str, Span, Place]] = []
    spoiled_count = span_count = 0
    for text, mentions in sample:
        for mention in mentions:
            for start, end in mention.fragments:
                fits = not misfits(text, [(start, end)])
                fits_if_inclusive = not misfits(text, [(start, end + 1)])
                is_mended = fits_if_inclusive and not fits
                if is_mended and start < end and _may_end_a_name(text[end - 1 : end + 1]):
                    continue
                span_count += 1
                spoiled_count += fits and not fits_if_inclusive
                if is_mended:
                    mended.append((text, (start, end), mention.place))
    if len(mended) * 2 <= span_count:
        return False
    text, (start, end), place = mended[0]
    whole, cut = excerpt(text[start : end + 1]), excerpt(text[start:end])
    if len(mended) == 1 or len(mended) < spoiled_count * _MENDED_FOR_EACH_SPOILED:
        raise DataError(
            f"an entity is {whole} if the ends are inclusive, and {cut} if they are not. The words do not "
            "settle it. For the first, add --option inclusive_ends=true. For the second, add "
            "--option inclusive_ends=false.",
            place,
        )
    place.warn(
        "offsets repaired",
        f"the file's ends are read as inclusive to fit the words, so that {cut} is {whole}. To keep them as "
        "they are, add --option inclusive_ends=false.",
    )
    return True
