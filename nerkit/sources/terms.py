"""A list of terms as a source of candidates. It imports no torch."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from ahocorasick_rs import BytesAhoCorasick, Implementation

from nerkit.atomic import write_json
from nerkit.data.document import Document, Span
from nerkit.data.readers.terms import Term
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.decision.decision import Decision
from nerkit.models.folder import ModelFolder
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.outputs import creating
from nerkit.sources.pausing import pause
from nerkit.text.folding import FoldedText, Folding

_TERMS_FILE = "terms.json"
_NOT_IN_ANY_TEXT = b"\xff"
_ZERO_WIDTH_SPACE = "\u200b"


class TermSource:
    """Finds the terms in a text, each with the score 1, in one pass however many terms there are.

    Args:
        terms: Several may have the same text, with different labels or concept ids.
        folding: Which differences between a term and a text do not count.
        all_matches: Whether to keep a match that overlaps a longer one.
    """

    finds_discontinuous = False
    silence_is_evidence = False

    def __init__(self, terms: Sequence[Term], folding: Folding, all_matches: bool) -> None:
        self.terms = terms
        self.folding = folding
        self._all_matches = all_matches
        self.labels = sorted({term.label for term in terms})
        # The automaton refuses an empty pattern, which a term of invisible characters would be.
        patterns = (folding.fold_term(term.text) or _NOT_IN_ANY_TEXT for term in terms)
        # The library's other automata search faster, which folding hides, and take more memory to build.
        self._automaton = BytesAhoCorasick(patterns, implementation=Implementation.NoncontiguousNFA)

    @classmethod
    def load(cls, folder: ModelFolder) -> "TermSource":
        with folder.reading():
            rows = json.loads((folder.path / _TERMS_FILE).read_text(encoding="utf-8"))
            terms = list(map(Term._make, rows))
            del rows  # Freed before the automaton is built, which is when most memory is needed.
            # A folder that lacks this setting was made to tell a hyphen from a space.
            settings = {"keep_hyphens": True, **folder.source["folding"]}
            return cls(terms, Folding(**settings), folder.source["all_matches"])

    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        for document in documents:
            pause()
            matches = self._matches(document.text)
            spans = matches if self._all_matches else _longest(matches, len(document.text))
            found = [candidate for span in spans for candidate in _candidates(span, matches[span])]
            yield Candidates(found, trace={} if trace else None)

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


def save_terms(
    terms: Sequence[Term],
    folding: Folding,
    all_matches: bool,
    output: Path,
    force: bool = False,
    made_from: str | None = None,
) -> None:
    """Write the model folder of a `TermSource`. It is plain JSON: the automaton is built on loading.

    ``made_from`` is the fingerprint of any annotated documents that the terms were taken from.
    """
    source = {"type": "terms", "folding": asdict(folding), "all_matches": all_matches}
    with creating(output, force, folder=True) as draft:
        draft.mkdir()
        folder = ModelFolder(draft)
        (draft / _TERMS_FILE).write_text(json.dumps(terms), encoding="utf-8")
        if made_from:
            folder.record_training_data([made_from])
        write_json(folder.vocabulary, {"labels": sorted({term.label for term in terms})})
        folder.write_manifest(
            {
                "source": source,
                "plugins": [],
                "selector": {"type": "threshold"},
                **Decision(ThresholdSelector()).to_json(),
            }
        )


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
