"""The files on the trainer's machine that a model is made from, and keeping their paths out of its folder."""

import copy
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from nerkit.config import Configurable
from nerkit.config.checking import components_in
from nerkit.models.hub_configs import without_paths
from nerkit.models.parts import HIDDEN
from nerkit.models.settings import ModelSettings
from nerkit.modules.token_embedders.transformer.embedder import TransformerEmbedder
from nerkit.modules.token_embedders.word_vectors import WordVectors
from nerkit.text.pos_taggers.spacy import SpacyTagger
from nerkit.text.preprocessor import Preprocessor

SECTIONS: dict[str, type[Configurable]] = {"preprocessor": Preprocessor, "model": ModelSettings}
"""The keys of a pipeline's config, with their classes."""

# The key that names each component's source, which a saved model does not need, and what a public name of
# such a source looks like. A URL is not one: it may have a private host or a token.
_SOURCES = {
    TransformerEmbedder: ("name", r"\w[\w.-]*(/\w[\w.-]*)?"),
    WordVectors: ("source", r"glove|hf://.*"),
    SpacyTagger: ("pipeline", r"\w+"),
}


def local_sources(config: Mapping[str, Any]) -> list[str]:
    """The paths and URLs of the encoders, vectors and taggers that a pipeline's config names."""
    return [part[key] for part, key in _local_keys(config)]


def without_local_paths(config: Mapping[str, Any]) -> dict[str, Any]:
    """A pipeline's config as a model folder holds it."""
    public = copy.deepcopy(dict(config))
    for part, key in _local_keys(public):
        part[key] = HIDDEN
    for cls, part in components_in(ModelSettings, public["model"]):
        if issubclass(cls, TransformerEmbedder) and part.get("tokenizer_options"):
            part["tokenizer_options"] = without_paths(part["tokenizer_options"])
    return public


def _local_keys(config: Mapping[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    parts = [found for section, base in SECTIONS.items() for found in components_in(base, config[section])]
    for cls, part in parts:
        for owner, (key, public_name) in _SOURCES.items():
            source = part.get(key) if issubclass(cls, owner) else None
            if isinstance(source, str) and (not re.fullmatch(public_name, source) or Path(source).exists()):
                yield part, key
