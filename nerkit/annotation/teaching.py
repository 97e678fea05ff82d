"""A teacher's answers on unlabelled text, from which a student learns. They are computed once and kept."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from nerkit.data.document import Coverage, Document
from nerkit.data.readers.opening import read_documents
from nerkit.data.writers.opening import write_documents
from nerkit.prediction.jobs.journal import journaled, model_digest
from nerkit.prediction.predictor import Predictor
from nerkit.reporting.progress import counted
from nerkit.runs.fingerprints import fingerprint
from nerkit.sources.base import Runtime
from nerkit.sources.locating import find_folder
from nerkit.sources.opening import open_source
from nerkit.stages.saving import open_stages

logger = logging.getLogger(__name__)

# What a teacher thinks less likely than this is taught as no entity.
_LOWEST_SCORE = 0.02


class Teachers:
    """Gives documents a teacher's scored entities, from a file in ``folder`` if they were computed before.

    A file's name is a hash of the teacher and the texts, so the teacher is asked again if either changes.
    """

    def __init__(self, folder: Path, device: str | None = None) -> None:
        self.folder = folder
        self.device = device
        self._used: set[Path] = set()

    def __call__(self, teacher: str, documents: Sequence[Document]) -> list[Document]:
        model = find_folder(teacher)
        open_stages(model)  # So that a missing plugin is reported before the teacher is asked.
        texts = [replace(document, entities=None, meta={}) for document in documents]
        key = f"{model_digest(model.path)[:16]}-{fingerprint(texts)[:16]}"
        path = self.folder / f"{key}.jsonl"
        self._used.add(path)
        if not path.is_file():
            logger.info("Asking the teacher %s about %s documents.", teacher, f"{len(texts):,}")
            source = open_source(model, Runtime(self.device), as_one_of_several=True)
            # The student learns only the spans and their scores. It is given the stages as they are.
            predictor = Predictor(source, replace(source.saved_decision(model), promise=None))
            tag = partial(predictor.pipe, threshold=_LOWEST_SCORE)
            # The teacher's silence about a label that it does not know is no evidence against that label.
            known = Coverage(predictor.labels)
            with journaled(tag, path, key) as resuming:
                answers = (replace(answer, annotated_only=known) for answer in resuming(texts))
                write_documents(counted(answers, "Teaching", total=len(texts)), path)
        return list(read_documents(str(path), "jsonl"))

    def delete_unused(self) -> None:
        """Delete the answers of the teachers and texts of an earlier run in the same folder."""
        for path in set(self.folder.glob("*.jsonl")) - self._used:
            path.unlink()
