"""Short ways to write documents in tests, and random ones for property tests."""

from hypothesis import strategies as st

from nerkit import Coverage, Document, Entity

DENIED_NAUSEA = {
    "concepts": ["C1", "C2"],
    "concept_name": "Nausea",
    "concept_score": 0.75,
    "attributes": {"negated": True, "historical": False, "grade": "mild"},
}
"""An entity's ``meta`` as a linker and a stage of attributes leave it."""


def annotated(text, *entities, **fields):
    """An entity is a label, each fragment's words, and perhaps a score: ``("ADR", "joint", "pain", 0.9)``."""
    built = []
    for label, *parts in entities:
        score = parts.pop() if isinstance(parts[-1], float) else None
        fragments, position = [], 0
        for words in parts:
            start = text.index(words, position)
            fragments.append((start, position := start + len(words)))
        built.append(Entity(label, tuple(fragments), score))
    return Document(text, built, **fields)


def reviewed(text, confirmed=(), rejected=(), **fields):
    """A document of which only these entities were judged. They are written as for `annotated`."""
    coverage = Coverage(stretches=[], reviewed=annotated(text, *confirmed, *rejected).entities)
    return annotated(text, *confirmed, annotated_only=coverage, **fields)


def described(text, **metas):
    """Each keyword is the word of an ``ADR`` entity, and its value is that entity's ``meta``."""
    spans = {word: (text.index(word), text.index(word) + len(word)) for word in metas}
    return Document(text, [Entity("ADR", [spans[word]], meta=meta) for word, meta in metas.items()])


def entity_lists(length):
    edges = st.lists(st.integers(0, length), min_size=2, max_size=6, unique=True).map(sorted)
    fragments = edges.map(lambda cuts: tuple(zip(cuts[::2], cuts[1::2], strict=False)))
    return st.lists(st.builds(Entity, st.sampled_from("AB"), fragments), max_size=6)


@st.composite
def document_pairs(draw, alphabet="ab ."):
    """Gold and a prediction that shares some of its entities."""
    text = draw(st.text(alphabet, min_size=1, max_size=40))
    shared, gold, predicted = (draw(entity_lists(len(text))) for _ in range(3))
    return Document(text, shared[:3] + gold), Document(text, shared[:3] + predicted)
