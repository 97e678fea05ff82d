"""Writes the export of a random token classifier.

Run ``python -P tests/stored/make_classifier.py tests/stored/vN-classifier`` with the release whose files are
wanted on ``PYTHONPATH``. It uses only public names. A folder that has been released is never written again.
"""

import sys
import tempfile
from pathlib import Path

import torch
import transformers

import nerkit

# The last is longer than the classifier's window.
TEXTS = ["Ann left Leeds", "Bo met Ann in Oslo .", "Unheard of", "Ann met Bo in Leeds and left Oslo . " * 3]
PIECES = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set(TEXTS[-1].lower().split()))]
SIZE = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}


def main(output):
    torch.manual_seed(0)
    tags = dict(enumerate(["O", "B-PER", "I-PER", "B-LOC"]))
    config = transformers.BertConfig(
        vocab_size=len(PIECES), max_position_embeddings=16, initializer_range=0.5, id2label=tags, **SIZE
    )
    with tempfile.TemporaryDirectory() as scratch:
        transformers.BertForTokenClassification(config).save_pretrained(scratch)
        transformers.BertTokenizer(vocab={piece: n for n, piece in enumerate(PIECES)}).save_pretrained(
            scratch
        )
        nerkit.export(scratch, output / "standalone")
    nerkit.write(nerkit.load(output / "standalone").pipe(TEXTS), output / "standalone.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
