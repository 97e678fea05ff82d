"""Components, and the configs that wire them. Knows nothing of entities or torch."""

from nerkit.config.bounds import Count, Fraction, NonNegative, Positive, Rate
from nerkit.config.lazy import Lazy
from nerkit.config.registry import Component, Configurable

__all__ = ["Component", "Configurable", "Count", "Fraction", "Lazy", "NonNegative", "Positive", "Rate"]
