"""Starting or joining Ray."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any
from unittest import mock

from nerkit.errors import NerkitError, import_extra

# Ray reads these as it is imported. Without the first it listens on the machine's outside address, which
# it learns by aiming a socket at a public one. Despite its name, it holds on Linux too.
_PRIVATE = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_USAGE_STATS_ENABLED": "0"}


@contextmanager
def ray_session(address: str, cpus: int | None) -> Iterator[Any]:
    """The ``ray`` module, joined to a cluster, or for ``local`` to a new one that keeps to loopback."""
    # Ray prints its notices, such as a worker's death, where results belong.
    with redirect_stdout(sys.stderr), ExitStack() as stack:
        if address == "local":
            if "ray" in sys.modules and sys.modules["ray"]._private.ray_constants.ENABLE_RAY_CLUSTER:
                raise NerkitError(
                    "Ray has been imported already, so it cannot be kept to loopback. "
                    "Start a cluster yourself, and set --ray to auto."
                )
            stack.enter_context(mock.patch.dict(os.environ, _PRIVATE))
        # Ray Data's actors set off a false alarm in Ray's own log.
        stack.enter_context(mock.patch.dict(os.environ, {"RAY_BACKEND_LOG_LEVEL": "fatal", **os.environ}))
        ray = import_extra("ray", "ray")
        import_extra("ray.data", "ray")
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
        elif address != "auto":
            raise NerkitError(
                "This program has joined a Ray cluster already. To use that, set --ray to auto."
            )
        quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
        if address == "local":
            # With no dashboard, this process only gathers usage statistics. Even when they are off it asks
            # the clouds' metadata addresses where it is, and Ray has no setting that leaves it out.
            with mock.patch("ray._private.node.Node.start_api_server"):
                try:
                    ray.init("local", num_cpus=cpus, include_dashboard=False, **quiet)
                except Exception as error:  # Ray raises a plain one when a busy machine is slow to start it.
                    raise NerkitError(f"Ray did not start ({error!s:.200}). Try again.") from error
        else:
            try:
                ray.init(address, ignore_reinit_error=True, **quiet)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise NerkitError(
                    f"No Ray cluster could be joined at '{address}' ({str(error).strip():.200}). "
                    "Give local, auto or a cluster's HOST:PORT."
                ) from error
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)
        yield ray
