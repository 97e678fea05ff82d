"""The spaCy pipeline component, ``nlp.add_pipe("nerkit", config={"model": ...})``.

spaCy imports this module, by its entry point, for every pipeline that it makes. So it imports no torch.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import minibatch

import nerkit
from nerkit.data.document import Entity
from nerkit.data.entity_meta import attributes_of, concepts_of
from nerkit.data.unanswered import UNANSWERED, unanswered_in

if TYPE_CHECKING:
    from nerkit.prediction.predictor import Predictor

_ENTITIES = "nerkit"


class SpacyComponent:
    """Puts a span for each entity in ``doc.spans[key]``, and one for each fragment in ``key_fragments``.

    The model reads ``doc.text`` with its own tokenizer, so it finds what ``nerkit predict`` finds.

    Args:
        load: Opens the model. A pickle holds this function in place of the model, which lets ``nlp.pipe``
            send any model to a spawned process.
        spans_key: The key in ``doc.spans``.
    """

    def __init__(self, load: Callable[[], "Predictor"], spans_key: str) -> None:
        self._load = load
        self._loaded: Predictor | None = load()
        self._key = spans_key
        self._process = os.getpid()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_loaded": None}

    @property
    def _predictor(self) -> "Predictor":
        if self._process != os.getpid():
            self._process = os.getpid()
            _use_one_thread()
        if self._loaded is None:
            self._loaded = self._load()
        return self._loaded

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self._predictor.labels)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            found = list(self._predictor.pipe(doc.text for doc in batch))
            for doc, document in zip(batch, found, strict=True):
                self._annotate(doc, document.entities or [])
                if unanswered_in(document):
                    doc.spans[self._key].attrs[UNANSWERED] = document.meta[UNANSWERED]
                yield doc

    def _annotate(self, doc: Doc, entities: list[Entity]) -> None:
        wholes = []
        fragments = []
        records = {}
        for number, entity in enumerate(entities):
            # spaCy keys a span's attributes by its bounds, which two entities can share. Ids are distinct.
            name = f"{self._key}:{number}"
            places = list(map(list, entity.fragments))
            records[name] = [entity.label, places, entity.score, entity.text, entity.meta]
            wholes.append(_span(doc, entity.start, entity.end, entity, name))
            fragments += [_span(doc, start, end, entity, name) for start, end in entity.fragments]
        attributes = {"scores": [entity.score for entity in entities], _ENTITIES: records}
        doc.spans[self._key] = SpanGroup(doc, name=self._key, spans=wholes, attrs=attributes)
        doc.spans[f"{self._key}_fragments"] = fragments


def _use_one_thread() -> None:
    """A fork copies torch's team of threads without the threads, and would wait for them for ever.

    Spawned processes do not hang, but each would otherwise take every core.
    """
    if "torch" in sys.modules:
        sys.modules["torch"].set_num_threads(1)
    else:
        os.environ["OMP_NUM_THREADS"] = "1"


def _span(doc: Doc, start: int, end: int, entity: Entity, name: str) -> Span:
    """Widened to whole tokens where spaCy's are coarser than the model's."""
    covered = doc.char_span(start, end, alignment_mode="expand")
    concept = next(iter(concepts_of(entity) or ()), "")
    return Span(doc, covered.start, covered.end, label=entity.label, kb_id=concept, span_id=name)


def _entity_of(span: Span) -> Entity | None:
    group = span.doc.spans.get(span.id_.rpartition(":")[0])
    if group is None or (record := group.attrs.get(_ENTITIES, {}).get(span.id_)) is None:
        return None
    # A Doc that an earlier release stored has no meta.
    label, fragments, score, text, *meta = record
    return Entity(label, fragments, score, dict(*meta), text)


def _part_of_entity(read: Callable[[Entity], Any], span: Span) -> Any:
    entity = _entity_of(span)
    return None if entity is None else read(entity)


def _of_meta(key: str, entity: Entity) -> Any:
    return entity.meta.get(key)


Span.set_extension("nerkit", getter=_entity_of, force=True)
# Every pipeline gets these, so a plain name such as "concepts" would take another library's.
_PARTS: dict[str, Callable[[Entity], Any]] = {
    "nerkit_concepts": concepts_of,
    "nerkit_concept_name": partial(_of_meta, "concept_name"),
    "nerkit_concept_score": partial(_of_meta, "concept_score"),
    "nerkit_attributes": attributes_of,
    "nerkit_status": partial(_of_meta, "status"),
}
for _name, _read in _PARTS.items():
    Span.set_extension(_name, getter=partial(_part_of_entity, _read), force=True)


@Language.factory(
    "nerkit", default_config={"spans_key": "sc", "threshold": None, "device": None}, assigns=["doc.spans"]
)
def make_component(
    nlp: Language, name: str, model: str, spans_key: str, threshold: float | None, device: str | None
) -> SpacyComponent:
    return SpacyComponent(partial(nerkit.load, model, device=device, threshold=threshold), spans_key)
