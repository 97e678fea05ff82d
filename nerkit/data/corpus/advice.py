"""Rules of thumb for which shipped config, widths, depth and tokenizer suit a corpus."""

import math
from collections import Counter
from dataclasses import dataclass, field

from nerkit.data.corpus.attributes import learnable
from nerkit.data.corpus.statistics import Statistics

# The share of the entities that a forest, or a finer tokenizer, must bring within reach to be advised.
_WORTH_REACHING = 0.01
_COVERED = 0.99
_FEW_EXAMPLES = 20
_LABELS_NAMED = 5
# Lengths were counted before the finer tokenizer, which can make a word several tokens.
_WIDEST_WITH_FINER_TOKENS = 16


@dataclass(frozen=True)
class Advice:
    """A config to start with, and why.

    Args:
        config: The name of a shipped config.
        widths: The span lengths for boundary regression to propose.
        depth: The forest's depth, or None if the config has no forest.
        reasons: Sentences for the user.
        tokenizer: The options of the ``words`` tokenizer to turn on.
    """

    config: str
    widths: list[int]
    depth: int | None
    reasons: list[str]
    tokenizer: list[str] = field(default_factory=list)

    @property
    def variables(self) -> list[str]:
        """What to give ``nerkit train`` with ``--var``."""
        widths = f"widths=[{','.join(map(str, self.widths))}]"
        return [widths] if self.depth is None else [widths, f"depth={self.depth}"]

    @property
    def overrides(self) -> list[str]:
        """What to give ``nerkit train`` with ``-o``."""
        return [f"data.preprocessor.tokenizer.{option}=true" for option in self.tokenizer]


def advise(statistics: Statistics) -> Advice | None:
    """None when there is no entity to learn from."""
    if not statistics.entities:
        return None
    depth, reasons = _depth(statistics)

    longest = _covering(statistics.lengths if depth is None else statistics.fragment_lengths)
    reasons.append(f"{_COVERED:.0%} of the spans are no longer than {longest}, in tokens.")

    tokenizer = []
    for option, count in statistics.reached_by.most_common():
        if count >= _WORTH_REACHING * statistics.entities:
            tokenizer.append(option)
            reasons.append(
                f"The tokenizer's option {option} reaches {count:,} of the {statistics.inside_a_token:,} "
                "entities that start or end inside a token."
            )
    if tokenizer:
        longest = max(longest, _WIDEST_WITH_FINER_TOKENS)
    widths = [1, 2]
    while widths[-1] < longest:
        widths.append(2 * widths[-1])

    rare = [label for label, count in statistics.labels.most_common() if count < _FEW_EXAMPLES]
    if rare:
        more = f" and {len(rare) - _LABELS_NAMED:,} more" if len(rare) > _LABELS_NAMED else ""
        reasons.append(
            f"Labels with fewer than {_FEW_EXAMPLES} examples are hard to learn: "
            f"{', '.join(rare[:_LABELS_NAMED])}{more}."
        )
    attributes = learnable(statistics.attributes, statistics.entities)
    reasons += [*attributes.bookkeeping, *attributes.too_rare]
    return Advice("br" if depth is None else "hybrid", widths, depth, reasons, tokenizer)


def _depth(statistics: Statistics) -> tuple[int | None, list[str]]:
    """The forest's depth, or None if too few entities are discontinuous to need one; and the reasons."""
    if not statistics.discontinuous:
        return None, ["No entity is discontinuous, and br finds flat and nested ones."]
    share = statistics.discontinuous / statistics.entities
    if share < _WORTH_REACHING:
        return None, [
            f"Only {statistics.discontinuous:,} of the entities are discontinuous; br gives those up."
        ]
    by_fragments = statistics.fragments.items()
    depth = _covering(Counter({fragments: count for fragments, count in by_fragments if fragments > 1}))
    deeper = sum(count for fragments, count in by_fragments if fragments > depth)
    reached = f"all but {deeper:,} of the entities" if deeper else "every entity"
    return depth, [
        f"{share:.1%} of the entities are discontinuous, which hybrid and s2f can find and br cannot.",
        f"Depth {depth} reaches {reached}.",
    ]


def _covering(histogram: Counter[int]) -> int:
    """The least value that nearly all are no greater than."""
    values = sorted(histogram.elements())
    return values[math.ceil(_COVERED * len(values)) - 1]
