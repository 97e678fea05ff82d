"""spaCy's CNN pipeline, which is its ``ner`` component with the default network, trained on GENIA.

Its entities cannot overlap, so it learns the outermost ones.
"""

import logging
import random
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

import spacy
from spacy.training import Example

import nerkit
from nerkit.atomic import replacing
from speed.sentences import genia

logger = logging.getLogger(__name__)

# Training stops after this many epochs with no better F1 on validation.
_PATIENCE = 3
_BATCH_SENTENCES = 32
# GENIA's entities start and end at these, and spaCy's own rules often leave them inside a token.
_INFIXES = r"[-/,.+()]"


def trained(work: Path) -> Any:
    """The pipeline after its best epoch on validation. It is trained on first use."""
    folder = work / "spacy_cnn"
    if not folder.exists():
        with replacing(folder) as draft:
            _train(draft)
    return spacy.load(folder)


def as_documents(tagged: Sequence[Any]) -> list[nerkit.Document]:
    return [
        nerkit.Document(doc.text, [nerkit.Entity(e.label_, ((e.start_char, e.end_char),)) for e in doc.ents])
        for doc in tagged
    ]


def _train(folder: Path) -> None:
    spacy.util.fix_random_seed(13)
    nlp = spacy.blank("en")
    nlp.tokenizer.infix_finditer = spacy.util.compile_infix_regex([_INFIXES, *nlp.Defaults.infixes]).finditer
    nlp.add_pipe("ner")
    examples = [_example(nlp, document) for document in genia("train")]
    validation = genia("validation")
    optimizer = nlp.initialize(lambda: examples)
    best_f1, best_epoch = -1.0, 0
    for epoch in count(1):
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, _BATCH_SENTENCES):
            nlp.update(batch, drop=0.1, sgd=optimizer)
        found = as_documents(list(nlp.pipe(document.text for document in validation)))
        f1 = nerkit.score(validation, found)["f1"]
        logger.warning("spaCy's CNN scores %.1f on validation after epoch %d.", 100 * f1, epoch)
        if f1 > best_f1:
            best_f1, best_epoch = f1, epoch
            nlp.to_disk(folder)
        if epoch == best_epoch + _PATIENCE:
            return


def _example(nlp: Any, document: nerkit.Document) -> Any:
    gold = nlp.make_doc(document.text)
    spans = [
        gold.char_span(e.start, e.end, e.label, alignment_mode="expand") for e in document.entities or ()
    ]
    gold.ents = spacy.util.filter_spans(spans)
    return Example(nlp.make_doc(document.text), gold)
