"""Gathering a stream of texts into groups, within which a source sorts its sentences by length."""

from collections.abc import Iterable, Iterator

from nerkit.data.document import Document
from nerkit.data.readers.tables.memory import documents_if_table
from nerkit.errors import NerkitError
from nerkit.prediction.jobs.intake import check_length

# A group ends when it reaches either size.
_GROUP_CHARACTERS = 150_000
_GROUP_DOCUMENTS = 2_000


def groups(texts: Iterable[str | Document]) -> Iterator[list[Document]]:
    """The texts as documents, in order. A table gives its rows. The last group may be empty."""
    group: list[Document] = []
    characters = 0
    try:
        for number, text in enumerate(documents_if_table(texts, "tagging"), 1):
            group.append(_as_document(text, number))
            characters += len(group[-1].text)
            if characters >= _GROUP_CHARACTERS or len(group) >= _GROUP_DOCUMENTS:
                yield group
                group = []
                characters = 0
    except NerkitError:
        # The documents before a bad one still get their answers.
        yield group
        raise
    yield group


def _as_document(text: str | Document, number: int) -> Document:
    if not isinstance(text, str | Document):
        raise NerkitError(f"Text number {number} is a {type(text).__name__}. Give a str or a Document.")
    document = Document(text) if isinstance(text, str) else text
    check_length(document, number)
    return document
