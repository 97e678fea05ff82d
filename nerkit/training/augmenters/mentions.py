from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from overrides import override

from nerkit.config import Fraction
from nerkit.data.document import Span
from nerkit.text.sentence import Sentence
from nerkit.training.augmenters.base import Augmenter


@Augmenter.register("mention_replacement")
class MentionReplacement(Augmenter):
    """Puts another training mention with the same labels in the place of a mention.

    A mention is left alone if another entity starts or ends inside it, or if it shares a word with a
    discontinuous entity. An entity that holds a replaced mention grows or shrinks with it. Attributes that
    the replacement may have changed are not learned from that copy of the sentence.

    Args:
        rate: The share of the other mentions that are replaced.
    """

    def __init__(self, sentences: Sequence[Sentence], rate: Fraction = 0.2) -> None:
        self.rate = rate
        # Each distinct mention counts once, so that rare ones are drawn as often as common ones.
        distinct: dict[frozenset[str], dict[tuple[str, ...], list[str] | None]] = defaultdict(dict)
        for sentence in sentences:
            for (start, end), labels in _replaceable_mentions(sentence).items():
                tags = sentence.pos and sentence.pos[start:end]
                distinct[labels].setdefault(tuple(sentence.words[start:end]), tags)
        self._mentions = {labels: list(mentions.items()) for labels, mentions in distinct.items()}
        self._labels_with_attributes = {
            entity.label
            for sentence in sentences
            for entity, attributes in sentence.attributes.items()
            if any(attributes.values())
        }

    @override
    def augment(self, sentence: Sentence, rng: Random) -> Sentence:
        # From the right, so that a replacement moves no mention that is still to come.
        for (start, end), labels in sorted(_replaceable_mentions(sentence).items(), reverse=True):
            if labels in self._mentions and rng.random() < self.rate:
                words, tags = rng.choice(self._mentions[labels])
                sentence = self._without_doubtful(sentence, (start, end), labels)
                sentence = sentence.replace_words(start, end, words, tags)
        return sentence

    def _without_doubtful(self, sentence: Sentence, mention: Span, labels: frozenset[str]) -> Sentence:
        """A copy without the attributes and rejections that may depend on this mention's words."""
        start, end = mention
        sentence = replace(
            sentence, rejected=[e for e in sentence.rejected if e.end <= start or end <= e.start]
        )
        # A mention that never has attributes itself may be the cue for others', as "mild" is for a severity.
        if labels.isdisjoint(self._labels_with_attributes):
            return replace(sentence, attributes={})
        apart = {e: own for e, own in sentence.attributes.items() if e.end <= start or end <= e.start}
        return replace(sentence, attributes=apart)


def _replaceable_mentions(sentence: Sentence) -> dict[Span, frozenset[str]]:
    """The places of the gold mentions that can be replaced whole, each with its labels."""
    edges = {edge for entity in sentence.entities for fragment in entity.fragments for edge in fragment}
    shared_words: set[int] = set()
    labels: dict[Span, set[str]] = defaultdict(set)
    for entity in sentence.entities:
        if len(entity.fragments) > 1:
            shared_words.update(word for fragment in entity.fragments for word in range(*fragment))
        elif entity.score == 1:
            labels[entity.fragments[0]].add(entity.label)
    return {
        (start, end): frozenset(own)
        for (start, end), own in labels.items()
        if edges.isdisjoint(range(start + 1, end)) and shared_words.isdisjoint(range(start, end))
    }
