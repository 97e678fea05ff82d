import gc
import io
import random
import tarfile
import tempfile
import zipfile

import pytest

from nerkit.data import DataError
from nerkit.data.io import limits
from nerkit.data.io.files import find_files
from tests.cli import refusal_of
from tests.samples import SAMPLES, found, read, write

BRAT = SAMPLES["brat"]
TAR_MODES = {".tar": "w", ".gz": "w:gz", ".tgz": "w:gz", ".bz2": "w:bz2", ".xz": "w:xz"}


@pytest.fixture
def scratch(tmp_path_factory, monkeypatch):
    """The folder in which archives are unpacked."""
    folder = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def pack(path, files):
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, text in files.items():
                archive.writestr(name, text)
    else:
        with tarfile.open(path, TAR_MODES[path.suffix]) as archive:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
    return path


def below(folder, files):
    return {f"{folder}{name}": text for name, text in files.items()}


def ids(source):
    return [document.id for document in read(source)[0]]


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_every_format_reads_from_an_archive_as_from_the_folder_that_was_packed(sample, tmp_path):
    sample.save(tmp_path / "notes")
    litter = {"__MACOSX/notes/._a.txt": "\0\5\26\7", "notes/.DS_Store": "\0\0\0\1", "._notes": "\0\5"}
    archive = pack(tmp_path / "notes.zip", below("notes/", sample.files) | litter)
    for format in (None, sample.format):
        assert read(archive, format) == (read(tmp_path / "notes")[0], [])


@pytest.mark.parametrize("suffix", [".ZIP", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"])
@pytest.mark.parametrize("folder", ["", "./", "/data/", "notes\\"])
def test_each_kind_of_archive_and_of_member_name_reads(suffix, folder, tmp_path):
    documents, problems = read(pack(tmp_path / f"a{suffix}", below(folder, BRAT.files)))
    assert (found(documents), problems) == (BRAT.entities, [])


def test_a_name_in_utf8_without_its_flag_is_kept(tmp_path):
    archive = pack(tmp_path / "a.zip", {"Zoxx.txt": "rash"})
    archive.write_bytes(archive.read_bytes().replace(b"Zoxx", "Zoë".encode()))
    assert ids(archive) == ["Zoë"]


def test_a_path_goes_on_inside_an_archive(tmp_path):
    archive = pack(tmp_path / "a.zip", below("train/", BRAT.files) | {"test/b.txt": "rash"})
    assert ids(archive) == ["test/b", "train/a"]
    assert ids(archive / "train") == ids(archive / "train/a.ann") == ["a"]
    assert ids(archive / "*/b.*") == ["test/b"]
    with pytest.raises(DataError, match=r"a\.zip: it holds no 'dev'.*'test', 'train'"):
        read(archive / "dev")


def test_several_archives_read_as_subfolders_but_not_beside_their_own_files(tmp_path):
    for name in ("b.tar.gz", "a.zip"):
        pack(tmp_path / name, {"note.txt": "rash"})
    assert ids(tmp_path) == ids(tmp_path / "*.*") == ["a/note", "b/note"]
    write(tmp_path, {"note.txt": "rash"})
    documents, problems = read(tmp_path)
    assert len(documents) == 1
    assert [problem.kind for problem in problems] == ["file left out"] * 2


def test_a_message_names_the_member_even_one_that_the_reader_found_itself(tmp_path):
    archive = pack(tmp_path / "a.tgz", {"notes/a.txt": "rash", "notes/a.ann": "\nT1\tADR\n"})
    with pytest.raises(DataError) as error:
        read(archive / "notes/a.txt")
    assert str(error.value).startswith(f"{archive}/notes/a.ann, line 2: ")


def test_the_files_last_as_long_as_they_are_used(tmp_path, scratch):
    files, _ = find_files(str(pack(tmp_path / "a.zip", {"a.txt": "rash"})))
    gc.collect()
    assert files[0].text() == "rash"
    del files
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize("suffix", [".zip", ".tar.gz"])
@pytest.mark.parametrize("name", ["../escaped.txt", "notes/../../escaped.txt", "..\\escaped.txt"])
def test_a_member_cannot_leave_the_folder(suffix, name, tmp_path, scratch):
    with pytest.raises(DataError, match="lies outside the archive"):
        read(pack(tmp_path / f"a{suffix}", {"a.txt": "rash", name: "text"}))
    assert list(scratch.iterdir()) == []


def test_links_are_not_followed_out_of_an_archive(tmp_path):
    private = write(tmp_path, {"private/p.txt": "not for the corpus"})
    archive = pack(tmp_path / "a.tar", {"a.txt": "rash"})
    links = [
        ("twin.txt", tarfile.LNKTYPE, "a.txt"),
        ("hard.txt", tarfile.LNKTYPE, str(private)),
        ("soft", tarfile.SYMTYPE, str(private.parent)),
    ]
    with tarfile.open(archive, "a") as opened:
        for name, kind, target in links:
            link = tarfile.TarInfo(name)
            link.type = kind
            link.linkname = target
            opened.addfile(link)
        opened.addfile(tarfile.TarInfo("soft/p.txt"))
    documents, problems = read(archive)
    assert {document.id: document.text for document in documents} == {
        "a": "rash",
        "soft/p": "",
        "twin": "rash",
    }
    assert [problem.place.file for problem in problems] == [f"{archive}/hard.txt", f"{archive}/soft"]
    assert private.read_text() == "not for the corpus"


@pytest.mark.parametrize("suffix", [".zip", ".tar.xz"])
def test_an_archive_past_a_limit_is_refused_and_leaves_nothing(suffix, tmp_path, scratch, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED", 100_000)
    monkeypatch.setattr(limits, "MAX_MEMBERS", 2)
    with pytest.raises(DataError, match="limit of 100,000 bytes"):
        read(pack(tmp_path / f"a{suffix}", {"a.txt": "a" * 60_000, "b.txt": "b" * 60_000}))
    with pytest.raises(DataError, match="limit of 2 files"):
        read(pack(tmp_path / f"a{suffix}", dict.fromkeys("abc", "")))
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("kind", "size", "cause"),
    [
        (tarfile.REGTYPE, limits.MAX_UNPACKED + 1, "limit of 2,000,000,000 bytes"),
        (tarfile.REGTYPE, 100_000_001, "limit of 200 times its size"),
        (tarfile.GNUTYPE_LONGNAME, 100_000_000, "a header is too long"),
    ],
)
def test_a_tar_member_is_refused_by_its_header_before_it_is_unpacked(kind, size, cause, tmp_path):
    member = tarfile.TarInfo("a.txt")
    member.type = kind
    member.size = size
    with pytest.raises(DataError, match=cause):
        read(write(tmp_path, {"a.tar": member.tobuf()}))


@pytest.mark.parametrize("suffix", [".zip", ".tar", ".tar.gz", ".tar.bz2", ".tar.xz"])
def test_an_archive_that_is_cut_short_is_refused(suffix, tmp_path):
    archive = pack(tmp_path / f"a{suffix}", {"a.txt": "rash", "b.txt": "fever"})
    whole = archive.read_bytes()
    # At 1,024 bytes a plain tar file ends cleanly after its first member.
    for length in (0, 100, 1024) if suffix == ".tar" else (0, len(whole) // 2, len(whole) - 3):
        archive.write_bytes(whole[:length])
        with pytest.raises(DataError, match="damaged or cut short"):
            read(archive)


@pytest.mark.parametrize("suffix", [".zip", ".tar.gz", ".tar.bz2", ".tar.xz"])
def test_a_changed_byte_never_changes_the_texts_silently(suffix, tmp_path):
    archive = pack(tmp_path / f"a{suffix}", {"a.txt": "rash", "b.txt": "fever"})
    whole = archive.read_bytes()
    # The list of members at the end of a zip file has no checksum.
    checked = whole.index(b"PK\x01\x02") if suffix == ".zip" else len(whole)
    rng = random.Random(0)
    for _ in range(60):
        content = bytearray(whole)
        content[rng.randrange(checked)] ^= 1 << rng.randrange(8)
        archive.write_bytes(content)
        try:
            assert [document.text for document in read(archive)[0]] == ["rash", "fever"]
        except DataError as error:
            assert str(archive) in str(error)


def test_a_password_is_named_as_the_cause(tmp_path):
    archive = pack(tmp_path / "a.zip", {"a.txt": "rash"})
    content = bytearray(archive.read_bytes())
    content[content.index(b"PK\x01\x02") + 8] |= 1
    with pytest.raises(DataError, match="protected by a password"):
        read(write(tmp_path, {"a.zip": bytes(content)}))


def test_convert_does_not_write_over_the_archive_that_it_reads(tmp_path):
    archive = pack(tmp_path / "a.zip", below("notes/", BRAT.files))
    before = archive.read_bytes()
    assert "is an input" in refusal_of(
        "data", "convert", archive / "notes", archive.parent, "--to", "brat", "--force"
    )
    assert archive.read_bytes() == before
