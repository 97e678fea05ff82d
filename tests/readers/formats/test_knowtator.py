import shutil

import pytest

from nerkit.data import DataError
from tests.samples import BOTH, SAMPLES, found, knowtator1_mention, read, write

DRUG = knowtator1_mention("salicylate", "aspirin", (9, 16), class_id="CHEBI:1")


def annotations(*mentions, source="a.txt"):
    return f'<?xml version="1.0"?>\n<annotations textSource="{source}">\n{"".join(mentions)}</annotations>\n'


@pytest.mark.parametrize(
    ("xml", "text", "source"),
    [
        ("a.txt.knowtator.xml", "a.txt", "a.txt"),
        ("xml/a.txt.knowtator.xml", "texts/a.txt", "."),
        ("a.knowtator.xml", "a", "."),
        ("saved/a.txt.knowtator.xml", "corpus/a.txt", "saved"),
        ("Annotations/a.xml", "Articles/a.txt", "Annotations"),
        ("concepts/CL/CL/knowtator/a.txt.knowtator.xml", "articles/txt/a.txt", "concepts"),
    ],
)
def test_the_text_is_found_in_each_tools_layout(tmp_path, xml, text, source):
    write(tmp_path, {xml: annotations(DRUG, source="C:\\project\\a.txt"), text: BOTH})
    documents, problems = read(tmp_path / source)
    assert (len(documents), found(documents), problems) == (1, [("salicylate", "aspirin")], [])


def test_texts_elsewhere_need_the_option_and_a_file_cannot_point_at_them(tmp_path):
    text = write(tmp_path, {"private/a.txt": BOTH})
    path = write(tmp_path, {"xml/a.xml": annotations(DRUG, source=text)})
    with pytest.raises(DataError, match=r"'a\.txt' is missing.*--option texts="):
        read(path)
    assert read(path, "knowtator", texts=str(text.parent))[0][0].text == BOTH


def test_the_search_for_a_text_stays_inside_an_archive(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    write(tmp_path, {"corpus/a.txt": BOTH, "saved/a.xml": annotations(DRUG)})
    with pytest.raises(DataError, match="is missing"):
        read(shutil.make_archive(tmp_path / "saved", "zip", tmp_path / "saved"))


@pytest.mark.parametrize(
    ("label_from", "label"), [("name", "salicylate"), ("id", "CHEBI:1"), ("prefix", "CHEBI")]
)
def test_the_label_is_the_classs_name_or_id_or_ontology(tmp_path, label_from, label):
    path = write(tmp_path, {"a.xml": annotations(DRUG), "a.txt": BOTH})
    assert found(read(path, "knowtator", label_from=label_from)[0]) == [(label, "aspirin")]


def test_ehost_has_the_label_in_the_id_and_attributes_in_slots(tmp_path):
    mention = knowtator1_mention("aspirin", "aspirin", (9, 16), class_id="Drug").replace(
        "</classMention>", '<hasSlotMention id="s"/></classMention>'
    )
    slot = '<stringSlotMention id="s"><mentionSlot id="status"/><stringSlotMentionValue value="taken"/>'
    path = write(tmp_path, {"a.xml": annotations(mention, slot, "</stringSlotMention>"), "a.txt": BOTH})
    (entity,) = read(path)[0][0].entities
    assert (entity.label, entity.meta) == ("Drug", {"attributes": {"status": "taken"}})


def test_offsets_count_utf16_units(tmp_path):
    mention = knowtator1_mention("ADR", "", (6, 10))
    path = write(tmp_path, {"a.xml": annotations(mention), "a.txt": "😀 😀 rash, and more"})
    assert found(read(path)[0]) == [("ADR", "rash")]


def test_several_annotators_are_reported_and_one_can_be_chosen(tmp_path):
    other = knowtator1_mention("Drug", "took aspirin", (4, 16), annotator="second")
    path = write(tmp_path, {"a.xml": annotations(DRUG, other), "a.txt": BOTH})
    assert [problem.kind for problem in read(path)[1]] == ["several annotators"]
    assert found(read(path, "knowtator", annotator="second")[0]) == [("Drug", "took aspirin")]
    assert read(path, "knowtator", annotator="third")[0][0].entities is None


def test_what_has_no_span_or_no_annotations_is_reported(tmp_path):
    spanless = DRUG.replace('<span start="9" end="16"/>', "")
    write(tmp_path, {"a.xml": annotations(spanless), "a.txt": BOTH, "b.txt": "Nobody read this one."})
    documents, problems = read(tmp_path)
    assert [(document.id, document.entities) for document in documents] == [("a", []), ("b", None)]
    assert [(problem.kind, problem.place.line) for problem in problems] == [
        ("no span", 3),
        ("no annotation file", None),
    ]


def test_a_version_2_class_without_a_label_gives_its_id_and_a_profile_is_no_document(tmp_path):
    sample = SAMPLES["knowtator2"]
    profile = '<knowtator-project><profile id="Default"/></knowtator-project>'
    write(tmp_path, sample.files | {"Default.xml": profile})
    write(tmp_path, {"a.xml": sample.files["a.xml"].replace('id="C:1" label=', "id=")})
    for format in (None, "knowtator"):
        documents, problems = read(tmp_path, format)
        assert (found(documents), [problem.kind for problem in problems]) == (
            sample.entities,
            ["file left out"],
        )


@pytest.mark.parametrize("tag", ["annotation", "conceptAnnotation"])
def test_early_files_of_version_2_have_the_classs_name_as_text_and_no_text_file(tmp_path, tag):
    annotation = f'<{tag}><class id="c1">Drug</class><span end="16" start="9">aspirin</span></{tag}>'
    xml = (
        f'<!-- a licence -->\n<knowtator-project><document id="a">{annotation}</document></knowtator-project>'
    )
    assert found(read(write(tmp_path, {"b.xml": xml, "a.txt": BOTH}))[0]) == [("Drug", "aspirin")]
