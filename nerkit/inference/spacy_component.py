"""The spaCy pipeline component, ``nlp.add_pipe("nerkit", config={"model": ...})``.

spaCy imports this module, by its entry point, for every pipeline that it makes. So it imports no torch.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import minibatch

import nerkit
from nerkit.data.document import Entity

if TYPE_CHECKING:
    from nerkit.inference.predictor import Predictor

_ENTITIES = "nerkit"


class SpacyComponent:
    """Puts a span for each entity in ``doc.spans[key]``, and one for each fragment in ``key_fragments``.

    The model reads ``doc.text`` with its own tokenizer, so it finds what ``nerkit predict`` finds.
    """

    def __init__(self, predictor: "Predictor", spans_key: str) -> None:
        self._predictor, self._key = predictor, spans_key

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
                yield doc

    def _annotate(self, doc: Doc, entities: list[Entity]) -> None:
        wholes, fragments, records = [], [], {}
        for number, entity in enumerate(entities):
            # spaCy keys a span's attributes by its bounds, which two entities can share. Ids are distinct.
            name = f"{self._key}:{number}"
            records[name] = [entity.label, list(map(list, entity.fragments)), entity.score, entity.text]
            wholes.append(_span(doc, entity.start, entity.end, entity.label, name))
            fragments += [_span(doc, start, end, entity.label, name) for start, end in entity.fragments]
        attributes = {"scores": [entity.score for entity in entities], _ENTITIES: records}
        doc.spans[self._key] = SpanGroup(doc, name=self._key, spans=wholes, attrs=attributes)
        doc.spans[f"{self._key}_fragments"] = fragments


def _span(doc: Doc, start: int, end: int, label: str, name: str) -> Span:
    """Widened to whole tokens where spaCy's are coarser than the model's."""
    covered = doc.char_span(start, end, alignment_mode="expand")
    return Span(doc, covered.start, covered.end, label=label, span_id=name)


def _entity_of(span: Span) -> Entity | None:
    group = span.doc.spans.get(span.id_.rpartition(":")[0])
    if group is None or (record := group.attrs.get(_ENTITIES, {}).get(span.id_)) is None:
        return None
    label, fragments, score, text = record
    return Entity(label, fragments, score, text=text)


Span.set_extension("nerkit", getter=_entity_of, force=True)


@Language.factory(
    "nerkit", default_config={"spans_key": "sc", "threshold": None, "device": None}, assigns=["doc.spans"]
)
def make_component(
    nlp: Language, name: str, model: str, spans_key: str, threshold: float | None, device: str | None
) -> SpacyComponent:
    return SpacyComponent(nerkit.load(model, device=device, threshold=threshold), spans_key)
