"""A token classifier of the transformers library as a source of candidates."""

import logging
from collections.abc import Sequence
from itertools import cycle, groupby, islice
from pathlib import Path
from typing import Any

import torch
import transformers
from overrides import override
from torch import Tensor, nn

from nerkit.data.io.hub import first_line
from nerkit.data.io.problems import excerpt
from nerkit.data.mentions.tags import Tag
from nerkit.decision.decision import Decision
from nerkit.errors import NerkitError
from nerkit.features.pieces import SpecialPieces
from nerkit.models.devices import attention_kernels, choose_device, choose_dtype, flat_memory
from nerkit.models.folder import ModelFolder
from nerkit.modules.token_embedders.transformer.pretrained import piece_limit, quiet_transformers
from nerkit.sources.base import Runtime, Source
from nerkit.sources.batches import DeviceBatches
from nerkit.sources.exporting import Exported, Exporter, finish_export
from nerkit.sources.token_classifier.exported import GRAPH_FILE, write_host_files
from nerkit.sources.token_classifier.folder import check_safe_to_load
from nerkit.sources.token_classifier.tagged_words import parse_tags
from nerkit.sources.token_classifier.tagging import Choice, PieceTagger, Row, choices_in

logger = logging.getLogger(__name__)

# Some encoders take thousands of pieces, but attention costs the square of that, and classifiers are mostly
# trained on sentences.
_LONGEST_ROW = 512
_SAMPLE_TEXT = "The first of 2 new reports on hydrochlorothiazide was read in Paris in May, and then again."


@Source.register("token_classifier")
class TokenClassifierSource(PieceTagger):
    """A token classifier of the transformers library, whose entities are flat.

    Each word is tagged as its first piece is. A text is read whole if it fits in a window, and otherwise in
    windows that overlap by half, whose tags are joined before entities are read from them.
    """

    provided = ("tokenizer", "model")
    noun = "a Hugging Face token classifier"
    advice = f"{Source.advice} Or give it as --var encoder=MODEL."
    can_be = ("exported",)
    further_needs = "torch"

    def __init__(self, tokenizer: Any, model: Any) -> None:
        names = model.config.id2label
        super().__init__(
            tokenizer.backend_tokenizer,
            SpecialPieces.of(tokenizer),
            tag_names=[names[number] for number in range(len(names))],
            row_length=min(piece_limit(tokenizer, model.base_model), _LONGEST_ROW),
        )
        self._model = model.eval()
        self._batches = DeviceBatches(model.device)

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> Source:
        path = folder.path
        folder.verify()
        check_safe_to_load(path)
        chosen = choose_device(runtime.device)
        dtype = choose_dtype(runtime.precision or "fp32", chosen)
        local = {"local_files_only": True, "trust_remote_code": False}
        try:
            with quiet_transformers():
                config = transformers.AutoConfig.from_pretrained(path, **local)
                # A config may name a kernel on the Hub, which transformers would fetch and run.
                config._attn_implementation = config._experts_implementation = None
                tokenizer = transformers.AutoTokenizer.from_pretrained(path, config=config, **local)
                model, report = transformers.AutoModelForTokenClassification.from_pretrained(
                    path, config=config, dtype=dtype, use_safetensors=True, output_loading_info=True, **local
                )
        except Exception as error:  # The errors of transformers and safetensors have no other base in common.
            raise NerkitError(
                f"The token classifier {path} cannot be opened: {first_line(error)}\n"
                "It needs its config, its weights and its tokenizer, as save_pretrained writes them."
            ) from error
        _check_usable(path, tokenizer, model, sorted(report["missing_keys"]))
        return cls(tokenizer, model.to(chosen))

    @override
    def classify(self, rows: Sequence[Row]) -> list[list[Choice]]:
        sizes = [len(row) for row in rows]
        return self._batches.map(lambda numbers: self._run([rows[number] for number in numbers]), sizes)

    def _run(self, rows: Sequence[Row]) -> list[list[Choice]]:
        device = self._model.device
        if device.type == "cpu" and self._model.dtype != torch.float32 and len(set(map(len, rows))) > 1:
            # In half precision, padding would move a row's scores. The rows come sorted by length.
            return [own for _, alike in groupby(rows, len) for own in self._run(list(alike))]
        inputs = self._as_tensors(rows)
        float32_on_cpu = device.type == "cpu" and self._model.dtype == torch.float32
        with torch.inference_mode(), flat_memory(float32_on_cpu), attention_kernels(device):
            logits = self._model(input_ids=inputs["ids"], attention_mask=inputs["attention"]).logits
        return choices_in(logits.float().cpu().numpy(), rows)

    def _as_tensors(self, rows: Sequence[Row]) -> dict[str, Tensor]:
        arrays = self.network_inputs(rows)
        return {name: torch.from_numpy(array).to(self._model.device) for name, array in arrays.items()}

    @override
    def export(
        self, original: ModelFolder, decision: Decision, output: ModelFolder, exporter: Exporter
    ) -> Exported:
        output.path.mkdir()
        source = write_host_files(self, output)
        logger.info("Exporting the token classifier.")
        with quiet_transformers():
            # Plain attention gives a graph without the guards that torch's fused one needs.
            self._model.set_attn_implementation("eager")
        error = exporter.write_module(_Logits(self._model), self._examples(), output.path / GRAPH_FILE)
        finish_export(original, output, {"source": source, **exporter.record}, decision, self.labels)
        return Exported("standalone", [], error)

    def _examples(self) -> list[dict[str, Tensor]]:
        """Batches of ordinary pieces in which both dimensions vary, up to the longest row that it reads."""
        pieces = list(islice(cycle(self.encode(_SAMPLE_TEXT).ids), self.window))
        return [
            self._as_tensors([self.row_of(pieces[:length]) for length in lengths])
            for lengths in [(9, 5, 7), (1,), (5, 5), (4, 17, 3, 8, 13), (self.window, 6)]
        ]


class _Logits(nn.Module):
    """What the graph is traced from."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, attention: Tensor) -> dict[str, Tensor]:
        logits = self.model(input_ids=ids, attention_mask=attention).logits  # (rows, pieces, tags)
        # Nothing reads the logits of padding, so they are zeroed to keep them out of the export's check.
        return {"logits": logits * attention[..., None]}


def _check_usable(path: Path, tokenizer: Any, model: Any, missing_weights: Sequence[str]) -> None:
    """Refuse what transformers would run, with answers that mean nothing."""
    name = f"The token classifier {path}"
    if missing_weights:
        raise NerkitError(
            f"{name} lacks {len(missing_weights)} of its weights, such as {missing_weights[0]}, which would "
            "be random. Copy or save it again."
        )
    # Given no files, transformers makes a tokenizer that knows only its special tokens.
    if len(tokenizer) - len(tokenizer.all_special_tokens) < 2:
        raise NerkitError(f"{name} has no tokenizer files. Add its tokenizer.json, vocab.txt or spm.model.")
    if not tokenizer.is_fast:
        raise NerkitError(
            f"{name} has a {type(tokenizer).__name__}, which does not say where in the text its pieces lie. "
            "Use a model that has a tokenizer.json."
        )
    tags = list(model.config.id2label.values())
    if Tag(None) not in parse_tags(tags) or all(map(str.isdecimal, tags)):
        raise NerkitError(
            f"{name} has the tags {excerpt(tags)}, and no tag O for the words outside entities. If it finds "
            "entities, name its tags as O, B-PER, I-PER and so on, under id2label in its config.json."
        )
