"""The guide in docs/concepts.md. A list of terms stands in for the quick start, which needs a download."""

from pathlib import Path

import nerkit
from tests.docs.pages import blocks, counts_of_the_concepts_guide


def test_the_guide_goes_from_posts_to_a_count_of_affirmed_concepts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A list cannot find "joint ... pain", so it finds the first fragment.
    mentions = ["joint", "muscle pain", "joint pains", "mild headache", "headaches", "nausea"]
    terms = [(mention, "ADR") for mention in mentions]
    nerkit.build({"source": {"type": "terms", "terms": terms}}, "runs/quickstart")
    assert counts_of_the_concepts_guide() == blocks("concepts.md", "text")[0].strip()


def test_the_file_of_cues_works(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("cues.txt").write_text(blocks("concepts.md", "ini")[0], "utf-8")
    nerkit.build({"source": {"type": "terms", "terms": [("Fieber", "ADR"), ("Husten", "ADR")]}}, "model")
    nerkit.build("negation", "german", variables={"model": "model", "cues": "cues.txt", "english": False})
    found = nerkit.load("german")("Kein Fieber, aber Husten.").entities
    assert [entity.meta["attributes"] for entity in found] == [{"negated": True}, {"negated": False}]
