from overrides import override
from torch import Tensor, nn

from nerkit.modules.scratchpads.base import Scratchpad


@Scratchpad.register("none")
class NoScratchpad(Scratchpad):
    """No attention and no convolution. The state is only added to each word, to tell it its path."""

    def __init__(self, input_dim: int) -> None:
        super().__init__()
        self.write = nn.Linear(input_dim, input_dim)

    @override
    def forward(self, memory: Tensor, mask: Tensor, state: Tensor) -> Tensor:
        return memory + self.write(state)[:, None]
