"""Two columns of tags: layers of nested entities, or gold beside a model's predictions, as for conlleval."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from nerkit.data import DataError, Place, TagScheme
from nerkit_readers.formats.conll.layout import Layout, is_chunks
from nerkit_readers.formats.conll.lines import Row

Side = Literal["gold", "predicted"]
Reading = Literal["layers", "sides", "either", "one is empty"]

_SIDE_OF_PURPOSE: dict[str | None, Side] = {"gold": "gold", "predictions": "predicted"}
_ENOUGH_TO_BE_SURE = 10


def take_side(layout: Layout, side: Side, sentences: Sequence[Sequence[Row]], place: Place) -> Layout:
    """The layout with one layer: of the last two, the first is gold and the second is predicted."""
    layers = layout.layers
    if len(layers) == 1 and layers[0].index - 1 > layout.token:
        # In the output of a chunker, the gold column was passed over as syntactic chunks.
        rows = list(itertools.chain.from_iterable(sentences))
        before = replace(layers[0], index=layers[0].index - 1)
        if is_chunks(before.tags(rows)) and is_chunks(layers[0].tags(rows)):
            layers = [before, *layers]
    if len(layers) < 2:
        raise DataError(
            f"it has {len(layers)} column(s) of entity tags, where two are needed: the gold tag, and then "
            "the predicted one. To score two files, give the gold and then the predictions."
        )
    if side == "predicted" and _reading(replace(layout, layers=layers[-2:]), sentences)[0] != "sides":
        place.warn(
            "columns seldom agree",
            f"column {layers[-1].index} is read as the predictions for column {layers[-2].index}, but they "
            "seldom agree. If they are layers of nested entities, the file holds no predictions.",
        )
    return replace(layout, layers=[layers[-2] if side == "gold" else layers[-1]])


def settle_two_columns(
    layout: Layout, sentences: Sequence[Sequence[Row]], purpose: str | None, place: Place
) -> Layout:
    """The layout for a file with two columns of tags, where the user has not said what they are."""
    first, second = (layer.index for layer in layout.layers)
    as_layers = f"--option 'tag_columns=[{first},{second}]'"
    reading, entity_count = _reading(layout, sentences)
    side = _SIDE_OF_PURPOSE.get(purpose)
    if reading == "sides" and side:
        place.warn(
            "gold and predicted columns",
            f"columns {first} and {second} look like gold and predicted tags, so only the {side} one is "
            f"read. If they are layers of entities, add {as_layers}.",
        )
        return take_side(layout, side, sentences, place)
    # Merging gold into the predictions would raise the score, so there even an empty column is a doubt.
    if reading in ("sides", "either") or (reading == "one is empty" and side == "predicted"):
        raise DataError(
            f"columns {first} and {second} could be gold and predicted tags, or two layers of entities. "
            f"Choose with --option side=gold, --option side=predicted, or {as_layers} for both."
        )
    if side == "predicted" and entity_count < _ENOUGH_TO_BE_SURE:
        place.warn(
            "two layers",
            f"columns {first} and {second} are read as two layers of entities. If they are gold and "
            f"predicted tags, add --option side=gold or --option side=predicted.",
        )
    return layout


def _reading(layout: Layout, sentences: Sequence[Sequence[Row]]) -> tuple[Reading, int]:
    """What the two columns are, and the number of entities in the second.

    A model repeats many of the gold's entities. A second layer repeats next to none: its entities lie within
    the first's, or have labels of their own.
    """
    first_count = second_count = repeated = apart = 0
    first_labels: set[str] = set()
    second_labels: set[str] = set()
    for rows in sentences:
        first, second = (_entities(layer.tags(rows), layout.scheme) for layer in layout.layers)
        first_count += len(first)
        second_count += len(second)
        repeated += len(first & second)
        first_labels.update(label for label, _, _ in first)
        second_labels.update(label for label, _, _ in second)
        covered = {index for _, start, end in first for index in range(start, end)}
        apart += sum(covered.isdisjoint(range(start, end)) for _, start, end in second)
    if repeated and repeated * 2 >= min(first_count, second_count):
        return "sides", second_count
    if not (first_count and second_count):
        return "one is empty", second_count
    nearly_all_nest = (repeated + apart) * _ENOUGH_TO_BE_SURE <= second_count
    if nearly_all_nest or first_labels.isdisjoint(second_labels):
        return "layers", second_count
    return "either", second_count


def _entities(tags: Sequence[str], scheme: TagScheme) -> set[tuple[str, int, int]]:
    """A tag that cannot be read is passed over here. It is reported when its sentence is read."""
    return set(scheme.spans([tag if scheme.parse(tag) else "O" for tag in tags]))
