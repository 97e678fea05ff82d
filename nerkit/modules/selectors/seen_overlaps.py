"""A selector that knows how the entities of its corpus overlap."""

from collections import defaultdict
from collections.abc import Sequence

from overrides import override

from nerkit.config import Fraction
from nerkit.errors import ConfigError
from nerkit.features.overlaps import Overlap, OverlapCounts, words_of
from nerkit.modules.selectors.base import Selector
from nerkit.text.sentence import TokenEntity


@Selector.register("seen_overlaps")
class SeenOverlapsSelector(Selector):
    """Keeps two overlapping entities only if the training data has overlaps of that kind, with those labels.

    Otherwise it keeps the better one. So on a flat corpus no answers nest, and on a nested one they nest
    only as the corpus's entities do.

    Args:
        threshold: The lowest score that is kept. By default it is tuned on the validation data.
        min_share: A kind of overlap counts as seen if the training data has more pairs of it than this for
            each entity of the rarer label. Above 0, a stray mistake in the annotation permits nothing.
    """

    reads_near_misses = False
    reads_lone_candidates = False

    def __init__(
        self,
        overlap_counts: OverlapCounts | None = None,
        threshold: Fraction | None = None,
        min_share: Fraction = 0.002,
    ) -> None:
        if overlap_counts is None:
            raise ConfigError(
                "The selector seen_overlaps needs the counts of overlaps in the training data, and this "
                "model was saved without them. Train it again, or choose the selector flat or no_crossing."
            )
        self.threshold = threshold
        self.seen = {overlap for overlap in overlap_counts.pairs if overlap_counts.share(overlap) > min_share}

    @override
    def resolve(self, candidates: Sequence[TokenEntity]) -> Sequence[TokenEntity]:
        kept = []
        kept_on_word: dict[int, list[TokenEntity]] = defaultdict(list)
        for candidate in candidates:
            words = words_of(candidate)
            rivals = {better for word in words for better in kept_on_word[word]}
            if not rivals or all(Overlap.between(rival, candidate) in self.seen for rival in rivals):
                kept.append(candidate)
                for word in words:
                    kept_on_word[word].append(candidate)
        return kept
