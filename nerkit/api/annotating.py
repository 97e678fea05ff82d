"""Help with annotation: finding its mistakes, choosing what to annotate next, and annotating in part."""

import json
import logging
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from nerkit.advice import for_python, second_input
from nerkit.annotation.auditing.consistency import find_inconsistencies
from nerkit.annotation.auditing.disagreements import find_disagreements
from nerkit.annotation.auditing.findings import Audit, rank
from nerkit.annotation.auditing.page import render_audit
from nerkit.annotation.marking import Marking
from nerkit.annotation.suggesting.choosing import Budget, check_choice, suggest_documents
from nerkit.annotation.term_training import annotate_with_terms
from nerkit.api.data import Data, StrPath, documents_of, files_of, path_of, reading_from
from nerkit.api.predicting import texts_of
from nerkit.config.loading import config_name
from nerkit.data.document import Document
from nerkit.data.readers.opening import Reading
from nerkit.data.writers.opening import write_with, writer_for
from nerkit.errors import NerkitError
from nerkit.outputs import check_output, creating, file_or_in_folder
from nerkit.prediction.loading import load
from nerkit.prediction.predictor import Predictor
from nerkit.sources.locating import find_folder
from nerkit.sources.terms.source import open_terms

logger = logging.getLogger(__name__)


@for_python
def audit(
    data: Data,
    *,
    folds: int | None = None,
    config: str | Path | None = None,
    folder: StrPath | None = None,
    variables: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    device: str | None = None,
    output: StrPath | Sequence[StrPath] | None = None,
    force: bool = False,
    **reading: Any,
) -> Audit:
    """Find likely mistakes in annotations, and return the list that ``nerkit audit --json`` prints.

    Each finding has these keys:

    - ``id`` is the document's id or null, and ``document`` its place in the data, counted from 1.
    - ``kind`` is one of the four kinds of mistake, ``score`` ranks the finding, and ``reasons`` has the
      evidence in sentences.
    - ``label``, ``fragments`` and ``text`` are those of the marked entity. A missing one has no label.
    - ``suggested``, ``suggested_fragments`` and ``suggested_text`` are the label and the place to mark
      instead. They are null for a spurious entity.

    The score depends on where the evidence comes from:

    - From the data, it is the lower end of Wilson's 90% interval for the share of places that differ: 3 to 1
      gives 0.36, and 30 to 1 gives 0.87. Case is ignored, except in acronyms.
    - From a model, it is the candidate's score, from 0.5 up, times one minus that of the marked entity. A
      spurious entity scores at most half of the models' recall for its label, since finding nothing is weaker
      evidence.
    - Where both suggest the same change, the scores ``a`` and ``b`` become ``1 - (1 - a) * (1 - b)``.

    Args:
        data: The annotated data: a path, documents or a table.
        folds: Also train this many models, and ask each about the documents that it did not see.
        config: The config of those models. By default, ``auto``.
        folder: Holds their runs, so that a second call goes on with them. By default, ``runs/CONFIG_audit``.
        variables: The config's variables, as in `nerkit.train`.
        overrides: Values to replace in it, by dotted key.
        device: Where to train.
        output: An ``.html`` or a ``.json`` file to write the findings to, or a list of such files.
        force: Replace an output, even if it has content.
        **reading: How to read the data: the keywords of `nerkit.read`, such as ``format``.
    """
    for_training = {"--config": config, "-s": folder, "--var": variables, "-o": overrides, "--device": device}
    if not folds and (given := [flag for flag, value in for_training.items() if value]):
        raise NerkitError(f"No model is trained without --folds. Add it, or leave out {', '.join(given)}.")
    outputs = [output] if isinstance(output, str | os.PathLike) else output or ()
    targets = list(dict.fromkeys(file_or_in_folder(path, "audit.html") for path in outputs))
    for target in targets:
        if target.suffix.lower() not in (".html", ".htm", ".json"):
            raise NerkitError(f"--output {target} must end in .html for a page, or in .json for a list.")
        check_output(target, force, inputs=files_of(data))

    name = path_of(data) or "The data"
    documents = list(documents_of(data, reading_from(**reading), purpose=None))
    if not any(document.entities for document in documents):
        raise NerkitError(f"{name} has no entities to audit. 'nerkit data check' shows what it holds.")
    if unused := sum(document.entities is None for document in documents):
        logger.warning("%s: %d of the documents are not annotated, and are not audited.", name, unused)
    evidence = find_inconsistencies(documents)
    if folds:
        from nerkit.training.unseen import unseen_candidates

        config = config or "auto"
        runs = Path(folder or Path("runs", f"{config_name(config)}_audit")).expanduser()
        candidates = unseen_candidates(
            documents,
            folds,
            config,
            runs,
            variables=variables or {},
            overrides=overrides or {},
            device=device,
        )
        evidence += find_disagreements(documents, candidates)

    found = Audit(rank(evidence), documents)
    for target in targets:
        is_list = target.suffix.lower() == ".json"
        text = json.dumps(found, indent=2) + "\n" if is_list else render_audit(found, name, folds)
        with creating(target, force) as draft:
            draft.write_text(text, encoding="utf-8")
        found.written.append(target)
    return found


@for_python
def suggest(
    model: str | Path | Predictor,
    texts: Data,
    *,
    count: int | None = None,
    words: int | None = None,
    annotated: Data | None = None,
    annotated_format: str | None = None,
    annotated_options: Mapping[str, Any] | None = None,
    strategy: str = "uncertain",
    sample: int | None = None,
    seed: int = 13,
    output: StrPath | None = None,
    output_format: str | None = None,
    rows: str | None = None,
    drop: bool = False,
    force: bool = False,
    device: str | None = None,
    precision: str | None = None,
    **reading: Any,
) -> list[Document]:
    """Choose the documents to annotate next, and return them, best first, with the model's entities.

    Args:
        model: What `nerkit.load` takes, or what it returns.
        texts: What to choose from: a path, strings, documents or a table.
        count: Choose at most this many documents.
        words: Choose at most this many words in all. Give this, ``count`` or both.
        annotated: Leave out the texts that are annotated here: a path, a list of paths, documents or a table.
        annotated_format: The reader for ``annotated``. By default it is detected.
        annotated_options: Arguments of that reader.
        strategy: ``uncertain`` takes documents that the model is unsure of and that are unlike each other.
            ``random`` is the baseline.
        sample: To save time, consider only this many documents, drawn at random.
        seed: The same seed gives the same choice.
        output: Where to write them. ``output_format``, ``rows``, ``drop`` and ``force`` are `nerkit.write`'s.
        device: Where to load the model.
        precision: The encoder's precision: fp32, bf16 or fp16.
        **reading: How to read the texts: the keywords of `nerkit.read`. ``labels`` chooses among the model's.
    """
    how = reading_from(**reading)
    budget = Budget(count, words)
    check_choice(budget, strategy, sample)
    if isinstance(model, Predictor) and (device or precision):
        raise NerkitError("device and precision need the model's path, not a loaded model.")
    is_list_of_paths = isinstance(annotated, list | tuple) and all(map(path_of, annotated))
    sources = [] if annotated is None else list(cast(Any, annotated)) if is_list_of_paths else [annotated]
    target = Path(output).expanduser() if output else None
    if target:
        writer = writer_for(target, output_format, rows, force=force, inputs=files_of(model, texts, *sources))

    options = annotated_options or {}
    spelling = second_input("annotated", options, how.spelling)
    annotated_reading = Reading(
        annotated_format, options, skip_broken=how.skip_broken, is_shared=len(sources) > 1, spelling=spelling
    )
    done = [document for source in sources for document in _annotated_in(source, annotated_reading)]
    predictor = model if isinstance(model, Predictor) else load(model, device=device, precision=precision)
    how.labels.warn_of_unknown(predictor.labels, "The model")
    chosen = suggest_documents(
        predictor,
        texts_of(texts, how),
        budget,
        annotated=done,
        strategy=strategy,
        seed=seed,
        sample=sample,
        labels=how.labels,
    )
    if target:
        writer.labels = how.labels.chosen_from(predictor.labels)
        write_with(writer, chosen, target, drop=drop, force=force)
    return chosen


@for_python
def mark(
    data: Data,
    output: StrPath | None = None,
    *,
    annotated_labels: Collection[str] | None = None,
    own_labels: bool = False,
    until_last_entity: bool = False,
    done_label: str | None = None,
    todo_label: str | None = None,
    force: bool = False,
    **reading: Any,
) -> list[Document]:
    """Say which labels or stretches were annotated, as ``nerkit data mark`` does, and return the documents.

    Args:
        data: The partly annotated data: a path, documents or a table.
        output: The file of JSON Lines to write them to.
        annotated_labels: Only these labels were annotated.
        own_labels: Only the labels that occur in the data were annotated.
        until_last_entity: Each document was annotated from its start to the end of its last entity.
        done_label: The spans with this label are no entities, but mark the stretches that were annotated.
        todo_label: The same for the stretches that were not.
        force: Replace the output, even if it has content.
        **reading: How to read the data: the keywords of `nerkit.read`, such as ``format``.
    """
    how = reading_from(**reading)
    labels = [annotated_labels] if isinstance(annotated_labels, str) else annotated_labels
    marking = Marking(labels, own_labels, until_last_entity, done_label, todo_label)
    target = Path(output).expanduser() if output else None
    if target:
        writer = writer_for(target, force=force, inputs=files_of(data))
    if marking.marker and how.labels.keep:
        how = replace(how, labels=replace(how.labels, keep=[*how.labels.keep, marking.marker]))
    marked = marking.apply(list(documents_of(data, how, purpose=None)), path_of(data) or "The data")
    if target:
        write_with(writer, marked, target, force=force)
    return marked


@for_python
def match(
    model: StrPath, texts: Data, output: StrPath | None = None, *, force: bool = False, **reading: Any
) -> list[Document]:
    """Annotate texts with a list of terms, as ``nerkit data match`` does, and return documents to train on.

    Args:
        model: The folder of a model that `nerkit.terms` made.
        texts: A path, strings, documents or a table.
        output: The file of JSON Lines to write the documents to.
        force: Replace the output, even if it has content.
        **reading: How to read the texts: the keywords of `nerkit.read`. ``labels`` chooses among the list's.
    """
    how = reading_from(**reading)
    target = Path(output).expanduser() if output else None
    if target:
        writer = writer_for(target, force=force, inputs=files_of(texts))
    terms = open_terms(find_folder(os.fspath(model)))
    how.labels.warn_of_unknown(terms.labels, "The list")
    matched = list(map(how.labels.apply, annotate_with_terms(terms, texts_of(texts, how))))
    if target:
        write_with(writer, matched, target, force=force)
    return matched


def _annotated_in(source: Data, reading: Reading) -> list[Document]:
    """An export may also hold tasks that nobody has done. Those can still be suggested."""
    annotated = [document for document in documents_of(source, reading) if document.entities is not None]
    if not annotated:
        name = path_of(source) or "data"
        raise NerkitError(f"--annotated {name} has no annotated documents. Give the data with its entities.")
    return annotated
