"""Compares a token classifier in nerkit with transformers' own pipeline, on WNUT-17's test sentences.

    python benchmarks/accuracy/token_classifier.py --sentences 300

nerkit tags a word as its first piece is tagged, which is the pipeline's strategy ``first``. The pipeline's
default for grouping, ``simple``, lets each piece keep its own tag, so it is compared too.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

import transformers

import nerkit
from nerkit.data.document import count_entities
from nerkit.text.tokenizers.words import WordTokenizer

Found = tuple[int, int, str]
"""An entity's start, end and label."""

STRATEGIES = ("first", "simple")
SAME = "the same label and offsets"


def overlap(one: Found, other: Found) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def groups_that_overlap(entities: set[Found]) -> Iterator[list[Found]]:
    """The entities that overlap or touch are one difference."""
    group: list[Found] = []
    for entity in sorted(entities):
        if group and entity[0] > max(end for _, end, _ in group):
            yield group
            group = []
        group.append(entity)
    if group:
        yield group


def kind_of(group: list[Found], ours: set[Found], text: str, tokenizer: Any) -> str:
    """Why the two disagree about the entities of ``group``."""
    encoding = tokenizer(text, add_special_tokens=False).encodings[0]
    words = {encoding.word_to_chars(word) for word in encoding.word_ids}
    word_edges = {edge for word in words for edge in word}
    own_edges = {edge for word in WordTokenizer().tokenize(text) for edge in word}
    their_edges = {edge for entity in group if entity not in ours for edge in entity[:2]}
    if their_edges - word_edges:
        return "the pipeline starts or ends an entity inside a word"
    touched = [word for word in words if any(overlap((word[0], word[1], ""), entity) for entity in group)]
    if any(start < edge < end for start, end in touched for edge in own_edges):
        return "nerkit divides a word that the model's tokenizer does not, as at an emoji"
    return "unexplained"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default="dslim/bert-base-NER")
    parser.add_argument("--sentences", type=int, help="Only the first so many. Default: all.")
    parser.add_argument("--examples", type=int, default=0, help="Show so many of each kind of difference.")
    arguments = parser.parse_args()

    texts = [document.text for document in islice(nerkit.read("test", "wnut17"), arguments.sentences)]
    found = list(nerkit.load(arguments.model, device="cpu").pipe(texts))
    pipeline = transformers.pipeline("ner", arguments.model, device="cpu")
    print(f"{len(texts):,} sentences, in which nerkit finds {count_entities(found):,} entities.")
    for strategy in STRATEGIES:
        kinds: Counter[str] = Counter()
        largest_gap = 0.0
        for text, document in zip(texts, found, strict=True):
            ours = {
                (entity.start, entity.end, entity.label): entity.score for entity in document.entities or ()
            }
            answers = pipeline(text, aggregation_strategy=strategy)
            theirs = {(one["start"], one["end"], one["entity_group"]): one["score"] for one in answers}
            for entity in ours.keys() & theirs.keys():
                kinds[SAME] += 1
                largest_gap = max(largest_gap, abs(ours[entity] - theirs[entity]))
            for group in groups_that_overlap(ours.keys() ^ theirs.keys()):
                kind = kind_of(group, set(ours), text, pipeline.tokenizer)
                kinds[kind] += 1
                if kinds[kind] <= arguments.examples:
                    sides = [
                        ("nerkit" if one in ours else strategy, text[one[0] : one[1]], one[2])
                        for one in group
                    ]
                    print(f"{kind}: {sides}")
        print(f"\n| against aggregation_strategy={strategy} | count |\n|---|---|")
        for kind, count in kinds.most_common():
            print(f"| {kind} | {count:,} |")
        print(f"\nThe scores of the same entity differ by at most {largest_gap:.1e}.\n", flush=True)


if __name__ == "__main__":
    main()
