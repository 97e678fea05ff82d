"""Two real processes on the CPU, under torchrun."""

import json
import os
import socket
import subprocess
import sys
from collections import Counter
from contextlib import nullcontext
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import load_file

import nerkit
from nerkit.cores import thread_count
from nerkit.training.loop import processes
from tests.cli import output_of
from tests.documents import annotated
from tests.tiny import AWKWARD, experiment, write_corpus

SPY = """
import json, os
from safetensors.torch import save_file
import nerkit
from nerkit.models.saving import weights_of
from nerkit.training.loop.updating import Updater

rank, seen, update = os.environ["RANK"], [], Updater.__call__

@nerkit.TokenEmbedder.register("spy")
class Spy(nerkit.TokenEmbedder):
    output_dim = 1

    def tensorize(self, sentences):
        return {"letters": self.pad([list(" ".join(s.words).encode()) for s in sentences])}

    def forward(self, inputs, mask):
        if self.training:
            seen.append([bytes(filter(None, row)).decode() for row in inputs["letters"].tolist()])
        return mask[..., None].float()

def watched(self, batches, step, factor):
    result = update(self, batches, step, factor)
    if batches.is_stand_in:
        seen.pop()  # The stand-in batch, whose gradient is zero.
    save_file(weights_of(self.model), f"weights{rank}.safetensors")
    open(f"seen{rank}.json", "w").write(json.dumps([self.accelerator.num_processes, seen]))
    return result

Updater.__call__ = watched
"""


def test_the_main_process_has_every_core_while_the_others_wait(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(processes, "usable_cores", lambda: 5)
    before = torch.get_num_threads()
    main = SimpleNamespace(main_process_first=nullcontext, num_processes=2, is_main_process=True)
    with processes.main_first(main):
        assert (torch.get_num_threads(), thread_count()) == (5, 5)
    assert (torch.get_num_threads(), thread_count()) == (before, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="binds gloo to Linux's loopback interface")
def test_two_processes_share_the_data_and_agree(tiny_encoder, tmp_path, own_registry):
    # Nine batches, four to a step, so that one process has none for the last.
    documents = AWKWARD + [annotated(f"took {n} aspirin", ("Drug", "aspirin")) for n in range(10)]
    config = experiment(
        write_corpus(tmp_path / "data.jsonl", documents),
        tiny_encoder,
        batch_sentences=2,
        epochs=3,
        accumulate=2,
    )
    config["model"]["embedders"].append("spy")
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "spy.py").write_text(SPY)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [
        "torch.distributed.run",
        "--nproc_per_node=2",
        "--master_addr=127.0.0.1",
        f"--master_port={port}",
    ]
    train = ["nerkit", "train", "config.json", "-s", "run", "--device", "cpu", "--include-package", "spy.py"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(
        [sys.executable, "-m", *launch, "-m", *train],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    assert "broadcast_buffers" not in done.stderr

    (world, first), (_, second) = (json.loads((tmp_path / f"seen{rank}.json").read_text()) for rank in (0, 1))
    assert (world, len(first), len(second)) == (2, 15, 12)
    for epoch in range(3):
        batches = first[5 * epoch : 5 * epoch + 5] + second[4 * epoch : 4 * epoch + 4]
        assert Counter(text for batch in batches for text in batch) == Counter(d.text for d in documents)
    ours, theirs = (load_file(tmp_path / f"weights{rank}.safetensors") for rank in (0, 1))
    assert all(torch.equal(ours[name], theirs[name]) for name in ours)

    metrics = json.loads((tmp_path / "run" / "metrics.json").read_text())
    during = metrics["history"][metrics["best_epoch"] - 1]["validation"]
    assert during["correct"] > 0
    assert done.stdout.count("Scores on validation") == 1

    @nerkit.TokenEmbedder.register("spy")
    class Spy(nerkit.TokenEmbedder):
        output_dim = 1

        def forward(self, inputs, mask):
            return mask[..., None].float()

    evaluated = json.loads(
        output_of("evaluate", tmp_path / "run", "--split", "validation", "--json", "--device", "cpu")
    )
    assert (
        during
        == {key: evaluated[key] for key in during}
        == {key: metrics["validation"][key] for key in during}
    )
