"""``nerkit serve``"""

import os
from typing import Annotated

import typer

import nerkit
from nerkit.commands.options import Compile, Device, IncludePackage, Model, Precision, Threshold, include
from nerkit.errors import NerkitError, import_extra


def serve(
    model: Model,
    host: Annotated[
        str,
        typer.Option(
            "--host",
            metavar="ADDRESS",
            help="The address to listen on. The default is reached only from this machine.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int,
        typer.Option(
            "--port",
            metavar="N",
            min=0,
            max=65535,
            help="The port to listen on. With 0, any free port is taken.",
        ),
    ] = 8000,
    threshold: Threshold = None,
    max_body: Annotated[
        int,
        typer.Option(
            "--max-body",
            metavar="BYTES",
            min=1,
            help="The size limit of a request. A larger one gets status 413.",
        ),
    ] = 1_000_000,
    max_queue: Annotated[
        int,
        typer.Option(
            "--max-queue",
            metavar="N",
            min=1,
            help="The most requests that may wait for the model. Any more get status 503.",
        ),
    ] = 256,
    device: Device = None,
    precision: Precision = None,
    include_package: IncludePackage = None,
    compile: Compile = False,
) -> None:
    """Serve a model over HTTP, with a page to try it on.

    Set NERKIT_API_KEY to make clients send that key.
    """
    for module in ("fastapi", "uvicorn"):
        import_extra(module, "serve")
    from nerkit.deployment.server.app import create_app
    from nerkit.deployment.server.running import make_server, reserve, warn_if_exposed

    api_key = _api_key()
    include(include_package)
    with reserve(host, port) as bound:
        warn_if_exposed(bound.getsockname()[0], api_key)
        predictor = nerkit.load(
            model, device=device, threshold=threshold, precision=precision, compile=compile
        )
        if compile:
            _warm_up(predictor)
        app = create_app(predictor, max_body=max_body, max_queue=max_queue, api_key=api_key)
        make_server(app).run([bound])


def _warm_up(predictor: "nerkit.Predictor") -> None:
    """Compile before the first client waits for it. torch has one graph for a single row and one for more."""
    typer.echo("Compiling the encoder.", err=True)
    for count in (1, 3):
        list(predictor.pipe(["A few words to compile the encoder on."] * count))


def _api_key() -> str | None:
    """The key comes from the environment, since other users can read a command line."""
    key = os.environ.get("NERKIT_API_KEY")
    if key is None:
        return None
    key = key.strip()
    # An empty key is most likely a secret that failed to load, and must not leave the server open.
    if not key or not (key.isascii() and key.isprintable()):
        raise NerkitError(
            "NERKIT_API_KEY is empty or is not printable ASCII, which a header needs. "
            "Set it to a key, or unset it to serve without one."
        )
    return key
