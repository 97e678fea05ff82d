"""Which form an export takes, and the exports of token classifiers and of ensembles."""

import errno
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nerkit
from nerkit.deployment.export import exporter, quantizing
from nerkit.models.folder import ModelFolder
from nerkit.testing.samples import sample_documents
from tests import plugin  # noqa: F401
from tests.cli import output_of, refusal_of
from tests.deployment.test_export import needs_onnx, scores, traced_once  # noqa: F401
from tests.deployment.test_standalone import WITHOUT_TORCH
from tests.prediction.test_independence import assert_independent, save_network
from tests.tiny import AWKWARD, build_classifier, model_config, save_terms, save_untrained, untrained

pytestmark = needs_onnx

STORED = Path(__file__).parents[1] / "stored"
# A network with attributes and no transformer, and its standalone export.
NETWORK, STANDALONE = STORED / "v3-attributes/network", STORED / "v3-attributes/standalone"
TEXTS = [
    *(document.text for document in AWKWARD),
    *("", " \n", "a", "no rash today", "awful cough today", "[SEP] \ud83d Re\u200bne\u0301 北京"),
    "pain in knees and hips " * 40,
]


def answers(model):
    """Each entity's ``meta``, by its document's number."""
    found = nerkit.load(model, device="cpu", threshold=0.1).pipe(TEXTS)
    return {(number, e): e.meta for number, document in enumerate(found) for e in document.entities}


def assert_same_answers(export, model):
    expected = scores(model, TEXTS, device="cpu", threshold=0.1)
    assert len(expected) > 10
    assert scores(export, TEXTS, threshold=0.1) == pytest.approx(expected, abs=1e-4)
    assert answers(export) == answers(model)


def ensemble(folder, *members, **config):
    nerkit.build({"source": {"type": "ensemble", "members": list(map(str, members))}, **config}, folder)
    return folder


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("secret-place")


@pytest.fixture(scope="module")
def classifier(home):
    folder = build_classifier(home / "classifier", positions=64)
    card = f"---\nlicense: mit\nlibrary_name: transformers\nbase_model: {home}\n---\nTuned from {home}."
    (folder / "README.md").write_text(card)
    return folder


@pytest.fixture(scope="module")
def terms(home):
    save_terms([["aspirin", "Drug", "D1"], ["rash", "ADR"]], home / "terms")
    return home / "terms"


@pytest.fixture(scope="module")
def exported_classifier(classifier, home):
    assert "a standalone export, which runs without torch" in output_of("export", classifier, home / "onnx")
    return home / "onnx"


def test_a_token_classifier_gives_its_own_entities(classifier, exported_classifier):
    assert_same_answers(exported_classifier, classifier)
    assert nerkit.load(exported_classifier).threshold == 0


def test_a_token_classifiers_card_keeps_its_licence_and_no_path(exported_classifier):
    card = (exported_classifier / "README.md").read_text()
    assert all(part in card for part in ("license: mit", "library_name: nerkit", "LOC, PER", "without torch"))
    assert not [file for file in exported_classifier.iterdir() if b"secret-place" in file.read_bytes()]


def test_in_int8_a_token_classifier_is_close_and_ignores_other_documents(classifier, tmp_path):
    report = nerkit.export(classifier, tmp_path / "int8", int8=True, data=AWKWARD * 3, tolerance=0.2)
    assert (report["form"], report["reasons"]) == ("standalone", [])
    assert 1e-4 < report["state_error"] < 0.1
    assert_independent(tmp_path / "int8")


def test_a_token_classifiers_large_tables_are_in_int8_too(tmp_path, monkeypatch):
    import onnx

    monkeypatch.setattr(quantizing, "_LARGE_TABLE", 1)
    nerkit.export(build_classifier(tmp_path / "model", "bpe", contextual=False), tmp_path / "int8", int8=True)
    weights = onnx.load(tmp_path / "int8/classifier.onnx").graph.initializer
    assert max(weights, key=lambda own: len(own.raw_data)).data_type == onnx.TensorProto.INT8


def test_a_token_classifiers_graph_that_is_wrong_is_not_kept(classifier, tmp_path, monkeypatch):
    run = exporter.Graph.__call__

    def blind_when_long(graph, ids, attention):
        return run(graph, ids=ids * (ids.shape[1] < 60), attention=attention)

    monkeypatch.setattr(exporter.Graph, "__call__", blind_when_long)
    assert "states are off" in refusal_of("export", classifier, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_mistakes_with_an_exported_token_classifier(exported_classifier, tmp_path):
    assert "cannot be exported" in refusal_of("export", exported_classifier, tmp_path / "again")
    assert "runs on the CPU" in refusal_of("predict", exported_classifier, "--text", "a", "--device", "cuda")
    for name in ("classifier.onnx", "tokenizer.json"):
        damaged = shutil.copytree(exported_classifier, tmp_path / name)
        (damaged / name).write_text("cut")
        assert "incomplete or damaged" in refusal_of("predict", damaged, "--text", "a")


@pytest.fixture(scope="module")
def nested(classifier, terms, home):
    """A fitted ensemble with a stage. Its members are a network, an export and another ensemble."""
    inner = ensemble(home / "inner", classifier, terms)
    keys = {"stages": ["context"], "data": {"validation": AWKWARD}, "card": {"license": "mit"}}
    return ensemble(home / "nested", NETWORK, STANDALONE, inner, **keys)


@pytest.fixture(scope="module")
def exported_ensemble(nested, home):
    report = nerkit.export(nested, home / "nested-onnx", standalone=True)
    assert (report["form"], report["reasons"], report["plugins"]) == ("standalone", [], [])
    return home / "nested-onnx"


def test_an_ensemble_keeps_its_entities_attributes_and_stages(nested, exported_ensemble):
    assert_same_answers(exported_ensemble, nested)
    written = {name for meta in answers(exported_ensemble).values() for name in meta["attributes"]}
    assert written >= {"severity", "hypothetical"}


def test_an_ensemble_keeps_its_decision_card_and_training_data(nested, exported_ensemble):
    before, after = ModelFolder(nested), ModelFolder(exported_ensemble)
    for key in ("threshold", "calibration", "selector"):
        assert after.manifest[key] == before.manifest[key]
    assert after.read_card().startswith("---\nlibrary_name: nerkit") and "license: mit" in after.read_card()
    assert set(after.training_data()) == set(before.training_data()) != set()
    assert not list(exported_ensemble.rglob("*.safetensors"))
    assert (after.member(1) / "network.onnx").read_bytes() == (STANDALONE / "network.onnx").read_bytes()


def test_an_exported_ensemble_runs_without_torch(exported_ensemble, tiny_corpus):
    arguments = ["predict", str(exported_ensemble), tiny_corpus]
    # The stages need SciPy, which the install without torch has.
    program = WITHOUT_TORCH.replace('"scipy", ', "")
    result = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, output_of(*arguments)), result.stderr


def test_in_int8_an_ensemble_ignores_other_documents(nested, tmp_path):
    assert nerkit.export(nested, tmp_path / "int8", int8=True)["form"] == "standalone"
    assert b"MatMulInteger" in (tmp_path / "int8/members/2/members/0/classifier.onnx").read_bytes()
    assert_independent(tmp_path / "int8")


def test_an_ensemble_of_encoder_only_members_is_called_that(tiny_run, tmp_path):
    model = ensemble(tmp_path / "model", tiny_run, STANDALONE)
    assert nerkit.export(model, tmp_path / "out", encoder_only=True)["form"] == "encoder-only"


def test_a_standalone_export_says_what_its_tagger_needs(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(nerkit.PosTagger.by_name("learned"), "further_needs", "a lexicon")
    config = model_config(decoder="tagger", embedders=["pos"], contextualizer="none")
    save_untrained(untrained(config, sample_documents())[0], tmp_path / "model")
    assert nerkit.export(tmp_path / "model", tmp_path / "out")["form"] == "standalone"
    assert "tagger needs a lexicon" in caplog.text


def test_an_ensemble_with_nothing_left_to_export_is_refused(exported_ensemble, tmp_path):
    assert "without torch already" in refusal_of("export", exported_ensemble, tmp_path / "again")
    assert not list(tmp_path.iterdir())


def test_members_that_cannot_be_exported_are_copied_and_named(classifier, tmp_path, monkeypatch):
    nerkit.build({"source": {"type": "test_patterns", "patterns": {"ADR": "pain"}}}, tmp_path / "own")
    model = ensemble(tmp_path / "model", classifier, tmp_path / "own", STORED / "v1-models/export")
    report = nerkit.export(model, tmp_path / "out")
    assert (report["form"], report["plugins"]) == ("partial", ["tests.plugin"])
    assert report["reasons"] == [
        "Member 1: It is made by a plugin, which cannot be exported and needs whatever its plugin imports.",
        "Member 2: It is an encoder-only export, which cannot be exported and needs torch.",
    ]
    assert "It is not standalone" in (tmp_path / "out/README.md").read_text()
    assert_same_answers(tmp_path / "out", model)

    monkeypatch.setattr(exporter, "write_graph", lambda *_: pytest.fail("it was refused too late"))
    assert " ".join(report["reasons"]) in refusal_of("export", model, tmp_path / "strict", "--standalone")


def test_a_language_model_among_the_members_is_copied_without_being_asked(classifier, tmp_path, monkeypatch):
    pytest.importorskip("openai", reason="needs the llm extra")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    nerkit.build(
        {"source": {"type": "llm", "labels": {"ADR": "a reaction"}, "name": "any"}}, tmp_path / "llm"
    )
    report = nerkit.export(ensemble(tmp_path / "model", tmp_path / "llm", classifier), tmp_path / "out")
    [reason] = report["reasons"]
    assert report["form"] == "partial" and reason.endswith("needs the llm extra and a server.")


def test_a_stage_that_needs_torch_is_kept_and_named(classifier, tiny_encoder, tmp_path):
    (tmp_path / "concepts.csv").write_text("id,term\nR1,rash\nR2,muscle pain\n")
    variables = {"model": classifier, "terminology": tmp_path / "concepts.csv", "encoder": tiny_encoder}
    nerkit.build("link", tmp_path / "model", variables=variables)
    reason = "The stage 'link' needs torch for its sentence encoder."
    printed = output_of("export", tmp_path / "model", tmp_path / "out")
    assert f"a partial export, which is not standalone.\n{reason}" in printed
    assert nerkit.load(tmp_path / "out").stages
    refusal = refusal_of("export", tmp_path / "model", tmp_path / "strict", "--standalone")
    assert reason in refusal and "student" not in refusal


@pytest.fixture
def falsely_traceable(own_registry, tiny_encoder, tmp_path):
    """Saves a network with a plugin that claims to be traceable, and is not."""

    @nerkit.Contextualizer.register("faulty")
    class Faulty(nerkit.Contextualizer, nerkit.Traceable):
        def __init__(self, input_dim: int, fault: str):
            super().__init__()
            self.output_dim, self.fault = input_dim, fault

        def forward(self, states, mask):
            return states if states.max() > 0 else -states

        def traceable_form(self):
            return {"forward": lambda states, mask: 2 * states} if self.fault == "is wrong" else {}

    def save(fault):
        embedders = [{"type": "transformer", "name": tiny_encoder, "layers": 0}]
        contextualizer = {"type": "faulty", "fault": fault}
        config = model_config(decoder="tagger", embedders=embedders, contextualizer=contextualizer)
        return save_network(tmp_path / "model", config)

    return save


@pytest.mark.parametrize(
    ("fault", "reason"), [("fails", "could not be traced"), ("is wrong", "states are off by 100.00%")]
)
def test_after_a_bad_trace_only_the_encoder_is_exported(falsely_traceable, tmp_path, fault, reason):
    model = falsely_traceable(fault)
    report = json.loads(output_of("export", model, tmp_path / "out", "--json"))
    [given] = report["reasons"]
    assert report["form"] == "encoder-only" and reason in given
    assert [path.name for path in (tmp_path / "out").rglob("*.onnx")] == ["encoder.onnx"]
    assert_same_answers(tmp_path / "out", model)
    assert reason in refusal_of("export", model, tmp_path / "strict", "--standalone")
    assert {path.name for path in tmp_path.iterdir()} == {"model", "out"}


def test_a_full_disk_is_not_taken_for_a_bad_trace(tmp_path, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(exporter, "write_standalone", fill_the_disk)
    assert f"Could not write {tmp_path / 'out'}: No space" in refusal_of("export", NETWORK, tmp_path / "out")


def test_the_two_forms_exclude_each_other(tmp_path):
    with pytest.raises(nerkit.NerkitError, match="standalone=True and encoder_only=True"):
        nerkit.export(NETWORK, tmp_path / "out", standalone=True, encoder_only=True)
