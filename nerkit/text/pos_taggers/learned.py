"""A linear tagger whose features each depend on one word, so that a word's scores can be cached."""

import json
import logging
import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from overrides import override
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from nerkit.atomic import replacing, write_json
from nerkit.errors import NerkitError
from nerkit.text.pos_taggers.base import PosTagger

logger = logging.getLogger(__name__)

_OFFSETS = (-1, 0, 1)
_EDGE = " "  # Stands between sentences. No token is white space.
_CACHED_WORDS = 30_000
_BLOCK = 4096
_RAREST = 20_000
_SHOWS_NO_LETTERS = re.compile(r"bias|(previous |next )?shape=")
_REPEATS = re.compile(r"(.)\1+")


@PosTagger.register("learned")
class LearnedTagger(PosTagger):
    """A small linear model, learned from the tags of the training data and saved with the model.

    It reads the spelling of each word and of its two neighbours. A tag that fewer than one training word
    in 20,000 has is never predicted.
    """

    def __init__(self, saved: Path | None = None) -> None:
        self._use([], [], np.zeros((0, 0)))
        if saved is not None:
            self._load(saved)

    @override
    def fit(self, sentences: Sequence[tuple[Sequence[str], Sequence[str]]]) -> None:
        words, tags = [_EDGE], [""]
        for sentence, labels in sentences:
            if len(sentence) != len(labels):
                raise ValueError(f"there are {len(labels)} POS tags for {len(sentence)} words")
            words += [*sentence, _EDGE]
            tags += [*labels, ""]
        counts = Counter(filter(None, tags))
        if not counts:
            raise NerkitError(
                "The model uses part-of-speech tags, and the training data has none to learn a tagger from. "
                "Use the 'spacy' POS tagger instead of 'learned', or remove the 'pos' embedder."
            )
        total = counts.total()
        logger.info("Learning a part-of-speech tagger from %s words", f"{total:,}")
        names = sorted(tag for tag, count in counts.items() if count * _RAREST >= total)
        numbers = {tag: number for number, tag in enumerate(names)}
        targets = np.array([numbers.get(tag, -1) for tag in tags])
        positions = np.random.default_rng(0).permutation(np.flatnonzero(targets >= 0))
        features, examples = _examples(words, positions)
        # Rounded as it will be stored, so that a saved tagger gives the same tags.
        self._use(names, features, _weights(examples, targets[positions], len(names)).astype(np.float16))

    @override
    def forget_rare_words(self, documents: Sequence[Sequence[str]]) -> None:
        # The first and last letters of a word go too, since they are the whole of a short one.
        features_of = cache(lambda word: list(chain.from_iterable(_features(word))))
        counts: Counter[str] = Counter()
        for words in documents:
            counts.update({name for word in {_EDGE, *words} for name in features_of(word)})
        kept = [name for name in self._rows if counts[name] > 1 or _SHOWS_NO_LETTERS.match(name)]
        self._use(self._tags, kept, self._weights[[self._rows[name] for name in kept]])

    @override
    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        if not self._tags:
            raise NerkitError("This part-of-speech tagger has not been trained. Call its fit method first.")
        words = [_EDGE]
        for sentence in sentences:
            words += [*sentence, _EDGE]
        best: list[int] = []
        for start in range(0, len(words) - 2, _BLOCK):
            rows = [self._cache.get(word) or self._score(word) for word in words[start : start + _BLOCK + 2]]
            scores = np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), len(_OFFSETS), -1)
            best += (scores[:-2, 0] + scores[1:-1, 1] + scores[2:, 2]).argmax(axis=1).tolist()
        tags = map(self._tags.__getitem__, best)
        return [list(islice(tags, len(sentence) + 1))[: len(sentence)] for sentence in sentences]

    @override
    def save(self, folder: Path) -> None:
        write_json(folder / "tagger.json", {"tags": self._tags, "features": list(self._rows)})
        with replacing(folder / "tagger.safetensors") as draft:
            draft.write_bytes(save({"weights": self._weights.astype(np.float16)}))

    def _load(self, folder: Path) -> None:
        try:
            names = json.loads((folder / "tagger.json").read_text(encoding="utf-8"))
            weights = load_file(folder / "tagger.safetensors")["weights"]
            if weights.shape != (len(names["features"]), len(names["tags"])):
                raise ValueError("its two files do not belong together")
        except (OSError, ValueError, KeyError, TypeError, SafetensorError) as error:
            raise NerkitError(
                f"{folder}: the part-of-speech tagger cannot be read ({error}). Copy the model folder again."
            ) from error
        self._use(names["tags"], names["features"], weights)

    def _use(self, tags: list[str], features: list[str], weights: np.ndarray) -> None:
        self._tags = tags
        self._rows = {feature: row for row, feature in enumerate(features)}
        self._weights = np.ascontiguousarray(weights, np.float32)
        self._cache: dict[str, bytes] = {}

    def _score(self, word: str) -> bytes:
        """What ``word`` adds to each tag's score from each offset. Bytes join faster than arrays stack."""
        if len(self._cache) >= _CACHED_WORDS:
            self._cache.clear()
        known = ([self._rows[name] for name in names if name in self._rows] for names in _features(word))
        scores = self._cache[word] = b"".join(self._weights[rows].sum(axis=0).tobytes() for rows in known)
        return scores


def _features(word: str) -> list[list[str]]:
    """The features of ``word`` when it is the previous word, the word to tag, and the next word."""
    lower = word.lower()
    shape = "".join("X" if c.isupper() else "x" if c.isalpha() else "9" if c.isdigit() else c for c in word)
    shape = _REPEATS.sub(r"\1\1", shape)[:8]
    own = ["bias", f"word={lower}", f"shape={shape}", f"start={lower[:3]}"]
    own += [f"end={lower[-size:]}" for size in (1, 2, 3, 4) if size < len(lower)]
    beside = [f"word={lower}", f"shape={shape[:2]}", f"end={lower[-2:]}"]
    return [[f"previous {name}" for name in beside], own, [f"next {name}" for name in beside]]


def _examples(words: list[str], positions: np.ndarray) -> tuple[list[str], Any]:
    """The names of the features, and a sparse row of them for each of ``positions``."""
    from sklearn.feature_extraction import DictVectorizer

    numbers: dict[str, int] = {}
    ids = np.array([numbers.setdefault(word, len(numbers)) for word in words])
    vectorizer = DictVectorizer(dtype=np.float32)
    table = vectorizer.fit_transform(dict.fromkeys(names, 1) for word in numbers for names in _features(word))
    parts = [table[ids[positions + offset] * len(_OFFSETS) + i] for i, offset in enumerate(_OFFSETS)]
    examples = sum(parts[1:], parts[0])
    # Without the features seen once, rare words teach the model about words it has never seen.
    counts = np.bincount(examples.indices, minlength=table.shape[1])
    kept = np.flatnonzero(counts >= (2 if len(positions) > 1000 else 1))
    examples = examples[:, kept]
    examples.indices, examples.indptr = examples.indices.astype(np.int32), examples.indptr.astype(np.int32)
    return [vectorizer.feature_names_[column] for column in kept], examples


def _weights(examples: Any, targets: np.ndarray, tags: int) -> np.ndarray:
    """Shape (features, tags)."""
    from sklearn.linear_model import SGDClassifier

    if tags == 1:
        return np.zeros((examples.shape[1], 1))
    model = SGDClassifier(
        penalty=None,
        learning_rate="constant",
        eta0=0.1,
        fit_intercept=False,
        average=True,
        max_iter=min(20, max(2, 1_500_000 // len(targets))),
        tol=None,
        shuffle=False,  # They come shuffled, and reading them in order is several times faster.
        random_state=0,
    )
    weights = model.fit(examples, targets).coef_.T
    return np.hstack([-weights, weights]) if tags == 2 else weights
