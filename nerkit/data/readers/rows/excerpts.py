"""Putting a text together from the sentences in nerkit's table of entities."""

import re
from collections import Counter
from collections.abc import Sequence

from nerkit.data.io.limits import MAX_RECORD
from nerkit.data.io.problems import DataError, excerpt
from nerkit.data.mentions.offsets import Mention


def text_from_excerpts(beginning: str, mentions: Sequence[Mention], excerpts: Sequence[str]) -> str:
    """A text in which each sentence stands at its own offset, with line breaks for what is unknown.

    Args:
        beginning: As much of the start of the text as the table has.
        mentions: The document's entities, with their quotes.
        excerpts: The sentence of each. The table does not say where it starts, so the entities must show it.
    """
    sentences = [sentence.strip("…") for sentence in excerpts]
    rows = [(m, sentence, _starts_of(sentence, m)) for m, sentence in zip(mentions, sentences, strict=True)]
    # If an entity's words are twice in its sentence, the sentence's other entities say which is meant.
    votes = Counter((sentence, start) for _, sentence, starts in rows for start in starts)
    characters = list(beginning)
    for mention, sentence, starts in rows:
        if any(beginning.startswith(sentence, start) for start in starts):
            continue
        most_votes = max((votes[sentence, start] for start in starts), default=0)
        best = [start for start in starts if votes[sentence, start] == most_votes]
        if len(best) != 1:
            raise DataError(
                f"the table lacks the document's text, and the place of {excerpt(mention.quote)} in its "
                "sentence is not certain. Write the table again with --rows documents, or leave this "
                "document out with --skip-broken.",
                mention.place,
            )
        [start] = best
        characters += ["\n"] * (start - len(characters))
        characters[start : start + len(sentence)] = sentence
    return "".join(characters)


def _starts_of(sentence: str, mention: Mention) -> list[int]:
    """The offsets at which the sentence could start, for the entity's fragments to spell its quote."""
    if not (mention.quote and mention.fragments):
        return []
    first_start, first_end = mention.fragments[0]
    first_words = re.escape(mention.quote[: first_end - first_start])
    # "pain" is taken for a part of "painful" only where it is nowhere a word of its own.
    for pattern in (rf"(?<!\w)(?={first_words}(?!\w))", f"(?={first_words})"):
        starts = [first_start - found.start() for found in re.finditer(pattern, sentence)]
        fitting = [
            start
            for start in starts
            if 0 <= start < MAX_RECORD
            and " ".join(sentence[a - start : b - start] for a, b in mention.fragments) == mention.quote
        ]
        if fitting:
            return fitting
    return []
