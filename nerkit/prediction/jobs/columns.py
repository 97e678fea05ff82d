"""The columns that a table of a model's answers will need, as far as the model says beforehand."""

from nerkit.data.writers.tables.meta_columns import MetaColumns
from nerkit.prediction.predictor import Predictor
from nerkit.stages.base import Stage


def meta_columns_of(predictor: Predictor) -> MetaColumns:
    """A table that is sent as it is made needs these for its header, and an empty table has them too."""
    # Only a stage that links has a `has_seen` of its own.
    links = any(type(stage).has_seen is not Stage.has_seen for stage in predictor.stages)
    has_status = predictor.decision.promise is not None
    return MetaColumns(
        has_concepts=links, has_status=has_status, attributes=predictor.attribute_names, are_predicted=True
    )
