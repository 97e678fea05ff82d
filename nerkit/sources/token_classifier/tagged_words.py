"""From the tags that a token classifier gives to word pieces, to entities in characters."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import regex

from nerkit.data.document import Span
from nerkit.data.mentions.tags import Tag, TagScheme, tagged_spans
from nerkit.decision.candidates import Candidate
from nerkit.text.folding import BLANK_LINE
from nerkit.text.tokenizers.words import WordTokenizer

_WORDS = WordTokenizer()
# What a reader sees as one character: a letter with its accents, a flag, an emoji with its modifiers.
_CHARACTER = regex.compile(r"(?!\s)\X")


class Word(NamedTuple):
    """A word's characters, and the number of the piece whose tag stands for it."""

    start: int
    end: int
    first_piece: int


class TaggedWord(NamedTuple):
    word: Word
    tag: Tag
    probability: float


def parse_tags(names: Sequence[str]) -> list[Tag]:
    """What each of a model's tags says. One that has no role, among tags that have, is a bare label."""
    scheme = TagScheme.of(names)
    return [scheme.parse(name) or Tag(name) for name in names]


def labels_of(tags: Iterable[Tag]) -> list[str]:
    return sorted({tag.label for tag in tags if tag.label is not None})


def group_pieces(text: str, offsets: Sequence[Span], word_ids: Sequence[int | None]) -> list[Word]:
    """Group a text's pieces into words.

    A word starts where the model's tokenizer says, and also where nerkit's does. SentencePiece divides only
    at spaces, and would make one word of "Paris," or of a whole Chinese sentence. A word holds whole
    characters, though a tokenizer may drop a decomposed accent or make a word of it.

    Args:
        text: The text.
        offsets: The characters of each piece. A piece may be white space, or a part of one character.
        word_ids: The number of each piece's word, according to the model's tokenizer.
    """
    word_starts = {start for start, _ in _WORDS.tokenize(text)}
    character_ends = _character_ends(text)
    words: list[Word] = []
    # In training, a piece that only marks the start of a word is the one that gets the word's tag.
    marker = None
    for piece, (start, end) in enumerate(offsets):
        covered = text[start:end]
        if not covered.strip():
            marker = piece
            continue
        start = end - len(covered.lstrip())
        # One piece for unknown characters can cover a blank line, and what follows it.
        end = start + len(BLANK_LINE.split(covered.lstrip(), maxsplit=1)[0].rstrip())
        end = character_ends.get(end, end)
        same_word = piece > 0 and word_ids[piece] == word_ids[piece - 1]
        after_accent = start - 1 in character_ends
        goes_on = (same_word or after_accent) and marker is None and start not in word_starts
        if words and (start < words[-1].end or goes_on):
            words[-1] = words[-1]._replace(end=max(end, words[-1].end))
        else:
            words.append(Word(start, end, marker if marker is not None and same_word else piece))
        marker = None
    return words


def _character_ends(text: str) -> dict[int, int]:
    """For each offset that lies inside a character of several code points, where that character ends."""
    if text.isascii():
        return {}
    long_characters = (match for match in _CHARACTER.finditer(text) if len(match[0].rstrip()) > 1)
    return {
        inside: match.end() for match in long_characters for inside in range(match.start() + 1, match.end())
    }


def read_entities(text: str, tagged: Iterable[TaggedWord]) -> Iterator[Candidate]:
    """Join words into entities. An entity's score is the mean of the probabilities of its words' tags."""
    for stretch in _stretches(text, tagged):
        for label, start, end in tagged_spans([word.tag for word in stretch]):
            fragment = stretch[start].word.start, stretch[end - 1].word.end
            yield Candidate(label, (fragment,), fmean(word.probability for word in stretch[start:end]))


def _stretches(text: str, tagged: Iterable[TaggedWord]) -> list[list[TaggedWord]]:
    """The runs of words that one entity may span.

    A blank line ends a run, since most tokenizers hide it from the model. So does white space before a word
    that is tagged as a later piece, since it is no piece of the word before.
    """
    stretches: list[list[TaggedWord]] = [[]]
    previous_end = 0
    for current in tagged:
        gap = text[previous_end : current.word.start]
        if gap and (current.tag.later_piece or BLANK_LINE.search(gap)):
            stretches.append([])
        stretches[-1].append(current)
        previous_end = current.word.end
    return stretches
