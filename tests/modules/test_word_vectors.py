import logging

import pytest
import torch

import nerkit
from nerkit.config.building import build
from nerkit.data.io.downloads import DownloadError
from tests.tiny import sentence

VOCABULARY = nerkit.Vocabulary.count([sentence("Took", "took", "aspirin", "zzz", "zzz")])


def table(**keys):
    return build(nerkit.TokenEmbedder, {"type": "word_vectors", **keys}, vocabulary=VOCABULARY)


def look_up(module, *words):
    return module(module.tensorize([sentence(*words)]), torch.ones(1, len(words), dtype=torch.bool))[0]


@pytest.fixture
def glove(tmp_path):
    (tmp_path / "vectors.txt").write_text("rash 1 2\ntook 3 4\nfever 5 6\naspirin 7 8\n")
    return str(tmp_path / "vectors.txt")


def test_words_outside_the_training_data_keep_their_vectors_up_to_a_cap(glove, caplog):
    caplog.set_level(logging.INFO, "nerkit")
    took, rash, fever, unknown = look_up(table(source=glove, extra_words=1), "Took", "rash", "fever", "never")
    assert (took.tolist(), rash.tolist()) == ([3, 4], [1, 2])
    assert torch.equal(fever, unknown)
    assert "vectors for 3 of 4 training words" in caplog.text


def test_freezing_spares_the_learned_rows(glove):
    module = table(source=glove, freeze=True)
    look_up(module, "took", "zzz").sum().backward()
    assert module.table.weight.grad.any(1).nonzero().flatten().tolist() == [module._featurizer.numbers["zzz"]]


def test_glove_out_of_reach_is_refused_with_the_way_to_train_without_it(monkeypatch):
    def offline(*_, **__):
        raise DownloadError("no network")

    monkeypatch.setattr("nerkit.features.vectors.fetch", offline)
    with pytest.raises(DownloadError, match=r"no network\n.*--var vectors=null"):
        table(source="glove")


def test_a_named_file_that_is_missing_is_an_error(tmp_path):
    with pytest.raises(nerkit.NerkitError, match=r"absent\.txt"):
        table(source=str(tmp_path / "absent.txt"))
