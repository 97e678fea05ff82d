"""Invisible characters change neither what a model reads nor what it finds."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nerkit
from nerkit import Document, Entity
from nerkit.config.building import build
from nerkit.data.readers.terms import Term
from nerkit.sources.terms.matching import TermMatcher
from nerkit.text.alignment import align
from nerkit.text.folding import Folding
from nerkit.text.invisible import VisibleText
from nerkit.text.preprocessor import Preprocessor

KINDS = (
    "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff\xad\u202a\u202c\u2066\u034f\ufe0f\U000e0041\x00\x1b\x7f\x9d"
)
TEXT = "Pain in knees and hips. Then a rash\n\nand more pain"
STORED = Path(__file__).parents[1] / "stored"
_INSERTIONS = st.dictionaries(st.integers(0, len(TEXT)), st.text(KINDS, min_size=1, max_size=2), min_size=1)


def with_insertions(insertions):
    """TEXT with these characters before those offsets, and a function that moves spans to fit."""
    text, places = "", []
    for offset, character in enumerate(TEXT):
        text += insertions.get(offset, "")
        places.append(len(text))
        text += character
    text += insertions.get(len(TEXT), "")
    return text, lambda spans: [(places[start], places[end - 1] + 1) for start, end in spans]


@pytest.mark.parametrize(
    "text",
    [
        "سر\u200cدرد",
        "क्\u200dष അവന്\u200d",
        "👩🏽\u200d⚕\ufe0f ❤\ufe0f\u200d🔥 1\ufe0f\u20e3",
        "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
        "葛\U000e0100城",
    ],
)
def test_what_spells_a_word_or_an_emoji_stays(text):
    assert VisibleText(f"\u200c{text} \u200d").text == f"{text} "


def test_a_script_that_divides_words_invisibly_keeps_its_edges():
    [sentence] = build(Preprocessor, {}).sentences(Document("ไป\u200bมา"))
    assert sentence.offsets == [(0, 1), (1, 2), (3, 4), (4, 5)]


@given(_INSERTIONS, st.sampled_from(["words", "whitespace"]))
def test_the_sentences_are_the_same(insertions, tokenizer):
    preprocessor = build(Preprocessor, {"tokenizer": tokenizer, "context": 2})
    text, moved = with_insertions(insertions)
    expected = [(s.in_context, moved(s.offsets)) for s in preprocessor.sentences(Document(TEXT))]
    assert [(s.in_context, s.offsets) for s in preprocessor.sentences(Document(text))] == expected


@pytest.mark.parametrize("given_tokens", ["refine", "keep"])
def test_a_document_with_its_own_tokens_and_sentences(given_tokens):
    text = "\ufeffdry \u200b co\xadugh\u200e \u2060 Rash"
    tokens = [(0, 4), (5, 6), (7, 14), (15, 16), (17, 21)]
    document = Document(text, tokens=tokens, sentences=[(0, 14), (15, 16), (17, 21)])
    sentences = build(Preprocessor, {"given_tokens": given_tokens}).sentences(document)
    assert [(s.words, s.offsets) for s in sentences] == [
        (["dry", "cough"], [(1, 4), (7, 13)]),
        (["Rash"], [(17, 21)]),
    ]


def test_gold_with_invisible_edges_and_gaps_is_learned():
    text = "a \u200edry \u200b cough\xad. \u200bRash"
    gold = [Entity("A", ((2, 15),)), Entity("B", ((3, 6), (9, 14))), Entity("C", ((17, 22),))]
    document = Document(text, [*gold, Entity("D", ((7, 8),))])
    sentences = build(Preprocessor, {}).sentences(document, keep_entities_whole=True)
    assert align(document, sentences).total() == 1
    assert [[entity[:2] for entity in sentence.entities] for sentence in sentences] == [
        [("A", ((1, 3),)), ("B", ((1, 3),))],
        [("C", ((0, 1),))],
    ]


@pytest.fixture(
    scope="module", params=["v1/run/model", "v1-models/br", "v1-models/tagger", "v1-models/export"]
)
def stored_model(request):
    if request.param.endswith("export"):
        pytest.importorskip("onnxruntime")
    return nerkit.load(STORED / request.param, device="cpu", threshold=0.01)


@settings(max_examples=10)
@given(_INSERTIONS)
def test_a_stored_model_finds_the_same(stored_model, insertions):
    text, moved = with_insertions(insertions)
    expected = [(e.label, moved(e.fragments), e.score) for e in stored_model(TEXT).entities]
    assert expected
    assert [(e.label, list(e.fragments), e.score) for e in stored_model(text).entities] == expected


def test_a_list_of_terms_ignores_control_characters_but_not_a_dash_that_was_decoded_wrongly():
    source = TermMatcher([Term("heart attack", "ADR", None), Term("rash", "ADR", None)], Folding(), False)
    texts = ["heart \x7fattack", "he\x02art attack", "itch\x96rash"]
    found = source.candidates(list(map(Document, texts)), 0, False)
    assert [[c.fragments for c in own.found] for own in found] == [[((0, 13),)], [((0, 13),)], [((5, 9),)]]
