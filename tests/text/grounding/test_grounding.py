"""Placing quotes. In the expected values, brackets mark the fragments of each place."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerkit import Entity
from nerkit.text.grounding.choosing import Quote, ground


def quote(*fragments, context="", label="A", claims=""):
    return Quote(label, fragments, context, claims)


def marked(text, place):
    for start, end in reversed(place):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


def places(text, *quotes):
    return [[marked(text, place) for place in grounded.places] for grounded in ground(text, quotes)]


def unmarked(expected):
    return expected.replace("[", "").replace("]", "")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("chest pain", "No [Chest  PAIN] today"),
        ("chest pain", "No [chest\r\npain] today"),
        ("IL2 gene", "the [IL-2 gene] is on"),
        ("NF kappaB", "by [NF-kappa B]."),
        ("Crohn's disease", "has [Crohn’s disease], too"),
        ("St Johns wort", "took [St. John's wort] daily"),
        ('"nausea"', "had [nausea] twice"),
        ("nausea.", "had [nausea], twice"),
        ("interleukin 2 ( IL-2 )", "of [interleukin 2 (IL-2)] in"),
        (">= 18 years", "aged [≥18 years]"),
        ("1 . 5 mg", "at [1.5 mg]"),
        ("5 kg/m2", "over [5 kg/m²]"),
        ("STRASSE", "die [Straße] hier"),
        ("café", "un [cafe\u0301] noir"),
        ("istanbul", "in [İSTANBUL] now"),
        ("headache", "a \u200b[head\u00adache]\u200b now"),
        ("head\u200bache", "a [headache] now"),
        ("-2.5", "a score of [−2.5] or less"),
        ("1000 mg", "took [1,000 mg] daily"),
        ("?", "pregnant[?] no"),
        ("头痛", "患者有[头痛]和发热。"),
        ("头 痛", "患者有[头痛]和发热。"),
        ("ｶﾞﾝ", "彼は[ガン]です"),
        ("ปวดหัว", "ฉัน[ปวดหัว]มาก"),
        ("서울", "[서울]에서 왔다"),
        ("rash", "😀 a [rash] 😀"),
    ],
)
def test_a_quote_is_placed_despite_a_careless_copy(words, expected):
    assert places(unmarked(expected), quote(words)) == [[expected]]


@pytest.mark.parametrize(
    ("fragments", "text"),
    [
        (["skin redness"], "a rash on the skin"),
        (["headach"], "a headache"),
        (["naproxin"], "took naproxen"),
        (["rash"], "a car crash"),
        (["ALT"], "an alternative drug"),
        (["type 1 diabetes"], "type 2 diabetes"),
        (["15 mg"], "took 1.5 mg"),
        (["15 mg"], "took 1-5 mg"),
        (["5 mg"], "took 0.5 mg"),
        (["CD4"], "on CD40 cells"),
        (["> 5"], "is < 5"),
        (["5 mg"], "took .5 mg"),
        (["000 mg"], "took 1,000 mg"),
        (["-5"], "it is 5 today"),
        (["C#"], "vitamin C, not C++"),
        (["CD4- cells"], "the CD4+ cells"),
        (["cafe"], "un cafe\u0301 noir"),
        (["pain chest"], "There is no pain. Chest is clear."),
        (["chest pain"], "the chest\n\npain is gone"),
        (["joint", "swelling"], "a joint and muscle pain"),
        (["pain", "pain"], "one pain"),
        ([""], "a rash"),
        ([], "a rash"),
    ],
)
def test_what_is_not_in_the_text_is_not_placed(fragments, text):
    assert places(text, quote(*fragments), quote(*fragments, context=text)) == [[], []]


@pytest.mark.parametrize(
    ("fragments", "context", "text"),
    [
        (["rash"], "I got rashes on both", "I got rashes on both arms. It was a rash decision."),
        (["back", "pain"], "severe back pain at night", "The pain went and I am back to work."),
        (["U.S."], "born in the U.S. in 1990", "Tell us about it."),
        (["atrial"], "atrial fibrillation", "We ran a trial."),
    ],
)
def test_a_quote_is_not_placed_against_its_own_context(fragments, context, text):
    assert places(text, quote(*fragments, context=context)) == [[]]


def test_fragments_in_two_sentences_need_a_context_that_has_both():
    text = "The joint is stiff. Her swelling is gone."
    assert places(text, quote("joint", "swelling")) == [[]]
    assert places(text, quote("joint", "swelling", context=text)) == [
        ["The [joint] is stiff. Her [swelling] is gone."]
    ]


@pytest.mark.parametrize(
    ("fragments", "expected"),
    [(["hypo", "thyroidism"], "has [hypo]- or hyper[thyroidism] now"), (["18"], "aged [18]years or more")],
)
def test_a_word_is_cut_only_inside_its_context(fragments, expected):
    text = unmarked(expected)
    assert places(text, quote(*fragments), quote(*fragments, context=text)) == [[], [expected]]


@pytest.mark.parametrize(
    "fragments", [["joint", "pain"], ["pain", "joint"], ["joint ... pain"], ["joint…pain"]]
)
def test_a_discontinuous_entity_takes_the_nearest_fragments_with_a_gap(fragments):
    expected = "Joint pain came first. Then [joint] and muscle [pain] came."
    assert places(unmarked(expected), quote(*fragments)) == [[expected]]


def test_nested_entities_and_those_that_share_a_head_are_all_placed():
    text = "pain in neck and back"
    quotes = (
        quote("neck", label="B"),
        quote("pain in", "back"),
        quote("pain in neck"),
        quote("back", label="B"),
    )
    assert places(text, *quotes) == [
        ["pain in [neck] and back"],
        ["[pain in] neck and [back]"],
        ["[pain in neck] and back"],
        ["pain in neck and [back]"],
    ]


TWICE = "There was no rash on Monday morning, and then by late Friday a rash had spread."
FIRST, SECOND = TWICE.replace("rash on", "[rash] on"), TWICE.replace("rash had", "[rash] had")


@pytest.mark.parametrize(
    "context",
    ["Friday a rash had spread", "FRIDAY A  RASH", "on Friday the rash had spread", "late Friday a"],
)
def test_a_context_tells_repeated_mentions_apart_even_if_it_is_copied_badly(context):
    assert places(TWICE, quote("rash", context=context)) == [[SECOND]]


def test_mentions_with_contexts_may_come_in_any_order():
    assert places(TWICE, quote("rash", context="a rash had"), quote("rash", context="no rash")) == [
        [SECOND],
        [FIRST],
    ]
    assert places("头痛好了，又头痛了", quote("头痛", context="又头痛"), quote("头痛")) == [
        ["头痛好了，又[头痛]了"],
        ["[头痛]好了，又头痛了"],
    ]


def test_repeated_quotes_take_the_mentions_in_turn_and_a_spare_one_adds_nothing():
    assert places(TWICE, *[quote("rash")] * 3) == [[FIRST], [SECOND], [SECOND]]


def test_a_quote_that_nothing_ties_to_one_mention_stands_for_all():
    assert places(TWICE, quote("rash", context="an unrelated remark")) == [[FIRST, SECOND]]
    assert places("Aspirin, more aspirin", quote("aspirin")) == [
        ["[Aspirin], more aspirin", "Aspirin, more [aspirin]"]
    ]
    assert places("it was WAS", quote("WAS")) == [["it was [WAS]"]]
    assert places("a trial of atrial pacing", quote("atrial")) == [["a trial of [atrial] pacing"]]


def test_a_denial_is_not_spread_over_mentions():
    assert ground(TWICE, [quote("rash", claims="denied")]) == [([], True)]


def test_a_denial_goes_by_the_order_of_the_list_only_if_that_may_be_the_text_s():
    rashes = [quote("rash", claims="denied"), quote("rash")]
    assert places(TWICE, *rashes, quote("Monday"), quote("Friday"))[:2] == [[FIRST], [SECOND]]
    assert ground(TWICE, [*rashes, quote("Friday"), quote("Monday")])[:2] == [([], True)] * 2


def test_a_quote_keeps_off_an_entity_that_has_its_place_already():
    first, second = (((start, start + 4),) for start in (TWICE.index("rash"), TWICE.rindex("rash")))
    assert ground(TWICE, [quote("rash", claims="mild")], [Entity("A", first)]) == [([second], False)]


def test_a_short_quote_means_the_mention_outside_a_longer_entity():
    text = "chest pain, then pain"
    assert places(text, quote("pain"), quote("chest pain")) == [
        ["chest pain, then [pain]"],
        ["[chest pain], then pain"],
    ]


def test_the_order_of_a_list_of_every_mention_settles_a_repeat():
    text = "a cold room, fever, fever, a cold, cough"
    quotes = quote("fever"), quote("fever"), quote("cold"), quote("cough")
    assert places(text, *quotes)[2] == ["a cold room, fever, fever, a [cold], cough"]


def test_thousands_of_repeats_and_dozens_of_fragments_are_placed():
    text = "pain and " * 3000
    assert [own.places for own in ground(text, [quote("pain")] * 3000)] == [
        [((9 * n, 9 * n + 4),)] for n in range(3000)
    ]
    words = [f"w{number}" for number in range(40)]
    [grounded] = ground(" and ".join(words), [quote(*words)])
    assert [len(place) for place in grounded.places] == [40]


ALPHABET = "abAB12 .-+(ß\n\u200b\u0301头"


@given(
    st.text(ALPHABET, max_size=30),
    st.lists(st.text(ALPHABET, max_size=4), max_size=3),
    st.text(ALPHABET, max_size=8),
)
def test_every_place_is_in_order_and_has_the_quote_s_letters(text, fragments, context):
    def letters(words):
        return sorted(filter(str.isalnum, "".join(words).casefold()))

    [grounded] = ground(text, [quote(*fragments, context=context)])
    for place in grounded.places:
        edges = [edge for span in place for edge in span]
        assert edges == sorted(set(edges)) and edges[-1] <= len(text)
        assert letters(text[start:end] for start, end in place) == letters(fragments)
