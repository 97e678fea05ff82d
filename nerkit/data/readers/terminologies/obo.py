"""Ontologies in the OBO format.

Only a few tags matter here, and all others are passed over unparsed. fastobo refuses a whole ontology for
one irregular cross-reference, which Uberon and the Cell Ontology have, and obonet leaves synonyms unparsed.
"""

import logging
import re
from collections.abc import Iterator

from nerkit.data.io.files import DataFile
from nerkit.data.io.problems import Place, excerpt
from nerkit.data.readers.terminologies.concept import Concept

logger = logging.getLogger(__name__)

_STANZA = re.compile(r"\[(\w+)\]\s*(!.*)?")
_TAG = re.compile(
    r"(id|name|def|is_obsolete|property_value|(?:exact_|narrow_|broad_|related_)?synonym)\s*:(.*)"
)
# Anatomy ontologies give "renal" for the kidney so. Later releases name the property by its id.
_ADJECTIVE = re.compile(r'(?:has_relational_adjective|UBPROP:0000007)\s+"([^"]+)"')
_COMMENT_OR_MODIFIERS = re.compile(r"\s(?:!(?:\s.*|$)|\{[^\s{}=]+=.*)")
_SYNONYM = re.compile(r'"(?P<text>(?:[^"\\]|\\.)*)"\s*(?P<scope>EXACT|NARROW|BROAD|RELATED)?(?=[\s\[]|$)')
_ESCAPE = re.compile(r"\\(.)")

_Clause = tuple[Place, str, str]
"""Where a line is, its tag and its value."""


def read_obo(file: DataFile, for_linking: bool, related_synonyms: bool = False) -> Iterator[Concept]:
    """The terms that are not obsolete. Relations and instances are no concepts.

    Args:
        file: The ontology.
        for_linking: Whether the caller uses related names. A term's definition is then one of them.
        related_synonyms: Take the broad, narrow and related synonyms as names, like the exact ones.
    """
    related: list[str] = []
    obsolete_count = 0
    for place, clauses in _term_stanzas(file):
        with place:
            if "true" in map(str.lower, _values_of(clauses, "is_obsolete")):
                obsolete_count += 1
                continue
            concept = _concept_of(clauses)
            if concept is None:
                continue
            if related_synonyms:
                concept = Concept(concept.names + concept.related, concept.id)
            related += concept.related
            definitions = _definitions(clauses) if for_linking else ()
            yield concept._replace(related=(*definitions, *concept.related))
    if obsolete_count:
        logger.warning("%s obsolete term(s) are left out.", f"{obsolete_count:,}")
    if related and not for_linking:
        file.at().warn(
            "synonyms left out",
            f"{len(related):,} broad, narrow or related synonym(s), such as {excerpt(related[0])}, are left "
            "out. To find them too, add --option related_synonyms=true.",
        )


def _term_stanzas(file: DataFile) -> Iterator[tuple[Place, list[_Clause]]]:
    """Where each ``[Term]`` starts, and those of its clauses that matter."""
    start: Place | None = None
    clauses: list[_Clause] = []
    for number, line in file.lines():
        if heading := _STANZA.fullmatch(line.strip()):
            if start:
                yield start, clauses
            start = file.at(number) if heading[1] == "Term" else None
            clauses = []
        elif start and (clause := _TAG.match(line.lstrip())):
            clauses.append((file.at(number), clause[1], clause[2].strip()))
    if start:
        yield start, clauses


def _values_of(clauses: list[_Clause], wanted: str) -> list[str]:
    values = (_COMMENT_OR_MODIFIERS.sub("", value) for _, tag, value in clauses if tag == wanted)
    return [_unescaped(value) for value in values if value]


def _concept_of(clauses: list[_Clause]) -> Concept | None:
    """None for a term that has no name, as one that is only imported may not."""
    ids = _values_of(clauses, "id")
    if len(ids) != 1:
        raise ValueError(f"this term has {len(ids)} ids. Give it one, or add --skip-broken")
    names, related = _values_of(clauses, "name"), list[str]()
    for place, tag, value in clauses:
        if tag.endswith("synonym"):
            with place:
                text, is_exact = _synonym(tag, value)
                (names if is_exact else related).append(text)
        elif tag == "property_value" and (adjective := _ADJECTIVE.match(value)):
            related.append(adjective[1])
    names = list(filter(None, names))
    return Concept(tuple(names), ids[0], related=tuple(filter(None, related))) if names else None


def _definitions(clauses: list[_Clause]) -> list[str]:
    quotes = (_SYNONYM.match(value) for _, tag, value in clauses if tag == "def")
    return [text for quote in quotes if quote and (text := _unescaped(quote["text"]))]


def _synonym(tag: str, value: str) -> tuple[str, bool]:
    """Its text, and whether it is exact. Old files have the scope in the tag, or state none."""
    synonym = _SYNONYM.match(value)
    if synonym is None:
        raise ValueError(
            f"the synonym {excerpt(value)} is not one text in double quotes. Put them around it and a "
            "backslash before any inside it, or add --skip-broken"
        )
    is_exact = tag in ("synonym", "exact_synonym") and synonym["scope"] in (None, "EXACT")
    return _unescaped(synonym["text"]), is_exact


def _unescaped(value: str) -> str:
    return _ESCAPE.sub(lambda escape: " " if escape[1] in "ntW" else escape[1], value).strip()
