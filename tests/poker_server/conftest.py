from contextlib import ExitStack
from importlib.util import find_spec

import pytest

if not all(map(find_spec, ("argon2", "httpx", "starlette", "uvicorn"))):
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture
def site(tmp_path, monkeypatch):
    from tests.poker_server.support import Site

    monkeypatch.setattr("poker_run.server.app.TICK_SECONDS", 0.02)
    site = Site(tmp_path / "rooms.db")
    yield site
    site.close()


@pytest.fixture
def database(tmp_path):
    from poker_run.server.database import open_database

    with ExitStack() as resources:
        yield open_database(tmp_path / "rooms.db", resources)
