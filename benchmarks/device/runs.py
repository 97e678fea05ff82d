"""Training and prediction as users run them, and the bare encoder on the very same batches.

The runs are `nerkit.train` and `nerkit.load`. They are watched where a batch enters the model.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import torch
import transformers
from torch import Tensor

import nerkit
from device.inputs import Inputs, Scale
from device.meters import Meters, Syncs
from nerkit import Document
from nerkit.data.document import count_entities
from nerkit.features.batch import Batch
from nerkit.models.devices import attention_kernels, choose_dtype
from nerkit.models.model import Model

# Low, so that a model that has hardly been trained still has entities to compare.
_COMPARED_THRESHOLD = 0.02


@dataclass
class Measurement:
    """What some batches took.

    Attributes:
        sentences: How many were timed.
        seconds: The time that they took.
        bare_seconds: The time that the bare encoder took on the same batches.
        peak_gigabytes: The most memory that tensors took, on a GPU.
        syncs: The host syncs of ``counted_batches`` batches.
        counted_batches: How many batches' syncs were counted.
    """

    sentences: int
    seconds: float
    bare_seconds: float
    peak_gigabytes: float | None
    syncs: Syncs
    counted_batches: int


class Runs:
    """Measures the recipes on one device, with run folders under ``folder``."""

    def __init__(self, inputs: Inputs, scale: Scale, meters: Meters, folder: Path) -> None:
        self.inputs = inputs
        self.scale = scale
        self.meters = meters
        self.device = meters.device
        self.folder = folder

    def training(self, recipe: str, precision: str) -> Measurement:
        """Train for one epoch, and measure whole steps: from one batch's forward pass to a later one's."""
        scale = self.scale
        first_timed = scale.warm_up_steps + scale.counted_steps
        syncs = Syncs()
        batches: list[Batch] = []
        times: list[float] = []
        # The trainer decides on TF32, and the bare encoder must have the same.
        matmul_precisions = []

        def before_step(batch: Batch) -> None:
            step = len(batches)
            batches.append(batch)
            if step == scale.warm_up_steps:
                matmul_precisions.append(torch.get_float32_matmul_precision())
                counting.enter_context(self.meters.counting_syncs(syncs))
            if step in (first_timed, scale.measured_steps):
                counting.close()
                times.append(self.meters.clock())

        self.meters.reset_peak_memory()
        with ExitStack() as counting, self._watching("forward", before_step):
            self.train(recipe, precision)
        peak = self.meters.peak_gigabytes()
        started, ended = times
        timed = batches[first_timed : scale.measured_steps]
        bare_seconds = self._bare_training(timed, precision, matmul_precisions[0])
        return Measurement(
            sum(map(len, timed)), ended - started, bare_seconds, peak, syncs, scale.counted_steps
        )

    def train(self, recipe: str, precision: str, dry_run: bool = False) -> dict[str, Any]:
        return nerkit.train(
            recipe,
            self.folder / recipe,
            variables=self.inputs.variables | {"epochs": 1},
            overrides={"trainer.precision": precision, "trainer.batch_pieces": self.scale.batch_pieces},
            device=str(self.device),
            force=True,
            dry_run=dry_run,
        )

    def prediction(self, recipe: str, precision: str) -> tuple[Measurement, int]:
        """Tag from raw text with the recipe's last model. Also give the number of entities found."""
        documents = self.inputs.to_predict
        syncs = Syncs()
        batches: list[Batch] = []
        self.meters.reset_peak_memory()
        predictor = nerkit.load(self.folder / recipe, device=str(self.device), precision=precision)
        # This pass is also the warm-up.
        with self._watching("decode", batches.append), self.meters.counting_syncs(syncs):
            entity_count = count_entities(predictor.pipe(documents))
        seconds = self._seconds(lambda: list(predictor.pipe(documents)))
        peak = self.meters.peak_gigabytes()
        bare_seconds = self._bare_prediction(batches, precision)
        return Measurement(len(documents), seconds, bare_seconds, peak, syncs, len(batches)), entity_count

    def scores(self, recipe: str, device: str, precision: str) -> dict[Any, float]:
        """Give the score of each entity that the recipe's last model finds in the compared sentences."""
        self.meters.check_time()
        predictor = nerkit.load(self.folder / recipe, device=device, precision=precision)
        documents: Sequence[Document] = self.inputs.to_predict[: self.scale.compared_sentences]
        found = predictor.pipe(documents, threshold=_COMPARED_THRESHOLD)
        return {
            (number, entity): entity.score or 0.0
            for number, document in enumerate(found)
            for entity in document.entities or ()
        }

    @contextmanager
    def _watching(self, method: str, before_batch: Callable[[Batch], None]) -> Iterator[None]:
        """Call ``before_batch`` whenever a method of `Model` is given a batch, while there is time."""
        original = getattr(Model, method)

        def watched(model: Model, batch: Batch, *arguments: Any, **keywords: Any) -> Any:
            self.meters.check_time()
            before_batch(batch)
            return original(model, batch, *arguments, **keywords)

        self.meters.check_time()
        with mock.patch.object(Model, method, watched):
            yield

    def _bare_training(self, batches: list[Batch], precision: str, matmul_precision: str) -> float:
        """Time the encoder's forward pass, backward pass and AdamW step, under the cheapest loss there is."""
        encoder = self._bare_encoder(torch.float32).train()
        optimizer = torch.optim.AdamW(encoder.parameters(), 1e-5, fused=True)
        dtype = choose_dtype(precision, self.device)

        def step(inputs: dict[str, Tensor]) -> None:
            with torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32):
                loss = encoder(**inputs).last_hidden_state.square().mean()
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()

        usual_precision = torch.get_float32_matmul_precision()
        torch.set_float32_matmul_precision(matmul_precision)
        try:
            return self._seconds_for_batches(step, batches)
        finally:
            torch.set_float32_matmul_precision(usual_precision)

    def _bare_prediction(self, batches: list[Batch], precision: str) -> float:
        encoder = self._bare_encoder(choose_dtype(precision, self.device)).eval()
        with torch.inference_mode():
            return self._seconds_for_batches(lambda inputs: encoder(**inputs), batches)

    def _bare_encoder(self, dtype: torch.dtype) -> Any:
        name = self.inputs.variables["encoder"]
        encoder = transformers.BertModel.from_pretrained(name, dtype=dtype, add_pooling_layer=False)
        return encoder.to(self.device)

    def _seconds_for_batches(self, run: Callable[[dict[str, Tensor]], object], batches: list[Batch]) -> float:
        """Time ``run`` on the transformer's inputs, which are put on the device beforehand."""
        inputs = [
            {
                "input_ids": torch.as_tensor(batch.inputs[0]["ids"]).to(self.device),
                "attention_mask": torch.as_tensor(batch.inputs[0]["attention"]).to(self.device),
            }
            for batch in batches
        ]

        def run_all(chosen: list[dict[str, Tensor]]) -> None:
            for arguments in chosen:
                self.meters.check_time()
                run(arguments)

        with attention_kernels(self.device):
            run_all(inputs[: self.scale.warm_up_steps])
            return self._seconds(lambda: run_all(inputs))

    def _seconds(self, work: Callable[[], object]) -> float:
        self.meters.check_time()
        started = self.meters.clock()
        work()
        return self.meters.clock() - started
