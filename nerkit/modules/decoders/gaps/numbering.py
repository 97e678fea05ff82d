"""How the detector's labels and the pointers' nodes are numbered. Nothing here needs torch.

The detector has two labels for each of the model's: 2i for a continuous entity of label i, and 2i + 1 for an
outer span. They are neighbours, so that a label that fine-tuning adds moves no other.

An entity is a chain (``chains.py``) with two nodes for each fragment: 2i if it starts with word i, and 2j + 1
if it ends with word j. Words are counted from the outer span's first. The *kind* of pointer that leaves a
node is 0 for a start, which points to an end, and 1 for an end, which points to the next start.
"""

from nerkit.text.sentence import TokenEntity

CONTINUOUS, OUTER = 0, 1
START, END = 0, 1


def join(index: int, kind: int) -> int:
    """The detector's label for a model's label, or the node for a word."""
    return 2 * index + kind


def split(number: int) -> tuple[int, int]:
    """The inverse of `join`."""
    return divmod(number, 2)


def nodes_of(entity: TokenEntity) -> list[int]:
    fragments = entity.shifted(-entity.start).fragments
    return [node for start, end in fragments for node in (join(start, START), join(end - 1, END))]
