"""Decoders, which find scored candidates in token states.

Each has a folder, whose ``exported.py`` is what runs of it in a standalone export, without torch.
"""
