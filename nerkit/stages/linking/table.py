"""A table of vectors for words and n-grams, which learns from synonyms that "renal" is near "kidney"."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import softmax

from nerkit.stages.linking.spelling import Phrases

_DIMENSIONS = 256
# Past this many names the vectors have half the dimensions, which halves the memory and the time of a search.
_MANY_NAMES = 200_000
# With more features than this, several share a row.
_MOST_ROWS = 2**18
_PAIRS_A_STEP = 512
_MOST_STEPS = 400
_FEWEST_STEPS = 20
_EPOCHS = 10
_LEARNING_RATE = 0.15
_TEMPERATURE = 0.07
_DROPOUT = 0.1


def train_table(names: Phrases, concepts: np.ndarray, emphasis: np.ndarray) -> np.ndarray:
    """Draw each concept's names together, and push them from the other names in the same batch.

    The table starts at random, where its cosines are about those of tf-idf. So with no synonyms to learn
    from, it still compares spellings.

    Args:
        names: The names.
        concepts: (names,) The number of each name's concept.
        emphasis: (names,) How much more often than others a name is to be drawn.

    Returns:
        (rows, dimensions)
    """
    random = np.random.default_rng(0)
    row_count = min(names.word_features.shape[1], _MOST_ROWS)
    dimensions = _DIMENSIONS if len(concepts) <= _MANY_NAMES else _DIMENSIONS // 2
    table = random.standard_normal((row_count, dimensions), np.float32) / dimensions**0.5
    squared_gradients = np.full(row_count, 1e-3, np.float32)

    for pairs in _batches_of_synonyms(concepts, emphasis, random):
        features = names.tf_idf(pairs.ravel())  # (2 * pairs, features)
        features.data *= random.random(features.nnz, np.float32) >= _DROPOUT
        used_rows, features = _by_used_rows(features, row_count)
        sums = features @ table[used_rows]
        gradient = features.T @ _gradient_of_sums(sums, concepts[pairs[0]])  # (used rows, dimensions)
        # Adagrad, with one rate for each row.
        squared_gradients[used_rows] += np.einsum("rd,rd->r", gradient, gradient)
        gradient *= (_LEARNING_RATE / np.sqrt(squared_gradients[used_rows]))[:, None]
        table[used_rows] -= gradient
    return table.astype(np.float16)


def word_vectors(phrases: Phrases, table: np.ndarray) -> np.ndarray:
    """(words, dimensions) The weighted sum of each word's rows. A phrase has the sum of its words'."""
    used_rows, features = _by_used_rows(phrases.word_features, len(table))
    return features @ table[used_rows].astype(np.float32)


def _by_used_rows(features: csr_array, row_count: int) -> tuple[np.ndarray, csr_array]:
    """The rows of the table that these features use, and the matrix with a column for each of only those."""
    used_rows, columns = np.unique(features.indices % row_count, return_inverse=True)
    shape = (features.shape[0], len(used_rows))
    return used_rows, csr_array((features.data, columns, features.indptr), shape=shape)


def _batches_of_synonyms(
    concepts: np.ndarray, emphasis: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """(steps, 2, pairs) The numbers of two different names of one concept, for each pair of each step."""
    order = np.argsort(concepts, kind="stable")
    first_name = np.searchsorted(concepts[order], concepts[order])
    name_count = np.bincount(concepts)[concepts[order]]
    # A concept with a hundred synonyms is drawn more often than one with two, but not fifty times as often.
    chances = np.where(name_count > 1, emphasis[order] / np.sqrt(name_count), 0)
    synonym_count = int(np.count_nonzero(chances))
    if not synonym_count:
        return np.empty((0, 2, 0), int)
    step_count = min(max(_EPOCHS * synonym_count // _PAIRS_A_STEP, _FEWEST_STEPS), _MOST_STEPS)
    shape = (step_count, min(_PAIRS_A_STEP, synonym_count))
    drawn = random.choice(len(order), shape, p=chances / chances.sum())
    first, count = first_name[drawn], name_count[drawn]
    other = first + (drawn - first + random.integers(1, count)) % count
    return order[np.stack([drawn, other], axis=1)]


def _gradient_of_sums(sums: np.ndarray, concepts: np.ndarray) -> np.ndarray:
    """The gradient of the cross-entropy with which a pair's first name picks its own of all the seconds."""
    lengths = np.linalg.norm(sums, axis=1, keepdims=True) + 1e-6
    vectors = sums / lengths
    firsts, seconds = np.split(vectors, 2)  # Each (pairs, dimensions).
    is_own = np.eye(len(concepts), dtype=bool)
    # Another pair of the same concept is no wrong answer.
    is_excluded = (concepts[:, None] == concepts) & ~is_own
    errors = softmax(np.where(is_excluded, -np.inf, firsts @ seconds.T / _TEMPERATURE), axis=1) - is_own
    gradient = np.concatenate([errors @ seconds, errors.T @ firsts])
    return (gradient - vectors * (gradient * vectors).sum(axis=1, keepdims=True)) / lengths
