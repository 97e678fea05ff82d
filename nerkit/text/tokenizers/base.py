from collections.abc import Sequence
from typing import NamedTuple

from nerkit.config import Component
from nerkit.data.document import Span


class Tokens(NamedTuple):
    """The tokens of one text, as strings and as character spans."""

    words: list[str]
    spans: list[Span]


class Tokenizer(Component):
    """Divides text into the tokens at whose edges an entity can start and end."""

    kind = "tokenizer"
    default_implementation = "words"

    def tokenize(self, text: str) -> list[Span]:
        """The tokens of ``text`` as character spans: in order, not overlapping, and without white space."""
        raise NotImplementedError

    def tokenize_all(self, texts: Sequence[str]) -> list[Tokens]:
        """What `tokenize` finds in each text. Override this too if many texts can be done faster at once."""
        pairs = zip(texts, map(self.tokenize, texts), strict=True)
        return [Tokens([text[start:end] for start, end in spans], spans) for text, spans in pairs]
