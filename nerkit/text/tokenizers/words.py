import re
from collections.abc import Sequence

import regex
from overrides import override

from nerkit.data.document import Span
from nerkit.text.tokenizers.ascii import tokenize_ascii
from nerkit.text.tokenizers.base import Tokenizer, Tokens

# The code points are kana's length and voicing signs, which Unicode assigns to no script.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u30fc\uff70\uff9e\uff9f]"
_LETTER = rf"[\p{{L}}--{_UNSPACED}]"
_DIGIT = rf"[\p{{N}}--{_UNSPACED}]"
# Marks, the soft hyphen and the joiners belong to the character before them.
_ATTACHED = r"[\p{M}\u00ad\u200c\u200d]"
_FLAG = r"\p{Regional_Indicator}{2}"
# Not \X, which can take in a space. str.isspace counts 1c to 1f as white space and \s does not.
_CHARACTER = (
    r"[^\s\x1c-\x1f]"
    r"(?:\u200d\p{Extended_Pictographic}|[\p{M}\p{Emoji_Modifier}\u200c\u200d\uff9e\uff9f\U000e0020-\U000e007f])*+"
)

# A syllable is one character, or in decomposed text a run of leading, vowel and trailing letters.
_HANGUL_SYLLABLE = (
    r"(?:\p{HST=L}*+(?:[\p{HST=LV}\p{HST=V}]\p{HST=V}*+|\p{HST=LVT})\p{HST=T}*+|\p{HST=L}++"
    rf"|[\p{{Hangul}}&&\p{{L}}]){_ATTACHED}*+"
)
# The conjunctions and prepositions of one letter that are written as part of the next word. Hebrew's article
# is one too. Arabic's has two letters, and is left on the word, since annotators count it in the name.
_ARABIC_PREFIXES = "\u0648\u0641\u0628\u0643\u0644"  # wa, fa, bi, ka, li
_HEBREW_PREFIXES = "\u05d5\u05e9\u05d1\u05db\u05dc\u05de\u05d4"  # ve, she, be, ke, le, mi, ha
_PREFIX = rf"[{_ARABIC_PREFIXES}{_HEBREW_PREFIXES}]{_ATTACHED}*+"

# What the default patterns come to in ASCII. It runs several times as fast as they do.
_ASCII_TOKEN = re.compile(r"[A-Za-z0-9]+|\S")


@Tokenizer.register("words")
class WordTokenizer(Tokenizer):
    """A run of letters and digits is a token, and so is every other character.

    ``IL-2`` and ``2.5`` are three tokens each, so the spaces around punctuation make no difference, and a
    pre-tokenized corpus gives the same tokens as its raw text. An emoji is one token. Chinese, Japanese,
    Thai, Lao, Khmer and Burmese get a token for each character, with its marks.

    Args:
        split_case: Also split where a capital follows a small letter, as in ``antiTNF``.
        split_digits: Also split between letters and digits, as in ``20mg``.
        split_hangul: Also make each Korean syllable a token, so that an entity can end before a particle.
        split_prefixes: Also split off the letters that can be prefixes at the start of an Arabic or Hebrew
            word, so that an entity can start after them. It goes by the letter, and so splits some stems too.
    """

    def __init__(
        self,
        split_case: bool = False,
        split_digits: bool = False,
        split_hangul: bool = False,
        split_prefixes: bool = False,
    ) -> None:
        letter = rf"[{_LETTER}--\p{{Hangul}}]" if split_hangul else _LETTER
        # The first of these that matches makes the token.
        patterns = []
        if split_hangul:
            patterns.append(_HANGUL_SYLLABLE)
        if split_prefixes:
            two_more_letters = rf"(?=[\p{{Arabic}}\p{{Hebrew}}\u0640&&\p{{L}}]{_ATTACHED}*+{letter})"
            patterns.append(_PREFIX + two_more_letters)
        if split_digits:
            patterns += [_run(letter, split_case), _run(_DIGIT, False)]
        else:
            patterns.append(_run(f"[{letter}{_DIGIT}]", split_case))
        self._token = regex.compile("|".join([*patterns, _FLAG, _CHARACTER]), regex.VERSION1)
        self._ascii_token = self._token if split_case or split_digits else _ASCII_TOKEN

    @override
    def tokenize(self, text: str) -> list[Span]:
        token = self._ascii_token if text.isascii() else self._token
        return [match.span() for match in token.finditer(text)]

    @override
    def tokenize_all(self, texts: Sequence[str]) -> list[Tokens]:
        if self._ascii_token is not _ASCII_TOKEN or type(self).tokenize is not WordTokenizer.tokenize:
            return super().tokenize_all(texts)
        in_ascii = iter(tokenize_ascii([text for text in texts if text.isascii()]))
        others = iter(super().tokenize_all([text for text in texts if not text.isascii()]))
        return [next(in_ascii if text.isascii() else others) for text in texts]


def _run(characters: str, split_case: bool) -> str:
    """A pattern for a run of ``characters`` with their marks."""
    if split_case:
        return rf"{characters}(?:(?!(?=\p{{Lu}})(?<=\p{{Ll}}\p{{M}}*))[{characters}{_ATTACHED}])*+"
    return f"{characters}[{characters}{_ATTACHED}]*+"
