"""Concept ids as annotation files write them: several in one field, or a word for "no concept"."""

import re

_NO_CONCEPT = re.compile(r"(?i)([\w.]+:)?(-1?|nil|none|null|n/a|no[-_ ]?code|(cui|concept|id)[-_ ]?less)")
_PLAIN_ID = re.compile(r"[\w:.-]*\d")
# The bars in a genetic variant's id, such as p|SUB|V|600|E, are part of it.
_VARIANT = re.compile(r"\|(SUB|DEL|INS|INDEL|DUP|FS|Allele)\|")


def is_concept(id: str) -> bool:
    """Whether this is an id, and not a way to say that there is none, such as ``CUI-less`` or ``MESH:-1``."""
    return bool(id) and not _NO_CONCEPT.fullmatch(id)


def concept_ids(field: str) -> list[str]:
    """The ids in a field such as ``D001|D002`` or ``D001+D002``. The list is empty for "no concept"."""
    ids: list[str] = []
    for part in [field] if _VARIANT.search(field) else field.split("|"):
        pieces = re.split(r"[+,;\s]+", part.strip())
        # Other ids, such as Paris,_Texas and C++, may hold these characters themselves.
        ids += pieces if all(map(_PLAIN_ID.fullmatch, pieces)) else [part.strip()]
    return list(dict.fromkeys(filter(is_concept, ids)))
