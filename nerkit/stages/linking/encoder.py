"""A sentence encoder, such as SapBERT, whose vectors join the table's. It needs torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from nerkit.models.folder import writing_tensors
from nerkit.modules.token_embedders.transformer.pretrained import open_encoder, quiet_transformers
from nerkit.stages.linking.neighbours import unit

_TEXTS_A_BATCH = 128
_MOST_PIECES = 48


class SentenceEncoder:
    """Gives each text the mean of its pieces' last states, or the state of its first piece, on the CPU."""

    def __init__(self, name: str, pooling: Literal["mean", "cls"]) -> None:
        self._tokenizer, self._encoder, _ = open_encoder(name, None, {}, None)
        self._encoder.eval()
        self._pooling = pooling

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        vectors = np.empty((len(texts), self._encoder.config.hidden_size), np.float32)
        # Texts of like length need little padding.
        by_length = np.argsort(list(map(len, texts)), kind="stable")
        for rows in np.split(by_length, range(_TEXTS_A_BATCH, len(texts), _TEXTS_A_BATCH)):
            # SapBERT and its like were trained on names in lower case.
            batch = [texts[row].lower() for row in rows]
            inputs = self._tokenizer(
                batch, padding=True, truncation=True, max_length=_MOST_PIECES, return_tensors="pt"
            )
            states = self._encoder(**inputs).last_hidden_state  # (texts, pieces, hidden)
            is_piece = inputs["attention_mask"][:, :, None]
            vectors[rows] = states[:, 0] if self._pooling == "cls" else (states * is_piece).sum(dim=1)
        return unit(vectors)

    def save(self, folder: Path) -> None:
        folder.mkdir()
        with quiet_transformers(), writing_tensors(folder / "model.safetensors"):
            self._encoder.save_pretrained(folder)
            self._tokenizer.save_pretrained(folder)
