"""Every decoder gives the same answers in a standalone export as in torch."""

import functools
import json
import subprocess
import sys

import numpy as np
import pytest
import torch

import nerkit
from tests.attributes import CORPUS
from tests.deployment.test_export import needs_onnx
from tests.deployment.test_standalone import WITHOUT_TORCH
from tests.prediction.test_independence import assert_independent
from tests.tiny import AWKWARD, BIAFFINE, BR, forest, model_config, save_untrained, sentence, untrained

pytestmark = needs_onnx

SENTENCES = [sentence(*document.text.split()) for document in [*AWKWARD, CORPUS[0]]] + [sentence("pain")]
FLOOR = 0.02
LSTM = {"type": "lstm", "hidden": 4}
# Has few steps, and so is quick to trace.
PLAIN = BIAFFINE | {"distance": False, "interior": False, "bilinear": False}
CHARACTERS = [{"type": "characters", "dim": 8, "hidden": 24}]
ONE_WIDTH = BR | {"proposer": {"type": "listed", "widths": [1]}, "regressor": "none"}
WORD_PAIRS = {"type": "word_pairs", "hidden": 8, "channels": 4, "dilations": [2], "max_spans": 20}
# The caps are low enough to bite. The trained hybrid of `tiny_run` has the third scratchpad.
DECODERS = {
    # As in the paper's recipe.
    "forest": forest(
        BIAFFINE | {"hidden": 9},
        BIAFFINE | {"interior": False, "channels": 2},
        extractor=LSTM,
        root_scratchpad=True,
        max_paths=12,
    ),
    "backward_forest": forest(
        PLAIN,
        BR | {"positives": "iou", "extractor": LSTM},
        type="backward_forest",
        scratchpad="none",
        ending="childless",
        gate=0.4,
        max_paths=12,
    ),
    "word_pairs": WORD_PAIRS,
    "crf": {"type": "crf", "max_spans": 20},
    # Each member abstains on something else.
    "vote": {
        "type": "vote",
        "members": [
            {"type": "gaps", "detector": PLAIN, "max_spans": 40, "max_outer_spans": 5},
            {"type": "spans", "detector": ONE_WIDTH},
            {"type": "vote", "members": ["tagger", forest(PLAIN, PLAIN, depth=1)]},
        ],
    },
}


def save_network(folder, config, documents=AWKWARD):
    """An untrained model whose weights are large enough that its scores spread out."""
    pipeline, _ = untrained(config, documents, window=32)
    for name, parameter in pipeline.model.named_parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
        # So that a forest's paths go on.
        if "continuation" in name and name.endswith(("grid.first.bias", "classifier.layers.3.bias")):
            parameter.data += 4
    save_untrained(pipeline, folder)
    return folder


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """Gives the folders of a model with that decoder, and of its export. The forest has attributes too."""

    @functools.cache
    def pair(name):
        folder = tmp_path_factory.mktemp(name)
        config = model_config(decoder=DECODERS[name], embedders=CHARACTERS, contextualizer="none")
        if name == "forest":
            config["attributes"] = {"head": {"hidden": 8}, "min_examples": 1}
        save_network(folder / "model", config, [*AWKWARD, *CORPUS])
        nerkit.export(folder / "model", folder / "export", standalone=True)
        return folder / "model", folder / "export"

    return pair


def leaves(value):
    if isinstance(value, list | tuple):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def assert_decodes_the_same(model, export, floor=FLOOR):
    """Compare all candidates and traces, and return the model's."""
    original, exported = (nerkit.load(folder, device="cpu").source for folder in (model, export))
    for name in ("finds_discontinuous", "finds_overlapping"):
        assert getattr(exported, name) == getattr(original, name)
    # In a batch of one word there is no room for a child, and at a floor of 1 there is not even a root.
    for sentences, own_floor in [(SENTENCES[-1:], floor), (SENTENCES, 1.0), (SENTENCES, floor)]:
        expected, found = (source.decode(sentences, own_floor, True) for source in (original, exported))
        for one, other in zip(expected, found, strict=True):
            assert leaves(sorted(other.entities)) == pytest.approx(leaves(sorted(one.entities)), abs=1e-4)
            assert {e[:2]: own for e, own in other.attributes.items()} == {
                e[:2]: own for e, own in one.attributes.items()
            }
            traces = [
                sorted((key, sorted(items)) for key, items in own.trace_items().items())
                for own in (one, other)
            ]
            assert leaves(traces[1]) == pytest.approx(leaves(traces[0]), abs=1e-4)
    return expected


def most_fragments(decoded):
    return max(len(entity.fragments) for own in decoded for entity in own.entities)


def test_every_decoder_has_an_exported_form():
    assert nerkit.ExportedDecoder.list_available() == nerkit.Decoder.list_available()


def test_every_shipped_part_of_a_network_can_be_traced():
    kinds = ("TokenEmbedder", "Contextualizer", "Decoder", "SpanDetector", "SpanProposer", "SpanExtractor")
    for kind in (*kinds, "FeatureMaps", "Regressor", "Scratchpad", "AttributeHead"):
        base = getattr(nerkit, kind)
        for cls in map(base.by_name, base.list_available()):
            assert nerkit.Traceable in cls.__bases__ or not cls.__module__.startswith("nerkit."), cls


def test_the_parts_that_learn_which_spans_to_score_give_the_originals_candidates(tmp_path):
    ends = {"type": "likely_ends", "hidden": 8, "min_chance": 0.05}
    members = [
        *({"type": "spans", "detector": ONE_WIDTH | {"proposer": own}} for own in ("boundary", "biaffine")),
        forest(ends, ends | {"min_chance": 0.001}, scratchpad="none", depth=2),
    ]
    dilated = {"type": "dilated", "hidden": 8, "dilations": [1, 3]}
    decoder = {"type": "vote", "members": members}
    config = model_config(decoder=decoder, embedders=CHARACTERS, contextualizer=dilated)
    nerkit.export(save_network(tmp_path / "model", config), tmp_path / "export", standalone=True)
    assert most_fragments(assert_decodes_the_same(tmp_path / "model", tmp_path / "export")) == 2


@pytest.mark.parametrize(
    ("name", "trace", "fragments"),
    [
        ("forest", "nodes", 3),
        ("backward_forest", "backward_nodes", 2),
        ("word_pairs", "chains", 3),
        ("crf", "tags", 1),
        ("vote", "members", 2),
    ],
)
def test_it_gives_the_originals_candidates_and_trace_whatever_the_batch(pair, name, trace, fragments):
    decoded = assert_decodes_the_same(*pair(name))
    assert most_fragments(decoded) >= fragments
    assert all(own.trace_items()[trace] for own in decoded[:-1])
    assert_independent(pair(name)[1])


def test_a_trained_hybrid_gives_its_originals_candidates(tiny_run, tmp_path):
    assert nerkit.export(tiny_run, tmp_path / "export", standalone=True)["agreement"] == 1
    decoded = assert_decodes_the_same(tiny_run, tmp_path / "export", floor=0.1)
    assert most_fragments(decoded) == 3
    assert all(own.proposals for own in decoded)


def test_a_cap_that_drops_paths_is_reported(pair, caplog):
    nerkit.load(pair("forest")[1]).source.decode(SENTENCES, FLOOR, False)
    assert caplog.text.count("raise max_paths") == 1


def test_a_forest_gives_attributes_to_given_entities(pair):
    expected, found = (
        [[e.meta for e in own.entities] for own in nerkit.load(folder).pipe(CORPUS, given_entities=True)]
        for folder in pair("forest")
    )
    assert found == expected
    assert len({json.dumps(meta) for own in found for meta in own}) > 1


def test_no_exported_decoder_needs_torch():
    imports = "import nerkit; [*map(nerkit.ExportedDecoder.by_name, nerkit.ExportedDecoder.built_ins)]"
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH.partition("from nerkit")[0] + imports], check=True)


def test_in_int8_the_decoders_stay_close_and_owe_nothing_to_the_batch(tiny_encoder, tmp_path):
    members = [forest(PLAIN, None), WORD_PAIRS, "crf"]
    embedders = [{"type": "transformer", "name": tiny_encoder, "layers": 1}]
    decoder = {"type": "vote", "members": members}
    config = model_config(decoder=decoder, embedders=embedders, contextualizer="none")
    model = save_network(tmp_path / "model", config)
    nerkit.export(model, tmp_path / "int8", standalone=True, int8=True)
    assert_independent(tmp_path / "int8")
    exact, rounded = (
        {
            (number, *entity[:2]): entity.score
            for number, own in enumerate(nerkit.load(folder).source.decode(SENTENCES, FLOOR, False))
            for entity in own.entities
        }
        for folder in (model, tmp_path / "int8")
    )
    assert any(len(fragments) > 1 for _, _, fragments in exact.keys() & rounded.keys())
    assert np.mean([abs(score - rounded.get(key, 0)) for key, score in exact.items()]) < 0.02


@pytest.fixture
def own_decoders(own_registry):
    @nerkit.Decoder.register("words")
    class Words(nerkit.Decoder, nerkit.Traceable):
        def __init__(self, input_dim, vocabulary):
            super().__init__()
            self.label = vocabulary.labels[0]
            self.output = torch.nn.Linear(input_dim, 1)

        def forward(self, states, mask, floor, trace=False):
            scores = self.graph_outputs(states, mask, floor)["scores"].numpy()
            return ExportedWords([self.label]).decode({"scores": scores, "mask": mask.numpy()}, floor, trace)

        def graph_outputs(self, states, mask, floor):
            return {"scores": self.output(states)[..., 0].sigmoid()}

        def exported_config(self, longest):
            return {"type": "words"}

    @nerkit.ExportedDecoder.register("words")
    class ExportedWords(nerkit.ExportedDecoder):
        def __init__(self, labels):
            self.label = labels[0]

        def decode(self, outputs, floor, trace):
            decoded = [nerkit.Decoded() for _ in outputs["mask"]]
            for row, word in np.argwhere(outputs["mask"]).tolist():
                score = float(outputs["scores"][row, word])
                decoded[row].entities.append(nerkit.TokenEntity(self.label, ((word, word + 1),), score))
            return decoded

    @nerkit.Decoder.register("first_only")
    class FirstOnly(nerkit.Decoder.by_name("tagger"), nerkit.Traceable):
        def forward(self, *arguments):
            return [nerkit.Decoded(own.entities[:1]) for own in super().forward(*arguments)]

    @nerkit.Scratchpad.register("scaled")
    class Scaled(nerkit.Scratchpad, nerkit.Traceable):
        def forward(self, memory, mask, state):
            return memory * state[:, None] if state.isfinite().all() else memory

        def traceable_form(self):
            return {"forward": lambda memory, mask, state: memory * state[:, None]}

    return own_registry


def test_a_plugins_decoder_and_scratchpad_are_held_and_the_first_is_still_needed(own_decoders, tmp_path):
    decoder = {"type": "vote", "members": ["words", forest(PLAIN, PLAIN, scratchpad="scaled", depth=2)]}
    model = save_network(tmp_path / "model", model_config(decoder=decoder, contextualizer="none"))
    nerkit.export(model, tmp_path / "export", standalone=True)
    assert most_fragments(assert_decodes_the_same(model, tmp_path / "export")) == 2
    own_decoders()
    with pytest.raises(nerkit.NerkitError, match=f"made with the plugin {__name__}"):
        nerkit.load(tmp_path / "export")


def test_a_decoder_that_changes_only_its_forward_is_refused(own_decoders, tmp_path):
    model = save_network(tmp_path / "model", model_config(decoder={"type": "first_only"}))
    with pytest.raises(nerkit.NerkitError, match="cannot hold the decoder 'first_only'"):
        nerkit.export(model, tmp_path / "export", standalone=True)
