"""Checks of the components that hold no weights."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nerkit.data.document import Document, Span
from nerkit.data.records import to_record
from nerkit.testing.samples import sample_documents
from nerkit.testing.shapes import require, require_json
from nerkit.text.sentence import TokenEntity

AWKWARD_TEXTS = (
    "",
    " \n",
    "a",
    "Took anti-TNFalpha (5 mg).\r\nNo fever!  Later: 😷 头痛。",
    "no stop " * 300,
)


def check_reader(make: Callable[[], Any], source: str | Path | None) -> None:
    if source is None:
        raise AssertionError("to check a reader, give source=, the path of a small file that it reads")
    reader = make()
    documents = list(reader.read(str(source)))
    are_documents = all(isinstance(document, Document) for document in documents)
    require(documents and are_documents, "read must yield Documents, and at least one")
    require(list(reader.read(str(source))) == documents, "a second read gives other documents")
    for document in documents:
        require_json(to_record(document), "a document's id and meta must be JSON values", allow_nan=True)
        for entity in document.entities or ():
            require(entity.text == entity.text.strip(), f"the offsets of {entity.text!r} take in white space")


def check_metric(make: Callable[[], Any]) -> None:
    gold = sample_documents()
    perfect = [replace(d, entities=[replace(e, score=0.9) for e in d.entities or ()]) for d in gold]
    results = []
    for predicted in (perfect, [replace(document, entities=[]) for document in gold], [], perfect):
        metric = make()
        for pair in zip(gold, predicted, strict=False):
            metric.update(*pair)
        results.append(metric.compute())
        message = "compute must return a dict of JSON values, with no NaN"
        kind = type(results[-1]).__name__
        require(isinstance(results[-1], Mapping), f"{message} ({kind!r} object is not a mapping)")
        require_json(dict(results[-1]), message)
    require(results[0] == results[-1], "two fresh metrics disagree; keep the counts on the instance")
    require(gold == sample_documents(), "update changed the gold documents")


def check_selector(make: Callable[[], Any]) -> None:
    places = [((0, 3),), ((1, 4),), ((0, 1), (3, 4)), ((0, 2),), ((0, 1), (5, 6)), ((7, 8),)]
    candidates = [TokenEntity("ADR", fragments, 0.9 - 0.1 * rank) for rank, fragments in enumerate(places)]
    scores = {entity[:2]: entity.score for entity in candidates}
    require(not make().resolve([]), "resolve found entities among no candidates")
    for entity in make().resolve(candidates):
        given_score = scores.pop(entity[:2], -1)
        require(0 <= entity.score <= given_score, f"{entity} is new, repeated, or scored higher")


def check_cover(divide: Callable[[str], list[Span]]) -> None:
    """Check that a tokenizer's or a splitter's spans are in order, and leave out only white space."""
    for text in AWKWARD_TEXTS:
        where = f"on {text!r:.40}"
        edges = [0, *(edge for span in divide(text) for edge in span), len(text)]
        require(edges == sorted(edges), f"{where}, the spans overlap, are out of order or leave the text")
        left = "".join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        require(not left.strip(), f"{where}, no span covers {left.strip()!r:.40}")
