"""Sources, which find scored candidates in documents: one for each kind of model.

This is the only package that knows the kinds apart. Others open a folder with `opening`, and ask the source
what it can do.
"""
