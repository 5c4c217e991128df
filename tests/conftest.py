import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import settings

from harness.execution.sandbox import Sandbox
from harness.execution.worker import Worker
from harness.values.options import Options

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")
# A shell's background jobs ignore Ctrl-C, and so would the programs that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def own_programs_run_anywhere():
    """The tests' candidates are this project's own code, so they run with no files guard too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HARNESS_WITHOUT_GUARD", raising=False)
        with Sandbox(Options(), ()) as sandbox:
            if not sandbox.guards()["files"]:
                patch.setenv("HARNESS_WITHOUT_GUARD", "files")
        yield


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's cache."""
    monkeypatch.setenv("HARNESS_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("HARNESS_PATH", raising=False)


@pytest.fixture
def measured_children(monkeypatch):
    """Confinement and SIGKILL would keep coverage from saving its data in a child.

    So under coverage this opens its folder to children, and lets each exit by itself.
    """
    if "COVERAGE_PROCESS_CONFIG" not in os.environ:
        return
    folder = Path(os.environ.get("COVERAGE_FILE", ".coverage")).absolute().parent
    create, close = Sandbox.__init__, Worker.close

    def create_open(self, options, engines, **more):
        variables = (*options.allow_env, "COVERAGE_PROCESS_CONFIG")
        opened = {"allow_env": variables, "allow_write": (*options.allow_write, folder)}
        create(self, replace(options, time_limit=30, **opened), engines, **more)

    def close_gently(self, *, patiently=False):
        if self._process and not patiently:
            self._process.send(b"", last=True)
            while self._process.receive(1) != b"":
                pass
        return close(self, patiently=True)

    monkeypatch.setattr(Sandbox, "__init__", create_open)
    monkeypatch.setattr(Worker, "close", close_gently)


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, as found on PATH, or else the Firefox that TEST_FIREFOX names."""
    playwright = pytest.importorskip("playwright.sync_api")
    if name := os.environ.get("TEST_FIREFOX"):
        with playwright.sync_playwright() as driver:
            where = {"channel": "moz-firefox", "executable_path": shutil.which(name) or name}
            yield (firefox := driver.firefox.launch(**where))
            firefox.close()
        return
    # The whole browser builds a window for each context, which costs more than most tests.
    names = ("chromium-headless-shell", "chromium", "chromium-browser")
    path = next(filter(None, map(shutil.which, names)), None)
    if path is None:
        pytest.skip("Chromium is not on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    quiet += ["--disable-gpu"]  # Or it emulates one.
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=path, args=quiet)
        yield chromium
        chromium.close()
