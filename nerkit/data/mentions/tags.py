"""The one reading of tags, for columns, tables, Hugging Face data and token classifiers.

The schemes are IO, IOB1, IOB2, IOE, BIOES, BILOU and BMES. No letter means different things in two of them,
so the scheme need not be known: B, S, U and W open an entity, E, L, S, U and W close one, and a change of
label does both. A cell may hold several tags, such as ``I-ORG|B-LOC``, for nested entities.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from nerkit.data.io.problems import excerpt

_STANDARD = re.compile(r"(O\|)*([OBI]|[BIESLUMW][-_]\S.*)")
_BETWEEN_TAGS = re.compile(r"[|;,+]")
_RESEMBLING = re.compile(r"o|[bi]-.+|\S.*[-_][BIESLUM]|\S.*-[bi]")
_ROLE_FIRST = re.compile(r"(?i)(?P<role>[BIESLUMW])(?:[-_:.](?P<label>\S.*))?")
_ROLE_LAST = re.compile(r"(?i)(?P<label>\S.*)[-_](?P<role>[BIESLUMW])")
_EMPTY_CELLS = ("_", "-")
_OUTSIDE = {"O", "o", "", *_EMPTY_CELLS}
# Older training scripts give these to the tokenizer's special tokens and to padding.
_SPECIAL = re.compile(r"(?i)\[(PAD|CLS|SEP|UNK|MASK)\]|</?(pad|s|unk|start|stop|bos|eos)>|-100")
# The same scripts give this to every piece of a word but its first.
_LATER_PIECE = "X"
_MOST_STACKED = 32


class Tag(NamedTuple):
    """What a tag says: the ``label``, or None outside entities, and whether an entity must start or end.

    A tag that is a ``later_piece`` marks the rest of the word before it, and says nothing of its own.
    """

    label: str | None
    opens: bool = False
    closes: bool = False
    later_piece: bool = False


@dataclass(frozen=True)
class TagScheme:
    """How the tags of one file or model are spelled. Make one with `of`.

    One tag alone does not show it: ``e-mail`` is a label beside ``person``, and a tag beside ``b-mail``.

    Args:
        has_roles: Whether a letter gives each tag's place in its entity, as in ``B-PER``. If not, the tags
            are bare labels, and a run of one label is one entity.
        role_last: Whether that letter comes last, as in ``PER-B``. It settles a tag that reads both ways.
        has_pieces: Whether ``X`` marks the later pieces of a word. If not, it is a label like any other.
    """

    UNNAMED: ClassVar[str] = "ENTITY"
    """The label of entities whose tags are only B, I and O."""

    EMPTY_CELLS: ClassVar[tuple[str, ...]] = _EMPTY_CELLS
    """What some files write in place of O."""

    has_roles: bool = True
    role_last: bool = False
    has_pieces: bool = True
    _parsed: dict[str, Tag | None] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, tags: Iterable[str]) -> "TagScheme":
        """The spelling that these tags show. The more of a file's or a model's tags, the surer it is."""
        distinct = {tag for cell in tags for tag in _stacked(cell)}
        special = set(filter(_SPECIAL.fullmatch, distinct))
        labelled = distinct - special - _OUTSIDE - {"0"}
        # These two are labels among bare labels, and something else among tags with roles.
        labelled = labelled - {_LATER_PIECE, "PAD"} or labelled
        first = list(filter(None, map(_ROLE_FIRST.fullmatch, labelled)))
        last = list(filter(None, map(_ROLE_LAST.fullmatch, labelled)))
        standard = list(filter(_STANDARD.fullmatch, labelled))
        has_roles = (
            len(standard) == len(labelled)
            or any(tag[:2] in ("B", "I", "B-", "I-") for tag in standard)
            or _show_roles(first, len(labelled))
            or _show_roles(last, len(labelled))
        )
        return cls(has_roles, role_last=len(last) > len(first), has_pieces=has_roles or bool(special))

    @staticmethod
    def is_standard(value: str) -> bool:
        """Whether ``value`` is a tag in the usual spelling: O, B, I, or one like B-PER."""
        return bool(_STANDARD.fullmatch(value))

    @staticmethod
    def resembles_tag(value: str) -> bool:
        """Whether ``value``, seen alone, looks like a tag in any common spelling: B-PER, PER-B, b-per."""
        return bool(_STANDARD.fullmatch(value) or _RESEMBLING.fullmatch(value))

    @classmethod
    def holds_tags(cls, column: Collection[str]) -> bool:
        """Whether the cells of a column are tags, as opposed to words, POS tags or numbers."""
        filled = [value for value in column if value not in _EMPTY_CELLS]
        if sum(map(cls.is_standard, filled)) * 2 >= len(filled) > 0:
            return True
        scheme = cls.of(filled)
        return scheme.has_roles and any(map(cls.resembles_tag, filled)) and all(map(scheme.parse, filled))

    def parse(self, tag: str) -> Tag | None:
        """What ``tag`` says, or None if it is not spelled like the others. Of several, the first."""
        if tag not in self._parsed:
            self._parsed[tag] = self._parse(_stacked(tag)[0])
        return self._parsed[tag]

    def _parse(self, tag: str) -> Tag | None:
        if tag in _OUTSIDE or _SPECIAL.fullmatch(tag):
            return Tag(None)
        if tag == _LATER_PIECE and self.has_pieces:
            return Tag(None, later_piece=True)
        if not self.has_roles:
            if tag.startswith(("B-", "I-")):
                return None
            return Tag(None) if tag == "0" else Tag(tag)
        if tag in ("0", "O-O", "PAD"):
            return Tag(None)
        first, last = _ROLE_FIRST.fullmatch(tag), _ROLE_LAST.fullmatch(tag)
        parts = (last or first) if self.role_last else (first or last)
        if parts is None:
            return None
        # A script that puts a prefix on every tag makes B-O and I-O of the words outside entities.
        if parts["label"] in ("O", "o"):
            return Tag(None)
        role = parts["role"].upper()
        return Tag(parts["label"] or self.UNNAMED, opens=role in "BSUW", closes=role in "ELSUW")

    def read(self, tag: str) -> Tag:
        """Like `parse`, but a tag that is not spelled like the others is a ValueError."""
        parsed = self.parse(tag)
        if parsed is None:
            expected = "O or a prefix and a label, such as B-PER" if self.has_roles else "bare labels"
            raise ValueError(f"{excerpt(tag)} is not like the other tags: {expected}")
        return parsed

    def spans(self, tags: Sequence[str]) -> Iterator[tuple[str, int, int]]:
        """The label, first token and exclusive end of each entity in one sentence's tags."""
        if _BETWEEN_TAGS.search("".join(tags)):
            stacks = [[self.read(tag) for tag in _stacked(cell)] for cell in tags]
            return (span for layer in _layers(stacks) for span in tagged_spans(layer))
        return tagged_spans([self.read(tag) for tag in tags])


def tagged_spans(tags: Sequence[Tag]) -> Iterator[tuple[str, int, int]]:
    """The label, first token and exclusive end of each entity."""
    previous = Tag(None)
    start = 0
    for index, tag in enumerate(tags):
        if tag.later_piece:
            continue
        if tag.opens or previous.closes or tag.label != previous.label:
            if previous.label is not None:
                yield previous.label, start, index
            start = index
        previous = tag
    if previous.label is not None:
        yield previous.label, start, len(tags)


def _stacked(cell: str) -> list[str]:
    """The tags of a cell. It is divided only if each part is a tag, since a label may be ``Gene|Protein``."""
    parts = [part.strip() for part in _BETWEEN_TAGS.split(cell, maxsplit=_MOST_STACKED)]
    are_tags = all(part == "O" or (len(part) > 1 and TagScheme.resembles_tag(part)) for part in parts)
    return parts if are_tags else [cell.strip()]


def _layers(stacks: Sequence[Sequence[Tag]]) -> list[list[Tag]]:
    """Sort each token's tags into layers of one tag a token, so that an entity stays within one layer.

    Files do not keep an entity at one position in its cells, so a tag that goes on with an entity looks for
    it by its label: first at its own position, and then at any.
    """
    outside = Tag(None)
    depth = max(map(len, stacks))
    rows = []
    previous = [outside] * depth
    for stack in stacks:
        if stack[0].later_piece:
            rows.append([stack[0]] * depth)
            continue
        row = [outside] * depth
        unplaced = {position: tag for position, tag in enumerate(stack) if tag.label}
        own_positions = [(position, position) for position in unplaced]
        for position, layer in [*own_positions, *itertools.product(unplaced, range(depth))]:
            tag = unplaced.get(position)
            is_open = row[layer] is outside and not previous[layer].closes
            if tag and is_open and not tag.opens and tag.label == previous[layer].label:
                row[layer] = unplaced.pop(position)
        for position, tag in unplaced.items():
            row[position if row[position] is outside else row.index(outside)] = tag
        rows.append(row)
        previous = row
    return [list(layer) for layer in zip(*rows, strict=True)]


def _show_roles(matches: Sequence[re.Match[str]], tag_count: int) -> bool:
    """Whether these of ``tag_count`` distinct tags have roles, and are not labels such as ``Vitamin_B``."""
    roles_by_label = defaultdict(set)
    for match in matches:
        roles_by_label[match["label"]].add(match["role"].upper())
    role_sets = list(roles_by_label.values())
    if any({"B", "I"} <= roles for roles in role_sets):
        return True
    if len(matches) < tag_count:
        return False
    if any("B" in roles for roles in role_sets):
        # In a scheme that has B, no label goes on or ends without having begun.
        return all("B" in roles or roles <= set("SUW") for roles in role_sets)
    return any("I" in roles for roles in role_sets)
