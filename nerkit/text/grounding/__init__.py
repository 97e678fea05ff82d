"""Grounding: from entities that are given as quoted words to their offsets in a text.

`choosing.ground` does it. `skeleton` says when a quote and the text are the same, `places` finds everywhere
that one quote could be, and `choosing` tells the mentions of a repeated quote apart.
"""
