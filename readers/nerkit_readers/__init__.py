"""The formats and corpora that ship with nerkit: a plugin, built only on nerkit's public names."""

import importlib
import pkgutil

for _module in pkgutil.walk_packages(__path__, f"{__name__}."):
    importlib.import_module(_module.name)
