from hypothesis import given, settings

from nerkit import Document, Entity
from nerkit.data.structure import Layout, nested_entities, overlap_classes, overlapping_fragments
from tests.documents import annotated, document_pairs


def characters(entity):
    return {position for start, end in entity.fragments for position in range(start, end)}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(document_pairs())
def test_nesting_is_containment_of_characters(pair):
    entities = pair[0].entities
    expected = {
        one
        for one in entities
        for other in entities
        if one != other and (characters(one) <= characters(other) or characters(other) <= characters(one))
    }
    assert nested_entities(entities) == expected


def test_sharing_a_fragment_or_lying_in_a_gap_is_not_nesting():
    document = annotated("joint and muscle pain", ("A", "joint", "pain"), ("A", "muscle pain"), ("B", "and"))
    assert nested_entities(document.entities) == set()


def test_overlap_classes():
    def classes(*others):
        document = annotated("one, two, three, four", ("A", "one", "two", "four"), *others)
        return next(c for e, c in overlap_classes(document.entities).items() if e.label == "A")

    assert classes(("B", "three")) == "no"
    assert classes(("B", "one", "three")) == "left"
    assert classes(("B", "three, four")) == "right"
    assert classes(("B", "one"), ("B", "four")) == "multiple"
    assert classes(("B", "two")) == "multiple"


def test_only_fragments_that_overlap_are_compared():
    entities = [Entity("A", ((i, i + 1),)) for i in range(2000)]
    assert len(list(overlapping_fragments([*entities, Entity("B", ((0, 2000),))]))) == 2000


def test_the_default_layout():
    document = annotated("It helped. Then joint and muscle pain began.", ("A", "joint", "pain"), ("B", "elp"))
    layout, (inside_a_word, gapped) = Layout(document), document.entities
    assert (layout.length(inside_a_word), layout.length(gapped)) == (1, 2)
    assert (layout.sentence_of(inside_a_word), layout.sentence_of(gapped)) == (0, 1)
    assert (layout.sentence_length(0), layout.sentence_length(1)) == (3, 7)


def test_a_documents_own_tokens_and_sentences_come_first():
    entity = Entity("A", ((4, 9),))
    layout = Layout(Document("a b c d e", [entity], tokens=[(0, 3), (4, 9)], sentences=[(0, 3), (4, 9)]))
    assert (layout.length(entity), layout.sentence_of(entity), layout.sentence_length(1)) == (1, 1, 1)
