"""Entities whose quoted text is not what their offsets hold: which of the two to believe, if either."""

import difflib
import re
from collections.abc import Sequence

from nerkit.data.document import Span, covered_text
from nerkit.data.mentions.counting import misfits

# How alike a quote and the text at its offsets must be for the quote to count as a misspelling of it.
_ALIKE = 0.6
_NEARLY_THE_SAME = 0.85
_COMPARED_CHARACTERS = 200


def agrees(text: str, fragments: Sequence[Span], quote: str) -> bool:
    """Whether the fragments hold the quote, in their own order or the text's, white space aside."""
    if covered_text(text, fragments) == quote:
        return True
    letters = "".join(quote.split())
    orders = fragments, sorted(fragments)
    return any("".join(covered_text(text, order).split()) == letters for order in orders)


def settle(text: str, fragments: Sequence[Span], quote: str, search_far: bool) -> Sequence[Span] | None:
    """The fragments that the evidence points to: those given, or the quote's. None if it is in doubt.

    Offsets that fit whole words are a reading of their own, so they do not give way to other words. They
    stand if the quote only misspells them. Offsets that cut a word, or differ from the quote only by
    punctuation, move to the quote where its place is certain.

    Args:
        text: The document's text.
        fragments: The entity's offsets, in code points.
        quote: The file's copy of the entity's text.
        search_far: Whether to look for the quote beyond the places that overlap the offsets.
    """
    covered = covered_text(text, fragments)
    first_line = re.split("[\r\n]", covered, maxsplit=1)[0]
    # Formats with an entity a line sometimes end the quote at the entity's first line break.
    if quote.strip().casefold() in (covered.casefold(), first_line.strip().casefold()):
        return fragments
    fits_words = not misfits(text, fragments, every_script=True)
    has_same_words = re.findall(r"\w+", covered) == re.findall(r"\w+", quote)
    if len(fragments) == 1 and (has_same_words or not fits_words):
        place = _place_of(quote.strip(), text, fragments[0], search_far)
        if place is not None:
            return [place]
    compared = quote[:_COMPARED_CHARACTERS].casefold(), covered[:_COMPARED_CHARACTERS].casefold()
    likeness = difflib.SequenceMatcher(None, *compared).ratio()
    if quote in text:
        # "type 1 diabetes" is no misspelling of "type 2 diabetes" in a text that has both.
        start = covered.find(quote)
        lacks_letters = start >= 0 and misfits(covered, [(start, start + len(quote))])
        return fragments if lacks_letters and likeness >= _NEARLY_THE_SAME else None
    return fragments if likeness >= (_ALIKE if fits_words else _NEARLY_THE_SAME) else None


def _place_of(quote: str, text: str, stated: Span, search_far: bool) -> Span | None:
    """The one occurrence of the quote that overlaps the stated offsets, or else its only one in the text."""
    pattern = re.compile(re.escape(quote), re.IGNORECASE)
    reach = len(quote) - 1
    first, last = (min(max(0, edge), len(text)) for edge in (stated[0] - reach, stated[1] + reach))
    places = [match.span() for match in pattern.finditer(text, first, last)]
    if not places and search_far:
        anywhere = (match.span() for match in pattern.finditer(text))
        places = [place for place in anywhere if not misfits(text, [place])]
    return places[0] if len(places) == 1 else None
