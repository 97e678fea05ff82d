from overrides import override
from torch import Tensor, nn

from nerkit.config import Positive
from nerkit.modules.layers.recurrent import BiLstm
from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.scratchpads.base import Scratchpad

# Without this, the LSTM's small outputs take long to be heard beside a normalized memory.
_OUTPUT_SCALE = 4


@Scratchpad.register("lstm")
class LstmScratchpad(Scratchpad, Traceable):
    """A bidirectional LSTM reads the memory again with the state, and so can follow a fragment down a list.

    Args:
        hidden: The size of the LSTM's state in each direction.
    """

    def __init__(self, input_dim: int, hidden: Positive = 64) -> None:
        super().__init__()
        self.write = nn.Linear(input_dim, input_dim)
        self.lstm = BiLstm(input_dim, hidden)
        self.back = nn.Linear(2 * hidden, input_dim)
        self.norm = nn.LayerNorm(input_dim)

    @override
    def forward(self, memory: Tensor, mask: Tensor, state: Tensor) -> Tensor:
        memory = memory + self.write(state)[:, None]  # (paths, tokens, input_dim)
        reread = self.lstm(memory, lengths=mask.sum(1))  # (paths, tokens, 2 * hidden)
        return self.norm(memory + _OUTPUT_SCALE * self.back(reread))
