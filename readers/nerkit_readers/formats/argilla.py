"""Argilla's exports: version 1's token classification, and the span questions that replaced it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import (
    DataError,
    DataFile,
    Mention,
    OffsetUnit,
    Place,
    Sample,
    locate,
    option_for,
    take,
    take_meta,
)
from nerkit_readers.formats.fields import CharacterJsonReader, from_columns, has_words, name, objects_with

_OWN_KEYS = {"id", "external_id", "_server_id", "status", "inserted_at", "updated_at", "metadata"}
_QUESTION_ENDINGS = (".responses.users", ".responses.status", "-suggestion-metadata")
_SUGGESTION = re.compile(r"[.-]suggestion\b")
_SPAN_KEYS = ("label", "start", "end")
_UNFINISHED = ("pending", "Edited")


@dataclass
class _Response:
    """One annotator's answer to one question. Some exports leave out its ``status``."""

    value: Any
    status: str | None = None


_Questions = dict[str, list[_Response]]


@DatasetReader.register("argilla")
@dataclass(eq=False)
class ArgillaReader(CharacterJsonReader):
    """Argilla's records, as JSON. Annotations and submitted responses are read, and suggestions are not.

    It reads versions 1 and 2. Where annotators differ, it reads the last and warns. Pending records are
    unannotated, and discarded ones are left out.

    Args:
        field: The field that holds the text, where records have several.
        question: The span question to read, where a dataset has several.
        unfinished: Also read the spans of pending records, where the export does not say who submitted them.
    """

    field: str | None = None
    question: str | None = None
    offsets: OffsetUnit | None = None
    unfinished: bool = False

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> bool:
        if sample.has("text", "annotation") and not (sample.has("entities") or sample.has("ner_tags")):
            has_spans = objects_with(sample.members("annotation"), *_SPAN_KEYS)
            if has_spans or has_words(sample.members("tokens")):
                return True
        if any(isinstance(record.get("fields"), dict) and "responses" in record for record in sample.records):
            return True
        return any(key.endswith(_QUESTION_ENDINGS) for record in sample.records for key in record)

    @override
    def read_file(self, file: DataFile) -> Iterator[Document]:
        seen_questions: set[str] = set()
        span_questions: set[str] = set()
        for place, record in file.records():
            with place:
                questions = _questions(record)
                seen_questions.update(questions)
                span_questions.update(key for key in questions if _any_spans(questions[key]))
                responses = self._span_responses(questions, span_questions)
                if _is_discarded(record, questions) and self.purpose != "tagging":
                    place.warn("record discarded", "left out: it was discarded.")
                    continue
                yield self._document(record, responses, place)
        if self.question and seen_questions and self.question not in seen_questions:
            choices = option_for("question", *sorted(span_questions or seen_questions))
            message = f"it has no question '{self.question}'. Use {choices}."
            raise DataError(message, file.at())

    def _document(self, record: dict[str, Any], responses: list[_Response], place: Place) -> Document:
        fields = _fields(record)
        spans = self._accepted_spans(responses, record, place)
        mentions = [_mention(span, place) for span in spans or ()]
        texts = {key: value for key, value in fields.items() if isinstance(value, str)}
        text = fields.pop(self._text_name(texts, mentions))
        entities = None if spans is None else locate(text, mentions, self.offsets)
        metadata = record.get("metadata") or {}
        if not isinstance(metadata, dict):  # A feedback dataset has it as a string.
            metadata = {"metadata": metadata}
        meta = take_meta({"meta": fields | metadata}, {"meta"})
        return Document(text, entities, name(record, "id") or name(record, "external_id"), meta=meta)

    def _span_responses(self, questions: _Questions, span_questions: set[str]) -> list[_Response]:
        """The responses to read, given the questions to which some record so far has answered with spans."""
        if self.question:
            return questions.get(self.question, [])
        if list(questions) == ["annotation"]:
            return questions["annotation"]
        if len(span_questions) > 1:
            choices = option_for("question", *sorted(span_questions))
            raise ValueError(f"there are several span questions. Choose with {choices}")
        # Until a span has shown which it is, the span question is one that was answered with an empty list.
        candidates = span_questions or [
            key for key, responses in questions.items() if any(response.value == [] for response in responses)
        ]
        return next((questions[key] for key in candidates if key in questions), [])

    def _accepted_spans(
        self, responses: list[_Response], record: dict[str, Any], place: Place
    ) -> list[Any] | None:
        """The spans of the last submitted response, or None if there is none."""
        answers = [response for response in responses if isinstance(response.value, list)]
        submitted = [response for response in answers if response.status in (None, "submitted")]
        if not submitted or record.get("status") == "Discarded":
            place.warn("not annotated", "it has no submitted spans, so it is read as unannotated.")
            return None
        if submitted[-1].status is None and record.get("status") in _UNFINISHED and not self.unfinished:
            place.warn(
                "not completed",
                f"its status is '{record['status']}', so its spans may be a draft, and it is read as "
                "unannotated. To read them, add --option unfinished=true.",
            )
            return None
        if any(response.value != submitted[-1].value for response in submitted):
            place.warn("several annotators", f"its {len(submitted)} responses differ, and the last is read.")
        return submitted[-1].value

    def _text_name(self, texts: dict[str, str], mentions: list[Mention]) -> str:
        """Which of a record's text fields the spans are in. The exports do not say."""
        if not texts:
            raise ValueError("none of its fields holds a text")
        if len(texts) == 1 and not self.field:
            return next(iter(texts))
        chosen = self.field or "text"
        if chosen not in texts:
            raise ValueError(f"'{chosen}' is not among its texts. Choose with {option_for('field', *texts)}")
        if not self.field and not _fit_words(texts[chosen], mentions):
            fitting = [key for key, text in texts.items() if _fit_words(text, mentions)]
            if fitting:
                choices = option_for("field", *fitting, chosen)
                raise ValueError(
                    f"its spans fit the words of '{fitting[0]}', not of 'text'. Choose with {choices}"
                )
        return chosen


def _fit_words(text: str, mentions: list[Mention]) -> bool:
    edges = [edge for mention in mentions for edge in mention.fragments[0]]
    return all(
        edge in (0, len(text)) or (edge < len(text) and not text[edge - 1 : edge + 1].isalnum())
        for edge in edges
    )


def _is_token_classification(record: dict[str, Any]) -> bool:
    return "annotation" in record and "annotation-suggestion" not in record


def _questions(record: dict[str, Any]) -> _Questions:
    """The responses to each question, whichever export the record is from."""
    if _is_token_classification(record):
        return {"annotation": [_Response(take(record, "annotation", list, None))]}
    if "fields" in record:  # Version 2's to_json and to_disk.
        responses = take(record, "responses", dict, {})
        return {key: _listed(take(responses, key, list[dict], [])) for key in responses}
    questions = {}
    for key in record:
        if key.endswith(".responses"):  # Version 2, flattened, as on the Hugging Face Hub.
            values = take(record, key, list, [])
            statuses = take(record, f"{key}.status", list, None) or [None] * len(values)
            if len(statuses) != len(values):
                raise ValueError(f"'{key}' has {len(values)} responses and {len(statuses)} statuses")
            questions[key.removesuffix(".responses")] = list(map(_Response, map(_rows, values), statuses))
        elif f"{key}-suggestion" in record and not key.endswith("-suggestion"):  # A feedback dataset.
            questions[key] = _listed(take(record, key, list[dict], []))
    return questions


def _listed(responses: list[dict[str, Any]]) -> list[_Response]:
    return [
        _Response(_rows(response.get("value")), take(response, "status", str, None)) for response in responses
    ]


def _rows(value: Any) -> Any:
    """Hugging Face datasets can store a list of spans as a list for each of their keys."""
    is_columns = isinstance(value, dict) and "start" in value
    return from_columns(value, _SPAN_KEYS, "a response") if is_columns else value


def _any_spans(responses: list[_Response]) -> bool:
    items = [item for response in responses if isinstance(response.value, list) for item in response.value]
    return objects_with(items, "start") or any(isinstance(item, list) for item in items)


def _is_discarded(record: dict[str, Any], questions: _Questions) -> bool:
    verdicts = [response.status == "discarded" for responses in questions.values() for response in responses]
    return record.get("status") == "Discarded" or (bool(verdicts) and all(verdicts))


def _fields(record: dict[str, Any]) -> dict[str, Any]:
    """A record's texts and, where the export mixes them with those, its metadata."""
    if _is_token_classification(record):
        return {"text": take(record, "text", str)}
    if "fields" in record:
        return dict(take(record, "fields", dict))
    return {
        key: value
        for key, value in record.items()
        if key not in _OWN_KEYS and isinstance(value, str | int | float) and not _SUGGESTION.search(key)
    }


def _mention(span: Any, place: Place) -> Mention:
    if isinstance(span, list):  # As pandas writes the tuples of a record.
        span = dict(zip(_SPAN_KEYS, span, strict=False))
    offsets = take(span, "start", int), take(span, "end", int)
    return Mention(name(span, "label") or "", [offsets], place, take(span, "text", str, None))
