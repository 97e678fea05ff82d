"""How long a linker of a million names takes to build, how fast it links, and how much memory each needs.

    OMP_NUM_THREADS=1 python benchmarks/speed/linking.py

It runs in the install without torch. The names are invented: two to seven words, drawn by Zipf's law from
200,000, with three names for a concept. Every mention is different, and is a name with a letter changed, a
word added or its words in another order, so that none is found by a lookup.
"""

import argparse
import csv
import multiprocessing
import random
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate
from pathlib import Path

from measures import clock, peak_megabytes

import nerkit

SYLLABLES = [
    first + vowel + last for first in "bcdfghlmnprstv" for vowel in "aeiou" for last in ("", *"lnrs")
]
MENTIONS = 10_000


def invent_names(count: int, word_count: int) -> Iterator[tuple[str, list[str]]]:
    rng = random.Random(0)
    words = ["".join(rng.choices(SYLLABLES, k=rng.randint(2, 4))) for _ in range(word_count)]
    weights = list(accumulate(1 / (rank + 10) for rank in range(word_count)))
    for number in range(count):
        if number % 3 == 0:
            name = rng.choices(words, cum_weights=weights, k=rng.randint(2, 7))
        synonym = name.copy()
        synonym[rng.randrange(len(name))] = rng.choices(words, cum_weights=weights)[0]
        yield f"C{number // 3:07}", synonym


def disturbed(words: list[str], rng: random.Random) -> str:
    text = " ".join(words)
    position = rng.randrange(len(text))
    return rng.choice([f"{text[:position]}x{text[position + 1 :]}", f"left {text}", " ".join(words[::-1])])


def build(folder: Path) -> str:
    began = clock()
    source = {"type": "terms", "terms": [("unused", "Term")]}
    stage = {"type": "link", "terminology": str(folder / "names.csv")}
    nerkit.build({"source": source, "stages": [stage]}, folder / "model")
    size = sum(path.stat().st_size for path in (folder / "model").rglob("*")) / 1e6
    return f"Built in {clock() - began:.0f} s and {peak_megabytes():,.0f} MB. The folder has {size:,.0f} MB."


def link(folder: Path, gold: dict[str, str]) -> str:
    documents = [nerkit.Document(text, [nerkit.Entity("Term", ((0, len(text)),))]) for text in gold]
    began = clock()
    predictor = nerkit.load(folder / "model")
    loaded = clock()
    entities = [(own.entities or [])[0] for own in predictor.pipe(documents, given_entities=True)]
    rate = len(entities) / (clock() - loaded)
    accuracy = sum(entity.meta["concepts"] == [gold[entity.text]] for entity in entities) / len(entities)
    return (
        f"Loaded in {loaded - began:.1f} s. Linked {rate:,.0f} distinct mentions a second, {accuracy:.1%} of "
        f"them rightly, in {peak_megabytes():,.0f} MB."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--names", type=int, default=1_000_000)
    parser.add_argument("--words", type=int, default=200_000)
    settings = parser.parse_args()
    rng = random.Random(1)
    chosen = set(rng.sample(range(settings.names), min(MENTIONS, settings.names)))
    gold = {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with (folder / "names.csv").open("w", encoding="utf-8", newline="") as file:
            table = csv.writer(file)
            table.writerow(["id", "term"])
            for number, (concept_id, words) in enumerate(invent_names(settings.names, settings.words)):
                table.writerow([concept_id, " ".join(words)])
                if number in chosen:
                    gold[disturbed(words, rng)] = concept_id
        # Each step has a new process, so that its peak of memory is its own.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            print(pool.submit(build, folder).result(), flush=True)
            print(pool.submit(link, folder, gold).result())


if __name__ == "__main__":
    main()
