"""Which keys of a record hold the tokens, and which their tags."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from nerkit.data import DataError, Place, TagScheme, option_for

Record = dict[str, Any]

# Both are in order of preference.
_TOKEN_KEYS = ("tokens", "words", "token", "word", "text", "sentence")
_USUAL_TAG_KEYS = ("ner_tags", "ner_tag", "ner_labels", "ner", "tags", "labels", "tag", "label")
_TAG_KEY = re.compile(r"(?i)(.*[ _-])?(ner?|tags?|labels?|entities|bio|iob2?)([ _-].*|\d)?")
_SYNTAX_KEY = re.compile(r"(?i)(.*[ _-])?([ux]?pos|chunks?|dep)([ _-].*)?")
_NESTED_KEY = re.compile(r"(?i)nested[ _-].*")


class Columns(NamedTuple):
    """The key of the tokens, whether that holds a list and not a sentence, and the keys of the tags."""

    tokens: str
    is_list: bool
    tags: Sequence[str]


def listed(value: Any) -> list[Any] | None:
    """A list, or the tags of a string such as ``O B-PER`` or ``O,B-PER``. None for anything else."""
    if isinstance(value, str) and not value.lstrip().startswith("["):
        return value.replace(",", " ").split()
    return value if isinstance(value, list) else None


def has_tagged_tokens(record: Record) -> bool:
    """Whether a record is one of this format, with its tags."""
    token_key = _token_key([record])
    if token_key is None:
        return False
    tag_keys = _tag_keys([record], token_key)
    if not isinstance(record[token_key], list):
        # Beside a plain text, only tags such as B-PER show it. Other lists are the classes of the whole text.
        return any(key == "ner_tags" or _are_standard(record[key]) for key in tag_keys)
    if are_other_words(record[token_key], record.get("text")):
        # A text's keywords may be as many as its lemmas by chance.
        return any(key.startswith("ner") or not _are_keywords(record[key]) for key in tag_keys)
    return bool(tag_keys)


def are_other_words(tokens: Any, text: Any) -> bool:
    """Whether there are a text and a list of tokens, and the tokens do not spell the text."""
    if not isinstance(text, str) or not isinstance(tokens, list):
        return False
    return "".join(text.split()) != "".join("".join(map(str, tokens)).split())


def _are_keywords(value: Any) -> bool:
    are_words = all(isinstance(tag, str) and not tag.isdecimal() for tag in listed(value) or ())
    return are_words and not _are_standard(value)


def columns_of(
    records: Sequence[Record], tokens: str | None, tags: Sequence[str] | None, place: Place, is_tagging: bool
) -> Columns:
    """The keys that the user named, and else the obvious ones. It asks where that is not enough.

    Args:
        records: The first records.
        tokens: The key of the tokens, if the user named it.
        tags: The keys of the tags, if the user named them.
        place: The file.
        is_tagging: Whether only the texts are wanted, so that a doubt about the tags does not matter.
    """
    keys = list(dict.fromkeys(key for record in records for key in record))
    tokens = tokens or _token_key(records)
    if tokens is None or tokens not in keys:
        cause = f"there is no '{tokens}'" if tokens else "it is not obvious which column holds the tokens"
        raise _question(cause, "token_column", [], keys, place)
    for missing in set(tags or ()) - set(keys):
        raise _question(f"there is no '{missing}'", "tag_columns", _tag_keys(records, tokens), keys, place)
    is_list = any(isinstance(record.get(tokens), list) for record in records)
    if tags is None:
        tags = _obvious_tags(records, tokens, keys, None if is_tagging else place)
    return Columns(tokens, is_list, tags)


def _obvious_tags(records: Sequence[Record], tokens: str, keys: list[str], place: Place | None) -> list[str]:
    """Without a ``place``, a doubt is neither asked about nor reported."""
    candidates = _tag_keys(records, tokens)
    usual = [key for name in _USUAL_TAG_KEYS for key in candidates if key.lower() == name]
    if usual or len(candidates) == 1:
        chosen = [(usual or candidates)[0]]
        chosen += [key for key in candidates if _NESTED_KEY.fullmatch(key) and key not in chosen]
        if place and (others := [key for key in candidates if key not in chosen]):
            choices = option_for("tag_columns", *others)
            place.warn("other tags", f"the tags of '{chosen[0]}' are read. For others, add {choices}.")
        return chosen
    if place and candidates:
        raise _question("several columns hold tags", "tag_columns", candidates, keys, place)
    for key in filter(_is_named_as_annotations, keys):
        if place and any(isinstance(record.get(key), list | dict) and record[key] for record in records):
            raise DataError(
                f"'{key}' looks like annotations of '{tokens}', but is not a tag for each token. Save such "
                "tags as 'ner_tags', or spans of tokens as 'entities', each with a start, an end and a type.",
                place,
            )
    # The first records may be the unannotated ones.
    unfilled = [key for key in keys if all(record.get(key) in (None, []) for record in records)]
    return [next((key for key in _USUAL_TAG_KEYS if key in unfilled), "ner_tags")]


def _token_key(records: Sequence[Record]) -> str | None:
    """The key of a list of words or, failing that, of a sentence whose words have spaces between them."""
    pairs = [(key, value) for record in records for key, value in record.items()]
    lists = [key for key, value in pairs if isinstance(value, list) and value and isinstance(value[0], str)]
    sentences = [key for key, value in pairs if isinstance(value, str)]
    found = (
        key for keys in (lists, sentences) for name in _TOKEN_KEYS for key in keys if key.lower() == name
    )
    return next(found, None)


def _tag_keys(records: Sequence[Record], token_key: str) -> list[str]:
    keys = (key for record in records for key in record if _holds_tags(record, key, token_key))
    return list(dict.fromkeys(keys))


def _holds_tags(record: Record, key: str, token_key: str) -> bool:
    value = record[key]
    tags = listed(value)
    if key == token_key or not tags or _SYNTAX_KEY.fullmatch(key) or isinstance(tags[0], list | dict):
        return False
    words = record.get(token_key)
    words = words.split() if isinstance(words, str) else words
    is_parallel = isinstance(words, list) and len(words) == len(tags)
    if isinstance(value, str):
        return len(tags) > 1 and _are_standard(tags) and (is_parallel or bool(_TAG_KEY.fullmatch(key)))
    if not _TAG_KEY.fullmatch(key):
        return is_parallel and _are_standard(tags)
    # Tags that do not fit their tokens are an error, but a text's hashtags are no tags at all.
    return is_parallel or key.startswith("ner_") or _are_standard(tags) or "text" not in record


def _are_standard(value: Any) -> bool:
    tags = listed(value) or []
    are_tags = all(isinstance(tag, str) and TagScheme.resembles_tag(tag) for tag in tags)
    return are_tags and any(tag == "O" or tag[:2] in ("B-", "I-") for tag in tags)


def _is_named_as_annotations(key: str) -> bool:
    is_named = bool(_TAG_KEY.fullmatch(key)) or key.lower() in ("spans", "annotations", "mentions")
    return is_named and not _SYNTAX_KEY.fullmatch(key)


def _question(cause: str, option: str, choices: Sequence[str], keys: list[str], place: Place) -> DataError:
    names = ", ".join(f"'{key:.40}'" for key in keys[:15])
    advice = option_for(option, *(choices or ["NAME"]))
    return DataError(f"{cause}. The columns are {names}. Choose with {advice}.", place)
