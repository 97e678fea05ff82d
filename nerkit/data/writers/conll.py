import json
import tempfile
from collections.abc import Iterable
from typing import TextIO

from overrides import override

from nerkit.data.document import Document, Entity
from nerkit.data.io.problems import DataError
from nerkit.data.writers.base import DatasetWriter
from nerkit.data.writers.tokens import TokenSentence, TokenWriter


@DatasetWriter.register("conll")
class ConllWriter(TokenWriter):
    """CoNLL columns: the token, POS if there is any, and a column of IOB2 tags for each layer of nesting."""

    suffixes = (".conll", ".iob", ".iob2", ".bio")

    @override
    def cannot_hold(self, document: Document) -> dict[Entity, str]:
        unfit = super().cannot_hold(document)
        for entity in document.entities or ():
            if entity.discontinuous:
                unfit[entity] = "discontinuous"
            elif " ".join(entity.label.split()) != entity.label:
                unfit[entity] = "with a tab, a line break or stray spaces in the label"
        return unfit

    @override
    def write(self, documents: Iterable[Document], stream: TextIO) -> None:
        depth = unannotated = 0
        has_pos = grouped = False
        # Every line has the same columns, and the last document may add one. The rows wait on disk.
        with tempfile.TemporaryFile("w+", encoding="utf-8") as spool:
            for document, sentences in self.sentences(documents):
                rows = [(sentence.words, sentence.pos, _layers(sentence)) for sentence in sentences]
                depth = max(depth, document.entities is not None, *(len(layers) for _, _, layers in rows))
                has_pos, grouped = has_pos or bool(document.pos), grouped or len(rows) > 1
                unannotated += document.entities is None
                spool.write(json.dumps([document.entities is not None, rows], ensure_ascii=False) + "\n")
            # With no annotated document, there is no column of tags to be wrong.
            if depth and unannotated and not self.may_drop:
                raise DataError(
                    f"{unannotated:,} of the documents are not annotated, which this format cannot say, so "
                    "they would read as having no entities. Write jsonl, or add --drop to leave them out."
                )
            spool.seek(0)
            for is_annotated, rows in map(json.loads, spool):
                if depth and not is_annotated:
                    continue
                if grouped:
                    stream.write("\t".join(["-DOCSTART-", *["-X-"] * has_pos, *["O"] * depth]) + "\n\n")
                for words, pos, layers in rows:
                    tags = ["_".join(tag.split()) or "_" for tag in pos or [""] * len(words)]
                    columns = [
                        words,
                        *[tags] * has_pos,
                        *layers,
                        *[["O"] * len(words)] * (depth - len(layers)),
                    ]
                    stream.write("".join("\t".join(row) + "\n" for row in zip(*columns, strict=True)) + "\n")
        if depth and unannotated:
            self.changes["unannotated documents left out"] = unannotated
        self.report()


def _layers(sentence: TokenSentence) -> list[list[str]]:
    """Each entity goes into the first layer that is free, so outer ones come first."""
    layers: list[list[str]] = []
    for label, tokens in sentence.entities:
        layer = next((layer for layer in layers if all(layer[token] == "O" for token in tokens)), None)
        if layer is None:
            layers.append(layer := ["O"] * len(sentence.words))
        for token in tokens:
            layer[token] = f"{'B' if token == tokens[0] else 'I'}-{label}"
    return layers
