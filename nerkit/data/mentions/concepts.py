"""Concept ids as annotation files write them: several in one field, or a word for "no concept"."""

import re

_NO_CONCEPT = re.compile(r"(?i)([\w.]+:)?(-1?|nil|none|null|n/a|no[-_ ]?code|(cui|concept|id)[-_ ]?less)")
_PREFIX = re.compile(r"^[A-Za-z][A-Za-z\d.]*[:_]")
_PLAIN_ID = re.compile(r"[\w:.-]*\d")
# The bars in a genetic variant's id, such as p|SUB|V|600|E, are part of it.
_VARIANT = re.compile(r"\|(SUB|DEL|INS|INDEL|DUP|FS|Allele)\|")


def is_concept(id: str) -> bool:
    """Whether this is an id, and not a way to say that there is none, such as ``CUI-less`` or ``MESH:-1``."""
    return bool(id) and not _NO_CONCEPT.fullmatch(id)


def prefixes_that_differ(first: str, second: str) -> tuple[str, str] | None:
    """The prefixes of two spellings of one id, such as ``MESH:D001`` and ``D001``. None for any other two."""
    starts = [prefix[0] if (prefix := _PREFIX.match(id)) else "" for id in (first, second)]
    if first == second or first.removeprefix(starts[0]) != second.removeprefix(starts[1]):
        return None
    # Two ontologies may number their classes alike, as in CL:0000100 and UBERON:0000100.
    is_one_id = "" in starts or starts[0][:-1].upper() == starts[1][:-1].upper()
    return (starts[0], starts[1]) if is_one_id else None


def without_prefix(id: str) -> str:
    return _PREFIX.sub("", id)


def concept_ids(field: str) -> list[str]:
    """The ids in a field such as ``D001|D002`` or ``D001+D002``. The list is empty for "no concept"."""
    ids: list[str] = []
    for part in [field] if _VARIANT.search(field) else field.split("|"):
        pieces = re.split(r"[+,;\s]+", part.strip())
        # Other ids, such as Paris,_Texas and C++, may hold these characters themselves.
        ids += pieces if all(map(_PLAIN_ID.fullmatch, pieces)) else [part.strip()]
    return list(dict.fromkeys(filter(is_concept, ids)))
