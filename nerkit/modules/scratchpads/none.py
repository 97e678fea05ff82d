from overrides import override
from torch import Tensor, nn

from nerkit.modules.layers.tracing import Traceable
from nerkit.modules.scratchpads.base import Scratchpad


@Scratchpad.register("none")
class NoScratchpad(Scratchpad, Traceable):
    """Uses no attention and no convolution. It only adds the state to each word, to tell it its path."""

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.write = nn.Linear(input_dim, input_dim)

    @override
    def forward(self, memory: Tensor, mask: Tensor, state: Tensor) -> Tensor:
        return memory + self.write(state)[:, None]
