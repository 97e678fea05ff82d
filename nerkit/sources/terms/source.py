"""A list of terms as a config names it, and as a model folder holds it."""

import json
from dataclasses import asdict
from typing import Any

from overrides import override

from nerkit.advice import in_section
from nerkit.data.document import Document
from nerkit.data.readers.opening import LabelChoice, Reading
from nerkit.data.readers.terminologies.opening import read_terminology
from nerkit.data.readers.terms import Term, terms_of_concepts
from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.sources.base import Runtime, Source
from nerkit.sources.opening import source_class
from nerkit.sources.terms.matching import TermMatcher
from nerkit.text.folding import Case, Folding

_TERMS_FILE = "terms.json"


@Source.register("terms")
class TermSource(TermMatcher):
    """Finds the terms of a list, each with the score 1.

    Args:
        terms: The path of a terminology, or a list of ``[text, label]`` or ``[text, label, concept id]``.
        case: ``fold`` ignores case, ``keep`` respects it, and ``acronyms`` respects it only in acronyms.
        ignore_accents: Let a letter with an accent match one without.
        keep_hyphens: Do not let a hyphen match a space.
        keep_spaces: Match only the very white space that a term has.
        inside_words: Let a match start or end inside a word.
        all_matches: Keep the matches that overlap a longer one.
        labels: The label of the terminology's terms, or if they have their own, those to keep.
        format: The terminology's format. By default it is detected.
        options: The options of that format.
        skip_broken: Skip and list broken records, instead of stopping at the first.
    """

    noun = "a list of terms"
    advice = f"It runs without torch as it is. {Source.advice}"
    further_needs = ""
    note = "The folder holds a whole list of terms, whose licence applies. A match's raw score is always 1."

    def __init__(
        self,
        terms: str | list[Term],
        case: Case = "acronyms",
        ignore_accents: bool = False,
        keep_hyphens: bool = False,
        keep_spaces: bool = False,
        inside_words: bool = False,
        all_matches: bool = False,
        labels: list[str] | None = None,
        format: str | None = None,
        options: dict[str, Any] | None = None,
        skip_broken: bool = False,
    ) -> None:
        if isinstance(terms, str):
            spelling = in_section("source")
            reading = Reading(format, options or {}, LabelChoice(labels), skip_broken, spelling=spelling)
            terms = list(dict.fromkeys(terms_of_concepts(read_terminology(terms, reading))))
        elif labels:
            terms = [term for term in terms if term.label in labels]
        if not terms:
            raise NerkitError(f"The list has no terms{' with those labels' if labels else ''}.")
        folding = Folding(case, keep_spaces, inside_words, keep_hyphens, ignore_accents)
        super().__init__(terms, folding, all_matches)

    @override
    def write(self, folder: ModelFolder, config: dict[str, Any]) -> dict[str, Any]:
        (folder.path / _TERMS_FILE).write_text(json.dumps(self.terms), encoding="utf-8")
        return {"source": {"type": "terms", "folding": asdict(self.folding), "all_matches": self.all_matches}}

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> "TermSource":
        with folder.reading():
            rows = json.loads((folder.path / _TERMS_FILE).read_text(encoding="utf-8"))
            stored = folder.manifest["source"]
            # A folder that lacks this setting was made to tell a hyphen from a space.
            folding = {"keep_hyphens": True, **stored["folding"]}
            source = cls(list(map(Term._make, rows)), all_matches=stored["all_matches"], **folding)
        del rows  # Freed before the automaton is built, which is when most memory is needed.
        # Now, so that a server's first request does not wait for it.
        source.find(Document(""))
        return source


def open_terms(folder: ModelFolder) -> TermSource:
    """The list of terms that a model is, for a caller that reads the terms themselves."""
    if not issubclass(source_class(folder), TermSource):
        raise NerkitError(f"{folder.path} is not a list of terms. Make one with 'nerkit terms'.")
    return TermSource.open(folder, Runtime())
