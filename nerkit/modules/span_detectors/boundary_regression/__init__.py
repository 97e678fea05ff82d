"""Boundary regression: the detector, the layers that propose and move boxes, matching, and the classifier.

Begin with ``detector.py``, which has the legend of terms and shapes.
"""
