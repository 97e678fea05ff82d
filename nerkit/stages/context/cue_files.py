"""Reading files of cues. The first lines of ``english.txt`` describe the format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import regex

from nerkit.data.io.files import find_files
from nerkit.data.io.problems import NAME_THE_ENCODING, DataError, Place, excerpt
from nerkit.errors import suggest
from nerkit.stages.context.passage import BREAK, words_of
from nerkit.stages.context.phrases import ANY_NUMBER, ANY_WORD, CUE_ROLES, ROLES, Choice, Pattern, Phrases

ENGLISH = Path(__file__).with_name("english.txt")

_EVERY_ATTRIBUTE = "all"
_SECTION = re.compile(r"\[\s*([\w-]+)\s+([\w-]+)\s*\]")
_SYNTAX = re.compile(r"([{}|]|<[\w-]+>)")
_CHOICE_IN_A_WORD = regex.compile(r"\p{LC}\{|\}\p{LC}")
_DEEPEST_CHOICE = 10


@dataclass(frozen=True)
class CueFile:
    """A file's lines, and its name for messages."""

    name: str
    lines: Sequence[str]


class _Entry(NamedTuple):
    attribute: str
    role: str
    pattern: Pattern


def read_cue_files(path: Path) -> Iterator[CueFile]:
    """The file at this path, or those of a folder."""
    try:
        for file in find_files(str(path))[0]:
            yield CueFile(str(file), [line for _, line in file.lines()])
    except DataError as error:
        # The readers' advice names an option that a stage does not have.
        raise DataError(error.message.replace(NAME_THE_ENCODING, "Save it as UTF-8."), error.place) from error


def phrases_of(files: Sequence[CueFile]) -> dict[str, Phrases]:
    """The phrases of each attribute that has cues.

    Where two sections have the same phrase, a later file prevails, and then an attribute's own section.
    """
    lists: dict[str, Choice] = {}
    ranked = [
        (entry, 2 * number + (entry.attribute != _EVERY_ATTRIBUTE))
        for number, file in enumerate(files)
        for entry in _entries(file, lists)
    ]
    attributes = dict.fromkeys(entry.attribute for entry, _ in ranked if entry.role in CUE_ROLES)
    return {
        name: Phrases(
            [(e.pattern, rank, e.role) for e, rank in ranked if e.attribute in (name, _EVERY_ATTRIBUTE)]
        )
        for name in attributes
    }


def _entries(file: CueFile, lists: dict[str, Choice]) -> list[_Entry]:
    """A file's phrases. Its lists of words are added to ``lists``, where later lines and files find them."""
    entries = []
    section = None
    for number, line in enumerate(map(str.strip, file.lines), 1):
        if not line or line.startswith("#"):
            continue
        with Place(file.name, number):
            if line.startswith("["):
                section = _section(line)
            elif section is None:
                raise ValueError(
                    f"{excerpt(line)} is in no section. Put one above it, such as [negated before]"
                )
            elif section[0] == "list":
                name = f"<{section[1]}>"
                earlier = lists[name].patterns if name in lists else []
                lists[name] = Choice([*earlier, *_parse(line, lists).patterns])
            else:
                choice = _parse(line, lists)
                if _may_be_empty([choice]):
                    raise ValueError(f"{excerpt(line)} has a phrase with no words. Remove the spare '|'")
                entries.append(_Entry(*section, [choice]))
    if not entries:
        raise DataError(
            "it has no phrases. Write a line such as [negated before], and cues below it.", Place(file.name)
        )
    return entries


def _section(line: str) -> tuple[str, str]:
    match = _SECTION.fullmatch(line)
    if match is None:
        raise ValueError(
            f"{excerpt(line)} is not a section. Write an attribute and a role alone on the line, such as "
            "[negated before]"
        )
    attribute, role = match.groups()
    if attribute == "list":
        return attribute, role
    if role not in ROLES:
        raise ValueError(f"there is no role '{role}'. {suggest(role, ROLES)}")
    if attribute == _EVERY_ATTRIBUTE and role in CUE_ROLES:
        raise ValueError(f"a cue belongs to one attribute. Name it, as in [negated {role}]")
    return attribute, role


def _parse(line: str, lists: dict[str, Choice]) -> Choice:
    """A line's phrases, as one choice."""
    if _CHOICE_IN_A_WORD.search(line):
        raise ValueError(
            f"{excerpt(line)} has a choice inside a word. Give whole words, as in {{deny|denies}}"
        )
    # For each choice that is open, its patterns so far. The first is the line itself.
    open_choices: list[list[list[str | Choice]]] = [[[]]]
    for piece in _SYNTAX.split(line):
        pattern = open_choices[-1][-1]
        if piece == "{":
            open_choices.append([[]])
            if len(open_choices) > _DEEPEST_CHOICE:
                raise ValueError("its choices are nested too deeply. Divide it into several lines")
        elif piece == "|":
            open_choices[-1].append([])
        elif piece == "}":
            if len(open_choices) == 1:
                raise ValueError(
                    f"{excerpt(line)} has a '}}' that closes nothing. Remove it, or add its '{{'"
                )
            closed = Choice(open_choices.pop())
            open_choices[-1][-1].append(closed)
        elif piece in (BREAK, ANY_WORD, ANY_NUMBER):
            pattern.append(piece)
        elif _SYNTAX.fullmatch(piece):
            if piece not in lists:
                choices = suggest(piece, [*lists, BREAK, ANY_WORD, ANY_NUMBER])
                raise ValueError(f"{piece} needs a section [list {piece[1:-1]}] above this line. {choices}")
            pattern.append(lists[piece])
        else:
            pattern.extend(_plain_words(piece))
    if len(open_choices) > 1:
        raise ValueError(f"{excerpt(line)} has a '{{' that is not closed. Add its '}}' on the same line")
    return Choice(open_choices[0])


def _plain_words(text: str) -> Pattern:
    """Words with no choices written among them, in each way that a passage may have them."""
    # The full stop of an abbreviation may have been taken for a sentence's end.
    spelled, joined = (
        [Choice([["."], [BREAK]]) if word == "." else word for word in words_of(spelling)]
        for spelling in (text, re.sub("['’]", "", text))
    )
    return spelled if spelled == joined else [Choice([spelled, joined])]  # "don't" is often typed "dont".


def _may_be_empty(pattern: Pattern) -> bool:
    return all(isinstance(part, Choice) and any(map(_may_be_empty, part.patterns)) for part in pattern)
