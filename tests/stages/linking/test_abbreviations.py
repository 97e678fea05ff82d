import pytest

from nerkit import Document, Entity
from nerkit.stages.linking.abbreviations import Abbreviations


@pytest.mark.parametrize(
    ("text", "mention", "expanded"),
    [
        ("We grew embryonic stem (ES) cells.", "ES cells", "embryonic stem cells"),
        ("We grew embryonic stem (ES) cells.", "embryonic stem (ES) cells", "embryonic stem () cells"),
        ("In primordial germ cells (PGCs), it rose.", "PGC", "primordial germ cells"),
        ("In a primordial germ cell (PGC; see below)", "PGCs", "primordial germ cell"),
        ("An acute abdominal aneurysm (AAA) burst.", "AAA", "acute abdominal aneurysm"),
        ("He has CKD (chronic kidney disease).", "CKD", "chronic kidney disease"),
        ("She has ataxia-telangiectasia (A-T).", "A-T", "ataxia-telangiectasia"),
        ("She has ataxia-telangiectasia (A-T).", "mild A-T", "mild ataxia-telangiectasia"),
        ("Sections of brain. Cb, cerebellum; Hp, hippocampus.", "Hp", "hippocampus"),
        ("We used embryonic stem cells. The ES cells grew.", "ES cells", "embryonic stem cells"),
        ("Heart failure (HF), and later hay fever (HF).", "HF", "Heart failure"),
        # None of these defines anything.
        ("The rash (Figure 2) spread.", "Figure 2", "Figure 2"),
        ("It hurt in the evening (MRI).", "MRI", "MRI"),
        ("Many symptoms came. Most subjects had MS.", "MS", "MS"),
        ("It was heavy. Feet (HF) swelled.", "HF", "HF"),
        ("I took a very mild painkiller (Advil).", "Advil", "Advil"),
        ("It ended. Pain, particularly in the legs, and cramps.", "Pain", "Pain"),
        ("Heart failure (HF) was seen.", "HFE and hf", "HFE and hf"),
    ],
)
def test_short_forms_are_written_out(text, mention, expanded):
    assert Abbreviations(Document(text, [])).expand(mention) == expanded


def test_an_entity_before_the_brackets_may_have_the_initials_in_another_order():
    text = "Myotonic dystrophy (DM) is inherited."
    assert Abbreviations(Document(text, [Entity("Disease", [(0, 18)])])).expand("DM") == "Myotonic dystrophy"
    assert Abbreviations(Document(text, [])).expand("DM") != "Myotonic dystrophy"
