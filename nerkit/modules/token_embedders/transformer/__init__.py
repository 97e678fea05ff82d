"""The transformer embedder, and the opening of pretrained and exported encoders."""
