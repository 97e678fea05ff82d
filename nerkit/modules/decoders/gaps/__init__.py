"""Outer span, then gaps: the decoder, the network that places gaps, its targets, and reading its output.

Begin with ``decoder.py``, which has the legend of terms and shapes.
"""
