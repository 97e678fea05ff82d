"""A token classifier of the transformers library as a source of candidates."""
