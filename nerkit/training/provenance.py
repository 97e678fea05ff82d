"""What a run was made with, for ``metrics.json``."""

import os
import platform
from importlib.metadata import version
from typing import Any

import torch

from nerkit import __version__
from nerkit.models.model import Model


def library_versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("torch", "transformers", "accelerate", "scikit-learn")}
    return {"nerkit": __version__, "python": platform.python_version(), **libraries}


def hardware(device: torch.device, precision: str, processes: int) -> dict[str, Any]:
    return {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
        "precision": "fp32" if precision == "no" else precision,
        "processes": processes,
        "threads": torch.get_num_threads(),
        "cpus": os.cpu_count(),
        "platform": f"{platform.system()} {platform.machine()}",
    }


def model_size(model: Model) -> dict[str, int]:
    return {
        "parameters": sum(parameter.numel() for parameter in model.parameters()),
        "trained": sum(parameter.numel() for parameter in model.parameters() if parameter.requires_grad),
        "token_width": model.embedding_dim,
    }
