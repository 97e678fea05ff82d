"""The base class of token embedders, and the adapter for those that make their own tensors."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import torch
from overrides import override
from torch import Tensor, nn

from nerkit.config import Component
from nerkit.features.featurizers.base import Features, Featurizer, pad
from nerkit.features.ragged import as_array
from nerkit.features.words import NumberedWords
from nerkit.text.sentence import Sentence


class TokenEmbedder(nn.Module, Component):
    """Gives each word a vector. A model concatenates those of all its embedders.

    Set ``output_dim`` in ``__init__``, which may list ``vocabulary`` and ``saved``: the folder that `save`
    wrote, or None before training. Set ``needs_pos`` to be given sentences with POS tags.
    """

    kind = "token_embedder"
    provided = ("vocabulary", "saved")
    needs_pos: ClassVar[bool] = False
    output_dim: int
    # A built-in embedder sets this instead of overriding `tensorize`, so its batches are made without torch.
    _featurizer = Featurizer()

    def tensorize(self, sentences: Sequence[Sentence]) -> dict[str, Tensor]:
        """Make the CPU tensors that `forward` needs for a batch. The model moves them to its device."""
        return {name: torch.as_tensor(array) for name, array in self._featurizer(sentences).items()}

    def forward(self, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        """Give each word its vector.

        Args:
            inputs: What `tensorize` made, on the model's device.
            mask: (sentences, words), true on real words.

        Returns:
            (sentences, words, output_dim)
        """
        raise NotImplementedError

    def sizes(self, sentences: Sequence[Sentence]) -> list[int]:
        """Say what each sentence counts towards the budget of a batch. By default, its words."""
        return self._featurizer.prepare(NumberedWords(sentences)).sizes.tolist()

    def pretrained_parameters(self) -> list[nn.Parameter]:
        """List the parameters that train at the optimizer's ``encoder_lr``."""
        return []

    def set_precision(self, dtype: torch.dtype) -> bool:
        """Cast the encoder's weights for prediction, as ``--precision`` asks. By default, cast nothing.

        `forward` must still return float32, which the rest of the model stays in.

        Args:
            dtype: ``torch.bfloat16`` or ``torch.float16``.

        Returns:
            Whether anything was cast.
        """
        return False

    def compile_encoder(self) -> bool:
        """Run the costly part through ``torch.compile`` from now on. By default, compile nothing.

        The names of the weights must stay as they are, since the model may still be saved.

        Returns:
            Whether anything will be compiled.
        """
        return False

    def exportable_encoder(self) -> tuple[nn.Module, list[dict[str, Tensor]]] | None:
        """Offer the costly part of this embedder to ``nerkit export``. By default, it all stays in torch.

        An embedder that overrides this also overrides `use_exported_encoder`.

        Returns:
            A module that takes tensors and returns a tensor or a tuple of tensors, and some examples of its
            arguments, by name. The first example is traced, and the graph is checked on them all. A
            dimension is left free if its size differs among them, and must then be over 1 in the first.
        """
        return None

    def use_exported_encoder(self, graph: nn.Module) -> None:
        """Put ``graph`` in the place of the module that `exportable_encoder` offered, and drop that module.

        This is called before an export is saved, and after ``__init__`` each time that it is loaded.

        Args:
            graph: Is called like that module, and runs on ONNX Runtime.
        """
        raise NotImplementedError(f"{type(self).__name__} must define use_exported_encoder to be exported.")

    def save(self, folder: Path) -> None:
        """Write what ``__init__`` needs besides its config, into an empty folder. Leave out the weights."""

    @staticmethod
    def pad(rows: Sequence[Sequence[int]], value: int = 0) -> Tensor:
        """Turn lists of numbers into one (rows, longest) CPU tensor, with ``value`` after the end of each."""
        return torch.from_numpy(pad(rows, value))


class _TensorizeAdapter(Featurizer):
    """Lets an embedder's own `TokenEmbedder.tensorize` and `TokenEmbedder.sizes` make a batch's arrays."""

    def __init__(self, embedder: TokenEmbedder) -> None:
        self.embedder = embedder

    @override
    def prepare(self, words: NumberedWords) -> Features:
        sentences = words.sentences
        sizes = as_array(self.embedder.sizes(sentences))
        return Features(sizes, lambda chosen: self.embedder.tensorize([sentences[n] for n in chosen]))


def featurizer_of(embedder: TokenEmbedder) -> Featurizer:
    """What makes this embedder's part of a batch."""
    own = type(embedder)
    if own.tensorize is TokenEmbedder.tensorize and own.sizes is TokenEmbedder.sizes:
        return embedder._featurizer
    return _TensorizeAdapter(embedder)


def embedding(rows: int, dim: int) -> nn.Embedding:
    """A table that starts small, so that it does not drown the pretrained vectors beside it."""
    table = nn.Embedding(rows, dim)
    nn.init.normal_(table.weight, std=0.1)
    return table
