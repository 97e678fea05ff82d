"""A token classifier of the transformers library as a source of candidates."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import torch
import transformers
from overrides import override

from nerkit.data.document import Document
from nerkit.data.io.hub import first_line
from nerkit.data.io.problems import excerpt
from nerkit.data.mentions.tags import Tag
from nerkit.decision.candidates import Candidates
from nerkit.errors import NerkitError
from nerkit.features.pieces import SpecialPieces
from nerkit.models.devices import attention_kernels, choose_device, choose_dtype, flat_memory
from nerkit.models.folder import ModelFolder
from nerkit.modules.token_embedders.transformer.pretrained import piece_limit, quiet_transformers
from nerkit.sources.base import MadeElsewhere, Runtime, Source
from nerkit.sources.batches import DeviceBatches
from nerkit.sources.token_classifier.folder import check_safe_to_load
from nerkit.sources.token_classifier.tagged_words import TaggedWord, group_pieces, parse_tags, read_entities
from nerkit.text.invisible import VisibleText
from nerkit.text.windows import windows

# Some encoders take thousands of pieces, but attention costs the square of that, and classifiers are mostly
# trained on sentences.
_LONGEST_WINDOW = 512

# The number of a piece's likeliest tag, and that tag's probability.
_Choice = tuple[int, float]


@Source.register("token_classifier")
class TokenClassifierSource(MadeElsewhere):
    """A token classifier of the transformers library, whose entities are flat.

    Each word is tagged as its first piece is. A text is read whole if it fits in a window, and otherwise in
    windows that overlap by half, whose tags are joined before entities are read from them.
    """

    provided = ("tokenizer", "model")
    noun = "a Hugging Face token classifier"
    advice = f"{Source.advice} Or give it as --var encoder=MODEL."

    def __init__(self, tokenizer: Any, model: Any) -> None:
        self._tokenizer = tokenizer
        self._model = model.eval()
        names = model.config.id2label
        self._tags = parse_tags([names[number] for number in range(len(names))])
        self.labels = sorted({tag.label for tag in self._tags if tag.label is not None})
        self._special = SpecialPieces.of(tokenizer)
        self._special_count = len(self._special.opening) + len(self._special.closing)
        self._window = min(piece_limit(tokenizer, model.base_model), _LONGEST_WINDOW) - self._special_count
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
    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        texts = [VisibleText(document.text) for document in documents]
        encodings = [self._encode(visible.text) for visible in texts]
        by_document = [windows(len(encoding.ids), self._window) for encoding in encodings]
        rows = []
        for encoding, own in zip(encodings, by_document, strict=True):
            ids = encoding.ids
            rows += [ids[window.start : window.end] for window in own]
        results = iter(self._classify_in_batches(rows))
        for visible, encoding, own in zip(texts, encodings, by_document, strict=True):
            # Each piece is taken from the window where it is most central.
            choices = [
                choice
                for window, row in zip(own, islice(results, len(own)), strict=True)
                for piece, choice in enumerate(row, window.start)
                if window.owns(piece, piece + 1)
            ]
            tagged = []
            for word in group_pieces(visible.text, encoding.offsets, encoding.word_ids):
                tag_number, probability = choices[word.first_piece]
                tagged.append(TaggedWord(word, self._tags[tag_number], probability))
            found = [
                candidate._replace(fragments=tuple(visible.to_original(list(candidate.fragments))))
                for candidate in read_entities(visible.text, tagged)
            ]
            yield Candidates(found, trace={} if trace else None)

    def _encode(self, text: str) -> Any:
        # A lone surrogate cannot be passed to the tokenizer. A question mark keeps the offsets as they are.
        passable = text.encode(errors="replace").decode()
        options = {"add_special_tokens": False, "split_special_tokens": True, "truncation": False}
        return self._tokenizer(passable, verbose=False, **options).encodings[0]

    def _classify_in_batches(self, rows: Sequence[list[int]]) -> list[list[_Choice]]:
        """The choice for each piece of each row."""
        with_pieces = [row for row in rows if row]
        sizes = [len(row) + self._special_count for row in with_pieces]
        results = iter(
            self._batches.map(lambda batch: self._classify([with_pieces[n] for n in batch]), sizes)
        )
        return [next(results) if row else [] for row in rows]

    def _classify(self, rows: Sequence[list[int]]) -> list[list[_Choice]]:
        special, device = self._special, self._model.device
        if device.type == "cpu" and self._model.dtype != torch.float32 and len(set(map(len, rows))) > 1:
            # In half precision, padding would move a row's scores. The rows come sorted by length.
            return [own for _, alike in groupby(rows, len) for own in self._classify(list(alike))]
        framed = [torch.tensor([*special.opening, *row, *special.closing]) for row in rows]
        ids = torch.nn.utils.rnn.pad_sequence(framed, True, special.padding)  # (rows, pieces)
        mask = torch.arange(ids.shape[1]) < torch.tensor([len(row) for row in framed])[:, None]
        float32_on_cpu = device.type == "cpu" and self._model.dtype == torch.float32
        with torch.inference_mode(), flat_memory(float32_on_cpu), attention_kernels(device):
            output = self._model(input_ids=ids.to(device), attention_mask=mask.long().to(device))
            probabilities, tags = output.logits.float().softmax(-1).cpu().max(-1)  # (rows, pieces) each
        if not probabilities[mask].isfinite().all():
            raise NerkitError(
                "The token classifier's scores are not finite. Use the precision fp32; if it is in that "
                "already, its weights are damaged."
            )
        first = len(special.opening)
        return [
            list(zip(own_tags, own_probabilities, strict=True))[first : first + len(row)]
            for row, own_tags, own_probabilities in zip(
                rows, tags.tolist(), probabilities.tolist(), strict=True
            )
        ]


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
