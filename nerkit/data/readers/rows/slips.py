"""Telling a slip of a reviewer's hand from a new label or concept."""

import difflib
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable

from nerkit.data.io.problems import excerpt
from nerkit.data.mentions.concepts import concept_ids
from nerkit.data.readers.rows.verdict_words import is_verdict_word

_TYPO_LIKENESS = 0.8
_MOST_ROWS_OF_A_SLIP = 3
_HOW_TO_MEAN_IT = "If it is a label of its own, write it in both 'label' and 'corrected_label' of one row"


class KnownLabels:
    """The labels of a table, apart from the rare ones that look like slips.

    Args:
        rows: The ``label`` and the ``corrected_label`` of each row. A label that a row has in both is meant.
    """

    def __init__(self, rows: Collection[tuple[str, str]]) -> None:
        counts = Counter(label for label, _ in rows if label)
        meant = {label for label, corrected in rows if label == corrected}
        self.slips: dict[str, str] = {}
        for label, count in counts.items():
            if count <= _MOST_ROWS_OF_A_SLIP and label not in meant:
                common = [other for other in counts if counts[other] >= 2 * count]
                if common and (doubt := doubt_about_label(label, common)):
                    self.slips[label] = doubt
        self.names = counts.keys() - self.slips.keys()


def doubt_about_label(written: str, labels: Iterable[str]) -> str | None:
    """Why this is hardly a further label beside ``labels``, as a message that continues "the cell ..."."""
    plain = plain_label(written)
    if not plain or (len(plain) > 1 and is_verdict_word(plain)) or plain in ("o", "none"):
        return f"holds {excerpt(written)}, which is no label. Use the verdict for that. {_HOW_TO_MEAN_IT}"
    by_spelling = {plain_label(label): label for label in sorted(labels)}
    # In a short label, two swapped letters are too large a share for the measure of likeness.
    alike = [known for known in by_spelling if sorted(known) == sorted(plain)]
    alike += difflib.get_close_matches(plain, by_spelling, n=1, cutoff=_TYPO_LIKENESS)
    # Grade1 and Grade2 are two labels.
    alike = [known for known in alike if known == plain or _numbered(known) != _numbered(plain)]
    if not alike:
        return None
    meant = excerpt(by_spelling[alike[0]])
    return f"holds {excerpt(written)}, which looks like a slip for {meant}. {_HOW_TO_MEAN_IT}"


def plain_label(label: str) -> str:
    return re.sub(r"[\s_?-]", "", label.casefold())


def _numbered(label: str) -> str:
    return re.sub(r"\d+", "0", label)


class KnownIds:
    """The concept ids that the model wrote in a table, which show what an id looks like."""

    def __init__(self, ids: Iterable[str]) -> None:
        self._ids = set(ids)
        self._oddities = {oddity for id in self._ids for oddity in _oddities_of(id)}

    def doubt_about(self, id: str) -> str | None:
        """Why this is plainly no id, as a message that continues "the cell ..."."""
        if id in self._ids:
            return None
        oddities = _oddities_of(id) - self._oddities
        if "several" in oddities:
            advice = "which looks like several ids. Put | between them"
        elif (
            (oddities and self._ids)
            or (is_verdict_word(id) and not any(map(str.isdigit, id)))
            or not any(map(str.isalnum, id))
        ):
            advice = "which is no concept's id. Write the id, or none"
        else:
            return None
        as_list = json.dumps([id[:70]], ensure_ascii=False)
        return f"holds {excerpt(id)}, {advice}. If it is one id, write it as {as_list}"


def _oddities_of(id: str) -> set[str]:
    """What the ids of most terminologies lack, though some are names, such as "Paris, Texas"."""
    has = {"several": len(concept_ids(id)) > 1, "space": " " in id, "only words": not re.search(r"[\d:]", id)}
    return {oddity for oddity, is_so in has.items() if is_so}
