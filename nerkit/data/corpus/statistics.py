"""What a corpus holds, counted as it streams by."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any

from nerkit.config.signatures import parameters
from nerkit.data.corpus.attributes import (
    AttributeCounts,
    bookkeeping_reason,
    count_attributes,
    values_by_name,
)
from nerkit.data.document import Document, Entity
from nerkit.data.entity_meta import concepts_of
from nerkit.data.structure import Layout, nested_entities, nesting_levels
from nerkit.text.tokenizers.words import WordTokenizer

_TOKENIZER = WordTokenizer()
_FINER_TOKENIZERS = {option: WordTokenizer(**{option: True}) for option in parameters(WordTokenizer)}


@dataclass
class Statistics:
    """Lengths are in tokens: the data's own, or else the default tokenizer's.

    ``reached_by`` counts the entities inside a token by the options of the tokenizer that they need.
    """

    documents: int = 0
    unannotated: int = 0
    partly_annotated: int = 0
    sentences: int = 0
    tokens: int = 0
    entities: int = 0
    nested: int = 0
    discontinuous: int = 0
    with_concepts: int = 0
    confirmed: int = 0
    rejected: int = 0
    inside_a_token: int = 0
    across_sentences: int = 0
    reached_by: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    attributes: AttributeCounts = field(default_factory=Counter)
    lengths: Counter[int] = field(default_factory=Counter)
    fragment_lengths: Counter[int] = field(default_factory=Counter)
    levels: Counter[int] = field(default_factory=Counter)
    fragments: Counter[int] = field(default_factory=Counter)
    sentence_lengths: Counter[int] = field(default_factory=Counter)

    def add(self, document: Document, layout: Layout) -> None:
        entities = document.entities or []
        self.documents += 1
        self.unannotated += document.entities is None
        self.partly_annotated += document.annotated_only is not None
        self.sentences += len(layout.sentences)
        self.tokens += len(layout.tokens)
        self.entities += len(entities)
        if document.annotated_only is not None:
            self.confirmed += sum(entity in document.annotated_only.reviewed for entity in entities)
            self.rejected += len(document.rejected)
        self.nested += len(nested_entities(entities))
        self.attributes.update(count_attributes([document]))
        self.levels.update(nesting_levels(entities))
        self.sentence_lengths.update(map(layout.sentence_length, range(len(layout.sentences))))
        for entity in entities:
            self.labels[entity.label] += 1
            self.discontinuous += entity.discontinuous
            self.with_concepts += bool(concepts_of(entity))
            self.lengths[layout.length(entity)] += 1
            self.fragments[len(entity.fragments)] += 1
            self.fragment_lengths.update(len(layout.tokens_in(fragment)) for fragment in entity.fragments)
            options = [_option_reaching(*edge) for edge in _edges_in_tokens(entity, document.text, layout)]
            self.inside_a_token += bool(options)
            if None not in options:
                self.reached_by.update(set(filter(None, options)))
            following = layout.sentence_of(entity) + 1
            if following < len(layout.sentences):
                self.across_sentences += layout.sentences[following][0] < entity.end

    @classmethod
    def total(cls, parts: Iterable["Statistics"]) -> "Statistics":
        whole = cls()
        for part in parts:
            for name in (each.name for each in fields(cls)):
                setattr(whole, name, getattr(whole, name) + getattr(part, name))
        return whole

    def to_json(self) -> dict[str, Any]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        values["attributes"] = {}
        for name, counts in values_by_name(self.attributes).items():
            # The values of ids and notes would run to pages.
            is_listed = not bookkeeping_reason(name, counts, self.entities)
            listed = {
                "true" if value is True else value: count for value, count in counts.items() if is_listed
            }
            values["attributes"][name] = {"entities": sum(counts.values()), "values": listed}
        return {k: dict(sorted(v.items())) if isinstance(v, Counter) else v for k, v in values.items()}


def _edges_in_tokens(entity: Entity, text: str, layout: Layout) -> Iterator[tuple[str, int]]:
    """Each edge that a model would miss, as the token that holds it and its offset in that token.

    A model sees the data's own tokens, split further by the default tokenizer.
    """
    for start, end in entity.fragments:
        touched = layout.tokens_in((start, end))
        if not touched:
            yield "", -1  # The data's tokens leave this fragment out, so no tokenizer reaches it.
            continue
        for edge, token_number in ((start, touched[0]), (end, touched[-1])):
            token_start, token_end = layout.tokens[token_number]
            token = text[token_start:token_end]
            offset = edge - token_start
            if offset not in (0, len(token)) and not _splits_at(_TOKENIZER, token, offset):
                yield token, offset


def _option_reaching(token: str, offset: int) -> str | None:
    """The option of the default tokenizer that splits ``token`` at ``offset``, if there is one."""
    reaching = (name for name, finer in _FINER_TOKENIZERS.items() if _splits_at(finer, token, offset))
    return next(reaching, None)


def _splits_at(tokenizer: WordTokenizer, token: str, offset: int) -> bool:
    return any(offset in span for span in tokenizer.tokenize(token))


@dataclass
class Fingerprints:
    """The texts of documents and sentences, as hashes that ignore case and white space."""

    documents: Counter[bytes] = field(default_factory=Counter)
    sentences: Counter[bytes] = field(default_factory=Counter)

    def add(self, document: Document, layout: Layout) -> None:
        if document.text.strip():
            self.documents[fingerprint(document.text)] += 1
        self.sentences.update(fingerprint(document.text[start:end]) for start, end in layout.sentences)

    def repeated(self) -> dict[str, int]:
        """How many repeat an earlier one."""
        return {name: seen.total() - len(seen) for name, seen in vars(self).items()}

    def also_in(self, other: "Fingerprints") -> dict[str, int]:
        return {
            name: sum(count for text, count in seen.items() if text in getattr(other, name))
            for name, seen in vars(self).items()
        }


def fingerprint(text: str) -> bytes:
    squeezed = "".join(text.casefold().split())
    return hashlib.blake2b(squeezed.encode(errors="surrogatepass"), digest_size=10).digest()
