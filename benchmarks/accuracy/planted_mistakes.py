"""Plants mistakes in Chia's training data, and prints how many of the audit's first findings they are.

    python benchmarks/accuracy/planted_mistakes.py --seed 2
    python benchmarks/accuracy/planted_mistakes.py --seed 2 --folds 3 --var encoder=NAME

Chia has mistakes of its own, so the findings that the untouched data gives too are left aside.
"""

import argparse
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from nerkit.annotation.auditing.consistency import find_inconsistencies
from nerkit.annotation.auditing.disagreements import find_disagreements
from nerkit.annotation.auditing.findings import Finding, rank
from nerkit.config.assignments import parse_assignments
from nerkit.data.document import Document, Entity
from nerkit.data.readers.opening import Reading
from nerkit.text.tokenizers.words import WordTokenizer

SHARE = 0.05
FIRST = 200
WAYS = ("relabelled", "moved", "deleted")


class Planted(NamedTuple):
    position: int
    way: str
    original: Entity
    corrupted: Entity | None


def plant(documents: Sequence[Document], seed: int) -> tuple[list[Document], list[Planted]]:
    """Corrupt `SHARE` of the entities, taking the three ways in turn."""
    rng = random.Random(seed)
    places = [(position, entity) for position, one in enumerate(documents) for entity in one.entities or ()]
    labels = sorted({entity.label for _, entity in places})
    wanted = round(SHARE * len(places))
    entities = [set(document.entities or ()) for document in documents]
    planted: list[Planted] = []
    for position, entity in rng.sample(places, len(places)):
        if len(planted) == wanted:
            break
        way = WAYS[len(planted) % len(WAYS)]
        corrupted = None
        if way != "deleted":
            document = documents[position]
            relabelled = [Entity(label, entity.fragments) for label in labels]
            options = relabelled if way == "relabelled" else moves(document.text, entity)
            taken = {*entities[position], *(document.entities or ())}
            options = [option for option in options if option not in taken]
            if not options:
                continue
            corrupted = rng.choice(options)
            entities[position].add(corrupted)
        entities[position].remove(entity)
        planted.append(Planted(position, way, entity, corrupted))
    return [replace(one, entities=list(own)) for one, own in zip(documents, entities, strict=True)], planted


def moves(text: str, entity: Entity) -> list[Entity]:
    """The entity with its start or its end moved by one word, in or out, within its line."""
    words = WordTokenizer().tokenize(text)
    first, last = entity.fragments[0], entity.fragments[-1]
    earlier = [start for start, _ in words if start < first[0] and "\n" not in text[start : first[0]]]
    later = [end for _, end in words if end > last[1] and "\n" not in text[last[1] : end]]
    inner_starts = [start for start, _ in words if first[0] < start < first[1]]
    inner_ends = [end for _, end in words if last[0] < end < last[1]]
    options = [((start, first[1]), *entity.fragments[1:]) for start in earlier[-1:] + inner_starts[:1]]
    options += [(*entity.fragments[:-1], (last[0], end)) for end in later[:1] + inner_ends[-1:]]
    return [Entity(entity.label, fragments) for fragments in options]


def audit(documents: Sequence[Document], name: str, arguments: argparse.Namespace) -> list[Finding]:
    evidence = find_inconsistencies(documents)
    if arguments.folds:
        from nerkit.training.unseen import unseen_candidates

        candidates = unseen_candidates(
            documents,
            arguments.folds,
            arguments.config,
            arguments.folder / name,
            variables=parse_assignments(arguments.var),
            overrides=parse_assignments(arguments.override),
            device=arguments.device,
        )
        evidence += find_disagreements(documents, candidates)
    return rank(evidence)


def ways_found(findings: Sequence[Finding], planted: Sequence[Planted]) -> list[str | None]:
    """For each finding, the way of the planted mistake whose very fragments it names, or None.

    A mistake counts once, however many findings name it.
    """
    at = {(one.position, (one.corrupted or one.original).fragments): one for one in planted}
    hits = [at.pop((finding.position, finding.subject.fragments), None) for finding in findings]
    return [hit.way if hit else None for hit in hits]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seed", type=int, default=2, help="Decides the mistakes. Tune with seed 1.")
    parser.add_argument("--folds", type=int, help="Also train this many models on each version of the data.")
    parser.add_argument("--config", default="auto")
    parser.add_argument("--var", action="append")
    parser.add_argument("--override", "-o", action="append")
    parser.add_argument("--device")
    parser.add_argument("--folder", "-s", type=Path, default=Path("runs/planted_mistakes"))
    arguments = parser.parse_args()

    untouched = list(Reading("chia").read("train"))
    corrupted, planted = plant(untouched, arguments.seed)
    before = audit(untouched, "untouched", arguments)
    after = audit(corrupted, f"seed-{arguments.seed}", arguments)
    known = {(finding.position, finding.kind, finding.subject) for finding in before}
    new = [finding for finding in after if (finding.position, finding.kind, finding.subject) not in known]

    print(f"Planted {len(planted):,} mistakes with seed {arguments.seed}.")
    print(f"Findings: {len(before):,} untouched, {len(after):,} corrupted, of which {len(new):,} are new.")
    for title, findings in (
        (f"First {FIRST} new findings", new[:FIRST]),
        (f"First {FIRST} findings, with none left aside", after[:FIRST]),
        ("All new findings", new),
    ):
        counts = Counter(ways_found(findings, planted))
        hits = len(findings) - counts[None]
        by_way = ", ".join(f"{counts[way]} {way}" for way in WAYS)
        print(f"{title}: {hits} of {len(findings):,} are planted, {hits / len(findings):.1%} ({by_way}).")


if __name__ == "__main__":
    main()
