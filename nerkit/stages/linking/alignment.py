"""How well the words of a mention and of a name answer to each other.

A cosine of whole phrases hardly tells "C7 deficiency" from "C9 deficiency". One word with no partner does.
"""

import numpy as np

from nerkit.stages.linking.neighbours import cosines_of_pairs
from nerkit.stages.linking.spelling import Phrases

_PART = 2_000


def align_words(
    mentions: Phrases,
    mention_vectors: np.ndarray,
    mention: np.ndarray,
    names: Phrases,
    name_vectors: np.ndarray,
    name: np.ndarray,
) -> dict[str, np.ndarray]:
    """The evidence from single words, for each pair of a mention and a name.

    Args:
        mentions: The mentions.
        mention_vectors: (words, dimensions) The vectors of their words.
        mention: (pairs,) The number of each pair's mention.
        names: The names.
        name_vectors: (words, dimensions) The packed vectors of their words.
        name: (pairs,) The number of each pair's name.
    """
    mention_words, name_words = mentions.counts[mention], names.counts[name]  # Each (pairs, words).
    mention_sizes, name_sizes = np.diff(mention_words.indptr), np.diff(name_words.indptr)

    # A cell is one word of a pair's mention beside one word of its name. A word's slot is its place
    # in the data of those matrices.
    cell_counts = mention_sizes * name_sizes
    pair = np.repeat(np.arange(len(mention)), cell_counts)
    cell = np.arange(len(pair)) - (np.cumsum(cell_counts) - cell_counts)[pair]
    mention_slot = mention_words.indptr[pair] + cell // name_sizes[pair]
    name_slot = name_words.indptr[pair] + cell % name_sizes[pair]

    # The same two words meet in many pairs, and are compared once.
    word_count = len(name_vectors)
    both = mention_words.indices[mention_slot].astype(np.int64) * word_count + name_words.indices[name_slot]
    distinct, of_cell = np.unique(both, return_inverse=True)
    left, right = np.divmod(distinct, word_count)
    cosine = cosines_of_pairs(mention_vectors, left, name_vectors, right)
    same_stem = np.empty(len(distinct), bool)
    # In parts, since long mentions beside long names have millions of cells.
    for start in range(0, len(distinct), _PART):
        part = slice(start, start + _PART)
        stems_agree = mentions.word_stems[left[part], :, None] == names.word_stems[right[part], None, :]
        same_stem[part] = stems_agree.any(axis=(1, 2))
    same_word = mentions.word_stems[left, 0] == names.word_stems[right, 0]
    cosine, same_stem, same_word = cosine[of_cell], same_stem[of_cell], same_word[of_cell]

    mention_starts, name_starts = mention_words.indptr[:-1], name_words.indptr[:-1]
    # A long and rare word counts for more.
    weights = names.word_weights[name_words.indices]
    with_same_stem = np.add.reduceat(weights * _best(same_stem, name_slot), name_starts)
    return {
        "words_of_name": np.log(name_sizes),
        "worst_word_of_mention": np.minimum.reduceat(_best(cosine, mention_slot), mention_starts),
        "stems_of_name_covered": with_same_stem / np.add.reduceat(weights, name_starts),
        "no_other_words": np.minimum.reduceat(_best(same_word, name_slot), name_starts),
    }


def _best(of_cells: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """(slots,) The highest value among each word's cells."""
    best = np.zeros(slots[-1] + 1, np.float32)
    np.maximum.at(best, slots, of_cells.astype(np.float32))
    return best
