"""The stage ``link``, which says which concept each entity is.

A mention's abbreviations are written out, names are found for it by spelling and by learned vectors, and the
evidence for each of their concepts is weighed. It needs NumPy and SciPy, but no torch.

>>> from nerkit import Document, Entity
>>> from nerkit.stages.linking import LinkStage
>>> annotated = Document("Joint pain and nausea.", [
...     Entity("ADR", [(0, 10)], meta={"concepts": ["C1"]}),
...     Entity("ADR", [(15, 21)], meta={"concepts": ["C2"]}),
... ])
>>> stage = LinkStage()
>>> stage.fit([annotated], [])
>>> [linked] = stage.pipe([Document("joint and muscle pains", [Entity("ADR", [(0, 5), (17, 22)])])])
>>> linked.entities[0].meta["concepts"]
['C1']
"""

from nerkit.stages.linking.stage import LinkStage

__all__ = ["LinkStage"]
