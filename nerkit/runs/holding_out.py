"""Drawing validation data from the sources of training data, when none is given.

A stored run finds its documents again with these functions, so what they choose must never change.
"""

import random
from collections.abc import Iterable, Mapping, Sequence

from nerkit.data.corpus.partition import hold_out
from nerkit.data.document import Document

Sources = Mapping[int, Sequence[Document]]
"""Documents, by the position of their source in the config."""

# How many draws from a source are compared, to find one that holds the labels that only this source has.
_DRAWS = 20


def can_spare_one(documents: Iterable[Document]) -> bool:
    """Whether a text with entities can be held out, and another be left."""
    return len(_texts_with_entities(documents)) >= 2


def fit_to_validate(sources: Sources) -> Sources:
    """The sources that can spare documents that were searched for entities, with only those documents.

    A later source that was mostly annotated in stretches, as the matches of a list of terms are, measures
    recall badly. It is used only for the sake of a label that the sources before it lack.
    """
    fit: dict[int, list[Document]] = {}
    for number, documents in sources.items():
        searched = [document for document in documents if not document.has_only_verdicts]
        in_stretches = sum(
            bool(d.annotated_only and d.annotated_only.stretches is not None) for d in searched
        )
        labels_so_far = _labels(document for own in fit.values() for document in own)
        adds_nothing = 2 * in_stretches > len(searched) and _labels(searched) <= labels_so_far
        if can_spare_one(searched) and not adds_nothing:
            fit[number] = searched
    return fit


def hold_out_of_each(sources: Sources, share: float, seed: int) -> list[Document]:
    """A random ``share`` of each source. A text that several have is taken from its fullest annotation."""
    held_texts: set[str] = set()
    for number, documents in sources.items():
        others = [document for other, own in sources.items() if other != number for document in own]
        own_labels = _labels(documents) - _labels(others) if others else set()
        drawn = _draw(documents, own_labels, share, seed)
        # A source that repeats the texts of an earlier one may have given its share already.
        if len(_texts_with_entities(documents) & held_texts) < len(_texts_with_entities(drawn)):
            held_texts.update(document.text for document in drawn)

    held = [
        document for documents in sources.values() for document in documents if document.text in held_texts
    ]
    source_of = {id(document): number for number, own in sources.items() for document in own}
    fullest: dict[str, int] = {}
    for document in sorted(held, key=lambda document: -len(document.entities or ())):
        fullest.setdefault(document.text, source_of[id(document)])
    return [document for document in held if source_of[id(document)] == fullest[document.text]]


def _draw(documents: Sequence[Document], wanted: set[str], share: float, seed: int) -> list[Document]:
    """The first draw that leaves the most ``wanted`` labels to train on, and then holds the most of them."""
    rng = random.Random(seed)
    seeds = [seed, *(rng.getrandbits(32) for _ in range(_DRAWS - 1 if wanted else 0))]

    def labels_on_each_side(drawn: list[Document]) -> tuple[int, int]:
        texts = {document.text for document in drawn}
        left = (document for document in documents if document.text not in texts)
        return len(wanted & _labels(left)), len(wanted & _labels(drawn))

    return max((hold_out(documents, share, own_seed) for own_seed in seeds), key=labels_on_each_side)


def _labels(documents: Iterable[Document]) -> set[str]:
    return {entity.label for document in documents for entity in document.entities or ()}


def _texts_with_entities(documents: Iterable[Document]) -> set[str]:
    return {document.text for document in documents if document.entities}
