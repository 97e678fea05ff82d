"""Checks that the authors of components run on their own."""

from nerkit.testing.checking import check_component

__all__ = ["check_component"]
