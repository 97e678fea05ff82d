"""Make the install that the Dockerfile makes, which has no torch, and run small exports in it.

python .ci/standalone.py SCRATCH
"""

import json
import socket
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from image import Image

import nerkit

REPOSITORY = Path(__file__).resolve().parents[1]
# At the end, so that nerkit itself is the one that is installed.
sys.path.append(str(REPOSITORY))

from tests import attributes, tiny  # noqa: E402

# A tiny model with attributes and stages is trained and exported for each. The first also joins the ensemble.
DECODERS = {
    "tagger": tiny.DECODERS["tagger"],
    "forest": tiny.DECODERS["hybrid"],
    # Each of the other decoders is a member here, so that all of them run.
    "vote": {
        "type": "vote",
        "members": [
            tiny.DECODERS["br"],
            {"type": "gaps", "detector": "likely_ends"},
            tiny.forest(tiny.BIAFFINE, tiny.BIAFFINE, type="backward_forest"),
            {"type": "word_pairs", "hidden": 8, "channels": 4},
            "crf",
        ],
    },
}
TEXT = "Lipitor gave me joint and muscle pain."
TERMINOLOGY = "id,term\nR1,rash\nR2,myalgia\nR2,muscle pain\n"
MOST_MEGABYTES = 470


def check_size(image: Image) -> None:
    sizes = (path.stat().st_size for path in (image.environment / "lib").rglob("*") if path.is_file())
    megabytes = sum(sizes) / 1e6
    assert megabytes < MOST_MEGABYTES, f"The standalone install takes {megabytes:.0f} MB."
    for package in ("torch", "transformers"):
        assert not list(image.environment.glob(f"lib/*/site-packages/{package}"))
    print(f"The standalone install takes {megabytes:.0f} MB.")


def served_answer(image: Image, model: Path) -> dict[str, Any]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    body = json.dumps({"documents": [TEXT]}).encode()
    request = Request(f"http://127.0.0.1:{port}/predict", body, {"Content-Type": "application/json"})
    with image.start(model, port) as server:
        try:
            while server.poll() is None:
                try:
                    return json.load(build_opener(ProxyHandler({})).open(request))["documents"][0]
                except OSError as error:
                    if not isinstance(getattr(error, "reason", None), ConnectionRefusedError):
                        raise
                    time.sleep(0.2)
            sys.exit("The server stopped before it answered.")
        finally:
            server.terminate()


def check_commands(image: Image, scratch: Path, terminology: Path) -> None:
    """Predict, serve, evaluate and link with a student of a pretrained encoder, in int8."""
    run, export, gold = scratch / "run", scratch / "export", scratch / "gold.jsonl"
    variables = {"teacher": "unused", "text": [], "train": "train", "format": "quickstart"}
    nerkit.train("distill", run, variables=variables | {"layers": 1, "epochs": 2})
    nerkit.write(nerkit.read("validation", "quickstart"), gold)
    nerkit.export(run, export, standalone=True, int8=True)

    predicted = json.loads(image.output_of("nerkit", "predict", export, "--text", TEXT))
    assert predicted["entities"]
    assert predicted == served_answer(image, export)
    nerkit.write([nerkit.load(export)(TEXT)], with_torch := scratch / "with_torch.jsonl")
    assert predicted["entities"] == json.loads(with_torch.read_bytes())["entities"]
    assert json.loads(image.output_of("nerkit", "evaluate", export, gold, "--json"))["f1"] > 0.5

    linked = scratch / "linked"
    settings = (f"--var=model={export}", f"--var=terminology={terminology}")
    image.output_of("nerkit", "build", "link", *settings, "--output", linked)
    assert '"R2"' in image.output_of("nerkit", "predict", linked, "--text", TEXT)
    print("It predicts, serves, evaluates and links.")


def tiny_models(scratch: Path, terminology: Path) -> Iterator[tuple[Path, set[str]]]:
    """A model of each kind, with the keys that its entities' ``meta`` must have."""
    described = {"attributes", "concepts"}
    stages = [{"type": "link", "terminology": str(terminology)}, "context"]
    for name, decoder in DECODERS.items():
        nerkit.train(attributes.with_head(decoder=decoder) | {"stages": stages}, scratch / name, device="cpu")
        yield scratch / name, described

    classifier = tiny.build_classifier(scratch / "classifier", positions=64)
    yield classifier, set()

    tiny.save_terms([["today", "Time"]], scratch / "terms")
    members = [scratch / next(iter(DECODERS)), classifier, scratch / "terms"]
    nerkit.build({"source": {"type": "ensemble", "members": list(map(str, members))}}, scratch / "ensemble")
    yield scratch / "ensemble", described


def check_same_entities(image: Image, model: Path, meta_keys: set[str], texts: Path) -> None:
    """Compare a model's answers in torch with those of its float32 export in the image."""
    export, answers = model.with_name(f"{model.name}-export"), model.with_name(f"{model.name}.jsonl")
    nerkit.export(model, export, standalone=True)
    image.output_of("nerkit", "predict", export, texts, "--output", answers)
    expected = list(nerkit.load(model, device="cpu").pipe(nerkit.read(texts)))
    assert [own.entities for own in nerkit.read(answers)] == [own.entities for own in expected], model.name

    originals = [entity for document in expected for entity in document.entities]
    exported = [entity for document in nerkit.read(answers) for entity in document.entities]
    assert originals and meta_keys <= {key for entity in originals for key in entity.meta}, model.name
    for original, entity in zip(originals, exported, strict=True):
        assert abs(entity.score - original.score) < 1e-3 and entity.meta == original.meta, (original, entity)
    print(f"The export of the {model.name} gives its model's {len(originals)} entities.")


def main(scratch: Path) -> None:
    image = Image(REPOSITORY, scratch / "image")
    image.build()
    check_size(image)
    terminology, texts = scratch / "concepts.csv", scratch / "texts.jsonl"
    terminology.write_text(TERMINOLOGY)
    nerkit.write((nerkit.Document(document.text) for document in attributes.CORPUS), texts)
    check_commands(image, scratch, terminology)
    for model, meta_keys in tiny_models(scratch, terminology):
        check_same_entities(image, model, meta_keys, texts)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
