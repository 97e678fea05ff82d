"""Rules that tell from the words around an entity whether it is denied, only possible, past or another's.

>>> from nerkit import Document, Entity
>>> from nerkit.stages.context import ContextRules
>>> text = "No joint or muscle pain, but nausea."
>>> entities = [Entity("ADR", [(3, 8), (19, 23)]), Entity("ADR", [(29, 35)])]
>>> [document] = ContextRules().pipe([Document(text, entities)])
>>> [(entity.text, entity.meta["attributes"]["negated"]) for entity in document.entities]
[('joint pain', True), ('nausea', False)]

``english.txt`` holds the cues, and its first lines describe the format that `cue_files` reads. `passage`
divides a text into words and sentences, `phrases` finds the cues among them, and `scopes` says how far
each cue reaches.
"""

from nerkit.stages.context.stage import ContextRules

__all__ = ["ContextRules"]
