"""``nerkit data check`` names the tokenizer that reaches the entities inside a word."""

import json
import shlex

import pytest

from nerkit.config.assignments import parse_assignments
from nerkit.config.building import build
from nerkit.config.loading import load_config
from nerkit.data.records import to_record
from nerkit.text.alignment import align
from nerkit.text.preprocessor import Preprocessor
from tests.cli import output_of
from tests.documents import annotated


def checked(tmp_path, documents):
    path = tmp_path / "notes.jsonl"
    path.write_text("".join(json.dumps(to_record(document)) + "\n" for document in documents))
    return output_of("data", "check", path)


@pytest.mark.parametrize(
    ("text", "names", "options"),
    [
        ("지영이가 부산역으로 갔다.", ["지영", "부산역"], ["split_hangul"]),
        ("سافر وبالقاهرة لمصر", ["القاهرة", "مصر"], ["split_prefixes"]),
        ("גרתי בחיפה", ["חיפה"], ["split_prefixes"]),
        ("took antiTNF20 daily", ["TNF"], ["split_case", "split_digits"]),
    ],
)
def test_the_advised_command_reaches_every_entity(text, names, options, tmp_path):
    document = annotated(text, *[("X", name) for name in names])
    shown = checked(tmp_path, [document])
    for option in options:
        assert f"option {option} reaches {len(names)} of the {len(names)} entities" in shown
    _, _, config, *words = shlex.split(shown.partition("Start with: ")[2])
    given = list(zip(words[::2], words[1::2], strict=True))
    variables, overrides = (parse_assignments(v for f, v in given if f == flag) for flag in ("--var", "-o"))
    advised = build(Preprocessor, load_config(config, variables, overrides)["data"]["preprocessor"])
    assert align(document, build(Preprocessor, {}).sentences(document)) == {"inside a token": len(names)}
    assert align(document, advised.sentences(document)) == {}


def test_no_tokenizer_is_advised_for_a_stray_entity_or_one_that_none_reaches(tmp_path):
    plain = [annotated(f"rash {number}", ("X", "rash")) for number in range(150)]
    assert "split_" not in checked(tmp_path, [*plain, annotated("antiTNF", ("X", "TNF"))])
    assert "split_" not in checked(tmp_path, [annotated("antiTNFalpha", ("X", "TNF"))])
