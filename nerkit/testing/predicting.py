"""Checks of what stands before and after the decision: sources and stages."""

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nerkit.config.building import build
from nerkit.config.checking import check
from nerkit.data.document import Document
from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.models.parts import save_part
from nerkit.sources.base import Runtime, Source, checked_candidate
from nerkit.sources.opening import open_source
from nerkit.stages.base import Stage, without_meta
from nerkit.testing.plain import AWKWARD_TEXTS
from nerkit.testing.shapes import require, require_json

_Answers = Callable[[Any, Sequence[Document]], list[Any]]
_NOT_JSON = "an entity's meta must hold JSON values"


def check_source(part: dict[str, Any], documents: list[Document]) -> None:
    config = check(Source, part)
    source = build(Source, config, device="cpu", runtime=Runtime("cpu"))
    require(getattr(source, "labels", None), "set labels to the list of those that it can find")
    documents = [*documents, *map(Document, AWKWARD_TEXTS)]
    expected = _candidates(source, documents)
    require(any(expected), "it finds nothing to check. Give source=, a file of texts in which it does")
    for _, fragments, _, meta in chain(*expected):
        require(len(fragments) == 1 or source.finds_discontinuous, "set finds_discontinuous, since it does")
        require_json(meta and dict(meta), _NOT_JSON)
    unannotated = [replace(document, entities=None) for document in documents]
    require(_candidates(source, unannotated) == expected, "its answers depend on the documents' own entities")
    with TemporaryDirectory() as scratch:
        folder = ModelFolder(Path(scratch))
        folder.write_manifest({"plugins": [], **source.write(folder, config)})
        _check_steady(_candidates, source, open_source(folder, Runtime("cpu")), documents)


def check_stage(part: dict[str, Any], documents: list[Document]) -> None:
    config = check(Stage, part)
    stage = build(Stage, config)
    stage.fit(documents, documents)
    # Without the gold's own meta, which may be just what the stage would add.
    documents = [without_meta(replace(document, entities=document.entities or [])) for document in documents]
    documents += [Document(text, []) for text in AWKWARD_TEXTS]
    before = copy.deepcopy(documents)
    described = list(stage.pipe(documents))
    require(_metas(documents) == _metas(before), "it changes the documents that it is given. Make copies")
    require(described == before, "it must give back each document, in order, with the same entities")
    require(_metas(described) != _metas(before), "it adds nothing. Give source=, a file on which it does")
    require_json(_metas(described), _NOT_JSON)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch, "stage")
        reopened = build(Stage, save_part(Stage, stage, config, folder), saved=folder)
        _check_steady(lambda own, given: _metas(own.pipe(given)), stage, reopened, documents)


def _check_steady(answers: _Answers, part: Any, reopened: Any, documents: Sequence[Document]) -> None:
    together = answers(part, documents)
    alone = [answers(part, [document])[0] for document in documents]
    require(alone == together, "its answer on a document depends on the others, or on earlier calls")
    require(answers(reopened, documents) == together, "it answers otherwise once it is saved and opened")


def _candidates(source: Source, documents: Sequence[Document]) -> list[Any]:
    try:
        by_document = list(source.candidates(documents, 0.01, False))
        require(len(by_document) == len(documents), "candidates must yield once for each document")
        pairs = zip(documents, by_document, strict=True)
        checked = [[checked_candidate(source, c, document) for c in own.found] for document, own in pairs]
    except NerkitError as error:
        raise AssertionError(str(error)) from error
    # A network's scores differ in their last digits from one batch to another.
    rounded = [[c._replace(score=round(c.score, 3)) for c in found] for found in checked]
    return [sorted(found, key=lambda candidate: candidate[:2]) for found in rounded]


def _metas(documents: Iterable[Document]) -> list[Any]:
    return [[entity.meta for entity in document.entities or ()] for document in documents]
