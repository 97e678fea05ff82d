"""The linker of one terminology: how it is fitted, how it answers, and its files."""

import json
import typing
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy.sparse import csr_array

from nerkit.atomic import write_json
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.models.folder import writing_tensors
from nerkit.stages.linking.index import Candidates, Encode, Index
from nerkit.stages.linking.names import NO_CONCEPT, LinkedMention, Mention, collect_names
from nerkit.stages.linking.ranking import Examples, Ranking

_MENTIONS_A_BATCH = 512
_MOST_REMEMBERED = 20_000
_FEW_CONCEPTS = 1_000
_HELD_OUT_EVERY = 5
_MOST_EXAMPLES = 20_000

Annotated = Sequence[Sequence[LinkedMention]]
"""The linked mentions of each of some documents."""


class Link(NamedTuple):
    """A mention's likeliest concepts, with the name of the first and the chance that it is right."""

    ids: list[str]
    name: str
    score: float


@dataclass
class Linker:
    """Ranks the concepts of one terminology for mentions.

    Attributes:
        ids: Each concept's id. The garbage collector passes over a tuple of texts, but would read a list.
        titles: Each concept's name.
        index: The names.
        encode: The sentence encoder that the index was made with, if any.
        ranking: The weights and the threshold.
        fitted_on: The number of held-out mentions that the ranking was fitted to.
    """

    ids: tuple[str, ...]
    titles: tuple[str, ...]
    index: Index
    encode: Encode | None
    ranking: Ranking
    fitted_on: int = 0
    _remembered: dict[Mention, Candidates] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def unfitted(
        cls,
        terminology: Sequence[Concept],
        train: Annotated,
        encode: Encode | None = None,
        common_words: Collection[str] | None = None,
    ) -> "Linker":
        """A linker that has learned these names, with the default ranking."""
        names = collect_names(terminology, train)
        # A short list lacks more of what is mentioned, so its doubtful links are more often wrong.
        ranking = Ranking(threshold=0.3) if len(names.ids) < _FEW_CONCEPTS else Ranking()
        return cls(
            tuple(names.ids), tuple(names.titles), Index.of(names, encode, common_words), encode, ranking
        )

    @staticmethod
    def fitted(learn: Callable[[Annotated], "Linker"], train: Annotated, validation: Annotated) -> "Linker":
        """What ``learn`` makes of the training mentions, fitted to validation, or else to a fifth of them."""
        train, validation = list(filter(None, train)), list(filter(None, validation))
        if validation or len(train) < 2:
            linker = learn(train)
            examples = linker.examples(validation) if validation else None
        else:
            # An index is always sure of the mentions that it has learned, so they cannot fit its ranking.
            rest = [mentions for number, mentions in enumerate(train) if number % _HELD_OUT_EVERY]
            examples = learn(rest).examples(train[::_HELD_OUT_EVERY])
            linker = learn(train)
        if examples:
            linker.ranking, linker.fitted_on = linker.ranking.fitted(examples), len(examples.is_right)
        return linker

    def link(self, documents: Sequence[Sequence[Mention]], count: int) -> Iterator[Link | None]:
        """For each mention of each document in turn, its ``count`` likeliest concepts.

        It is None where the annotations say that such a text has no concept.
        """
        candidates = self._candidates(documents)
        order, scores = self.ranking.judge(candidates.evidence)
        ranked = np.take_along_axis(candidates.concepts, order[:, :count], axis=1)
        for numbers, score in zip(ranked.tolist(), scores.tolist(), strict=True):
            ids = [self.ids[number] for number in numbers if number >= 0 and self.ids[number] != NO_CONCEPT]
            yield None if self.ids[numbers[0]] == NO_CONCEPT else Link(ids, self.titles[numbers[0]], score)

    def examples(self, documents: Annotated) -> Examples:
        """The candidates of annotated mentions. A text that one document repeats counts once."""
        distinct = [list(dict.fromkeys(mentions)) for mentions in documents]
        # A teacher may have linked millions, and so few weights need no more than this.
        distinct = distinct[: 1 + np.searchsorted(np.cumsum(list(map(len, distinct))), _MOST_EXAMPLES)]
        candidates = self._candidates([[linked.mention for linked in own] for own in distinct])
        gold = [set(linked.ids) for own in distinct for linked in own]
        is_right = [
            [number >= 0 and self.ids[number] in (ids or {NO_CONCEPT}) for number in numbers]
            for ids, numbers in zip(gold, candidates.concepts.tolist(), strict=True)
        ]
        known = set().union(*gold).intersection(self.ids)
        return Examples(candidates.evidence, np.array(is_right), np.array([not ids & known for ids in gold]))

    def save(self, folder: Path) -> None:
        folder.mkdir()
        with writing_tensors(path := folder / "index.safetensors"):
            save_file(dict(_flattened(self.index, "")), path)
        (folder / "concepts.json").write_text(json.dumps({"ids": self.ids, "names": self.titles}), "utf-8")
        write_json(folder / "ranking.json", asdict(self.ranking) | {"fitted_on": self.fitted_on})

    @classmethod
    def open(cls, folder: Path, encode: Encode | None) -> "Linker":
        concepts = json.loads((folder / "concepts.json").read_bytes())
        stored = json.loads((folder / "ranking.json").read_bytes())
        index = _rebuilt(Index, folder / "index.safetensors", "")
        ranking = Ranking(stored["weights"], stored["calibration"], stored["threshold"])
        return cls(
            tuple(concepts["ids"]), tuple(concepts["names"]), index, encode, ranking, stored["fitted_on"]
        )

    def _candidates(self, documents: Sequence[Sequence[Mention]]) -> Candidates:
        """One row for each mention. Most mentions recur, and their search is not done again."""
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered.clear()
        mentions = [mention for own in documents for mention in own]
        new = [mention for mention in dict.fromkeys(mentions) if mention not in self._remembered]
        for start in range(0, len(new), _MENTIONS_A_BATCH):
            batch = new[start : start + _MENTIONS_A_BATCH]
            rows = map(Candidates, *self.index.candidates(batch, self.encode))
            self._remembered.update(zip(batch, rows, strict=True))
        candidates = Candidates(
            *map(np.array, zip(*map(self._remembered.__getitem__, mentions), strict=True))
        )
        self.index.add_context(candidates, np.repeat(np.arange(len(documents)), list(map(len, documents))))
        return candidates


def _flattened(value: Any, key: str) -> Iterator[tuple[str, np.ndarray]]:
    """The arrays in a dataclass, under dotted names."""
    if is_dataclass(value):
        for own in fields(value):
            yield from _flattened(getattr(value, own.name), f"{key}{own.name}.")
    elif isinstance(value, csr_array):
        for part in ("data", "indices", "indptr", "shape"):
            yield key + part, np.asarray(getattr(value, part))
    else:
        yield key.rstrip("."), np.ascontiguousarray(value)


def _rebuilt(cls: Any, path: Path, key: str) -> Any:
    if is_dataclass(cls):
        types = typing.get_type_hints(cls)
        return typing.cast(Any, cls)(**{name: _rebuilt(types[name], path, f"{key}{name}.") for name in types})
    if cls is csr_array:
        parts = tuple(_array(path, key + part) for part in ("data", "indices", "indptr"))
        matrix = csr_array(parts, shape=tuple(_array(path, key + "shape")))
        # SciPy's products trust these numbers, and a model may come from anywhere.
        matrix.check_format()
        return matrix
    return _array(path, key.rstrip("."))


def _array(path: Path, key: str) -> np.ndarray:
    # While the file is open, all that has been read from it is in memory twice.
    with safe_open(path, "numpy") as file:
        return file.get_tensor(key)
