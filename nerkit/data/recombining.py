"""New sentences with discontinuous entities, put together from the parts of a corpus's own.

From "joint and muscle pain", "back pain" and "chest pain" comes "back and chest pain". Nothing here knows
a language: the lists' patterns, and the words that fit them, are all found in the training sentences.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from nerkit.data.document import Span
from nerkit.data.sentence import Sentence, TokenEntity

_LONGEST_PHRASE, _LONGEST_JOINER, _LONGEST_HOST, _FUNCTION_WORDS = 8, 3, 48, 20

Words = tuple[str, ...]


class _Family(NamedTuple):
    """The entities of one label that begin (``leads``) or end with the same words, in lower case."""

    label: str
    leads: bool
    shared: Words


class _List(NamedTuple):
    """Entities in a sentence that share one span, and the span that each has of its own."""

    sentence: Sentence
    family: _Family
    shared: Span
    own: list[Span]


class _Member(NamedTuple):
    """A continuous entity, cut into a family's words and its own."""

    sentence: Sentence
    entity: TokenEntity
    shared: Span
    own: Span


class Recombiner:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._lists = [found for sentence in sentences for found in _lists(sentence)]
        self._patterns: dict[bool, list[_List]] = defaultdict(list)
        self._parts: dict[_Family, dict[Words, Sentence]] = defaultdict(dict)
        self._shared: dict[_Family, Sentence] = {}
        self._hosts: dict[_Family, list[_Member]] = defaultdict(list)
        self._listed = {found.family for found in self._lists}
        if self._lists:
            self._collect(sentences)
        self._with_part: dict[tuple[str, Words], list[_Family]] = defaultdict(list)
        for family, parts in self._parts.items():
            for words in parts if len(parts) > 1 else ():
                self._with_part[family.label, words].append(family)
        hosted = [f for f in self._hosts if len(self._parts[f]) > 1 and self._patterns[f.leads]]
        self._hosted = [f for f in hosted for _ in range(round(len(self._parts[f]) ** 0.75))]

    def draw(self, count: int, rng: random.Random) -> list[Sentence]:
        """``count`` sentences, or none if the corpus has no entity in two fragments."""
        return [
            self._grafted(rng) if self._hosted and rng.random() < 0.5 else self._refilled(rng)
            for _ in range(count if self._lists else 0)
        ]

    def _collect(self, sentences: Sequence[Sentence]) -> None:
        common = Counter(word.lower() for sentence in sentences for word in sentence.words)
        whole = {(e.label, _lower(s, e.fragments[0])) for s in sentences for e in s.entities if _solid(e)}
        function_words = {word for word, _ in common.most_common(_FUNCTION_WORDS)}
        function_words -= {words[edge] for _, words in whole if len(words) == 1 for edge in (0, -1)}
        labels = {family.label for family in self._listed}

        def add(sentence: Sentence, family: _Family, shared: Span, own: Span) -> bool:
            words = _lower(sentence, own)
            edges = words[0], words[-1]
            if any(word in function_words or not word[0].isalnum() for word in edges):
                return False
            # "acute [gout]" is left out: in "acute pain and gout" nothing says that the gout is acute.
            if family not in self._listed and (family.label, words) in whole:
                return False
            self._parts[family].setdefault(words, sentence.part(*own))
            self._shared.setdefault(family, sentence.part(*shared))
            return True

        for found in self._lists:
            for own in found.own:
                add(found.sentence, found.family, found.shared, own)
            if _is_plain(found):
                self._patterns[found.family.leads].append(found)
        for sentence in sentences:
            for entity in sentence.entities:
                if entity.label not in labels or not _solid(entity):
                    continue
                alone = sum(e.start < entity.end and entity.start < e.end for e in sentence.entities) == 1
                for cut in range(entity.start + 1, entity.end):
                    first, last = (entity.start, cut), (cut, entity.end)
                    for leads, shared, own in ((True, first, last), (False, last, first)):
                        family = _Family(entity.label, leads, _lower(sentence, shared))
                        if add(sentence, family, shared, own) and alone and len(sentence) <= _LONGEST_HOST:
                            self._hosts[family].append(_Member(sentence, entity, shared, own))

    def _refilled(self, rng: random.Random) -> Sentence:
        """A real list in its own sentence, with other words from its family or from a related one."""
        found = rng.choice(self._lists)
        family, changes = found.family, {}
        related = self._with_part.get((family.label, _lower(found.sentence, rng.choice(found.own))), [])
        if related and rng.random() < 0.7:
            family = rng.choice(related)
            if family.leads == found.family.leads and rng.random() < 0.5:
                changes[found.shared] = self._shared[family]
        changes |= zip(found.own, self._some_parts(family, len(found.own), rng), strict=False)
        edges = {edge for e in found.sentence.entities for fragment in e.fragments for edge in fragment}
        whole = {
            span: part for span, part in changes.items() if edges.isdisjoint(range(span[0] + 1, span[1]))
        }
        return _spliced(found.sentence, whole)

    def _grafted(self, rng: random.Random) -> Sentence:
        """A sentence in which one continuous entity has grown into a list of its family."""
        family = rng.choice(self._hosted)
        host, pattern = rng.choice(self._hosts[family]), rng.choice(self._patterns[family.leads])
        parts = self._some_parts(family, len(pattern.own), rng)
        changes = {span: parts[number % len(parts)] for number, span in enumerate(pattern.own)}
        changes[pattern.shared] = host.sentence.part(*host.shared)
        start, end = _extent(pattern)
        phrase = _spliced(
            pattern.sentence.part(start, end), {(a - start, b - start): p for (a, b), p in changes.items()}
        )
        others = [entity for entity in host.sentence.entities if entity != host.entity]
        bare = Sentence(host.sentence.words, host.sentence.offsets, host.sentence.pos, others)
        grown = _spliced(bare, {host.entity.fragments[0]: phrase})
        grown.entities += [e._replace(label=family.label).shifted(host.entity.start) for e in phrase.entities]
        return grown

    def _some_parts(self, family: _Family, count: int, rng: random.Random) -> list[Sentence]:
        parts = list(self._parts.get(family, {}).values())
        return rng.sample(parts, min(count, len(parts)))


def _solid(entity: TokenEntity) -> bool:
    return len(entity.fragments) == 1 and entity.end - entity.start <= _LONGEST_PHRASE


def _lower(sentence: Sentence, span: Span) -> Words:
    return tuple(word.lower() for word in sentence.words[span[0] : span[1]])


def _lists(sentence: Sentence) -> Iterator[_List]:
    """An entity in two fragments that shares neither gives two lists of one."""
    found: dict[tuple[str, Span], _List] = {}
    for entity in sentence.entities:
        if len(entity.fragments) == 2:
            both = [_sharing(sentence, entity, leads) for leads in (True, False)]
            for each in [each for each in both if len(each.own) > 1] or both:
                if all(left[1] <= right[0] for left, right in pairwise(each.own)):
                    found[entity.label, each.shared] = each
    yield from found.values()


def _sharing(sentence: Sentence, entity: TokenEntity, leads: bool) -> _List:
    shared, own = entity.fragments[0 if leads else 1], []
    for other in sentence.entities:
        if other.label != entity.label:
            continue
        if len(other.fragments) == 2 and other.fragments[0 if leads else 1] == shared:
            own.append(other.fragments[1 if leads else 0])
        elif len(other.fragments) == 1 and leads and other.start == shared[0] and other.end > shared[1]:
            own.append((shared[1], other.end))
        elif len(other.fragments) == 1 and not leads and other.end == shared[1] and other.start < shared[0]:
            own.append((other.start, shared[0]))
    return _List(sentence, _Family(entity.label, leads, _lower(sentence, shared)), shared, sorted(own))


def _extent(found: _List) -> Span:
    """From the list's first word to its last, and the bracket that closes it."""
    start, end = min(found.shared, found.own[0])[0], max(found.shared, found.own[-1])[1]
    words = found.sentence.words
    unclosed = words[start:end].count("(") > words[start:end].count(")")
    return start, end + (unclosed and words[end : end + 1] == [")"])


def _is_plain(found: _List) -> bool:
    """Whether it is a list of several with only joiners between them, which would fit any sentence."""
    gaps = [right[0] - left[1] for left, right in pairwise(sorted([found.shared, *found.own]))]
    start, end = _extent(found)
    inside = sum(entity.start < end and start < entity.end for entity in found.sentence.entities)
    return len(found.own) == inside > 1 and max(gaps) <= _LONGEST_JOINER


def _spliced(sentence: Sentence, changes: Mapping[Span, Sentence]) -> Sentence:
    """With other words in these spans, inside which no fragment may start or end."""
    pieces, at = [], 0
    for start, end in sorted(changes):
        pieces += [(sentence, at, start), (changes[start, end], 0, None)]
        at = end
    pieces.append((sentence, at, None))
    words = [word for source, start, end in pieces for word in source.words[start:end]]
    tags = [tag for source, start, end in pieces for tag in (source.pos or ())[start:end]]

    def moved(edge: int) -> int:
        return edge + sum(len(new) - (end - start) for (start, end), new in changes.items() if end <= edge)

    entities = [
        entity._replace(fragments=tuple((moved(start), moved(end)) for start, end in entity.fragments))
        for entity in sentence.entities
    ]
    return Sentence(words, [(i, i + 1) for i in range(len(words))], tags or None, entities)
