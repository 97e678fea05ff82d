"""Running a selector, which counts in words, over candidates, which are in characters."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from operator import attrgetter

from nerkit.data.document import Span
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.modules.selectors.base import Selector
from nerkit.text.invisible import INVISIBLE, VisibleText
from nerkit.text.sentence import TokenEntity
from nerkit.text.tokenizers.words import WordTokenizer


def select(selector: Selector, text: str, candidates: Candidates) -> list[Candidate]:
    """The candidates of one document that the selector lets stay, with the scores that it leaves them."""
    if type(selector).resolve is Selector.resolve:
        return candidates.found
    kept, shown = (
        ([], candidates.found) if selector.reads_lone_candidates else _lone_and_other(candidates.found)
    )
    if not shown:
        return kept
    sentences = candidates.words or [_words_around(text, candidates.found)]
    sentence_starts = [words[0][0] for words in sentences]
    by_sentence = defaultdict(list)
    for candidate in shown:
        start = candidate.fragments[0][0]
        by_sentence[bisect_right(sentence_starts, start) - 1].append(candidate)
    for number, own in by_sentence.items():
        kept += _resolve(selector, sentences[number], own)
    return kept


def _lone_and_other(candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
    """The candidates that no other reaches into, from their first character to their last, and the rest."""
    lone: list[Candidate] = []
    others: list[Candidate] = []
    reach = 0  # Where the candidates so far end.
    is_last_lone = False
    for candidate in sorted(candidates, key=attrgetter("fragments")):
        fragments = candidate.fragments
        if is_last_lone and fragments[0][0] < reach:
            others.append(lone.pop())
        is_last_lone = fragments[0][0] >= reach
        (lone if is_last_lone else others).append(candidate)
        reach = max(reach, fragments[-1][1])
    return lone, others


def _resolve(selector: Selector, words: Sequence[Span], candidates: Sequence[Candidate]) -> list[Candidate]:
    """Select among the candidates of one sentence."""
    in_tokens = []
    for label, fragments, score, _ in candidates:
        # A span's place among the words is the number of those that start before it.
        spans = tuple((bisect_left(words, (start,)), bisect_left(words, (end,))) for start, end in fragments)
        in_tokens.append(TokenEntity(label, spans, score))
    in_tokens.sort(key=lambda entity: (-entity.score, entity))

    meta_of = {(candidate.label, candidate.fragments): candidate.meta for candidate in candidates}
    kept = []
    for label, spans, score in selector.resolve(in_tokens):
        fragments = tuple((words[start][0], words[end - 1][1]) for start, end in spans)
        kept.append(Candidate(label, fragments, score, meta_of.get((label, fragments))))
    return kept


def _words_around(text: str, candidates: Sequence[Candidate]) -> list[Span]:
    """The default tokenizer's words, divided further wherever a candidate starts or ends."""
    fragments = [fragment for candidate in candidates for fragment in candidate.fragments]
    starts = {start for start, _ in fragments}
    ends = {end for _, end in fragments}
    visible = VisibleText(text)
    words = visible.to_original(WordTokenizer().tokenize(visible.text))
    edges = sorted({edge for word in words for edge in word} | starts | ends)
    return [
        (start, end)
        for start, end in pairwise(edges)
        if INVISIBLE.sub("", text[start:end]).strip() or start in starts or end in ends
    ]
