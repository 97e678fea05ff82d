"""Putting gold entities, which are in characters, on the words of sentences."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from nerkit.data.document import Coverage, Document, Entity, Span
from nerkit.data.entity_meta import attributes_of
from nerkit.text.invisible import VisibleText
from nerkit.text.sentence import Sentence, TokenEntity, Unannotated


def align(document: Document, sentences: Sequence[Sentence], *, keep_scores: bool = False) -> Counter[str]:
    """Fill in each sentence's entities with their attributes, its rejected ones, and its unannotated words.

    Args:
        document: Has the entities, in characters.
        sentences: All of that document's sentences.
        keep_scores: Take an entity's score as the probability to learn. By default each entity is gold.

    Returns:
        How many entities fit no sentence, by reason.
    """
    starts, ends = {}, {}
    for number, sentence in enumerate(sentences):
        sentence.entities = []
        sentence.attributes = {}
        sentence.rejected = ()
        sentence.unannotated = _unannotated(sentence, document.annotated_only)
        for position, (start, end) in enumerate(sentence.offsets):
            starts[start], ends[end] = (number, position), (number, position + 1)
    visible = VisibleText(document.text)

    def place_of(entity: Entity) -> tuple[int, tuple[Span, ...]] | str:
        """The number of its sentence and its fragments in words, or the reason why it has none."""
        spans = visible.trimmed(list(entity.fragments))
        if not spans or any(start not in starts or end not in ends for start, end in spans):
            return "inside a token"
        if (number := starts[spans[0][0]][0]) != ends[spans[-1][1]][0]:
            return "across sentences"
        return number, _joined([(starts[start][1], ends[end][1]) for start, end in spans])

    for entity in document.rejected:
        # One that fits no sentence can never be predicted, so nothing is lost with it.
        if not isinstance(place := place_of(entity), str):
            number, fragments = place
            sentences[number].rejected = (*sentences[number].rejected, TokenEntity(entity.label, fragments))
    missed: Counter[str] = Counter()
    for entity in document.entities or ():
        if isinstance(place := place_of(entity), str):
            missed[place] += 1
        else:
            number, fragments = place
            score = entity.score if keep_scores and entity.score is not None else 1.0
            in_tokens = TokenEntity(entity.label, fragments, score)
            sentences[number].entities.append(in_tokens)
            if attributes := attributes_of(entity):
                sentences[number].attributes[in_tokens] = attributes
    return missed


def _joined(fragments: Sequence[Span]) -> tuple[Span, ...]:
    """Join the fragments that have no word between them, as when their gap is an invisible character."""
    joined = [fragments[0]]
    for start, end in fragments[1:]:
        if start == joined[-1][1]:
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
    return tuple(joined)


def _unannotated(sentence: Sentence, coverage: Coverage | None) -> tuple[Unannotated, ...]:
    """All that lies outside ``coverage``. A word counts as annotated only if the whole of it is."""
    if coverage is None:
        return ()
    found = []
    if coverage.labels is not None:
        found.append(Unannotated(0, len(sentence), except_labels=tuple(coverage.labels)))
    start = 0
    for is_annotated, words in groupby(sentence.offsets, coverage.includes):
        end = start + len(list(words))
        if not is_annotated:
            found.append(Unannotated(start, end))
        start = end
    return tuple(found)
