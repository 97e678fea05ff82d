import inspect
from collections.abc import Mapping, Sequence
from typing import Any

from torch import Tensor, nn

from nerkit.config import Component
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.layers.soft_targets import MayLearnSoftTargets
from nerkit.text.sentence import TokenEntity


class Decoder(MayLearnSoftTargets, nn.Module, Component):
    """Finds entities in token states.

    ``__init__`` may list ``input_dim``, the size of a token's state, and ``vocabulary``.
    """

    kind = "decoder"
    provided = ("input_dim", "vocabulary")

    def __init_subclass__(cls, **arguments: Any) -> None:
        super().__init_subclass__(**arguments)
        # Such a loss would never be given the mask, and would learn unannotated words as negatives.
        if "annotated" in inspect.signature(cls.loss).parameters:
            cls.supports_soft_targets = False  # type: ignore[assignment, method-assign]

    @property
    def supports_soft_targets(self) -> bool:
        """Whether `loss` learns each entity's score as a probability, and keeps to ``gold.annotated``.

        That is None, or (sentences, words, labels) and false where nobody looked for that label on that
        word. A span that touches such a word is no negative, while a given entity is always a positive.
        A subclass that overrides `loss` must claim this support again.
        """
        return False

    def forward(self, states: Tensor, mask: Tensor, floor: float, trace: bool = False) -> list[Decoded]:
        """Find each sentence's candidates, scored from 0 to 1.

        Args:
            states: (sentences, words, input_dim)
            mask: (sentences, words), true on real words, which come first.
            floor: Candidates that score under this may be left out.
            trace: Whether to record the decoder's working too.
        """
        raise NotImplementedError

    def loss(self, states: Tensor, mask: Tensor, gold: Sequence[Sequence[TokenEntity]]) -> Tensor:
        """The loss as one float32 number, summed over the sentences.

        Args:
            states: (sentences, words, input_dim)
            mask: (sentences, words), true on real words, which come first.
            gold: The entities of each sentence, including any that are out of this decoder's reach.
        """
        raise NotImplementedError

    def log_probabilities(
        self, states: Tensor, mask: Tensor, entities: Sequence[tuple[int, TokenEntity]]
    ) -> Tensor:
        """(entities,), the log probability of each entity in float32. Rejected ones are learned through this.

        Args:
            states: (sentences, words, input_dim)
            mask: (sentences, words), true on real words, which come first.
            entities: Each after the index of its sentence. None of them is `out_of_reach`.
        """
        raise NotImplementedError

    def out_of_reach(self, entities: Sequence[TokenEntity]) -> Mapping[TokenEntity, str]:
        """The entities that this decoder can never find, each with a short reason.

        Args:
            entities: The gold of one sentence.
        """
        return {}

    def graph_outputs(self, states: Tensor, mask: Tensor, floor: float | Tensor) -> dict[str, Tensor]:
        """The tensors, by name, from which a standalone export reads this decoder's candidates.

        A `Traceable` decoder defines this and `exported_config`. Its arguments are those of `forward`.
        """
        raise NotImplementedError

    def further_graphs(self) -> dict[str, tuple[nn.Module, list[dict[str, Tensor]]]]:
        """By name, the modules that a standalone export runs on what it has read from `graph_outputs`.

        Each comes with examples, as in `TokenEmbedder.exportable_encoder`, and returns its tensors by name.
        """
        return {}

    def exported_config(self, longest: int) -> dict[str, Any] | None:
        """The config of the `ExportedDecoder` that reads this decoder's graphs. By default, there is none.

        Args:
            longest: The most words that the export will be given as one sentence.
        """
        return None
