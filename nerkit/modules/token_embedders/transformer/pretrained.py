"""Opening Hugging Face encoders and their tokenizers."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import nn

from nerkit.data.io.hub import explain_hub_error, first_line
from nerkit.errors import ConfigError, NerkitError
from nerkit.modules.token_embedders.onnx_graph import GRAPH_FILE, OnnxGraph
from nerkit.modules.token_embedders.transformer.exported import ExportedEncoder

logger = logging.getLogger(__name__)

# For encoders with relative positions, which declare no limit.
_DEFAULT_POSITIONS = 512
# A vocabulary is cased if more than this share of its pieces have a capital.
_CASED_SHARE = 0.02


class Pretrained(NamedTuple):
    """An encoder with its tokenizer.

    Attributes:
        tokenizer: The Hugging Face tokenizer.
        encoder: The Hugging Face encoder, in float32, or an `ExportedEncoder`.
        own_dropout: The dropout rates that the encoder's config had before they were replaced, by key.
    """

    tokenizer: Any
    encoder: Any
    own_dropout: dict[str, float]


def open_encoder(
    name: str,
    revision: str | None,
    tokenizer_options: dict[str, Any],
    dropout: float | None,
    layers: int | None = None,
) -> Pretrained:
    """Open an encoder in a folder or on the Hub. The arguments are those of the transformer embedder."""
    import transformers

    name = str(Path(name).expanduser()) if name.startswith("~") else name
    if revision is not None and Path(name).is_dir():
        raise ConfigError(
            f"The encoder '{name}' is a folder, and only one on the Hugging Face Hub has revisions. "
            "Leave revision out."
        )
    source = {"revision": revision, "trust_remote_code": False}
    with _reporting_errors(name), quiet_transformers():
        settings, _ = transformers.PreTrainedConfig.get_config_dict(name, revision=revision)
        if not settings:
            raise OSError("it has no config.json")
        # Early BERT checkpoints, such as BioBERT, do not say what they are.
        config_class = transformers.AutoConfig if "model_type" in settings else transformers.BertConfig
        config = config_class.from_pretrained(name, **source)
        encoder_class = _encoder_class(name, config)
        open_tokenizer = partial(transformers.AutoTokenizer.from_pretrained, name, config=config, **source)
        tokenizer = open_tokenizer(**tokenizer_options)
        _check_vocabulary(name, tokenizer)
        if "do_lower_case" not in tokenizer_options and _loses_capitals(name, revision, tokenizer):
            logger.info("The vocabulary of '%s' is cased, so its tokenizer will keep capitals.", name)
            tokenizer = open_tokenizer(do_lower_case=False, **tokenizer_options)
        if layers is not None:
            _keep_first_layers(name, config, layers)
        own_dropout = _replace_rates_in_config(config, dropout)
        encoder, report = encoder_class.from_pretrained(
            name, config=config, dtype=torch.float32, output_loading_info=True, **source
        )
    missing = sorted(key for key in report["missing_keys"] if not key.startswith("pooler."))
    if missing:
        raise NerkitError(
            f"The encoder '{name}' lacks {len(missing)} of the weights that its config.json calls for, such "
            f"as {missing[0]}, so it would start random. Give an encoder that was saved with save_pretrained."
        )
    _adjust_layers(encoder, dropout)
    return Pretrained(tokenizer, encoder, own_dropout)


def open_saved_encoder(folder: Path, dropout: float | None) -> Pretrained:
    """Open a saved model's encoder. Unless it is exported, its weights are still to be loaded."""
    import transformers

    if not (folder / "config.json").is_file():
        raise FileNotFoundError(f"its file {folder / 'config.json'} is missing")
    with _reporting_errors(str(folder)), quiet_transformers():
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    _check_vocabulary(str(folder), tokenizer)
    if (folder / GRAPH_FILE).is_file():
        return Pretrained(tokenizer, ExportedEncoder(OnnxGraph(folder), config), {})

    own_dropout = _replace_rates_in_config(config, dropout)
    with _reporting_errors(str(folder)), quiet_transformers():
        encoder_class = _encoder_class(str(folder), config)
        encoder = encoder_class.from_config(config, dtype=torch.float32, trust_remote_code=False)
    _adjust_layers(encoder, dropout)
    return Pretrained(tokenizer, encoder, own_dropout)


def piece_limit(tokenizer: Any, encoder: Any) -> int:
    """Find the most pieces, special ones included, that the encoder reads at once."""
    positions = getattr(encoder.config, "max_position_embeddings", 0)
    padding_index = getattr(getattr(encoder, "embeddings", None), "padding_idx", None)
    if positions <= 0:
        positions = _DEFAULT_POSITIONS
    elif padding_index is not None:
        # RoBERTa's positions start after its padding index.
        positions -= padding_index + 1
    return min(tokenizer.model_max_length, positions)


def _encoder_class(name: str, config: Any) -> Any:
    """Choose the class that builds the encoder, or refuse the model before its weights are fetched."""
    import transformers

    if config.model_type in ("t5", "mt5", "umt5"):
        return transformers.AutoModelForTextEncoding
    if getattr(config, "is_encoder_decoder", False):
        raise ConfigError(
            f"'{name}' is an encoder-decoder model, and of those only the T5 family is supported. "
            "Give an encoder, such as BERT or RoBERTa."
        )
    if config.sub_configs and not hasattr(config, "hidden_size"):
        raise ConfigError(
            f"'{name}' is a model of several parts ({', '.join(config.sub_configs)}), and the transformer "
            "embedder needs one that reads text alone. Give a text-only model of the same family."
        )
    return transformers.AutoModel


def _keep_first_layers(name: str, config: Any, layers: int) -> None:
    """Shorten the config. The weights of the layers that it then lacks are not loaded."""
    if layers > config.num_hidden_layers:
        raise ConfigError(f"layers is {layers}, but '{name}' has only {config.num_hidden_layers}.")
    config.num_hidden_layers = layers
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:layers]


def _replace_rates_in_config(config: Any, dropout: float | None) -> dict[str, float]:
    """Set every dropout rate in the config, and return the rates that it had.

    This reaches the encoders that apply dropout with no ``nn.Dropout``, as T5 and Longformer do in attention.
    """
    if dropout is None:
        return {}
    own_rates = {
        key: rate
        for key, rate in config.to_dict().items()
        # The test of the type leaves out switches, such as ESM's token_dropout, and rates that are unset.
        if ("dropout" in key or key.endswith("pdrop")) and type(rate) in (float, int)
    }
    config.update(dict.fromkeys(own_rates, float(dropout)))
    return own_rates


def _adjust_layers(encoder: Any, dropout: float | None) -> None:
    """Remove the pooler, and set each dropout layer's rate, since not all take theirs from the config."""
    # These models skip a pooler that is None. It would only cost time, and never get a gradient.
    if encoder.config.model_type in ("bert", "roberta", "xlm-roberta", "camembert", "mpnet"):
        encoder.pooler = None
    for module in encoder.modules():
        if isinstance(module, nn.Dropout) and dropout is not None:
            module.p = float(dropout)


def _ordinary_pieces(tokenizer: Any) -> set[str]:
    return set(tokenizer.get_vocab()) - set(tokenizer.all_special_tokens)


def _check_vocabulary(name: str, tokenizer: Any) -> None:
    # Given no files, transformers makes a tokenizer that knows only its special tokens.
    if len(_ordinary_pieces(tokenizer)) < 2:
        raise NerkitError(
            f"The encoder '{name}' has no tokenizer files. Add its tokenizer.json, vocab.txt or spm.model."
        )


def _loses_capitals(name: str, revision: str | None, tokenizer: Any) -> bool:
    """Whether a cased vocabulary is given lower-case text only because that is the library's default."""
    from transformers.models.auto.tokenization_auto import get_tokenizer_config

    pieces = _ordinary_pieces(tokenizer)
    capitalized = sum(piece.isalpha() and piece.isascii() and not piece.islower() for piece in pieces)
    lowers_case = tokenizer.tokenize("The A") == tokenizer.tokenize("the a")
    if not lowers_case or capitalized <= _CASED_SHARE * len(pieces):
        return False
    return "do_lower_case" not in get_tokenizer_config(name, revision=revision)


@contextmanager
def _reporting_errors(name: str) -> Iterator[None]:
    """Turn what goes wrong in transformers, safetensors or the Hub's client into one message."""
    try:
        yield
    except NerkitError:
        raise
    except Exception as error:  # Those libraries' errors have no other base in common.
        if reason := explain_hub_error(error):
            raise NerkitError(f"The encoder '{name}' cannot be opened. {reason}") from error
        raise NerkitError(
            f"The encoder '{name}' cannot be opened: {first_line(error)}\n"
            "Give a model's name on the Hugging Face Hub, or a folder with its config, weights and tokenizer."
        ) from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Hide its warnings about unused heads, and its progress bars unless there is a terminal.

    Every model is opened in this block, so it also keeps transformers from asking a public service to
    convert ``.bin`` weights, after which it would download them a second time.
    """
    from transformers.utils import logging as transformers_logging

    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "true")
    verbosity = transformers_logging.get_verbosity()
    had_progress_bars = transformers_logging.is_progress_bar_enabled()
    transformers_logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers_logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers_logging.set_verbosity(verbosity)
        if had_progress_bars:
            transformers_logging.enable_progress_bar()
