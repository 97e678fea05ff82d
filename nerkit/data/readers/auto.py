"""Telling a file's format from its content."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from overrides import override

from nerkit.config.building import build
from nerkit.config.signatures import arguments
from nerkit.data.document import Document
from nerkit.data.io.files import DataFile, find_files
from nerkit.data.io.problems import NAME_THE_ENCODING, DataError
from nerkit.data.mentions.offsets import OffsetUnit
from nerkit.data.readers.base import DatasetReader, Purpose
from nerkit.data.readers.file import Evidence, FileReader, Sample, is_text_encoding
from nerkit.data.readers.foreign_keys import guess_text_keys, is_whole_table, wrapped_records
from nerkit.data.readers.jsonl import JsonlReader
from nerkit.data.readers.text import TextReader
from nerkit.errors import suggest

Readers = Mapping[str, type[FileReader]]


@DatasetReader.register("auto")
class AutoReader(DatasetReader):
    """Tells each file's format from its content, and stops where two formats would read it differently.

    Args:
        offsets: What character offsets count, where no quoted text shows it. By default, code points.
        options: Arguments for the readers of the formats that are found. Each gets those that it has.
        encoding: The encoding of text files that have no byte-order mark. By default, UTF-8.
    """

    def __init__(
        self,
        offsets: OffsetUnit | None = None,
        options: dict[str, Any] | None = None,
        encoding: str | None = None,
    ) -> None:
        self.offsets = offsets
        self.options = (options or {}) | ({"encoding": encoding} if encoding else {})
        # Any other value is for the format's reader to refuse, since a plugin's may mean its tags' encoding.
        if is_text_encoding(self.options.get("encoding")):
            self.text_encoding = str(self.options["encoding"])

    @override
    def read(self, source: str) -> Iterator[Document]:
        formats = detect(source, self.text_encoding, presume_text=self.purpose == "tagging")
        readers = file_readers()
        # An option may be meant for another of the sources that share these settings.
        candidates = readers if self.is_shared else formats
        known_options = {option for name in candidates for option in arguments(readers[name])}
        for option in self.options:
            if option not in known_options:
                hint = suggest(option, known_options)
                raise DataError(
                    f"'{source}' is read as {' and '.join(formats)}, which has no option '{option}'. {hint}"
                )
        given = self.options | ({"offsets": self.offsets} if self.offsets else {})
        for name, files in formats.items():
            yield from file_reader(name, given, self.purpose).read_files(files)


def file_reader(format: str, options: Mapping[str, Any], purpose: Purpose | None) -> FileReader:
    """The reader of a format, with those of the options that it has."""
    accepted = arguments(DatasetReader.by_name(format))
    own_options = {option: value for option, value in options.items() if option in accepted}
    reader = build(DatasetReader, {**own_options, "type": format})
    assert isinstance(reader, FileReader)
    return reader.used_for(purpose)


def file_readers() -> dict[str, type[FileReader]]:
    readers = {name: DatasetReader.by_name(name) for name in DatasetReader.list_available()}
    return {name: reader for name, reader in readers.items() if issubclass(reader, FileReader)}


def detect(source: str, encoding: str | None = None, presume_text: bool = False) -> dict[str, list[DataFile]]:
    """The files of ``source`` by the name of their format."""
    files, listed = find_files(source, encoding)
    readers = file_readers()
    if len(files) == 1 and not listed:
        # Not a broken record to be skipped: there is nothing else to read.
        return {format_of(Sample(files[0]), readers, presume_text): files}
    formats: dict[str, list[DataFile]] = {}
    known_by_suffix: dict[str, int] = Counter()
    for file in files:
        with file.at():
            # XML that no reader knows is a tool's settings. Other known suffixes are meant as data.
            known = any(file.suffix in reader.suffixes for reader in readers.values())
            meant_as_data = not listed or (known and file.suffix != ".xml")
            try:
                sample = Sample(file)
                name = format_of(sample, readers, presume_text and meant_as_data)
            except DataError as error:
                if meant_as_data:
                    raise
                file.at().warn("file left out", f"not read: {error.message}")
            else:
                formats.setdefault(name, []).append(file)
                known_by_suffix[name] += readers[name].recognizes(sample) is Evidence.SUFFIX
    # A table that lies among a folder's other data, and does not say what it holds, most often describes it.
    doubtful = [name for name, found in formats.items() if known_by_suffix[name] == len(found)]
    for name in doubtful if listed and len(doubtful) < len(formats) else ():
        for file in formats.pop(name):
            if not presume_text and readers[name].is_surely_annotated(file):
                formats.setdefault(name, []).append(file)
            else:
                message = "not read: it lies among other formats. Give it by its own path."
                file.at().warn("file left out", message)
    # In a folder of stand-off annotations, a text without any is for that format's reader to report.
    for name in formats:
        if name != "text" and "text" in formats and ".txt" in readers[name].companions:
            formats[name] = sorted(formats[name] + formats.pop("text"), key=lambda file: file.path)
            break
    if not formats:
        raise DataError(f"'{source}' holds no files that can be read.")
    if len(formats) > 1:
        examples = "; ".join(f"{name}, such as {found[0].path.name}" for name, found in formats.items())
        files[0].at().warn(
            "several formats", f"'{source}' holds several formats, and all are read: {examples}."
        )
    return formats


def format_of(sample: Sample, readers: Readers, presume_text: bool = False) -> str:
    """The name of the format with the strongest evidence. Where two readings remain, a DataError asks."""
    evidence = evidence_for(sample, readers)
    strongest = max(evidence.values())
    if strongest == Evidence.NONE:
        return _unclaimed_format(sample, readers, presume_text)
    names = [name for name in readers if evidence[name] == strongest]
    if strongest == Evidence.POSSIBLE and not sample.records:
        names = ["text"] if presume_text else [*names, "text"]
    if len(names) > 1:
        choices = " or ".join(f"--format {name}" for name in names)
        notes = "".join(f" {name}: {_summary(readers[name])}" for name in names)
        message = f"this can be read in more than one way. Choose with {choices}.{notes}"
        raise DataError(message, sample.file.at())
    return names[0]


def evidence_for(sample: Sample, readers: Readers) -> dict[str, Evidence]:
    """What each reader says of a file. A reader may answer with a plain yes or no."""
    answers = {name: reader.recognizes(sample) or Evidence.NONE for name, reader in readers.items()}
    return {name: one if isinstance(one, Evidence) else Evidence.CONTENT for name, one in answers.items()}


def _could_be_prose(sample: Sample) -> bool:
    """Whether a file with an unknown suffix is free of JSON, markup and bytes that are not text."""
    return not (
        sample.records or sample.text.lstrip().startswith(("<", "%PDF", "{\\rtf")) or "\ufffd" in sample.text
    )


def _unclaimed_format(sample: Sample, readers: Readers, presume_text: bool) -> str:
    """What no reader claims is JSON Lines without entities, or plain text, or unknown."""
    if sample.unreadable:
        raise sample.unreadable
    if len(sample.records) == 1 and sample.file.path.is_file() and is_whole_table(sample.records[0]):
        raise DataError(
            "this looks like a table that was saved by columns, or otherwise as one object. Save it with a "
            'line for each row, as to_json(orient="records", lines=True) does in pandas.',
            sample.file.at(),
        )
    suffix, is_piped = sample.file.suffix, not sample.file.path.is_file()
    broken_json = not sample.records and (sample.is_json or suffix in JsonlReader.suffixes)
    # The reader of JSON Lines asks for the keys of any records that hold a text.
    named_as_json = suffix in JsonlReader.suffixes or is_piped
    has_texts = named_as_json and any(guess_text_keys(one) or wrapped_records(one) for one in sample.records)
    if sample.has("text") or broken_json or has_texts:
        return "jsonl"
    named_as_text = not sample.records and (suffix in TextReader.suffixes or is_piped)
    if named_as_text or (presume_text and _could_be_prose(sample)):
        return "text"
    if not sample.text.strip():
        return "jsonl"  # Which finds no documents in it.
    hint = f" Or is it text that is not UTF-8? {NAME_THE_ENCODING}" if "\ufffd" in sample.text else ""
    keys = ""
    if sample.records:
        keys = f" Its records have the keys {list(sample.records[0])[:10]} and no 'text'."
    raise DataError(
        f"the format could not be told from the content.{keys} Name it with --format NAME, one of: "
        f"{', '.join(readers)}.{hint}",
        sample.file.at(),
    )


def _summary(reader: type) -> str:
    return (reader.__doc__ or "").strip().split("\n")[0].replace("``", "'")
