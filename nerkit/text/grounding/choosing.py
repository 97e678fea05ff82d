"""Giving each quote its place, where the text has the same words more than once."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence, Set
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from nerkit.data.document import Entity, Span, covered_text
from nerkit.text.grounding.places import Finder, Fragments, without_spacing
from nerkit.text.invisible import VisibleText
from nerkit.text.tokenizers.words import WordTokenizer

CONTEXT_WORDS = 3
"""The words on either side of an entity that its context is expected to have."""

# A list counts as being in the text's order if this share of its neighbouring quotes is.
_IN_ORDER = 0.9
_FEWEST_TO_SHOW_ORDER = 3
_ELLIPSIS = re.compile(r"\.{3}|…")


class Quote(NamedTuple):
    """An entity that is given by its words.

    Attributes:
        label: Two quotes with the same label are two mentions, so they do not share a place.
        fragments: The words of each fragment.
        context: A longer quote that holds the entity, and so tells which mention is meant.
        claims: What it says that need not hold of other mentions, such as that it is denied, written in any
            one way. Empty if it says no such thing.
    """

    label: str
    fragments: tuple[str, ...]
    context: str = ""
    claims: str = ""


class Grounded(NamedTuple):
    """Where a quote belongs.

    Attributes:
        places: Usually one, and none if the quote is not in the text. There are several if nothing ties it
            to one of its mentions. It then stands for them all, as a name in a list of names does.
        is_ambiguous: It has no place, since nothing tells which of its mentions some ``claims`` are about.
    """

    places: list[Fragments]
    is_ambiguous: bool = False


def ground(text: str, quotes: Sequence[Quote], given: Sequence[Entity] = ()) -> list[Grounded]:
    """Place each quote in the text, whatever became of its case, spacing and punctuation, in any order.

    The ``given`` entities have their places already, which a quote takes only if it has no other.
    """
    visible = VisibleText(text)
    shown = [
        quote._replace(
            fragments=tuple(
                piece for fragment in quote.fragments for piece in _pieces(fragment, visible.text)
            ),
            context=VisibleText(quote.context).text,
        )
        for quote in quotes
    ]
    taken = {(entity.label, tuple(visible.to_visible(list(entity.fragments)))) for entity in given}
    choice = _Choice(Finder(visible.text), shown, taken)
    grounded = []
    for number, (quote, places) in enumerate(zip(quotes, choice.made(), strict=True)):
        if (len(places) > 1 and quote.claims) or number in choice.mixed_up:
            grounded.append(Grounded([], is_ambiguous=True))
        else:
            grounded.append(Grounded([tuple(visible.to_original(list(place))) for place in places]))
    return grounded


def _pieces(fragment: str, text: str) -> list[str]:
    """People write a gap as an ellipsis, so "joint ... pain" is two fragments unless the text has that."""
    fragment = VisibleText(fragment).text
    is_split = _ELLIPSIS.search(fragment) and fragment.strip() not in text
    return [piece for piece in (_ELLIPSIS.split(fragment) if is_split else [fragment]) if piece.strip()]


class _Choice:
    """The places that are still open to each quote. Each kind of evidence in turn leaves fewer.

    Attributes:
        mixed_up: The quotes that have some mentions between them, with nothing to say whose claims go where.
    """

    def __init__(self, finder: Finder, quotes: Sequence[Quote], given: Set[tuple[str, Fragments]]) -> None:
        self.mixed_up: set[int] = set()
        self._given = given
        self._finder = finder
        self._quotes = quotes
        wordings = {(quote.fragments, quote.context) for quote in quotes}
        found = {wording: tuple(finder.places(*wording)) for wording in wordings}
        self._options = [found[quote.fragments, quote.context] for quote in quotes]
        # Only a quote with a single place shows how the list is ordered.
        starts = [places[0][0][0] for places in self._options if len(places) == 1]
        in_order = sum(earlier <= later for earlier, later in pairwise(starts))
        self._is_out_of_order = in_order < _IN_ORDER * (len(starts) - 1)

    def made(self) -> list[Sequence[Fragments]]:
        """The places of each quote, when all the evidence is used, from the strongest to the weakest."""
        self._settle()
        for narrow in (
            self._whole_words,
            self._with_gaps,
            self._central,
            self._tightest,
            self._spelled_alike,
        ):
            self._prefer(narrow)
        self._prefer(self._outside_longer_entities())
        self._follow_the_order()
        return list(self._options)

    def _rivals(self) -> Iterator[list[int]]:
        """The quotes that are still in doubt, in groups that have the same label and the same places."""
        groups = defaultdict(list)
        for number, (quote, places) in enumerate(zip(self._quotes, self._options, strict=True)):
            if len(places) > 1:
                groups[quote.label, places].append(number)
        return iter(groups.values())

    def _settle(self) -> None:
        """Rule out the places that are taken, and share out those that have enough quotes for them all."""
        has_changed = True
        while has_changed:
            has_changed = False
            pairs = zip(self._quotes, self._options, strict=True)
            taken = self._given | {(quote.label, places[0]) for quote, places in pairs if len(places) == 1}
            for rivals in self._rivals():
                label, places = self._quotes[rivals[0]].label, self._options[rivals[0]]
                free = tuple(place for place in places if (label, place) not in taken) or places
                if len(rivals) >= len(free):
                    self._share_out(rivals, free)
                    has_changed = True
                elif len(free) < len(places):
                    for number in rivals:
                        self._options[number] = free
                    has_changed = True

    def _share_out(self, rivals: Sequence[int], places: Sequence[Fragments]) -> None:
        """The quotes take the places in the order of their contexts, or else in that of the list."""
        for rank, number in enumerate(sorted(rivals, key=self._start_of_context)):
            self._options[number] = (places[min(rank, len(places) - 1)],)
        have_own_contexts = len(set(map(self._start_of_context, rivals))) == len(rivals)
        do_claims_differ = len({self._quotes[number].claims for number in rivals}) > 1
        if len(places) > 1 and do_claims_differ and self._is_out_of_order and not have_own_contexts:
            self.mixed_up.update(rivals)

    def _start_of_context(self, number: int) -> Span:
        return next(iter(self._finder.mentions(self._quotes[number].context)), (0, 0))

    def _prefer(self, narrow: Callable[[Quote, Sequence[Fragments]], Sequence[Fragments]]) -> None:
        """Keep only the places that ``narrow`` leaves, wherever there are enough of those for the quotes."""
        for rivals in self._rivals():
            places = self._options[rivals[0]]
            by_wording = defaultdict(list)
            for number in rivals:
                by_wording[self._quotes[number].fragments, self._quotes[number].context].append(number)
            for same in by_wording.values():
                preferred = tuple(narrow(self._quotes[same[0]], places))
                for number in same if len(preferred) >= len(same) else ():
                    self._options[number] = preferred
        self._settle()

    def _whole_words(self, quote: Quote, places: Sequence[Fragments]) -> list[Fragments]:
        return list(filter(self._finder.fits_words, places))

    def _with_gaps(self, quote: Quote, places: Sequence[Fragments]) -> list[Fragments]:
        """The quotes "joint" and "pain" mean "joint and muscle pain" sooner than "joint pain"."""
        return [place for place in places if len(place) == len(quote.fragments)]

    def _central(self, quote: Quote, places: Sequence[Fragments]) -> list[Fragments]:
        """A context is meant to have only a few words on either side of its entity."""
        contexts = self._finder.mentions(quote.context)

        def is_central(start: int, end: int) -> bool:
            latest = bisect_right(contexts, (start + 1, 0)) - 1
            if latest < 0 or contexts[latest][1] < end:
                return False
            margins = [(contexts[latest][0], start), (end, contexts[latest][1])]
            words = [WordTokenizer().tokenize(self._finder.text[slice(*margin)]) for margin in margins]
            return max(map(len, words)) <= CONTEXT_WORDS

        return [place for place in places if is_central(place[0][0], place[-1][1])]

    def _tightest(self, quote: Quote, places: Sequence[Fragments]) -> list[Fragments]:
        """A discontinuous place gives way to another that lies within it."""
        kept, nearest_end = [], len(self._finder.text) + 1
        # From the last start to the first, a place holds another exactly if one so far has ended no later.
        for place in sorted(places, key=lambda own: (-own[0][0], own[-1][1])):
            if place[-1][1] < nearest_end:
                kept.append(place)
                nearest_end = place[-1][1]
        return sorted(kept)

    def _spelled_alike(self, quote: Quote, places: Sequence[Fragments]) -> list[Fragments]:
        """The places that have the quote's own punctuation, spacing and capitals, as far as any has.

        So "atrial" does not spread to "a trial", nor "WAS" to "was". A quote with no capitals still names a
        mention that begins a sentence.
        """
        words = " ".join(quote.fragments)
        covered = {place: covered_text(self._finder.text, place) for place in places}
        spellings: list[Callable[[str], object]] = [without_spacing, lambda own: own.casefold().split()]
        if not words.islower():
            spellings.append(lambda own: "".join(own.split()))
        alike = list(places)
        for spelling in spellings:
            alike = [place for place in alike if spelling(covered[place]) == spelling(words)] or alike
        return alike

    def _outside_longer_entities(self) -> Callable[[Quote, Sequence[Fragments]], list[Fragments]]:
        """A list with "pain" and "chest pain" means a "pain" that stands alone, if the text has one."""
        all_places = chain(*set(self._options), (place for _, place in self._given))
        spans = sorted({span for place in all_places for span in place})
        furthest_ends = list(accumulate((end for _, end in spans), max))

        def is_nested(start: int, end: int) -> bool:
            starting_before = bisect_right(spans, (start, start))
            starting_here = bisect_right(spans, (start + 1, start))
            in_an_earlier = starting_before > 0 and furthest_ends[starting_before - 1] >= end
            return in_an_earlier or furthest_ends[starting_here - 1] > end

        return lambda _, places: [place for place in places if not all(is_nested(*span) for span in place)]

    def _follow_the_order(self) -> None:
        """In a list of every mention in the text's order, a quote lies between its neighbours in the list."""
        settled = [number for number, places in enumerate(self._options) if len(places) == 1]
        starts = [self._options[number][0][0][0] for number in settled]
        # A list that repeats nothing may be one of names, each given at its first mention.
        has_repeats = len({(quote.label, quote.fragments) for quote in self._quotes}) < len(self._quotes)
        if not has_repeats or len(starts) < _FEWEST_TO_SHOW_ORDER or self._is_out_of_order:
            return
        bounds = [0, *starts, len(self._finder.text)]
        for number, places in enumerate(self._options):
            if len(places) > 1:
                previous = bisect_right(settled, number)
                between = tuple(
                    own for own in places if bounds[previous] <= own[0][0] <= bounds[previous + 1]
                )
                self._options[number] = between or places
        self._settle()
