"""Everywhere in a text that one quoted entity could be."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice, pairwise, product

import regex

from nerkit.data.document import Span, joined
from nerkit.data.mentions.counting import is_inside_a_word
from nerkit.text.folding import BLANK_LINE, PLAIN_TYPOGRAPHY
from nerkit.text.grounding.skeleton import Skeleton
from nerkit.text.splitters.rules import RuleSplitter

Fragments = tuple[Span, ...]

_INSIDE_A_NUMBER = regex.compile(
    r"(?<=\d)\.\d|(?<=(?:^|[\d\s(])\.)\d"  # On either side of a decimal point,
    r"|(?<=\d),\d{3}(?!\d)|(?<=\d,)\d{3}(?!\d)"  # or of a comma between thousands.
)
_LETTER_AND_DIGIT = regex.compile(r"(?<=\d)\p{L}|(?<=\p{L})\d")
_NEGATIVE_NUMBER = regex.compile(r"-\d")
_SHORTEST_PIECE_OF_A_WORD = 3
# Around each mention of an entity's first fragment, so many mentions of each other fragment are tried on
# either side. The limit on their combinations keeps an entity with dozens of fragments from taking for ever.
_NEAREST = 2
_MOST_COMBINATIONS = 256
# A context that is not in the text still counts where this share of its runs of three letters is.
_LEAST_LIKENESS = 0.5
_REACH_STEP = 8


class Finder:
    """Finds quotes in one text, which has no invisible characters."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._skeleton = Skeleton(text)
        self._known_matches: dict[str, list[Span]] = {}
        self._known_words: dict[str, list[Span]] = {}
        self._known_trigrams: dict[Span, set[str]] = {}

    def places(self, fragments: Sequence[str], context: str) -> list[Fragments]:
        """Where an entity with these fragments could be, in order. A ``context`` narrows that down.

        The fragments must be whole words of one sentence. Inside a context that the text has word for word,
        they may lie in two sentences, and a word may be cut where that is plausible: see `_cut_plausibly`.
        """
        if not fragments:
            return []
        surroundings = self.mentions(context)
        inside = self._combined([self._matches(fragment) for fragment in fragments], surroundings)
        if inside:
            # If it is a piece of a word there, as "rash" is of "rashes", a "rash" elsewhere is not meant.
            return list(filter(self._cut_plausibly, inside))
        mentions = [self.mentions(fragment) for fragment in fragments]
        if len(mentions) == 1:
            anywhere: list[Fragments] = [(span,) for span in mentions[0]]
        else:
            anywhere = self._combined(mentions, self._sentences)
        if not Skeleton(context).letters:
            return anywhere
        # A context that is like nothing in the text suggests that the entity is made up. Only its very words
        # then count, and not two of them that happen to share a sentence, or "us" for "U.S.".
        return self._nearest_to(context, anywhere) or [
            place
            for place in anywhere
            if len(place) == 1 and _words(self.text[slice(*place[0])]) == _words(" ".join(fragments))
        ]

    def mentions(self, quote: str) -> list[Span]:
        """Where the text has the quote as whole words."""
        if quote not in self._known_words:
            self._known_words[quote] = [span for span in self._matches(quote) if self.fits_words([span])]
        return self._known_words[quote]

    def fits_words(self, spans: Sequence[Span]) -> bool:
        """Whether no edge cuts a word or a number. In a script with no spaces, an edge may be anywhere."""
        return not any(self._cuts(edge) for span in spans for edge in span)

    def _cut_plausibly(self, place: Fragments) -> bool:
        """A word may be cut at a number, as in "18years", or at a gap, as in "hypo- or hyperthyroidism".

        Any other cut is more likely chance, as that of "ALT" in "alternative" is.
        """
        for start, end in place:
            for edge in filter(self._cuts, (start, end)):
                is_at_a_gap = place[0][0] < edge < place[-1][1] and end - start >= _SHORTEST_PIECE_OF_A_WORD
                if not (is_at_a_gap or _LETTER_AND_DIGIT.match(self.text, edge)):
                    return False
        return True

    def _cuts(self, edge: int) -> bool:
        return bool(_INSIDE_A_NUMBER.match(self.text, edge)) or is_inside_a_word(self.text, edge)

    @cached_property
    def _sentences(self) -> list[Span]:
        return RuleSplitter().split(self.text)

    def _matches(self, quote: str) -> list[Span]:
        """Where the text has the quote, even inside a word."""
        if quote not in self._known_matches:
            self._known_matches[quote] = list(self._search(quote.strip()))
        return self._known_matches[quote]

    def _search(self, quote: str) -> Iterator[Span]:
        skeleton = Skeleton(quote)
        if not skeleton.letters:
            # A quote such as "?" is nothing but punctuation.
            yield from (match.span() for match in regex.finditer(regex.escape(quote), self.text) if quote)
            return
        first, last = skeleton.extent
        for start, end in self._skeleton.find(skeleton.letters):
            if not self._runs_on(start, end, quote[first:last]):
                span = self._with_edges(start, end, quote[:first], quote[last:])
                # Before a number, a dash is a minus, which the text must have too.
                if span[0] < start or not _NEGATIVE_NUMBER.match(quote.translate(PLAIN_TYPOGRAPHY)):
                    yield span

    def _runs_on(self, start: int, end: int, quote: str) -> bool:
        """Whether a match joins what the quote does not: "pain chest" is not in "No pain. Chest clear."."""
        covered = self.text[start:end]
        if BLANK_LINE.search(covered) and "\n" not in quote:
            return True
        if without_spacing(covered) == without_spacing(quote):
            return False
        following = bisect_right(self._sentences, start, key=lambda sentence: sentence[0])
        return following < len(self._sentences) and self._sentences[following][0] < end

    def _with_edges(self, start: int, end: int, before: str, after: str) -> Span:
        """Take in as much of the punctuation at the quote's edges as the text has there too."""
        text = self.text
        for mark in reversed(without_spacing(before)):
            position = start - 1 - (text[start - 1 : start] == " ")
            if position >= 0 and without_spacing(text[position]) == mark:
                start = position
        for mark in without_spacing(after):
            position = end + (text[end : end + 1] == " ")
            if without_spacing(text[position : position + 1]) == mark:
                end = position + 1
        return start, end

    def _combined(self, mentions: Sequence[Sequence[Span]], regions: Sequence[Span]) -> list[Fragments]:
        """The ways to take one of the ``mentions`` of each fragment, all from the same region."""
        in_order: set[Fragments] = set()
        in_any_order: set[Fragments] = set()
        for region in regions:
            firsts, *others = [_within(spans, region) for spans in mentions]
            for first in firsts:
                choices = [_nearest(spans, first) for spans in others]
                for rest in islice(product(*choices), _MOST_COMBINATIONS):
                    spans = sorted([first, *rest])
                    if all(left[1] <= right[0] for left, right in pairwise(spans)):
                        found = in_order if spans == [first, *rest] else in_any_order
                        found.add(joined(self.text, spans))
        return sorted(in_order or in_any_order)

    def _nearest_to(self, context: str, places: list[Fragments]) -> list[Fragments]:
        """The places whose surroundings are most like a badly copied context, if any are like it enough."""
        wanted = _trigrams(context)
        if not wanted:
            return places
        # Rounded up, so that the surroundings of a much repeated word are not made again for each quote.
        reach = len(context) + -len(context) % _REACH_STEP
        around = (self._surroundings(max(0, place[0][0] - reach), place[-1][1] + reach) for place in places)
        likeness = [len(wanted & trigrams) / len(wanted) for trigrams in around]
        least = max([_LEAST_LIKENESS, *likeness])
        return [place for place, own in zip(places, likeness, strict=True) if own >= least]

    def _surroundings(self, start: int, end: int) -> set[str]:
        if (start, end) not in self._known_trigrams:
            self._known_trigrams[start, end] = _trigrams(self.text[start:end])
        return self._known_trigrams[start, end]


def without_spacing(text: str) -> str:
    """A text in one case and with no white space, but with its punctuation."""
    return "".join(text.translate(PLAIN_TYPOGRAPHY).casefold().split())


def _within(spans: Sequence[Span], region: Span) -> list[Span]:
    # A context often leaves out the bracket or the sign that the entity begins or ends with.
    start, end = region[0] - 1, region[1] + 1
    starting_inside = spans[bisect_left(spans, (start,)) : bisect_left(spans, (region[1],))]
    return [span for span in starting_inside if span[1] <= end]


def _nearest(spans: Sequence[Span], anchor: Span) -> list[Span]:
    """A few of the spans after ``anchor``, and then a few of those before it, the nearest first."""
    first_after, first_not_before = bisect_left(spans, (anchor[1],)), bisect_left(spans, (anchor[0],))
    before = spans[max(0, first_not_before - _NEAREST) : first_not_before]
    return [*spans[first_after : first_after + _NEAREST], *reversed(before)]


def _words(text: str) -> list[str]:
    return regex.findall(r"\w+", text.casefold())


def _trigrams(text: str) -> set[str]:
    letters = Skeleton(text).letters
    return {letters[start : start + 3] for start in range(len(letters) - 2)}
