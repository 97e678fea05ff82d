"""Named entities that nest, overlap, run long or are discontinuous."""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Loaded on first use, so that commands which run no model never import torch.
_HOMES = {
    "DatasetReader": "data.readers.base",
    "DatasetWriter": "data.writers.base",
    "Document": "data.document",
    "Entity": "data.document",
    "Lazy": "config",
    "NerkitError": "errors",
}
__all__ = ["DatasetReader", "DatasetWriter", "Document", "Entity", "Lazy", "NerkitError"]

if TYPE_CHECKING:
    from nerkit.config import Lazy
    from nerkit.data.document import Document, Entity
    from nerkit.data.readers.base import DatasetReader
    from nerkit.data.writers.base import DatasetWriter
    from nerkit.errors import NerkitError


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'nerkit' has no attribute '{name}'")
    return getattr(importlib.import_module(f"nerkit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
