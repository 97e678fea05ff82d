"""The one way in which commands write documents, whatever the writer."""

import gzip
import io
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice, tee
from pathlib import Path
from typing import TextIO, get_args

from nerkit.config.building import build
from nerkit.data.document import Document
from nerkit.data.io.problems import DataError, excerpt
from nerkit.data.unanswered import lacks_only_answers, unanswered_in
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.naming import check_suffix, format_for
from nerkit.data.writers.tables.table import RowUnit, TableWriter
from nerkit.outputs import check_output, creating, is_stream
from nerkit.printable import printable_lines

logger = logging.getLogger(__name__)

_LOOK_AHEAD = 10_000


def build_writer(format: str, rows: str | None = None) -> DatasetWriter:
    """The writer of that name. ``rows`` says what a row of a table is, in place of the writer's default."""
    if rows is not None and not _is_table(format):
        raise DataError(
            f"--rows is for tables, and the output is {format}. Write csv, tsv, parquet or excel."
        )
    if rows not in (None, *get_args(RowUnit)):
        raise DataError(f"--rows is entities or documents, not '{rows}'.")
    return build(DatasetWriter, {"type": format} | ({"rows": rows} if rows else {}))


def writer_for(
    output: Path | None,
    format: str | None = None,
    rows: str | None = None,
    *,
    force: bool = False,
    inputs: Iterable[Path] = (),
    for_findings: bool = False,
) -> DatasetWriter:
    """The writer of `format_for`, once it is known that it may write to ``output``.

    Args:
        output: The file or folder, or None for standard output.
        format: The writer's name, if the user gave one.
        rows: What a row of a table is, if the user said.
        force: Whether the user asked to replace what is there.
        inputs: What is being read, which the output must not replace.
        for_findings: Whether the entities are what is wanted. If not, a table has a row for each document
            by default, so that those with no entities are written too.
    """
    format = format_for(output, format)
    if rows is None and _is_table(format) and not for_findings:
        rows = "documents"
    writer = build_writer(format, rows)
    if output is None:
        if writer.folder:
            raise DataError(f"the format '{format}' is a folder of files. Give the path of a new folder.")
        return writer
    check_suffix(output, format)
    check_output(output, force, folder=writer.folder, inputs=inputs)
    if companion := _companion_of(output, writer):
        check_output(companion, force)
    return writer


def write_splits(
    splits: Mapping[str, Iterable[Document]],
    output: Path,
    format: str,
    *,
    drop: bool = False,
    force: bool = False,
) -> None:
    """Write a folder with a file for each split, whole or not at all."""
    with creating(output, force, folder=True) as draft:
        for name, documents in splits.items():
            write_documents(documents, split_path(draft, name, format), format, drop=drop)


def split_path(folder: Path, name: str, format: str) -> Path:
    writer = DatasetWriter.by_name(format)
    return folder / (name if writer.folder else name + next(iter(writer.suffixes), ".json"))


def write_documents(
    documents: Iterable[Document],
    output: Path | None,
    format: str | None = None,
    *,
    drop: bool = False,
    rows: str | None = None,
    force: bool = False,
) -> int:
    """Write to ``output``, whole or not at all, or to standard output. Returns the number of documents.

    Entities that the format cannot hold are an error, or with ``drop`` are left out and counted. The same
    goes for the record of what was annotated in a partly annotated document. By default, a table of a model's
    answers has the rows that ``predict`` gives it, and any other table has a row for each document.
    """
    are_findings = False
    if rows is None and _is_table(format_for(output, format)):
        documents, ahead = tee(documents)
        are_findings = _are_findings(islice(ahead, _LOOK_AHEAD))
        del ahead  # Or it would hold on to every document that is written.
    writer = writer_for(output, format, rows, force=force, for_findings=are_findings)
    return write_with(writer, documents, output, drop=drop, force=force)


def write_with(
    writer: DatasetWriter,
    documents: Iterable[Document],
    output: Path | None,
    *,
    drop: bool = False,
    force: bool = False,
) -> int:
    """`write_documents`, with a writer that `writer_for` gave."""
    writer.may_drop = drop
    if not writer.holds_coverage:
        documents = _without_coverage(documents, drop, writer.shows_unanswered)
    count = 0

    def fitted() -> Iterator[Document]:
        nonlocal count
        reasons: Counter[str] = Counter()
        example = ""
        for count, document in enumerate(map(writer.prepare, documents), 1):
            if unfit := writer.cannot_hold(document):
                reasons.update(unfit.values())
                example = example or f"{excerpt(next(iter(unfit)).text)} in document {document.id or count}"
                document = replace(document, entities=[e for e in document.entities or () if e not in unfit])
            # After a refusal, the rest is read only to count.
            if drop or not reasons:
                yield document
        if reasons:
            detail = ", ".join(f"{number:,} {reason}" for reason, number in reasons.most_common())
            message = f"this format cannot hold {reasons.total():,} of the entities ({detail})"
            if not drop:
                raise DataError(
                    f"{message}, such as {example}. Write jsonl, or add --drop to leave them out."
                )
            logger.warning("Some entities are left out, since %s.", message)

    try:
        if writer.folder and output:
            with creating(output, force, folder=True) as draft:
                draft.mkdir()
                writer.write_folder(fitted(), draft)
        else:
            with _stream(output, force) as stream:
                writer.write(fitted(), stream)
                _write_companion(writer, output, force)
    except UnicodeEncodeError as error:
        raise DataError(
            f"document {count} holds {error.object[error.start]!a}, half of a character, which only the JSON "
            "formats can write. Write jsonl."
        ) from error
    return count


def _is_table(format: str) -> bool:
    return issubclass(DatasetWriter.by_name(format), TableWriter)


def _are_findings(documents: Iterable[Document]) -> bool:
    """Whether these could be a model's answers, which are all annotated and whose entities have scores."""
    for document in documents:
        if document.entities is None:
            return False
        if document.entities:
            return document.entities[0].score is not None
    return True


def _companion_of(output: Path | None, writer: DatasetWriter) -> Path | None:
    if output is None or writer.companion_suffix is None or is_stream(output):
        return None
    return output.with_name(Path(output.name.removesuffix(".gz")).stem + writer.companion_suffix)


def _write_companion(writer: DatasetWriter, output: Path | None, force: bool) -> None:
    if companion := _companion_of(output, writer):
        with creating(companion, force) as draft:
            draft.write_text(writer.companion(), encoding="utf-8")
        logger.warning("Wrote %s beside the output, which it goes with.", companion.name)
    elif writer.companion_suffix:
        logger.warning("This goes with the output:\n%s", writer.companion())


def _without_coverage(
    documents: Iterable[Document], drop: bool, shows_unanswered: bool
) -> Iterator[Document]:
    partial = unanswered = 0
    for number, document in enumerate(documents, 1):
        if document.annotated_only is None or (shows_unanswered and lacks_only_answers(document)):
            yield document
        elif unanswered_in(document):
            if not drop:
                raise DataError(
                    f"document {document.id or number} has no answer for a part of its text, which this "
                    "format cannot say, so that part would read as having no entities. Write jsonl, or add "
                    "--drop to write the document as not annotated."
                )
            unanswered += 1
            yield replace(document, entities=None)
        else:
            if not drop:
                raise DataError(
                    f"document {document.id or number} is only partly annotated, which this format cannot "
                    "say, so all that is unknown would read as having no entities. Write jsonl, or add "
                    "--drop to write it as if it were complete."
                )
            partial += 1
            yield replace(document, annotated_only=None)
    if unanswered:
        logger.warning(
            "%s partly unanswered document(s) are written as not annotated, without their entities.",
            f"{unanswered:,}",
        )
    if partial:
        logger.warning(
            "%s partly annotated document(s) are written as if they were complete.", f"{partial:,}"
        )


class _Terminal(io.StringIO):
    """Standard output, with the control characters of users' text spelled out."""

    def seekable(self) -> bool:
        return False

    def write(self, text: str) -> int:
        sys.stdout.write(printable_lines(text))
        return len(text)


@contextmanager
def _stream(output: Path | None, force: bool) -> Iterator[TextIO]:
    if output is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="strict", newline="", line_buffering=True)
        yield _Terminal() if sys.stdout.isatty() else sys.stdout
        sys.stdout.flush()
    elif is_stream(output):
        with output.open("a", encoding="utf-8", newline="") as stream:
            yield stream
    else:
        opener = gzip.open if output.suffix.lower() == ".gz" else open
        with creating(output, force) as draft, opener(draft, "wt", encoding="utf-8", newline="") as stream:
            yield stream
