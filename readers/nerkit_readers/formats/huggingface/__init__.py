"""Hugging Face datasets with a list of tokens and a list of tags in each row."""

from nerkit_readers.formats.huggingface.reader import HuggingFaceReader

__all__ = ["HuggingFaceReader"]
