import json
import shutil
import sys

import pytest

from nerkit.config.building import build
from nerkit.errors import NerkitError
from nerkit.text.pos_taggers.base import PosTagger

WORDS, TAGS = ["IL-2", "helps", "cells"], ["NN", "VBZ", "NNS"]


@pytest.fixture(scope="module")
def spacy():
    return pytest.importorskip("spacy", reason="needs the spacy extra")


@pytest.fixture(scope="module")
def pipeline(spacy, tmp_path_factory):
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("tagger")
    example = spacy.training.Example.from_dict(spacy.tokens.Doc(nlp.vocab, words=WORDS), {"tags": TAGS})
    optimizer = nlp.initialize(lambda: [example])
    for _ in range(20):
        nlp.update([example], sgd=optimizer)
    folder = tmp_path_factory.mktemp("pipeline")
    nlp.to_disk(folder)
    return folder


def tagger(pipeline, saved=None):
    return build(PosTagger, {"type": "spacy", "pipeline": str(pipeline)}, saved=saved)


def test_tags_the_given_words_without_training(pipeline):
    spacy_tagger = tagger(pipeline)
    spacy_tagger.fit([])
    tags, empty, odd = spacy_tagger.tag([WORDS, [], ["", "\ud83d"]])
    assert (tags, empty, len(odd)) == (TAGS, [], 2)


def test_a_pipelines_folder_is_copied_without_its_paths_or_the_words_that_it_tagged(pipeline, tmp_path):
    copy = shutil.copytree(pipeline, tmp_path / "mine")
    config = copy / "config.cfg"
    config.write_text(config.read_text().replace("train = null", f'train = "{tmp_path.as_posix()}/x.spacy"'))
    used = tagger(copy)
    used.tag([["Quillfeather"]])
    used.save(saved := tmp_path / "saved")
    shutil.rmtree(copy)
    assert tagger("<local>", saved).tag([WORDS]) == [TAGS]
    everything = b"".join(path.read_bytes() for path in saved.rglob("*") if path.is_file())
    assert b"Quillfeather" not in everything and tmp_path.name.encode() not in everything


def test_a_model_holds_only_spacys_own_components(spacy, pipeline, tmp_path):
    @spacy.Language.factory("home_made")
    def home_made(nlp, name):
        return lambda doc: doc

    nlp = spacy.load(pipeline)
    nlp.add_pipe("home_made")
    nlp.to_disk(tmp_path)
    with pytest.raises(NerkitError, match=r"'home_made'.*spacy package"):
        tagger(tmp_path)


def test_a_released_tagger_finds_its_pipeline_or_says_where_it_was(pipeline, tmp_path, monkeypatch, caplog):
    copy = shutil.copytree(pipeline, tmp_path / "tiny")
    (tmp_path / "saved").mkdir()
    (tmp_path / "saved" / "spacy.json").write_text(json.dumps({"source": str(copy), "version": "0.0.0"}))
    monkeypatch.chdir(tmp_path / "saved")
    assert tagger("tiny", tmp_path / "saved").tag([WORDS]) == [TAGS]
    assert "may differ" not in caplog.text

    (copy / "meta.json").write_text((copy / "meta.json").read_text().replace('"0.0.0"', '"2.0.0"'))
    tagger("tiny", tmp_path / "saved")
    assert "this is 2.0.0" in caplog.text

    shutil.rmtree(copy)
    with pytest.raises(NerkitError, match=r"Put its folder at .+tiny"):
        tagger("tiny", tmp_path / "saved")


@pytest.mark.parametrize("name", ["xx_missing_sm", "pytest"])
def test_only_pipelines_are_loaded_by_name(spacy, name):
    with pytest.raises(NerkitError, match=f"python -m spacy download {name}"):
        tagger(name)


def test_a_pipeline_that_cannot_tag(spacy, tmp_path):
    spacy.blank("en").to_disk(tmp_path)
    with pytest.raises(NerkitError, match="gives no part-of-speech tags"):
        tagger(tmp_path)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(NerkitError, match=r"pip install.*\[spacy\]"):
        tagger("en_core_web_sm")
