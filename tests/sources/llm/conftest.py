from importlib.util import find_spec

import pytest


@pytest.fixture(autouse=True)
def no_server(monkeypatch, tmp_path):
    """No test reaches a server or a cache that it has not set up itself."""
    if not find_spec("openai"):
        pytest.skip("needs the llm extra")
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("NERKIT_LLM_CACHE", str(tmp_path / "cache"))
