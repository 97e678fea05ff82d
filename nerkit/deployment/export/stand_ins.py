"""Layers that compute what the model's own do, in a way that torch can trace and ONNX Runtime runs fast."""

from functools import partial

import torch
from torch import Tensor, nn

from nerkit.modules.layers.recurrent import BiLstm
from nerkit.modules.layers.spans import Spans
from nerkit.modules.regressors.heads import WidthHeads
from nerkit.modules.span_extractors.pooled import PooledExtractor
from nerkit.modules.token_embedders.transformer import TransformerEmbedder

# A table with fewer numbers than this saves nothing worth its error.
_LARGE_TABLE = 100_000
_INT8_MAX = 127


def put_stand_ins(model: nn.Module, int8: bool) -> None:
    """Change the model in place. It can then be traced, but no longer run."""
    for module in model.modules():
        replaced: dict[str, object] = {}
        if isinstance(module, BiLstm):
            weights = _lstm_weights(module)
            replaced = {"forward": partial(_lstm_states, weights), "summary": partial(_lstm_summary, weights)}
        elif isinstance(module, TransformerEmbedder):
            # Plain attention gives a graph without the guards that torch's fused one needs.
            module.encoder.set_attn_implementation("eager")
            most_pieces = module._featurizer.tokenizer.pieces_per_word
            pool = partial(_max_of_pieces, most_pieces) if module.pooling == "max" else _mean_of_pieces
            replaced = {"_pool": pool}
        elif isinstance(module, PooledExtractor):
            replaced = {"forward": partial(_pooled_spans, module)}
        elif isinstance(module, WidthHeads) and module.told is None:
            replaced = {"forward": partial(_offsets_by_width, module, module.head_widths.tolist())}
        elif int8 and type(module) is nn.Embedding and module.weight.numel() >= _LARGE_TABLE:
            _quantize_table(module)
            replaced = {"forward": partial(_look_up_in_int8, module)}
        vars(module).update(replaced)


def _lstm_weights(layer: BiLstm) -> list[Tensor]:
    """The input weights, recurrent weights and biases of both directions, laid out for ONNX's operator."""

    def reordered(gates: Tensor) -> Tensor:
        entering, forgetting, cell, leaving = gates.detach().chunk(4)
        return torch.cat([entering, leaving, forgetting, cell])

    def of_both(name: str) -> Tensor:
        return torch.stack([reordered(getattr(lstm, name)) for lstm in (layer.forwards, layer.backwards)])

    biases = torch.cat([of_both("bias_ih_l0"), of_both("bias_hh_l0")], 1)  # (2, 8 * hidden)
    return [of_both("weight_ih_l0"), of_both("weight_hh_l0"), biases]


def _run_lstm(weights: list[Tensor], states: Tensor, lengths: Tensor) -> list[Tensor]:
    """The states, (tokens, 2, rows, hidden), and each direction's last one, (2, rows, hidden)."""
    rows, tokens, _ = states.shape
    hidden = weights[1].shape[2]
    outputs = torch.onnx.ops.symbolic_multi_out(
        "LSTM",
        [states.transpose(0, 1), *weights, lengths.int()],
        {"hidden_size": hidden, "direction": "bidirectional"},
        dtypes=[torch.float32, torch.float32],
        shapes=[(tokens, 2, rows, hidden), (2, rows, hidden)],
    )
    return list(outputs)


def _lstm_states(weights: list[Tensor], states: Tensor, lengths: Tensor) -> Tensor:
    return _run_lstm(weights, states, lengths)[0].permute(2, 0, 1, 3).flatten(2)  # (rows, tokens, 2 * hidden)


def _lstm_summary(weights: list[Tensor], states: Tensor, lengths: Tensor) -> Tensor:
    return _run_lstm(weights, states, lengths)[1].transpose(0, 1).flatten(1)  # (rows, 2 * hidden)


def _word_ends(places: Tensor, offsets: Tensor) -> Tensor:
    """(sentences * words,), where each word ends in ``places``."""
    return torch.cat([offsets, torch.ones_like(places).sum(0, keepdim=True)])[1:]


def _mean_of_pieces(piece_states: Tensor, places: Tensor, offsets: Tensor) -> Tensor:
    """By differences of prefix sums, which in float64 lose nothing. ``embedding_bag`` would become a loop."""
    pooled_states = piece_states.flatten(0, 1).index_select(0, places)  # (pooled pieces, hidden size)
    sums_before = nn.functional.pad(pooled_states, (0, 0, 1, 0)).double().cumsum(0)
    ends = _word_ends(places, offsets)
    sums = sums_before.index_select(0, ends) - sums_before.index_select(0, offsets)
    return sums.float() / (ends - offsets).clamp(min=1)[:, None]


def _max_of_pieces(most_pieces: int, piece_states: Tensor, places: Tensor, offsets: Tensor) -> Tensor:
    ends = _word_ends(places, offsets)
    # Each word is padded with its own last piece.
    pieces = torch.minimum(offsets[:, None] + torch.arange(most_pieces), ends[:, None] - 1)
    by_word = nn.functional.embedding(
        places[pieces], piece_states.flatten(0, 1)
    )  # (words, pieces, hidden size)
    return by_word.amax(1) * (ends > offsets)[:, None]


def _pooled_spans(extractor: PooledExtractor, prepared: Tensor, spans: Spans) -> Tensor:
    tokens = prepared.shape[1]
    as_first, as_last, sum_up_to, sum_before = prepared.flatten(0, 1).unbind(1)  # (rows * tokens, dim) each
    first = spans.row * tokens + spans.start  # (spans,)
    last = spans.row * tokens + spans.end - 1
    ends = as_first.index_select(0, first) + as_last.index_select(0, last)
    inner_sums = sum_up_to.index_select(0, last) - sum_before.index_select(0, first)
    width_vectors = extractor.widths(spans.width.clamp(max=extractor.widths.num_embeddings) - 1)
    return ends + inner_sums / spans.width[:, None] + width_vectors


def _offsets_by_width(heads: WidthHeads, widths: list[int], features: Tensor, width: Tensor) -> Tensor:
    offsets = torch.zeros_like(features[:, :2])  # (boxes, 2)
    for own_width, head in zip(widths, heads.heads, strict=True):
        index = (width == own_width).nonzero()[:, 0]
        offsets = offsets.index_put([index], head(features.index_select(0, index)))
    return offsets


def _quantize_table(table: nn.Embedding) -> None:
    """Each row gets a scale of its own, so that one with large numbers costs the others nothing."""
    weights = table.weight.detach()
    scales = weights.abs().amax(1, keepdim=True).clamp(min=torch.finfo(weights.dtype).tiny) / _INT8_MAX
    table.register_buffer("rounded", (weights / scales).round().to(torch.int8))
    table.register_buffer("scales", scales)


def _look_up_in_int8(table: nn.Module, ids: Tensor) -> Tensor:
    rounded = nn.functional.embedding(ids, table.get_buffer("rounded"))
    return rounded.float() * nn.functional.embedding(ids, table.get_buffer("scales"))
