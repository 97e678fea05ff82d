"""A text as the rules see it: folded words, and the sentences, lists and sections that they make."""

import functools
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from nerkit.data.document import Document, Span
from nerkit.text.folding import BLANK_LINE, Folding
from nerkit.text.splitters import lexicon
from nerkit.text.splitters.line_breaks import line_boundaries
from nerkit.text.splitters.punctuation import ends_with_stop, is_abbreviation
from nerkit.text.tokenizers.words import WordTokenizer

BREAK = "<end>"
"""The word that stands before and after each sentence. No word of a text is like it."""

_TOKENIZER = WordTokenizer()
_FOLDING = Folding(case="fold", keep_hyphens=True)
_BULLET = re.compile(r"\s*(?:[-*•◦▪‣●■·–]|(?P<number>\(?(?:\d{1,2}|[a-z])[.)]\s))")
_BEFORE_A_LINE = re.compile(r"(?<!\S)(\S++)[ \t\r]*+\n(?=[ \t]*+(\w\w))")
_NEXT_WORD = re.compile(r"\s*(\w*)")
_LONGEST_LABEL = 6  # In words, as "History of present illness:" has five.
_LONGEST_STRETCH = 40  # In words. It keeps the time linear, however deeply brackets and entities are nested.


def words_of(phrase: str) -> list[str]:
    """The words of a cue, folded as those of a text are."""
    return [word for start, end in _TOKENIZER.tokenize(phrase) if (word := _fold(phrase[start:end]))]


@functools.lru_cache(maxsize=1 << 14)
def _fold(token: str) -> str:
    """Without case or typography. An apostrophe becomes nothing, so "don't" and "don t" are alike."""
    return _FOLDING.fold_term(token).decode(errors="replace").replace("'", "")


def _unwrapped_lines(text: str) -> Iterator[int]:
    """The starts of the lines that do not go on from the one above."""
    yield from line_boundaries(text, "auto")
    # In doubt the splitter joins lines. A capital is enough here, unless the line above is cut off.
    for match in _BEFORE_A_LINE.finditer(text):
        last_word, first_letters = match.groups()
        is_cut_off = last_word in lexicon.DANGLING or last_word.endswith(",")
        if last_word.endswith(":") or (first_letters.istitle() and not is_cut_off):
            yield match.end()


class _Sentence(NamedTuple):
    start: int  # The position of its first word.
    starts_line: bool
    starts_paragraph: bool
    has_bullet: bool


class Passage:
    """A document's words. A position is an index of ``words``, and a stretch is a range of positions.

    Attributes:
        words: The folded words and punctuation, with `BREAK` in place of each sentence's end.
        labels: For each word, the label of an entity that it belongs to.
        fragments: For each word, the shortest fragment of an entity that has it, or else an empty stretch.
        brackets: For each word, the stretch in the innermost brackets around it, or else an empty one.
        lists: From the position of a colon that ends a line to the starts of the items below it.
    """

    def __init__(self, document: Document) -> None:
        self.words = [BREAK]
        self._starts, self._ends = [0], [0]
        self._sentences: list[_Sentence] = []
        self._read(document)
        self._sentence_starts = [sentence.start for sentence in self._sentences]
        self.lists = self._lists()

        self.labels: list[str | None] = [None] * len(self.words)
        self.fragments = [range(0)] * len(self.words)
        entities = document.entities or ()
        labelled = [(self.stretch_of(span), entity.label) for entity in entities for span in entity.fragments]
        for stretch, label in sorted(labelled, key=lambda pair: len(pair[0]), reverse=True):
            if len(stretch) <= _LONGEST_STRETCH:
                self.labels[stretch.start : stretch.stop] = [label] * len(stretch)
                self.fragments[stretch.start : stretch.stop] = [stretch] * len(stretch)
        self.brackets = [range(0)] * len(self.words)
        for stretch in reversed(list(self._bracketed())):
            self.brackets[stretch.start : stretch.stop] = [stretch] * len(stretch)

    def stretch_of(self, span: Span) -> range:
        """The words that these characters touch."""
        return range(bisect_right(self._ends, span[0]), bisect_left(self._starts, span[1]))

    def is_punctuation(self, position: int) -> bool:
        return not self.words[position][0].isalnum()

    def section_from(self, start: int, limit: int) -> Iterator[int]:
        """The starts of a section's sentences, up to the next paragraph or label, such as "Allergies:"."""
        if start < len(self.words) and self.words[start - 1] == BREAK:
            first = self._sentences[bisect_left(self._sentence_starts, start)]
            if first.starts_paragraph and self._has_label(first):
                return  # The section is empty.
        yield start
        for number in range(bisect_right(self._sentence_starts, start), len(self._sentences)):
            sentence = self._sentences[number]
            ends_section = sentence.starts_paragraph or self._has_label(sentence)
            if sentence.start >= limit or (ends_section and not sentence.has_bullet):
                return
            yield sentence.start

    def _read(self, document: Document) -> None:
        text = document.text
        given_starts = (start for start, _ in document.sentences or ())
        # In reverse, so that the next one is the last.
        breaks = sorted({*_unwrapped_lines(text), *given_starts}, reverse=True)
        has_bullet, bullet_end = False, 0
        for start, end in _TOKENIZER.tokenize(text):
            while breaks and breaks[-1] <= start:
                self._end_sentence()
                bullet = _BULLET.match(text, breaks.pop())
                has_bullet = bullet is not None
                # The full stop of an item's number ends no sentence.
                bullet_end = bullet.end() if bullet and bullet["number"] else 0
            word = _fold(text[start:end])
            if not word or start < bullet_end:
                continue
            if word.isalnum():
                self._add(word, start, end, text, has_bullet)
            elif word in ".,:" and text[start - 1 : start].isdigit() and text[end : end + 1].isdigit():
                continue  # It is part of a number or a time.
            elif not self._ends_sentence(word, start, text):
                self._add(word, start, end, text, has_bullet)
            else:
                if word == "?":  # Cues need it, to tell the answer in "Fever? No."
                    self._add(word, start, end, text, has_bullet)
                self._end_sentence()
                has_bullet = False
        self._end_sentence()

    def _add(self, word: str, start: int, end: int, text: str, has_bullet: bool) -> None:
        if self.words[-1] == BREAK:
            gap = text[self._ends[-1] : start]
            starts_line = len(f"{gap}.".splitlines()) > 1
            starts_paragraph = BLANK_LINE.search(gap) is not None
            self._sentences.append(_Sentence(len(self.words), starts_line, starts_paragraph, has_bullet))
        self.words.append(word)
        self._starts.append(start)
        self._ends.append(end)

    def _end_sentence(self) -> None:
        if self.words[-1] != BREAK:
            self.words.append(BREAK)
            self._starts.append(self._ends[-1])
            self._ends.append(self._ends[-1])

    def _ends_sentence(self, mark: str, start: int, text: str) -> bool:
        """The splitters leave doubtful places whole, but here that would deny what the next sentence says."""
        if mark == "?":
            # A note may put it before what is in doubt, as in "?pneumonia".
            return text[start - 1 : start].strip() != "" or not text[start + 1 : start + 2].isalpha()
        if mark != ".":
            return mark in ";؛" or ends_with_stop(mark)
        previous = self.words[-1]
        if previous == "no" or not is_abbreviation(previous) or text.startswith("..", start):
            return True
        if len(previous) > 1 and text[start - 2 : start].isupper():
            return True  # In a note, "MR." and "CA." are findings, and no title or "circa".
        if previous in lexicon.LEADING:
            return False
        following = _NEXT_WORD.match(text, start + 1)
        return following is not None and following[1][:2].istitle() and following[1][1:2].islower()

    def _has_label(self, sentence: _Sentence) -> bool:
        for word in self.words[sentence.start : sentence.start + _LONGEST_LABEL + 1]:
            if word in (":", BREAK):
                return word == ":"
        return False

    def _lists(self) -> dict[int, list[int]]:
        """A list's items either all have bullets, or are the lines up to a blank one. A label ends both."""
        lists: dict[int, list[int]] = {}
        first: _Sentence | None = None
        items: list[int] = []
        for sentence in self._sentences:
            if self.words[sentence.start - 2] == ":" and sentence.starts_line:
                first, items = sentence, []
                lists[sentence.start - 2] = items
            if first is None or not sentence.starts_line:
                continue
            is_apart = sentence.starts_paragraph and not sentence.has_bullet and sentence is not first
            if is_apart or sentence.has_bullet != first.has_bullet or self._has_label(sentence):
                first = None
            else:
                items.append(sentence.start)
        return lists

    def _bracketed(self) -> Iterator[range]:
        """What follows each opening bracket, up to and with its closing one. Inner ones come first."""
        opened: list[int] = []
        for position, word in enumerate(self.words):
            if word in "([":
                opened.append(position)
            elif word in ")]" and opened and position - (start := opened.pop()) <= _LONGEST_STRETCH:
                yield range(start + 1, position + 1)
