"""A training step of each variant, against the bare encoder's forward pass, backward pass and update.

All read the same batches in turn, in one process, with the transformer as the only embedder.
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch

from nerkit.config.building import build
from nerkit.config.loading import load_config
from nerkit.models.model import Model
from nerkit.runs.split_documents import WeightedDocuments
from nerkit.text.sentence import Sentence
from nerkit.training.experiment import Experiment, check_experiment
from nerkit.training.inputs.loader import StepBatches
from nerkit.training.inputs.plan import Plan
from nerkit.training.inputs.preparing import prepare
from nerkit.training.loop.processes import start_accelerator
from nerkit.training.loop.updating import Updater

VARIANTS = ("br", "s2f", "hybrid", "tagger")
READERS = {"genia": {"type": "genia", "resolve_coordination": True}, "fda_adr": {"type": "fda_adr"}}
WARM_UP = 2

Step = Callable[[list[Sentence], int], Any]


def bare_step(model: Model, batches: list[list[Sentence]], device: torch.device, autocast: Any) -> Step:
    """The pieces are cut and moved beforehand, and the loss is the cheapest there is."""
    embedder = model.embedders[0].train()
    inputs = [{name: tensor.to(device) for name, tensor in embedder.tensorize(b).items()} for b in batches]
    optimizer = torch.optim.AdamW(embedder.parameters(), 1e-5, fused=device.type != "mps")

    def step(batch: list[Sentence], number: int) -> float:
        with autocast():
            output = embedder.encoder(
                input_ids=inputs[number]["ids"], attention_mask=inputs[number]["attention"]
            )
        (loss := output.last_hidden_state.square().mean()).backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()

    return step


def whole_step(update: Updater) -> Step:
    """From sentences to the updated weights, with the making of the batch."""

    def step(batch: list[Sentence], number: int) -> float:
        batches = StepBatches([update.model.batcher(batch)], words=sum(map(len, batch)))
        return update(batches, number, 0.1).item()

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", choices=READERS, default="genia")
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--device")
    parser.add_argument("--precision", choices=["fp32", "bf16", "fp16"], default="fp32")
    parser.add_argument("--profile", choices=VARIANTS, help="also list this variant's costliest operations")
    options = parser.parse_args()

    accelerator, device = start_accelerator(options.device, options.precision)
    steps: dict[str, Step] = {}
    for name in VARIANTS:
        config = load_config(name, {"train": "train", "encoder": options.encoder})
        config["data"] |= {"reader": READERS[options.corpus], "validation": "validation"}
        config["model"]["embedders"][1:] = []
        experiment = build(Experiment, check_experiment(config, name))
        settings = experiment.trainer.build()
        if not steps:
            documents = experiment.data.read(0, ["validation"])["validation"]
            sources = [WeightedDocuments(documents)]
            pipeline, sentences, _ = prepare(experiment.model, experiment.data.preprocessor, sources)
            plan = Plan(sentences, pipeline.model.batcher.sizes(sentences), settings, 0, 1).epoch(1)
            batches = [[sentences[i] for i in step[0]] for step in plan[: WARM_UP + options.steps]]
            steps["bare encoder"] = bare_step(
                pipeline.model.to(device), batches, device, accelerator.autocast
            )
        model = prepare(experiment.model, experiment.data.preprocessor, sources).pipeline.model
        steps[name] = whole_step(Updater(model.to(device), settings, accelerator, 0))

    # On one thread, CPU time is the same as the time on the clock, less what other programs take.
    clock = time.process_time if device.type == "cpu" and torch.get_num_threads() == 1 else time.perf_counter
    seconds: dict[str, float] = defaultdict(float)
    for number, batch in enumerate(batches):
        for name, step in steps.items():
            started = clock()
            step(batch, number)
            seconds[name] += (clock() - started) * (number >= WARM_UP)
    count = sum(map(len, batches[WARM_UP:]))
    print(f"{options.corpus}, {count} sentences, {device}, {torch.get_num_threads()} threads\n")
    print("| | sentences a second | of the bare encoder |\n|---|---|---|")
    for name, spent in seconds.items():
        print(f"| {name} | {count / spent:.1f} | {seconds['bare encoder'] / spent:.2f} |")

    if options.profile:
        with torch.profiler.profile() as profile:
            for number, batch in enumerate(batches[:3]):
                steps[options.profile](batch, number)
        print(profile.key_averages().table(sort_by="self_cpu_time_total", row_limit=15))


if __name__ == "__main__":
    main()
