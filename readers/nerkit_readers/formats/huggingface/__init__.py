"""Hugging Face datasets with a list of tokens and a list of tags in each row."""
