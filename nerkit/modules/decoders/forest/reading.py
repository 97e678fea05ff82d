"""Reading entities off a predicted forest. ``decoder.py`` has the legend of terms and shapes."""

from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from torch import Tensor

from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.layers.spans import Spans
from nerkit.modules.layers.transfer import to_lists
from nerkit.text.sentence import TokenEntity


class PredictedLevel(NamedTuple):
    """The predicted nodes at one depth.

    Attributes:
        fragments: Each node's fragment, with the score of its whole path from the root. A root's row is its
            sentence. Any other node's row is the index of its parent in the level above.
        stops: (nodes,), the probability that an entity ends at each node.
    """

    fragments: Spans
    stops: Tensor

    def columns(self) -> list[Tensor]:
        spans = self.fragments
        assert spans.label is not None and spans.score is not None
        return [spans.row, spans.start, spans.end, spans.label, spans.score, self.stops]


def read_forests(
    forests: Sequence[Sequence[PredictedLevel]],
    labels: Sequence[str],
    floor: float,
    trace: bool,
    decoded: Sequence[Decoded],
) -> None:
    """Turn each path from a root into a candidate, scored by the path's score times its stop.

    Args:
        forests: The levels of each, from the roots down.
        labels: The model's labels.
        floor: The lowest score to keep.
        trace: Whether to record every node too.
        decoded: The result of each sentence, to which the candidates are added.
    """
    # One host sync for all of them.
    columns = iter(to_lists([column for level in chain(*forests) for column in level.columns()]))
    for forest in forests:
        # The sentence and the path of each node in the level above. Above the roots are empty paths.
        parents = [(sentence, TokenEntity("", (), score=1.0)) for sentence in range(len(decoded))]
        for level in forest:
            own_columns = islice(columns, len(level.columns()))
            nodes = []
            for parent_index, start, end, label, path_score, stop in zip(*own_columns, strict=True):
                sentence, parent = parents[parent_index]
                path = TokenEntity(labels[label], (*parent.fragments, (start, end)), path_score)
                nodes.append((sentence, path))
                if path_score * stop >= floor:
                    decoded[sentence].entities.append(path._replace(score=path_score * stop))
                if trace:
                    fragment_score = path_score / parent.score if path_score else 0.0
                    decoded[sentence].nodes.append((path._replace(score=fragment_score), stop))
            parents = nodes
