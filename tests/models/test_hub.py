"""Encoders, models and word vectors on the Hugging Face Hub, which a server on loopback stands in for."""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import ModelCard, constants

import nerkit
from nerkit.features.vectors import read_vectors
from tests.cli import output_of, refusal_of
from tests.models.test_card import example_in
from tests.modules.test_transformer import embedder
from tests.tiny import build_classifier, build_encoder, experiment, model_config, save_untrained, untrained

_FILE = re.compile(r"/(?P<name>\w+/\w+)/resolve/(?P<revision>\w+)/(?P<file>[^?]+)")
_API = re.compile(
    r"/api/models/(?P<name>\w+/\w+)(/(?P<route>revision|tree)/(?P<revision>\w+))?(?P<file>[^?]*)"
)


def sha1(content):
    return hashlib.sha1(content).hexdigest()


class Hub(BaseHTTPRequestHandler):
    """Serves ``OWNER/NAME`` at ``REVISION`` from the folder ``root/NAME/REVISION``.

    The owner says what goes wrong: ``gated``, ``busy``, ``mute`` (no answer), or ``cut`` (half the weights).
    """

    root: Path

    def do_GET(self):
        asked = _FILE.match(self.path) or _API.match(self.path)
        if asked is None:
            return self.answer(404)
        owner, name = asked["name"].split("/")
        if owner == "mute":
            return None
        if owner == "busy":
            return self.answer(503)
        if owner == "gated":
            return self.answer(401, **{"X-Error-Code": "GatedRepo"})
        if not (self.root / name).is_dir():
            return self.answer(401, **{"X-Error-Code": "RepoNotFound"})
        revision = asked["revision"] or "main"
        by_commit = {sha1(folder.name.encode()): folder for folder in (self.root / name).iterdir()}
        commit = revision if revision in by_commit else sha1(revision.encode())
        if commit not in by_commit:
            return self.answer(404, **{"X-Error-Code": "RevisionNotFound"})

        folder = by_commit[commit]
        files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}
        if asked.re is _API and not asked["file"]:
            tree = [{"type": "file", "path": p, "size": len(c), "oid": sha1(c)} for p, c in files.items()]
            info = {"id": asked["name"], "sha": commit, "siblings": [{"rfilename": path} for path in files]}
            return self.answer(200, json.dumps(tree if asked["route"] == "tree" else info).encode())
        if asked["file"] not in files:
            return self.answer(404, **{"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit})
        content = files[asked["file"]]
        is_cut = owner == "cut" and asked["file"].endswith((".safetensors", ".vec"))
        return self.answer(200, content, is_cut, **{"ETag": sha1(content), "X-Repo-Commit": commit})

    do_HEAD = do_GET

    def do_POST(self):
        """The steps of an upload. Each file is to come inside the commit, as small ones do on the Hub."""
        body = self.rfile.read(int(self.headers["Content-Length"]))
        address = f"http://{self.headers['Host']}"
        if self.path == "/api/repos/create":
            reply = {"url": "{}/{organization}/{name}".format(address, **json.loads(body))}
        elif self.path == "/api/validate-yaml":
            reply = {"errors": [], "warnings": []}
        elif self.path.endswith("/preupload/main"):
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            reply = {"files": [{"path": file["path"], **mode} for file in json.loads(body)["files"]]}
        else:
            repository = _API.match(self.path)["name"]
            for file in (
                line["value"] for line in map(json.loads, body.splitlines()) if line["key"] == "file"
            ):
                path = self.root / repository.partition("/")[2] / "main" / file["path"]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(base64.b64decode(file["content"]))
            commit = sha1(b"main")
            reply = {"commitUrl": f"{address}/{repository}/commit/{commit}", "commitOid": commit}
        self.answer(200, json.dumps(reply).encode())

    def answer(self, status, content=b"", is_cut=False, **headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if is_cut else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def hub_address(tmp_path_factory, tiny_encoder):
    Hub.root = root = tmp_path_factory.mktemp("hub")
    shutil.copytree(tiny_encoder, root / "encoder/main")
    build_encoder(root / "encoder/v1", hidden_size=8)
    (root / "encoder/main/words.vec").write_text("pain 1 2\n")
    build_classifier(root / "classifier/main")
    (root / "classifier/main/checkpoint").mkdir()
    for unwanted in ("pytorch_model.bin", "modeling.py", "checkpoint/model.safetensors"):
        (root / "classifier/main" / unwanted).write_text("not wanted")
    for revision, label in [("main", "New"), ("v1", "Old")]:
        documents = [nerkit.Document("took it", [nerkit.Entity(label, ((0, 4),))])]
        save_untrained(untrained(model_config(decoder="br"), documents)[0], root / "model" / revision)
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(autouse=True)
def hub(hub_address, tmp_path, monkeypatch):
    template = hub_address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "ENDPOINT", hub_address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", hub_address)
    # transformers keeps a client of its own, which remembers its address.
    monkeypatch.setattr("transformers.utils.hub._hf_api", None, raising=False)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    # The client waits between its tries.
    monkeypatch.setattr(time, "sleep", lambda seconds: None)


def test_an_encoders_revision(tiny_encoder):
    assert embedder("owner/encoder").output_dim == 32
    assert embedder("owner/encoder", revision="v1").output_dim == 8
    with pytest.raises(nerkit.NerkitError, match="no such revision"):
        embedder("owner/encoder", revision="v2")
    with pytest.raises(nerkit.NerkitError, match="is a folder"):
        embedder(tiny_encoder, revision="v1")


def test_a_models_revision():
    assert nerkit.load("owner/model").labels == ["New"]
    assert nerkit.load("owner/model", revision="v1").labels == ["Old"]
    assert nerkit.load(f"owner/model@{sha1(b'v1')}").labels == ["Old"]
    assert '"Old"' in output_of("predict", "owner/model@v1", "--text", "took it", "--threshold", 0.0001)
    assert "no such revision" in refusal_of("predict", "owner/model@v2", "--text", "took it")
    with pytest.raises(nerkit.NerkitError, match="Give one"):
        nerkit.load("owner/model@v1", revision="main")
    with pytest.raises(nerkit.NerkitError, match="Leave the revision out"):
        nerkit.load(Hub.root / "model/main", revision="v1")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gated/{}", "Accept its terms"),
        ("cut/{}", "failed or broke off"),
        ("mute/{}", "failed or broke off"),
        ("busy/{}", "status 503"),
        ("owner/no_{}", "Check the name"),
    ],
)
def test_each_failure_has_its_own_message(name, cause):
    assert cause in refusal_of("predict", name.format("model"), "--text", "a")
    with pytest.raises(nerkit.NerkitError, match=cause):
        embedder(name.format("encoder"))
    with pytest.raises(nerkit.NerkitError, match=cause):
        read_vectors(f"hf://{name.format('encoder')}/words.vec", ["pain"])


def test_offline_mode_is_named(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert "HF_HUB_OFFLINE" in refusal_of("predict", "owner/model", "--text", "a")
    with pytest.raises(nerkit.NerkitError, match="HF_HUB_OFFLINE"):
        embedder("owner/encoder")


def test_an_encoder_is_not_taken_for_a_model(tmp_path):
    assert "--var encoder=owner/encoder" in refusal_of("predict", "owner/encoder", "--text", "a")
    assert not list(tmp_path.rglob("model.safetensors"))


def test_a_token_classifier_is_fetched_without_code_or_pickles_and_then_opens_offline(tmp_path, monkeypatch):
    assert nerkit.load("owner/classifier").labels == ["LOC", "PER"]
    assert not [file for file in tmp_path.rglob("*") if file.is_file() and file.read_bytes() == b"not wanted"]
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert nerkit.load("owner/classifier").labels == ["LOC", "PER"]


def test_a_model_is_uploaded_with_the_hubs_command_and_its_cards_example_loads_it(
    hub_address, tiny_corpus, tmp_path
):
    config = experiment(tiny_corpus, decoder="br", epochs=1)
    config["card"] = {"name": "owner/uploaded", "license": "mit"}
    nerkit.train(config, tmp_path / "run", device="cpu")
    # The command may reach only the mock, and sees no token of the user's.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {f"HF_HUB_DISABLE_{feature}": "1" for feature in ("UPDATE_CHECK", "TELEMETRY", "XET")}
    environment |= {"HF_ENDPOINT": hub_address, "HF_HOME": str(tmp_path / "home"), "HF_TOKEN": "hf_mock"}
    hf = shutil.which("hf", path=Path(sys.executable).parent)
    subprocess.run([hf, "upload", "owner/uploaded", tmp_path / "run" / "model"], env=environment, check=True)

    card = ModelCard.load(Hub.root / "uploaded/main/README.md")
    assert card.data.license == "mit"
    exec(example_in(card.text), names := {})
    uploaded, local = (
        [
            (entity, entity.score)
            for entity in next(predictor.pipe(["took aspirin"], threshold=0.001)).entities
        ]
        for predictor in (names["predictor"], nerkit.load(tmp_path / "run"))
    )
    assert uploaded == local != []
