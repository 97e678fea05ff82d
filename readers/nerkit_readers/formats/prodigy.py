"""Prodigy's exports, from ``db-out``."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from overrides import override

from nerkit import Coverage, DatasetReader, Document
from nerkit.data import DataFile, Mention, Place, Sample, locate, take, take_meta
from nerkit_readers.formats.fields import CharacterJsonReader, name, objects_with

_KEYS = {"id", "text", "spans", "tokens", "answer", "relations"}
_SPAN_KEYS = {"start", "end", "token_start", "token_end", "label", "text", "score"}
_NOT_ACCEPTED = ("reject", "ignore")
_MANUAL_VIEWS = ("ner_manual", "spans_manual")
_BINARY_VIEWS = ("ner", "spans")
_VIEWS_WITHOUT_SPANS = ("classification", "choice", "text", "text_input")


@DatasetReader.register("prodigy")
class ProdigyReader(CharacterJsonReader):
    """Prodigy's JSON Lines: ``text`` and ``spans``. A yes or a no to a span is a verdict on it alone.

    Other rejected or ignored work is left out.
    """

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        spans = sample.members("spans")
        return sample.has("text") and (
            objects_with(spans, "label", "start", "end")
            or objects_with(spans, "label", "token_start")
            or (not spans and (sample.has("spans") or sample.has("_task_hash")))
        )

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        for place, record in file.records():
            with place:
                text = take(record, "text", str)
                meta = take_meta(record, _KEYS | {key for key in record if key.startswith("_")})
                document = Document(text, id=name(record, "id"), meta=meta)
                if self.purpose == "tagging" and record.get("answer") in _NOT_ACCEPTED:
                    yield document
                elif _rejects_one_span(record) or _is_kept(record, "task", place):
                    yield self._annotated(document, record, place)

    def _annotated(self, document: Document, record: dict[str, Any], place: Place) -> Document:
        view = take(record, "_view_id", str, None)
        # An accepted task in which nothing was marked has no spans. Nor has one that asked something else.
        was_asked = bool(record.get("answer")) and view not in _VIEWS_WITHOUT_SPANS
        spans = take(record, "spans", list, [] if was_asked else None)
        if spans is None:
            return document
        tokens = take(record, "tokens", list, [])
        # A yes or no to a suggested span says nothing of the rest of the text.
        has_verdicts = view not in _MANUAL_VIEWS and any(_answer(span) in _NOT_ACCEPTED for span in spans)
        if not spans or not (view in _BINARY_VIEWS or has_verdicts):
            mentions = [_mention(span, tokens, place) for span in spans if _is_kept(span, "span", place)]
            return replace(document, entities=locate(document.text, mentions, self.offsets))
        judged = [span for span in spans if _answer(span) == "reject" or _is_kept(span, "span", place)]
        reviewed = locate(document.text, [_mention(span, tokens, place) for span in judged], self.offsets)
        if not reviewed:
            return document
        confirmed = [
            # The score was the model's, and a yes makes it certain.
            replace(entity, score=None)
            for span, entity in zip(judged, reviewed, strict=True)
            if "reject" not in (_answer(span), _answer(record))
        ]
        return replace(document, entities=confirmed, annotated_only=Coverage(stretches=[], reviewed=reviewed))


def _answer(item: Any) -> str | None:
    return take(item, "answer", str, None)


def _rejects_one_span(record: dict[str, Any]) -> bool:
    """Whether the task was a no to a single suggestion. Of several spans, it would not say which is wrong."""
    is_binary = record.get("_view_id") in _BINARY_VIEWS
    return is_binary and _answer(record) == "reject" and len(take(record, "spans", list, [])) == 1


def _is_kept(item: Any, kind: str, place: Place) -> bool:
    """A task has an answer, and so has each of its spans where binary decisions were merged."""
    answer = _answer(item)
    if answer in _NOT_ACCEPTED:
        place.warn(f"{kind} not accepted", f"a {kind} is left out: its answer is '{answer}'.")
        return False
    if answer not in (None, "accept"):
        raise ValueError(f"'answer' is {answer[:30]!r}, not accept, reject or ignore")
    return True


def _mention(span: Any, tokens: list[Any], place: Place) -> Mention:
    label = take(span, "label", str)
    first = take(span, "token_start", int, None)
    if "start" in span or first is None:
        start, end = take(span, "start", int), take(span, "end", int)
    else:
        last = take(span, "token_end", int)
        if not 0 <= first <= last < len(tokens):
            raise ValueError(f"a span runs from token {first} to {last}, and there are {len(tokens)} tokens")
        start, end = take(tokens[first], "start", int), take(tokens[last], "end", int)
    quote = take(span, "text", str, None)
    score = take(span, "score", float, None)
    return Mention(label, [(start, end)], place, quote, take_meta(span, _SPAN_KEYS), score)
