"""Joining what was found in windows into sentences, and in sentences into a document."""

from collections.abc import Sequence
from typing import Any

from nerkit.data.document import Span
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.modules.decoders.decoded import Decoded
from nerkit.text.sentence import Sentence
from nerkit.text.windows import Window


def stitch_windows(windows: Sequence[Window], parts: Sequence[Decoded]) -> Decoded:
    """Join the results of one sentence's windows. A span is taken from the one where it is most central."""
    whole = Decoded()
    for window, part in zip(windows, parts, strict=True):
        entities = (entity.shifted(window.start) for entity in part.entities)
        whole.entities += [entity for entity in entities if window.owns(entity.start, entity.end)]
        for entity, attributes in part.attributes.items():
            if window.owns(window.start + entity.start, window.start + entity.end):
                whole.attributes[entity.shifted(window.start)] = attributes
        for key, items in part.trace_items().items():
            shifted = (item.shifted(window.start) for item in items)
            whole.trace.setdefault(key, []).extend(item for item in shifted if window.owns(*item.anchor))
    return whole


def stitch_sentences(sentences: Sequence[Sentence], results: Sequence[Decoded], trace: bool) -> Candidates:
    """Join the results of one document's sentences, in characters."""
    found = []
    for sentence, decoded in zip(sentences, results, strict=True):
        offsets = sentence.offsets
        for entity in decoded.entities:
            label, spans, score = entity
            fragments: tuple[Span, ...] = ()
            for start, end in spans:
                fragments += ((offsets[start][0], offsets[end - 1][1]),)
            meta = {"attributes": decoded.attributes[entity]} if decoded.attributes else None
            found.append(Candidate(label, fragments, score, meta))
    words = [sentence.offsets for sentence in sentences]
    return Candidates(found, words, _trace(sentences, results) if trace else None)


def _trace(sentences: Sequence[Sentence], results: Sequence[Decoded]) -> dict[str, Any]:
    # A document with no words has the keys that every trace has.
    trace: dict[str, Any] = {key: [] for key in Decoded().trace_items()}
    for sentence, decoded in zip(sentences, results, strict=True):
        for key, items in decoded.trace_items().items():
            trace.setdefault(key, []).extend(item.to_json(sentence) for item in items)
    # How many spans an exhaustive search would score, for comparison.
    trace["spans"] = sum(len(sentence) * (len(sentence) + 1) // 2 for sentence in sentences)
    return trace
