"""From a model folder to its source, and refusing what that source cannot do."""

import logging

from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.sources.base import Runtime, Source

logger = logging.getLogger(__name__)


def source_class(folder: ModelFolder) -> type[Source]:
    """The class of the folder's source, with nothing loaded."""
    manifest = folder.manifest
    # A trained network's manifest names no source.
    network = "exported_network" if "export" in manifest else "network"
    with folder.reading(), folder.needing_plugins():
        return Source.by_name(manifest["source"]["type"] if "source" in manifest else network)


def require(folder: ModelFolder, ability: str) -> None:
    """Refuse a model that cannot be "trained further", "exported" or "compiled"."""
    source = source_class(folder)
    if ability not in source.can_be:
        advice = "Leave out --compile." if ability == "compiled" else source.advice
        raise NerkitError(f"The model {folder.path} is {source.noun}, which cannot be {ability}. {advice}")


def open_source(folder: ModelFolder, runtime: Runtime, *, as_one_of_several: bool = False) -> Source:
    """The source that a model folder holds.

    Args:
        folder: The model.
        runtime: Where and how to run it.
        as_one_of_several: The device and the precision are meant for other models too, as a student's are.
            An export then runs on the CPU, where it would otherwise be refused.
    """
    source = source_class(folder)
    if runtime.compile:
        require(folder, "compiled")
    if source.is_export:
        if runtime.device not in (None, "cpu") or runtime.precision not in (None, "auto"):
            if not as_one_of_several:
                raise NerkitError(
                    f"The model {folder.path} is an export, which runs on the CPU in the precision that it "
                    "was exported in. Leave out the device and the precision, or use the model that it was "
                    "made from."
                )
            logger.info("The model %s is an export, and runs on the CPU in its own precision.", folder.path)
        runtime = Runtime("cpu")
    return source.open(folder, runtime)
