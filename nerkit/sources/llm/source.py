"""A language model behind OpenAI's chat API, as a source."""

import logging
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated

from annotated_types import Ge, Gt
from overrides import override

from nerkit.config import Count, NonNegative, Positive
from nerkit.data.document import Document, Entity
from nerkit.data.entity_meta import Attributes
from nerkit.data.io.problems import excerpt
from nerkit.data.readers.opening import read_documents
from nerkit.data.writers.opening import write_documents
from nerkit.decision.candidates import Candidates
from nerkit.runs.fingerprints import fingerprint
from nerkit.sources.base import Source
from nerkit.sources.cost import Cost
from nerkit.sources.descriptions import read_attributes, read_labels, save_attributes, save_labels
from nerkit.sources.llm.asking import (
    PROBE,
    SAMPLING_TEMPERATURE,
    Answer,
    Asker,
    Question,
    joined_answers,
    questions_about,
)
from nerkit.sources.llm.chat.cache import ReplyCache
from nerkit.sources.llm.chat.connection import Connection, named_address
from nerkit.sources.llm.chat.server import Server
from nerkit.sources.llm.examples import choose_examples
from nerkit.sources.llm.pool import QuestionPool
from nerkit.sources.llm.prompt import Prompt
from nerkit.sources.llm.voting import vote

logger = logging.getLogger(__name__)

_EXAMPLES_FILE = "examples.jsonl"
# A server's tokenizer is not known here. These are near what the usual ones give for English with JSON.
_BYTES_PER_TOKEN = 3.7
_TOKENS_PER_MESSAGE = 5


@Source.register("llm")
class LanguageModel(Source):
    """Asks a language model to quote the entities, and keeps those quotes that the text has.

    The server and its key come from ``OPENAI_BASE_URL`` and ``OPENAI_API_KEY`` when the model is used. The
    config's ``data.train`` gives the prompt its examples.

    Args:
        labels: A JSON file, or an object, from each label to its description.
        name: The model's name on the server.
        attributes: A JSON file, or an object, from the name of each flag to its description, and from that
            of each choice to the list of its values.
        samples: How often each text is asked. An entity's raw score is the share of the samples that give it.
        temperature: By default 0 for one sample, and 0.7 for several.
        part_size: The most characters in a request. A longer text is divided between sentences.
        examples_size: The most characters that the examples and their answers take in the prompt. Of more,
            parts are chosen that show each label and attribute.
        max_tokens: The most tokens in a reply. After a reply that is cut, its text is asked in smaller parts.
        reasoning_effort: For a model that reasons, how much it may, such as ``low``.
        concurrency: The most requests at once, from each process.
        timeout: The seconds to wait for a reply.
        retries: How often to repeat a request after a timeout or a status of 429, or of 500 and up. The wait
            grows each time, unless the server says how long it should be.
    """

    noun = "a prompt for a language model"
    further_needs = "the llm extra and a server"
    finds_discontinuous = True
    finds_overlapping = True

    def __init__(
        self,
        labels: Path | dict[str, str],
        name: str,
        attributes: Path | dict[str, str | list[str]] | None = None,
        samples: Positive = 1,
        temperature: NonNegative | None = None,
        part_size: Annotated[int, Ge(100)] = 1500,
        examples_size: Annotated[int, Ge(100)] = 6000,
        max_tokens: Positive = 4096,
        reasoning_effort: str | None = None,
        concurrency: Positive = 4,
        timeout: Annotated[float, Gt(0)] = 300.0,
        retries: Count = 5,
        saved: Path | None = None,
        examples: Sequence[Document] | None = None,
    ) -> None:
        described = read_labels(labels, saved)
        kinds = read_attributes(attributes, saved) if attributes else {}
        shown: list[Document] = []
        if examples is not None:
            shown = choose_examples(examples, Prompt(described, kinds), examples_size)
            self.training_data = [fingerprint(own for own in examples if own.entities is not None)]
        elif saved is not None and (saved / _EXAMPLES_FILE).exists():
            shown = list(read_documents(str(saved / _EXAMPLES_FILE), "jsonl"))
        if temperature is None:
            temperature = SAMPLING_TEMPERATURE if samples > 1 else 0.0

        self.labels = list(described)
        self.attribute_names = list(kinds)
        self.note = "It sends text to the server that its user names, and to no other."
        self.note += " The folder holds the text of the prompt's examples." if shown else ""
        self._asker = Asker(
            prompt=Prompt(described, kinds, shown),
            name=name,
            temperature=temperature,
            max_tokens=max_tokens,
            reasoning_effort=reasoning_effort,
        )
        self._samples = samples
        self._part_size = part_size
        self._concurrency = concurrency
        self._timeout = timeout
        self._retries = retries

    @override
    def save(self, folder: Path) -> None:
        prompt = self._asker.prompt
        save_labels(prompt.labels, folder)
        if prompt.attributes:
            save_attributes(prompt.attributes, folder)
        if prompt.examples:
            write_documents(prompt.examples, folder / _EXAMPLES_FILE)

    @override
    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        failures = []
        answers = self._answers([self._questions(document) for document in documents])
        for count, (document, samples) in enumerate(zip(documents, answers, strict=True), 1):
            candidates = vote(samples, self.attribute_names)
            candidates.trace = {} if trace else None
            if candidates.unanswered:
                name = "" if document.id is None else f" (first in {excerpt(document.id)})"
                failures.append(f"{candidates.unanswered[0].reason}{name}")
            # Once for each group of documents, so that a long job's log stays readable.
            if failures and count == len(documents):
                logger.warning("No answer in full for %d document(s): %s.", len(failures), failures[0])
            yield candidates

    @override
    def predict_attributes(self, documents: Sequence[Document]) -> Iterator[list[Attributes | None]]:
        given = [tuple(document.entities or ()) for document in documents]
        answers = self._answers(list(map(self._questions, documents, given)))
        for entities, samples in zip(given, answers, strict=True):
            voted = vote(samples, self.attribute_names).found
            said = {Entity(own.label, own.fragments): (own.meta or {})["attributes"] for own in voted}
            yield [said.get(entity) for entity in entities]

    @override
    def cost(self, documents: Sequence[Document]) -> Cost:
        cache = ReplyCache(named_address())
        wholes = (whole for document in documents for whole in self._questions(document))
        cost = Cost()
        for question in {own for whole in wholes for _, own in questions_about(whole, self._part_size)}:
            request = self._asker.request(question)
            if cache.get(request):
                cost += Cost(cached_requests=1)
            else:
                sizes = [len(message["content"].encode()) for message in request["messages"]]
                tokens = round(sum(sizes) / _BYTES_PER_TOKEN) + len(sizes) * _TOKENS_PER_MESSAGE
                cost += Cost(requests=1, input_tokens=tokens, most_output_tokens=request["max_tokens"])
        return cost

    def _questions(self, document: Document, given: tuple[Entity, ...] | None = None) -> list[Question]:
        return [Question(document.text, sample, given) for sample in range(self._samples)]

    @cached_property
    def _server(self) -> Server:
        return Server(Connection(self._concurrency, self._timeout, self._retries), self._asker.request(PROBE))

    def _answers(self, by_document: Sequence[Sequence[Question]]) -> Iterator[list[Answer]]:
        """For each document, the answer to each of its questions. All their parts are asked concurrently."""
        if not by_document:
            return
        parts = [[questions_about(whole, self._part_size) for whole in wholes] for wholes in by_document]
        questions = (own for of_document in parts for of_sample in of_document for _, own in of_sample)
        with QuestionPool(questions, self._asker, self._server, self._concurrency) as pool:
            for of_document in parts:
                yield [
                    joined_answers((part, pool.answer(question)) for part, question in of_sample)
                    for of_sample in of_document
                ]
