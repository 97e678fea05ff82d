"""From the text of a language model's reply to the entities that it quotes."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from nerkit.data.document import Entity
from nerkit.data.entity_meta import Attributes, attribute_value
from nerkit.sources.llm.prompt import Prompt
from nerkit.text.grounding.choosing import Quote, ground

_OPENING = re.compile(r"\[\s*\{|\{")
_FENCE = re.compile(r"\A```\w*|```\Z")


class Listed(NamedTuple):
    """An entity as the reply has it, before its quotes are checked. A label that is not ours is None."""

    label: str | None
    fragments: tuple[str, ...]
    context: str
    attributes: dict[str, Any]


def read_reply(content: str, prompt: Prompt) -> list[Listed] | None:
    """The entities of a reply, or None if it is not an answer in the form that was asked for.

    With no schema, a model may think aloud first, put its JSON in a fence, or add a remark.
    """
    is_still_thinking = content.lstrip().startswith("<think>") and "</think>" not in content
    if is_still_thinking:
        return None
    if not content.lstrip().startswith(("{", "[")):
        content = content.split("</think>", 1)[-1]
    content = _FENCE.sub("", content.strip()).strip()
    start = opening.start() if (opening := _OPENING.search(content)) else 0
    try:
        answer, end = json.JSONDecoder(strict=False).raw_decode(content, start)
    except (ValueError, RecursionError):
        return None
    items = answer.get("entities") if isinstance(answer, dict) else answer
    if not isinstance(items, list) or "{" in content[end:]:
        return None
    if not items:
        # Beside an empty list, a remark is likely to say that the model did not look.
        has_remark = start > 0 or end < len(content) or len(answer) > 1
        return None if has_remark else []
    labels = {label.casefold(): label for label in prompt.labels}
    listed = [entity for item in items if (entity := _listed(item, labels))]
    # A reply with none of our labels has answered some other question.
    return listed if len(listed) == len(items) and any(entity.label for entity in listed) else None


def place(text: str, listed: Iterable[Listed], prompt: Prompt) -> tuple[list[Entity], int]:
    """The entities in the text, and the count of those that have an unknown label or no place."""
    quotes, metas = [], []
    dropped = 0
    for entity in listed:
        if entity.label is None:
            dropped += 1
            continue
        attributes = _checked_attributes(entity.attributes, prompt)
        claims = str(attributes) if any(attributes.values()) else ""
        quotes.append(Quote(entity.label, entity.fragments, entity.context, claims))
        metas.append({"attributes": attributes} if prompt.attributes else {})
    entities = []
    for quote, meta, grounded in zip(quotes, metas, ground(text, quotes), strict=True):
        entities += [Entity(quote.label, fragments, meta=meta) for fragments in grounded.places]
        dropped += not grounded.places
    return entities, dropped


def _listed(item: Any, labels: Mapping[str, str]) -> Listed | None:
    if not isinstance(item, dict):
        return None
    label, fragments = item.get("label"), item.get("fragments", item.get("text"))
    fragments = [fragments] if isinstance(fragments, str) else fragments
    context, attributes = item.get("context") or "", item.get("attributes") or {}
    if not (isinstance(label, str) and isinstance(fragments, list) and isinstance(attributes, dict)):
        return None
    if not all(isinstance(quote, str) for quote in [context, *fragments]):
        return None
    return Listed(labels.get(label.strip().casefold()), tuple(fragments), context, attributes)


def _checked_attributes(given: dict[str, Any], prompt: Prompt) -> Attributes:
    """Only the attributes and values that were asked for, so that a reply cannot put its own words there."""
    attributes: Attributes = {}
    for name, kind in prompt.attributes.items():
        value = attribute_value(given.get(name))
        if isinstance(kind, str):
            attributes[name] = value in (True, "1")
        elif value is not None and (chosen := [own for own in kind if _same(attribute_value(own), value)]):
            attributes[name] = chosen[0]
    return attributes


def _same(one: object, other: object) -> bool:
    return str(one).casefold() == str(other).casefold()
