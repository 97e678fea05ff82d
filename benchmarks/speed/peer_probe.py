"""Like ``probe.py``, for a peer with the same encoder, GENIA's labels and spans of up to 8 words.

Neither is trained. Both score every span whatever their weights are, and each is biased to find nothing,
which spares it the cost of making entities.
"""

import json
import sys
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any

from measures import latency, peak_megabytes, seconds
from peer_spancat import spancat_pipeline

_LABELS = ["DNA", "RNA", "cell_line", "cell_type", "protein"]
_WIDEST = 8


def span_marker(encoder: str) -> Callable[[list[str]], Any]:
    from span_marker import SpanMarkerModel

    model = SpanMarkerModel.from_pretrained(
        encoder,
        labels=["O", *_LABELS],
        model_max_length=256,
        marker_max_length=128,
        entity_max_length=_WIDEST,
    )
    model.classifier.bias.data[model.config.outside_id] = 100
    return model.eval().predict


def spancat(encoder: str) -> Callable[[list[str]], Any]:
    nlp = spancat_pipeline(encoder, _LABELS, _WIDEST, threshold=1.1)
    nlp.initialize()
    return lambda texts: list(nlp.pipe(texts, batch_size=32))


def main(peer: str, encoder: str, texts: list[str]) -> dict[str, Any]:
    tag = {"span_marker": span_marker, "spancat": spancat}[peer](encoder)
    tag(texts[:1])
    return {
        "start_up": time.process_time(),
        "seconds": seconds(tag, texts),
        "peak": peak_megabytes(),
        "latency": latency(lambda text: tag([text]), texts[:15]),
        "version": version("span-marker" if peer == "span_marker" else "spacy"),
    }


if __name__ == "__main__":
    print(json.dumps(main(**json.load(sys.stdin))))
