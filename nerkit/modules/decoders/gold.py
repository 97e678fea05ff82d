"""What a decoder's loss learns from."""

from collections.abc import Iterable, Sequence

from torch import Tensor

from nerkit.text.sentence import TokenEntity


class Gold(list[Sequence[TokenEntity]]):
    """The entities of each sentence of a batch.

    Attributes:
        annotated: (sentences, words, labels), false where nobody looked for that label on that word.
            It is None when everything was annotated.
    """

    def __init__(self, entities: Iterable[Sequence[TokenEntity]], annotated: Tensor | None) -> None:
        super().__init__(entities)
        self.annotated = annotated


def annotated_in(gold: Sequence[Sequence[TokenEntity]]) -> Tensor | None:
    """`Gold.annotated`. A decoder may hand its child a plain list, which counts as wholly annotated."""
    return gold.annotated if isinstance(gold, Gold) else None
