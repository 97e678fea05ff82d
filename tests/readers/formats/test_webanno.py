import pytest

from nerkit.data import DataError
from tests.samples import found, read, webanno_sentence, write

BUILT_IN = "de.tudarmstadt.ukp.dkpro.core.api"
ENTITY = f"#T_SP={BUILT_IN}.ner.type.NamedEntity|identifier|value"
SPAN = "#T_SP=webanno.custom.Span|label"


@pytest.fixture
def export(tmp_path):
    def read_export(layers, body, **options):
        path = write(tmp_path, {"a.tsv": "\n".join(["#FORMAT=WebAnno TSV 3.3", *layers, "", "", body])})
        (document,), problems = read(path, "webanno" if options else None, **options)
        return document, [problem.kind for problem in problems]

    return read_export


def test_neighbours_are_one_entity_only_if_they_share_a_number(export):
    body = webanno_sentence("Oslo Bergen New York", 0, "* * Q60[1] Q60[1]", "LOC LOC LOC[1] LOC[1]")
    document, problems = export([ENTITY], body)
    assert ([entity.text for entity in document.entities], problems) == (["Oslo", "Bergen", "New York"], [])
    assert document.entities[2].meta == {"concepts": ["Q60"]}


def test_entities_start_and_end_inside_tokens(export):
    rows = [
        "#Text=antiviral drugs",
        "1-1\t0-9\tantiviral\t_\t",
        "1-1.1\t4-9\tviral\tCause[1]|Drug[2]\t",
        "1-1.2\t9-9\t\tMark\t",
        "1-2\t10-15\tdrugs\t_\t",
        "1-2.1\t10-14\tdrug\tDrug[2]\t",
    ]
    document, problems = export([SPAN], "\n".join(rows))
    assert found([document]) == [("Drug", "viral drug"), ("Cause", "viral")]
    assert (document.tokens, problems) == ([(0, 9), (10, 15)], ["empty span"])


def test_offsets_count_utf16_units_and_keep_the_gaps_between_sentences(export):
    body = webanno_sentence("😀 😀 rash", 2, "_ _ ADR[1]") + webanno_sentence("😀 spread", 15, "ADR[1] _")
    document, _ = export([SPAN], body)
    assert document.text == "\n 😀 😀 rash\n  😀 spread"
    assert document.sentences == [(2, 10), (13, 21)]
    assert found([document]) == [("ADR", "rash\n  😀")]


def test_a_script_may_count_code_points_and_start_again_in_each_sentence(export):
    sentence = "#Text=😀 rash\n1-1\t0-1\t😀\t_\n1-2\t2-6\trash\tADR\n\n"
    document, _ = export([SPAN], sentence * 2)
    assert (document.text, found([document])) == ("😀 rash\n😀 rash", [("ADR", "rash")] * 2)


def test_a_sentence_of_several_lines_and_its_escapes(export):
    rows = [
        "#Sentence.id=s1",
        r"#Text=C:\\new\tdose\r",
        "#Text=",
        "#Text=a_b",
        "1-1\t0-6\tC:\\new\t" + r"A\|B\[1\][4]|\*[5]",
        "1-2\t7-11\tdose\t" + r"\_",
        "1-3\t14-17\ta_b\t" + r"Side\_effect\->x\\",
    ]
    document, _ = export([SPAN], "\n".join(rows))
    assert document.text == "C:\\new\tdose\r\n\na_b"
    assert [entity.label for entity in document.entities] == ["*", "A|B[1]", "_", "Side_effect->x\\"]


def test_spaces_at_the_ends_of_lines_change_nothing(export):
    body = webanno_sentence("a rash", 0, "_ ADR") + webanno_sentence("It spread", 7, "_ _")
    assert export([f"{SPAN} "], body.replace("\n", " \n")) == export([SPAN], body)


def test_grammar_chains_relations_and_slots_are_not_entities(export):
    layers = [
        f"#T_SP={BUILT_IN}.lexmorph.type.pos.POS|PosValue|coarseValue",
        "#T_SP=webanno.custom.Event|ROLE_webanno.custom.Event:args_webanno.custom.Link|uima.tcas.Annotation|kind",
        f"#T_CH={BUILT_IN}.coref.type.CoreferenceLink|referenceType|referenceRelation",
        "#T_RL=webanno.custom.Causes|label|BT_webanno.custom.Event",
    ]
    columns = ["NN VBD", "* *", "_ theme", "_ 1-1", "_ Change", "nom[1] _", "*->1-1 _", "_ causes", "_ 1-2"]
    document, problems = export(layers, webanno_sentence("rash spread", 0, *columns))
    assert (found([document]), document.pos, problems) == ([("Change", "spread")], ["NN", "VBD"], [])


def test_several_layers_are_all_read_unless_one_is_chosen(export):
    layers = [ENTITY, "#T_SP=webanno.custom.Symptom|"]
    body = webanno_sentence("Zoë coughs", 0, "* _", "PER _", "_ *")
    document, problems = export(layers, body)
    assert (found([document]), problems) == ([("PER", "Zoë"), ("Symptom", "coughs")], ["several layers"])
    document, problems = export(layers, body, layer="NamedEntity")
    assert (found([document]), problems) == ([("PER", "Zoë")], [])
    with pytest.raises(DataError, match=r"no file has a layer 'Symptoms'.*--option layer=NamedEntity"):
        export(layers, body, layer="Symptoms")


def test_where_several_features_could_be_the_label_the_option_is_named(export):
    layers = ["#T_SP=webanno.custom.Finding|certainty|kind"]
    body = webanno_sentence("rash", 0, "likely", "ADR")
    with pytest.raises(DataError, match=r"\['certainty', 'kind'\].*--option feature=kind"):
        export(layers, body)
    (entity,) = export(layers, body, feature="kind")[0].entities
    assert (entity.label, entity.meta) == ("ADR", {"attributes": {"certainty": "likely"}})


def test_an_entity_without_a_label_is_kept_and_reported(export):
    document, problems = export([ENTITY], webanno_sentence("Oslo", 0, "Q585", "*"))
    assert (found([document]), problems) == ([("NamedEntity", "Oslo")], ["no label"])


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("#Text=a rash\n1-1\t0-1\ta\t_\n1-2\t3-7\trash\tADR", "line 7: the token 'rash' is not at 3-7"),
        ("#Text=rash\n1-1\t0-4\trash", r"line 6: the row does not have the 1 cell\(s\)"),
        ("#Text=rash\n1-1\t0-4\trash\tNN\tADR", r"line 6: the row does not have the 1 cell\(s\)"),
        ("#Text=rash\n1-Jan\t0-4\trash\tADR", "line 6: .* is not a token's row"),
        ("#Text=rash\n", "line 5: the sentence has no tokens"),
        ("#Text=a\n1-1\t999999998-999999999\ta\t_", "line 6: the offset is past the limit"),
        (webanno_sentence("a rash", 0, "X[1] Y[1]"), r"line 7: the annotation \[1\] has another value"),
        (webanno_sentence("a", 0, "_") + "#FORMAT=WebAnno TSV 3.3", "line 8: a second header"),
    ],
)
def test_a_broken_file_is_refused_at_its_line(export, body, cause):
    with pytest.raises(DataError, match=cause):
        export([SPAN], body)
