"""Sequence-to-forest: the decoder, its recurrent step, what it learns, and reading entities off a forest.

Begin with ``decoder.py``, which has the legend of terms and shapes. ``backward.py`` reads from the right.
A standalone export is traced from ``graphs.py``, and run by ``exported.py``.
"""
