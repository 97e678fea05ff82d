"""Checks of the components that hold no weights."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from nerkit.data.document import Document, Span
from nerkit.data.records import to_record
from nerkit.testing.samples import sample_documents
from nerkit.testing.shapes import require
from nerkit.text.sentence import TokenEntity

AWKWARD_TEXTS = (
    "",
    " \n",
    "a",
    "Took anti-TNFalpha (5 mg).\r\nNo fever!  Later: 😷 头痛。",
    "no stop " * 300,
)


def check_reader(make: Callable[[], Any], source: str | None) -> None:
    if source is None:
        raise AssertionError("to check a reader, give source=, the path of a small file that it reads")
    reader = make()
    documents = list(reader.read(source))
    require(
        documents and all(isinstance(d, Document) for d in documents),
        "read must yield Documents, and at least one",
    )
    require(list(reader.read(source)) == documents, "a second read gives other documents")
    for document in documents:
        try:
            json.dumps(to_record(document))
        except TypeError as error:
            raise AssertionError(f"a document's id and meta must be JSON values ({error})") from error
        for entity in document.entities or ():
            require(entity.text == entity.text.strip(), f"the offsets of {entity.text!r} take in white space")


def check_metric(make: Callable[[], Any], source: str | None) -> None:
    gold = sample_documents()
    perfect = [replace(d, entities=[replace(e, score=0.9) for e in d.entities or ()]) for d in gold]
    results = []
    for predicted in (perfect, [replace(document, entities=[]) for document in gold], [], perfect):
        metric = make()
        for pair in zip(gold, predicted, strict=False):
            metric.update(*pair)
        results.append(metric.compute())
        try:
            json.dumps({**results[-1]}, allow_nan=False)
        except (TypeError, ValueError) as error:
            raise AssertionError(
                f"compute must return a dict of JSON values, with no NaN ({error})"
            ) from error
    require(results[0] == results[-1], "two fresh metrics disagree; keep the counts on the instance")
    require(gold == sample_documents(), "update changed the gold documents")


def check_selector(make: Callable[[], Any], source: str | None) -> None:
    places = [((0, 3),), ((1, 4),), ((0, 1), (3, 4)), ((0, 2),), ((0, 1), (5, 6)), ((7, 8),)]
    candidates = [TokenEntity("ADR", fragments, 0.9 - 0.1 * rank) for rank, fragments in enumerate(places)]
    scores = {entity[:2]: entity.score for entity in candidates}
    require(not make().resolve([]), "resolve found entities among no candidates")
    for entity in make().resolve(candidates):
        require(
            0 <= entity.score <= scores.pop(entity[:2], -1), f"{entity} is new, repeated, or scored higher"
        )


def check_tokenizer(make: Callable[[], Any], source: str | None) -> None:
    for text in AWKWARD_TEXTS:
        _check_cover(text, make().tokenize(text))


def check_splitter(make: Callable[[], Any], source: str | None) -> None:
    for text in AWKWARD_TEXTS:
        _check_cover(text, make().split(text))


def _check_cover(text: str, spans: list[Span]) -> None:
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    require(edges == sorted(edges), f"on {text!r:.40}, the spans overlap, are out of order or leave the text")
    left = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    require(not left.strip(), f"on {text!r:.40}, no span covers {left.strip()!r:.40}")
