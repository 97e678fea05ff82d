"""Making training data from a list of terms and text that nobody has annotated.

The matches are positives. If all else were negative, a model would learn to miss what the list misses. If all
else were unknown, it would learn that everything is an entity. So the words that the list gives reason to
doubt are unknown, and the rest of the text supplies the negatives.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

import regex

from nerkit.data.document import Coverage, Document, Span
from nerkit.data.unanswered import stretches_outside
from nerkit.decision.decision import Decision
from nerkit.modules.selectors.threshold import ThresholdSelector
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import counted
from nerkit.sources.terms.matching import TermMatcher
from nerkit.text.invisible import VisibleText
from nerkit.text.tokenizers.words import WordTokenizer

_WORDS = WordTokenizer()
# A word is typical of terms if its share of the list's words is this many times its share of the text's.
_TYPICAL_RATIO = 2
# A word of two or more capitals, or capitals and digits, that opens a bracket.
_ABBREVIATION = regex.compile(r" ?\( ?(\p{Lu}[\p{Lu}\d]+)\b")


def annotate_with_terms(source: TermMatcher, documents: Iterable[Document]) -> list[Document]:
    """Partly annotated copies of ``documents``, whose entities are the matches that are not in doubt."""
    predictor = Predictor(source, Decision(ThresholdSelector()))
    matched = list(counted(predictor.pipe(documents), "Matching"))
    typical = _typical_words(source, matched)
    abbreviations = {word for document in matched for word in _abbreviations(document, typical)}
    doubtful = typical | abbreviations
    return [_without_doubtful(document, doubtful, source.labels) for document in counted(matched, "Marking")]


def _words(text: str) -> Iterator[tuple[Span, str]]:
    """Each word's span and text. Punctuation is no word."""
    visible = VisibleText(text)
    tokens = _WORDS.tokenize(visible.text)
    for span, (start, end) in zip(visible.to_original(tokens), tokens, strict=True):
        if visible.text[start].isalnum():
            yield span, visible.text[start:end]


def _typical_words(source: TermMatcher, documents: Sequence[Document]) -> set[str]:
    """The words of the text, as it spells them, that are typical of terms: "syndrome", but not "of"."""
    fold = source.folding.fold_term
    spellings = Counter(word for document in documents for _, word in _words(document.text))
    in_text: Counter[bytes] = Counter()
    for word, count in spellings.items():
        in_text[fold(word)] += count
    in_list = Counter(fold(word) for text in {term.text for term in source.terms} for _, word in _words(text))
    text_size, list_size = in_text.total(), max(1, in_list.total())
    return {
        word
        for word in spellings
        if in_list[fold(word)] / list_size >= _TYPICAL_RATIO * in_text[fold(word)] / text_size
    }


def _abbreviations(document: Document, typical: Collection[str]) -> Iterator[str]:
    """The abbreviations that are introduced after a match or a typical word, as in "Wilson disease (WD)"."""
    ends = {entity.end for entity in document.entities or ()}
    ends.update(end for (_, end), word in _words(document.text) if word in typical)
    for end in ends:
        if found := _ABBREVIATION.match(document.text, end):
            yield found[1]


def _without_doubtful(document: Document, doubtful: Collection[str], labels: Sequence[str]) -> Document:
    """Make unknown each doubtful word outside the matches, and each match that is beside such a word.

    That match is most often a part of a longer entity, as "breast cancer" is of "hereditary breast cancer".
    """
    text, matches = document.text, document.entities or []
    is_matched = bytearray(len(text))
    for match in matches:
        is_matched[match.start : match.end] = b"\1" * (match.end - match.start)
    unknown = [span for span, word in _words(text) if word in doubtful and not any(is_matched[slice(*span)])]

    # Where a match would start or end if it touched an unknown word, or had one space between them.
    visible = VisibleText(text)
    unknown_words = visible.to_visible(unknown)
    starts_after = {end + (visible.text[end : end + 1] == " ") for _, end in unknown_words}
    ends_before = {start - (visible.text[start - 1 : start] == " ") for start, _ in unknown_words}
    entities = []
    for match in matches:
        [(start, end)] = visible.to_visible([(match.start, match.end)])
        if start in starts_after or end in ends_before:
            unknown.append((match.start, match.end))
        else:
            entities.append(replace(match, score=None))
    stretches = stretches_outside(text, unknown) if unknown else None
    return replace(document, entities=entities, annotated_only=Coverage(labels, stretches))
