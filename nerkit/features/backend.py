"""Tokenizing many single words with a tokenizer of the tokenizers library."""

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers


class BackendEncode:
    """Gives the ids of the pieces of each text, with no special piece. Text such as ``[SEP]`` is ordinary."""

    def __init__(self, backend: Tokenizer) -> None:
        self._backend = backend
        # BERT's steps can do nothing to a run of ASCII letters and digits but put it in lower case. So such
        # a word can go straight to the vocabulary, which is several times as fast.
        self._has_berts_steps = (
            isinstance(backend.normalizer, normalizers.BertNormalizer)
            and isinstance(backend.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
            and isinstance(backend.model, models.WordPiece)
            and all(token.special for token in backend.get_added_tokens_decoder().values())
        )

    def __call__(self, texts: list[str]) -> list[list[int]]:
        if not self._has_berts_steps:
            return self._through_every_step(texts)
        is_plain = [text.isascii() and text.isalnum() for text in texts]
        pairs = list(zip(texts, is_plain, strict=True))
        others = iter(self._through_every_step([text for text, plain in pairs if not plain]))
        look_up = self._backend.model.tokenize
        normalize = str.lower if self._backend.normalizer.lowercase else str
        return [
            [piece.id for piece in look_up(normalize(text))] if plain else next(others)
            for text, plain in pairs
        ]

    def _through_every_step(self, texts: list[str]) -> list[list[int]]:
        backend = self._backend
        # These are set for each call, since transformers changes them whenever it uses the same tokenizer.
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True
        return [encoded.ids for encoded in backend.encode_batch_fast(texts, add_special_tokens=False)]
