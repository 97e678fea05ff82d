"""The decoder of "S2F-NER: Exploring Sequence-to-Forest Generation for Complex Entity Recognition".

An entity is a label and one or more *fragments*, which are spans with gaps between them. The decoder grows
trees of fragments, a depth at a time, for all sentences of a batch at once:

1. The *root* detector finds the first fragments. In prediction, a *gate* sets aside those that are sure to
   have no children (``gate.py``).
2. Each fragment extends a *path*. An LSTM reads it, and the path's own *memory* of the sentence, which is a
   vector for each token, is rewritten (``paths.py``).
3. The *continuation* detector finds the next fragments in each path's memory, and a *stop* score says whether
   an entity ends where the path now does. Then step 2 follows again.

In prediction, ``reading.py`` chooses the paths to follow, and turns the trees into entities. In training, the
paths follow the gold fragments (teacher forcing), and ``trie.py`` gives the targets at each depth.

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
from functools import cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Fraction, Lazy, NonNegative, Positive
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.detections import missed_widths, record_proposals, to_host
from nerkit.modules.decoders.forest.exported import STEP_GRAPH
from nerkit.modules.decoders.forest.gate import RootGate
from nerkit.modules.decoders.forest.graphs import StepGraph, root_outputs
from nerkit.modules.decoders.forest.path_loss import annotated_for_children, path_loss
from nerkit.modules.decoders.forest.paths import Paths, PathStep
from nerkit.modules.decoders.forest.reading import CHILDLESS_FLOOR, ForestReader, Step
from nerkit.modules.decoders.forest.trie import best_children, levels
from nerkit.modules.decoders.gold import annotated_in
from nerkit.modules.decoders.listed_spans import ListedCap
from nerkit.modules.layers.spans import Rows, Spans, max_in_groups
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.layers.transfer import to_device
from nerkit.modules.scratchpads.base import Scratchpad
from nerkit.modules.span_detectors.base import SpanDetector
from nerkit.modules.span_extractors.base import SpanExtractor
from nerkit.text.sentence import TokenEntity

# About one root in ten is continued, in the corpora that have discontinuous entities. The first biases of
# the continuation detector and of the stop score say so: the sigmoid of 2 is about 0.9.
_CONTINUED_SHARE = 0.1
_STOP_BIAS = 2.0


@Decoder.register("forest")
class ForestDecoder(Decoder, Traceable):
    """Finds first fragments, then each one's next fragments, and so on. A path down a tree is an entity.

    An entity's score is the probability of its path: that of each fragment, and of ending there.

    Args:
        root: Finds first fragments.
        continuation: Finds each further fragment, with the root's label and after a gap. With null, the
            root detector finds those too, as in the paper.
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
        continuation: Lazy[SpanDetector] | None = Lazy("biaffine"),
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
        self.reader = ForestReader(self.labels, depth, ending, ListedCap("max_paths", max_paths))
        # Later fragments are found in the memory, so a detector that finds both must read it for roots too.
        self.roots_in_memory = depth > 1 and (root_scratchpad or continuation is None)
        self.root = root.build(input_dim=dim if self.roots_in_memory else input_dim, vocabulary=vocabulary)
        self.continuation: SpanDetector | None = None
        if depth == 1:
            return
        if continuation is not None:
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
    def later_detector(self) -> SpanDetector:
        """The detector of every fragment but the first."""
        return self.root if self.continuation is None else self.continuation

    @property
    def supports_soft_targets(self) -> bool:
        return self.root.supports_soft_targets and self.later_detector.supports_soft_targets

    @override
    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        """Each sentence's candidates that score ``floor`` or more, and with ``trace`` its trees."""
        # Unless the roots are found in it, the memory is made only once a root turns out to need it.
        paths = self.step.begin(states, mask, self.root_scratchpad) if self.roots_in_memory else None
        root_rows = Rows(states, mask) if paths is None else paths.rows
        # A detector is asked for one span more than the cap allows, so the cap can warn if it drops any.
        detections = self.root(root_rows, floor, self.reader.cap.most + 1, trace)
        decoded = [Decoded() for _ in range(len(states))]
        record_proposals(detections, decoded)
        roots, passes_gate = to_host(detections.spans, self.passes_gate(states, detections.spans))

        prepare = cache(lambda: self.step.extractor.prepare(states))

        def take_step(parents: Paths | None, places: np.ndarray, child_floor: float) -> Step:
            parents = parents or paths or self.step.begin(states, mask, rewrite=False)
            fragments = Spans(*to_device(places, states.device).unbind(1))
            return self._take_step(parents, fragments, prepare(), child_floor)

        self.reader.add_entities(roots, passes_gate, take_step, floor, trace, decoded)
        return decoded

    @override
    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        return root_outputs(self, states, mask, floor)

    @override
    def further_graphs(self) -> dict[str, tuple[nn.Module, list[dict[str, Tensor]]]]:
        graph = StepGraph(self)
        return {STEP_GRAPH: (graph, graph.examples())} if self.depth > 1 else {}

    @override
    def exported_config(self, longest: int) -> dict[str, Any]:
        return {
            "type": "forest",
            "depth": self.depth,
            "ending": self.ending,
            "max_paths": self.reader.cap.most,
            "missed_root_widths": missed_widths(self.root, longest),
            "missed_later_widths": missed_widths(self.later_detector, longest) if self.depth > 1 else [],
        }

    @override
    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        trie = levels(gold, self.labels, self.depth)
        fragments = Spans.of(trie[0].spans, states.device, trie[0].scores)
        rows = Rows(states, mask, annotated=annotated_in(gold))
        if self.depth == 1:
            return self.root.loss(rows, fragments)

        paths = self.step.begin(states, mask, self.root_scratchpad)
        prepared = self.step.extractor.prepare(states)
        if self.roots_in_memory:
            rows = replace(paths.rows, annotated=rows.annotated)
        loss = self.root.loss(rows, fragments)
        gate_logits = self.gate(states, fragments)  # (roots,)
        loss = loss + path_loss(
            gate_logits, best_children(*trie[:2]), annotated_for_children(rows, fragments)
        )

        for level, next_level in pairwise(trie):
            if not level.spans:
                break
            paths = self.step(paths, fragments, prepared)
            rows = replace(paths.rows, annotated=annotated_for_children(rows, fragments))
            if self.ending == "score":
                stop_loss = path_loss(self.stop_logits(paths, fragments), level.stops, rows.annotated)
                loss = loss + self.continuation_weight * stop_loss
            # A path with no children is a row with no gold, and so learns to find nothing.
            fragments = Spans.of(next_level.spans, states.device, next_level.scores)
            loss = loss + self.continuation_weight * self.later_detector.loss(rows, fragments)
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
        root_rows = paths.rows if self.roots_in_memory else Rows(states, mask)
        totals = self.root.log_probabilities(root_rows, fragments)  # (entities,)
        # As in prediction, a root that the gate sets aside is sure to end there.
        may_go_on = self.passes_gate(states, fragments)  # (paths,)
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
            of_children = self.later_detector.log_probabilities(paths.rows, fragments)  # (children,)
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
                self.later_detector.reaches(width) for width in later_widths
            ):
                reasons[entity] = "of a width that is never proposed"
        return reasons

    def passes_gate(self, states: Tensor, roots: Spans) -> Tensor:
        """(roots,), true on the roots that may have children."""
        if self.depth == 1:
            return torch.zeros_like(roots.row, dtype=torch.bool)
        return self.gate(states, roots).sigmoid() >= self.gate_threshold

    def stop_logits(self, paths: Paths, fragments: Spans) -> Tensor:
        """(paths,), the logit that an entity ends with each path's last fragment."""
        path_index = torch.arange(fragments.end.shape[0], device=fragments.end.device)
        # The rewritten memory of the fragment's last token has seen what follows it.
        last_token = paths.rows.states[path_index, fragments.end - 1]  # (paths, dim)
        return self.stop(torch.cat([paths.state, last_token], 1))[:, 0].float()

    def _take_step(self, parents: Paths, fragments: Spans, prepared: Tensor, floor: float) -> Step:
        """Steps 2 and 3, in prediction."""
        paths = self.step(parents, fragments, prepared)
        children = self.later_detector(paths.rows, floor, self.reader.cap.most + 1).spans
        if self.ending == "score":
            return Step(paths, *to_host(children, self.stop_logits(paths, fragments).sigmoid()))
        return Step(paths, to_host(children)[0], stops=None)

    def _log_stops(self, paths: Paths, fragments: Spans) -> Tensor:
        """(paths,), the log probability that an entity ends with each path's last fragment."""
        if self.ending == "score":
            return functional.logsigmoid(self.stop_logits(paths, fragments))
        best = self.later_detector(paths.rows, CHILDLESS_FLOOR, 1).spans
        # Detached, since a rejected entity is no reason to believe that it has a child.
        stops = 1 - max_in_groups(best.row, best.score.detach(), len(fragments))
        return stops.clamp(min=torch.finfo(stops.dtype).tiny).log()
