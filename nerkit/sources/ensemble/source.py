"""An ensemble whose members are saved models."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_args

from overrides import override

from nerkit.advice import advising
from nerkit.decision.decision import Decision
from nerkit.errors import NerkitError
from nerkit.models.folder import ModelFolder
from nerkit.models.unfinished import reading_one_epoch
from nerkit.sources.base import Runtime, Source
from nerkit.sources.ensemble.voting import Member, Voting
from nerkit.sources.exporting import Exported, Exporter, Form, finish_export
from nerkit.sources.locating import find_folder
from nerkit.sources.opening import open_source
from nerkit.stages.saving import remove_stages

logger = logging.getLogger(__name__)


@Source.register("ensemble")
class EnsembleSource(Voting):
    """Scores each candidate by the mean of several models' calibrated scores.

    The members are copied into its folder. Their stages run once, on the ensemble's entities.

    Args:
        members: Two or more run folders, model folders or names on the Hugging Face Hub.
    """

    noun = "an ensemble"
    advice = f"Do that to each member, and make a new ensemble. {Source.advice}"
    can_be = ("exported", "compiled")
    was_trained = True

    def __init__(self, members: Sequence[str | Path], runtime: Runtime) -> None:
        self.parts = [find_folder(member) for member in members]
        if len({folder.path.resolve() for folder in self.parts}) < 2:
            raise NerkitError("An ensemble needs two or more different models.")
        super().__init__([_open_member(folder, runtime) for folder in self.parts])
        self.note = " ".join(dict.fromkeys(member.source.note for member in self.members)).strip()

    @override
    def write(self, folder: ModelFolder, config: dict[str, Any]) -> dict[str, Any]:
        for number, part in enumerate(self.parts):
            with reading_one_epoch(part):
                part.copy_to(folder.member(number))
            remove_stages(find_folder(folder.member(number)))
        return {"source": {"type": "ensemble", "members": len(self.parts), "abstaining": True}}

    @classmethod
    @override
    def open(cls, folder: ModelFolder, runtime: Runtime) -> Source:
        with folder.reading():
            stored = folder.manifest["source"]
            paths = [folder.member(number) for number in range(stored["members"])]
            # Without its files, a member would be reported as a mistyped path.
            paths = [path.resolve(strict=True) for path in paths]
        ensemble = cls(paths, runtime)
        # The members of the first release's ensembles did not abstain, and a fit holds only for the votes
        # that it was made on. The fit of one with a list is void anyway: see `saved_decision`.
        ensemble.abstain_on_overlaps = stored.get("abstaining") or ensemble.holds_a_list
        return ensemble

    @override
    def saved_decision(self, folder: ModelFolder) -> Decision:
        decision = Decision.load(folder)
        # A later release, whose manifest has this key, has fitted or replaced the first release's decision.
        is_rewritten = "promise" in folder.manifest
        if folder.manifest["source"].get("abstaining") or is_rewritten or not self.holds_a_list:
            return decision
        # The first release fitted this ensemble to scores that the list's silence had lowered.
        selector = folder.new_selector()
        if decision.to_json() != Decision(selector).to_json():
            logger.warning(
                "The ensemble %s was fitted to votes in which a list of terms counted against all that it "
                "lacks, so that fit is not used. To fit it anew, run 'nerkit ensemble' with --validation.",
                folder.path,
            )
        return self.unfitted_decision(selector)

    @property
    @override
    def can_be_exported(self) -> bool:
        return any(member.source.can_be_exported for member in self.members)

    @override
    def export_obstacles(self, exporter: Exporter) -> list[str]:
        return _of_members(member.source.export_obstacles(exporter) for member in self.members)

    @override
    def export(
        self, original: ModelFolder, decision: Decision, output: ModelFolder, exporter: Exporter
    ) -> Exported:
        output.path.mkdir()
        by_member, plugins = [], set()
        for number, (member, part) in enumerate(zip(self.members, self.parts, strict=True)):
            own_folder = ModelFolder(output.member(number))
            with advising(partial(_of_member, number)):
                by_member.append(exporter.write_member(member.source, part, member.decision, own_folder))
            # The plugins that were traced are no longer needed.
            plugins.update(find_folder(own_folder.path).manifest["plugins"])
        # The stored source says whether the members abstain, on which the decision's fit depends.
        source = original.manifest["source"]
        finish_export(original, output, {"source": source, **exporter.record}, decision, self.labels, plugins)
        reasons = _of_members(own.reasons for own in by_member)
        errors = [own.state_error for own in by_member if own.state_error is not None]
        # The ensemble needs whatever its neediest member does.
        form = max((own.form for own in by_member), key=get_args(Form).index)
        return Exported(form, reasons, max(errors, default=None))


def _of_member(number: int, message: str) -> str:
    """A message that says which member it is about, by the number of its folder."""
    return f"Member {number}: {message}"


def _of_members(by_member: Iterable[list[str]]) -> list[str]:
    return [_of_member(number, reason) for number, reasons in enumerate(by_member) for reason in reasons]


def _open_member(folder: ModelFolder, runtime: Runtime) -> Member:
    with reading_one_epoch(folder):
        source = open_source(folder, runtime, as_one_of_several=True)
        return Member(source, source.saved_decision(folder))
