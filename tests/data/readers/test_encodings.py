import codecs
import gzip
import io
import sys
import zipfile

import pytest

import nerkit
from nerkit import DatasetReader, Document, NerkitError
from nerkit.config.building import build
from nerkit.data import DataError, DataFile, FileReader
from nerkit.data.readers.opening import Reading
from nerkit.runs.splits import DataSettings
from tests.samples import SAMPLES, found, json_lines, write

FRENCH = "céphalée sévère – 5 €"
CHINESE = "服用阿司匹林后头痛"
BRAT = {"note.txt": CHINESE.encode("gbk"), "note.ann": "T1\t药物 2 6\t阿司匹林\n".encode("gbk")}
MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
    "utf-32-le": codecs.BOM_UTF32_LE,
    "utf-32-be": codecs.BOM_UTF32_BE,
}


def texts(documents):
    return [document.text for document in documents]


@pytest.mark.parametrize("named", [None, "cp1252"])
@pytest.mark.parametrize("encoding", MARKS)
def test_a_byte_order_mark_decides(tmp_path, encoding, named):
    content = MARKS[encoding] + f"{FRENCH} 😷".encode(encoding)
    write(tmp_path, {"a.txt": content, "b.txt.gz": gzip.compress(content)})
    assert texts(nerkit.read(tmp_path, encoding=named)) == [f"{FRENCH} 😷"] * 2


def test_utf16_without_a_mark_is_never_guessed(tmp_path):
    # Its first two bytes, 4E 00, are also a little-endian N.
    text = "一天 3 次, 5 mg"
    path = write(tmp_path, {"a.txt": text.encode("utf-16-be")})
    with pytest.raises(DataError, match="without a byte-order mark"):
        nerkit.read(path)
    assert texts(nerkit.read(path, encoding="utf-16-be")) == [text]


@pytest.mark.parametrize(
    ("content", "encoding", "message"),
    [
        (b"a\nb\n" + FRENCH.encode("cp1252"), None, "line 3: this is not valid UTF-8. Name its encoding"),
        (f"{CHINESE}\n".encode("gbk") + b"\xff\xff", "gbk", "line 2: this is not valid GBK"),
        (codecs.BOM_UTF8 + b"a\n\xe9 ", "cp1252", "line 2: this is not valid UTF-8, which its byte-order"),
        ("a\nb".encode("utf-16")[:-1], None, "a.txt: this is not valid UTF-16, which its byte-order"),
        (b"a", "klingon", "there is no encoding 'klingon'"),
        (b"a", "base64", "there is no encoding 'base64'"),
    ],
)
def test_the_message_names_the_cause(tmp_path, content, encoding, message):
    with pytest.raises(NerkitError, match=message):
        nerkit.read(write(tmp_path, {"a.txt": content}), encoding=encoding)


def test_a_file_of_no_known_format_is_asked_for_its_encoding(tmp_path):
    with pytest.raises(DataError, match="as with encoding='cp1252'"):
        nerkit.read(write(tmp_path, {"a.note": FRENCH.encode("cp1252")}))


def test_it_reaches_both_files_of_a_pair_in_an_archive(tmp_path):
    with zipfile.ZipFile(tmp_path / "notes.zip", "w") as archive:
        for name, content in BRAT.items():
            archive.writestr(name, content)
    for source in ("notes.zip", "notes.zip/note.ann"):
        assert found(nerkit.read(tmp_path / source, encoding="gbk")) == [("药物", "阿司匹林")]


def test_it_reaches_texts_that_lie_in_a_folder_of_their_own(tmp_path):
    sample = SAMPLES["knowtator2"]
    path = write(tmp_path, {"a.xml": sample.files["a.xml"].encode("cp1252")})
    write(tmp_path / "elsewhere", {"a.txt": sample.files["a.txt"].encode("cp1252")})
    documents = nerkit.read(path, encoding="cp1252", texts=str(tmp_path / "elsewhere"))
    assert texts(documents) == [sample.files["a.txt"]]


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_it_reaches_the_files_that_a_reader_finds_beside_the_one_given(tmp_path, sample):
    path = sample.save(tmp_path, lambda text: text.encode("cp1252"))
    assert found(nerkit.read(path, encoding="cp1252")) == sample.entities


def test_it_reaches_detection_and_standard_input(monkeypatch):
    # In Shift JIS the second byte of this character is a backslash, which would escape the quote.
    content = json_lines({"text": "表", "spans": [{"start": 0, "end": 1, "label": "X"}], "answer": "accept"})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode("shift_jis"))))
    assert found(nerkit.read("-", encoding="shift_jis")) == [("X", "表")]


@pytest.mark.parametrize("format", ["auto", "brat"])
def test_a_config_names_it(tmp_path, format):
    path = str(write(tmp_path, BRAT))
    reader = {"type": format, "encoding": "gbk"}
    settings = build(DataSettings, {"reader": reader, "train": path, "validation": path})
    assert found(settings.read(seed=0)["train"]) == [("药物", "阿司匹林")]
    assert texts(build(DatasetReader, reader).read(path)) == [CHINESE]


def test_xml_follows_its_declaration_unless_an_encoding_is_named(tmp_path):
    def bioc(declared, text, encoding):
        passage = f"<passage><offset>0</offset><text>{text}</text></passage>"
        start = f'<?xml version="1.0" encoding="{declared}"?>\n<collection>'
        xml = f"{start}<document><id>1</id>{passage}</document></collection>"
        return write(tmp_path, {"a.xml": xml.encode(encoding)})

    assert texts(nerkit.read(bioc("windows-1252", FRENCH, "cp1252"))) == [FRENCH]
    for declared in ("GBK", "UTF-8"):
        path = bioc(declared, CHINESE, "gbk")
        with pytest.raises(DataError, match="as with encoding='cp1252'"):
            nerkit.read(path)
        assert texts(nerkit.read(path, encoding="gbk")) == [CHINESE]
    with pytest.raises(DataError, match="line 2: this is not valid ASCII"):
        nerkit.read(path, encoding="ascii")


def test_two_readings_at_once_keep_their_own_encodings(tmp_path):
    for folder, encoding in {"old": "cp1252", "new": "utf-8"}.items():
        write(tmp_path / folder, dict.fromkeys(["a.txt", "b.txt"], FRENCH.encode(encoding)))
    old = nerkit.read(tmp_path / "old", encoding="cp1252", stream=True)
    new = nerkit.read(tmp_path / "new", stream=True)
    assert [texts(pair) for pair in zip(old, new, strict=True)] == [[FRENCH, FRENCH]] * 2


def test_predictions_are_asked_for_their_own_option(tmp_path):
    gold = write(tmp_path / "gold", BRAT)
    record = {"id": "note", "text": CHINESE, "entities": [{"label": "药物", "start": 2, "end": 6}]}
    predicted = write(tmp_path, {"found.jsonl": json_lines(record).encode("gbk")})
    with pytest.raises(DataError, match=r"found\.jsonl, line 1: .* predicted_options=\{'encoding'"):
        nerkit.score(gold, predicted, encoding="gbk")
    assert nerkit.score(gold, predicted, encoding="gbk", predicted_options={"encoding": "gbk"})["f1"] == 1


@pytest.fixture
def register():
    """Registers a plugin's reader as ``plugin`` for one test."""
    yield DatasetReader.register("plugin")
    del DatasetReader._registry[DatasetReader]["plugin"]


def test_a_plugin_that_opens_files_for_itself_passes_it_on(tmp_path, register):
    @register
    class Prefixing(FileReader):
        def __init__(self, prefix: str = ""):
            self.prefix = prefix

        def read(self, source):
            yield Document(self.prefix + DataFile(source, encoding=self.text_encoding).text())

    path = write(tmp_path, {"a": FRENCH.encode("cp1252")})
    assert texts(nerkit.read(path, "plugin", prefix="> ", encoding="cp1252")) == [f"> {FRENCH}"]
    assert texts(Reading().read_with(Prefixing(), write(tmp_path, {"b": FRENCH}))) == [FRENCH]


def test_a_plugin_keeps_an_argument_of_its_own_by_that_name(tmp_path, register):
    @register
    class Tagged(FileReader):
        def __init__(self, encoding: str = "BIO"):
            self.encoding = encoding

        @classmethod
        def recognizes(cls, sample):
            return sample.file.suffix == ".tagged"

        def read_file(self, file):
            yield Document(f"{self.encoding} {file.text()}")

    path = write(tmp_path, {"a.tagged": FRENCH})
    for format in (None, "plugin"):
        assert texts(nerkit.read(path, format, encoding="BILOU")) == [f"BILOU {FRENCH}"]
