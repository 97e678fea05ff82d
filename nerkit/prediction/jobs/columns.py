"""The columns that a table of a model's answers will need, as far as the model says beforehand."""

from nerkit.data.document import Entity
from nerkit.data.writers.tables.meta_columns import MetaColumns
from nerkit.prediction.predictor import Predictor


def meta_columns_of(predictor: Predictor) -> MetaColumns:
    """A table that is sent as it is made needs these for its header, and an empty table has them too."""
    samples = [Entity(label, ((0, len(label)),), text=label) for label in predictor.labels if label]
    # A stage that links nothing cannot say whether it has seen a mention.
    links = any(stage.has_seen(sample) is not None for stage in predictor.stages for sample in samples)
    parts = [predictor.source, *predictor.stages]
    attributes = {name for part in parts for name in getattr(part, "attribute_names", ())}
    return MetaColumns(has_concepts=links, attributes=attributes)
