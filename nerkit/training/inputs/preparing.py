"""From documents to a model and the sentences that it is trained on."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from nerkit.config import Lazy
from nerkit.config.checking import components_in
from nerkit.errors import NerkitError
from nerkit.features.vocabulary import Vocabulary
from nerkit.models.model import Model
from nerkit.models.saving import Pipeline, load_pipeline
from nerkit.models.settings import ModelSettings
from nerkit.runs.split_documents import WeightedDocuments
from nerkit.text.alignment import align
from nerkit.text.preprocessor import Preprocessor
from nerkit.text.sentence import Sentence
from nerkit.text.windows import windows
from nerkit.training.inputs.attributes import classes_to_learn, with_absences

logger = logging.getLogger(__name__)


class Prepared(NamedTuple):
    """What training starts from.

    Attributes:
        pipeline: The preprocessor and the untrained model.
        sentences: The training sentences, with the long ones divided into windows.
        weights: The weight of each sentence's data source.
    """

    pipeline: Pipeline
    sentences: list[Sentence]
    weights: list[float]


def prepare(
    lazy_model: Lazy[ModelSettings],
    lazy_preprocessor: Lazy[Preprocessor],
    sources: Sequence[WeightedDocuments],
    start_from: Path | None = None,
    keep_rare_words: bool = False,
) -> Prepared:
    """Divide the training documents into sentences, and build the model that fits them.

    Args:
        lazy_model: The config's ``model``.
        lazy_preprocessor: The config's ``data.preprocessor``.
        sources: The training documents.
        start_from: The folder of a trained model, whose preprocessor, vocabulary and weights are taken.
        keep_rare_words: Whether the model may list the words that only one document has.
    """
    earlier = load_pipeline(start_from) if start_from else None
    preprocessor = earlier.preprocessor if earlier else lazy_preprocessor.build()
    settings = lazy_model.build()
    classes = classes_to_learn(settings.attributes, sources, earlier)
    if classes:
        names = [name for name, _ in classes]
        sources = [own._replace(documents=with_absences(own, names, earlier)) for own in sources]
    by_document = [_aligned_sentences(preprocessor, source) for source in sources]
    by_source = [list(chain.from_iterable(own)) for own in by_document]
    documents = None if keep_rare_words else _distinct_texts(chain.from_iterable(by_document))
    if not any(sentence.entities for own in by_source for sentence in own):
        raise NerkitError(
            "The training data has no entity that lies on whole words. Check data.labels and the tokenizer; "
            "'nerkit data check' shows what the files hold."
        )
    needs_pos = any(
        getattr(cls, "needs_pos", False) for cls, _ in components_in(ModelSettings, lazy_model.config)
    )
    if needs_pos and not earlier:
        logger.info("Preparing the part-of-speech tagger.")
        preprocessor.learn_tagger(document for source in sources for document in source.documents)
        if preprocessor.tagger and documents:
            preprocessor.tagger.forget_rare_words(documents)

    sentences: list[Sentence] = []
    weights: list[float] = []
    for source, own in zip(sources, by_source, strict=True):
        preprocessor.tag(own)
        parts = [s.part(w.start, w.end) for s in own for w in windows(len(s), preprocessor.window)]
        sentences += parts
        weights += [source.weight] * len(parts)
    vocabulary = Vocabulary.count(sentences, documents=documents)
    vocabulary.attributes = classes
    if earlier and start_from:
        _warn_of_absent_labels({*earlier.model.vocabulary.labels} - {*vocabulary.labels}, sources)
        model = _with_new_labels(earlier, settings, vocabulary, start_from)
    else:
        model = settings.build_network(vocabulary)
    config = {"preprocessor": lazy_preprocessor.config, "model": lazy_model.config}
    return Prepared(Pipeline(preprocessor, model, config), sentences, weights)


def _aligned_sentences(preprocessor: Preprocessor, source: WeightedDocuments) -> list[list[Sentence]]:
    """The sentences of each document."""
    by_document = []
    for document in source.documents:
        own = preprocessor.sentences(document, keep_entities_whole=True)
        align(document, own, keep_scores=source.soft)
        if document.has_only_verdicts:
            own = [sentence for sentence in own if not sentence.teaches_nothing]
        by_document.append(own)
    return by_document


def _distinct_texts(documents: Iterable[Sequence[Sentence]]) -> list[tuple[str, ...]]:
    """The words of each document. Copies count once, or a name would pass for a common word."""
    return list({tuple(word for sentence in own for word in sentence.words) for own in documents})


def _warn_of_absent_labels(absent: set[str], sources: Sequence[WeightedDocuments]) -> None:
    """A label is unlearned only from documents that claim to be annotated for it."""
    coverages = {d.annotated_only for source in sources for d in source.documents if not d.has_only_verdicts}
    if all(coverage and coverage.labels is not None for coverage in coverages):
        absent &= {label for coverage in coverages if coverage for label in coverage.labels or ()}
    if absent:
        logger.warning(
            "The new data has no entity labelled %s, and is learned as annotated for that. The model will "
            "unlearn it.",
            ", ".join(map(repr, sorted(absent))),
        )


def _with_new_labels(earlier: Pipeline, settings: ModelSettings, counted: Vocabulary, folder: Path) -> Model:
    """The earlier model with any new labels and attributes.

    Those come last, so each old tensor is a corner of a new one.
    """
    old = earlier.model.vocabulary
    added = {
        label: d for label, d in zip(counted.labels, counted.density, strict=True) if label not in old.labels
    }
    vocabulary = replace(
        old,
        labels=[*old.labels, *added],
        density=[*old.density, *added.values()],
        overlaps=counted.overlaps,
        attributes=counted.attributes,
    )
    model = settings.build_network(vocabulary, saved=folder / "embedders")
    weights = model.state_dict()
    has_grown = bool(added) or counted.attributes != old.attributes
    if model.attribute_head is None:
        earlier.model.attribute_head = None  # The config has turned it off.
    for name, tensor in earlier.model.state_dict().items():
        corner = weights[name][tuple(map(slice, tensor.shape))] if name in weights else None
        if (
            corner is None
            or corner.shape != tensor.shape
            or (not has_grown and weights[name].shape != tensor.shape)
        ):
            raise NerkitError(
                f"The weights '{name}' of {folder} do not fit the overridden model. With trainer.start_from, "
                "override only what has no weights, such as dropout, freeze or the selector."
            )
        corner.copy_(tensor)
    logger.info(
        "Going on from %s, with its model and preprocessor. New labels: %s.",
        folder,
        ", ".join(added) or "none",
    )
    return model
