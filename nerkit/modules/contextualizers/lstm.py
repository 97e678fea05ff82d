from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.contextualizers.base import Contextualizer
from nerkit.modules.layers.recurrent import BiLstm
from nerkit.modules.layers.tracing import Traceable


@Contextualizer.register("lstm")
class LstmContextualizer(Contextualizer, Traceable):
    """A bidirectional LSTM.

    Args:
        hidden: The size of the LSTM's state in each direction.
        residual: Add a projection of the input, and normalize. This learns faster in a short run.
    """

    def __init__(self, input_dim: int, hidden: Positive = 128, residual: bool = True) -> None:
        super().__init__()
        self.output_dim = 2 * hidden
        self.lstm = BiLstm(input_dim, hidden)
        self.shortcut = nn.Linear(input_dim, self.output_dim) if residual else None
        self.norm = nn.LayerNorm(self.output_dim) if residual else nn.Identity()

    @override
    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        mixed = self.lstm(states, lengths=mask.sum(1))  # (sentences, words, output_dim)
        if self.shortcut is not None:
            mixed = mixed + self.shortcut(states)
        return self.norm(mixed)
