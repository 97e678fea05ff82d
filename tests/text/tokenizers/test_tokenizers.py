import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nerkit.config.building import build
from nerkit.text.tokenizers.base import Tokenizer

AWKWARD = "aB1 -.\n\x1c\x85\xa0\u0301\u0600\u200b\u200d\ud83d頭ーหั👩🏽🇫서\u1109\u1165\u11afㅋوبم\u064eלם"
TEXTS = st.lists(st.sampled_from(AWKWARD) | st.characters(), max_size=30).map("".join)
CONFIGS = [{}, {"split_case": True}, {"split_digits": True}, {"split_case": True, "split_digits": True}]
CONFIGS += [{"split_hangul": True, "split_prefixes": True}]


def words(text, **config):
    return [text[start:end] for start, end in build(Tokenizer, config).tokenize(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        ("IL-2 (2.5%)", "IL - 2 ( 2 . 5 % )"),
        ("anti-TNFalpha 20mg", "anti - TNFalpha 20mg"),
        ("don't a_b...", "don ' t a _ b . . ."),
        ("cafe\u0301 naïve सिरदर्द 두통이", "cafe\u0301 naïve सिरदर्द 두통이"),
        ("服用aspirin后头痛。", "服 用 aspirin 后 头 痛 。"),
        ("アレルギーab", "ア レ ル ギ ー ab"),
        ("ปวดหัว", "ป ว ด หั ว"),
        ("ok👩🏽\u200d⚕️🇫🇷🇩🇪😷", "ok 👩🏽\u200d⚕️ 🇫🇷 🇩🇪 😷"),
        ("took\u200baspirin\ud83dnow", "took \u200b aspirin \ud83d now"),
        ("ibu\xadprofen 5\xa0mg", "ibu\xadprofen 5 mg"),
    ],
)
def test_default_tokens(text, expected):
    assert words(text) == expected.split()


def test_optional_splits():
    text = "antiTNF cafe\u0301Au 20mgDaily"
    assert words(text, split_case=True) == ["anti", "TNF", "cafe\u0301", "Au", "20mg", "Daily"]
    assert words(text, split_digits=True) == ["antiTNF", "cafe\u0301Au", "20", "mgDaily"]
    assert words("20mgDaily", split_case=True, split_digits=True) == ["20", "mg", "Daily"]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_korean_syllables(form):
    found = words(unicodedata.normalize(form, "부산역에서 LG는 3개ㅋㅋ"), split_hangul=True)
    assert (
        " ".join(unicodedata.normalize("NFC", token) for token in found) == "부 산 역 에 서 LG 는 3 개 ㅋ ㅋ"
    )


@pytest.mark.parametrize(
    ("prefixes", "name"),
    [
        ("وب", "القاهرة"),
        ("ل", "مصر"),
        ("و", "لبنان"),
        (["بِ"], "دِمَشْقَ"),
        ("וב", "חיפה"),
        ("", "في"),
        ("", "word"),
    ],
)
def test_a_name_has_the_same_tokens_after_its_prefixes(prefixes, name):
    text = "".join(prefixes) + name
    assert words(text, split_prefixes=True) == [*prefixes, *words(name, split_prefixes=True)]
    assert words(text) == [text]


def test_whitespace_keeps_punctuation_attached():
    assert words(" IL-2,\tp53 \n", type="whitespace") == ["IL-2,", "p53"]


@pytest.mark.parametrize("config", [*CONFIGS, {"type": "whitespace"}], ids=str)
@settings(derandomize=True, deadline=None, max_examples=60)
@given(text=TEXTS)
def test_tokens_are_the_text_without_its_spaces_and_survive_joining(config, text):
    tokens = words(text, **config)
    assert all(tokens)
    assert "".join(tokens) == "".join(text.split())
    assert words(" ".join(tokens), **config) == tokens


@pytest.mark.parametrize("config", CONFIGS, ids=str)
def test_ascii_has_the_same_tokens_beside_other_text(config):
    characters = [chr(number) for number in range(128)]
    text = " ".join(first + second for first in characters for second in characters)
    assert [*words(text, **config), "é"] == words(f"{text} é", **config)


@pytest.mark.parametrize("config", [*CONFIGS, "whitespace"])
@given(texts=st.lists(st.text(st.characters(max_codepoint=127), max_size=12) | TEXTS, max_size=5))
@settings(max_examples=60)
def test_many_texts_at_once_give_the_tokens_of_each(config, texts):
    tokenizer = build(Tokenizer, config)
    one_by_one = [tokenizer.tokenize(text) for text in texts]
    expected = [([text[a:b] for a, b in spans], spans) for text, spans in zip(texts, one_by_one, strict=True)]
    assert tokenizer.tokenize_all(texts) == expected


def test_every_ascii_character_is_read_alike_in_many_texts_at_once():
    tokenizer = build(Tokenizer, "words")
    texts = [f"{chr(code)}a{chr(code) * 2}1{chr(code)}" for code in range(128)]
    assert [tokens.spans for tokens in tokenizer.tokenize_all(texts)] == list(map(tokenizer.tokenize, texts))


def test_a_subclass_with_its_own_rule_is_asked_for_many_texts_too():
    class FirstOnly(Tokenizer.by_name("words")):
        def tokenize(self, text):
            return super().tokenize(text)[:1]

    assert [tokens.words for tokens in FirstOnly().tokenize_all(["IL-2 gene", "no rash"])] == [["IL"], ["no"]]
