"""Sequence-to-forest: the decoder, its recurrent step, the trie of gold, and reading entities off a forest.

Begin with ``decoder.py``, which has the legend of terms and shapes. ``backward.py`` reads from the right.
"""
