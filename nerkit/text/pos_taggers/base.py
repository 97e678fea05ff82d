from collections.abc import Sequence
from pathlib import Path

from nerkit.config import Component


class PosTagger(Component):
    """Gives words their parts of speech, in training and in prediction alike.

    An implementation whose ``__init__`` lists ``saved`` is passed the folder that its `save` wrote, or
    None before training.
    """

    kind = "pos_tagger"
    default_implementation = "learned"
    provided = ("saved",)
    further_needs = ""  # What it needs that the install without torch lacks.

    def fit(self, sentences: Sequence[tuple[Sequence[str], Sequence[str]]]) -> None:
        """Learn from the words and tags of the training sentences that have tags.

        There may be none, and the tag ``""`` means unknown. A pretrained tagger does nothing here.
        """

    def forget_rare_words(self, documents: Sequence[Sequence[str]]) -> None:
        """After `fit`, drop what would show a word of only one document, which may be a name.

        Args:
            documents: The words of each distinct training document.
        """

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        """A tag for each word of each sentence."""
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        """Write what `fit` learned into ``folder``, which may not exist yet."""
