"""The ``data`` section of a config: which documents to train, validate and test on."""

import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Ge, Gt, Interval

from nerkit.advice import in_config
from nerkit.config import Configurable, Count, Lazy
from nerkit.data.corpus.partition import fold_of, sample
from nerkit.data.document import Document
from nerkit.data.io.problems import Problems
from nerkit.data.readers.base import DatasetReader
from nerkit.data.readers.opening import LabelChoice, Reading, reader_for
from nerkit.errors import NerkitError
from nerkit.runs.fingerprints import fingerprint
from nerkit.runs.given import GivenDocuments, is_placeholder
from nerkit.runs.holding_out import Sources, can_spare_one, fit_to_validate, hold_out_of_each
from nerkit.runs.portions import Portion, by_portion
from nerkit.runs.split_documents import Splits, WeightedDocuments, with_likely_entities
from nerkit.text.preprocessor import Preprocessor

logger = logging.getLogger(__name__)

SPLITS = ("train", "validation", "test")

DATA_RULES = 2
"""The version of the rules by which a run uses its data. Stored runs keep theirs, and 1 is not recorded.

Under 1, validation was held out of the first source alone, and no label was taken to be unannotated.
"""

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

    @property
    def is_gold(self) -> bool:
        return not self.soft and self.teacher is None


@dataclass(kw_only=True)
class DataSettings(Configurable):
    """The data, and how it is divided.

    Args:
        reader: Reads each split.
        train: A file, folder or glob, or for the reader of a corpus the name of a split. It can also be a
            list of sources, each with a weight.
        validation: The data that chooses the epoch and the threshold, named as ``train`` is. With none,
            some documents of each annotated training source are held out.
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
        rules: int = DATA_RULES,
    ) -> Splits:
        """Read those of the named splits that the config has.

        Args:
            seed: Decides which documents are held out.
            names: The splits that are wanted.
            given: Has the documents that were given in Python.
            teach: Answers for the sources that have a teacher.
            rules: The `DATA_RULES` of a stored run.
        """
        sources = self.sources
        portions: list[Portion] = []
        found: dict[str, list[Document]] = {}
        for split, path in (("validation", self.validation), ("test", self.test)):
            # A teacher must not pass on these texts, so they are read for its sake too.
            if path is not None and (split in names or any(source.teacher for source in sources)):
                found[split], own_portions = self._read_source(split, DataSource(path=path), given, teach)
                portions += own_portions
        scored_texts = {document.text for documents in found.values() for document in documents}

        # A source is read only once it is needed, so that a run is still scored when its teacher is gone.
        as_read: dict[int, list[Document]] = {}
        taken_texts: set[str] = set()

        def left_in(number: int) -> list[Document]:
            """A source's documents, without the texts that were taken out of it or of any other."""
            if number not in as_read:
                key = f"train.{number}"
                as_read[number], own = self._read_source(key, sources[number], given, teach, scored_texts)
                portions.extend(own)
            return [document for document in as_read[number] if document.text not in taken_texts]

        def take_out(split: str, documents: list[Document], are_gold: bool) -> None:
            found[split] = documents if are_gold else _likely_in(documents, portions)
            taken_texts.update(document.text for document in documents)

        held_out_of = None
        if self.folds is not None:
            # Only the first source is tested on, so that a sweep can compare what later ones add.
            take_out("test", fold_of(left_in(0), self.folds, self.fold), sources[0].is_gold)
        if self.validation is None and {"train", "validation"} & {*names}:
            held_out_of = self._to_hold_out_of(left_in, rules)
            held = hold_out_of_each(held_out_of, self.holdout, seed)
            total = sum(map(len, held_out_of.values()))
            logger.info("There is no validation data: holding out %d of %d documents.", len(held), total)
            take_out("validation", held, all(sources[number].is_gold for number in held_out_of))
        by_source = [self._share_of(left_in(n)) for n in range(len(sources))] if "train" in names else []
        found["train"] = [document for documents in by_source for document in documents]

        splits = Splits({name: found[name] for name in names if name in found})
        splits.sources = [
            WeightedDocuments(documents, source.weight, not source.is_gold)
            for source, documents in zip(sources, by_source, strict=False)
        ]
        splits.portions = sorted(portions, key=lambda portion: SPLITS.index(portion.split))
        splits.held_out_of = held_out_of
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
        if split == "validation" and splits.held_out_of:
            record["held_out_of"] = {
                "sources": list(splits.held_out_of),
                "documents": sum(map(len, splits.held_out_of.values())),
            }
        return record

    def _read_source(
        self,
        key: str,
        source: DataSource,
        given: GivenDocuments | None,
        teach: Teach | None,
        scored_texts: Collection[str] = (),
    ) -> tuple[list[Document], list[Portion]]:
        """A source's annotated documents and their portions. A teacher is not given the ``scored_texts``."""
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
        kept_labels = choice.for_predictions().keep
        name = f"data.{key}" if is_placeholder(source.path) else source.path

        if source.teacher is not None:
            assert teach is not None
            for_texts = replace(reading, labels=LabelChoice())
            texts = list(for_texts.read_with(reader.used_for("tagging", is_shared=is_shared), path))
            unseen = [document for document in texts if document.text not in scored_texts]
            if left_out := len(texts) - len(unseen):
                logger.warning(
                    "%s: %d of the texts are in validation or test, and are not used.", source.path, left_out
                )
            taught = list(map(choice.apply, teach(source.teacher, unseen)))
            return taught, [Portion(key, name, taught, kept_labels)]

        problems = Problems(self.skip_broken)
        annotated: list[Document] = []
        files: list[str | None] = []
        unused = 0
        for document in reading.read_with(
            reader.used_for(None if source.soft else "training", is_shared=is_shared), path, problems
        ):
            if document.entities is None:
                unused += 1
            else:
                annotated.append(document)
                # A corpus is one whole, however its files are laid out.
                files.append(None if reader.splits else problems.file)
        if not annotated:
            raise NerkitError(
                f"{source.path} has no annotated documents. 'nerkit data check' shows what it holds."
            )
        if unused:
            logger.warning(
                "%s: %d of the documents are not annotated, and are not used.", source.path, unused
            )
        divided = by_portion(name, annotated, files)
        return annotated, [Portion(key, *named, kept_labels) for named in divided.items()]

    def _to_hold_out_of(self, documents_of: Callable[[int], list[Document]], rules: int) -> Sources:
        """The documents to draw validation from: gold, or else a model's answers, or else verdicts."""
        sources = self.sources if rules > 1 else self.sources[:1]
        for wants_gold in (True, False):
            numbers = [number for number, source in enumerate(sources) if source.is_gold == wants_gold]
            if fit := fit_to_validate({number: documents_of(number) for number in numbers}):
                return fit
        if judged := {n: documents_of(n) for n in range(len(sources)) if can_spare_one(documents_of(n))}:
            return judged
        paths = " and ".join(source.path for source in sources)
        raise NerkitError(
            f"{paths} {'each have' if sources[1:] else 'has'} fewer than two documents with entities, so "
            "none can be held out. Give validation data, or split it into more documents."
        )

    def _share_of(self, documents: list[Document]) -> list[Document]:
        if self.train_share == 1 or not documents:
            return documents
        chosen = sample(documents, self.train_share)
        logger.info("Training on %d of %d documents.", len(chosen), len(documents))
        return chosen


def _likely_in(documents: Sequence[Document], portions: list[Portion]) -> list[Document]:
    """`with_likely_entities` of each. The copies take their places in ``portions``, to be marked there."""
    copies = {id(document): with_likely_entities(document) for document in documents}
    portions[:] = [replace(own, documents=[copies.get(id(d), d) for d in own.documents]) for own in portions]
    return list(copies.values())
