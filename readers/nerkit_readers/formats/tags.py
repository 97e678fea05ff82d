"""Tag sequences: IOB1, IOB2, IOE, BIOES, BILOU and BMES."""

import re
from collections.abc import Iterator, Sequence

TAG = re.compile(r"[OBI]|[BIESLUMW][-_]\S.*")
UNNAMED = "ENTITY"


def decode(tags: Sequence[str], prefixed: bool = True) -> Iterator[tuple[str, int, int]]:
    """The label, start and end of each entity.

    No prefix means different things in two schemes, so one reading serves them all: B, S, U and W open an
    entity, E, L, S, U and W close one, and a change of label does both. Tags that are not ``prefixed`` are
    bare labels, and a run of one label is one entity.
    """
    label, start = None, 0
    for index, tag in enumerate(tags):
        if tag == "O":
            prefix, current = "O", None
        else:
            prefix, current = (tag[0], tag[2:] or UNNAMED) if prefixed else ("I", tag)
        if label is not None and (current != label or prefix in "BSUW"):
            yield label, start, index
            label = None
        if label is None:
            label, start = current, index
        if label is not None and prefix in "ELSUW":
            yield label, start, index + 1
            label = None
    if label is not None:
        yield label, start, len(tags)
