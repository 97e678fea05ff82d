"""``nerkit serve``"""

from typing import Annotated

import typer

from nerkit.commands.options import Compile, Device, IncludePackage, Model, Precision, Threshold, include


def serve(
    model: Model,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="The address to listen on. The default is reached only from this machine."
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(metavar="N", help="The port to listen on. With 0, any free port is taken.")
    ] = 8000,
    threshold: Threshold = None,
    max_body: Annotated[
        int, typer.Option(metavar="BYTES", help="The size limit of a request. A larger one gets status 413.")
    ] = 1_000_000,
    max_queue: Annotated[
        int,
        typer.Option(
            metavar="N", help="The most requests that may wait for the model. Any more get status 503."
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
    from nerkit.advice import in_shell
    from nerkit.api import predicting

    include(include_package)
    in_shell(predicting.serve)(
        model,
        host=host,
        port=port,
        threshold=threshold,
        max_body=max_body,
        max_queue=max_queue,
        device=device,
        precision=precision,
        compile=compile,
    )
