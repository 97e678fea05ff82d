"""What the abbreviations of one document stand for."""

from collections import Counter
from functools import cached_property

import regex

from nerkit.data.document import Document

_WORD = regex.compile(r"[\p{L}\p{N}]+")
_COMPOUND = regex.compile(r"[\p{L}\p{N}]+(?:[-/][\p{L}\p{N}]+)*")
_IN_BRACKETS = regex.compile(r"[(\[]\s?([^()\[\]\n;,]{2,80})(?:[;,][^()\[\]\n]{0,80})?[)\]]")
_IN_LEGEND = regex.compile(r"[.;:,] (\p{L}[\p{L}\p{N}]{1,5})(?:[,:;]| =) ([^.;,:()\n]{4,60})(?=[;.,])")
_CLAUSE_END = regex.compile(r"(?r)[.!?;:]\s|[(\[]|\n\s*\n")
_CAPITALS = regex.compile(r"\b(\p{Lu}{2,6})s?\b(?:[ -](\p{Ll}+))?")
# "Advil" and "Hip" are words with a capital, while "Cb" and "Shh" are short forms.
_ORDINARY = regex.compile(r"\p{Lu}(?:\p{Ll}{3,}|\p{Ll}[aeiouy]|[aeiouy]\p{Ll})(?: \p{L}+)?")
_LONGEST_SHORT_FORM = 10
_LONGEST_LONG_FORM = 160


class Abbreviations:
    """Replaces the short forms in a document's mentions by their long forms.

    A short form is defined in brackets, as in "embryonic stem (ES) cells", by the rule of Schwartz and Hearst
    (2003), or in a legend, as in "Cb, cerebellum;". The first definition holds. A word in capitals that has
    no definition stands for the words of the text that have those initials.
    """

    def __init__(self, document: Document) -> None:
        self._text = text = document.text
        self._long_forms: dict[str, str] = {}
        entity_before = {entity.end: entity.text for entity in reversed(document.entities or ())}
        for brackets in _IN_BRACKETS.finditer(text):
            inside = brackets[1].strip()
            before = text[max(0, brackets.start() - _LONGEST_LONG_FORM) : brackets.start()]
            entity = entity_before.get(brackets.start() - len(before) + len(before.rstrip()), "")
            if clause_end := _CLAUSE_END.search(before):
                before = before[clause_end.end() :]
            if _may_be_short(inside):
                short_form = _singular(inside)
                # The entity settles what the order of the letters does not, as in "myotonic dystrophy (DM)".
                is_scrambled = sorted(_initials(entity)) == sorted(_letters(short_form))
                self._define(short_form, entity if is_scrambled else _long_form(short_form, before))
            elif (words := before.split()) and _may_be_short(words[-1]) and _singular(words[-1]).isupper():
                self._define(_singular(words[-1]), _long_form(_singular(words[-1]), inside))
        for short_form, explanation in _IN_LEGEND.findall(text):
            if _may_be_short(short_form) and _long_form(short_form, explanation) == explanation.strip():
                self._define(short_form, explanation.strip())

    def expand(self, mention: str) -> str:
        """The mention with its short forms written out."""
        if mention in self._long_forms:
            return self._long_forms[mention]

        def written_out(word: regex.Match[str]) -> str:
            long_form = self._long_forms.get(_singular(word[0]))
            if long_form is None:
                return word[0] if _WORD.fullmatch(word[0]) else _WORD.sub(written_out, word[0])
            # A mention that holds the definition itself needs the long form only once.
            return "" if long_form.lower() in mention.lower() else long_form

        expanded = _COMPOUND.sub(written_out, mention) if self._long_forms else mention
        return _CAPITALS.sub(self._guess, mention) if expanded == mention else expanded

    def _define(self, short_form: str, long_form: str | None) -> None:
        if long_form:
            self._long_forms.setdefault(short_form, long_form)

    def _guess(self, capitals: regex.Match[str]) -> str:
        """The commonest words with these initials. Two may fit by chance, so the next word must too."""
        wanted, next_word = capitals[1].lower(), capitals[2] or ""
        if len(wanted) == 2 and not next_word:
            return capitals[0]
        words, initials = self._words_and_initials
        found: Counter[str] = Counter()
        for match in regex.finditer(wanted + next_word[:1], initials, overlapped=True):
            run = words[match.start() : match.end()]
            is_spelled_out = all(len(word) > 3 and not word.isupper() for word in run[: len(wanted)])
            if is_spelled_out and (not next_word or run[-1].rstrip("s") == next_word.rstrip("s")):
                found[" ".join(run).lower()] += 1
        phrase, count = found.most_common(1)[0] if found else ("", 0)
        return phrase if count >= (1 if next_word else 2) else capitals[0]

    @cached_property
    def _words_and_initials(self) -> tuple[list[str], str]:
        words = _WORD.findall(self._text)
        return words, "".join(word.lower()[0] for word in words)


def _may_be_short(text: str) -> bool:
    is_brief = 2 <= len(text) <= _LONGEST_SHORT_FORM and len(text.split()) <= 2
    return is_brief and text[0].isalnum() and any(map(str.isupper, text)) and not _ORDINARY.fullmatch(text)


def _singular(short_form: str) -> str:
    return short_form[:-1] if short_form[-1] == "s" and short_form[-2:-1].isupper() else short_form


def _letters(short_form: str) -> list[str]:
    return [character.lower() for character in short_form if character.isalnum()]


def _initials(text: str) -> list[str]:
    return [word[0].lower() for word in _WORD.findall(text)]


def _long_form(short_form: str, text: str) -> str | None:
    """The last words of ``text``, if they start as the short form does and have all its letters in order."""
    letters = _letters(short_form)
    starts = [word.start() for word in _WORD.finditer(text)]
    most_words = min(len(letters) + 5, 2 * len(letters))
    endings = [text[start:].strip() for start in reversed(starts[-most_words:])]
    # Initials go first, or "acute abdominal aneurysm (AAA)" would lose its first word.
    for ending in endings:
        if _initials(ending) == letters:
            return ending
    for ending in endings:
        unread = iter(ending.lower())
        has_letters = ending[0].lower() == letters[0] and all(letter in unread for letter in letters)
        if has_letters and len(ending) > len(short_form) and short_form not in _WORD.findall(ending):
            return ending
    return None
