"""Between places in a sentence and in the same sentence reversed. Nothing here needs torch."""

from collections.abc import Sequence

from nerkit.modules.decoders.decoded import Decoded, Node
from nerkit.text.sentence import TokenEntity


def mirror(entity: TokenEntity, length: int) -> TokenEntity:
    """The entity's place once a sentence of ``length`` tokens is reversed. Doing it twice undoes it."""
    fragments = tuple((length - end, length - start) for start, end in reversed(entity.fragments))
    return entity._replace(fragments=fragments)


def turn_round(decoded: Sequence[Decoded], lengths: Sequence[int], trace: bool) -> list[Decoded]:
    """From what was found in reversed sentences of these lengths to the same in the sentences themselves."""
    return [_turn_one(own, length, trace) for own, length in zip(decoded, lengths, strict=True)]


def _turn_one(decoded: Decoded, length: int, trace: bool) -> Decoded:
    turned = Decoded([mirror(entity, length) for entity in decoded.entities])
    for start, end, moved_start, moved_end in decoded.proposals:
        turned.proposals.append((length - end, length - start, length - moved_end, length - moved_start))
    # The nodes get a key of their own, since a drawing of a forest expects its paths to run forwards.
    if trace:
        turned.trace["backward_nodes"] = []
    for path, stop in decoded.nodes:
        # A node lists its fragments from the root down, which here is from the last to the first.
        from_root = mirror(path, length).fragments[::-1]
        turned.trace["backward_nodes"].append(Node(path._replace(fragments=from_root), stop))
    return turned
