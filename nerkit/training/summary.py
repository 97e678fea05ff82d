"""The part of ``metrics.json`` that is known before the first step: the data, the model and the machine."""

import os
import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

from nerkit import __version__
from nerkit.data.document import Document, count_entities
from nerkit.models.saving import Pipeline
from nerkit.runs.same_texts import without_texts_of
from nerkit.runs.split_documents import Splits
from nerkit.text.alignment import align
from nerkit.text.windows import windows

_LIBRARIES = ("torch", "transformers", "accelerate", "scikit-learn")


def summarize(
    pipeline: Pipeline,
    splits: Splits,
    hashes: Mapping[str, dict[str, Any]],
    identity: Mapping[str, Any],
    device: torch.device,
) -> dict[str, Any]:
    """Describe a run that is about to begin.

    Args:
        pipeline: The preprocessor and the untrained model.
        splits: The documents in use, which are counted.
        hashes: What `DataSettings.describe` says of each split as it was read.
        identity: What `identity_of` says of the run.
        device: Where it trains.
    """
    data = {}
    for split, documents in splits.items():
        data[split] = _survey(pipeline, splits.likely(split), training=split == "train") | hashes[split]
        if split != "train":
            data[split]["trained_on"] = len(documents) - len(without_texts_of(splits["train"], documents))
    parameters = list(pipeline.model.parameters())
    libraries = {name: version(name) for name in _LIBRARIES}
    return {
        "seed": identity["config"]["seed"],
        "directory": str(Path.cwd()),
        "data": data,
        "data_rules": identity["data_rules"],
        "model": {
            "parameters": sum(parameter.numel() for parameter in parameters),
            "trained": sum(parameter.numel() for parameter in parameters if parameter.requires_grad),
            "token_width": pipeline.model.embedding_dim,
        },
        "versions": {"nerkit": __version__, "python": platform.python_version(), **libraries},
        "hardware": {
            "device": torch.cuda.get_device_name(device) if device.type == "cuda" else device.type,
            "precision": identity["precision"],
            "processes": identity["processes"],
            "threads": torch.get_num_threads(),
            "cpus": os.cpu_count(),
            "platform": f"{platform.system()} {platform.machine()}",
        },
        "plugins": identity["plugins"],
        "files": identity["files"],
    }


def _survey(pipeline: Pipeline, documents: Sequence[Document], *, training: bool) -> dict[str, Any]:
    """A split's counts, and the gold that this model could never find, by reason."""
    preprocessor = pipeline.preprocessor
    model = pipeline.model
    missed: Counter[str] = Counter()
    count = 0
    for document in documents:
        sentences = preprocessor.sentences(document, keep_entities_whole=training)
        missed += align(document, sentences)
        count += len(sentences)
        for sentence in sentences:
            known = [entity for entity in sentence.entities if entity.label in model.vocabulary.labels]
            parts = windows(len(sentence), preprocessor.window)
            fitting = [e for e in known if any(w.start <= e.start and e.end <= w.end for w in parts)]
            missed["with a label that training lacks"] += len(sentence.entities) - len(known)
            missed["wider than a window"] += len(known) - len(fitting)
            missed.update(model.decoder.out_of_reach(fitting).values())
    entities = count_entities(documents)
    return {
        "documents": len(documents),
        "sentences": count,
        "entities": entities,
        "recall_ceiling": 1 - missed.total() / max(1, entities),
        "out_of_reach": dict((+missed).most_common()),
    }
