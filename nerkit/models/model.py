"""The one network: embedders, a contextualizer, a decoder, and maybe a head for attributes."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from nerkit.data.entity_meta import Attributes
from nerkit.errors import NerkitError
from nerkit.features.attributes import AttributeCoder, AttributeTargets
from nerkit.features.batch import Batch, Batcher
from nerkit.features.vocabulary import Vocabulary
from nerkit.modules.attribute_heads.base import AttributeHead
from nerkit.modules.attribute_heads.loss import attribute_loss
from nerkit.modules.contextualizers.base import Contextualizer
from nerkit.modules.decoders.base import Decoder
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.gold import Gold
from nerkit.modules.decoders.rejections import rejection_loss
from nerkit.modules.layers.transfer import to_device
from nerkit.modules.token_embedders.base import TokenEmbedder, featurizer_of
from nerkit.text.sentence import TokenEntity

logger = logging.getLogger(__name__)

_PRECISION_NAMES = {torch.float16: "fp16", torch.bfloat16: "bf16"}


class Model(nn.Module):
    """Finds scored candidates in sentences. `ModelSettings.build_network` makes one from a config."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        embedders: Sequence[TokenEmbedder],
        contextualizer: Contextualizer,
        decoder: Decoder,
        dropout: float,
        attribute_head: AttributeHead | None = None,
    ) -> None:
        super().__init__()
        self.vocabulary = vocabulary
        self.embedders: Any = nn.ModuleList(embedders)
        self.embedding_dim = sum(embedder.output_dim for embedder in embedders)
        self.contextualizer = contextualizer
        self.decoder = decoder
        self.dropout = nn.Dropout(dropout)
        self.attribute_head = attribute_head
        coder = AttributeCoder(vocabulary.attributes, vocabulary.labels) if attribute_head else None
        self.batcher = Batcher([featurizer_of(embedder) for embedder in embedders], vocabulary.labels, coder)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, batch: Batch) -> Tensor:
        """The loss, summed over the batch's sentences."""
        targets = batch.targets
        if targets.soft and not self.decoder.supports_soft_targets:
            raise NerkitError(
                f"The decoder {type(self.decoder).__name__}, or a detector in it, learns only from complete "
                "gold, and this data has soft scores or unannotated parts. Use another, or train on gold."
            )
        mask = self._on_device(batch.mask)  # (sentences, words)
        word_vectors = self._embed(batch, mask)
        states = self._contextualize(word_vectors, mask)
        annotated = None if targets.annotated is None else self._on_device(targets.annotated)
        loss = self.decoder.loss(states, mask, Gold(targets.entities, annotated))
        if targets.rejected:
            loss = loss + rejection_loss(self.decoder, states, mask, targets.rejected)
        if batch.attribute_targets is not None:
            loss = loss + self._attribute_loss(word_vectors, mask, batch.attribute_targets)
        return loss

    def decode(self, batch: Batch, floor: float, trace: bool = False) -> list[Decoded]:
        """Each sentence's candidates.

        Args:
            batch: The sentences.
            floor: Candidates that score under this may be left out.
            trace: Whether to record the decoder's working too.
        """
        mask = self._on_device(batch.mask)  # (sentences, words)
        word_vectors = self._embed(batch, mask)
        states = self._contextualize(word_vectors, mask)
        self._check_finite(word_vectors, states, mask)
        decoded = self.decoder(states, mask, floor, trace)
        if self.attribute_head is not None:
            found = self._attributes(word_vectors, mask, [own.entities for own in decoded])
            for own, attributes in zip(decoded, found, strict=True):
                own.attributes = attributes
        return decoded

    def predict_attributes(self, batch: Batch) -> list[dict[TokenEntity, Attributes]]:
        """The attributes of the entities that the batch's sentences have, with no decoding."""
        mask = self._on_device(batch.mask)  # (sentences, words)
        word_vectors = self._embed(batch, mask)
        self._check_finite(word_vectors, word_vectors, mask)
        return self._attributes(word_vectors, mask, batch.targets.entities)

    def token_states(self, batch: Batch) -> Tensor:
        """What the decoder reads: (sentences, words, the contextualizer's output_dim)."""
        mask = self._on_device(batch.mask)
        return self._contextualize(self._embed(batch, mask), mask)

    def pretrained_parameters(self) -> list[nn.Parameter]:
        return [parameter for embedder in self.embedders for parameter in embedder.pretrained_parameters()]

    def compile_encoders(self) -> None:
        """The heads are left as they are: the sizes of their tensors depend on what they find."""
        will_be_compiled = [embedder.compile_encoder() for embedder in self.embedders]
        if not any(will_be_compiled):
            logger.warning(
                "There is nothing to compile: the model has no transformer, nor another embedder that "
                "defines compile_encoder."
            )

    def _embed(self, batch: Batch, mask: Tensor) -> Tensor:
        """The word vectors, (sentences, words, embedding_dim)."""
        vectors = []
        for embedder, arrays in zip(self.embedders, batch.inputs, strict=True):
            inputs = {name: self._on_device(array) for name, array in arrays.items()}
            vectors.append(embedder(inputs, mask))
        return self.dropout(torch.cat(vectors, -1))

    def _contextualize(self, word_vectors: Tensor, mask: Tensor) -> Tensor:
        """The token states, (sentences, words, the contextualizer's output_dim)."""
        states = self.contextualizer(word_vectors, mask)
        # With no contextualizer, these have had their dropout already.
        return states if states is word_vectors else self.dropout(states)

    def _attribute_loss(self, word_vectors: Tensor, mask: Tensor, targets: AttributeTargets) -> Tensor:
        # The head sends no gradient to the encoder, and leaves the random numbers as it found them.
        # So the rest of the network learns exactly what it would learn without a head.
        devices = [] if self.device.type == "cpu" else [self.device]
        with torch.random.fork_rng(devices, device_type=self.device.type):
            logits = self._attribute_logits(word_vectors.detach(), mask, targets.entities)
        return attribute_loss(
            logits, *map(self._on_device, (targets.truth, targets.weights, targets.columns))
        )

    def _attributes(
        self, word_vectors: Tensor, mask: Tensor, entities: Sequence[Sequence[TokenEntity]]
    ) -> list[dict[TokenEntity, Attributes]]:
        def run(sentences: np.ndarray, arrays: dict[str, np.ndarray]) -> np.ndarray:
            chosen = self._on_device(sentences)
            return (
                self._attribute_logits(word_vectors[chosen], mask[chosen], arrays)
                .detach()
                .float()
                .cpu()
                .numpy()
            )

        assert self.batcher.attributes is not None
        return self.batcher.attributes.predict(run, entities, words=mask.shape[1])

    def _attribute_logits(self, word_vectors: Tensor, mask: Tensor, arrays: dict[str, np.ndarray]) -> Tensor:
        """(entities, classes)"""
        assert self.attribute_head is not None
        rows, labels, members = (self._on_device(arrays[name]) for name in ("rows", "labels", "members"))
        return self.attribute_head(word_vectors, mask, rows, labels, members)

    def _on_device(self, array: Any) -> Tensor:
        return to_device(array, self.device)

    def _check_finite(self, word_vectors: Tensor, states: Tensor, mask: Tensor) -> None:
        """No NaN reaches a threshold, so without this an overflow would be answered with "no entities"."""
        # Both are checked, since a tanh in the contextualizer can turn an infinity into a number.
        totals = word_vectors.sum(-1, dtype=torch.float32) + states.sum(-1, dtype=torch.float32)
        if (totals.isfinite() | ~mask).all():
            return
        dtypes = {parameter.dtype for parameter in self.parameters()}
        if torch.is_autocast_enabled(self.device.type):
            dtypes.add(torch.get_autocast_dtype(self.device.type))
        precision = next((name for dtype, name in _PRECISION_NAMES.items() if dtype in dtypes), "fp32")
        remedy = {
            "fp16": "The encoder overflows in that precision. Use the precision bf16 or fp32.",
            "bf16": "Use the precision fp32.",
            "fp32": "Its weights are damaged, or its training diverged. Copy or train the model again.",
        }
        raise NerkitError(f"The model's states are not finite in {precision}. {remedy[precision]}")
