import hashlib
import json
import random
from collections import Counter
from dataclasses import replace

import pytest

from nerkit.data.writers.opening import write_documents
from nerkit_readers.corpora import columns
from tests.attributes import described
from tests.cli import output_of, refusal_of, run
from tests.documents import annotated
from tests.samples import DISCONTINUOUS, SAMPLES, found, json_lines, read, write
from tests.served import serving


def checked(*arguments):
    return json.loads(output_of("data", "check", "--json", *arguments))


def test_check_counts(tmp_path):
    report = checked(SAMPLES["w2ner"].save(tmp_path))
    counts = [
        report[key] for key in ("documents", "sentences", "tokens", "entities", "nested", "discontinuous")
    ]
    assert counts == [2, 2, 10, 4, 2, 1]
    assert report["labels"] == {"ADR": 2, "Drug": 1, "Part": 1}
    assert report["lengths"] == {"1": 2, "2": 2}
    assert report["levels"] == report["fragments"] == {"1": 3, "2": 1}


def test_check_counts_attributes_and_concepts(tmp_path):
    documents = []
    for n in range(12):
        attributes = {"negated": n < 3, "side": "left" if n else "[/b]\x1b", "ref": f"T{n}"}
        (entity,) = described("rash", ("ADR", "rash", attributes)).entities
        linked = replace(entity, meta=entity.meta | {"concepts": ["C1"] if n < 5 else []})
        documents.append(replace(annotated("rash"), entities=[linked]))
    write_documents(documents, path := tmp_path / "a.jsonl")
    report = checked(path)
    assert report["with_concepts"] == 5
    assert report["attributes"] == {
        "negated": {"entities": 3, "values": {"true": 3}},
        "ref": {"entities": 12, "values": {}},
        "side": {"entities": 12, "values": {"[/b]\x1b": 1, "left": 11}},
    }
    shown = output_of("data", "check", path)
    rows = [line.split() for line in shown.splitlines()]
    assert all(row in rows for row in (["with", "concepts", "5"], ["negated", "3"], ["left", "11"]))
    assert "'negated' has only 3 example(s)" in shown
    assert "'ref' is not learned" in shown
    assert "will predict only its other values" in shown
    assert "T7" not in shown and "\x1b" not in shown


def test_check_advises_by_the_data(tmp_path):
    path = SAMPLES["w2ner"].save(tmp_path)
    assert f"nerkit train hybrid --var train={path} --var 'widths=[1,2]' --var depth=2" in output_of(
        "data", "check", path
    )
    write_documents([annotated("a b c d e", ("X", "a b c d e"))], tmp_path / "long.jsonl")
    advice = checked(tmp_path / "long.jsonl")["advice"]
    assert (advice["config"], advice["widths"], advice["depth"]) == ("br", [1, 2, 4, 8], None)


def test_check_counts_what_is_out_of_reach_and_keeps_it_in_the_gold(tmp_path):
    document = annotated("Took anti-TNFalpha. It hurt.", ("P", "TNF"), ("P", "anti"), ("X", "TNFalpha. It"))
    write_documents([document], tmp_path / "a.jsonl")
    report = checked(tmp_path / "a.jsonl")
    assert (report["entities"], report["inside_a_token"], report["across_sentences"]) == (3, 1, 1)


def test_check_finds_duplicates_between_splits(tmp_path):
    train = write(tmp_path, {"train.jsonl": json_lines({"text": "A rash. It faded."}, {"text": "No fever."})})
    test = write(tmp_path, {"test.jsonl": json_lines({"text": "no  fever."}, {"text": "A rash. It grew."})})
    assert checked(train, test)["duplicates"] == [
        {"source": str(test), "also_in": str(train), "documents": 1, "sentences": 2}
    ]
    assert "read as text without annotations" in output_of("data", "check", train, test)


def test_check_lists_every_problem_and_fails_on_broken_records(tmp_path):
    spaced = json_lines({"id": "a", "text": "a rash", "entities": [{"label": "X", "start": 1, "end": 6}]})
    path = write(tmp_path, {"a.jsonl": spaced * 7 + "{\n"})
    result = run("data", "check", path)
    assert result.status == 2 and "1 broken record" in result.err
    assert all(f"{path}, line {number}: " in result.out for number in range(1, 9))
    problems = json.loads(run("data", "check", path, "--json").out)["problems"]
    assert Counter(p["kind"] for p in problems) == {"trimmed": 7, "repeated id": 6, "broken record": 1}


def test_check_points_out_labels_that_differ_only_in_spelling(tmp_path):
    labels = ["cell_type", "cell_type", "Cell Type", "ER+", "ER-"]
    write_documents([annotated("rash", (label, "rash")) for label in labels], tmp_path / "a.jsonl")
    (problem,) = checked(tmp_path / "a.jsonl")["problems"]
    assert "'Cell Type' looks like 'cell_type'" in problem["message"]


def test_check_shows_a_label_as_text(tmp_path):
    write_documents([annotated("rash", ("[/b]\x1b[2J", "rash"))], tmp_path / "a.jsonl")
    shown = output_of("data", "check", tmp_path / "a.jsonl")
    assert "[/b]" in shown and "\x1b" not in shown


def test_convert_through_every_lossless_format(tmp_path):
    source = SAMPLES["dai"].save(tmp_path)
    for name, format in [("b", "brat"), ("c.jsonl.gz", "jsonl"), ("d.json", "w2ner")]:
        output_of("data", "convert", source, source := tmp_path / name, "--to", format)
        assert found(read(source)[0]) == DISCONTINUOUS


def test_convert_filters_renames_and_writes_to_standard_output(tmp_path):
    path = SAMPLES["ace"].save(tmp_path)
    reading = ["--format", "ace", "--option", "span=head", "--label", "ADR", "--rename", "ADR=Effect"]
    (entity,) = json.loads(output_of("data", "convert", path, "-", *reading))["entities"]
    assert (entity["label"], entity["text"]) == ("Effect", "pain")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["out.conll"], "1 discontinuous"),
        (["a.jsonl"], "is an input"),
        (["out", "--to", "konll"], "Did you mean 'conll'"),
        (["out", "--rename", "ADR"], "OLD=NEW"),
        (["out", "--offsets", "bytes"], "utf8"),
        (["out", "--format", "jsonl", "--option", "ofsets=utf8"], "Did you mean 'offsets'"),
        (["-", "--to", "brat"], "folder of files"),
    ],
)
def test_convert_refuses_and_writes_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert message in refusal_of("data", "convert", SAMPLES["jsonl"].save(tmp_path), *arguments)
    assert [path.name for path in tmp_path.iterdir()] == ["a.jsonl"]


def test_convert_never_replaces_a_file_that_it_reads(tmp_path):
    path = SAMPLES["brat"].save(tmp_path)
    for source in (tmp_path, tmp_path / "*.ann"):
        assert "no .ann files" in refusal_of("data", "convert", source, path, "--force")
        text = path.with_suffix(".txt")
        assert "is an input" in refusal_of("data", "convert", tmp_path, text, "--to", "conll", "--force")


@pytest.fixture
def corpus(tmp_path):
    rng = random.Random(0)
    labels = ["Rare"] * 10 + ["Some"] * 40 + ["Common"] * 130 + [None] * 20
    rng.shuffle(labels)
    documents = [
        annotated(f"rash {i}", *([(label, "rash")] if label else []), id=str(i))
        for i, label in enumerate(labels)
    ]
    write_documents(documents, tmp_path / "all.jsonl")
    return tmp_path / "all.jsonl"


def split(source, folder, *arguments):
    output_of("data", "split", source, folder, *arguments)
    return {path.stem: read(path)[0] for path in folder.iterdir()}


def test_split_is_seeded_complete_and_balanced(corpus, tmp_path):
    parts = split(corpus, tmp_path / "a")
    assert {name: len(part) for name, part in parts.items()} == {"train": 160, "validation": 20, "test": 20}
    assert len({document.id for part in parts.values() for document in part}) == 200
    for name in ("validation", "test"):
        assert Counter(label for label, _ in found(parts[name])) == {"Rare": 1, "Some": 4, "Common": 13}
    assert split(corpus, tmp_path / "b") == parts != split(corpus, tmp_path / "c", "--seed", 1)


def test_split_keeps_equal_texts_together(corpus, tmp_path):
    corpus.write_text(corpus.read_text() * 2)
    parts = split(corpus, tmp_path / "a", "--test", 0, "--validation", 0.5, "--to", "conll")
    assert parts.keys() == {"train", "validation"}
    assert not {document.text for document in parts["train"]} & {d.text for d in parts["validation"]}


def test_split_leaves_no_part_empty(tmp_path):
    source = write(tmp_path, {"a.jsonl": json_lines(*({"text": text} for text in "abc"))})
    assert [len(part) for part in split(source, tmp_path / "out").values()] == [1, 1, 1]


def test_split_refuses(corpus, tmp_path):
    assert "is an input" in refusal_of("data", "split", corpus, tmp_path)
    assert "shares" in refusal_of("data", "split", corpus, tmp_path / "a", "--test", 20)
    assert "at least 3" in refusal_of("data", "split", SAMPLES["conll"].save(tmp_path), tmp_path / "a")
    assert not (tmp_path / "a").exists()


def test_download_then_check_a_corpus_by_name(tmp_path, monkeypatch):
    content = b"Oslo\tB-location\nsleeps\tO\n"
    files = {split: (f"{split}.conll", hashlib.sha256(content).hexdigest()) for split in columns.Wnut17.files}
    monkeypatch.setenv("NERKIT_DATA", str(tmp_path))
    monkeypatch.setattr(columns.Wnut17, "files", files)
    with serving({name: content for name, _ in files.values()}) as (address, asked):
        monkeypatch.setattr(columns, "addresses", lambda repository, commit, path: [f"{address}/{path}"])
        assert output_of("data", "download", "wnut17") == f"{tmp_path / 'wnut17'}\n"
        assert list(checked("wnut17")["sources"]) == ["train", "validation", "test"]
    assert len(asked) == 3


def test_check_knows_the_splits_of_the_shipped_corpus():
    assert list(checked("quickstart")["sources"]) == ["train", "validation"]


def test_download_lists_the_corpora():
    assert "Did you mean 'genia'" in refusal_of("data", "download", "genie")
