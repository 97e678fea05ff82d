"""Finding the phrases of the cue files among the words of a text."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from nerkit.stages.context.passage import BREAK, Passage

CUE_ROLES = frozenset({"before", "after", "next", "previous", "heading"})
ROLES = CUE_ROLES | {"stop", "cancel", "pause", "verb", "comma", "and", "or", "ignore"}
"""What a phrase can do. The first lines of ``english.txt`` describe each role."""

ANY_WORD = "<word>"
ANY_NUMBER = "<number>"

Pattern = Sequence["str | Choice"]
"""Words and choices, which match one after another."""


@dataclass(frozen=True)
class Choice:
    """Patterns of which any one may match. An empty one makes the choice optional."""

    patterns: Sequence[Pattern]

    @cached_property
    def by_length(self) -> tuple[list[str], list[Pattern]]:
        """The patterns that are a single word, and the others."""
        words, longer = [], []
        for pattern in self.patterns:
            match pattern:
                case [str() as word]:
                    words.append(word)
                case [Choice() as inner]:
                    words += inner.by_length[0]
                    longer += inner.by_length[1]
                case _:
                    longer.append(pattern)
        return words, longer


class Mark(NamedTuple):
    """A phrase in a text: the positions of its words, with ``end`` exclusive, and what it does."""

    start: int
    end: int
    roles: frozenset[str]


@dataclass(eq=False)
class _Node:
    """A place in a pattern: where each word leads from here, and the rank and role if it may end here."""

    following: dict[str, list["_Node"]] = field(default_factory=dict)
    meaning: tuple[int, str] | None = None


class _State:
    """All the places that the words so far may have led to. Its steps are worked out when first taken."""

    def __init__(self, nodes: Collection[_Node]) -> None:
        self.nodes = nodes
        self.known_words = {word for node in nodes for word in node.following}
        self._steps: dict[str, _State | None] = {}
        meanings = [node.meaning for node in nodes if node.meaning]
        top_rank = max((rank for rank, _ in meanings), default=0)
        self.roles = frozenset(role for rank, role in meanings if rank == top_rank)

    def after(self, word: str) -> "_State | None":
        if word not in self.known_words:
            # All other words of a kind lead to the same state, so the steps that are kept stay few.
            word = ANY_NUMBER if word.isdigit() else ANY_WORD if word[0].isalnum() else ""
        if word not in self._steps:
            keys = {word}
            if word.isdigit():
                keys.add(ANY_NUMBER)
            if word[:1].isalnum() or word == ANY_NUMBER:
                keys.add(ANY_WORD)
            reached = {
                target for node in self.nodes for key in keys for target in node.following.get(key, ())
            }
            self._steps[word] = _State(reached) if reached else None
        return self._steps[word]


class Phrases:
    """The phrases that bear on one attribute. They are kept as a graph, so choices are never multiplied out.

    Args:
        patterns: Each with its rank and role. Where several match the same words, the top rank counts.
    """

    def __init__(self, patterns: Sequence[tuple[Pattern, int, str]]) -> None:
        root = _Node()
        for pattern, rank, role in patterns:
            for node in _extend([root], pattern):
                node.meaning = (rank, role)
        self._start = _State([root])

    def find(self, passage: Passage) -> Iterator[Mark]:
        """The longest phrase at each place, from left to right. None starts inside another."""
        words, first_words = passage.words, self._start.known_words
        starts_anywhere = ANY_WORD in first_words
        free_from = 0
        for start, word in enumerate(words):
            may_start = word in first_words or starts_anywhere or word.isdigit()
            if may_start and start >= free_from and (mark := self._longest_at(start, passage)):
                last_word = words[mark.end - 1]
                # Two phrases may share punctuation, as the answers in "Fever: no, cough: no" do.
                free_from = mark.end if last_word[0].isalnum() else mark.end - 1
                # The ends of sentences stay outside, so that no scope steps over one.
                first, end = start + (word == BREAK), mark.end - (last_word == BREAK)
                if first < end:
                    yield Mark(first, end, mark.roles)

    def _longest_at(self, start: int, passage: Passage) -> Mark | None:
        longest = None
        state: _State | None = self._start
        end = start
        while end < len(passage.words) and state and (state := state.after(passage.words[end])):
            end += 1
            if not state.roles:
                continue
            # A cue does not grow into an entity. In "not taking aspirin" it is "not taking", unless the
            # entity is "taking aspirin".
            entity_start = passage.fragments[end - 1].start
            if not (longest and longest.roles & CUE_ROLES and entity_start >= longest.end):
                longest = Mark(start, end, state.roles)
        return longest


def _extend(ends: list[_Node], pattern: Pattern) -> list[_Node]:
    """Add a pattern to the graph after each of these nodes, and return the nodes at which it may end."""
    for part in pattern:
        words, longer = ([part], []) if isinstance(part, str) else part.by_length
        starts, ends = ends, [end for option in longer for end in _extend(ends, option)]
        if words:
            # The single words of a choice all lead to one node, which keeps the graph small.
            ends.append(node := _Node())
            for start in starts:
                for word in words:
                    start.following.setdefault(word, []).append(node)
        ends = list(dict.fromkeys(ends))
    return ends
