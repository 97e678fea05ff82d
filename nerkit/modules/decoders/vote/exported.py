"""The decoder ``vote`` in a standalone export. Nothing here needs torch."""

from collections.abc import Sequence
from functools import partial

from overrides import override

from nerkit.config import Lazy
from nerkit.modules.decoders.decoded import Decoded
from nerkit.modules.decoders.exported import Arrays, ExportedDecoder, OpenGraph, RunGraph
from nerkit.modules.decoders.vote.counting import LOWEST_VOTE, count_votes
from nerkit.text.sentence import TokenEntity


@ExportedDecoder.register("vote")
class ExportedVote(ExportedDecoder):
    """Gives each member its own outputs and graphs, and counts the members' votes.

    Args:
        members: The exported form of each member.
    """

    def __init__(
        self, labels: Sequence[str], open_graph: OpenGraph, members: Sequence[Lazy[ExportedDecoder]]
    ) -> None:
        self.members = [
            member.build(labels=labels, open_graph=partial(_open_for_member, open_graph, number))
            for number, member in enumerate(members)
        ]

    @override
    def decode(self, outputs: Arrays, floor: float, trace: bool) -> list[Decoded]:
        by_member = [
            member.decode(_outputs_for_member(outputs, number), LOWEST_VOTE, False)
            for number, member in enumerate(self.members)
        ]
        return count_votes(by_member, [member.reaches for member in self.members], floor, trace)

    @override
    def reaches(self, entity: TokenEntity) -> bool:
        return any(member.reaches(entity) for member in self.members)


def member_prefix(number: int) -> str:
    """What stands before the names of a member's outputs and graphs, to keep them from another member's."""
    return f"member_{number}_"


def _open_for_member(open_graph: OpenGraph, number: int, name: str) -> RunGraph:
    return open_graph(member_prefix(number) + name)


def _outputs_for_member(outputs: Arrays, number: int) -> Arrays:
    prefix = member_prefix(number)
    own = {name.removeprefix(prefix): array for name, array in outputs.items() if name.startswith(prefix)}
    return {"states": outputs["states"], "mask": outputs["mask"]} | own
