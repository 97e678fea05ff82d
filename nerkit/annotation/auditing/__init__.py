"""Likely mistakes in annotations: the evidence, its ranking, and its display. Nothing here runs a model."""
