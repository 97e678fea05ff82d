"""Finding the terms of a list in a text."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from ahocorasick_rs import BytesAhoCorasick, Implementation
from overrides import override

from nerkit.data.document import Document, Span
from nerkit.data.readers.terms import Term
from nerkit.decision.candidates import Candidate
from nerkit.sources.base import Source
from nerkit.text.folding import FoldedText, Folding

_NOT_IN_ANY_TEXT = b"\xff"
_ZERO_WIDTH_SPACE = "\u200b"


class TermMatcher(Source):
    """Finds the terms in a text, each with the score 1, in one pass however many terms there are.

    Args:
        terms: Several may have the same text, with different labels or concept ids.
        folding: Which differences between a term and a text do not count.
        all_matches: Whether to keep a match that overlaps a longer one.
    """

    silence_is_evidence = False
    _checks_candidates = False  # Matching is so fast that the check would slow it down.

    def __init__(self, terms: Sequence[Term], folding: Folding, all_matches: bool) -> None:
        self.terms = terms
        self.folding = folding
        self.all_matches = all_matches
        self.labels = sorted({term.label for term in terms})

    @cached_property
    def _automaton(self) -> BytesAhoCorasick:
        """Built on first use, so that a list which is only saved needs no memory for it."""
        # The automaton refuses an empty pattern, which a term of invisible characters would be.
        patterns = (self.folding.fold_term(term.text) or _NOT_IN_ANY_TEXT for term in self.terms)
        # The library's other automata search faster, which folding hides, and take more memory to build.
        return BytesAhoCorasick(patterns, implementation=Implementation.NoncontiguousNFA)

    @override
    def find(self, document: Document) -> Iterable[Candidate]:
        matches = self._matches(document.text)
        spans = matches if self.all_matches else _longest(matches, len(document.text))
        return [candidate for span in spans for candidate in _candidates(span, matches[span])]

    def _matches(self, text: str) -> dict[Span, list[Term]]:
        """The spans that match, each with its terms in the order of the list."""
        folded = self.folding.fold_text(text)
        found = set(self._occurrences(text, folded))
        if _ZERO_WIDTH_SPACE in text:
            # It may be all that lies between a term's words. A match still starts and ends with a whole word.
            spaced = text.replace(_ZERO_WIDTH_SPACE, " ")
            starts, ends = set(folded.starts.values()), set(folded.ends.values())
            with_spaces = self._occurrences(spaced, self.folding.fold_text(spaced))
            found.update(
                (term, start, end) for term, start, end in with_spaces if start in starts and end in ends
            )
        matches = defaultdict(list)
        for number, start, end in sorted(found):
            matches[start, end].append(self.terms[number])
        return matches

    def _occurrences(self, text: str, folded: FoldedText) -> Iterator[tuple[int, int, int]]:
        """The number of each term that matches, and the start and end of the match in ``text``."""
        # Not the automaton's own longest match, which might end inside a word and hide one that does not.
        found = self._automaton.find_matches_as_indexes(folded.content, overlapping=True)
        for number, first_byte, end_byte in found:
            if first_byte in folded.starts and end_byte in folded.ends:
                start, end = folded.starts[first_byte], folded.ends[end_byte]
                if self.folding.accepts(self.terms[number].text, text[start:end]):
                    yield number, start, end


def _longest(spans: Iterable[Span], text_length: int) -> Iterator[Span]:
    """Of spans that overlap, the longest; and of those that are as long, the first."""
    is_taken = bytearray(text_length)
    for start, end in sorted(spans, key=lambda span: (span[0] - span[1], span)):
        if not any(is_taken[start:end]):
            is_taken[start:end] = b"\1" * (end - start)
            yield start, end


def _candidates(span: Span, terms: Sequence[Term]) -> Iterator[Candidate]:
    """One candidate for each label that the ``terms`` of a span have."""
    for label in dict.fromkeys(term.label for term in terms):
        ids = list(dict.fromkeys(t.concept_id for t in terms if t.label == label and t.concept_id))
        yield Candidate(label, (span,), 1.0, {"concepts": ids} if ids else None)
