"""The one rule for outputs, in each command that writes and in Python."""

import errno
import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

import nerkit
from nerkit import Document, NerkitError
from nerkit.outputs import creating
from tests.cli import output_of, refusal_of
from tests.documents import annotated
from tests.samples import write
from tests.signals import skip_if_ignored
from tests.tiny import experiment

NOTES = [
    annotated("A rash came.", ("ADR", "rash")),
    annotated("Then nausea.", ("ADR", "nausea")),
    annotated("No rash now.", ("ADR", "rash")),
    annotated("All is well."),
]
FILES = {
    "convert": (["data", "convert", "notes.jsonl"], "out.jsonl"),
    "convert to a workbook": (["data", "convert", "notes.jsonl"], "out.xlsx"),
    "mark": (["data", "mark", "notes.jsonl", "--own-labels"], "out.jsonl"),
    "match": (["data", "match", "model", "notes.jsonl"], "out.jsonl"),
    "predict": (["predict", "model", "notes.jsonl", "--output"], "out.jsonl"),
    "predict a text": (["predict", "model", "--text", "A rash.", "--output"], "out.csv.gz"),
    "suggest": (["suggest", "model", "notes.jsonl", "--count", 2, "--output"], "out.xlsx"),
    "audit": (["audit", "notes.jsonl", "--output"], "out.json"),
    "report": (["report", "notes.jsonl", "notes.jsonl", "--output"], "out.html"),
    "configs": (["configs", "br", "--copy"], "out.jsonnet"),
}
FOLDERS = {
    "convert": ["data", "convert", "notes.jsonl", "--to", "brat"],
    "split": ["data", "split", "notes.jsonl", "--validation", 0.3, "--test", 0],
    "predict": ["predict", "model", "notes.jsonl", "--output-format", "brat", "--output"],
    "terms": ["terms", "terms.csv", "--output"],
    "ensemble": ["ensemble", "model", "other", "--output"],
}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions and signals")


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    nerkit.write(NOTES, "notes.jsonl")
    Path("terms.csv").write_text("term,label\nrash,ADR\nZorin,Drug & <co>\n")
    output_of("terms", "terms.csv", "--output", "model")
    output_of("terms", "terms.csv", "--output", "other", "--label", "ADR")


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def names_in(folder):
    return [path.name for path in Path(folder).iterdir()]


def hidden_files():
    return sorted(path.name for path in Path().glob(".*"))


@posix_only
@pytest.mark.parametrize("name", FILES)
def test_a_file_with_content_is_replaced_only_by_force_and_keeps_its_mode(name):
    command, output = FILES[name]
    Path(output).write_text("a week's work")
    Path(output).chmod(0o600)
    assert "add --force" in refusal_of(*command, output)
    assert Path(output).read_text() == "a week's work"

    output_of(*command, output, "--force")
    assert Path(output).read_bytes() != b"a week's work"
    assert mode_of(output) == 0o600 and hidden_files() == []


@pytest.mark.parametrize("name", FILES)
def test_an_empty_file_needs_no_force(name):
    command, output = FILES[name]
    Path(output).touch()
    output_of(*command, output)
    assert Path(output).stat().st_size > 0


@posix_only
@pytest.mark.parametrize("name", FOLDERS)
def test_a_folder_with_content_is_replaced_only_by_force_and_keeps_its_mode(name):
    Path("out").mkdir(mode=0o700)
    Path("out/mine.txt").write_text("a week's work")
    assert "add --force" in refusal_of(*FOLDERS[name], "out")
    assert names_in("out") == ["mine.txt"]

    output_of(*FOLDERS[name], "out", "--force")
    assert names_in("out") and not Path("out/mine.txt").exists()
    assert mode_of("out") == 0o700 and hidden_files() == []


@posix_only
def test_new_outputs_have_ordinary_permissions():
    Path("plain").mkdir()
    Path("plain.txt").touch()
    assert (mode_of("notes.jsonl"), mode_of("model")) == (mode_of("plain.txt"), mode_of("plain"))


@pytest.mark.parametrize(
    "command",
    [
        ["data", "convert", "data/notes.jsonl", "data/notes.jsonl"],
        ["data", "convert", "data/*.jsonl", "data", "--to", "brat"],
        ["data", "split", "data/notes.jsonl", "data"],
        ["predict", "model", "data", "--output", "data/notes.jsonl"],
        ["predict", "model", "--text", "A rash.", "--output-format", "brat", "--output", "model"],
        [
            "suggest",
            "model",
            "notes.jsonl",
            "--count",
            1,
            "--annotated",
            "data",
            "--output",
            "data/notes.jsonl",
        ],
        ["terms", "data/notes.jsonl", "--from-entities", "--output", "data"],
        ["ensemble", "model", "other", "--output", "model"],
    ],
)
def test_not_even_force_replaces_an_input(command):
    nerkit.write(NOTES, "data/notes.jsonl")
    assert "is an input" in refusal_of(*command, "--force")
    assert nerkit.read("data") == NOTES and nerkit.load("model")


def test_not_even_force_replaces_the_current_folder(monkeypatch):
    Path("project/deep").mkdir(parents=True)
    monkeypatch.chdir("project/deep")
    for output in (".", ".."):
        assert "current folder" in refusal_of("terms", "../../terms.csv", "--output", output, "--force")


def test_python_follows_the_rule_and_is_told_its_own_argument():
    with pytest.raises(NerkitError, match="add force=True"):
        nerkit.write(NOTES[:1], "notes.jsonl")
    assert nerkit.read("notes.jsonl") == NOTES
    nerkit.write(NOTES[:1], "notes.jsonl", force=True)
    assert nerkit.read("notes.jsonl") == NOTES[:1]


@pytest.mark.parametrize(("format", "theirs"), [("jsonl", "out"), ("brat", "out/theirs.txt")])
def test_what_is_put_there_during_the_work_is_kept(format, theirs):
    def slowly():
        yield NOTES[0]
        Path(theirs).parent.mkdir(exist_ok=True)
        Path(theirs).write_text("a week's work")
        yield NOTES[1]

    with pytest.raises(NerkitError, match="already exists"):
        nerkit.write(slowly(), "out", format)
    assert Path(theirs).read_text() == "a week's work" and hidden_files() == []


def test_a_folder_is_put_back_if_its_replacement_cannot_be_moved_in(monkeypatch):
    rename = Path.rename

    def failing(path, target):
        if path.name == "model" and path.parent.suffix == ".partial":
            raise OSError(errno.EIO, "Input/output error")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(OSError, match="Input/output"), creating(Path("model"), True, folder=True) as draft:
        draft.mkdir()
    assert nerkit.load("model")("A rash.").entities


@pytest.mark.parametrize(
    ("output", "format", "cause"),
    [
        ("out.csv", "jsonl", "is named as csv"),
        ("out.jsonl", "csv", "is named as jsonl"),
        ("out.jsonl", "label_studio", "is named as jsonl"),
        ("out.html", "jsonl", "is named as html"),
        ("out.json", "conll", "is named as json"),
        ("out.xslx", None, "Did you mean '.xlsx'?"),
        ("out.tgz", None, "no .tgz files"),
        ("out.tar.gz", "jsonl", "no .tar files"),
        ("out.ann", None, "no .ann files"),
        ("out.txt", None, "or name the format"),
    ],
)
def test_no_file_gets_a_name_that_belies_it(output, format, cause):
    assert cause in refusal_of("data", "convert", "notes.jsonl", output, *["--to", format] * bool(format))
    assert not Path(output).exists()


@pytest.mark.parametrize(
    ("output", "format", "start"),
    [
        ("out.HTML", None, "<!DOCTYPE html>"),
        ("out.txt", "conll", "A\tO"),
        ("out.json", "w2ner", "[\n"),
        ("out.json", None, "[\n"),
        ("out.json", "jsonl", "{"),
        ("out.2024", None, "{"),
        ("tmp.Xq3bT9kLm2", None, "{"),
    ],
)
def test_names_that_fit(output, format, start):
    output_of("data", "convert", "notes.jsonl", output, *["--to", format] * bool(format))
    assert Path(output).read_text().startswith(start)


@pytest.mark.parametrize("output", ["out.xlsx", "out.csv", "out.tsv"])
@pytest.mark.parametrize("way", ["convert", "suggest", "python"])
def test_a_table_that_is_not_of_findings_has_every_document(way, output):
    if way == "python":
        nerkit.write(NOTES, output)
    elif way == "convert":
        output_of("data", "convert", "notes.jsonl", output)
    else:
        output_of("suggest", "model", "notes.jsonl", "--count", 4, "--output", output)
    assert sorted(document.text for document in nerkit.read(output)) == sorted(note.text for note in NOTES)


def test_label_studio_gets_a_config_that_declares_every_label_of_the_model(caplog):
    command = ["suggest", "model", "notes.jsonl", "--count", 2, "--output-format", "label_studio", "--output"]
    output_of(*command, "next.json")
    assert "Wrote next.config.xml" in caplog.text
    config = ElementTree.parse("next.config.xml")
    assert [label.get("value") for label in config.iterfind("Labels/Label")] == ["ADR", "Drug & <co>"]
    assert config.find("Labels").attrib == {"name": "label", "toName": config.find("Text").get("name")}

    Path("next.json").unlink()
    assert "next.config.xml already exists" in refusal_of(*command, "next.json")


def test_the_text_of_a_stand_off_file_is_an_input_too():
    nerkit.write(NOTES[:1], "brat", "brat")
    assert "is an input" in refusal_of(
        "data", "convert", "brat/000001.ann", "brat/000001.txt", "--to", "conll", "--force"
    )


@posix_only
def test_standard_output_by_its_path_is_appended_to():
    with Path("notes.jsonl").open("a") as log:
        command = [
            sys.executable,
            "-m",
            "nerkit",
            "predict",
            "model",
            "--text",
            "A rash.",
            "--output",
            "/dev/stdout",
        ]
        subprocess.run(command, stdout=log, check=True)
    assert [document.text for document in nerkit.read("notes.jsonl")] == [*(n.text for n in NOTES), "A rash."]


@pytest.mark.parametrize("flag", ["--recover", "--force"])
@pytest.mark.parametrize("other", ["predictions/gold.jsonl", "config.json", "notes.txt"])
def test_train_does_not_take_a_folder_with_a_log_for_its_own(flag, other):
    write(Path(), {"mine/log": "started\n", f"mine/{other}": "{}"})
    write(Path(), {"config.json": json.dumps(experiment(Path("notes.jsonl"), epochs=1), default=str)})
    assert "is not a run" in refusal_of("train", "config.json", "-s", "mine", flag)
    assert Path("mine", other).read_text() == "{}" and Path("mine/log").read_text() == "started\n"


def test_train_does_not_replace_its_own_data_or_teacher(tiny_run):
    shutil.copytree(tiny_run, "run")
    shutil.copy("notes.jsonl", "run/predictions/corrected.jsonl")
    for train in ("run/predictions/corrected.jsonl", [{"path": "notes.jsonl", "teacher": "run"}]):
        with pytest.raises(NerkitError, match="is an input"):
            nerkit.train(experiment(Path("notes.jsonl")), "run", overrides={"data.train": train}, force=True)
    assert Path("run/predictions/corrected.jsonl").exists()


@pytest.mark.parametrize(
    ("command", "name"),
    [(["sweep", "config.json"], "sweep.json"), (["audit", "notes.jsonl", "--folds", 2], "folds.json")],
)
def test_a_folder_of_runs_keeps_a_file_that_is_not_its_own(command, name):
    write(
        Path(),
        {
            f"mine/{name}": '{"mine": 1}',
            "config.json": json.dumps(experiment(Path("notes.jsonl")), default=str),
        },
    )
    assert "Choose another folder" in refusal_of(*command, "-s", "mine")
    assert Path("mine", name).read_text() == '{"mine": 1}'


def test_conll_does_not_pass_unannotated_documents_for_ones_with_no_entities():
    mixed = [NOTES[0], Document("Hives too.")]
    with pytest.raises(NerkitError, match=r"1 of the documents are not annotated.*drop=True"):
        nerkit.write(mixed, "out.conll")
    nerkit.write(mixed, "out.conll", drop=True)
    assert "Hives" not in Path("out.conll").read_text() and len(nerkit.read("out.conll")) == 1


def test_messages_show_a_labels_control_characters_as_text():
    nerkit.write([annotated("A rash.", ("\x1b]0;title\x07", "rash"))], "odd.jsonl")
    message = refusal_of("data", "mark", "odd.jsonl", "out.jsonl", "--done-label", "Done")
    assert "␛]0;title␇" in message and "\x1b" not in message


SLOW_READER = """
import time
from pathlib import Path
from nerkit import DatasetReader, Document
from nerkit.data import FileReader

@DatasetReader.register("slow")
class Slow(FileReader):
    def read_file(self, file):
        yield Document(file.text())
        Path("reading").touch()
        time.sleep(60)
"""


@pytest.fixture
def job_on_an_archive(monkeypatch):
    """A command that has unpacked an archive into ``temporary``, and is half way through its output."""
    Path("slow.py").write_text(SLOW_READER)
    Path("temporary").mkdir()
    with zipfile.ZipFile("notes.zip", "w") as archive:
        archive.writestr("note.txt", "A private rash.")
    monkeypatch.setenv("TMPDIR", str(Path("temporary").resolve()))
    command = "data convert notes.zip out.jsonl --format slow --include-package slow.py"
    with subprocess.Popen([sys.executable, "-m", "nerkit", *command.split()]) as job:
        while not Path("reading").exists():
            assert job.poll() is None
            time.sleep(0.02)
        assert list(Path("temporary").rglob("note.txt")) and list(Path().glob(".out.jsonl.*.partial"))
        yield job
        job.kill()


def convert_in_a_new_process(output):
    subprocess.run([sys.executable, "-m", "nerkit", "data", "convert", "notes.jsonl", output], check=True)


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_job_that_is_told_to_stop_leaves_nothing(job_on_an_archive, name):
    number = signal.Signals[name]
    skip_if_ignored(name)
    job_on_an_archive.send_signal(number)
    assert job_on_an_archive.wait() == 128 + number
    assert names_in("temporary") == [] and hidden_files() == [] and not Path("out.jsonl").exists()


@posix_only
def test_the_next_run_clears_up_after_a_killed_job_but_not_after_a_running_one(job_on_an_archive):
    assert "Another job is writing" in refusal_of("data", "convert", "notes.jsonl", "out.jsonl")
    convert_in_a_new_process("first.jsonl")
    (draft,) = Path().glob(".out.jsonl.*.partial")
    assert list(Path("temporary").rglob("note.txt")) and mode_of(draft) == 0o700

    job_on_an_archive.kill()
    job_on_an_archive.wait()
    convert_in_a_new_process("second.jsonl")
    assert names_in("temporary") == [] and hidden_files() == []
