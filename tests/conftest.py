import logging
import os
from contextlib import nullcontext
from importlib.util import find_spec

# Before torch and the Hub's client are imported: tiny models are slower on many threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")
if not os.environ.get("NERKIT_TEST_DOWNLOADS"):
    os.environ["HF_HUB_OFFLINE"] = "1"

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val, argname):
    # Parallel workers must agree on every test's name, and the bytes of an archive hold the time of day.
    return argname if isinstance(val, bytes) else None


def pytest_collection_finish():
    # pytest gives a handler to each logger that does not propagate. If this one has any, torch records every
    # step of every export.
    logging.getLogger("torch.__trace").propagate = True


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("needs a CUDA device")
    if item.get_closest_marker("download") and not os.environ.get("NERKIT_TEST_DOWNLOADS"):
        pytest.skip("downloads an encoder; set NERKIT_TEST_DOWNLOADS=1")


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    from tests.tiny import build_encoder

    return build_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def tiny_corpus(tmp_path_factory):
    from tests.tiny import write_corpus

    return write_corpus(tmp_path_factory.mktemp("corpus") / "awkward.jsonl")


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, tiny_encoder, tiny_corpus):
    """The folder of a hybrid that knows the sentences of `tests.tiny.AWKWARD` by heart. Do not change it."""
    import nerkit
    from tests.tiny import AWKWARD, experiment, write_corpus

    folder = tmp_path_factory.mktemp("runs") / "tiny"
    config = experiment(tiny_corpus, tiny_encoder, epochs=7, batch_pieces=128)
    config["data"] |= {
        "train": write_corpus(folder.parent / "train.jsonl", AWKWARD * 50),
        "test": tiny_corpus,
    }
    nerkit.train(config, folder, device="cpu")
    return folder


@pytest.fixture
def own_registry():
    """Forgets the components that a test registers, as a new process would."""
    from nerkit.config import Component

    before = {(base, name) for base, names in Component._registry.items() for name in names}

    def forget():
        for base, names in Component._registry.items():
            for name, cls in list(names.items()):
                if (base, name) not in before and not cls.__module__.startswith(
                    ("nerkit.", "nerkit_readers.")
                ):
                    del names[name]

    yield forget
    forget()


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
    from tests.jobs import LINES

    (path := tmp_path / "in.jsonl").write_text("".join(LINES))
    return path


@pytest.fixture
def done(monkeypatch):
    """Puts one worker in place of Ray, and gives the numbers of the shards that it is handed."""
    if not find_spec("ray"):
        pytest.skip("needs the ray extra")
    from nerkit.deployment.cluster import job, shards
    from nerkit.deployment.cluster.worker import Worker

    numbers = []

    def distribute(ray, task, rows, workers):
        worker = Worker(task)
        for row in rows:
            numbers.append(row["number"])
            if error := worker(row)["error"]:
                raise job.NerkitError(error)

    monkeypatch.setattr(job, "ray_session", lambda *_: nullcontext())
    monkeypatch.setattr(job, "_distribute", distribute)
    monkeypatch.setattr(shards, "_SMALLEST", 300)
    return numbers


@pytest.fixture(scope="session")
def attribute_run(tmp_path_factory, tiny_encoder):
    """The folder of a run that knows `tests.attributes.CORPUS` by heart. Do not change it."""
    import nerkit
    from tests.attributes import with_head

    nerkit.train(
        with_head(encoder=tiny_encoder), folder := tmp_path_factory.mktemp("head") / "run", device="cpu"
    )
    return folder
