from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from overrides import override

from nerkit.data.document import Document
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.jsonl import write_array
from nerkit.data.writers.tokens import TokenWriter


@DatasetWriter.register("w2ner")
class W2nerWriter(TokenWriter):
    """W2NER JSON: a record for each sentence, with the index of every token of each entity."""

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        write_array(self._records(documents), stream)
        self.report()

    def _records(self, documents: Iterable[Document]) -> Iterator[dict[str, Any]]:
        for document, sentences in self.sentences(documents):
            for number, sentence in enumerate(sentences, 1):
                record: dict[str, Any] = {"sentence": sentence.words}
                if document.entities is not None:
                    record["ner"] = [{"index": index, "type": label} for label, index in sentence.entities]
                if document.id is not None:
                    record["id"] = document.id if len(sentences) == 1 else f"{document.id}:{number}"
                yield record
