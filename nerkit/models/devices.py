"""Choosing where a model runs."""

import torch

from nerkit.errors import NerkitError


def choose_device(name: str | None) -> torch.device:
    """The named device, or the best that there is."""
    if name is None:
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise NerkitError(f"'{name}' is not a device. Give cpu, cuda, cuda:NUMBER or mps.") from error
    counts = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if (device.index or 0) >= counts.get(device.type, 0):
        raise NerkitError(
            f"There is no device '{name}': torch {torch.__version__} sees {counts['cuda']} CUDA devices. "
            "Leave the device out to use the best there is."
        )
    return device
