"""Offsets that do not fit their text are repaired where the evidence settles it, and otherwise refused."""

import pytest

from nerkit.data import DataError
from tests.samples import json_lines, read, write


@pytest.fixture
def entities(tmp_path):
    def read_spans(text, *spans, **options):
        listed = [dict(zip(("start", "end", "text"), span, strict=False), label="X") for span in spans]
        path = write(tmp_path, {"a.jsonl": json_lines({"text": text, "entities": listed})})
        (document,), problems = read(path, **options)
        return [entity.text for entity in document.entities], {problem.kind for problem in problems}

    return read_spans


@pytest.mark.parametrize(
    ("text", "counted_in"),
    [
        ("🎉🎉 Hilda went to Bergen today", lambda text: len(text.encode("utf-16-le")) // 2),
        ("Été à Åre: Hilda went to Bergen today", lambda text: len(text.encode())),
        ("Dear all,\r\n\r\nHilda went\r\nto Bergen today", lambda text: len(text.replace("\r", ""))),
        ("Dear all,\n\nHilda went\nto Bergen today", lambda text: len(text.replace("\n", "\r\n"))),
        ("🎉🎉🎉\r\nHilda went to Bergen", lambda text: len(text.replace("\r", "").encode("utf-16-le")) // 2),
    ],
    ids=["UTF-16", "UTF-8", "CRLF as one", "LF as two", "UTF-16 and CRLF"],
)
def test_without_quotes_the_words_show_what_offsets_count(entities, text, counted_in):
    starts = {word: counted_in(text[: text.index(word)]) for word in ("Hilda", "Bergen")}
    spans = [(start, start + len(word)) for word, start in starts.items()]
    assert entities(text, *spans) == (["Hilda", "Bergen"], {"offsets repaired"})


@pytest.mark.parametrize(
    ("text", "word"),
    [
        ("🎉 #VisitBergen now", "Bergen"),
        ("🎉🎉去。北京，上海玩", "京，上"),
        ("🎉🎉🎉 우리 서울에", "서울"),
        ("é\nHildas", "Hilda"),
    ],
)
def test_right_offsets_inside_a_word_are_left_alone(entities, text, word):
    assert entities(text, (text.index(word), text.index(word) + len(word))) == ([word], set())


def test_where_no_count_fits_the_words_the_option_decides(entities):
    text, spans = "🎉🎉 Hildas trip to Bergens port", [(5, 10), (20, 26)]
    with pytest.raises(DataError, match=r"'Hilda' if .* --option offsets=utf16\. .* offsets=code_points"):
        entities(text, *spans)
    assert entities(text, *spans, offsets="utf16") == (["Hilda", "Bergen"], set())


TEXT = "Hilda saw (Bergen), then left Oslo for Oslo fjord by the old road and the new road."
RIGHT = [(0, 5, "Hilda"), (20, 24, "then")]


@pytest.mark.parametrize(
    ("span", "expected", "kind"),
    [
        ((13, 19, "Bergen"), "Bergen", "offsets repaired"),
        ((10, 17, "Bergen"), "Bergen", "offsets repaired"),
        ((45, 51, "Bergen"), "Bergen", "offsets repaired"),
        ((200, 206, "Bergen"), "Bergen", "offsets repaired"),
        ((38, 42, "oslo"), "Oslo", "offsets repaired"),
        ((11, 17, "Bregen"), "Bergen", "quoted text differs"),
        ((11, 17, "Berge"), "Bergen", "quoted text differs"),
        ((30, 34, "OSLO"), "Oslo", "quoted text differs"),
    ],
)
def test_one_quote_that_differs_is_settled(entities, span, expected, kind):
    found, kinds = entities(TEXT, *RIGHT, span)
    assert (set(found), kinds) == ({"Hilda", "then", expected}, {kind})


@pytest.mark.parametrize(
    "span",
    [(12, 16, "Oslo"), (25, 29, "Bergen"), (39, 49, "Oslo"), (12, 18, "Narvik"), (53, 65, "the new road")],
    ids=["two places", "two words", "two lengths", "no place", "two alike phrases"],
)
def test_a_quote_in_doubt_is_refused(entities, span):
    with pytest.raises(DataError, match=r"line 1: the entity quotes .* --skip-broken"):
        entities(TEXT, *RIGHT, span)
