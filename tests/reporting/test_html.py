import re
from html.parser import HTMLParser
from itertools import combinations

import pytest
from hypothesis import given, settings

from nerkit import Document
from nerkit.data.writers.opening import write_documents
from nerkit.reporting.html import render_document
from tests.browser import MARKUP
from tests.documents import DENIED_NAUSEA, annotated, described, document_pairs


class Picture(HTMLParser):
    """The text of a picture, and the characters that each mark's solid line lies under."""

    def __init__(self, html):
        super().__init__()
        self.text, self.solid, self.captions, self._cell = "", {}, {}, 0
        self.feed(re.sub(r'<div class="nk-(none|id)">.*?</div>', "", html))

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if attrs["class"] == "nk-cell":
            self._cell = len(self.text)
        elif tag == "i":
            mark = int(attrs["data-mark"])
            if "nk-gap" not in attrs["class"]:
                self.solid.setdefault(mark, set()).update(range(self._cell, len(self.text)))
            if "data-caption" in attrs:
                self.captions.setdefault(mark, []).append(attrs["data-caption"])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(document_pairs(alphabet="ab <&头"))
def test_each_entity_is_underlined_exactly_and_named_once(pair):
    document = pair[0]
    picture = Picture(render_document(document))
    assert picture.text == document.text
    assert picture.solid == {
        index: {at for start, end in entity.fragments for at in range(start, end)}
        for index, entity in enumerate(document.entities)
    }
    assert picture.captions == {index: [entity.label] for index, entity in enumerate(document.entities)}


def test_line_breaks_are_kept_and_controls_are_shown():
    picture = Picture(render_document(annotated("joint\r\npain\x00\ud83d", ("A", "joint\r\npain"))))
    assert [line.rstrip() for line in picture.text.split("\n")] == ["joint", "pain␀\ufffd"]


def test_no_entities_differs_from_no_annotation():
    assert "no entities" in Document("a", [])._repr_html_()
    assert "not annotated" in Document("a")._repr_html_()


def test_a_label_keeps_its_colour_from_document_to_document(tmp_path):
    labels = [f"L{number}" for number in range(8)]
    documents = [annotated("a", (labels[-1], "a")), annotated("a", *((label, "a") for label in labels))]
    write_documents(documents, tmp_path / "out.html")
    found = re.findall(r'nk-bar nk-(\d)[^>]*data-caption="(\w+)"', (tmp_path / "out.html").read_text("utf-8"))
    assert len(found) == 9 and len(set(found)) == len(dict(found)) == 8


def test_markup_is_text_in_a_written_page_and_in_a_notebook(page, tmp_path):
    document = annotated(f"a {MARKUP} b", (MARKUP, "<img", "b"), id=MARKUP)
    write_documents([document], tmp_path / "written.html")
    (tmp_path / "notebook.html").write_text(f'<meta charset="utf-8">{document._repr_html_()}', "utf-8")
    for name in ("written.html", "notebook.html"):
        page.goto((tmp_path / name).as_uri())
        assert page.text_content(".nk-text") == document.text
        assert page.text_content(".nk-id") == MARKUP
        assert page.get_attribute(".nk-caption", "title") == f"{MARKUP}: <img b"
        assert page.locator("img, script").count() == 0


BOXES = """() => [...document.querySelectorAll('.nk-bar')].map(bar => {
    const {left, right, top, bottom} = bar.getBoundingClientRect();
    const caption = bar.dataset.caption && getComputedStyle(bar, '::before');
    const end = caption ? Math.max(right, left + parseFloat(caption.width)) : right;
    const below = caption ? parseFloat(caption.height) : 0;
    return {mark: bar.dataset.mark, left, right: end, top, bottom: bottom + below};
})"""


@pytest.mark.parametrize("width", [360, 1100])
def test_wrapped_at_any_width_nothing_collides_or_overflows(page, width):
    text = (
        "Severe joint, neck and muscle pain, rash, itch, and swelling of the face, lips or tongue, followed."
    )
    entities = [
        ("AdverseReaction", *parts, 0.9) for parts in (("joint", "pain"), ("neck", "pain"), ("rash",))
    ]
    entities += [("AdverseReaction", "swelling of the", part) for part in ("face", "lips", "tongue")]
    entities += [("Severity", "Severe"), ("AdverseReaction", "muscle pain"), ("AdverseReaction", "itch")]
    page.set_viewport_size({"width": width, "height": 800})
    page.set_content(annotated(text, *entities)._repr_html_())
    boxes = page.evaluate(BOXES)
    assert len({box["mark"] for box in boxes}) == len(entities)
    assert max(box["right"] for box in boxes) <= width
    for one, other in combinations(boxes, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        assert one["mark"] == other["mark"] or min(across, down) <= 0


def test_a_short_entity_is_never_wrapped_and_a_long_one_can_be(page):
    long = " ".join(["word"] * 30)
    document = annotated(f"it gave me a bad rash, {long}", ("A", "bad rash"), ("B", long))
    page.set_content(document._repr_html_())
    for width in range(120, 260, 20):
        page.set_viewport_size({"width": width, "height": 800})
        boxes = page.evaluate(BOXES)
        short, wrapped = ({box["top"] for box in boxes if box["mark"] == mark} for mark in "01")
        assert len(short) == 1 < len(wrapped)


def test_a_denied_entity_is_struck_out_and_its_concept_is_under_its_label(page):
    document = described(
        "No nausea but aches", nausea=DENIED_NAUSEA | {"concept_name": MARKUP[:30]}, aches={}
    )
    page.set_content(document._repr_html_())
    decorations = "cells => cells.map(cell => getComputedStyle(cell).textDecorationLine)"
    assert page.locator(".nk-cell").evaluate_all(decorations) == ["line-through", "none"]
    caption = page.get_attribute(".nk-denied .nk-caption", "data-caption")
    assert caption == f"ADR, negated, grade=mild\n{MARKUP[:30]} (C1)" and page.locator("img").count() == 0
