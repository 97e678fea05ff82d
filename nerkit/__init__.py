"""Named entities that nest, overlap, run long or are discontinuous."""

import lazy_loader

__version__ = "0.2.0"

# The names in __init__.pyi load on first use, so that commands which run no model never import torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
