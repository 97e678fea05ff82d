import random

from hypothesis import given
from hypothesis import strategies as st

from nerkit.data.recombining import Recombiner
from nerkit.data.sentence import Sentence, TokenEntity


def sentence(text, *entities, label="ADR"):
    words = text.split()
    found = [TokenEntity(label, fragments) for fragments in entities]
    return Sentence(words, [(i, i + 1) for i in range(len(words))], [word.upper() for word in words], found)


def phrases(made):
    return {
        " ~ ".join(" ".join(made.words[start:end]) for start, end in entity.fragments)
        for entity in made.entities
    }


def drawn(*sentences):
    # The commonest words are taken for function words, which cannot start or end a part.
    filler = sentence(" ".join(f"word{number}" for number in range(30)))
    made = Recombiner([*sentences, *[filler] * 9]).draw(200, random.Random(0))
    return {" ".join(each.words): phrases(each) for each in made}


def test_a_list_is_filled_from_the_entities_that_end_the_same():
    made = drawn(
        sentence("had joint and muscle pain", ((1, 2), (4, 5)), ((3, 5),)),
        sentence("lower back pain today", ((0, 3),)),
        sentence("chest pain", ((0, 2),)),
    )
    assert made["had lower back and chest pain"] == {"lower back ~ pain", "chest pain"}
    assert made["chest and joint pain today"] == {"chest ~ pain", "joint pain"}


def test_a_pattern_is_lent_to_a_family_that_was_never_listed():
    made = drawn(
        sentence("Erhöhung von ALT oder AST", ((0, 3),), ((0, 2), (4, 5))),
        sentence("mit Schmerz im Knie", ((1, 4),)),
        sentence("Schmerz im Bauch", ((0, 3),)),
    )
    assert made["mit Schmerz im Bauch oder Knie"] == {"Schmerz im Bauch", "Schmerz im ~ Knie"}


def test_a_part_that_is_an_entity_on_its_own_is_not_listed_under_a_new_head():
    made = drawn(
        sentence("raised ALT or AST", ((0, 2),), ((0, 1), (3, 4))),
        *(sentence(f"acute {word}", ((0, 2),)) for word in ("gout", "phase", "onset")),
        sentence("gout", ((0, 1),)),
    )
    assert "acute phase or onset" in made
    assert not any("acute ~ gout" in found for found in made.values())


def test_nothing_is_made_of_a_corpus_without_discontinuous_entities():
    assert not drawn(sentence("back pain", ((0, 2),)), sentence("chest pain", ((0, 2),)))


@st.composite
def sentences(draw):
    words = draw(st.lists(st.sampled_from("ab(),"), min_size=3, max_size=9))
    edges = st.lists(st.integers(0, len(words)), min_size=2, max_size=6, unique=True).map(sorted)
    entities = {tuple(zip(cuts[::2], cuts[1::2], strict=False)) for cuts in draw(st.lists(edges, max_size=4))}
    return sentence(" ".join(words), *sorted(entities), label=draw(st.sampled_from("AB")))


@given(st.lists(sentences(), max_size=6))
def test_whatever_is_made_is_well_formed_and_the_corpus_is_unchanged(corpus):
    before = repr(corpus)
    for made in Recombiner(corpus).draw(20, random.Random(0)):
        assert made.pos == [word.upper() for word in made.words]
        assert any(len(entity.fragments) > 1 for entity in made.entities)
        for entity in made.entities:
            edges = [edge for fragment in entity.fragments for edge in fragment]
            assert edges == sorted(set(edges)) and edges[0] >= 0 and edges[-1] <= len(made)
    assert repr(corpus) == before
