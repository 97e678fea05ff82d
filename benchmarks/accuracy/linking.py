"""The accuracy with which CRAFT's gold mentions are linked, beside that of a search by character 3-grams.

    python benchmarks/accuracy/linking.py --split test
    python benchmarks/accuracy/linking.py --weights NCBIdevelopset_corpus.txt CDR_DevelopmentSet.PubTator.txt

A link is right if it is any of a mention's gold ids, and "no concept" is wrong. In brackets is the accuracy
on mentions whose text is not in training. The baseline is scispaCy's method: the nearest name by tf-idf of
3-grams, among the same names and with the same abbreviations written out. The calibration error is the mean
gap between ``concept_score`` and accuracy, over ten bins.

``--weights`` fits the linker's default weights to CRAFT's training and validation articles, with and without
mentions, misspelt and with few concepts, and to the diseases in the given files, which have no terminology.
Their chemicals stand for mentions with no concept. It never reads the test articles.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import nerkit
from nerkit.data.entity_meta import concepts_of
from nerkit.data.readers.terminologies.concept import Concept
from nerkit.data.readers.terminologies.opening import read_terminology
from nerkit.metrics.linking import seen_in
from nerkit.stages.base import without_meta
from nerkit.stages.linking.linker import Linker
from nerkit.stages.linking.names import LinkedMention, Mention, linked_mentions, mentions_in
from nerkit.stages.linking.ranking import DEFAULT_CALIBRATION, DEFAULT_WEIGHTS, Examples, Ranking
from nerkit_readers.corpora.craft import Craft

ONTOLOGIES = {"cells": "CL", "anatomy": "UBERON"}
FOLDS = 3


def read_craft(split: str, ontology: str) -> list[nerkit.Document]:
    return nerkit.read(split, "craft", ontology=ontology)


def ontology_file(ontology: str) -> Path:
    return Craft().folder / f"{ontology}.obo.zip"


def learnable(documents: Sequence[nerkit.Document]) -> list[list[LinkedMention]]:
    return [linked_mentions(document, document.entities or ()) for document in documents]


def by_trigrams(
    terminology: Sequence[Concept], train: Sequence[nerkit.Document], gold: Sequence[nerkit.Document]
) -> list[str]:
    # Of equal names the first wins, so the annotated ones go first.
    named = [
        (own.mention.expanded, own.ids[0]) for document in learnable(train) for own in document if own.ids
    ]
    named += [
        (name, str(concept.id)) for concept in terminology for name in (*concept.names, *concept.related)
    ]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))
    names = vectorizer.fit_transform([name for name, _ in named])
    texts = [own.expanded for document in gold for own in mentions_in(document, document.entities or ())]
    nearest = {text: (names @ vectorizer.transform([text]).toarray()[0]).argmax() for text in set(texts)}
    return [named[nearest[text]][1] for text in texts]


def by_linker(
    terminology: Path,
    data: dict[str, list[nerkit.Document]],
    gold: Sequence[nerkit.Document],
    encoder: str | None,
) -> list[nerkit.Entity]:
    source = {"type": "terms", "terms": [("unused", "Term")]}
    stage = {"type": "link", "terminology": str(terminology), "encoder": encoder, "rare_words": True}
    with tempfile.TemporaryDirectory() as folder:
        nerkit.build({"source": source, "stages": [stage], "data": data}, Path(folder, "model"))
        linked = nerkit.load(Path(folder, "model")).pipe(map(without_meta, gold), given_entities=True)
        return [entity for document in linked for entity in document.entities or ()]


def calibration_error(scores: np.ndarray, is_right: np.ndarray) -> float:
    bins = np.minimum(10 * scores, 9).astype(int)
    return float(np.abs(np.bincount(bins, scores - is_right)).sum() / len(scores))


def rows(name: str, split: str, encoder: str | None) -> Iterator[str]:
    path = ontology_file(ONTOLOGIES[name])
    terminology = read_terminology(str(path))
    train, validation, gold = (read_craft(own, ONTOLOGIES[name]) for own in ("train", "validation", split))
    entities = [entity for document in gold for entity in document.entities or ()]
    is_unseen = ~np.array(list(map(seen_in(train), entities)))
    has_gap = np.array([entity.discontinuous for entity in entities])

    def judge(answers: Sequence[str | None]) -> np.ndarray:
        return np.array([own in (concepts_of(e) or ()) for own, e in zip(answers, entities, strict=True)])

    with_mentions = {"train": train} | ({"validation": validation} if split == "test" else {})
    for title, data in (("the ontology", {}), ("the ontology and training mentions", with_mentions)):
        linked = by_linker(path, data, gold, encoder)
        is_right = judge([next(iter(entity.meta["concepts"]), None) for entity in linked])
        scores = np.array([entity.meta["concept_score"] or 0 for entity in linked])
        cells = [
            f"{100 * own.mean():.1f}" + (f" ({100 * own[is_unseen].mean():.1f})" if data else "")
            for own in (judge(by_trigrams(terminology, data.get("train", []), gold)), is_right)
        ]
        cells += [f"{100 * is_right[has_gap].mean():.1f}", f"{calibration_error(scores, is_right):.2f}"]
        yield f"| {name} | {title} | {' | '.join(cells)} |"


def misspelt(mentions: Sequence[LinkedMention]) -> list[LinkedMention]:
    """Articles have no typing errors, but posts and notes do."""
    rng = random.Random(0)
    changed = []
    for own in dict.fromkeys(own for own in mentions if len(own.mention.expanded) > 5):
        text = own.mention.expanded
        position = rng.randrange(1, len(text))
        text = (
            text[:position] + rng.choice(["", rng.choice("aeiou"), 2 * text[position]]) + text[position + 1 :]
        )
        changed.append(own._replace(mention=Mention(text, text)))
    return changed


def joined(parts: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*map(astuple, parts), strict=True)))


def default_weights(disease_files: Sequence[Path]) -> list[dict[str, float]]:
    abstracts = [document for path in disease_files for document in nerkit.read(path)]
    diseases, chemicals = (
        [
            replace(own, entities=[e for e in own.entities or () if (e.label == "Chemical") == wanted])
            for own in abstracts
        ]
        for wanted in (False, True)
    )
    corpora: list[tuple[Sequence[Concept], list[nerkit.Document]]] = [((), diseases)]
    for own in ONTOLOGIES.values():
        terminology = read_terminology(str(ontology_file(own)), for_linking=True)
        corpora.append((terminology, read_craft("train", own) + read_craft("validation", own)))
    parts: list[Examples] = []
    with_no_concept: list[Examples] = []
    for concepts, documents in corpora:
        mentions = list(filter(None, learnable(documents)))
        if concepts:
            linker = Linker.unfitted(concepts, [])
            parts += [linker.examples(mentions), linker.examples(list(map(misspelt, mentions[::FOLDS])))]
            # Users also list only the concepts that they care for, and many mentions then have none of those.
            used = Counter(own for document in mentions for linked in document for own in linked.ids)
            for size in (10, 30, 100):
                commonest = dict(used.most_common(size))
                chosen = [concept for concept in concepts if concept.id in commonest]
                with_no_concept.append(Linker.unfitted(chosen, []).examples(mentions[::FOLDS]))
        # No chemical is among these concepts, and so they show what a mention with no concept looks like.
        with_no_concept.append(Linker.unfitted(concepts, mentions).examples(learnable(chemicals[::FOLDS])))
        for fold in range(FOLDS):
            rest = [own for number, own in enumerate(mentions) if number % FOLDS != fold]
            parts.append(Linker.unfitted(concepts, rest).examples(mentions[fold::FOLDS]))
    zeros = Ranking(dict.fromkeys(DEFAULT_WEIGHTS, 0.0), dict.fromkeys(DEFAULT_CALIBRATION, 0.0))
    ranking = zeros.fitted(joined(parts), prior=3.0).calibrated(joined(parts + with_no_concept), prior=3.0)
    return [
        {kind: round(weight, 1) for kind, weight in own.items()}
        for own in (ranking.weights, ranking.calibration)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--split", choices=["validation", "test"], default="validation")
    parser.add_argument("--encoder")
    parser.add_argument("--weights", nargs="+", type=Path, metavar="PUBTATOR")
    settings = parser.parse_args()
    if settings.weights:
        print(json.dumps(default_weights(settings.weights), indent=4))
        return
    print("| concepts | learned from | 3-grams | `link` | discontinuous | calibration error |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name in ONTOLOGIES:
        for row in rows(name, settings.split, settings.encoder):
            print(row, flush=True)


if __name__ == "__main__":
    main()
