"""A corpus as a whole: fetching it, checking it and dividing it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from nerkit.advice import for_python
from nerkit.api.data import Data, StrPath, documents_of, files_of, path_of, reading_from
from nerkit.data.corpus.partition import partition
from nerkit.data.corpus.survey import Survey
from nerkit.data.document import Document
from nerkit.data.io.files import STDIN
from nerkit.data.io.problems import Problems
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.corpus import CorpusReader, corpus_readers
from nerkit.data.readers.opening import Reading, is_one_file, reader_for
from nerkit.data.writers.opening import write_splits
from nerkit.errors import NerkitError, suggest
from nerkit.outputs import check_output
from nerkit.reporting.progress import counted
from nerkit.runs.folder_labels import noting_absent_labels


def download(name: str) -> Path:
    """Fetch a corpus, such as ``genia``, into ``$NERKIT_DATA`` or else the cache, and return its folder."""
    if name not in (names := corpus_readers()):
        raise NerkitError(f"There is no corpus named '{name}'. {suggest(name, names)}")
    reader = reader_for(name)
    assert isinstance(reader, CorpusReader)
    reader.download()
    return reader.folder


def check(*data: Data, **reading: Any) -> dict[str, Any]:
    """Count the data and list its problems, and return what ``nerkit data check --json`` prints.

    A broken record raises no error here. It is listed under ``problems``.

    The totals are at the top level, and each path's are under ``sources``. These are the keys:

    - ``documents``, ``unannotated``, ``sentences``, ``tokens``, ``entities``, ``labels``, ``nested``,
      ``discontinuous``, ``confirmed`` and ``rejected`` are counts.
    - ``inside_a_token`` and ``across_sentences`` count the entities that the default preprocessor puts out of
      reach.
    - ``lengths``, ``fragment_lengths`` and ``sentence_lengths`` are histograms of tokens, ``levels`` of the
      depth of nesting, and ``fragments`` of an entity's fragments.
    - ``duplicates`` has the repeated texts, and ``problems`` each problem's ``file``, ``line``, ``kind`` and
      ``message``.
    - ``advice`` is for the papers' methods. It names ``hybrid`` if 1% of the entities are discontinuous and
      otherwise ``br``, with ``widths`` and a ``depth`` that cover 99% of the entities.

    Args:
        *data: A path, documents or a table for each split, or the name of a corpus.
        **reading: How to read the data: the keywords of `nerkit.read`, such as ``format``.
    """
    return survey_of(*sources_of(data, reading_from(**reading))).to_json()


def sources_of(data: Sequence[Data], reading: Reading) -> tuple[dict[str, Data], Reading]:
    """Each source by its name in a survey, and how to read them. A corpus's name stands for its splits."""
    name = path_of(data[0]) if len(data) == 1 and reading.format is None else None
    is_reader = name and not Path(name).exists() and name in DatasetReader.list_available()
    if is_reader and (splits := DatasetReader.by_name(str(name)).splits):
        data, reading = list(splits), replace(reading, format=name)
    sources = {path_of(source) or f"source {number}": source for number, source in enumerate(data, 1)}
    return sources, replace(reading, is_shared=len(sources) > 1)


def survey_of(sources: dict[str, Data], reading: Reading) -> Survey:
    survey = Survey()
    for name, source in sources.items():
        documents = documents_of(source, reading, None, survey.problems)
        survey.add(
            name, counted(with_absent_labels_noted(source, documents, reading, survey.problems), "Reading")
        )
    return survey


def with_absent_labels_noted(
    source: Data, documents: Iterator[Document], reading: Reading, problems: Problems
) -> Iterator[Document]:
    """Only a source of several files can show such labels. A corpus is one whole, however it is laid out."""
    path = path_of(source)
    if path is None or path == STDIN or reading.format in corpus_readers() or is_one_file(path):
        return documents
    return noting_absent_labels(path, documents, problems)


@for_python
def split(
    data: Data,
    output: StrPath | None = None,
    *,
    validation: float = 0.1,
    test: float = 0.1,
    seed: int = 13,
    to: str = "jsonl",
    drop: bool = False,
    force: bool = False,
    **reading: Any,
) -> dict[str, list[Document]]:
    """Divide the documents as ``nerkit data split`` does, into ``train``, ``validation`` and ``test``.

    Args:
        data: A path, documents or a table.
        output: A new folder to write the splits to.
        validation: The share for validation.
        test: The share for test. A split whose share is 0 is left out.
        seed: The same seed gives the same split.
        to: The format to write. ``drop`` and ``force`` are `nerkit.write`'s.
        **reading: How to read the data: the keywords of `nerkit.read`, such as ``format``.
    """
    if not (validation >= 0 and test >= 0 and 0 < validation + test < 1):
        raise NerkitError("--validation and --test are shares such as 0.1, and add up to between 0 and 1.")
    folder = Path(output).expanduser() if output else None
    if folder:
        check_output(folder, force, folder=True, inputs=files_of(data))
    shares = {"train": 1 - validation - test, "validation": validation, "test": test}
    documents = list(documents_of(data, reading_from(**reading), purpose=None))
    parts = partition(documents, {name: share for name, share in shares.items() if share}, seed)
    if folder:
        write_splits(parts, folder, to, drop=drop, force=force)
    return parts
