"""Listening on a port until told to stop."""

import ipaddress
import logging
import os
import socket
import sys
from typing import Any

import uvicorn
from fastapi import FastAPI

from nerkit.errors import NerkitError
from nerkit.prediction.predictor import Predictor

logger = logging.getLogger(__name__)


def reserve(host: str, port: int) -> socket.socket:
    """A socket that is bound but not listening yet, so that a taken port is found before the model loads."""
    bound = None
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        bound = socket.socket(family, kind, protocol)
        if os.name == "posix":  # On Windows this would let two servers share the port.
            bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except (OSError, UnicodeError) as error:
        if bound is not None:
            bound.close()
        reason = getattr(error, "strerror", None) or error
        raise NerkitError(
            f"Cannot listen on {host}, port {port}: {reason}. Choose another --host or --port."
        ) from error
    return bound


def api_key() -> str | None:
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


def warm_up(predictor: Predictor) -> None:
    """Compile before the first client waits for it. torch has one graph for a single row and one for more."""
    _say("Compiling the encoder.")
    for count in (1, 3):
        list(predictor.pipe(["A few words to compile the encoder on."] * count))


def warn_if_exposed(address: str, api_key: str | None) -> None:
    if api_key is None and not ipaddress.ip_address(address).is_loopback:
        logger.warning(
            "Anyone who can reach %s can use the model. Set NERKIT_API_KEY to ask for a key.", address
        )


class _Server(uvicorn.Server):
    def handle_exit(self, sig: int, frame: Any) -> None:
        if self.should_exit:
            os._exit(128 + sig)  # A normal exit would wait for the model's thread.
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        if self.server_state.tasks:
            _say("Answering the requests in hand. Press Ctrl+C again to stop at once.")
        await super().shutdown(sockets)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        for bound in sockets or ():
            host, port = bound.getsockname()[:2]
            _say(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port} (Ctrl+C to stop)")


def make_server(app: FastAPI) -> uvicorn.Server:
    """On SIGINT or SIGTERM it stops listening, answers what it has taken in, and returns from ``run``."""
    return _Server(uvicorn.Config(app, log_config=None, log_level="warning", lifespan="off", ws="none"))


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
