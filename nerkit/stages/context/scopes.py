"""How far each cue reaches."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from nerkit.stages.context.passage import BREAK, Passage
from nerkit.stages.context.phrases import CUE_ROLES, Mark

_ENDS_A_SCOPE = frozenset({"before", "after", "previous", "stop", "cancel"})
_JOINS_A_LIST = frozenset({"comma", "and", "or"})
_NO_ROLES: frozenset[str] = frozenset()
# A scope ends after this many plain words with no punctuation or conjunction among them.
_LONGEST_RUN = 10
_LONGEST_SHORT_ITEM = 3  # In words, for the list after a cue whose role is "next".


class Scopes:
    """The words of a passage that lie in the scope of one attribute's cues.

    Each cue is followed only as far as the next one, so the time is linear in the text.
    """

    def __init__(self, passage: Passage, marks: Sequence[Mark]) -> None:
        self._passage = passage
        self._starting_at = {mark.start: mark for mark in marks}
        self._ending_at = {mark.end - 1: mark for mark in reversed(marks)}
        # From a word's position to the cue before it, or after it, that reaches it.
        self._cue_before: dict[int, Mark] = {}
        self._cue_after: dict[int, Mark] = {}

        cues = [mark for mark in marks if mark.roles & CUE_ROLES]
        headings = list(filter(self._is_heading, cues))
        for heading, following in zip_longest(headings, headings[1:]):
            limit = following.start if following else len(passage.words)
            self._cue_before.update(dict.fromkeys(self._section(heading, limit), heading))
        for cue in cues:
            if "before" in cue.roles:
                self._cue_before.update(dict.fromkeys(self._forward(cue, cue.end), cue))
            if "next" in cue.roles:
                self._cue_before.update(dict.fromkeys(self._next(cue), cue))
            if "after" in cue.roles:
                self._cue_after.update(dict.fromkeys(self._backward(cue), cue))
            if "previous" in cue.roles:
                self._cue_after.update(dict.fromkeys(self._previous(cue), cue))

    def reach(self, telling: Sequence[range], fragments: Sequence[range]) -> bool:
        """Whether a cue reaches one of an entity's ``telling`` fragments, from outside all ``fragments``."""
        for fragment in telling:
            for cue in (self._cue_before.get(fragment.start), self._cue_after.get(fragment.stop - 1)):
                if cue and not any(own.start < cue.end and cue.start < own.stop for own in fragments):
                    return True
        return False

    def _forward(self, cue: Mark, position: int, is_item: bool = False) -> list[int]:
        """The words that a cue reaches from ``position``, which is its own end or the start of an item."""
        words = self._passage.words
        # A cue inside brackets or an entity, as in "no appetite", says nothing of what lies outside.
        ends = [] if is_item else [stretch.stop for stretch in self._around(cue) if stretch]
        limit = min(ends, default=len(words))
        covered: list[int] = []
        clause_start = 0 if is_item else None  # Where in ``covered`` a new clause may have begun.
        is_at_cue = not is_item  # Whether only verbs, punctuation and ignored words have followed the cue.
        pause, pause_is_at_cue = None, False
        run = 0
        while position < limit and words[position] != BREAK and run <= _LONGEST_RUN:
            mark = self._starting_at.get(position)
            end = mark.end if mark else position + 1
            roles = self._roles_seen_from(cue, mark)
            if "cancel" in roles:
                # In "no fever, vomiting until yesterday", the comma may have begun a clause.
                return covered[: clause_start or 0]
            if roles & _ENDS_A_SCOPE:
                break
            if end - 1 in self._passage.lists:
                return covered if is_item else covered + self._items(cue, end - 1)
            if ("verb" in roles or words[position] == ":") and not is_at_cue:
                # In "no fever, the cough is worse", the verb shows that the comma began a clause.
                return covered[:clause_start]
            if mark and roles & _JOINS_A_LIST:
                # A list with "or" is the verb's subject as a whole: "no mass, cyst or stone is seen".
                clause_start = None if "or" in roles else len(covered)
                if pause and not self._goes_on(pause, pause_is_at_cue, mark):
                    pause = None
            if pause is None:
                covered += range(position, end)
                if "pause" in roles:
                    pause, pause_is_at_cue = mark, is_at_cue
            is_at_cue = is_at_cue and self._says_nothing(position, roles)
            run = self._run_after(run, position, mark)
            position = end
        return covered

    def _items(self, cue: Mark, colon: int) -> list[int]:
        """The words of the list below a colon, up to a line that is no item, such as "She has a cough"."""
        covered = []
        for start in self._passage.lists[colon]:
            item = self._forward(cue, start, is_item=True)
            if not item:
                break
            covered += item
        return covered

    def _goes_on(self, pause: Mark, is_at_cue: bool, joint: Mark) -> bool:
        """Whether a comma or a conjunction joins the objects of a pause, and not the items of the cue."""
        labels = self._passage.labels
        if labels[pause.start] is not None:
            return False  # The pause starts an item: "no change in vision or headache".
        if "and" in joint.roles:
            return True
        if is_at_cue:
            return "comma" not in joint.roles  # "No increase in pain or swelling."
        # The drugs in "no rash on Lipitor or Zocor" are like each other, and unlike the rash.
        left, right = labels[joint.start - 1], labels[joint.end]
        return left is not None and left == right and left != labels[pause.start - 1]

    def _backward(self, cue: Mark) -> list[int]:
        """The words that a cue after them reaches: its subject, which may be a list."""
        words = self._passage.words
        # "Fever (resolved)" is about the fever, though the cue is in brackets.
        limit = max([stretch.start for stretch in self._around(cue) if stretch.start < cue.start], default=0)
        covered: list[int] = []
        item_start = 0  # Where in ``covered`` the item that is being read began.
        clause_end = None  # Where in ``covered`` the clause before the cue's own may end.
        is_at_cue, follows_comma, is_list = True, False, False
        run = 0
        position = cue.start - 1
        while position >= limit and words[position] != BREAK and run <= _LONGEST_RUN:
            mark = self._ending_at.get(position)
            start = mark.start if mark else position
            roles = self._roles_seen_from(cue, mark)
            if "before" in roles or ("verb" in roles and not is_at_cue):
                # In "he had chest pain and MI was ruled out", the first item belongs to another clause.
                return covered if follows_comma else covered[:clause_end]
            if roles & _ENDS_A_SCOPE:
                break
            if is_at_cue:
                if roles & {"and", "or", "pause"}:
                    break  # The subject is left out, as in "he has diabetes and has not noticed any change".
                follows_comma = follows_comma or "comma" in roles  # "He had nausea and cramps, now resolved."
            elif words[position] == ":" or ("comma" in roles and not is_list):
                break
            elif roles & _JOINS_A_LIST:
                is_list, item_start = True, len(covered)
                if clause_end is None and "or" not in roles:
                    clause_end = len(covered)
            elif "pause" in roles:
                del covered[item_start:]  # In "the rash from Lipitor is gone", only the rash is.
            covered += range(start, position + 1)
            is_at_cue = is_at_cue and self._says_nothing(position, roles)
            run = self._run_after(run, position, mark)
            position = start - 1
        return covered

    def _next(self, cue: Mark) -> list[int]:
        """The word after a cue, and the first of each short item of a list with "or": "not pale or blue"."""
        position, length = cue.end, 0
        covered: list[int] = []
        pending: list[int] = []  # The starts of items after commas, which count only if an "or" follows.
        is_certain = True
        while self._passage.words[position] != BREAK and length <= _LONGEST_SHORT_ITEM:
            mark = self._starting_at.get(position)
            roles = mark.roles if mark else _NO_ROLES
            if "cancel" in roles:
                return []
            if length == 0:
                pending.append(position)
            if is_certain:
                covered += pending
                pending.clear()
            if length > 0 and roles & {"comma", "or"}:
                length, is_certain = 0, "or" in roles
            elif "ignore" not in roles:
                if roles or self._passage.is_punctuation(position):
                    break
                length += 1
            position = mark.end if mark else position + 1
        return covered

    def _previous(self, cue: Mark) -> Iterator[int]:
        """The word before a cue, past any ignored ones."""
        position = cue.start - 1
        while position > 0 and self._passage.words[position] != BREAK:
            yield position
            mark = self._ending_at.get(position)
            if mark is None or "ignore" not in mark.roles:
                return
            position = mark.start - 1

    def _is_heading(self, cue: Mark) -> bool:
        words = self._passage.words
        is_alone = words[cue.start - 1] == words[cue.end] == BREAK
        return "heading" in cue.roles and (is_alone or words[cue.end] == ":")

    def _section(self, heading: Mark, limit: int) -> Iterator[int]:
        """The words under a heading. A stop ends only the sentence that it is in."""
        words = self._passage.words
        first = heading.end + (words[heading.end] == ":")
        for position in self._passage.section_from(first + (words[first] == BREAK), limit):
            while position < limit and words[position] != BREAK:
                if "stop" in self._roles_seen_from(heading, self._starting_at.get(position)):
                    break
                yield position
                position += 1

    def _roles_seen_from(self, cue: Mark, mark: Mark | None) -> frozenset[str]:
        """A phrase inside brackets or an entity, as in "migraine without aura", ends no scope around it."""
        if mark is None:
            return _NO_ROLES
        brackets, fragment = self._around(mark)
        if brackets and cue.end - 1 not in brackets:
            return mark.roles & {"after"} if mark.start == brackets.start else _NO_ROLES
        if fragment and mark.start > fragment.start and cue.end - 1 not in fragment:
            return mark.roles & {"verb"}  # An entity may be a whole clause, as "lungs are clear" is.
        return mark.roles

    def _around(self, mark: Mark) -> list[range]:
        """The brackets and the entity's fragment that hold a phrase and more. Either may be empty."""
        return [
            stretch if stretch.stop >= mark.end and len(stretch) > mark.end - mark.start else range(0)
            for stretch in (self._passage.brackets[mark.start], self._passage.fragments[mark.start])
        ]

    def _says_nothing(self, position: int, roles: frozenset[str]) -> bool:
        return "ignore" in roles or "verb" in roles or self._passage.is_punctuation(position)

    def _run_after(self, run: int, position: int, mark: Mark | None) -> int:
        """The length of a run with one more step. Known phrases and the words of entities do not count."""
        if self._passage.is_punctuation(position) or (mark and mark.roles & _JOINS_A_LIST):
            return 0
        return run if mark or self._passage.labels[position] else run + 1
