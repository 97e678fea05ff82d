import pytest

from nerkit.data import DataError
from tests.cli import refusal_of
from tests.samples import found, read, write


@pytest.fixture
def brat(tmp_path):
    def read_pair(text, annotations, **options):
        write(tmp_path, {"a.txt": text, "a.ann": annotations})
        (document,), problems = read(tmp_path, "brat", **options)
        return document, problems

    return read_pair


def fragments(document):
    return [entity.fragments for entity in document.entities]


@pytest.mark.parametrize(
    ("text", "offsets", "span", "cause"),
    [
        ("No fever.\r\nTook aspirin.", "16 23", (16, 23), None),
        ("No fever.\r\nTook aspirin.", "15 22", (16, 23), "CRLF as one"),
        ("No fever.\nTook aspirin.", "16 23", (15, 22), "line ends as CRLF"),
        ("😷 took aspirin", "8 15", (7, 14), "UTF-16"),
        ("😷 took aspirin", "10 17", (7, 14), "UTF-8"),
        ("took aspirin", "5 11", (5, 12), "inclusive"),
    ],
)
def test_the_quoted_text_decides_what_offsets_count(brat, text, offsets, span, cause):
    document, problems = brat(text, f"T1\tDrug {offsets}\taspirin\n")
    assert fragments(document) == [(span,)]
    assert [cause in problem.message for problem in problems] == ([True] if cause else [])


def test_one_way_of_counting_holds_for_the_whole_file(brat):
    document, _ = brat("a\r\naa b", "T1\tX 3 4\ta\nT2\tY 5 6\tb\n")
    assert fragments(document) == [((4, 5),), ((6, 7),)]


def test_without_a_quoted_text_an_option_sets_the_unit(brat):
    assert fragments(brat("😷 took aspirin", "T1\tDrug 8 15\n", offsets="utf16")[0]) == [((7, 14),)]


def test_a_byte_order_mark_hides_no_entity(brat):
    assert found([brat("\ufeffaspirin", "\ufeffT1\tDrug 0 7\taspirin\n")[0]]) == [("Drug", "aspirin")]


@pytest.mark.parametrize("quote", ["cramps muscle", "muscle cramps"])
def test_fragments_are_sorted(brat, quote):
    document, problems = brat("muscle pain and cramps", f"T1\tADR 16 22;0 6\t{quote}\n")
    assert (fragments(document), problems) == ([((0, 6), (16, 22))], [])


def test_fragments_around_a_line_break_are_one(brat):
    assert fragments(brat("chest\npain", "T1\tADR 0 5;6 10\tchest pain\n")[0]) == [((0, 10),)]


def test_other_lines_make_no_entity_and_what_they_say_of_one_is_kept(brat):
    lines = [
        "T1\tDrug 5 12\taspirin",
        "E1\tTake:T1",
        "A1\tNegated E1",
        "A2\tDose T1 high",
        "R1\tSame Arg1:T1 Arg2:T1",
        "N1\tReference T1 MESH:D1\tAspirin",
        "#1\tAnnotatorNotes T1\tcheck this",
        "*\tEquiv T1 T1",
    ]
    (entity,) = brat("took aspirin", "\n".join(lines))[0].entities
    assert entity.meta == {
        "attributes": {"Negated": True, "Dose": "high"},
        "concepts": ["MESH:D1"],
        "concept_name": "Aspirin",
        "notes": ["check this"],
    }


@pytest.mark.parametrize("format", [None, "brat"])
def test_an_empty_ann_is_no_entities_and_a_missing_one_is_reported(tmp_path, format):
    write(tmp_path, {"a.txt": "Fine.", "a.ann": "", "more/b.txt": "Unread.", "annotation.conf": "[entities]"})
    documents, problems = read(tmp_path, format)
    assert [(document.id, document.entities) for document in documents] == [("a", []), ("more/b", None)]
    assert [(problem.kind, problem.place.file) for problem in problems] == [
        ("no annotation file", str(tmp_path / "more/b.txt"))
    ]


def test_a_missing_text_is_an_error(tmp_path):
    with pytest.raises(DataError, match=r"Put a\.txt beside it"):
        read(write(tmp_path, {"a.ann": ""}))


def test_texts_and_annotations_may_lie_in_two_folders_if_the_names_are_clear(tmp_path):
    write(tmp_path, {"text/a.txt": "rash", "gold/a.ann": "T1\tADR 0 4\trash\n"})
    documents, problems = read(tmp_path)
    assert (len(documents), found(documents), problems) == (1, [("ADR", "rash")], [])


def test_splits_may_repeat_the_names_of_their_files(tmp_path):
    for split, word in (("train", "rash"), ("test", "itch")):
        write(tmp_path, {f"{split}/text/1.txt": word, f"{split}/ann/1.ann": f"T1\t{split} 0 4\t{word}\n"})
    assert found(read(tmp_path)[0]) == [("test", "itch"), ("train", "rash")]


@pytest.fixture
def three_folders(tmp_path):
    for name in "abc":
        write(tmp_path, {f"posts/{name}.txt": "rash"})
        write(
            tmp_path,
            {f"{kind}/{name}.ann": f"T1\t{kind} 0 4\trash\n" for kind in ("spans", "codes", "terms")},
        )
    return tmp_path


def test_several_folders_of_annotations_are_one_question(three_folders):
    message = refusal_of("data", "check", three_folders)
    assert message.count("codes, spans, terms") == 1 and "--option annotation_folder=" in message
    for format in (None, "brat"):
        documents, problems = read(three_folders, format, annotation_folder="spans")
        assert (found(documents), problems) == ([("spans", "rash")] * 3, [])
    with pytest.raises(
        DataError, match=r"no annotation file is in a folder 'span'\. They are in: codes, spans"
    ):
        read(three_folders, annotation_folder="span")


def test_a_folder_of_annotations_without_their_texts_is_one_error(three_folders):
    assert "none of the 3 annotation files has its text" in refusal_of(
        "data", "check", three_folders / "spans"
    )


def test_one_of_several_whole_copies_can_be_chosen(tmp_path):
    for who in ("ana", "bo"):
        write(tmp_path, {f"{who}/a.txt": "rash", f"{who}/a.ann": f"T1\t{who} 0 4\trash\n"})
    documents, problems = read(tmp_path, annotation_folder="bo")
    assert (len(documents), found(documents), problems) == (1, [("bo", "rash")], [])


def test_a_text_with_annotations_beside_it_is_never_columns(tmp_path):
    write(tmp_path, {"a.txt": "group O\ntype B-positive\n", "a.ann": "T1\tBlood 6 7\tO\n"})
    assert found(read(tmp_path)[0]) == [("Blood", "O")]


def test_titles_and_paragraphs_that_divide_the_text_are_not_entities(tmp_path):
    layout = "T1\tTitle 0 9\tOn yeasts\nT2\tParagraph 10 20\tThey grow.\n"
    write(tmp_path, {"a.txt": "On yeasts\nThey grow.\n", "a.a1": layout, "a.a2": "T3\tFungus 3 9\tyeasts\n"})
    documents, (problem,) = read(tmp_path)
    assert (found(documents), problem.kind) == ([("Fungus", "yeasts")], "layout left out")
    assert len(found(read(tmp_path, keep_layout=True)[0])) == 3


@pytest.mark.parametrize(("name", "text"), [("a.a1", "Nurse Ida left."), ("a.ann", "Nurse")])
def test_a_job_title_is_an_entity(tmp_path, name, text):
    write(tmp_path, {"a.txt": text, name: "T1\tTitle 0 5\tNurse\n"})
    assert found(read(tmp_path)[0]) == [("Title", "Nurse")]


def test_a1_and_a2_are_read_together(tmp_path):
    write(
        tmp_path, {"a.txt": "p53 binds", "a.a1": "T1\tProtein 0 3\tp53\n", "a.a2": "T2\tBinding 4 9\tbinds\n"}
    )
    assert found(read(tmp_path)[0]) == [("Protein", "p53"), ("Binding", "binds")]


def test_a_trailing_space_is_trimmed_and_counted(brat):
    document, problems = brat("aspirin daily", "T1\tDrug 0 8\taspirin \n")
    assert (fragments(document), [problem.kind for problem in problems]) == ([((0, 7),)], ["trimmed"])


def test_one_span_keeps_two_labels(brat):
    document, _ = brat("insulin", "T1\tDrug 0 7\tinsulin\nT2\tProtein 0 7\tinsulin\nT3\tDrug 0 7\tinsulin\n")
    assert found([document]) == [("Drug", "insulin"), ("Protein", "insulin")]


def test_a_misspelt_quote_is_a_warning_and_the_offsets_stand(brat):
    document, (problem,) = brat(
        "rash, itch, fever", "T1\tX 0 4\trash\nT2\tX 6 10\titsch\nT3\tX 12 17\tfever\n"
    )
    assert ("X", "itch") in found([document])
    assert "a.ann, line 2" in str(problem) and "'itsch'" in str(problem)


def test_most_quotes_differing_is_an_error(brat):
    with pytest.raises(DataError, match=r"a\.ann, line 1: .*2 of 2 quoted texts differ"):
        brat("New text. rash and itch", "T1\tX 0 4\trash\nT2\tX 9 13\titch\n")


def test_a_malformed_line_is_an_error_with_its_number(brat):
    with pytest.raises(DataError, match=r"line 2: .* is not a brat line"):
        brat("rash", "T1\tX 0 4\trash\nT2\tX zero 4\trash\n")
