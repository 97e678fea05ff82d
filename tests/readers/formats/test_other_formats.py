import json

import pytest

from nerkit.data import DataError
from tests.samples import SAMPLES, ace_entity, found, json_lines, read, write


def kinds(problems):
    return [problem.kind for problem in problems]


def test_inclusive_or_exclusive_ends_must_be_chosen(tmp_path):
    path = write(tmp_path, {"a.txt": "bad muscle pain today again\n1,3 ADR\n\n"})
    with pytest.raises(DataError, match=r"--format dai or --format statnlp.*inclusive.*exclusive"):
        read(path)
    assert found(read(path, "statnlp")[0]) == [("ADR", "muscle pain")]
    assert found(read(path, "dai")[0]) == [("ADR", "muscle pain today")]


def test_statnlp_keeps_a_sentence_whose_pos_tags_do_not_fit(tmp_path):
    (document,), problems = read(write(tmp_path, {"a": "a bad rash\nJJ NN\n2,3 G#ADR\n"}), "statnlp")
    assert (found([document]), document.pos, kinds(problems)) == (
        [("ADR", "rash")],
        None,
        ["POS tags left out"],
    )


def test_dygie_offsets_counted_within_a_sentence_are_refused(tmp_path):
    record = {"sentences": [["a", "b"], ["c"]], "ner": [[], [[0, 0, "X"]]]}
    with pytest.raises(DataError, match="counts across the document"):
        read(write(tmp_path, {"a.json": json_lines(record)}))


def test_pubtator_concepts_travel_in_meta(tmp_path):
    (document,), _ = read(SAMPLES["pubtator"].save(tmp_path))
    assert [entity.meta for entity in document.entities] == [{"concepts": ["D1"]}, {"concepts": ["D2", "D3"]}]


def test_bioc_offsets_in_bytes(tmp_path):
    annotation = {"infons": {"type": "Drug"}, "text": "aspirin", "locations": [{"offset": 12, "length": 7}]}
    passages = [
        {"offset": 0, "text": "Zoë"},
        {"offset": 5, "text": "naïve aspirin", "annotations": [annotation]},
    ]
    documents, problems = read(
        write(tmp_path, {"a.json": json_lines({"documents": [{"passages": passages}]})})
    )
    assert (found(documents), problems) == ([("Drug", "aspirin")], [])


def test_numbered_tags_need_their_names(tmp_path):
    path = write(tmp_path, {"a.jsonl": json_lines({"tokens": ["a", "rash"], "ner_tags": [0, 1]})})
    with pytest.raises(DataError, match=r"tag_names\.txt"):
        read(path)
    assert found(read(path, "huggingface", tag_names=["O", "B-X"])[0]) == [("X", "rash")]
    info = {"features": {"ner_tags": {"feature": {"names": ["O", "B-Y"]}}}}
    write(tmp_path, {"dataset_info.json": json.dumps(info, indent=2)})
    assert found(read(tmp_path)[0]) == [("Y", "rash")]
    write(tmp_path, {"tag_names.txt": "O\nB-Z\n"})
    assert found(read(tmp_path)[0]) == [("Z", "rash")]


def test_prodigy_leaves_out_what_was_not_accepted_and_counts_token_ends_inclusively(tmp_path):
    tokens = [{"start": 0, "end": 3}, {"start": 4, "end": 8}]
    task = {"text": "bad rash", "tokens": tokens, "spans": [{"token_start": 0, "token_end": 1, "label": "X"}]}
    path = write(tmp_path, {"a.jsonl": json_lines(task | {"answer": "accept"}, task | {"answer": "reject"})})
    documents, problems = read(path)
    assert (found(documents), kinds(problems)) == ([("X", "bad rash")], ["task not accepted"])


def test_prodigy_keeps_a_rejected_span_apart(tmp_path):
    spans = [{"start": 0, "end": 3, "label": "X", "answer": "reject"}, {"start": 4, "end": 8, "label": "X"}]
    documents, problems = read(write(tmp_path, {"a.jsonl": json_lines({"text": "bad rash", "spans": spans})}))
    assert (found(documents), kinds(problems)) == ([("X", "rash")], [])
    assert [entity.text for entity in documents[0].rejected] == ["bad"]


def test_doccano_objects(tmp_path):
    record = {"text": "a rash", "entities": [{"start_offset": 2, "end_offset": 6, "label": "X"}]}
    assert found(read(write(tmp_path, {"a.jsonl": json_lines(record)}))[0]) == [("X", "rash")]


def test_doccano_reads_one_annotator_throughout_and_points_out_a_numeric_label(tmp_path):
    first = {"start_offset": 4, "end_offset": 8, "label": 3, "user": 5}
    second = {"start_offset": 0, "end_offset": 8, "label": 3, "user": 9}
    records = [{"text": "bad rash", "annotations": listed} for listed in ([first, second], [second, first])]
    path = write(tmp_path, {"a.jsonl": json_lines(*records, {"text": "bad rash", "annotations": [first]})})
    documents, problems = read(path)
    assert found(documents) == [("3", "rash")] * 3
    assert kinds(problems) == ["several annotations", "numeric label", "several annotations"]
    documents, _ = read(path, annotator=9)
    assert (found(documents), documents[2].entities) == ([("3", "bad rash")] * 2, None)


@pytest.mark.parametrize(
    ("key", "text", "span", "options", "expected", "warned"),
    [
        ("label", "🤒🤒 a rash today", [7, 11], {}, "rash", ["offsets repaired"]),
        ("label", "🤒🤒 a rash", [7, 11], {}, "rash", ["offsets repaired"]),
        ("label", "🤒我在南京工作", [4, 6], {}, "南京", ["offsets repaired"]),
        ("label", "🤒🤒 a rash today", [5, 9], {}, "rash", []),
        ("label", "a rash 🤒", [2, 6], {}, "rash", []),
        ("label", "🤒我在南京工作", [3, 5], {"offsets": "code_points"}, "南京", []),
        ("entities", "🤒我在南京工作", [3, 5], {}, "南京", []),
    ],
)
def test_doccano_counts_utf16_units_unless_code_points_fit_better(
    tmp_path, key, text, span, options, expected, warned
):
    path = write(tmp_path, {"a.jsonl": json_lines({"text": text, key: [[*span, "X"]]})})
    documents, problems = read(path, **options)
    assert (found(documents), kinds(problems)) == ([("X", expected)], warned)


def test_ace_heads(tmp_path):
    documents, _ = read(SAMPLES["ace"].save(tmp_path), "ace", span="head")
    assert found(documents) == [("Drug", "aspirin"), ("ADR", "pain")]


def test_ace_counts_an_escaped_ampersand_as_it_is_written(tmp_path):
    entity = ace_entity("ORG", (0, 6, "A&amp;B"), (0, 6, "A&amp;B"))
    documents, problems = read(write(tmp_path, {"a.apf.xml": entity, "a.sgm": "<DOC>A&amp;B rose</DOC>"}))
    assert (found(documents), problems) == ([("ORG", "A&amp;B")], [])


@pytest.mark.parametrize(("change", "cause"), [(("*)", "*"), "never closed"), (("(ADR*", "*"), "closes no")])
def test_unbalanced_ontonotes_brackets(tmp_path, change, cause):
    with pytest.raises(DataError, match=rf"line \d+: .*{cause}"):
        read(SAMPLES["conll2012"].save(tmp_path, lambda text: text.replace(*change).encode()))


def test_offsets_saved_as_text_and_a_label_with_spaces_around_it(tmp_path):
    record = {"text": "a rash", "entities": [{"start": "2", "end": 6.0, "label": " X "}]}
    documents, problems = read(write(tmp_path, {"a.jsonl": json_lines(record)}))
    assert (found(documents), kinds(problems)) == ([("X", "rash")], ["trimmed"])


def test_pubtator_below_a_heading_is_not_taken_for_plain_text(tmp_path):
    (text,) = SAMPLES["pubtator"].files.values()
    assert (
        found(read(write(tmp_path, {"a.txt": f"# Exported today\n{text}"}))[0])
        == SAMPLES["pubtator"].entities
    )
    with pytest.raises(DataError, match="line 1: a document starts with"):
        read(write(tmp_path, {"a.txt": f"My export\n{text}"}))
