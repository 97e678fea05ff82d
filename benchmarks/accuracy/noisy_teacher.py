"""Simulates a student of a language model: a scripted server replays gold with mistakes made at random.

    python benchmarks/accuracy/noisy_teacher.py --split test

The teacher leaves out a tenth of the entities. Another tenth it gets wrong, half of those by the label and
half by a word too many or too few. The student is `distill` on the training split's text, and sees no gold:
its epoch and its threshold are chosen on held-out answers of the teacher. A real model's mistakes are not
random, and a student learns those that recur.
"""

import argparse
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from score_table import print_score_table
from scripted_server import listing, script_of, scripted_server, text_of

import nerkit
from nerkit import Document, Entity
from nerkit.text.tokenizers.words import WordTokenizer


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--folder", type=Path, default=Path("runs/noisy_teacher"))
    parser.add_argument("--corpus", default="fda_adr")
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--layers", type=int, default=6)
    parser.add_argument("--epochs", type=int, default=3)
    return parser.parse_args()


def with_mistakes(document: Document, labels: Sequence[str]) -> Document:
    chance = random.Random(document.text)
    words = WordTokenizer().tokenize(document.text)

    def other_edges(entity: Entity) -> list[Entity]:
        (start, first_end), (last_start, end) = entity.fragments[0], entity.fragments[-1]
        starts = [own for own, _ in words if own < start][-1:] + [
            own for own, _ in words if start < own < first_end
        ][:1]
        ends = [own for _, own in words if own > end][:1] + [
            own for _, own in words if last_start < own < end
        ][-1:]
        return [
            *(replace(entity, fragments=((own, first_end), *entity.fragments[1:])) for own in starts),
            *(replace(entity, fragments=(*entity.fragments[:-1], (last_start, own))) for own in ends),
        ]

    entities = []
    for entity in document.entities or ():
        draw = chance.random()
        if draw < 0.05:
            entities.append(
                replace(entity, label=chance.choice([own for own in labels if own != entity.label]))
            )
        elif draw < 0.1:
            entities.append(chance.choice(other_edges(entity)))
        elif draw >= 0.2:
            entities.append(entity)
    return replace(document, entities=entities)


def main() -> None:
    settings = parse_settings()
    train, gold = (nerkit.read(split, settings.corpus) for split in ("train", settings.split))
    labels = sorted({entity.label for document in train for entity in document.entities or ()})
    script = script_of(with_mistakes(document, labels) for document in [*train, *gold])
    teacher, student = settings.folder / "teacher", settings.folder / "student"
    if not teacher.exists():
        nerkit.build(
            "llm", teacher, variables={"labels": dict.fromkeys(labels, "unused"), "name": "scripted"}
        )
    variables = {
        "teacher": str(teacher),
        "text": [Document(document.text) for document in train],
        "layers": settings.layers,
        "epochs": settings.epochs,
    }
    with scripted_server(lambda request: listing(script[text_of(request)])):
        nerkit.train("distill", student, variables=variables, recover=True)
        print_score_table({"the teacher": teacher, "its student": student}, gold, settings.split)


if __name__ == "__main__":
    main()
