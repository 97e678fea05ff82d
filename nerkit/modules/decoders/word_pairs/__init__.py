"""Word pairs (W2NER): the decoder, its grid, and reading entities off that grid.

Begin with ``decoder.py``, which has the legend of terms and shapes.
"""
