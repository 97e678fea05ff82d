"""The featurizers of a standalone export, as JSON and a tokenizer's file."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

from nerkit.features.backend import BackendEncode
from nerkit.features.featurizers.base import Featurizer
from nerkit.features.featurizers.lookups import CharacterFeaturizer, TagFeaturizer, WordFeaturizer
from nerkit.features.featurizers.pieces import PieceFeaturizer
from nerkit.features.pieces import PieceTokenizer, SpecialPieces

TOKENIZER_FILE = "tokenizer.json"


def describe_featurizer(featurizer: Featurizer) -> dict[str, Any]:
    """What `open_featurizer` needs, besides the tokenizer's file, to make a built-in featurizer again."""
    if isinstance(featurizer, PieceFeaturizer):
        return {
            "type": "pieces",
            "special": asdict(featurizer.tokenizer.special),
            "pieces_per_word": featurizer.tokenizer.pieces_per_word,
            "row_length": featurizer.row_length,
            "pooling": featurizer.pooling,
        }
    if isinstance(featurizer, CharacterFeaturizer):
        return {"type": "characters", "numbers": featurizer.numbers, "edge": featurizer.edge}
    if isinstance(featurizer, WordFeaturizer):
        return {"type": "words", "numbers": featurizer.numbers}
    if isinstance(featurizer, TagFeaturizer):
        return {"type": "tags", "numbers": featurizer.numbers}
    return {"type": "none"}


def open_featurizer(description: dict[str, Any], folder: Path) -> Featurizer:
    """Make the featurizer of the embedder whose files are in ``folder``."""
    kind = description["type"]
    if kind == "none":
        return Featurizer()
    if kind == "pieces":
        special = SpecialPieces(**description["special"])
        tokenizer = PieceTokenizer(
            BackendEncode(open_tokenizer(folder)), special, description["pieces_per_word"]
        )
        return PieceFeaturizer(tokenizer, description["row_length"], description["pooling"])
    lookup: CharacterFeaturizer | WordFeaturizer | TagFeaturizer
    if kind == "characters":
        lookup = CharacterFeaturizer([], description["edge"])
    else:
        lookup = WordFeaturizer([]) if kind == "words" else TagFeaturizer([])
    lookup.numbers = description["numbers"]
    return lookup


def open_tokenizer(folder: Path) -> Tokenizer:
    """The tokenizer whose file is in ``folder``."""
    try:
        return Tokenizer.from_file(str(folder / TOKENIZER_FILE))
    except Exception as error:  # The library raises a plain one.
        raise ValueError(f"its file {TOKENIZER_FILE} cannot be read: {error}") from error
