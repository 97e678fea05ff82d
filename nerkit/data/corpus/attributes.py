"""Which of the attributes in annotated data a network can learn, and why not the others."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from nerkit.data.document import Document
from nerkit.data.entity_meta import AttributeValue, attributes_of
from nerkit.data.io.problems import excerpt

FEWEST_EXAMPLES = 10
_MOST_VALUES = 50
_VALUES_NAMED = 5
# No count tells "annotator" from a choice between two values, so such attributes are known by their names.
_BOOKKEEPING_WORDS = {"id", "identifier", "annotator", "user", "comment", "note", "created", "updated"}
_COVERED_BY_RULES = re.compile(r"(?i)negat|hypothetic|histor|other.?person")

AttributeCounts = Counter[tuple[str, AttributeValue]]
"""How many entities have each value of each attribute."""


class Learnable(NamedTuple):
    """The ``classes`` to learn, each a name and a value, and sentences for the user about the rest."""

    classes: list[tuple[str, AttributeValue]]
    too_rare: list[str]
    bookkeeping: list[str]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.classes))


def count_attributes(documents: Iterable[Document]) -> AttributeCounts:
    entities = (entity for document in documents for entity in document.entities or ())
    return Counter(pair for entity in entities for pair in attributes_of(entity).items())


def values_by_name(counts: AttributeCounts) -> dict[str, dict[AttributeValue, int]]:
    """The counts of each attribute's values, in alphabetical order. A false flag is not counted."""
    by_name: dict[str, dict[AttributeValue, int]] = defaultdict(dict)
    for name, value in sorted(counts, key=lambda pair: (pair[0], str(pair[1]))):
        by_name[name] |= {} if value is False else {value: counts[name, value]}
    return dict(by_name)


def learnable(
    counts: AttributeCounts,
    entities: int,
    min_examples: int = FEWEST_EXAMPLES,
    names: Collection[str] | None = None,
    learned: Sequence[tuple[str, AttributeValue]] = (),
) -> Learnable:
    """Sort out the attributes of some training data.

    Args:
        counts: Its attributes.
        entities: How many entities it has, with or without attributes.
        min_examples: A flag or a value is learned only if this many entities have it.
        names: Consider only these attributes, and take none of them for bookkeeping.
        learned: The classes that the model has already. They stay, and come first.
    """
    found = Learnable(list(learned), [], [])
    learned_names = found.names
    for name, values in values_by_name(counts).items():
        if names is not None and name not in names:
            continue
        is_wanted = names is not None or name in learned_names
        if not is_wanted and (reason := bookkeeping_reason(name, values, entities)):
            found.bookkeeping.append(
                f"The attribute {excerpt(name)} is not learned, since {reason}. To learn it, list it in "
                "model.attributes.names."
            )
            continue
        new = {value: count for value, count in values.items() if (name, value) not in learned}
        rare = {value: count for value, count in new.items() if count < min_examples}
        found.classes.extend((name, value) for value in new if value not in rare)
        is_lost = name not in found.names
        if rare or is_lost:
            found.too_rare.append(_too_rare(name, rare, is_lost, min_examples))
    return found


def bookkeeping_reason(name: str, values: Mapping[AttributeValue, int], entities: int) -> str | None:
    """Why an attribute seems to be the annotators' bookkeeping and no property of a mention, if it does."""
    examples = sum(values.values())
    if len(values) > _MOST_VALUES or len(values) > max(_VALUES_NAMED, examples / 3):
        return f"it has {len(values):,} different values, as ids and free text do"
    words = {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}
    if words & _BOOKKEEPING_WORDS and set(values) - {True}:
        return "its name is that of an id or of a note on the annotation"
    if len(values) == 1 and examples == entities >= FEWEST_EXAMPLES:
        return "every entity has the same value"
    return None


def _too_rare(name: str, rare: Mapping[AttributeValue, int], is_lost: bool, min_examples: int) -> str:
    if is_lost and set(rare) <= {True}:
        has = f"only {rare.get(True, 0)} example(s)"
    else:
        listed = [f"{excerpt(str(value))} ({count})" for value, count in rare.items()]
        more = f" and {len(listed) - _VALUES_NAMED:,} more" if len(listed) > _VALUES_NAMED else ""
        has = f"too few examples of {', '.join(listed[:_VALUES_NAMED])}{more}"
    outcome = "will not predict this attribute" if is_lost else "will predict only its other values"
    advice = "Annotate more, or lower model.attributes.min_examples."
    if is_lost and _COVERED_BY_RULES.search(name):
        advice = (
            "Annotate more, or add rules, which need no examples, to the trained model: "
            "nerkit build negation --var model=MODEL --output DIR"
        )
    return (
        f"The attribute {excerpt(name)} has {has}, and learning takes {min_examples}, so the model "
        f"{outcome}. {advice}"
    )
