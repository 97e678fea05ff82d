"""Measures how many entities come back at their offsets, when a scripted server replays gold as quotes.

    python benchmarks/accuracy/grounding.py --split test

The source `llm` runs with its defaults, and the server answers each request as the prompt asks: with each
entity's fragments, and three words on either side as its context. The replies are also given

- disturbed: each quote is in lower case, upper case or title case, a third of its spaces are doubled or
  become line breaks, spaces come and go around its punctuation, and the list is shuffled;
- with no context, as files of quotes have them;
- invented: with each real entity's context, the reply has a quote whose words the text does not have, however
  they are spaced. It is another document's entity, or the real one with a character changed or cut off.

The plain search takes each fragment's first exact occurrence in the same part after the fragment before it.
Its better form goes on to the next occurrence each time that a quote is repeated.
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from scripted_server import QuotedEntity, listing, script_of, scripted_server, text_of

import nerkit
from nerkit import Document, Entity
from nerkit.data.structure import overlapping_pairs
from nerkit.sources.llm.parts import parts_of
from nerkit.sources.llm.prompt import shown

Script = dict[str, list[QuotedEntity]]


def parse_settings() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--corpora", nargs="+", default=["chia", "fda_adr", "genia"])
    return parser.parse_args()


def disturbed(script: Script) -> Script:
    chance = random.Random(0)

    def copied(quote: str) -> str:
        quote = chance.choice([str.lower, str.upper, str.title])(quote)
        quote = re.sub(
            r" *([^\w\s]) *", lambda mark: chance.choice(["{}", " {} ", "{} "]).format(mark[1]), quote
        )
        return re.sub(r"\s+", lambda _: chance.choice([" "] * 4 + ["  ", "\n"]), quote)

    def changed(entity: QuotedEntity) -> QuotedEntity:
        return entity | {
            "fragments": list(map(copied, entity["fragments"])),
            "context": copied(entity["context"]),
        }

    return {text: chance.sample(list(map(changed, own)), len(own)) for text, own in script.items()}


def without_context(script: Script) -> Script:
    return {text: [entity | {"context": ""} for entity in own] for text, own in script.items()}


def invented(script: Script) -> Script:
    chance = random.Random(0)
    pool = [entity["fragments"] for own in script.values() for entity in own]

    def words_of(text: str) -> list[str]:
        return re.findall(r"[^\W\d_]+|\d+", text.casefold())

    def invention(real: list[str], phrases: set[str]) -> list[str]:
        while True:
            *others, last = real
            position = chance.randrange(len(last))
            misspelt = last[:position] + chance.choice("aeirst1245") + last[position + 1 :]
            fragments: list[str] = chance.choice(
                [chance.choice(pool), [*others, misspelt], [*others, last[:-1]]]
            )
            if words_of(fragments[-1]) and "".join(words_of(fragments[-1])) not in phrases:
                return fragments

    changed = {}
    for text, own in script.items():
        words = words_of(text)
        phrases = {"".join(words[start : start + size]) for start in range(len(words)) for size in range(60)}
        changed[text] = [entity | {"fragments": invention(entity["fragments"], phrases)} for entity in own]
    return changed


def replayed(gold: Sequence[Document], script: Script) -> list[Document]:
    labels = {entity.label: "unused" for document in gold for entity in document.entities or ()}
    with tempfile.TemporaryDirectory() as folder, scripted_server(lambda r: listing(script[text_of(r)])):
        model = Path(folder, "model")
        nerkit.build("llm", model, variables={"labels": labels, "name": "scripted"})
        return list(nerkit.load(model).pipe(gold))


def searched(gold: Sequence[Document], script: Script, goes_on: bool) -> Iterator[Document]:
    for document in gold:
        entities = []
        for start, end, _ in parts_of(document.text, 1500):
            next_start: dict[tuple[str, ...], int] = {}
            for entity in script[shown(document.text[start:end])]:
                quote = (entity["label"], *entity["fragments"])
                position, spans = next_start.get(quote, start) if goes_on else start, []
                for fragment in entity["fragments"]:
                    if (position := document.text.find(fragment, position, end)) < 0:
                        break
                    spans.append((position, position := position + len(fragment)))
                else:
                    entities.append(Entity(entity["label"], tuple(spans)))
                    next_start[quote] = spans[0][0] + 1
        yield Document(document.text, entities)


def shares(gold: Sequence[Document], found: Sequence[Document]) -> str:
    """Recall on all entities, on those that overlap another and on discontinuous ones, and precision."""
    total: Counter[str] = Counter()
    right: Counter[str] = Counter()
    for truth, answer in zip(gold, found, strict=True):
        entities, given = truth.entities or [], set(answer.entities or ())
        overlapping = {one for one, other in overlapping_pairs(entities, entities) if one != other}
        for number, entity in enumerate(entities):
            kinds = ["all", *["overlapping"] * (number in overlapping), *["gaps"] * entity.discontinuous]
            total.update(kinds)
            right.update(kinds if entity in given else ())
        total["found"] += len(given)
    right["found"] = right["all"]
    kinds = ["all", "overlapping", "gaps", "found"]
    return " | ".join(f"{100 * right[kind] / total[kind]:.1f}" if total[kind] else "" for kind in kinds)


def main() -> None:
    settings = parse_settings()
    changes: dict[str, Callable[[Script], Script]] = {
        "as asked": lambda script: script,
        "disturbed": disturbed,
        "no context": without_context,
        "no context, disturbed": lambda script: disturbed(without_context(script)),
    }
    print("| corpus | replies | recall | overlapping | discontinuous | precision | plain search | going on |")
    print("|---" * 8 + "|")
    for corpus in settings.corpora:
        gold = nerkit.read(settings.split, corpus)
        script = script_of(gold)
        for name, change in changes.items():
            replies = change(script)
            plain = [shares(gold, list(searched(gold, replies, on))).split(" | ")[0] for on in (False, True)]
            print(f"| {corpus} | {name} | {shares(gold, replayed(gold, replies))} | {' | '.join(plain)} |")
        placed = [own.text for answer in replayed(gold, invented(script)) for own in answer.entities or ()]
        print(
            f"{corpus}: of {sum(map(len, script.values())):,} invented quotes, placed: {placed}", flush=True
        )


if __name__ == "__main__":
    main()
