"""What each kind of network component promises of its output, checked on every call."""

import json
from typing import Any

import torch
from torch import Tensor

from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.layers.spans import Rows, Spans
from nerkit.text.sentence import TokenEntity


def require(condition: Any, message: str) -> None:
    if not condition:
        raise AssertionError(message)


def require_json(value: Any, message: str, allow_nan: bool = False) -> None:
    try:
        json.dumps(value, allow_nan=allow_nan)
    except (TypeError, ValueError) as error:
        raise AssertionError(f"{message} ({error})") from error


def fits_in(entity: TokenEntity, words: int) -> bool:
    """Whether its fragments are in order, with gaps between them, in a sentence of so many words."""
    edges = [-1, *(edge for fragment in entity.fragments for edge in fragment), words + 1]
    return edges == sorted(set(edges))


def check_call(component: Any, inputs: tuple[Any, ...], output: Any) -> None:
    """A forward hook."""
    match component.kind:
        case "token_embedder" | "contextualizer":
            _shape(output, *inputs[1].shape, component.output_dim)
        case "attribute_head":
            require(output.ndim == 2 and len(output) == len(inputs[2]), "shapes: give a row for each entity")
        case "scratchpad":
            _shape(output, *inputs[0].shape)
        case "span_extractor":
            _shape(output, len(inputs[1]), component.output_dim)
        case "feature_maps":
            dims = component.output_dims
            require(len(output) == len(dims), "shapes: output_dims needs one width for each layer")
            for layer, dim in zip(output, dims, strict=True):
                _shape(layer, *inputs[0].shape[:2], dim)
        case "regressor":
            _regression(component, len(inputs[0]), output)
        case "span_proposer":
            _inside(output, inputs[0])
        case "span_detector":
            _detections(output.spans, *inputs[:3])
        case "decoder":
            _decodings(output, lengths=inputs[1].sum(1).tolist())


def _shape(output: Tensor, *expected: int) -> None:
    require(output.shape == expected, f"shapes: forward returned {tuple(output.shape)}, not {expected}")


def _inside(spans: Spans, rows: Rows) -> None:
    fits = (spans.start >= 0) & (spans.start < spans.end) & (spans.end <= rows.lengths[spans.row])
    require(fits.all(), "shapes: a span is empty, or runs past the end of its row")


def _detections(spans: Spans, rows: Rows, floor: float, cap: int) -> None:
    _inside(spans, rows)
    if spans.label is None or spans.score is None:
        raise AssertionError("shapes: the detected spans need labels and scores")
    is_in_range = (spans.score >= floor) & (spans.score <= 1)
    require(is_in_range.all(), "shapes: a score is under the floor or over 1")
    require((spans.row.bincount() <= cap).all(), "shapes: a row has more spans than the cap")
    require(rows.starts[spans.row, spans.start].all(), "shapes: a span starts before its row's 'earliest'")
    if rows.label is not None:
        require((spans.label == rows.label[spans.row]).all(), "shapes: a span lacks its row's label")


def _decodings(output: list[Decoded], lengths: list[int]) -> None:
    require(len(output) == len(lengths), "shapes: forward must return one Decoded for each sentence")
    for decoded, length in zip(output, lengths, strict=True):
        for entity in decoded.entities:
            require(fits_in(entity, length), f"shapes: {entity} is out of order or past {length} words")
            require(0 <= entity.score <= 1, f"shapes: {entity} is not scored from 0 to 1")


def _regression(regressor: Any, count: int, offsets: Tensor) -> None:
    boxes = torch.tensor([[2.0, 4.0], [0.0, 8.0]], device=offsets.device)
    gold = torch.tensor([[1.0, 6.0], [5.0, 6.0]], device=offsets.device)
    encoded = regressor.encode(boxes, gold)
    _shape(offsets, count, encoded.shape[1])
    restored = regressor.decode(boxes, encoded)
    expected = gold if regressor.moves else boxes
    require(torch.allclose(restored, expected, atol=1e-3), "shapes: decode does not undo encode")
