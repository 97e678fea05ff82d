"""Reading a terminology as a linker's config says."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nerkit.advice import in_section
from nerkit.data.mentions.concepts import without_prefix
from nerkit.data.readers.opening import Reading
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.data.readers.terminologies.opening import read_terminology
from nerkit.errors import NerkitError
from nerkit.printable import printable

logger = logging.getLogger(__name__)


@dataclass
class TerminologyFiles:
    """The stage's keys of these names, and under ``key`` where the stage is in its config."""

    format: str | None
    options: Mapping[str, Any]
    prefixes: Mapping[str, str]
    skip_broken: bool
    key: str

    def read(self, path: Path, label: str | None = None) -> list[Concept]:
        """The concepts that have ids. Where there are several files, each has the options under its label."""
        options = {name: value for name, value in self.options.items() if not isinstance(value, Mapping)}
        options |= self.options.get(label, {}) if label else {}
        own_options = f".options.{label}." if label else ".options."

        def spelling(message: str) -> str:
            return in_section(self.key)(message).replace(".options.", own_options)

        reading = Reading(self.format, options, skip_broken=self.skip_broken, spelling=spelling)
        concepts = read_terminology(str(path), reading, for_linking=True)
        with_ids = [concept for concept in concepts if concept.id]
        if not concepts:
            raise NerkitError(f"The terminology {path} has no terms.")
        if not with_ids:
            advice = (
                f"The terminology {path} has no ids, and a linker answers with ids. Give a table with the "
                "columns 'id' and 'term', in which synonyms share an id. If it has ids under another "
                "heading, add --option concept_column=NAME."
            )
            raise NerkitError(reading.spelling(advice))
        if len(with_ids) < len(concepts):
            example = next(concept for concept in concepts if not concept.id).names[0]
            logger.warning(
                "%s of the terms in %s, such as '%s', have no id, and are left out.",
                f"{len(concepts) - len(with_ids):,}",
                path,
                printable(example),
            )
        return list(map(self._with_new_prefix, with_ids)) if self.prefixes else with_ids

    def _with_new_prefix(self, concept: Concept) -> Concept:
        ending = without_prefix(str(concept.id))
        prefix = str(concept.id).removesuffix(ending)
        return concept._replace(id=self.prefixes.get(prefix, prefix) + ending)
