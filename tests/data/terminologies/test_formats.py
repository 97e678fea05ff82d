"""Each kind of terminology gives its concepts, or a refusal whose advice works."""

import gzip
import json
import re
import shlex
import zipfile

import pytest

import nerkit
from nerkit.data.io.problems import DataError
from nerkit.data.readers.opening import Reading
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.data.readers.terminologies.opening import read_terminology
from tests.cli import output_of, refusal_of


@pytest.fixture
def read(tmp_path):
    def concepts_of(name, content, skip_broken=False, **options):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
        return read_terminology(str(tmp_path / name), Reading(options=options, skip_broken=skip_broken))

    return concepts_of


def concept(*names, id=None, label="Term", related=()):
    return Concept(names, id, label, related)


ONTOLOGY = r"""format-version: 1.4
! name: a comment

[Term]
id: X:1 ! the first
synonym: "\"wing\" bone" EXACT LAYPERSON [X:a\,b] {source="X:b"}
name: scapula {source="X:c"} ! a bone
def: "Not parsed." [isbn 1 2]
synonym: "shoulder" BROAD []
exact_synonym: "shoulder blade" []
related_synonym: "scapular" []
[Typedef]
id: near
name: near

[Term]
id: X:2
name: omoplate
is_obsolete: true

[Term]
id: X:3

[Term]
id: X:4
name: 2-{[amino]methyl}\Wphenol\, pure
"""
SCAPULA = ("scapula", '"wing" bone', "shoulder blade")


@pytest.mark.parametrize("name", ["a.obo", "a.txt"])
def test_an_ontology(read, name):
    first, second = read(name, ONTOLOGY)
    assert first == concept(*SCAPULA, id="X:1", related=("shoulder", "scapular"))
    assert first.names == ("scapula", *SCAPULA[1:])
    assert second == concept("2-{[amino]methyl} phenol, pure", id="X:4")
    assert read(name, ONTOLOGY, related_synonyms=True)[0].names == (*SCAPULA, "shoulder", "scapular")


def test_a_definition_is_never_an_exact_name(tmp_path):
    (tmp_path / "a.obo").write_text(ONTOLOGY)
    reading = Reading(options={"related_synonyms": True})
    scapula, _ = read_terminology(str(tmp_path / "a.obo"), reading, for_linking=True)
    assert scapula == concept(*SCAPULA, "shoulder", "scapular", id="X:1", related=("Not parsed.",))


def test_a_broken_synonym_is_named_and_can_be_skipped(read):
    broken = "[Term]\nid: X:1\nname: rib\nsynonym: costa EXACT []\n"
    with pytest.raises(DataError, match="line 4: the synonym"):
        read("a.obo", broken)
    assert read("a.obo", broken, skip_broken=True) == [concept("rib", id="X:1")]


def atom(id, name, status="S|L1|PF|S1|Y", language="ENG", source="MSH|ET", suppress="N"):
    return f"{id}|{language}|{status}|A1||||{source}|D1|{name}|0|{suppress}||\n"


UMLS = "".join(
    [
        atom("C1", "Itch"),
        atom("C1", "Pruritis", "P|L1|VO|S1|Y"),
        atom("C2", '"Stitch"', source="CHV|PT"),
        atom("C1", "Pruritus", "P|L1|PF|S1|Y"),
        atom("C1", "Prurit", "P|L1|PF|S1|Y", "FRE"),
        atom("C1", "Itch NOS", suppress="O"),
        atom("C3", "Retired", suppress="E"),
    ]
)
ITCH = concept("Pruritus", "Pruritis", "Itch", id="C1")


@pytest.mark.parametrize("name", ["MRCONSO.RRF", "subset.txt"])
def test_umls(read, name):
    assert read(name, UMLS) == [ITCH, concept('"Stitch"', id="C2")]
    assert read(name, UMLS, vocabularies="MSH") == [ITCH]
    assert read(name, UMLS, language="FRE") == [concept("Prurit", id="C1")]
    assert read(name, atom("C1", "Prurito", language="SPA")) == [concept("Prurito", id="C1")]


def test_a_zipped_release_of_rxnorm(tmp_path):
    names = [("ASA", "MMSL|GN"), ("aspiRIN", "RXNORM|TMSY"), ("aspirin", "RXNORM|IN")]
    rows = "".join(atom("7", name, "||||", source=source) for name, source in names)
    with zipfile.ZipFile(tmp_path / "release.zip", "w") as archive:
        for folder in ("rrf", "prescribe/rrf"):
            archive.writestr(f"{folder}/RXNCONSO.RRF", rows)
            archive.writestr(f"{folder}/RXNSTY.RRF", "7|T1|A1|Organic Chemical|||\n")
        archive.writestr("scripts/load.sql", "select 1;\n")
    source = str(tmp_path / "release.zip")
    assert read_terminology(source) == [concept("aspirin", "ASA", "aspiRIN", id="7")]
    assert read_terminology(source, Reading(options={"semantic_types": True}))[0].label == "Organic Chemical"


def test_a_gzipped_ontology_makes_a_model(tmp_path):
    (tmp_path / "a.obo.gz").write_bytes(gzip.compress(ONTOLOGY.replace("\n", "\r\n").encode()))
    output_of("terms", tmp_path / "a.obo.gz", "--label", "Bone", "--output", tmp_path / "model")
    found = nerkit.load(tmp_path / "model")("A shoulder-blade near the omoplate").entities
    assert [(e.label, e.text, e.meta) for e in found] == [("Bone", "shoulder-blade", {"concepts": ["X:1"]})]


def test_spacy_patterns(read, caplog):
    patterns = [
        "a|b",
        [{"LOWER": word} for word in ["bell", "'s", "palsy", "(", "non", "-", "acute", ")"]],
        [{"orth": "B"}, {"TEXT": "12"}],
        [{"LOWER": "mild", "OP": "?"}, {"LOWER": "itch"}],
        [{"LEMMA": "itch"}],
        [{"LOWER": {"REGEX": "^itch"}}],
    ]
    lines = [json.dumps({"label": "L", "pattern": pattern, "id": n}) for n, pattern in enumerate(patterns)]
    assert read("a.jsonl", "\n".join(lines)) == [
        concept(name, id=str(n), label="L")
        for n, name in enumerate(["a|b", "bell's palsy (non-acute)", "B 12"])
    ]
    assert "line 4: 3 token pattern(s) are not plain words" in caplog.text


PLAIN = [concept("itch"), concept("gout")]
LABELLED = [concept("itch", label="Symptom"), concept("gout", label="Disease")]
WITH_IDS = [concept("itch", "pruritus", id="C001"), concept("gout", id="C002")]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (["itch", None, "gout"], PLAIN),
        (["itch", {"term": "gout"}], PLAIN),
        ({"version": 2, "name": "Ours", "terms": ["itch", "gout"]}, PLAIN),
        ({"data": ["itch", "gout"]}, PLAIN),
        ({"label": "Symptom", "terms": ["itch"]}, LABELLED[:1]),
        ({"Symptom": ["itch"], "Disease": ["gout"]}, LABELLED),
        ({"terms": {"Symptom": [{"name": "itch"}], "Disease": [{"name": "gout"}]}}, LABELLED),
        ({"itch": "Symptom", "gout": "Disease"}, LABELLED),
        ({"term": ["itch", "gout"], "label": ["Symptom", "Disease"]}, LABELLED),
        ({"term": {"0": "itch", "1": "gout"}, "label": {"0": "Symptom", "1": "Disease"}}, LABELLED),
        ([["term", "type"], ["itch", "Symptom"], ["gout", "Disease"]], LABELLED),
        ({"patterns": [{"label": "Symptom", "pattern": [{"LOWER": "itch"}]}]}, LABELLED[:1]),
        ({"C001": ["itch", "pruritus"], "C002": "gout"}, WITH_IDS),
        ({"itch": "C001", "pruritus": "C001", "gout": "C002"}, WITH_IDS),
        ({"C001": {"name": "itch", "synonyms": ["pruritus"]}, "C002": {"name": "gout"}}, WITH_IDS),
        ({"itch": {"id": "C001", "synonyms": ["pruritus"]}, "gout": {"id": "C002"}}, WITH_IDS),
        ([{"id": "C001", "name": "itch", "synonyms": [{"type": "x", "name": "pruritus"}]}], WITH_IDS[:1]),
        ([{"name": "itch", "children": [{"name": "gout", "children": []}]}], PLAIN),
        ({"id": "C001", "name": "itch", "synonyms": ["pruritus"]}, WITH_IDS[:1]),
        ([{"concept_id": "C001", "aliases": ["pruritus"], "canonical_name": "itch"}], WITH_IDS[:1]),
        ({"concepts": [{"id": "C001", "label": "itch", "synonyms": ["pruritus"]}]}, WITH_IDS[:1]),
    ],
)
def test_the_shapes_of_json(read, content, expected):
    assert read("a.json", content) == read("a.txt", content) == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", "id,term\nC001,itch | pruritus|\nC002,gout\n", WITH_IDS),
        ("a.csv", "id,name,synonyms\nC001,itch,pruritus; itch\nC002,gout,N/A\n", WITH_IDS),
        ("a.csv", 'id,name,aliases\nC001,itch,"pruritus\nitch"\nC002,gout,\n', WITH_IDS),
        ("a.csv", "id,name,synonyms\nC001,itch,\"['pruritus', 'itch']\"\nC002,gout,[]\n", WITH_IDS),
        ("a.csv", "code,Disease name,synonym 1,synonym 2\nC001,itch,,pruritus\nC002,gout,,\n", WITH_IDS),
        ("a.csv", "id,name,synonym\nC001,itch,itch\nC002,gout,\nC001,itch,pruritus\n", WITH_IDS),
        ("a.csv", "Class ID,Preferred Label,Obsolete\nC002,gout,false\nC003,ague,true\n", WITH_IDS[1:]),
        ("a.csv", 'name,synonyms\nx,"t(9;22); 1,4-dioxane"\n', [concept("x", "t(9;22)", "1,4-dioxane")]),
        ("a.csv", "Symptom,Synonyms\nitch,pruritus\n", [concept("itch", "pruritus")]),
        ("a.tsv", "# Fields:\n# DiseaseName\tDiseaseID\tAltDiseaseIDs\n#\ngout\tC002\t\n", WITH_IDS[1:]),
        ("a.txt", "id\tactive\tconceptId\tterm\n1\t1\tC002\tgout\n2\t0\tC002\tague\n", WITH_IDS[1:]),
        ("a.txt", "Our list\n\nterm;label\nitch;Symptom\ngout;Disease\n", LABELLED),
        ("a.dat", "label\tname\nSymptom\titch\nDisease\tgout\n", LABELLED),
        ("a.txt", "Terms\n- itch\n2. gout\n", PLAIN),
        ("a.txt", "1) itch\n2) gout\n", PLAIN),
        ("a.txt", "1. FC Ost\n1. SV West\n", [concept("1. FC Ost"), concept("1. SV West")]),
        ("a.txt", "2. Liga\n3. Liga\nPokal\n", list(map(concept, ["2. Liga", "3. Liga", "Pokal"]))),
        (
            "a.txt",
            "itch|skin, itchy|pruritus\ngout|arthritis, gouty\n",
            [concept("itch", "skin, itchy", "pruritus"), concept("gout", "arthritis, gouty")],
        ),
        ("a.csv", "name,synonyms\nitch; mild,tickle\n", [concept("itch; mild", "tickle")]),
        ("a.csv", "no,Disease name,country\n1,itch,Peru\n2,gout,Chad\n", PLAIN),
        ("a.csv", "name,symbol\nindium,In\n", [concept("indium")]),
        (
            "a.csv",
            "symbol,name,alias_symbol,alias_name\nQK1,quiet kinase,qk|QK-A,calm kinase\n",
            [concept("quiet kinase", "QK1", "qk", "QK-A", "calm kinase")],
        ),
        ("a.txt", '"itch"\n"gout"\n', PLAIN),
        ("a.txt", "itch|pruritus\ngout\n", [concept("itch", "pruritus"), concept("gout")]),
        (
            "a.txt",
            "[18F]FDG\ncare, long term\n<5 mm\n",
            list(map(concept, ["[18F]FDG", "care, long term", "<5 mm"])),
        ),
    ],
)
def test_tables_and_lists(read, name, content, expected):
    assert read(name, content) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.owl", "Class: Itch\n", "OWL or RDF"),
        ("a.txt", "# An ontology\n@prefix x: <http://example.org/> .\n", "OWL or RDF"),
        ("a.txt", '<?xml version="1.0"?>\n<terms>\n<term>itch</term>\n</terms>\n', "XML"),
        ("a.txt", "<term>itch</term>\n<term>gout</term>\n", "XML"),
        ("a.txt", "Symptom:\n  - itch\n", "YAML"),
        ("a.txt", "['itch', 'gout']", "not valid JSON"),
        ("a.txt", "L29.9 Itch\nM10.9 Gout\n", "spaces between its columns"),
        ("a.asc", "100$Itch$100$$\n200$Gout$200$$\n", "a row of a table"),
        ("a.txt", "itch|Symptom|C001\ngout|Disease\n", "a row of a table"),
        ("a.txt", "C001|itch|pruritus\nC002|gout\n", "a row of a table"),
        ("a.obo", "itch\n", "no [Term]"),
        ("a.json", '{"graphs": [{"nodes": []}]}', "edition in OBO"),
        ("a.jsonl", '{"text": "An itch.", "entities": []}\n', "--from-entities"),
        ("MRSTY.RRF", "C1|T1|A1|Finding|AT1||\n", "6 columns"),
    ],
)
def test_a_structured_file_is_never_a_list(read, name, content, cause):
    with pytest.raises(DataError, match=re.escape(cause)):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content", "counts"),
    [
        ("a.txt", "itch,ADR\ngout,Disease\n", [2, None, 4, 2]),
        ("a.txt", "itch\tADR\ngout\tDisease\n", [2, None, 4, 2]),
        ("a.csv", 'name,synonyms\nitch,"pruritus, itching"\n', [3, 2]),
        ("a.txt", "itch|pruritus\ngout|podagra\n", [2, None, 4, 2]),
        ("a.csv", 'name,alias\nitch,"pruritus, itching"\n', [3, 2]),
        ("a.csv", 'name,alias,other name\nitch,"pruritus, itching",tickle|prickle\n', [5, 4]),
        ("a.csv", "town,county_name\nAlby,Norfolk\nBale,Norfolk\n", [2, 1, None, None]),
        ("a.json", '{"NSTEMI": ["small infarct", "minor infarct"], "AF": ["fibrillation"]}', [3, 3, 5]),
        ("a.csv", "term\nitch; pruritus\n", [2, 1]),
        ("a.json", '{"itch": ["pruritus", "itching"], "pattern": ["design"]}', [3, 3, 5]),
        ("a.rrf", atom("C1", "Prurit", language="FRE") + atom("C1", "Prurito", language="SPA"), [1]),
    ],
)
def test_each_answer_to_a_question_works(tmp_path, name, content, counts):
    """``counts`` has the number of terms for each answer, or None for one that does not fit the file."""
    (tmp_path / name).write_text(content)
    question = " ".join(refusal_of("terms", tmp_path / name, "--output", tmp_path / "model").split())
    answers = re.findall(r"(?:--(?:format|option) (?:'[^']*'|[\w=]+) ?)+", question)
    for number, (answer, count) in enumerate(zip(answers, counts, strict=True)):
        if count:
            done = output_of(
                "terms", tmp_path / name, "--output", tmp_path / str(number), *shlex.split(answer)
            )
            assert f": {count} term(s)" in done


def test_commas_in_a_column_that_the_user_names_as_synonyms_are_asked_about(read):
    rows = "7\tAlby\tAalby,Albi\n" + "8\tBale\tBail\n" * 9
    options = {"header_row": 0, "term_column": 1, "synonym_columns": 2}
    with pytest.raises(DataError, match="one name or several"):
        read("a.tsv", rows, **options)
    assert read("a.tsv", rows, separator=",", **options)[0] == concept("Alby", "Aalby", "Albi")


def test_the_advice_for_rows_that_start_with_an_id_keeps_it_as_the_id(read):
    rows = "C001\titch\t12\nC001\tpruritus\t3\nC002\tgout\t5\n"
    with pytest.raises(DataError, match="header_row=0 --option term_column=1 --option concept_column=0,"):
        read("a.txt", rows)
    assert read("a.tsv", rows, header_row=0, term_column=1, concept_column=0) == WITH_IDS


@pytest.mark.parametrize(
    ("name", "content", "notices"),
    [
        (
            "a.obo",
            ONTOLOGY,
            ["1 obsolete term(s)", "2 broad, narrow or related synonym(s), such as 'shoulder'"],
        ),
        ("a.csv", "term,active\nitch,1\nague,0\n", ["line 3: 1 row(s)", "such as 'ague', are left out"]),
        ("MRCONSO.RRF", UMLS, ["2 obsolete or suppressed name(s)", "names in FRE are left out"]),
        ("a.txt", "itch\nSAD\n", ["1 acronym(s), such as SAD", "--case fold"]),
        (
            "a.csv",
            "term" + "".join(f",column {n}" for n in range(20)) + "\nitch" + ",x" * 20,
            ["'column 19'"],
        ),
    ],
)
def test_the_command_says_what_it_leaves_out(tmp_path, caplog, name, content, notices):
    (tmp_path / name).write_text(content)
    output_of("terms", tmp_path / name, "--output", tmp_path / "model")
    warnings = " ".join(record.message for record in caplog.records if record.levelname == "WARNING")
    assert [notice for notice in notices if notice not in warnings] == []
