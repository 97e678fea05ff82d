"""Each corpus's reader, on invented files in that corpus's layout."""

import hashlib
import io
import shutil
import tarfile

import pytest

from nerkit.data import DataError, DownloadError
from nerkit_readers.corpora import chia, craft, fda_adr
from nerkit_readers.corpora.github import content_sha256
from tests.samples import BOTH, FLAT, SAMPLES, found, read, write
from tests.served import serving


def archive(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def ids(folder, corpus, **options):
    splits = ("train", "validation", "test")
    return [[d.id for d in read(split, corpus, folder=str(folder), **options)[0]] for split in splits]


@pytest.mark.parametrize("corpus", ["cadec", "ace2005", "share13", "share14", "conll2003", "ontonotes5"])
def test_a_missing_licensed_corpus_says_what_to_put_where(corpus, tmp_path, monkeypatch):
    monkeypatch.setenv("NERKIT_DATA", str(tmp_path))
    with pytest.raises(DataError, match="cannot be downloaded") as error:
        read("train", corpus)
    assert str(tmp_path / corpus) in str(error.value)


def test_a_misspelled_split_gets_the_near_match():
    with pytest.raises(DataError, match="Did you mean 'validation'"):
        read("valdation", "cadec")


def test_chia_is_split_by_trial_whether_unpacked_or_downloaded(tmp_path, monkeypatch):
    annotations = "T1\tDrug 9 16\taspirin\nT2\tNon-query-able 19 25\tSevere\n"
    for name in [f"NCT{trial}_{section}" for trial in range(5) for section in ("inc", "exc")]:
        write(tmp_path / "unpacked", {f"{name}.txt": BOTH, f"{name}.ann": annotations})
    expected = [
        [f"NCT{trial}_{part}" for trial in trials for part in ("exc", "inc")] for trials in ("4", "23", "01")
    ]
    assert ids(tmp_path / "unpacked", "chia") == expected
    documents, problems = read("train", "chia", folder=str(tmp_path / "unpacked"))
    assert found(documents) == [("Drug", "aspirin")] * 2
    assert [problem.kind for problem in problems] == ["corpus differs"]

    shutil.make_archive(tmp_path / "chia", "zip", tmp_path / "unpacked")
    with serving({"chia": (tmp_path / "chia.zip").read_bytes()}) as (address, _):
        monkeypatch.setattr(chia, "_URL", f"{address}/chia")
        assert ids(tmp_path / "downloaded", "chia") == expected


def test_chia_negates_the_first_argument_and_has_no_other_attribute(tmp_path):
    annotations = (
        "T1\tNegation 0 2\tNo\nT2\tCondition 3 7\trash\nR1\tHas_negation Arg1:T2 Arg2:T1\t\n"
        "R2\tAND Arg1:T1 Arg2:T2\nA1\tOptional T2\n"
    )
    write(tmp_path, {"NCT0_inc.txt": "No rash", "NCT0_inc.ann": annotations})
    (document,) = read("test", "chia", folder=str(tmp_path))[0]
    assert [entity.meta for entity in document.entities] == [{}, {"attributes": {"negated": True}}]


def test_fda_adr_reads_roles_as_flags_and_codes_as_concepts(tmp_path, monkeypatch):
    lines = [
        "T1\tADR 0 4\trash",
        "T2\tADR 5 9\titch",
        "E1\tADR:T1 Effect:E9 Hypothetical2:E8",
        "E2\tADR:T1 Negated:E7",
        "A1\tMEDDRA-PT-ID E1 1",
        "A2\tMEDDRA-PT E1 First name",
        "A3\tMEDDRA-PT-ID E2 2",
        "A4\tMEDDRA-PT E2 Second name",
        "A5\tCUI E1 C1",
        "A6\tflag T2 unmapped",
    ]
    write(tmp_path, {"Txt/A_adverse.txt": "rash itch", "Brat/A_adverse.ann": "\n".join(lines)})
    monkeypatch.setattr(fda_adr, "_DOCUMENTS", 1)
    rash, itch = read("test", "fda_adr", folder=str(tmp_path))[0][0].entities
    assert rash.meta == {
        "attributes": {"hypothetical": True, "negated": True},
        "concepts": ["1", "2"],
        "concept_name": "First name",
        "coding": {"CUI": ["C1"]},
    }
    assert itch.meta == {"concepts": []}


@pytest.mark.parametrize("inner", ["", "cadec/"])
def test_cadec(tmp_path, inner):
    annotations = "T1\tDrug 9 16\taspirin\nT2\tADR 43 47;26 31\tpain joint\n#1\tAnnotatorNotes T2\tknee\n"
    files = {
        "text/A.1.txt": BOTH,
        "original/A.1.ann": annotations,
        "text/A.2.txt": "",
        "original/A.2.ann": "",
    }
    write(tmp_path, {inner + name: text for name, text in files.items()})
    write(tmp_path, {"split/train.id": "A.1\nA.2\n", "split/dev.id": "A.2\n", "split/test.id": "A.2\nA.3\n"})
    post, empty = read("train", "cadec", folder=str(tmp_path))[0]
    assert (post.id, found([post]), post.sentences) == ("A.1", [("ADR", "joint pain")], [(0, 18), (19, 49)])
    assert empty.entities == []
    assert ("Drug", "aspirin") in found(read("train", "cadec", folder=str(tmp_path), all_labels=True)[0])
    with pytest.raises(DataError, match=r"test\.id, line 2: the document 'A\.3' is not in"):
        read("test", "cadec", folder=str(tmp_path))


def test_craft_is_downloaded_file_by_file_and_checked(tmp_path, monkeypatch):
    def annotated(start, end, id, name):
        return (
            f'<annotations textSource=""><annotation><mention id="m"/><span start="{start}" end="{end}"/>'
            f'</annotation><classMention id="m"><mentionClass id="{id}">{name}</mentionClass></classMention>'
            "</annotations>"
        ).encode()

    article = {
        "articles/txt/1.txt": b"liver cells",
        "concept-annotation/CL/CL/knowtator/1.txt.knowtator.xml": annotated(0, 11, "CL:1", "hepatocyte"),
        "concept-annotation/UBERON/UBERON/knowtator/1.txt.knowtator.xml": annotated(
            0, 5, "UBERON:2", "liver"
        ),
    }
    others = {f"concept-annotation/{name}/{name}/{name}.obo.zip": b"1" for name in ("CL", "UBERON")}
    others["articles/ids/ids.txt"] = b"1"
    sha256 = hashlib.sha256(b"1").hexdigest()
    monkeypatch.setattr(craft, "_LISTS", {"test": ("ids.txt", sha256)})
    monkeypatch.setattr(craft, "_ONTOLOGY_SHA256", {"CL": sha256, "UBERON": sha256})
    with serving(article | others) as (address, _):
        monkeypatch.setattr(craft, "addresses", lambda repository, commit, path: [f"{address}/{path}"])
        with pytest.raises(DownloadError, match="does not hold the expected corpus"):
            read("test", "craft", folder=str(tmp_path))
        monkeypatch.setattr(craft, "_CONTENT_SHA256", content_sha256(article))
        (document,) = read("test", "craft", folder=str(tmp_path))[0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["CL.obo.zip", "UBERON.obo.zip", "craft.zip"]
    assert found([document]) == [("CL", "liver cells"), ("UBERON", "liver")]
    assert document.entities[0].meta == {"concepts": ["CL:1"], "concept_name": "hepatocyte"}

    clone = tmp_path / "clone"
    shutil.unpack_archive(tmp_path / "craft.zip", clone)
    assert found(read("test", "craft", folder=str(clone), ontology="UBERON")[0]) == [("UBERON", "liver")]
    (clone / "articles/txt/1.txt").unlink()
    with pytest.raises(DataError, match=r"the corpus lacks articles/txt/1\.txt"):
        read("test", "craft", folder=str(clone))


def test_ace2005_reads_the_last_pass_of_each_listed_document(tmp_path):
    for id in ("NW_1.1", "NW_1.2", "NW_1.3"):
        for name, text in SAMPLES["ace"].files.items():
            write(
                tmp_path / "data/English/nw", {f"timex2norm/{id}{name[1:]}": text, f"adj/{id}{name[1:]}": ""}
            )
    with pytest.raises(DataError, match="no official split"):
        ids(tmp_path, "ace2005")
    write(
        tmp_path / "lists",
        {"train.txt": "nw/timex2norm/NW_1.1\n", "dev.txt": "NW_1.2.sgm", "test.txt": "NW_1.3"},
    )
    lists = str(tmp_path / "lists")
    assert ids(tmp_path, "ace2005", split_lists=lists) == [["NW_1.1"], ["NW_1.2"], ["NW_1.3"]]
    heads, _ = read("test", "ace2005", folder=str(tmp_path), split_lists=lists, span="head")
    assert found(heads) == [("Drug", "aspirin"), ("ADR", "pain")]


@pytest.mark.parametrize("corpus", ["share13", "share14"])
def test_share_holds_validation_out_of_the_training_reports(tmp_path, corpus):
    line = next(iter(SAMPLES[corpus].files.values()))
    for part, id in [("test", "t"), *(("train", f"r{number}") for number in range(10))]:
        write(
            tmp_path / part,
            {f"text/{id}.txt": BOTH, f"gold/{id}.pipe.txt": line.replace("a.txt", f"{id}.txt")},
        )
    assert ids(tmp_path, corpus) == [[f"r{number}" for number in range(9)], ["r9"], ["t"]]
    write(tmp_path, {"split/dev.txt": "r0.txt\n"})
    assert ids(tmp_path, corpus)[:2] == [[f"r{number}" for number in range(1, 10)], ["r0"]]
    assert found(read("test", corpus, folder=str(tmp_path))[0]) == SAMPLES[corpus].entities


def test_conll2003(tmp_path):
    text = "-DOCSTART- -X- O O\n\nOslo NNP I-NP I-LOC\nsleeps VBZ I-VP O\n\n"
    write(tmp_path, {"eng.train": text * 2, "valid.txt": text, "eng.testb": text})
    assert ids(tmp_path, "conll2003") == [["train-1", "train-2"], ["validation-1"], ["test-1"]]
    assert found(read("test", "conll2003", folder=str(tmp_path))[0]) == [("LOC", "Oslo")]


def test_ontonotes5_leaves_out_other_languages_and_the_unannotated_genre(tmp_path):
    (text,) = SAMPLES["conll2012"].files.values()
    for split in ("train", "development", "test"):
        for part in ("english/annotations/nw", "english/annotations/pt", "chinese/annotations/nw"):
            write(tmp_path, {f"{split}/data/{part}/a.v4_gold_conll": text})
    assert ids(tmp_path, "ontonotes5") == [["nw/a/1-0"]] * 3
    assert found(read("test", "ontonotes5", folder=str(tmp_path))[0]) == FLAT


@pytest.mark.parametrize("lex", ["(AND red_cell white_cell)", "(AND misspelled terms)"])
def test_genia_coordination(tmp_path, lex):
    pieces = '<cons lex="red*">red</cons> and <cons lex="white*">white</cons> <cons lex="*cell">cells</cons>'
    sentence = (
        '<cons lex="IL-9" sem="G#protein_molecule">IL-9</cons> wakes '
        f'<cons lex="{lex}" sem="(AND G#cell_type G#cell_line)">{pieces}</cons>.'
    )
    xml = f"<set><article><title><sentence>{sentence}</sentence></title></article></set>"
    files = {
        "GENIAcorpus3.02.tgz": archive({"GENIA_term_3.02/GENIAcorpus3.02.xml": xml.encode()}),
        "GENIAtrain.pos": "TI/LS -/: IL-9/NN wakes/VBZ red/JJ and/CC white/JJ cells/NNS ./.\n",
        "GENIAtest.pos": "",
    }
    write(tmp_path, files)
    (document,), _ = read("train", "genia", folder=str(tmp_path))
    assert found([document]) == [("protein", "IL-9"), ("cell_type", "red and white cells")]
    assert document.pos[:4] == ["NN", "NN", "NN", "VBZ"]
    resolved, _ = read("train", "genia", folder=str(tmp_path), resolve_coordination=True)
    assert found(resolved)[1:] == [("cell_type", "red cells"), ("cell_line", "white cells")]


def test_the_fda_archive_is_checked_and_unpacks_only_inside_its_folder(tmp_path, monkeypatch):
    files = {"Txt/A_adverse.txt": b"rash", "Brat/A_adverse.ann": b"T1\tADR 0 4\trash\n"}
    members = {f"top/MetaMapFiles/{name}": content for name, content in files.items()}
    members["top/MetaMapFiles/Txt/../../outside.txt"] = members["../outside.txt"] = b"no"
    with serving({"fda.tar.gz": archive(members)}) as (address, _):
        monkeypatch.setattr(fda_adr, "_URLS", [f"{address}/fda.tar.gz"])
        with pytest.raises(DownloadError, match="does not hold the expected corpus"):
            read("test", "fda_adr", folder=str(tmp_path / "fda"))
        monkeypatch.setattr(fda_adr, "_CONTENT_SHA256", content_sha256(files))
        assert found(read("test", "fda_adr", folder=str(tmp_path / "fda"))[0]) == [("ADR", "rash")]
    assert not list(tmp_path.rglob("outside.txt"))
