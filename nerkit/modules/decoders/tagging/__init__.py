"""The flat baselines, which give each word a BIO tag. Begin with ``tagger.py``, which numbers the tags."""
