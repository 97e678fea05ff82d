"""What the default tokenizer and splitter put out of reach on raw text, and the learned tagger's accuracy.

    python benchmarks/preprocessing.py

Needs GENIA and FDA ADR, which it downloads if they are missing.
"""

import logging
from bisect import bisect_right
from dataclasses import replace

from nerkit.config.building import build
from nerkit.data.readers.opening import read_documents
from nerkit.text.preprocessor import Preprocessor


def reach(corpus: str, preprocessor: Preprocessor) -> None:
    total = inside = across = 0
    for document in read_documents("test", corpus):
        sentences = preprocessor.sentences(replace(document, tokens=None, sentences=None, pos=None))
        edges = {edge for sentence in sentences for span in sentence.offsets for edge in span}
        starts = [sentence.offsets[0][0] for sentence in sentences]
        for entity in document.entities or ():
            total += 1
            inside += any(edge not in edges for fragment in entity.fragments for edge in fragment)
            across += bisect_right(starts, entity.start) != bisect_right(starts, entity.end - 1)
    print(f"{corpus} test: of {total:,} entities, {inside} have an edge in a token and {across} cross a cut")


def tagging(preprocessor: Preprocessor) -> None:
    training = list(read_documents("train", "genia"))
    preprocessor.learn_tagger(training)
    assert preprocessor.tagger is not None
    by_document = map(preprocessor.sentences, training)
    preprocessor.tagger.forget_rare_words([[word for s in own for word in s.words] for own in by_document])
    right = total = 0
    for document in read_documents("test", "genia"):
        gold = {start: tag for (start, _), tag in zip(document.tokens or (), document.pos or (), strict=True)}
        preprocessor.tag(sentences := preprocessor.sentences(document))
        for sentence in sentences:
            for (start, _), tag in zip(sentence.offsets, sentence.pos or (), strict=True):
                total += bool(gold.get(start))
                right += gold.get(start) == tag
    print(f"genia test: the learned tagger gets {right / total:.1%} of {total:,} tags right")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    default = build(Preprocessor, {})
    for name in ("genia", "fda_adr"):
        reach(name, default)
    tagging(default)
