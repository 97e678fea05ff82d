"""Gathering a stream of texts into pools, within which a source sorts its sentences by length."""

from collections.abc import Iterable, Iterator

from nerkit.data.document import Document
from nerkit.data.readers.tables.memory import documents_if_table
from nerkit.decision.candidates import Candidates
from nerkit.errors import NerkitError
from nerkit.prediction.jobs.intake import check_length
from nerkit.sources.base import CandidateSource

# A pool ends when it reaches either size.
_POOL_CHARACTERS = 150_000
_POOL_DOCUMENTS = 2_000


def find_candidates(
    source: CandidateSource, texts: Iterable[str | Document], floor: float, trace: bool = False
) -> Iterator[tuple[Document, Candidates]]:
    """Each text as a document, with its candidates. Only one pool is in memory at a time."""
    for pool in pools(texts):
        yield from zip(pool, source.candidates(pool, floor, trace), strict=True)


def pools(texts: Iterable[str | Document]) -> Iterator[list[Document]]:
    """The texts as documents, in order. A table gives its rows. The last pool may be empty."""
    pool: list[Document] = []
    characters = 0
    try:
        for number, text in enumerate(documents_if_table(texts, "tagging"), 1):
            pool.append(_as_document(text, number))
            characters += len(pool[-1].text)
            if characters >= _POOL_CHARACTERS or len(pool) >= _POOL_DOCUMENTS:
                yield pool
                pool = []
                characters = 0
    except NerkitError:
        # The documents before a bad one still get their answers.
        yield pool
        raise
    yield pool


def _as_document(text: str | Document, number: int) -> Document:
    if not isinstance(text, str | Document):
        raise NerkitError(f"Text number {number} is a {type(text).__name__}. Give a str or a Document.")
    document = Document(text) if isinstance(text, str) else text
    check_length(document, number)
    return document
