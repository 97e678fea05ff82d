"""Every component that ships goes through the kit that users' components go through."""

import pytest

import nerkit
from nerkit.testing import check_component
from tests.tiny import BIAFFINE, BR, forest

KINDS = (
    *(
        nerkit.TokenEmbedder,
        nerkit.Contextualizer,
        nerkit.FeatureMaps,
        nerkit.SpanProposer,
        nerkit.SpanExtractor,
    ),
    *(nerkit.Regressor, nerkit.SpanDetector, nerkit.Scratchpad, nerkit.Decoder, nerkit.Selector),
    *(nerkit.Metric, nerkit.Tokenizer, nerkit.SentenceSplitter, nerkit.Loss, nerkit.Augmenter),
    nerkit.AttributeHead,
)
REQUIRED = {
    "backward_forest": forest(BIAFFINE, BIAFFINE),
    "lstm": {"hidden": 8},
    "listed": {"widths": [1, 3]},
    "parallel": {"layers": 3, "dim": 16},
}
VARIANTS = [
    (nerkit.TokenEmbedder, "transformer", {"pooling": "max", "mix_layers": 2, "window": 12}),
    (nerkit.TokenEmbedder, "transformer", {"pooling": "first", "freeze": 1, "gradient_checkpointing": True}),
    (nerkit.TokenEmbedder, "transformer", {"pooling": "last", "dropout": 0}),
    (nerkit.TokenEmbedder, "characters", {"encoder": "lstm"}),
    (nerkit.TokenEmbedder, "word_vectors", {"dim": 8, "lstm": 8, "min_count": 1}),
    (
        nerkit.SpanDetector,
        "boundary_regression",
        {"head": "softmax", "positives": "iou", "hard_negatives": 5, "keep_proposals": False},
    ),
    (
        nerkit.SpanDetector,
        "boundary_regression",
        {
            "feature_maps": {"type": "stacked"},
            "proposer": "boundary",
            "extractor": {"type": "lstm", "hidden": 8},
        },
    ),
    (nerkit.SpanDetector, "biaffine", {"distance": False, "interior": False}),
    (nerkit.SpanDetector, "biaffine", {"bilinear": False}),
    (nerkit.SpanDetector, "biaffine", {"channels": 4, "smoothing": 0.1}),
    (
        nerkit.Decoder,
        "forest",
        forest(BR, BIAFFINE, ending="childless", root_scratchpad=True, distance=False),
    ),
    (nerkit.Decoder, "forest", {"depth": 1}),
    (nerkit.Decoder, "forest", forest(BIAFFINE, None)),
    (nerkit.Decoder, "gaps", {"detector": BR}),
    (nerkit.Decoder, "gaps", {"detector": "likely_ends"}),
    (nerkit.Decoder, "forest", forest("likely_ends", "likely_ends")),
    (nerkit.TokenEmbedder, "transformer", {"layers": 0}),
    (nerkit.Augmenter, "mention_replacement", {"rate": 1}),
    (nerkit.Callback, "adversarial", {}),
    (nerkit.Callback, "jsonl", {}),
]
CASES = [
    (base, name, REQUIRED.get(name, {}))
    for base in KINDS
    for name in base.list_available()
    if base.by_name(name).__module__.startswith("nerkit.")
] + VARIANTS


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
@pytest.mark.parametrize(
    ("base", "name", "arguments"), CASES, ids=[f"{base.kind}-{name}" for base, name, _ in CASES]
)
def test_it_keeps_its_contract(base, name, arguments, device, tiny_encoder):
    named = {"name": tiny_encoder} if name == "transformer" else {}
    check_component(base.by_name(name), named | arguments, device=device)


def test_the_native_reader_keeps_its_contract(tiny_corpus):
    check_component(nerkit.DatasetReader.by_name("jsonl"), source=tiny_corpus)
