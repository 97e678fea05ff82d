"""Which attributes a run learns, and which of its documents teach them."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from nerkit.data.corpus.attributes import FEWEST_EXAMPLES, Learnable, count_attributes, learnable
from nerkit.data.document import Document, Entity, count_entities
from nerkit.data.entity_meta import AttributeValue, attributes_of
from nerkit.data.io.problems import excerpt
from nerkit.decision.decision import Decision
from nerkit.errors import NerkitError, suggest
from nerkit.models.saving import Pipeline
from nerkit.models.settings import AttributeSettings
from nerkit.prediction.predictor import Predictor
from nerkit.runs.split_documents import WeightedDocuments
from nerkit.sources.network.source import NetworkSource

logger = logging.getLogger(__name__)


def survey_attributes(
    sources: Sequence[WeightedDocuments],
    min_examples: int = FEWEST_EXAMPLES,
    names: list[str] | None = None,
    learned: Sequence[tuple[str, AttributeValue]] = (),
) -> Learnable:
    """What can be learned from the training data, by a model that has ``learned`` some classes already."""
    documents = [document for source in sources for document in source.likely()]
    return learnable(count_attributes(documents), count_entities(documents), min_examples, names, learned)


def tell_of_unlearned(survey: Learnable) -> None:
    for reason in survey.bookkeeping:
        logger.info(reason)
    for reason in survey.too_rare:
        logger.warning(reason)


def classes_to_learn(
    settings: AttributeSettings | None, sources: Sequence[WeightedDocuments], earlier: Pipeline | None
) -> list[tuple[str, AttributeValue]]:
    """The classes of the run's head, with those of the ``earlier`` model first. With none, it has no head."""
    if settings is None:
        if names := survey_attributes(sources).names:
            logger.info(
                "The data has the attributes %s, which this config does not learn. To learn them, add "
                "-o model.attributes=attention",
                ", ".join(map(excerpt, names)),
            )
        return []
    kept = earlier.model.vocabulary.attributes if earlier else []
    counts = count_attributes(document for source in sources for document in source.documents)
    present = {name for name, _ in [*counts, *kept]}
    for name in set(settings.names or ()) - present:
        raise NerkitError(
            f"model.attributes.names lists {excerpt(name)}, which no training entity has. "
            f"{suggest(name, sorted(present))}"
        )
    if not present:
        logger.warning("The training data has no attributes, so the model will predict none.")
    survey = survey_attributes(sources, settings.min_examples, settings.names, kept)
    tell_of_unlearned(survey)
    return survey.classes


def with_absences(
    source: WeightedDocuments, names: Sequence[str], earlier: Pipeline | None
) -> list[Document]:
    """A source's documents, whose entities have False for an attribute only where that is known.

    An attribute is known to be absent from an entity if others in the source have it, be it as False.
    Partly annotated documents are judged apart, since they often come from a list of terms or another model.

    Args:
        source: The training documents of one source.
        names: The attributes to learn. All others are left out.
        earlier: The model that training goes on from. Where the source lacks one of its attributes, its own
            answers are learned, or the head would lose that attribute as the encoder changes.
    """
    annotated: dict[bool, set[str]] = defaultdict(set)  # By whether a document is wholly annotated.
    for document in source.documents:
        for entity in document.entities or ():
            annotated[document.annotated_only is None].update(attributes_of(entity))
    earlier_names = {name for name, _ in earlier.model.vocabulary.attributes} if earlier else set()
    answers: Iterator[Document] = iter(source.documents)
    if earlier and any(earlier_names - own for own in annotated.values()):
        logger.info("The new data lacks some of the model's attributes, so its own answers stand in.")
        predictor = Predictor(NetworkSource(earlier), Decision(earlier.new_selector()))
        answers = predictor.pipe(source.documents, given_entities=True)

    def completed(entity: Entity, answer: Entity, known: set[str]) -> Entity:
        by_model = {name: attributes_of(answer).get(name, False) for name in earlier_names}
        values = by_model | dict.fromkeys(known, False) | attributes_of(entity)
        return replace(entity, meta={"attributes": {name: values[name] for name in names if name in values}})

    documents = []
    for document, answered in zip(source.documents, answers, strict=True):
        known = annotated[document.annotated_only is None]
        pairs = zip(document.entities or (), answered.entities or (), strict=True)
        documents.append(replace(document, entities=[completed(*pair, known) for pair in pairs]))
    return documents
