"""Finding the columns of a table whose rows are entities that have their words and no offsets."""

import re
from typing import Any

from nerkit.data.io.cells import as_text
from nerkit.data.io.literals import parse_nested
from nerkit.data.mentions.unplaced import quoted_words
from nerkit.data.readers.rows.columns import TableOptions, obvious_text_column
from nerkit.data.readers.rows.head import Head
from nerkit.text.grounding.choosing import Quote, ground

CONTEXT_NAME = re.compile("context")

# A text with an "entity" and a "label" may be about sentiment, and a "category" may be the whole text's.
_SURE_QUOTE_NAME = re.compile(r"mention|quote|(entity|span|mention) text")
_SURE_LABEL_NAME = re.compile(r"label|entity (type|group)")


def text_and_quote_columns(
    head: Head, options: TableOptions, label: int | None
) -> tuple[int | None, int | None]:
    """The column of the whole text and that of the entity's words, if they are named or beyond doubt."""
    if options.quote_column is not None:
        quote = head.find(options.quote_column, "quote_column")
    else:
        quotes = head.named(_SURE_QUOTE_NAME)
        if len(quotes) != 1 or (options.label_column is None and label not in head.named(_SURE_LABEL_NAME)):
            return None, None
        quote = quotes[0]
    if options.text_column is not None:
        text = head.find(options.text_column, "text_column")
        is_sure = text != quote and (options.quote_column is not None or _holds_the_quotes(head, text, quote))
        return (text, quote) if is_sure else (None, None)
    hosts = [column for column in range(len(head.cells)) if _holds_the_quotes(head, column, quote)]
    hosts = [column for column in hosts if column not in head.named(CONTEXT_NAME)] or hosts
    obvious = obvious_text_column(head)
    if len(hosts) == 1:
        return hosts[0], quote
    if obvious in hosts or (options.quote_column is not None and obvious not in (None, quote, label)):
        return obvious, quote
    return None, None


def words_in(cell: Any) -> list[str]:
    """The words of each fragment. The cell of a discontinuous entity holds a list of them."""
    return quoted_words(parse_nested(cell)) or [as_text(cell)]


def _holds_the_quotes(head: Head, host: int, quote: int) -> bool:
    """Whether, in at least half of the first rows, the quote is only a part of the other cell."""
    if host == quote or host in head.list_columns:
        return False
    are_inside = []
    for _, cells in head.below:
        if len(cells) > max(host, quote) and as_text(cells[quote]).strip():
            text = as_text(cells[host]).strip()
            (grounded,) = ground(text, [Quote("", tuple(words_in(cells[quote])))])
            are_inside.append(bool(grounded.places) and grounded.places != [((0, len(text)),)])
    return 2 * sum(are_inside) >= len(are_inside) > 0
