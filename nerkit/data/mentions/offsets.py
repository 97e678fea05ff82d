"""From the offsets that a file gives to checked entities."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from nerkit.data.document import Document, Entity, Span, covered_text
from nerkit.data.io.json_values import check_depth
from nerkit.data.io.limits import MAX_COVER
from nerkit.data.io.problems import DataError, Place, excerpt
from nerkit.data.mentions.counting import (
    Convert,
    OffsetUnit,
    counting,
    describe,
    likeliest_counting,
    unchanged,
    ways_to_count,
)
from nerkit.data.mentions.quotes import agrees, settle

# Each search for a misplaced quote reads the whole text.
_MOST_SEARCHES = 100


@dataclass(slots=True)
class Mention:
    """An entity as a file states it. ``quote`` is the file's copy of its text, if it has one."""

    label: str
    fragments: Sequence[Span]
    place: Place
    quote: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    score: float | None = None


def locate(
    text: str,
    mentions: Sequence[Mention],
    unit: OffsetUnit | None = None,
    *,
    usual_unit: Literal["utf16"] | None = None,
    offsets_stand: bool = False,
    inclusive_ends: bool = False,
) -> list[Entity]:
    """Check character offsets against ``text``, and trim white space from their ends.

    Where mentions quote their text, the quotes decide how the offsets were counted: code points, UTF-16
    units or bytes, CRLF as one or two, ends inclusive. Without quotes, ``unit`` does. Without that
    too, they count the format's ``usual_unit``, unless they fit the words only in another count.

    A quote that still differs is settled by `settle`, or is a DataError. With ``offsets_stand``, for a corpus
    whose offsets are known to be right, a few such quotes are only reported. With ``inclusive_ends``, an end
    is the offset of the entity's last character.
    """
    if inclusive_ends:
        mentions = [replace(m, fragments=[(start, end + 1) for start, end in m.fragments]) for m in mentions]
    check_cover(mentions, len(text))
    convert = counting(text, unit) if unit else unchanged
    quoted = [mention for mention in mentions if mention.quote and not mention.quote.isspace()]
    wrong = _misquoted(text, quoted, convert)
    if wrong:
        convert, wrong = _repair(text, quoted, convert, wrong)
    elif mentions and not quoted and unit is None:
        spans = [span for mention in mentions for span in mention.fragments]
        convert = likeliest_counting(text, spans, usual_unit, mentions[0].place)
    settled = _settle_each(text, wrong, len(quoted), convert, offsets_stand)
    return [checked_entity(text, m, settled.get(id(m)) or _converted(m, convert)) for m in mentions]


def from_tokens(
    sentences: Sequence[Sequence[str]],
    mentions: Sequence[Mention] | None,
    *,
    pos: list[str] | None = None,
    id: str | None = None,
    meta: dict[str, Any] | None = None,
) -> Document:
    """A document whose text is its tokens joined by spaces, a sentence a line.

    The fragments of ``mentions`` count tokens from the start of the document, with the end exclusive.
    """
    tokens: list[Span] = []
    sentence_spans: list[Span] = []
    position = 0
    sentences = [words for words in sentences if words]
    for words in sentences:
        start = position
        for word in words:
            tokens.append((position, position + len(word)))
            position += len(word) + 1
        sentence_spans.append((start, position - 1))
    text = "\n".join(" ".join(words) for words in sentences)
    check_cover(mentions or (), len(tokens))
    entities = []
    for mention in mentions or ():
        for start, end in mention.fragments:
            if not 0 <= start < end <= len(tokens):
                raise DataError(
                    f"the {excerpt(mention.label)} entity runs from token {start} to before token {end}, "
                    f"which is empty or outside the {len(tokens)} tokens. Check the offsets and the format.",
                    mention.place,
                )
        fragments = [(tokens[start][0], tokens[end - 1][1]) for start, end in mention.fragments]
        entities.append(checked_entity(text, mention, fragments, trim=False))
    if meta:
        check_depth(meta)
    return Document(text, None if mentions is None else entities, id, tokens, sentence_spans, pos, meta or {})


def checked_entity(text: str, mention: Mention, fragments: Sequence[Span], trim: bool = True) -> Entity:
    label = mention.label.strip()
    if not label or not fragments:
        raise DataError(f"an entity has no {'offsets' if label else 'label'}.", mention.place)
    if label != mention.label:
        mention.place.warn("trimmed", f"white space was trimmed from the label {excerpt(mention.label)}.")
    if mention.score is not None and not math.isfinite(mention.score):
        raise DataError(f"an entity's score is {mention.score}.", mention.place)
    kept = []
    for start, end in fragments:
        if not 0 <= start < end <= len(text):
            raise DataError(
                f"the {excerpt(label)} entity runs from {start} to {end}, which is empty or outside the "
                f"text's {len(text)} characters. Offsets count code points from 0, with the end exclusive.",
                mention.place,
            )
        if trim and (text[start].isspace() or text[end - 1].isspace()):
            covered = text[start:end]
            mention.place.warn("trimmed", f"white space was trimmed from {excerpt(covered)}.")
            start, end = end - len(covered.lstrip()), start + len(covered.rstrip())
        if start < end:
            kept.append((start, end))
    if not kept:
        raise DataError(f"the {excerpt(label)} entity covers only white space.", mention.place)
    if mention.meta:
        check_depth(mention.meta)
    return Entity(label, tuple(kept), mention.score, mention.meta, " ".join([text[a:b] for a, b in kept]))


def check_cover(mentions: Sequence[Mention], length: int) -> None:
    covered = sum(min(abs(end - start), length) for mention in mentions for start, end in mention.fragments)
    if covered > MAX_COVER * max(length, 1000):
        raise DataError(f"the entities cover the text more than the limit of {MAX_COVER} times over.")


def _converted(mention: Mention, convert: Convert) -> list[Span]:
    return [convert(*span) for span in mention.fragments]


def _misquoted(text: str, quoted: list[Mention], convert: Convert) -> list[Mention]:
    return [m for m in quoted if not agrees(text, _converted(m, convert), m.quote or "")]


def _repair(
    text: str, quoted: list[Mention], convert: Convert, wrong: list[Mention]
) -> tuple[Convert, list[Mention]]:
    """The way of counting under which the most quotes agree, if it beats ``convert``."""
    causes = {describe(*way): counting(text, *way) for way in ways_to_count(text)}
    # These two shift every entity, so they are believed only if they explain every one.
    sweeping = {
        "from 1, or a byte-order mark": counting(text, "code_points", shift=1),
        "ends as inclusive": counting(text, "code_points", inclusive=True),
    }
    best = None
    first = wrong[0]
    for cause, candidate in (causes | sweeping).items():
        left = _misquoted(text, quoted, candidate)
        if len(left) < len(wrong) and not (left and cause in sweeping):
            best = cause
            convert = candidate
            wrong = left
    if best:
        first.place.warn("offsets repaired", f"the offsets count {best}; converted to fit the quoted texts.")
    return convert, wrong


def _settle_each(
    text: str, wrong: list[Mention], quoted_count: int, convert: Convert, offsets_stand: bool
) -> dict[int, Sequence[Span]]:
    """The fragments of the mentions whose quotes no way of counting explains, by the mentions' ``id``."""
    # Where most quotes differ, the text was changed, and what was added to it has not been annotated.
    are_few = len(wrong) == 1 or len(wrong) * 2 <= quoted_count
    search_far = are_few and len(wrong) <= _MOST_SEARCHES
    settled = {}
    for mention in wrong:
        stated = _converted(mention, convert)
        fragments = (
            stated if offsets_stand and are_few else settle(text, stated, mention.quote or "", search_far)
        )
        covered = covered_text(text, stated)
        difference = f"the entity quotes {excerpt(mention.quote)}, but its offsets hold {excerpt(covered)}."
        if fragments is None:
            raise DataError(
                f"{difference} {len(wrong)} of {quoted_count} quoted texts differ, and no known way of "
                "counting explains it. Was the text changed after it was annotated? Correct the offsets or "
                "the quote, or leave the document out with --skip-broken.",
                mention.place,
            )
        if fragments == stated:
            mention.place.warn("quoted text differs", f"{difference} It is kept at its offsets.")
        else:
            mention.place.warn("offsets repaired", f"{difference} It is moved to {list(fragments[0])}.")
        settled[id(mention)] = fragments
    return settled
