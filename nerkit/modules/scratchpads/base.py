from torch import Tensor, nn

from nerkit.config import Component


class Scratchpad(nn.Module, Component):
    """Rewrites each forest path's memory of its sentence in the light of the path's state.

    ``__init__`` may list ``input_dim``, the width of both the memory and the state.
    """

    kind = "scratchpad"
    provided = ("input_dim",)

    def forward(self, memory: Tensor, mask: Tensor, state: Tensor) -> Tensor:
        """A new (paths, words, input_dim) memory, given the (paths, input_dim) state."""
        raise NotImplementedError
