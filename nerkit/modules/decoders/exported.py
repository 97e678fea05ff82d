"""What a standalone export runs in place of a decoder. Nothing here needs torch."""

from collections.abc import Callable, Mapping
from typing import ClassVar

import numpy as np

from nerkit.config import Component
from nerkit.modules.decoders.decoded import Decoded
from nerkit.text.sentence import TokenEntity

Arrays = Mapping[str, np.ndarray]
RunGraph = Callable[..., Arrays]
"""Takes a graph's inputs as keywords, and gives its outputs by name."""
OpenGraph = Callable[[str], RunGraph]
"""Opens one of a decoder's `Decoder.further_graphs`, given its name."""


class ExportedDecoder(Component):
    """Reads candidates off the arrays that a decoder's graphs give, in a standalone export and without torch.

    A training config never names one. `Decoder.exported_config` does, when a model is exported.

    ``__init__`` may list ``labels``, which are the model's, and ``open_graph``. That takes the name of one of
    the decoder's `Decoder.further_graphs`, and gives a function from that graph's inputs, as keywords, to
    its outputs by name.
    """

    kind = "exported_decoder"
    provided = ("labels", "open_graph")
    # The other files of these folders import torch.
    built_ins: ClassVar[Mapping[str, str]] = {
        "backward_forest": "nerkit.modules.decoders.forest.exported",
        "crf": "nerkit.modules.decoders.tagging.exported",
        "forest": "nerkit.modules.decoders.forest.exported",
        "gaps": "nerkit.modules.decoders.gaps.exported",
        "spans": "nerkit.modules.decoders.spans.exported",
        "tagger": "nerkit.modules.decoders.tagging.exported",
        "vote": "nerkit.modules.decoders.vote.exported",
        "word_pairs": "nerkit.modules.decoders.word_pairs.exported",
    }

    def decode(self, outputs: Mapping[str, np.ndarray], floor: float, trace: bool) -> list[Decoded]:
        """Give what the decoder's ``forward`` gives.

        Args:
            outputs: What `Decoder.graph_outputs` gave for a batch, and the ``states`` and ``mask`` it read.
            floor: Candidates that score under this may be left out.
            trace: Whether to record the decoder's working too.
        """
        raise NotImplementedError

    def reaches(self, entity: TokenEntity) -> bool:
        """Whether the decoder could find this entity. If not, it abstains on it as a member of ``vote``."""
        return True
