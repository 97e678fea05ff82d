"""Names as tf-idf vectors of their words and character n-grams, and the search for those spelled alike.

A name's vector is the sum of its words' vectors. So a million names need only a row of word numbers each,
and the n-grams are kept once for each distinct word. Words and n-grams are known by their hashes.
"""

import hashlib
import re
import zlib
from array import array
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex
from scipy.sparse import csr_array

from nerkit.stages.linking.neighbours import highest
from nerkit.text.folding import Folding

_FOLDING = Folding(case="fold", keep_hyphens=True, ignore_accents=True)
_POSSESSIVE = re.compile(r"'s\b")
# A sign tells CD4+ and Rh- from CD4 and Rh, but the hyphen of "joint- and muscle pain" is none.
_SIGN = r"\+|-(?!\w)(?:(?<=\d-)|(?<=\b\w\w-))"
# A Chinese character is a word, since no space says where a longer one ends.
_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}]--\p{Han}]+|\p{N}+|" + _SIGN, regex.VERSION1)
_ASCII_WORD = re.compile(r"[a-z]+|\d+|" + _SIGN)
_MOST_WORDS = 32
_LONGEST_WORD = 64
_SHORTEST_STEM = 4
_LONGEST_ENDING = 4
# The search for a mention reads at most so many entries of an inverted list, the rarest words' first.
_MOST_NAMES_READ = 2_500
_MOST_WORDS_READ = 700
_SIMILAR_WORDS = 4


def words_of(text: str) -> list[str]:
    """The words of a name or a mention, without case, accents, punctuation or an English plural."""
    folded = _POSSESSIVE.sub("", _FOLDING.fold_term(text).decode(errors="replace"))
    words = (_ASCII_WORD if folded.isascii() else _WORD).findall(folded) or [folded]
    return [_singular(word[:_LONGEST_WORD]) for word in words[:_MOST_WORDS]]


def hash_of(text: str) -> int:
    digest = hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


def key_of(text: str) -> int:
    """A number that two texts share if they have the same words in the same order."""
    return hash_of(" ".join(words_of(text)))


def positions_in(known: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where each of ``wanted`` lies in the sorted ``known``, or -1."""
    positions = np.searchsorted(known, wanted).clip(max=len(known) - 1)
    return np.where(known[positions] == wanted, positions, -1)


@dataclass
class Phrases:
    """Names or mentions, split into words.

    Attributes:
        keys: (phrases,) What `key_of` gives each.
        counts: (phrases, words) How often each phrase has each word.
        lengths: (phrases,) The length of each phrase's tf-idf vector.
        word_features: (words, features) Each word's tf-idf vector.
        word_weights: (words,) The length of that vector, which is greater for a long and rare word.
        word_stems: (words, 5) The hashes of each word without its last 0 to 4 letters.
    """

    keys: np.ndarray
    counts: csr_array
    lengths: np.ndarray
    word_features: csr_array
    word_weights: np.ndarray
    word_stems: np.ndarray

    def tf_idf(self, rows: np.ndarray) -> csr_array:
        """(rows, features) The vectors of some of the phrases, each of length 1."""
        return _scale_rows(self.counts[rows], 1 / self.lengths[rows]) @ self.word_features


@dataclass
class Spelling:
    """The names of a terminology, and the space in which mentions are compared with them.

    Attributes:
        features: (features,) The sorted hashes of the names' words, 3-grams and 4-grams.
        idf: (features,) Their inverse frequencies among the names.
        names: The names.
        disguised: The sorted hashes of the words that are read as nonsense made from their hash. Such a word
            still matches itself, but its n-grams do not tell what it was.
    """

    features: np.ndarray
    idf: np.ndarray
    names: Phrases
    disguised: np.ndarray

    @classmethod
    def of(
        cls, names: Iterable[str], is_public: np.ndarray, common_words: Collection[str] | None
    ) -> "Spelling":
        """If ``common_words`` are given, others are disguised unless a public name has them."""
        keys, counts, words = _split(names)
        in_public_names = (is_public.astype(np.float32) @ counts).tolist()
        secrets = [
            w
            for w, count in zip(words, in_public_names, strict=True)
            if not count and common_words is not None and w not in common_words
        ]
        disguised = np.array(sorted(map(hash_of, secrets)), np.int64)
        words = _in_disguise(words, disguised)
        hashes, word_of_hash = _features(words)
        features, columns = np.unique(hashes, return_inverse=True)
        word_frequency = np.bincount(counts.indices, minlength=len(words))
        frequency = np.bincount(columns, word_frequency[word_of_hash]).clip(max=len(keys))
        idf = (1 + np.log((1 + len(keys)) / (1 + frequency))).astype(np.float32)
        return cls(features, idf, _phrases(keys, counts, words, word_of_hash, columns, idf), disguised)

    def read(self, mentions: Iterable[str]) -> Phrases:
        keys, counts, words = _split(mentions)
        words = _in_disguise(words, self.disguised)
        hashes, word_of_hash = _features(words)
        return _phrases(keys, counts, words, word_of_hash, positions_in(self.features, hashes), self.idf)

    def same_names(self, key: int) -> np.ndarray:
        """The numbers of the names that have this key."""
        order, keys = self._names_by_key
        return order[keys.searchsorted(key) : keys.searchsorted(key, "right")]

    def nearest(self, mentions: Phrases, count: int) -> list[np.ndarray]:
        """For each mention, the numbers of about the ``count`` nearest names.

        Each of its words is first matched to a few words of the names, so that a misspelt one is found too.
        """
        words_with_feature, names_with_word = self._inverted
        rare_features = _within_budget(mentions.word_features, words_with_feature, _MOST_WORDS_READ)
        overlaps = rare_features @ words_with_feature  # (mentions' words, names' words)
        cosines = overlaps.data / self.names.word_weights[overlaps.indices]
        similar_words = _keep(overlaps, _best_of_rows(overlaps, cosines, _SIMILAR_WORDS))
        rare_words = _within_budget(mentions.counts @ similar_words, names_with_word, _MOST_NAMES_READ)
        scores = rare_words @ names_with_word  # (mentions, names)
        return [scores.indices[best] for best in _best_of_rows(scores, scores.data, count)]

    def cosines(self, mentions: Phrases, mention: np.ndarray, name: np.ndarray) -> np.ndarray:
        """(pairs,) The cosine of each pair of a mention and a name. The pairs are sorted by mention."""
        of_mentions = mentions.tf_idf(np.arange(len(mentions.keys)))
        words = self.names.counts[name]  # (pairs, words)
        features = self.names.word_features[words.indices]  # (words of all pairs, features)
        mention_starts = features.indptr[
            words.indptr[np.searchsorted(mention, range(len(mentions.keys) + 1))]
        ]
        # Each mention is spread over a dense row in turn, which is much faster than a sparse product.
        row = np.zeros(len(self.features), np.float32)
        for own, partners in zip(pairwise(of_mentions.indptr), pairwise(mention_starts), strict=True):
            columns = of_mentions.indices[slice(*own)]
            row[columns] = of_mentions.data[slice(*own)]
            features.data[slice(*partners)] *= row.take(features.indices[slice(*partners)])
            row[columns] = 0
        of_words = np.add.reduceat(features.data, features.indptr[:-1])
        return np.add.reduceat(of_words * words.data, words.indptr[:-1]) / self.names.lengths[name]

    @cached_property
    def _names_by_key(self) -> tuple[np.ndarray, np.ndarray]:
        order = np.argsort(self.names.keys, kind="stable")
        return order, self.names.keys[order]

    @cached_property
    def _inverted(self) -> tuple[csr_array, csr_array]:
        names = self.names
        return names.word_features.T.tocsr(), _scale_rows(names.counts, 1 / names.lengths).T.tocsr()


def _singular(word: str) -> str:
    if len(word) <= 3 or word[-1] != "s" or word.endswith(("ss", "us", "is")):
        return word
    return word[:-3] + "y" if len(word) > 4 and word.endswith("ies") else word[:-1]


def _split(texts: Iterable[str]) -> tuple[np.ndarray, csr_array, list[str]]:
    """Each text's key, the counts of its words, and the distinct words."""
    numbers: dict[str, int] = {}
    keys, columns, row_ends = array("q"), array("i"), array("i", [0])
    for text in texts:
        words = words_of(text)
        keys.append(hash_of(" ".join(words)))
        columns.extend([numbers.setdefault(word, len(numbers)) for word in words])
        row_ends.append(len(columns))
    # In this order, a sum over a text's words is rounded alike whichever texts are read with it. That of the
    # alphabet would do too, but would tell how a disguised word begins.
    words = sorted(numbers, key=hash_of)
    sorted_numbers = np.argsort([numbers[word] for word in words]).astype(np.int32)
    ones = np.ones(len(columns), np.float32)
    counts = csr_array((ones, sorted_numbers[columns], np.array(row_ends)), shape=(len(keys), len(words)))
    counts.sum_duplicates()
    return np.array(keys), counts, words


def _in_disguise(words: list[str], disguised: np.ndarray) -> list[str]:
    if not len(disguised):
        return words
    hashes = np.array(list(map(hash_of, words)))
    rows = zip(words, hashes.tolist(), positions_in(disguised, hashes) >= 0, strict=True)
    return [f"{own_hash % 16**8:08x}" if is_disguised else word for word, own_hash, is_disguised in rows]


def _features(words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The hashes of all the words' features, and the number of the word that each belongs to."""
    hashes, sizes = array("I"), []
    for word in words:
        padded = f" {word} "
        grams = [padded[start : start + size] for size in (3, 4) for start in range(len(padded) - size + 1)]
        hashes.extend([zlib.crc32(feature.encode()) for feature in (f"<{word}>", *grams)])
        sizes.append(1 + len(grams))
    return np.array(hashes), np.repeat(np.arange(len(words), dtype=np.int32), sizes)


def _stems(word: str) -> list[int]:
    shortest = max(_SHORTEST_STEM, (len(word) + 1) // 2)
    lengths = (max(shortest, len(word) - ending) for ending in range(_LONGEST_ENDING + 1))
    return [zlib.crc32(word[:length].encode()) for length in lengths]


def _phrases(
    keys: np.ndarray,
    counts: csr_array,
    words: Sequence[str],
    word_of_feature: np.ndarray,
    columns: np.ndarray,
    idf: np.ndarray,
) -> Phrases:
    is_known = columns >= 0
    places = (word_of_feature[is_known], columns[is_known].astype(np.int32))
    word_features = csr_array((idf[columns[is_known]], places), shape=(len(words), len(idf)))
    # A feature that no name has is as rare as any. It matches nothing, but makes its phrase longer.
    unknown = (
        np.bincount(word_of_feature[~is_known], minlength=len(words)).astype(np.float32) * idf.max() ** 2
    )
    word_weights = np.sqrt(word_features.power(2).sum(axis=1) + unknown)
    # In parts, since the features of a million names would take half a gigabyte.
    parts = (counts[start : start + 50_000] for start in range(0, len(keys), 50_000))
    squares = [(part @ word_features).power(2).sum(axis=1) + part.power(2) @ unknown for part in parts]
    stems = np.fromiter(map(_stems, words), (np.uint32, _LONGEST_ENDING + 1), len(words))
    return Phrases(keys, counts, np.sqrt(np.concatenate(squares)), word_features, word_weights, stems)


def _scale_rows(matrix: csr_array, factors: np.ndarray) -> csr_array:
    values = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


def _within_budget(queries: csr_array, inverted: csr_array, budget: int) -> csr_array:
    """The weightiest columns of each row, while their inverted lists together fit in the budget."""
    rows = np.repeat(np.arange(queries.shape[0]), np.diff(queries.indptr))
    sizes = inverted.indptr[queries.indices + 1] - inverted.indptr[queries.indices]
    order = np.lexsort((queries.indices, -queries.data, sizes > budget, rows))
    totals = np.concatenate([[0], np.cumsum(sizes[order], dtype=np.int64)])
    kept = order[totals[1:] - totals[queries.indptr[rows]] <= budget]
    return _keep(queries, np.split(kept, np.searchsorted(rows[kept], np.arange(1, queries.shape[0]))))


def _best_of_rows(matrix: csr_array, scores: np.ndarray, count: int) -> list[np.ndarray]:
    """For each row, where in the matrix's data its ``count`` entries with the highest scores lie."""
    return [start + highest(scores[start:end], count) for start, end in pairwise(matrix.indptr.tolist())]


def _keep(matrix: csr_array, entries_of_rows: list[np.ndarray]) -> csr_array:
    entries = np.concatenate(entries_of_rows)
    # With wider numbers than the inverted lists have, SciPy would copy those for each product.
    row_ends = np.cumsum([0, *map(len, entries_of_rows)], dtype=matrix.indices.dtype)
    return csr_array((matrix.data[entries], matrix.indices[entries], row_ends), shape=matrix.shape)
