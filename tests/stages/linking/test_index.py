"""The linker's arithmetic, against slow and plain ways to the same results."""

import random

import numpy as np
from scipy.special import expit
from sklearn.metrics.pairwise import cosine_similarity

from nerkit.data.readers.terminologies.concept import Concept
from nerkit.stages.linking import table
from nerkit.stages.linking.linker import Linker
from nerkit.stages.linking.names import Mention
from nerkit.stages.linking.ranking import EVIDENCE, Examples, Ranking
from nerkit.stages.linking.spelling import Spelling, words_of


def invented(count, rng, sizes=(1, 4)):
    words = ["".join(rng.choices("abdeiklmnoprtu", k=rng.randint(5, 9))) for _ in range(count // 2)]
    return list(dict.fromkeys(" ".join(rng.sample(words, rng.randint(*sizes))) for _ in range(count)))


def best_ids(linker, texts):
    return [link.ids[0] for link in linker.link([[Mention(text, text)] for text in texts], 1)]


def test_words_lose_case_accents_punctuation_and_plurals():
    assert words_of("Müller’s CD4+ cells, ar\u200bteries") == ["muller", "cd", "4", "+", "cell", "artery"]
    assert words_of("头痛") == ["头", "痛"] and words_of("???") == ["???"]


def test_cosines_are_those_of_the_tf_idf_vectors():
    names = invented(60, random.Random(0))
    spelling = Spelling.of(names, np.ones(len(names)), None)
    mention, name = np.divmod(np.arange(5 * len(names)), len(names))
    cosines = spelling.cosines(spelling.read(names[:5]), mention, name)
    vectors = spelling.names.counts @ spelling.names.word_features
    assert np.allclose(cosines, cosine_similarity(vectors[:5], vectors).ravel(), atol=1e-5)


def test_the_tables_gradient_is_that_of_its_loss():
    sums = np.random.default_rng(0).standard_normal((8, 5))

    def loss(values):
        firsts, seconds = np.split(values / np.linalg.norm(values, axis=1, keepdims=True), 2)
        logits = firsts @ seconds.T / table._TEMPERATURE
        return table._TEMPERATURE * (np.log(np.exp(logits).sum(axis=1)) - logits.diagonal()).sum()

    steps = 1e-6 * np.eye(sums.size).reshape(-1, *sums.shape)
    expected = [(loss(sums + step) - loss(sums - step)) / 2e-6 for step in steps]
    assert np.allclose(table._gradient_of_sums(sums, np.arange(4)).ravel(), expected, atol=1e-4)


def test_a_synonym_of_a_word_is_learned_from_other_concepts():
    conditions = invented(80, random.Random(1), (1, 1))
    organs = {"kidney": "renal", "liver": "hepatic", "heart": "cardiac", "lung": "pulmonary"}
    terminology = [
        Concept((f"{organ} {condition}", f"{adjective} {condition}")[: 1 + (number > 4)], f"{organ}{number}")
        for number, condition in enumerate(conditions)
        for organ, adjective in organs.items()
    ]
    texts = [f"{adjective} {condition}" for condition in conditions[:5] for adjective in organs.values()]
    expected = [f"{organ}{number}" for number in range(5) for organ in organs]
    assert best_ids(Linker.unfitted(terminology, []), texts) == expected


def test_a_misspelt_name_is_found_among_more_than_one_search_reads():
    rng = random.Random(2)
    names = invented(8000, rng, (2, 4))
    linker = Linker.unfitted([Concept((name,), name) for name in names], [])
    sample = rng.sample(names, 300)
    found = best_ids(linker, [name[:2] + "x" + name[3:] for name in sample])
    assert sum(map(str.__eq__, found, sample)) >= 294


def random_evidence(count):
    evidence = np.random.default_rng(0).random((count, 4, len(EVIDENCE)), np.float32)
    evidence[:, :, EVIDENCE.index("is_overruled")] = 0
    evidence[:, :, EVIDENCE.index("is_candidate")] = 1
    return evidence


def test_fitting_finds_the_evidence_that_decides():
    evidence = random_evidence(2000)
    best = evidence[:, :, EVIDENCE.index("spelling")].argmax(axis=1)
    examples = Examples(evidence, best[:, None] == np.arange(4), np.zeros(2000, bool))
    before, after = (
        (own.judge(evidence)[0][:, 0] == best).mean() for own in (Ranking(), Ranking().fitted(examples))
    )
    assert before < 0.5 and after > 0.95


def test_fitted_scores_are_calibrated_and_the_threshold_refuses_what_has_no_concept():
    evidence = random_evidence(3000)[:, :1]
    chance = expit(6 * evidence[:, 0, EVIDENCE.index("same_words")] - 5)
    has_concept = np.random.default_rng(1).random(3000) < chance
    examples = Examples(evidence, has_concept[:, None], ~has_concept)
    fitted = Ranking().fitted(examples)
    assert np.abs(Ranking().judge(evidence)[1] - chance).mean() > 0.2
    assert np.abs(fitted.judge(evidence)[1] - chance).mean() < 0.05
    assert fitted.threshold >= 0.35
