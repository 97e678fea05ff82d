"""Texts that are in two splits, and would make a score look better than it is."""

import logging

from nerkit.data.document import Document
from nerkit.runs.fingerprints import comparable_text
from nerkit.runs.same_texts import without_texts_of
from nerkit.runs.split_documents import Splits

logger = logging.getLogger(__name__)

# If validation or test has more than this share of a data source's texts, the user gave the same data twice
# on purpose, and nothing is left out.
_SAME_DATA = 0.5


def without_scored_texts(splits: Splits, quietly: bool = False) -> Splits:
    """The splits, with no training document whose text is also in test or in validation."""
    sources = list(splits.sources)
    for split in ("test", "validation"):
        left_out = 0
        for number, source in enumerate(sources):
            others = without_texts_of(splits.get(split, ()), source.documents)
            text_count, others_count = (
                len(set(map(comparable_text, own))) for own in (source.documents, others)
            )
            # A review that is added to other data is never meant to be that same data.
            is_review = all(document.has_only_verdicts for document in source.documents)
            if (is_review and len(sources) > 1) or text_count - others_count <= _SAME_DATA * text_count:
                left_out += len(source.documents) - len(others)
                sources[number] = source._replace(documents=others)
        if left_out and not quietly:
            logger.warning("%d of the training documents are in %s too, and are not used.", left_out, split)
    kept = Splits(splits, train=[document for source in sources for document in source.documents])
    kept.sources = sources
    return kept


def documents_to_tune_on(splits: Splits) -> list[Document]:
    """The validation documents, without any of a held-out fold, which must not choose its own model."""
    others = without_texts_of(splits["test"], splits["validation"])
    return others if any(document.entities for document in others) else splits["validation"]
