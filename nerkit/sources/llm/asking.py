"""Getting one usable answer for one part of a text, or else the reason why there is none."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from nerkit.data.document import Entity, shifted
from nerkit.data.unanswered import Unanswered
from nerkit.sources.llm.answers import place, read_reply
from nerkit.sources.llm.chat.connection import Reply, Request
from nerkit.sources.llm.chat.server import RequestFailed
from nerkit.sources.llm.parts import parts_of
from nerkit.sources.llm.prompt import Prompt
from nerkit.text.windows import Window

SAMPLING_TEMPERATURE = 0.7

_ATTEMPTS = 2
# A model that repeats itself is cut however short the text is, and each cut reply costs all of its tokens.
_MOST_DIVISIONS = 2
_SHORTEST_TO_DIVIDE = 200
_REASONS = {
    "finished": "the reply was not the JSON asked for",
    "cut": "the reply was cut at max_tokens",
    "refused": "the model refused",
    "broke off": "the reply was empty or broke off",
}


@dataclass
class Answer:
    """What one sample says of a text: its entities, the parts that it failed on, and the quotes it lost."""

    entities: list[Entity] = field(default_factory=list)
    unanswered: list[Unanswered] = field(default_factory=list)
    dropped: int = 0


@dataclass(frozen=True)
class Question:
    """A text, which of the samples is wanted, and the entities whose attributes are, if they are given."""

    text: str
    sample: int = 0
    given: tuple[Entity, ...] | None = None


PROBE = Question("Good morning.")
"""A harmless question. If it fails too, another's failure was not the fault of its text."""


@dataclass(frozen=True, kw_only=True)
class Asker:
    """Makes the requests for a question. The arguments are those of the source ``llm``."""

    prompt: Prompt
    name: str
    temperature: float
    max_tokens: int
    reasoning_effort: str | None

    def request(self, question: Question, attempt: int = 0) -> Request:
        schema = {"name": "entities", "strict": True, "schema": self.prompt.schema}
        request = {
            "model": self.name,
            "messages": self.prompt.messages(question.text, question.given, is_retry=attempt > 0),
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_tokens": self.max_tokens,
            # With no randomness, a second attempt would only repeat the first.
            "temperature": max(self.temperature, SAMPLING_TEMPERATURE) if attempt else self.temperature,
            "seed": 1 + question.sample * _ATTEMPTS + attempt,
        }
        return request | ({"reasoning_effort": self.reasoning_effort} if self.reasoning_effort else {})

    def answer(self, question: Question, send: Callable[[Request], Reply], divisions: int = 0) -> Answer:
        """Ask again after a reply that is no answer, and in smaller parts after one that was too long."""
        text = question.text
        can_divide = divisions < _MOST_DIVISIONS and len(text) >= _SHORTEST_TO_DIVIDE
        for attempt in range(_ATTEMPTS):
            try:
                reply = send(self.request(question, attempt))
            except RequestFailed as failure:
                if failure.is_too_long and can_divide:
                    return self._in_smaller_parts(question, send, divisions)
                return Answer(unanswered=[Unanswered(0, len(text), str(failure))])
            if (listed := read_reply(reply.content, self.prompt)) is not None:
                entities, dropped = place(text, listed, self.prompt)
                return Answer(entities, dropped=dropped)
            if reply.ending == "cut" and can_divide:
                return self._in_smaller_parts(question, send, divisions)
            if reply.ending == "refused":
                break
        return Answer(unanswered=[Unanswered(0, len(text), _REASONS[reply.ending])])

    def _in_smaller_parts(
        self, question: Question, send: Callable[[Request], Reply], divisions: int
    ) -> Answer:
        # Sentences seldom end in the very middle, so a little over half gives two parts more often.
        parts = questions_about(question, size=len(question.text) * 3 // 5)
        return joined_answers((part, self.answer(own, send, divisions + 1)) for part, own in parts)


def questions_about(whole: Question, size: int) -> list[tuple[Window, Question]]:
    """A question for each part of a text. Of given entities, each goes with the part that owns it."""
    text = whole.text
    if whole.given is None:
        return [(part, replace(whole, text=text[part.start : part.end])) for part in parts_of(text, size)]
    questions = []
    for part in parts_of(text, size):
        if own := [entity for entity in whole.given if part.owns(entity.start, entity.end)]:
            # An entity may run on into the next part.
            start = min(part.start, *(entity.start for entity in own))
            end = max(part.end, *(entity.end for entity in own))
            given = tuple(shifted(entity, -start) for entity in own)
            question = replace(whole, text=text[start:end], given=given)
            questions.append((part._replace(start=start, end=end), question))
    return questions


def joined_answers(by_part: Iterable[tuple[Window, Answer]]) -> Answer:
    """The answer for a text, from those for its parts."""
    whole = Answer()
    for part, answer in by_part:
        entities = [shifted(entity, part.start) for entity in answer.entities]
        whole.entities += [entity for entity in entities if part.owns(entity.start, entity.end)]
        whole.unanswered += [
            Unanswered(part.start + start, part.start + end, reason)
            for start, end, reason in answer.unanswered
        ]
        whole.dropped += answer.dropped
    return whole
