"""Runs medspaCy's ConText and negspacy on given entities, in the peers' own environment.

    python benchmarks/accuracy/attributes_peer.py < DOCUMENTS.json > CATEGORIES.json

A document is a text and the outer spans of its entities, since neither peer takes fragments. For each set-up,
the output lists the categories that the peer gives each entity of each document.
"""

import json
import sys
from collections.abc import Callable, Iterator
from typing import Any

import medspacy
import spacy
from loguru import logger
from negspacy.negation import Negex
from negspacy.termsets import termset
from spacy.tokens import Doc, Span

Categories = Callable[[Doc], list[list[str]]]


def layers(doc: Doc, spans: list[list[int]]) -> Iterator[dict[int, Span]]:
    """The entities by their numbers, in groups that do not overlap, since ``doc.ents`` cannot."""
    groups: list[tuple[dict[int, Span], set[int]]] = []
    for number, (start, end) in enumerate(spans):
        span = doc.char_span(start, end, label="ENTITY", alignment_mode="expand")
        tokens = set(range(span.start, span.end))
        group = next((group for group in groups if not group[1] & tokens), None)
        if group is None:
            groups.append(group := ({}, set()))
        group[0][number] = span
        group[1].update(tokens)
    return (entities for entities, _ in groups)


def run(
    nlp: Any, categories: Categories, text: str, spans: list[list[int]], by_line: bool
) -> list[list[str]]:
    found: list[list[str]] = [[] for _ in spans]
    doc = nlp(text)
    if by_line:
        for token in doc[:-1]:
            if "\n" in token.text:
                doc[token.i + 1].is_sent_start = True
    for entities in layers(doc, spans):
        doc.ents = list(entities.values())
        in_order = sorted(entities, key=lambda number: entities[number].start)
        for number, own in zip(in_order, categories(doc), strict=True):
            found[number] = own
    return found


def context_categories(nlp: Any) -> Categories:
    context = nlp.create_pipe("medspacy_context")

    def categories(doc: Doc) -> list[list[str]]:
        # spaCy keeps an extension's value by the span's offsets, so an earlier layer's would linger.
        for entity in doc.ents:
            entity._.modifiers = ()
        return [[modifier.category for modifier in entity._.modifiers] for entity in context(doc).ents]

    return categories


def negex_categories(nlp: Any, terms: str) -> Categories:
    negex: Negex = nlp.create_pipe("negex", config={"neg_termset": termset(terms).get_patterns()})

    def categories(doc: Doc) -> list[list[str]]:
        for entity in doc.ents:
            entity._.negex = False
        return [["negex"] if entity._.negex else [] for entity in negex(doc).ents]

    return categories


def main() -> None:
    logger.remove()  # PyRuSH logs every token.
    documents = json.load(sys.stdin)
    punctuation = spacy.blank("en")
    punctuation.add_pipe("sentencizer")
    pyrush = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush"])
    splitters = {
        "PyRuSH": (pyrush, False),
        "sentencizer": (punctuation, False),
        "sentencizer and lines": (punctuation, True),
    }
    results: dict[str, dict[str, Any]] = {"medspaCy's ConText": {}, "negspacy": {}}
    for splitter, (nlp, by_line) in splitters.items():
        setups = [("medspaCy's ConText", splitter, context_categories(nlp))]
        for terms in ("en", "en_clinical", "en_clinical_sensitive"):
            setups.append(("negspacy", f"{terms}, {splitter}", negex_categories(nlp, terms)))
        for peer, setup, categories in setups:
            results[peer][setup] = [run(nlp, categories, text, spans, by_line) for text, spans in documents]
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
