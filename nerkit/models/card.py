"""The model card: a README that makes a model folder ready for the Hugging Face Hub."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from nerkit.models.local_paths import HIDDEN, without_local_paths

_MARKUP = re.compile(r"[^\w .,/-]|_")


def model_card(config: Mapping[str, Any], labels: Sequence[str], metrics: Mapping[str, Any]) -> str:
    """Describe a trained model in Markdown. The card names no local path, since it is meant to be published.

    Args:
        config: The checked configs of the model and its preprocessor.
        labels: The model's labels.
        metrics: The finished run's ``metrics.json``.
    """
    model, train = without_local_paths(config)["model"], metrics["data"]["train"]
    names = [embedder["name"] for embedder in model["embedders"] if embedder["type"] == "transformer"]
    public = [name for name in names if name != HIDDEN]
    scores = [
        f"| {split} | {metrics[split]['gold']:,} | "
        + " | ".join(f"{100 * metrics[split][key]:.1f}" for key in ("precision", "recall", "f1"))
        + " |"
        for split in ("validation", "test")
        if split in metrics
    ]
    trained_on = [
        f"{found['trained_on']:,} of the {found['documents']:,} {split} documents were in the training data."
        for split, found in metrics["data"].items()
        if found.get("trained_on")
    ]
    threshold, second = metrics["threshold"], metrics["discontinuous_threshold"]
    second_threshold = f" ({second} for discontinuous entities)" if second < threshold else ""
    lines = [
        "---",
        "library_name: nerkit",
        "pipeline_tag: token-classification",
        "tags: [named-entity-recognition]",
        *([f"base_model: {json.dumps(public)}"] if public else []),
        "---",
        "",
        "# A nerkit model for named entities",
        "",
        f"- Labels: {', '.join(map(_as_text, labels))}",
        f"- Embedders: {', '.join(_as_text(embedder['type']) for embedder in model['embedders'])}",
        f"- Decoder: {_as_text(model['decoder']['type'])}. `nerkit.json` has the whole architecture.",
        f"- Trained on {train['sentences']:,} sentences with {train['entities']:,} entities, "
        f"for {metrics['best_epoch']} epochs, with seed {metrics['seed']}.",
        "",
        "```python",
        "import nerkit",
        "",
        'predictor = nerkit.load("OWNER/NAME")  # or this folder',
        'for entity in predictor("Your text here.").entities:',
        "    print(entity.label, entity.fragments, entity.text, entity.score)",
        "```",
        "",
        f"## Exact-match scores, at threshold {threshold}{second_threshold}",
        "",
        "| split | entities | precision | recall | F1 |",
        "|---|---|---|---|---|",
        *scores,
        "",
        *trained_on,
        "The model was chosen and tuned on the validation split, so those scores lean high.",
        "Expect less on text unlike the training data. The folder may list words that recur in that data.",
        "The licences of the data and of the encoder apply.",
    ]
    return "\n".join(lines) + "\n"


def _as_text(text: str) -> str:
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", text)
