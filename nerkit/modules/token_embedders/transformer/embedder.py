"""Word vectors from a pretrained transformer.

Shapes: the encoder reads *rows* of word *pieces*. A sentence is one row, or several if it is too long for
the encoder. The embedder gives a vector for each of the *words* of each of the *sentences*.
"""

import copy
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import torch
from annotated_types import Ge
from overrides import override
from torch import Tensor, nn
from torch.nn import functional

from nerkit.config import Count, Positive, Rate
from nerkit.errors import ConfigError, NerkitError
from nerkit.features.featurizers.pieces import PieceFeaturizer
from nerkit.features.pieces import PieceTokenizer
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.token_embedders.base import TokenEmbedder
from nerkit.modules.token_embedders.transformer.compiling import CompiledRun, run_encoder
from nerkit.modules.token_embedders.transformer.exported import ExportedEncoder, LastLayers, RowEncoder
from nerkit.modules.token_embedders.transformer.freezing import freeze_lower_layers
from nerkit.modules.token_embedders.transformer.pretrained import (
    open_encoder,
    open_saved_encoder,
    piece_limit,
)
from nerkit.modules.token_embedders.transformer.unpadded import run_by_length

# The longest row that an export is checked on. Exported attention takes memory by the square of a row's
# length, which for ModernBERT's 8,192 pieces would be tens of gigabytes.
_LONGEST_CHECKED_ROW = 1024
# DeBERTa v1 masks half-precision attention scores with float32's lowest number, which autocast cannot hold.
_FAILS_UNDER_AUTOCAST = ("deberta",)


@TokenEmbedder.register("transformer")
class TransformerEmbedder(TokenEmbedder, Traceable):
    """A Hugging Face encoder. Input that is too long for it is read in overlapping windows.

    Args:
        name: A model on the Hugging Face Hub, or a folder.
        pooling: How a word's vector is made from the states of its pieces.
        mix_layers: Take a learned mix of this many of the last layers.
        freeze: With true, the whole encoder is left as it was pretrained. With a number, so are that many
            of its first layers, and its word, position and relative embeddings.
        window: The most pieces to read at once. By default, as many as the encoder takes.
        pieces_per_word: A word is truncated to this many pieces.
        dropout: Replaces all of the encoder's dropout rates. On a CPU, 0 trains faster.
        gradient_checkpointing: Save memory in training by computing activations twice.
        tokenizer_options: Passed to the tokenizer, such as ``{do_lower_case: false}``.
        revision: The branch, tag or commit to take from the Hub. By default, the latest of ``main``.
        layers: Keep only this many of the encoder's first layers. With 0, only its piece embeddings remain.
    """

    _featurizer: PieceFeaturizer

    def __init__(
        self,
        name: str,
        pooling: Literal["mean", "max", "first", "last"] = "mean",
        mix_layers: Positive = 1,
        freeze: bool | Count = False,
        window: Annotated[int, Ge(8)] | None = None,
        pieces_per_word: Positive = 16,
        dropout: Rate | None = None,
        gradient_checkpointing: bool = False,
        tokenizer_options: dict[str, Any] | None = None,
        saved: Path | None = None,
        revision: str | None = None,
        layers: Count | None = None,
    ) -> None:
        super().__init__()
        if saved:
            pretrained = open_saved_encoder(saved, dropout)
        else:
            pretrained = open_encoder(name, revision, tokenizer_options or {}, dropout, layers)
        self.tokenizer = pretrained.tokenizer
        self.encoder = pretrained.encoder
        self._own_dropout = pretrained.own_dropout
        self.output_dim = self.encoder.config.hidden_size
        self.pooling = pooling

        limit = piece_limit(self.tokenizer, self.encoder)
        row_length = min(limit, window or limit)
        piece_tokenizer = PieceTokenizer.of(self.tokenizer, pieces_per_word)
        self._featurizer = PieceFeaturizer(piece_tokenizer, row_length, pooling)

        depth = self.encoder.config.num_hidden_layers
        if mix_layers > max(1, depth):
            raise ConfigError(f"mix_layers is {mix_layers}, but '{name}' has {depth} layers.")
        # The logits of each layer's share in the mix.
        self.mix = nn.Parameter(torch.zeros(mix_layers)) if mix_layers > 1 else None
        self._mixed_layers = mix_layers
        self._run: Callable[..., list[Tensor]] = run_encoder
        self._in_half_precision = False

        if isinstance(self.encoder, ExportedEncoder):
            return  # The rest is for training.
        if freeze is True:
            self.encoder.requires_grad_(False)
        elif freeze is not False:
            freeze_lower_layers(self.encoder, freeze)
        if gradient_checkpointing:
            _enable_gradient_checkpointing(self.encoder, name)

    @override
    def forward(self, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        piece_states = inputs.get("piece_states")  # (rows, pieces, hidden size)
        # They are given only in an export whose encoder is a graph of its own.
        if piece_states is None:
            piece_states = self._encode(inputs["ids"], inputs["attention"])
        word_vectors = self._pool(piece_states, inputs["places"], inputs["offsets"])
        return word_vectors.view(*mask.shape, self.output_dim)  # (sentences, words, hidden size)

    def _encode(self, ids: Tensor, attention: Tensor) -> Tensor:
        """Run the encoder on (rows, pieces), and give its last layer or the mix of its last layers."""
        run = partial(self._run, self.encoder, layer_count=self._mixed_layers)
        # Padding changes the order of sums, which in half precision moves a score by as much as 0.03. On a
        # GPU the number of rows changes that order too, so leaving the padding out would not help there.
        avoids_padding = self._in_half_precision and ids.is_cpu
        needs_float32 = self.encoder.config.model_type in _FAILS_UNDER_AUTOCAST
        with torch.autocast(ids.device.type, enabled=False) if needs_float32 else nullcontext():
            # Each is (rows, pieces, hidden size).
            layers = run_by_length(run, ids, attention) if avoids_padding else run(ids, attention)
        return self._mix(layers)

    def _mix(self, layers: list[Tensor]) -> Tensor:
        if self.mix is None:
            return layers[0]
        shares = self.mix.softmax(0)  # (layers,)
        first, *others = (share * states for share, states in zip(shares, layers, strict=True))
        return sum(others, first)

    def _pool(self, piece_states: Tensor, places: Tensor, offsets: Tensor) -> Tensor:
        """Make each word's vector from the states of its pieces.

        Args:
            piece_states: (rows, pieces, hidden size)
            places: (pooled pieces,), where the pieces of each word lie in the flattened rows.
            offsets: (sentences * words,), where each word begins in ``places``.

        Returns:
            (sentences * words, hidden size), in float32. A padding word gets zeros.
        """
        flat_states = piece_states.flatten(0, 1).float()  # (rows * pieces, hidden size)
        # With first or last pooling, a word has only that piece in places, which is then its own mean.
        mode = "max" if self.pooling == "max" else "mean"
        try:
            return functional.embedding_bag(places, flat_states, offsets, mode=mode)
        except NotImplementedError as error:
            raise NerkitError(
                f"torch {torch.__version__} cannot pool word pieces on the device '{places.device.type}'. "
                "Apple's mps needs torch 2.10 or later. Upgrade torch, or use the device cpu."
            ) from error

    def _pool_in_graph(self, piece_states: Tensor, places: Tensor, offsets: Tensor) -> Tensor:
        """What `_pool` gives. In a graph, ``embedding_bag`` would become a loop."""
        flat_states = piece_states.flatten(0, 1)  # (rows * pieces, hidden size)
        # (sentences * words,), where each word ends in places.
        ends = torch.cat([offsets, torch.ones_like(places).sum(0, keepdim=True)])[1:]
        steps = torch.arange(self._featurizer.tokenizer.pieces_per_word)
        if self.pooling == "max":
            # Each word is padded with its own last piece.
            pieces = torch.minimum(offsets[:, None] + steps, ends[:, None] - 1)  # (sentences * words, steps)
            return functional.embedding(places[pieces], flat_states).amax(1) * (ends > offsets)[:, None]
        # Most words are their one piece. A padding word has none.
        counts = ends - offsets  # (sentences * words,)
        first_places = functional.pad(places, (0, 1))[offsets]
        vectors = flat_states.index_select(0, first_places) * (counts > 0)[:, None]
        # The others take a weighted sum of a fixed length, whose rounding owes nothing to other words.
        split = (counts > 1).nonzero()[:, 0]  # (split words,)
        piece_counts = counts[split, None]
        pieces = offsets[split, None] + torch.minimum(steps, piece_counts - 1)  # (split words, steps)
        shares = (steps < piece_counts) / piece_counts
        means = shares[:, None] @ functional.embedding(places[pieces], flat_states)
        return vectors.index_put([split], means[:, 0])

    @override
    def traceable_form(self) -> dict[str, Callable[..., Tensor]]:
        # Plain attention gives a graph without the guards that torch's fused one needs.
        self.encoder.set_attn_implementation("eager")
        return {"_pool": self._pool_in_graph}

    def row_encoder(self) -> tuple[nn.Module, list[dict[str, Tensor]]]:
        """What gives the ``piece_states`` in a standalone export in int8, and examples of its argument."""
        rows = (self._featurizer.sample_rows([length])["ids"] for length in (11, 3))
        examples = [{"ids": torch.from_numpy(ids)} for ids in rows]
        return RowEncoder(self.encoder, self._mixed_layers, self._mix), examples

    @override
    def pretrained_parameters(self) -> list[nn.Parameter]:
        return list(self.encoder.parameters())

    @override
    def set_precision(self, dtype: torch.dtype) -> bool:
        # transformers lists the modules that overflow in half precision, such as the last of T5's MLPs.
        kept_modules = [
            *(self.encoder._keep_in_fp32_modules or ()),
            *(self.encoder._keep_in_fp32_modules_strict or ()),
        ]
        # Buffers are not cast either: rotary frequencies need every bit.
        for name, parameter in self.encoder.named_parameters():
            if not any(f".{module}." in f".{name}." for module in kept_modules):
                parameter.data = parameter.data.to(dtype)
        self._in_half_precision = dtype != torch.float32
        return True

    @override
    def compile_encoder(self) -> bool:
        self._run = CompiledRun(self._featurizer.tokenizer.special.padding, self._featurizer.row_length)
        return True

    @override
    def exportable_encoder(self) -> tuple[nn.Module, list[dict[str, Tensor]]] | None:
        # Plain attention gives a graph without the guards that torch's fused one needs.
        self.encoder.set_attn_implementation("eager")
        row_lengths = [(11, 7, 9), (3,), (5, 5), (4, 17, 3, 8, 13), (_LONGEST_CHECKED_ROW, 6)]
        batches = map(self._featurizer.sample_rows, row_lengths)
        examples = [{name: torch.from_numpy(array) for name, array in batch.items()} for batch in batches]
        return LastLayers(self.encoder, self._mixed_layers), examples

    @override
    def use_exported_encoder(self, graph: nn.Module) -> None:
        # The graph cannot be asked how many pieces it takes, so the tokenizer is saved with that number.
        self.tokenizer.model_max_length = piece_limit(self.tokenizer, self.encoder)
        self.encoder = ExportedEncoder(graph, self.encoder.config)

    @override
    def save(self, folder: Path) -> None:
        # With its own rates, so that a run that starts from this model can go back to them.
        config = copy.deepcopy(self.encoder.config)
        config.update(self._own_dropout)
        config.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)


def _enable_gradient_checkpointing(encoder: Any, name: str) -> None:
    if not encoder.supports_gradient_checkpointing:
        raise ConfigError(
            f"gradient_checkpointing is set, but transformers does not support it for '{name}', which is of "
            f"the type {encoder.config.model_type}. Leave it out. To save memory in another way, halve "
            "trainer.batch_pieces and double trainer.accumulate."
        )
    # Later releases of transformers 5 have renamed it.
    enable = (
        getattr(encoder, "activation_checkpointing_enable", None) or encoder.gradient_checkpointing_enable
    )
    enable({"use_reentrant": False})
    # Only the reentrant kind needs gradients for the embeddings, and they would run through frozen layers.
    encoder.disable_input_require_grads()
