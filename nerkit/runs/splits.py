"""The ``data`` section of a config: which documents to train, validate and test on."""

import contextlib
import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from annotated_types import Ge, Gt, Interval

from nerkit.advice import in_config
from nerkit.config import Configurable, Count, Lazy
from nerkit.config.building import build
from nerkit.data.corpus.partition import fold_of, hold_out, sample
from nerkit.data.document import Document
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.opening import LabelChoice, Reading, reader_for
from nerkit.errors import NerkitError, suggest
from nerkit.runs.fingerprints import fingerprint
from nerkit.runs.folder import RunFolder
from nerkit.runs.given import GivenDocuments, is_placeholder
from nerkit.text.preprocessor import Preprocessor

logger = logging.getLogger(__name__)

SPLITS = ("train", "validation", "test")

Teach = Callable[[str, Sequence[Document]], list[Document]]
"""Gives documents the scored entities of the named model."""


@dataclass(kw_only=True)
class DataSource(Configurable):
    """One of several sources of training data. A bare string stands for its ``path``.

    Args:
        path: A file, folder or glob. For the reader of a corpus, the name of a split.
        weight: How often an epoch shows each of its sentences. At 0.25, each epoch draws a quarter of them.
        reader: Reads this source, in place of ``data.reader``.
        labels: The labels to keep from this source, in place of ``data.labels``.
        rename: The labels to rename in this source, in place of ``data.rename``.
        soft: Learn the score of each entity as its probability. By default every entity is gold.
        teacher: A model whose scored answers on these texts are learned, in place of any annotations.
    """

    shorthand = "path"

    path: str
    weight: Annotated[float, Gt(0)] = 1.0
    reader: Lazy[DatasetReader] | None = None
    labels: list[str] | None = None
    rename: dict[str, str] | None = None
    soft: bool = False
    teacher: str | None = None


class WeightedDocuments(NamedTuple):
    """The training documents of one `DataSource`, with its ``weight`` and ``soft``."""

    documents: Sequence[Document]
    weight: float = 1.0
    soft: bool = False

    def likely(self) -> Sequence[Document]:
        """The documents, without those of the soft entities that are more likely wrong than right."""
        return list(map(_likely, self.documents)) if self.soft else self.documents


class Splits(dict[str, list[Document]]):
    """The documents of each split, by its name.

    Attributes:
        sources: The documents of ``train`` again, divided by `DataSource`.
    """

    sources: Sequence[WeightedDocuments] = ()

    def likely(self, split: str) -> list[Document]:
        """A split's documents, without those of the soft entities that are more likely wrong than right."""
        if split != "train":
            return self[split]
        return [document for source in self.sources for document in source.likely()]


@dataclass(kw_only=True)
class DataSettings(Configurable):
    """The data, and how it is divided.

    Args:
        reader: Reads each split.
        train: A file, folder or glob, or for the reader of a corpus the name of a split. It can also be a
            list of sources, each with a weight.
        validation: The data that chooses the epoch and the threshold, named as ``train`` is. With none,
            some documents of the first training source are held out.
        test: The data that is scored once, when training has ended.
        holdout: The share of the training documents to hold out.
        train_share: Train on only this share of each source's documents. With validation data given, they
            are the same for every seed.
        labels: Keep only these labels.
        rename: From a label in the files to the one to use.
        skip_broken: Skip and list broken records, instead of stopping at the first.
        preprocessor: Divides documents into sentences and words.
        folds: Cross-validate: divide the first source into this many folds, the same for every seed.
        fold: The fold, counted from 0, that is the test data. ``nerkit sweep --folds`` sets both.
    """

    reader: Lazy[DatasetReader] = Lazy("auto")
    train: str | list[DataSource]
    validation: str | None = None
    test: str | None = None
    holdout: Annotated[float, Interval(gt=0, lt=1)] = 0.1
    train_share: Annotated[float, Interval(gt=0, le=1)] = 1.0
    labels: list[str] | None = None
    rename: dict[str, str] | None = None
    skip_broken: bool = False
    preprocessor: Lazy[Preprocessor] = Lazy()
    folds: Annotated[int, Ge(2)] | None = None
    fold: Count = 0

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterable[str]:
        if config["train"] == []:
            yield "list at least one source in 'train'."
        if config["fold"] >= (config["folds"] or 1):
            yield "'fold' is counted from 0, and must be less than 'folds'."
        if config["folds"] and config["test"] is not None:
            yield "with 'folds', a fold is the test data. Set 'test' to null."

    @property
    def sources(self) -> list[DataSource]:
        return [DataSource(path=self.train)] if isinstance(self.train, str) else self.train

    def read(
        self,
        seed: int,
        names: Sequence[str] = SPLITS,
        given: GivenDocuments | None = None,
        teach: Teach | None = None,
    ) -> Splits:
        """Read those of the named splits that the config has.

        Args:
            seed: Decides which documents are held out.
            names: The splits that are wanted.
            given: Has the documents that were given in Python.
            teach: Answers for the sources that have a teacher.
        """
        sources = self.sources
        wants_train = "train" in names
        found = {
            split: self._read_source(DataSource(path=path), given, teach)
            for split, path in (("validation", self.validation), ("test", self.test))
            # A teacher must not pass on these texts, so they are read for its sake too.
            if path is not None and (split in names or any(source.teacher for source in sources))
        }
        scored_texts = {document.text for documents in found.values() for document in documents}

        # Held-out validation documents and a fold are taken from the first data source.
        needs_first = self.folds is not None or (self.validation is None and "validation" in names)
        wanted = sources if wants_train else sources[:1] if needs_first else []
        by_source = [self._read_source(source, given, teach, scored_texts) for source in wanted]

        def take_out(split: str, documents: list[Document]) -> list[list[Document]]:
            is_soft = sources[0].soft or sources[0].teacher
            found[split] = [_likely(document) if is_soft else document for document in documents]
            # From every source, since another may hold the same texts with other annotations.
            texts = {document.text for document in documents}
            return [[document for document in own if document.text not in texts] for own in by_source]

        if self.folds is not None:
            by_source = take_out("test", fold_of(by_source[0], self.folds, self.fold))
        if self.validation is None and by_source:
            by_source = take_out("validation", self._held_out(by_source[0], seed))
        by_source = [self._share_of(documents) for documents in by_source] if wants_train else []
        found["train"] = [document for documents in by_source for document in documents]

        splits = Splits({name: found[name] for name in names if name in found})
        splits.sources = [
            WeightedDocuments(documents, source.weight, source.soft or source.teacher is not None)
            for source, documents in zip(sources, by_source, strict=False)
        ]
        return splits

    def describe(self, splits: Splits, split: str) -> dict[str, Any]:
        """What a run records of a split: its hash, and for a list of sources the size and hash of each."""
        record: dict[str, Any] = {"sha256": fingerprint(splits[split])}
        if split == "train" and not isinstance(self.train, str):
            record["sources"] = [
                {
                    "path": source.path,
                    "documents": len(read.documents),
                    "sha256": fingerprint(read.documents, with_scores=read.soft),
                }
                for source, read in zip(self.train, splits.sources, strict=True)
            ]
        return record

    def _read_source(
        self,
        source: DataSource,
        given: GivenDocuments | None,
        teach: Teach | None,
        scored_texts: Collection[str] = (),
    ) -> list[Document]:
        """The annotated documents of a source. One with a teacher leaves out the ``scored_texts``."""
        path: str | Path = source.path
        if given is not None and is_placeholder(source.path):
            reader = reader_for("jsonl")
            path = given.file_of(source.path)
        else:
            reader = (source.reader or self.reader).build()
        labels = self.labels if source.labels is None else source.labels
        rename = self.rename if source.rename is None else source.rename
        if source.reader is None:
            others = [self.validation, self.test, *(own.path for own in self.sources if own.reader is None)]
            is_shared = len(set(others) - {None}) > 1
            spelling = in_config("data.reader", self.reader.config)
        else:
            is_shared = False
            spelling = in_config(f"data.train.{self.sources.index(source)}.reader", source.reader.config)
        choice = LabelChoice(labels, rename or {})
        reading = Reading(labels=choice, skip_broken=self.skip_broken, spelling=spelling)

        if source.teacher is not None:
            assert teach is not None
            for_texts = replace(reading, labels=LabelChoice())
            texts = list(for_texts.read_with(reader.used_for("tagging", is_shared=is_shared), path))
            unseen = [document for document in texts if document.text not in scored_texts]
            if left_out := len(texts) - len(unseen):
                logger.warning(
                    "%s: %d of the texts are in validation or test, and are not used.", source.path, left_out
                )
            return list(map(choice.apply, teach(source.teacher, unseen)))

        documents = list(reading.read_with(reader.used_for(None, is_shared=is_shared), path))
        annotated = [document for document in documents if document.entities is not None]
        if not annotated:
            raise NerkitError(
                f"{source.path} has no annotated documents. 'nerkit data check' shows what it holds."
            )
        if unused := len(documents) - len(annotated):
            logger.warning(
                "%s: %d of the documents are not annotated, and are not used.", source.path, unused
            )
        return annotated

    def _held_out(self, documents: list[Document], seed: int) -> list[Document]:
        if len({document.text for document in documents if document.entities}) < 2:
            raise NerkitError(
                f"{self.sources[0].path} has fewer than two documents with entities, so none can be held "
                "out. Give validation data, or split it into more documents."
            )
        held = hold_out(documents, self.holdout, seed)
        logger.info("There is no validation data: holding out %d of %d documents.", len(held), len(documents))
        return held

    def _share_of(self, documents: list[Document]) -> list[Document]:
        if self.train_share == 1 or not documents:
            return documents
        chosen = sample(documents, self.train_share)
        logger.info("Training on %d of %d documents.", len(chosen), len(documents))
        return chosen


def _likely(document: Document) -> Document:
    """The document with only those entities that have no score, or one of at least 0.5."""
    entities = [entity for entity in document.entities or () if entity.score is None or entity.score >= 0.5]
    return replace(document, entities=entities)


def read_split_again(run: RunFolder, split: str, teach: Teach) -> list[Document]:
    """One split of a run, read as training read it, with a warning if it has changed since."""
    split = "validation" if split == "dev" else split
    if split not in SPLITS:
        raise NerkitError(f"There is no split '{split}'. {suggest(split, SPLITS)}")
    config = run.read_config()
    metrics = run.read_metrics()
    settings = build(DataSettings, config["data"])
    given = GivenDocuments(run.given_documents.resolve())
    # Relative paths meant the folder where training was started, if that still exists.
    started_in = Path(metrics.get("directory", "."))
    with contextlib.chdir(started_in if started_in.is_dir() else "."):
        splits = settings.read(config["seed"], [split], given, teach)
    if split not in splits:
        raise NerkitError(f"The run {run.path} had no {split} data. Give another split, or the data's path.")
    if settings.describe(splits, split)["sha256"] != metrics["data"][split]["sha256"]:
        logger.warning("The %s data has changed since this model was trained.", split)
    return splits.likely(split)
