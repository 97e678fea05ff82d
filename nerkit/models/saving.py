"""Writing a network and its preprocessor to a model folder, and building them again from it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from nerkit.atomic import replacing, write_json
from nerkit.config.building import build
from nerkit.features.vocabulary import Vocabulary
from nerkit.models.folder import ModelFolder, writing_tensors
from nerkit.models.hub_configs import remove_paths_from_configs
from nerkit.models.local_paths import SECTIONS, without_local_paths
from nerkit.models.model import Model
from nerkit.models.parts import plugins_of
from nerkit.models.settings import ModelSettings
from nerkit.modules.selectors.base import Selector
from nerkit.modules.token_embedders.onnx_graph import load_graph, save_graph
from nerkit.text.preprocessor import Preprocessor


@dataclass
class Pipeline:
    """All that it takes to get from a document to its candidates.

    Attributes:
        preprocessor: Divides a document into sentences of words.
        model: The network.
        config: The checked configs of those two, under the keys ``preprocessor`` and ``model``.
            They are written to model folders, so the paths of local files are taken out of them.
    """

    preprocessor: Preprocessor
    model: Model
    config: dict[str, Any]

    def __post_init__(self) -> None:
        self.config = without_local_paths(self.config)

    def new_selector(self) -> Selector:
        """The selector that the config names, for a `Decision` to own."""
        overlap_counts = self.model.vocabulary.overlaps
        return build(Selector, self.config["model"]["selector"], overlap_counts=overlap_counts)


def save_pipeline(
    pipeline: Pipeline, path: Path, more: Mapping[str, Any], weights: dict[str, Tensor] | None = None
) -> None:
    """Write a model folder, atomically.

    Args:
        pipeline: What to save.
        path: The folder, which is replaced if it exists.
        more: Further keys of the manifest: those of `Decision.to_json`, and for an export ``export``.
        weights: What to save in place of the model's own weights.
    """
    model = pipeline.model
    with replacing(path) as draft:
        folder = ModelFolder(draft)
        for number, embedder in enumerate(model.embedders):
            own_folder = folder.embedders / str(number)
            own_folder.mkdir(parents=True)
            embedder.save(own_folder)
            save_graph(embedder, own_folder)
        remove_paths_from_configs(folder.embedders)
        pipeline.preprocessor.save(folder.pos_tagger)
        write_json(folder.vocabulary, model.vocabulary.to_json())
        write_tensors(weights or weights_of(model), folder.weights)
        manifest = {"plugins": plugins_in(pipeline.config), **more, **pipeline.config}
        if model.attribute_head is None:
            # Earlier releases do not know this key, and can open the model without it.
            manifest["model"] = {
                key: value for key, value in manifest["model"].items() if key != "attributes"
            }
        else:
            manifest["attributes"] = model.vocabulary.attributes
        folder.write_manifest(manifest)


def plugins_in(config: Mapping[str, Any]) -> list[str]:
    """The modules, other than nerkit's own, whose components a `Pipeline.config` names."""
    return sorted({module for key, base in SECTIONS.items() for module in plugins_of(base, config[key])})


def load_pipeline(path: Path) -> Pipeline:
    """Build the pipeline of a model folder, on the CPU and ready to predict."""
    folder = ModelFolder(path)
    config = saved_config(path)
    folder.verify()
    with folder.reading():
        vocabulary = Vocabulary.from_json(json.loads(folder.vocabulary.read_text(encoding="utf-8")))
        model = build(ModelSettings, config["model"]).build_network(vocabulary, saved=folder.embedders)
        for number, embedder in enumerate(model.embedders if "export" in folder.manifest else ()):
            load_graph(embedder, folder.embedders / str(number))
        model.load_state_dict(load_file(folder.weights))
        preprocessor = build(Preprocessor, config["preprocessor"], saved=folder.pos_tagger)
        if preprocessor.tagger is None and any(embedder.needs_pos for embedder in model.embedders):
            raise FileNotFoundError("its folder pos_tagger is missing")
    return Pipeline(preprocessor, model.eval(), config)


def saved_config(path: Path) -> dict[str, Any]:
    """The `Pipeline.config` of a saved network, with nothing built."""
    folder = ModelFolder(path)
    return {key: folder.checked(base, key) for key, base in SECTIONS.items()}


def weights_of(module: nn.Module) -> dict[str, Tensor]:
    """CPU copies of the weights. safetensors refuses tensors that share memory, as an LSTM's do on a GPU."""
    return {name: tensor.to("cpu", copy=True).contiguous() for name, tensor in module.state_dict().items()}


def write_tensors(tensors: dict[str, Tensor], path: Path, metadata: dict[str, str] | None = None) -> None:
    with writing_tensors(path):
        save_file(tensors, path, metadata)
