"""The detector of "Full-span named entity recognition with boundary regression" (2023).

It works in four steps:

1. Make feature maps. Map 1 is the token states, and map k has a vector for each k-gram (equation 2).
2. On each map, propose a few *boxes* at each position. A box is a span that is still to be moved.
3. Predict each box's *offsets*, which shift and stretch it, and round it to whole tokens.
4. Label the spans.

Steps 2 and 3 are in ``layer.py``, and step 4 is in ``classification.py``. In training, ``matching.py``
chooses the gold span that each box learns to move to.

Shapes:
    rows: The sequences that are read at once. Each is a sentence, or one forest path's memory of a sentence.
    tokens: The length of the longest row.
    labels: The labels that are scored. That is 1 where each row comes with the one label to score in it.
    boxes, spans: Flat lists over all rows. A `Spans` holds a row, a start and an exclusive end for each.
    places: The distinct gold spans. One place may have several labels.
    span_dim: The size of a span's vector.
    offsets: The numbers that the regressor predicts for a box. The paper has two: the shift of the start,
        as a share of the entity's width, and the log of the entity's width over the box's. Decoding
        finds the width first, and then scales the shift by it.

The detector's input is a `Rows`, from ``layers/spans.py``:
    states, mask: (rows, tokens, input_dim) and (rows, tokens), which is true on real tokens.
    label, earliest: (rows,) each, or None. A row that continues a forest's path has one label to score, and
        a first token at which a span may start. ``starts`` is the (rows, tokens) mask of the allowed starts.
    annotated: (rows, tokens, labels), or None. In partly annotated data it is false where nobody looked for
        that label. ``covers(spans)`` is the (spans, labels) mask of the spans that are wholly annotated.

A gold span's *target* is the probability to learn for it. That is 1, but for a *soft* target, which is a
teacher's score in distillation.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal, cast

import torch
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Fraction, Lazy, NonNegative, Positive, Rate
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.feature_maps.base import FeatureMaps
from nerkit.modules.layers.spans import Rows, Spans, best_in_groups, max_in_groups
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.losses.base import Loss
from nerkit.modules.losses.binary_cross_entropy import BinaryCrossEntropy
from nerkit.modules.regressors.base import Regressor
from nerkit.modules.span_detectors.base import Detections, SpanDetector
from nerkit.modules.span_detectors.boundary_regression.classification import SpanClassifier
from nerkit.modules.span_detectors.boundary_regression.layer import LayerOutput, ProposalLayer, edges_of
from nerkit.modules.span_detectors.boundary_regression.matching import assign
from nerkit.modules.span_extractors.base import SpanExtractor
from nerkit.modules.span_proposers.base import SpanProposer


@SpanDetector.register("boundary_regression")
class BoundaryRegression(SpanDetector, Traceable):
    """Proposes a few spans at each position, moves them towards entities, and labels them where they land.

    Args:
        feature_maps: The layers of k-grams on which spans are proposed.
        proposer: Chooses the spans to start from.
        extractor: Gives a span its vector.
        regressor: Moves a span.
        head: ``sigmoid`` lets a span have several labels. ``softmax`` is the paper's.
        positives: Which spans are scored, in training and in prediction. ``exact`` scores a box where it
            lands, and its positives are the gold spans themselves, whether or not a box reaches them.
            ``iou`` scores a box before it moves, and teaches it the label of the entity that it learns to
            move to, as object detectors do. Near misses then score high too, so set ``model.selector`` to
            ``nms`` or ``soft_nms`` to remove them.
        min_iou: The paper's gamma: a box learns to move to the entity that it overlaps most, if their
            intersection over union is this high. An entity that gets no box so takes its best ones anyway.
        keep_proposals: With ``exact``, also label the proposals where they were. A box that already fits an
            entity is then free to move to one that nothing proposes. The paper labels only moved boxes.
        hard_negatives: Learn only from this many of a batch's worst negatives for each positive in it. By
            default, it learns from all.
        confidence_weight: The paper's alpha: the weight of the labelling loss beside the location loss.
        smooth_l1_beta: Errors in the offsets under this are squared. The paper's is 1.
        hidden: The size of the classifier's hidden layer.
        dropout: The dropout rate on that layer.
        loss: Compares the sigmoid head's logits with their targets. By default, it is
            ``binary_cross_entropy``. The softmax head has its own cross-entropy, and takes no other.
    """

    def __init__(
        self,
        input_dim: int,
        vocabulary: Vocabulary,
        feature_maps: Lazy[FeatureMaps] = Lazy("parallel"),
        proposer: Lazy[SpanProposer] = Lazy("series"),
        extractor: Lazy[SpanExtractor] = Lazy("pooled"),
        regressor: Lazy[Regressor] = Lazy("start_length"),
        head: Literal["sigmoid", "softmax"] = "sigmoid",
        positives: Literal["exact", "iou"] = "exact",
        min_iou: Fraction = 0.6,
        keep_proposals: bool = True,
        hard_negatives: Positive | None = None,
        confidence_weight: NonNegative = 1.0,
        smooth_l1_beta: NonNegative = 0.1,
        hidden: Positive = 128,
        dropout: Rate = 0.1,
        loss: Loss | None = None,
    ) -> None:
        super().__init__()
        self.feature_maps = feature_maps.build(input_dim=input_dim)
        layers = []
        for extra_tokens, map_dim in enumerate(self.feature_maps.output_dims):
            own_proposer = proposer.build(input_dim=map_dim, vocabulary=vocabulary)
            own_extractor = extractor.build(input_dim=map_dim)
            layers.append(ProposalLayer(extra_tokens, own_proposer, own_extractor, regressor))
        self.layers = cast(list[ProposalLayer], nn.ModuleList(layers))

        # A span's vectors from all layers are added up, so they need one size.
        span_dim, *higher_dims = (layer.extractor.output_dim for layer in layers)
        self.adapters = nn.ModuleList(
            nn.Identity() if dim == span_dim else nn.Linear(dim, span_dim) for dim in higher_dims
        )

        # Each label's bias starts at its expected share of the scored spans. For each word, a layer scores
        # a proposal of each width, and about two more spans where boxes have moved.
        spans_per_word = sum(len(layer.widths or ()) + 2 for layer in layers)
        priors = vocabulary.prior_logits(spans_per_word)
        if head == "sigmoid" and loss is None:
            loss = BinaryCrossEntropy()
        self.classifier = SpanClassifier(span_dim, hidden, priors, dropout, loss, hard_negatives)

        self.label_count = len(vocabulary.labels)
        self.min_iou = min_iou
        self.scores_after_moving = positives == "exact"
        self.keep_proposals = keep_proposals and self.scores_after_moving
        self.confidence_weight = confidence_weight
        self.smooth_l1_beta = smooth_l1_beta

    @classmethod
    def check_config(cls, config: dict[str, Any]) -> Iterable[str]:
        if config.get("head") == "softmax" and config.get("loss") is not None:
            yield (
                "'loss' is for the sigmoid head, and the softmax head has a cross-entropy of its own. "
                "Remove 'loss', or set 'head' to 'sigmoid'."
            )

    @property
    def supports_soft_targets(self) -> bool:
        return all(layer.proposer.supports_soft_targets for layer in self.layers)

    @override
    def forward(self, rows: Rows, floor: float, cap: int, trace: bool = False) -> Detections:
        """The ``cap`` best labelled spans of each row that score ``floor`` or more.

        With ``trace``, the boxes are returned too, as proposed and as moved.
        """
        detections = self.detect_all(rows, floor)
        found = detections.spans
        if not self.scores_after_moving:
            # Several boxes may land in one place with one label. The best of them is kept.
            assert found.label is not None and found.score is not None
            place_and_label = found.keys(rows.mask.shape[1]) * self.label_count + found.label
            found = found[best_in_groups(place_and_label, found.score, 1)]
        found = found.best(cap)
        return Detections(found, detections.proposed, detections.moved) if trace else Detections(found)

    @override
    def detect_all(self, rows: Rows, floor: float | Tensor) -> Detections:
        tokens = rows.mask.shape[1]
        outputs, proposed, moved = self._propose_and_move(rows)
        # `scored` are the spans that the classifier reads, and `reported` is where each is said to be.
        if self.scores_after_moving:
            scored = Spans.cat([moved, proposed] if self.keep_proposals else [moved]).distinct(tokens)
            reported = scored
        else:
            scored = proposed
            reported = moved
        scores = self.classifier(rows, scored, self._span_vectors(outputs, scored))  # (spans, labels)

        span_index, column = (scores >= floor).nonzero(as_tuple=True)  # Host sync. Each is (found,).
        found = reported[span_index]
        label = column if rows.label is None else rows.label[found.row]
        return Detections(replace(found, label=label, score=scores[span_index, column]), proposed, moved)

    @override
    def loss(self, rows: Rows, gold: Spans) -> Tensor:
        row_count, tokens = rows.mask.shape
        outputs, proposed, moved = self._propose_and_move(rows)
        places, place_targets = self._gold_places(rows, gold)  # The targets are (places, labels).

        # A gold span that is proposed, and labelled where it was proposed, needs no box to move to it.
        box_index, place_index = assign(
            proposed, places, row_count, self.min_iou, skip_proposed=self.keep_proposals
        )  # (matched,) each
        offsets = torch.cat([output.offsets for output in outputs])  # (boxes, offsets)
        location_losses = self._location_losses(
            offsets.index_select(0, box_index), proposed[box_index], places[place_index]
        )  # (matched,)
        # A box is pulled towards a soft target only as hard as that is likely to be an entity.
        location_loss = (location_losses * place_targets.amax(1)[place_index]).sum()

        if self.scores_after_moving:
            # The positives are the gold spans themselves. Every other proposed or moved box is a negative.
            scored, index_in_scored = Spans.cat([places, proposed, moved]).merge_duplicates(tokens)
            positive_index = index_in_scored[: len(places)]
            positive_targets = place_targets
        else:
            # The positives are the matched boxes, with the labels of the gold spans that they move to.
            scored = proposed
            positive_index = box_index
            positive_targets = place_targets[place_index]
        targets = place_targets.new_zeros(len(scored), place_targets.shape[1])  # (spans, labels)
        targets.index_copy_(0, positive_index, positive_targets)
        confidence_loss = self.classifier.loss(rows, scored, self._span_vectors(outputs, scored), targets)

        loss = location_loss + self.confidence_weight * confidence_loss  # Equation 7.
        for layer, output in zip(self.layers, outputs, strict=True):
            _, gold_on_map = layer.onto_map(gold)
            # This is 0 unless the proposer learns which spans to propose.
            loss = loss + layer.proposer.loss(output.feature_map, gold_on_map)
        return loss

    @override
    def log_probabilities(self, rows: Rows, spans: Spans) -> Tensor:
        assert spans.label is not None
        outputs, proposed, moved = self._propose_and_move(rows)
        scored = spans if self.scores_after_moving else proposed
        by_label = self.classifier.log_probabilities(rows, scored, self._span_vectors(outputs, scored))
        column = spans.label if rows.label is None else torch.zeros_like(spans.label)  # (spans,)
        if self.scores_after_moving:
            return by_label.gather(1, column[:, None])[:, 0]
        # A span has the score of the best box that lands on it, or 0 if none does.
        tokens = rows.mask.shape[1]
        lands_on = moved.keys(tokens)[:, None] == spans.keys(tokens)  # (boxes, spans)
        by_box = by_label[:, column].masked_fill(~lands_on, -torch.inf)  # (boxes, spans)
        return functional.pad(by_box, (0, 0, 0, 1), value=-torch.inf).max(0).values

    @override
    def reaches(self, width: int) -> bool:
        return any(
            layer.regressor.moves or not layer.widths or width in layer.widths for layer in self.layers
        )

    def _propose_and_move(self, rows: Rows) -> tuple[list[LayerOutput], Spans, Spans]:
        """Steps 1 to 3: each layer's output, then the boxes of all layers as proposed, and as moved."""
        maps = self.feature_maps(rows.states)  # Each is (rows, tokens, that map's size).
        outputs = [layer(rows, map_states) for layer, map_states in zip(self.layers, maps, strict=True)]
        proposed = Spans.cat([output.proposed for output in outputs])
        moved = Spans.cat([output.moved for output in outputs])
        return outputs, proposed, moved

    def _span_vectors(self, outputs: Sequence[LayerOutput], spans: Spans) -> Tensor:
        """(spans, span_dim): the sum of a span's vectors on map 1 and on each map whose k-grams fit in it."""
        vectors = self.layers[0].extractor(outputs[0].prepared, spans).float()
        for layer, output, adapter in zip(self.layers[1:], outputs[1:], self.adapters, strict=True):
            index, on_map = layer.onto_map(spans)
            higher_vectors = adapter(layer.extractor(output.prepared, on_map))  # (len(index), span_dim)
            vectors = vectors.index_add(0, index, higher_vectors.float())
        return functional.gelu(vectors)

    def _gold_places(self, rows: Rows, gold: Spans) -> tuple[Spans, Tensor]:
        """The distinct gold spans, and (places, labels) the probability to learn for each label there."""
        assert gold.label is not None
        places, place_of_gold = gold.merge_duplicates(tokens=rows.mask.shape[1])
        if rows.label is None:
            labels = self.label_count
            cell = place_of_gold * labels + gold.label
        else:
            labels = 1
            cell = place_of_gold
        return places, max_in_groups(cell, gold.target, len(places) * labels).view(len(places), labels)

    def _location_losses(self, offsets: Tensor, boxes: Spans, gold: Spans) -> Tensor:
        """(boxes,), equation 5: how far each box's offsets are from those that take it to its gold."""
        # The layers' regressors have their own weights, but all define offsets in the same way.
        gold_offsets = self.layers[0].regressor.encode(edges_of(boxes), edges_of(gold))  # (boxes, offsets)
        losses = functional.smooth_l1_loss(offsets, gold_offsets, reduction="none", beta=self.smooth_l1_beta)
        return losses.sum(1)
