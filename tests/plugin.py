"""A source and stages as a user would write them. Importing this registers them, under names of their own."""

import json
import re
from pathlib import Path

import nerkit


@nerkit.Source.register("test_patterns")
class Patterns(nerkit.Source):
    def __init__(self, patterns: dict[str, str], score: float = 0.9):
        self.patterns, self.score, self.labels = patterns, score, sorted(patterns)

    def find(self, document):
        for label, pattern in self.patterns.items():
            for match in re.finditer(pattern, document.text):
                yield nerkit.Candidate(label, (match.span(),), self.score)


@nerkit.Stage.register("test_denial")
class Denial(nerkit.Stage):
    def __init__(self, cue: str = "no", attribute: str = "negated"):
        self.cue, self.attribute = cue, attribute

    def describe(self, entity, document):
        return {
            "attributes": {self.attribute: document.text[: entity.start].lower().endswith(f"{self.cue} ")}
        }


@nerkit.Stage.register("test_codes")
class Codes(nerkit.Stage):
    """Knows concepts from a file, and from the documents that it is fitted to."""

    note = "The folder holds a table of codes."

    def __init__(self, table: Path | None = None, saved: Path | None = None):
        file = saved / "codes.json" if saved else table
        self.codes = json.loads(file.read_text(encoding="utf-8")) if file else {}

    def fit(self, train, validation):
        mentions = [entity for document in train for entity in document.entities]
        self.codes |= {e.text: e.meta["concepts"] for e in mentions if "concepts" in e.meta}

    def describe(self, entity, document):
        return {"concepts": self.codes[entity.text]} if entity.text in self.codes else None

    def save(self, folder):
        (folder / "codes.json").write_text(json.dumps(self.codes), encoding="utf-8")
