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
    if len(candidates) < 2:
        return list(candidates), []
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
        if fragments[-1][1] > reach:
            reach = fragments[-1][1]
    return lone, others


def _resolve(selector: Selector, words: Sequence[Span], candidates: Sequence[Candidate]) -> list[Candidate]:
    """Select among the candidates of one sentence."""
    given: dict[TokenEntity, Candidate] = {}
    for candidate in candidates:
        # A span's place among the words is the number of those that start before it.
        spans = [
            (bisect_left(words, (start,)), bisect_left(words, (end,))) for start, end in candidate.fragments
        ]
        given[TokenEntity(candidate.label, tuple(spans), candidate.score)] = candidate
    kept = list(selector.resolve(sorted(given, key=lambda entity: (-entity.score, entity))))
    if all(entity in given for entity in kept):
        return [given[entity] for entity in kept]

    # The selector has changed some, as by lowering their scores.
    meta_of = {(candidate.label, candidate.fragments): candidate.meta for candidate in candidates}
    changed = []
    for label, in_words, score in kept:
        fragments = tuple((words[start][0], words[end - 1][1]) for start, end in in_words)
        changed.append(Candidate(label, fragments, score, meta_of.get((label, fragments))))
    return changed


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
