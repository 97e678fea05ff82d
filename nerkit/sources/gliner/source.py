"""A model of the gliner package as a source of candidates."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

import regex
from overrides import override

from nerkit.data.document import Document
from nerkit.decision.candidates import Candidate, Candidates
from nerkit.errors import NerkitError
from nerkit.models.devices import attention_kernels, choose_device, flat_memory
from nerkit.models.folder import ModelFolder
from nerkit.models.parts import HIDDEN
from nerkit.sources.base import Source
from nerkit.sources.batches import DeviceBatches
from nerkit.sources.descriptions import read_labels, save_labels
from nerkit.sources.gliner.checkpoint import open_checkpoint, save_checkpoint
from nerkit.sources.gliner.limits import pieces_at_once, room_for_text
from nerkit.sources.gliner.words import Word, split_words, word_windows
from nerkit.text.folding import BLANK_LINE
from nerkit.text.invisible import VisibleText
from nerkit.text.windows import Window

logger = logging.getLogger(__name__)

_MARKS = regex.compile(r"\p{M}*")


@Source.register("gliner")
class GlinerSource(Source):
    """A GLiNER model, which finds the labels that it is asked for. It needs the extra ``gliner``.

    A text is read whole if it fits the model's limits on words and on pieces, and otherwise in windows that
    overlap by half. Every span is a candidate for every label. It runs in float32.

    Args:
        labels: A JSON file that maps each label to a description, or that mapping.
        name: A uni-encoder or bi-encoder on the Hugging Face Hub, as ``owner/model`` or
            ``owner/model@revision``, or in a folder. It is copied into the model folder.
        prompt: Whether the model reads the labels' ``names``, or their ``descriptions`` in their place.
            Most checkpoints were trained on short names, such as "person".
    """

    noun = "a GLiNER model"
    further_needs = "torch"
    note = "The folder holds a copy of that model's weights, whose licence applies."
    finds_overlapping = True

    def __init__(
        self,
        labels: Path | dict[str, str],
        name: str = "urchade/gliner_medium-v2.1",
        prompt: Literal["names", "descriptions"] = "names",
        saved: Path | None = None,
        device: str | None = None,
    ) -> None:
        self._descriptions = read_labels(labels, saved)
        self.labels = list(self._descriptions)
        self._prompts = self.labels if prompt == "names" else list(self._descriptions.values())
        if len(set(self._prompts)) < len(self._prompts):
            raise NerkitError("Two labels have the same description. Give each one of its own.")
        self._device = choose_device(device)
        self._model = open_checkpoint(str(saved or name), is_saved=saved is not None).to(self._device)
        # The package would settle overlaps within each window, in quadratic time. The selector does that.
        self._model.decoder.greedy_search = lambda spans, *_, **__: spans
        self._room = room_for_text(self._model, self._prompts)
        self._batches = DeviceBatches(self._device)
        if saved is None and prompt == "names":
            logger.info(
                "GLiNER will read the labels' names. For their descriptions, set prompt=descriptions."
            )

    @override
    def save(self, folder: Path) -> None:
        save_labels(self._descriptions, folder)
        save_checkpoint(self._model, folder)

    @override
    def write(self, folder: ModelFolder, config: dict[str, Any]) -> dict[str, Any]:
        # A name on the Hub stays, as a record of where the weights came from.
        is_local = Path(config["name"]).expanduser().exists()
        return super().write(folder, config | {"name": HIDDEN} if is_local else config)

    @override
    def candidates(self, documents: Sequence[Document], floor: float, trace: bool) -> Iterator[Candidates]:
        texts = [VisibleText(document.text) for document in documents]
        # Some kinds of GLiNER average over the padding too, so only windows of one length share a batch.
        by_length: dict[int, list[tuple[int, Window, list[Word]]]] = defaultdict(list)
        for number, visible in enumerate(texts):
            # A lone surrogate cannot be passed to the tokenizer. A question mark keeps the offsets.
            passable = visible.text.encode(errors="replace").decode()
            words = split_words(self._model.data_processor, passable, self._room)
            for window in word_windows(words, self._model.config.max_len, self._room):
                by_length[window.end - window.start].append(
                    (number, window, words[window.start : window.end])
                )

        found: list[list[Candidate]] = [[] for _ in documents]
        prompt_size = pieces_at_once(self._model) - self._room
        for group in by_length.values():
            rows = [words for _, _, words in group]
            sizes = [prompt_size + sum(word.pieces for word in words) for words in rows]
            results = self._batches.map(partial(self._read, rows, floor), sizes)
            for (number, window, words), spans in zip(group, results, strict=True):
                found[number] += _owned_candidates(texts[number], window, words, spans)
        for own in found:
            # Of two spans that differ only by an accent at their edge, the better one stays.
            best = {candidate[:2]: candidate for candidate in sorted(own, key=lambda one: one.score)}
            yield Candidates(sorted(best.values()), trace={} if trace else None)

    def _read(self, rows: Sequence[list[Word]], floor: float, numbers: Sequence[int]) -> list[list[Any]]:
        """The package's spans in the rows with these numbers."""
        model = self._model
        inputs = model.prepare_base_input([[word.text for word in rows[number]] for number in numbers])
        batch = model.collate_batch(inputs, self._prompts, label_names=self.labels)
        with flat_memory(self._device.type == "cpu"), attention_kernels(self._device):
            output = model.run_batch(batch, threshold=floor)
        if output.logits.isnan().any():
            raise NerkitError("The GLiNER model's scores are not numbers, so its weights are damaged.")
        return model.decode_batch(output, batch, threshold=floor)


def _owned_candidates(
    visible: VisibleText, window: Window, words: Sequence[Word], spans: Sequence[Any]
) -> Iterator[Candidate]:
    """Those of the package's spans that this window answers for. Their ``end`` is their last word."""
    text = visible.text
    for span in spans:
        start, end = words[span.start].start, words[span.end].end
        is_owned = window.owns(window.start + span.start, window.start + span.end + 1)
        # The package makes a word of each combining accent. No entity may part one from its letter.
        if is_owned and not _marks_at(text, start) and not BLANK_LINE.search(text, start, end):
            fragments = visible.to_original([(start, end + _marks_at(text, end))])
            yield Candidate(span.entity_type, tuple(fragments), span.score)


def _marks_at(text: str, offset: int) -> int:
    marks = _MARKS.match(text, offset)
    return len(marks[0]) if marks else 0
