"""The one way in which commands, training and Python callers read documents, whatever the reader."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from nerkit.advice import Spelling, advising, as_flags
from nerkit.config.building import build
from nerkit.config.signatures import parameters
from nerkit.data.document import Document, Entity
from nerkit.data.io.archives import is_archive
from nerkit.data.io.files import find_files
from nerkit.data.io.problems import NAME_THE_ENCODING, DataError, Problems
from nerkit.data.readers.base import DatasetReader, Purpose
from nerkit.errors import suggest
from nerkit.printable import printable

logger = logging.getLogger(__name__)

# Such a file is read with the text that lies beside it.
_STAND_OFF_SUFFIXES = (".ann", ".a1", ".a2")
_SAVE_IT_AS_UTF8 = (
    "Save this file again as UTF-8. A named encoding applies to every file that is read, and garbles those "
    "in UTF-8. Only if there are none, add --option encoding=NAME."
)


@dataclass(frozen=True)
class LabelChoice:
    """Which labels to keep, and under what names.

    Args:
        keep: The labels to keep, each as it is in the data or as it is renamed. None keeps all.
        rename: From a label in the data to the one to use.
    """

    keep: Collection[str] | None = None
    rename: Mapping[str, str] = field(default_factory=dict)

    @property
    def changes_nothing(self) -> bool:
        return self.keep is None and not self.rename

    def keeps(self, label: str) -> bool:
        return self.keep is None or label in self.keep or self.rename.get(label) in self.keep

    def chosen_from(self, labels: Iterable[str]) -> list[str]:
        """Those of ``labels`` that are kept, under their new names."""
        return [self.rename.get(label, label) for label in labels if self.keeps(label)]

    def apply(self, document: Document) -> Document:
        if self.changes_nothing or document.entities is None:
            return document
        entities = self._chosen_entities(document.entities)
        coverage = document.annotated_only
        if coverage and coverage.labels:
            # A label whose entities are left out no longer counts as annotated.
            coverage = replace(coverage, labels=self.chosen_from(coverage.labels))
        if coverage and coverage.reviewed:
            # A span that is wrong as one of several merged labels may be right as another of them.
            unknown = [entity for entity in document.rejected if self._is_merged(entity.label)]
            coverage = replace(coverage, reviewed=self._chosen_entities({*coverage.reviewed} - {*unknown}))
        return replace(document, entities=entities, annotated_only=coverage)

    def _chosen_entities(self, entities: Iterable[Entity]) -> list[Entity]:
        return [
            replace(entity, label=self.rename.get(entity.label, entity.label))
            for entity in entities
            if self.keeps(entity.label)
        ]

    def _is_merged(self, label: str) -> bool:
        """Whether this label and another are given the same new name."""
        return label in self.rename and self.chosen_from(self.rename).count(self.rename[label]) > 1

    def for_predictions(self) -> "LabelChoice":
        """The same choice for predictions that are scored, which may already use a label's new name."""
        if self.keep is None:
            return self
        new_names = [self.rename[label] for label in self.keep if label in self.rename]
        return LabelChoice({*self.keep, *new_names}, self.rename)

    def warn_of_unknown(self, present: Collection[str], owner: str) -> None:
        """Warn of each label that was named and is not among those that ``owner`` has."""
        known = {*present, *(self.rename[label] for label in present if label in self.rename)}
        for label in sorted({*(self.keep or ()), *self.rename} - known):
            message = f"{owner} has no entity labelled '{label}'. {suggest(label, present)}"
            logger.warning("%s", printable(message))


@dataclass(frozen=True)
class Reading:
    """What ``--format``, ``--option``, ``--label``, ``--rename`` and ``--skip-broken`` ask for.

    Args:
        format: The reader's name. None detects each file's format.
        options: Arguments of the reader.
        labels: The labels to keep and to rename.
        skip_broken: Skip and list broken records, instead of stopping at the first.
        offsets: What character offsets count, for the readers that ask.
        purpose: What the documents are wanted for, which can settle how an ambiguous file is read.
        is_shared: Whether other sources are read with the same options.
        spelling: Rewrites the advice of messages, where these settings are not given by those flags.
    """

    format: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    labels: LabelChoice = LabelChoice()
    skip_broken: bool = False
    offsets: str | None = None
    purpose: Purpose | None = None
    is_shared: bool = False
    spelling: Spelling = as_flags

    def reader(self) -> DatasetReader:
        with advising(self.spelling):
            reader = reader_for(self.format, self.offsets, options=self.options)
        return reader.used_for(self.purpose, is_shared=self.is_shared)

    def read(self, source: str | Path, problems: Problems | None = None) -> Iterator[Document]:
        """The documents of a file, folder, glob or ``-``. ``problems`` receives what goes wrong."""
        return self.read_with(self.reader(), source, problems)

    def read_with(
        self, reader: DatasetReader, source: str | Path, problems: Problems | None = None
    ) -> Iterator[Document]:
        """`read`, with a reader that the caller has built. What was left out is logged at the end."""
        advice = advice_for(str(source), reader.is_shared, self.spelling)
        problems = problems or Problems(self.skip_broken)
        problems.spelling = advice
        choice = self.labels
        seen: Counter[str] = Counter()
        with advising(advice):
            for document in problems.watch(iter(reader.read(str(source)))):
                if not isinstance(document, Document):
                    raise DataError(
                        f"{type(reader).__name__}.read must yield Documents, not {type(document).__name__}."
                    )
                if document.entities is not None and not choice.changes_nothing:
                    seen.update(entity.label for entity in document.entities)
                    document = choice.apply(document)
                yield document

        if problems.counts and not problems.keep:
            summary = f"{source}: {problems.summary()}. 'nerkit data check' lists them all."
            logger.warning("%s", printable(summary))
        if seen:
            choice.warn_of_unknown(seen, str(source))
        left_out = [f"{label} ({count:,})" for label, count in seen.most_common() if not choice.keeps(label)]
        if left_out:
            logger.info("%s", printable(f"{source}: left out the labels {', '.join(left_out)}."))


def reader_for(
    format: str | None, offsets: str | None = None, *, options: Mapping[str, Any] | None = None
) -> DatasetReader:
    """The reader named by ``--format``, with its defaults where ``options`` has no argument."""
    name = format or "auto"
    arguments = dict(options or {})
    if name == "auto":
        # It hands the options to the reader of whichever format it finds.
        offsets = arguments.pop("offsets", offsets)
        arguments = {"options": arguments}
    if offsets:
        if "offsets" not in parameters(DatasetReader.by_name(name)):
            raise DataError(f"--offsets does not apply to the format '{name}'.")
        arguments["offsets"] = offsets
    return build(DatasetReader, {**arguments, "type": name})


def read_documents(source: str, format: str | None = None) -> Iterator[Document]:
    """The documents of a file, folder, glob or ``-``, in the named format or the one that is detected."""
    return Reading(format).read(source)


def files_on_disk(sources: Iterable[str]) -> Iterator[Path]:
    """The files that these sources stand for, with each archive as one file."""
    for source in sources:
        # What is not a path may be the split of a corpus. If not, reading it says so.
        with suppress(DataError):
            for file in find_files(source, unpack=False)[0]:
                yield file.path
                if file.suffix in _STAND_OFF_SUFFIXES and (text := file.beside(".txt")):
                    yield text.path


def is_one_file(source: str) -> bool:
    paths = list(files_on_disk([source]))
    return len(paths) == 1 and not is_archive(paths[0])


def advice_for(source: str, is_shared: bool, spelling: Spelling) -> Spelling:
    """``spelling``, which also keeps a message from advising an encoding that could garble other files."""

    def advice(message: str) -> str:
        if NAME_THE_ENCODING in message and (is_shared or not is_one_file(source)):
            message = message.replace(NAME_THE_ENCODING, _SAVE_IT_AS_UTF8)
        return spelling(message)

    return advice
