import pytest


@pytest.fixture(scope="session")
def light_run(tmp_path_factory, tiny_corpus):
    """A run with no transformer, which a new process loads several times sooner."""
    import nerkit
    from tests.tiny import AWKWARD, experiment, write_corpus

    folder = tmp_path_factory.mktemp("light")
    config = experiment(tiny_corpus, epochs=2, batch_pieces=128)
    config["data"]["train"] = write_corpus(folder / "train.jsonl", AWKWARD * 50)
    assert nerkit.train(config, folder / "run", device="cpu")["validation"]["correct"] > 3
    return folder / "run"


@pytest.fixture
def source(tmp_path):
    from tests.inference.jobs import LINES

    (path := tmp_path / "in.jsonl").write_text("".join(LINES))
    return path
