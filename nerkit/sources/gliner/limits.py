"""How many word pieces a GLiNER model reads at once, and how many of those its labels leave for the text."""

from typing import Any

from nerkit.errors import NerkitError
from nerkit.modules.token_embedders.transformer.pretrained import piece_limit
from nerkit.sources.gliner.words import count_pieces

# With fewer pieces than this for the text, windows would cut through ordinary entities.
_LEAST_ROOM = 24


def pieces_at_once(model: Any) -> int:
    encoder = model.model.token_rep_layer.bert_layer.model
    return piece_limit(model.data_processor.transformer_tokenizer, encoder)


def room_for_text(model: Any, prompts: list[str]) -> int:
    """The most pieces of text that the encoder reads beside the labels. It would cut off or fail on more."""
    processor, limit = model.data_processor, pieces_at_once(model)
    tokenizer = processor.transformer_tokenizer
    if getattr(model.config, "labels_encoder", None):
        # A bi-encoder reads each label apart from the text.
        _check_labels_fit(model, prompts)
        return limit - tokenizer.num_special_tokens_to_add()
    (prompt,), _ = processor.prepare_inputs([[]], prompts)
    counts = count_pieces(tokenizer, prompt)
    if 0 in counts:
        raise NerkitError(f"The model's tokenizer makes nothing of {prompt[counts.index(0)]!r}. Use words.")
    taken = sum(counts) + tokenizer.num_special_tokens_to_add()
    if limit - taken < _LEAST_ROOM:
        raise NerkitError(
            f"The labels take {taken} of the {limit} word pieces that the GLiNER model reads at once, which "
            "leaves too few for the text. Give shorter or fewer labels, or a bi-encoder as --var name=MODEL."
        )
    return limit - taken


def _check_labels_fit(model: Any, prompts: list[str]) -> None:
    tokenizer = model.data_processor.labels_tokenizer
    limit = piece_limit(tokenizer, model.model.token_rep_layer.labels_encoder.model)
    if (longest := max(map(len, tokenizer(prompts, verbose=False).input_ids))) > limit:
        raise NerkitError(f"A label takes {longest} word pieces, and GLiNER reads only {limit}. Shorten it.")
