from nerkit import Entity
from nerkit.data.entity_meta import attributes_of


def test_0_and_1_are_flags_only_under_a_usual_name():
    given = {"negated": 1, "historical": "0", "grade": 1, "certain": "Yes", "side": ["left"], "note": ""}
    assert attributes_of(Entity("ADR", [(0, 1)], meta={"attributes": given})) == {
        "negated": True,
        "historical": False,
        "grade": "1",
        "certain": True,
        "side": "left",
    }
