"""The decoder of "S2F-NER: Exploring Sequence-to-Forest Generation for Complex Entity Recognition".

An entity is a label and one or more *fragments*, which are spans with gaps between them. The decoder grows
trees of fragments, a depth at a time, for all sentences of a batch at once:

1. The *root* detector finds the first fragments. In prediction, a *gate* sets aside those that are sure to
   have no children (``gate.py``).
2. Each fragment extends a *path*. An LSTM reads it, and the path's own *memory* of the sentence, which is a
   vector for each token, is rewritten (``paths.py``).
3. The *continuation* detector finds the next fragments in each path's memory, and a *stop* score says whether
   an entity ends where the path now does. Then step 2 follows again.

In prediction, ``reading.py`` turns the trees into entities. In training, the paths follow the gold fragments
rather than the predicted ones (teacher forcing), and ``trie.py`` gives the targets at each depth.

Shapes:
    sentences, tokens: The sentences in the batch, and the length of the longest.
    paths: The paths at one depth, over all sentences. There is one for each fragment at that depth. Before
        the roots, each sentence has one empty path. The deepest fragments get no path, and their stop is 1.
    labels: The model's labels.
    dim: The size of the LSTM's state, and of a token's vector in the memory.

The decoder's inputs:
    states, mask: (sentences, tokens, input_dim) and (sentences, tokens), which is true on real tokens.
    annotated: (sentences, tokens, labels) or None. It is false where nobody looked for that label.
    floor: The lowest score that is kept, for a path as for an entity.

A detector reads `Rows` and returns `Spans`, each with the ``row`` that it lies in. The root detector's rows
are the sentences. The continuation detector's are the paths, so there a fragment's row is its parent.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Fraction, Lazy, NonNegative, Positive
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.detections import Cap, record_proposals
from nerkit.modules.decoders.forest.gate import RootGate
from nerkit.modules.decoders.forest.paths import Paths, PathStep
from nerkit.modules.decoders.forest.reading import PredictedLevel, read_forests
from nerkit.modules.decoders.forest.trie import best_children, levels
from nerkit.modules.decoders.gold import annotated_in
from nerkit.modules.layers.spans import Rows, Spans, max_in_groups
from nerkit.modules.layers.transfer import to_device
from nerkit.modules.scratchpads.base import Scratchpad
from nerkit.modules.span_detectors.base import SpanDetector
from nerkit.modules.span_extractors.base import SpanExtractor
from nerkit.text.sentence import TokenEntity

# About one root in ten is continued, in the corpora that have discontinuous entities. The first biases of
# the continuation detector and of the stop score say so: the sigmoid of 2 is about 0.9.
_CONTINUED_SHARE = 0.1
_STOP_BIAS = 2.0
# With the ending `childless`, a child that is too weak to be reported still lowers its parent's score.
_CHILDLESS_FLOOR = 0.01


@Decoder.register("forest")
class ForestDecoder(Decoder):
    """Finds first fragments, then each one's next fragments, and so on. A path down a tree is an entity.

    An entity's score is the probability of its path: that of each fragment, and of ending there.

    Args:
        root: Finds first fragments.
        continuation: Finds each further fragment, with the root's label and after a gap.
        depth: The most fragments in an entity. With 1, only the root detector is built.
        ending: ``score`` learns whether an entity ends at a node. With ``childless``, the paper's way, the
            chance of ending is 1 minus the best child's score. An entity that is the first part of another
            is then out of reach, since its child learns a score of 1.
        extractor: Gives a fragment the vector that the LSTM step reads.
        scratchpad: Rewrites a path's memory of the sentence after each fragment.
        root_scratchpad: Also rewrite the memory before finding roots, as the paper does. With a depth of 1
            there is no memory, and this has no effect.
        distance: Tell each token how far it is from the path's last fragment. The paper does not.
        dim: The size of the LSTM's state, and of a token's vector in the memory.
        continuation_weight: The weight of the later steps' loss beside the roots'.
        max_paths: The most live paths at one depth in one sentence. A sentence that is longer than
            ``data.preprocessor.window`` is read in parts, and each of those has this limit.
        gate: In prediction, a root is an entity by itself, and is not followed, if its learned chance of
            having a child is under this. With 0, every root is followed, as in the paper.
    """

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        root: Lazy[SpanDetector] = Lazy("biaffine"),
        continuation: Lazy[SpanDetector] = Lazy("biaffine"),
        depth: Positive = 3,
        ending: Literal["score", "childless"] = "score",
        extractor: Lazy[SpanExtractor] = Lazy("pooled"),
        scratchpad: Lazy[Scratchpad] = Lazy("attention"),
        root_scratchpad: bool = False,
        distance: bool = True,
        dim: Positive = 192,
        continuation_weight: NonNegative = 1.0,
        max_paths: Positive = 256,
        gate: Fraction = 0.005,
    ) -> None:
        super().__init__()
        self.labels = vocabulary.labels
        self.depth = depth
        self.ending = ending
        self.root_scratchpad = root_scratchpad and depth > 1
        self.continuation_weight = continuation_weight
        self.cap = Cap("max_paths", max_paths)
        self.root = root.build(input_dim=dim if self.root_scratchpad else input_dim, vocabulary=vocabulary)
        if depth == 1:
            return
        # A label's density is its entities per word, from which a detector sets its first biases.
        continuation_density = [density * _CONTINUED_SHARE for density in vocabulary.density]
        continuation_vocabulary = replace(vocabulary, density=continuation_density)
        self.continuation = continuation.build(input_dim=dim, vocabulary=continuation_vocabulary)
        own_extractor = extractor.build(input_dim=input_dim)
        own_scratchpad = scratchpad.build(input_dim=dim)
        self.step = PathStep(input_dim, dim, len(self.labels), own_extractor, own_scratchpad, distance)
        if ending == "score":
            output = nn.Linear(dim, 1)
            nn.init.constant_(output.bias, _STOP_BIAS)
            self.stop = nn.Sequential(nn.Linear(2 * dim, dim), nn.GELU(), output)
        self.gate = RootGate(input_dim, len(self.labels))
        self.gate_threshold = gate

    @property
    def supports_soft_targets(self) -> bool:
        detectors = [self.root] if self.depth == 1 else [self.root, self.continuation]
        return all(detector.supports_soft_targets for detector in detectors)

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        """Each sentence's candidates that score ``floor`` or more, and with ``trace`` its trees."""
        # Unless the roots are found in it, the memory is made only once a root turns out to need it.
        paths = self.step.begin(states, mask, rewrite=True) if self.root_scratchpad else None
        root_rows = Rows(states, mask) if paths is None else paths.rows
        # A detector is asked for one span more than the cap allows, so the cap can warn if it drops any.
        roots = self.root(root_rows, floor, self.cap.most + 1, trace)
        fragments = self.cap.keep_best(roots.spans, sentence=roots.spans.row)

        followed, leaves = self._divide_roots(states, fragments)
        forests = [[_without_children(leaves)]]
        if len(followed):
            paths = paths or self.step.begin(states, mask, rewrite=False)
            forests.append(self._grow(followed, paths, self.step.extractor.prepare(states), floor))

        decoded = [Decoded() for _ in range(len(states))]
        record_proposals(roots, decoded)
        read_forests(forests, self.labels, floor, trace, decoded)
        return decoded

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        trie = levels(gold, self.labels, self.depth)
        fragments = Spans.of(trie[0].spans, states.device, trie[0].scores)
        rows = Rows(states, mask, annotated=annotated_in(gold))
        if self.depth == 1:
            return self.root.loss(rows, fragments)

        paths = self.step.begin(states, mask, self.root_scratchpad)
        prepared = self.step.extractor.prepare(states)
        if self.root_scratchpad:
            rows = replace(paths.rows, annotated=rows.annotated)
        loss = self.root.loss(rows, fragments)
        gate_logits = self.gate(states, fragments)  # (roots,)
        loss = loss + _path_loss(
            gate_logits, best_children(*trie[:2]), _annotated_for_children(rows, fragments)
        )

        for level, next_level in pairwise(trie):
            if not level.spans:
                break
            paths = self.step(paths, fragments, prepared)
            rows = replace(paths.rows, annotated=_annotated_for_children(rows, fragments))
            if self.ending == "score":
                stop_loss = _path_loss(self._stop_logits(paths, fragments), level.stops, rows.annotated)
                loss = loss + self.continuation_weight * stop_loss
            # A path with no children is a row with no gold, and so learns to find nothing.
            fragments = Spans.of(next_level.spans, states.device, next_level.scores)
            loss = loss + self.continuation_weight * self.continuation.loss(rows, fragments)
        return loss

    @override
    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        device = states.device
        roots = [(row, *own.fragments[0], self.labels.index(own.label)) for row, own in entities]
        fragments = Spans.of(roots, device)
        if self.depth == 1:
            return self.root.log_probabilities(Rows(states, mask), fragments)

        paths = self.step.begin(states, mask, self.root_scratchpad)
        prepared = self.step.extractor.prepare(states)
        root_rows = paths.rows if self.root_scratchpad else Rows(states, mask)
        totals = self.root.log_probabilities(root_rows, fragments)  # (entities,)
        # As in prediction, a root that the gate sets aside is sure to end there.
        may_go_on = self.gate(states, fragments).sigmoid() >= self.gate_threshold  # (paths,)
        # Each entity has a path of its own. These are the indices of the entities whose paths are live.
        live = list(range(len(entities)))
        for depth in range(1, self.depth):
            paths = self.step(paths, fragments, prepared)
            goes_on = [len(entities[index][1].fragments) > depth for index in live]
            may_stop = may_go_on & ~to_device(goes_on, device)  # (paths,)
            log_stops = self._log_stops(paths, fragments) * may_stop
            totals = totals.index_add(0, to_device(live, device), log_stops)

            continued = [(path, index) for path, index in enumerate(live) if goes_on[path]]
            if not continued:
                break
            children = [(path, *entities[i][1].fragments[depth], roots[i][3]) for path, i in continued]
            fragments = Spans.of(children, device)
            live = [index for _, index in continued]
            of_children = self.continuation.log_probabilities(paths.rows, fragments)  # (children,)
            totals = totals.index_add(0, to_device(live, device), of_children)
            may_go_on = torch.ones_like(of_children, dtype=torch.bool)
        return totals

    @override
    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        paths_with_children = {
            (entity.label, entity.fragments[:count])
            for entity in entities
            if len(entity.fragments) <= self.depth
            for count in range(1, len(entity.fragments))
        }
        reasons = {}
        for entity in entities:
            root_width, *later_widths = (end - start for start, end in entity.fragments)
            if len(entity.fragments) > self.depth:
                reasons[entity] = "in more fragments than the forest's depth"
            elif self.ending == "childless" and (entity.label, entity.fragments) in paths_with_children:
                reasons[entity] = "the first part of another"
            elif not self.root.reaches(root_width) or not all(
                self.continuation.reaches(width) for width in later_widths
            ):
                reasons[entity] = "of a width that is never proposed"
        return reasons

    def _divide_roots(self, states: Tensor, roots: Spans) -> tuple[Spans, Spans]:
        """The roots that may have children, and the others."""
        if self.depth == 1:
            return roots[:0], roots
        is_leaf = self.gate(states, roots).sigmoid() < self.gate_threshold  # (roots,)
        order = is_leaf.int().argsort(stable=True)
        followed_count = len(roots) - int(is_leaf.sum())  # Host sync.
        return roots[order[:followed_count]], roots[order[followed_count:]]

    def _grow(self, roots: Spans, paths: Paths, prepared: Tensor, floor: float) -> list[PredictedLevel]:
        """Steps 2 and 3, in prediction, until no path goes on.

        Args:
            roots: The first fragments to follow.
            paths: An empty path for each sentence.
            prepared: What the extractor made of the token states, from which it takes fragments' vectors.
            floor: The lowest score of a path that is worth keeping.
        """
        forest = []
        fragments = roots
        for _ in range(self.depth - 1):
            if not len(fragments):
                break
            paths = self.step(paths, fragments, prepared)
            children, stops = self._find_children(paths, fragments, floor)
            forest.append(PredictedLevel(fragments, stops))
            fragments = children
        # A path at the greatest depth cannot go on.
        return [*forest, _without_children(fragments)]

    def _find_children(self, paths: Paths, fragments: Spans, floor: float) -> tuple[Spans, Tensor]:
        """Step 3, in prediction.

        Args:
            paths: The paths to continue.
            fragments: The last fragment of each, with the score of the whole path.
            floor: The lowest score of a path that is worth keeping.

        Returns:
            The next fragments, with the scores of their whole paths, and (paths,) each path's stop score.
        """
        assert fragments.score is not None
        child_floor = floor if self.ending == "score" else min(floor, _CHILDLESS_FLOOR)
        children = self.continuation(paths.rows, child_floor, self.cap.most + 1).spans
        if self.ending == "score":
            stops = self._stop_logits(paths, fragments).sigmoid()
        else:
            best_child = max_in_groups(children.row, children.score, len(fragments))  # (paths,)
            stops = 1 - best_child

        path_scores = children.score * fragments.score[children.row]  # (children,)
        children = replace(children, score=path_scores)[path_scores >= floor]  # Host sync.
        return self.cap.keep_best(children, sentence=paths.sentence[children.row]), stops

    def _log_stops(self, paths: Paths, fragments: Spans) -> Tensor:
        """(paths,), the log probability that an entity ends with each path's last fragment."""
        if self.ending == "score":
            return functional.logsigmoid(self._stop_logits(paths, fragments))
        best = self.continuation(paths.rows, _CHILDLESS_FLOOR, 1).spans
        # Detached, since a rejected entity is no reason to believe that it has a child.
        stops = 1 - max_in_groups(best.row, best.score.detach(), len(fragments))
        return stops.clamp(min=torch.finfo(stops.dtype).tiny).log()

    def _stop_logits(self, paths: Paths, fragments: Spans) -> Tensor:
        """(paths,), the logit that an entity ends with each path's last fragment."""
        path_index = torch.arange(len(fragments), device=fragments.end.device)
        # The rewritten memory of the fragment's last token has seen what follows it.
        last_token = paths.rows.states[path_index, fragments.end - 1]  # (paths, dim)
        return self.stop(torch.cat([paths.state, last_token], 1))[:, 0].float()


def _without_children(fragments: Spans) -> PredictedLevel:
    """Nodes at which an entity is sure to end."""
    return PredictedLevel(fragments, stops=torch.ones_like(fragments.target))


def _path_loss(logits: Tensor, probabilities: Sequence[float], annotated: Tensor | None) -> Tensor:
    """The binary cross-entropy of one score for each gold path, summed.

    Args:
        logits: (paths,), for the paths at one depth.
        probabilities: The target for each.
        annotated: What `_annotated_for_children` gives for their last fragments.
    """
    targets = to_device(probabilities, logits.device, logits.dtype)
    losses = functional.binary_cross_entropy_with_logits(logits, targets, reduction="none")
    if annotated is not None:
        # A path that touches an unannotated token has a row that is all false. Such a path may be, or begin,
        # an entity that nobody marked, so it is no negative.
        is_annotated = annotated.flatten(1).any(1)  # (paths,)
        losses = losses * (is_annotated | (targets > 0))
    return losses.sum()


def _annotated_for_children(rows: Rows, fragments: Spans) -> Tensor | None:
    """Which tokens can hold a negative among the children of each fragment.

    Args:
        rows: The rows in which the fragments lie.
        fragments: Gold fragments, each of which ends a path.

    Returns:
        (paths, tokens, 1), for the path's own label, or None if everything was annotated. If a path itself
        touches an unannotated token, so does every entity that continues it, and its whole row is false.
    """
    if rows.annotated is None:
        return None
    assert fragments.label is not None
    column = fragments.label if rows.label is None else torch.zeros_like(fragments.label)  # (paths,)
    for_own_label = rows.annotated[fragments.row, :, column]  # (paths, tokens)
    fragment_is_annotated = rows.covers(fragments).gather(1, column[:, None])  # (paths, 1)
    return (for_own_label & fragment_is_annotated)[:, :, None]
