import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import harness

FEW_PLUGINS = "PYTEST_DISABLE_PLUGIN_AUTOLOAD"  # Ours would take most of each run's time.


class Project:
    """A git repository in the working folder. `main` is its last commit."""

    def __init__(self):
        self.git("init", "-q", "-b", "main")

    def git(self, *words):
        who = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(["git", *who, *words], text=True)

    def write(self, files):
        for name, text in ({"shop.py": files} if isinstance(files, str) else files).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(textwrap.dedent(text))

    def commit(self, files):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", "A change")

    def edit(self, old, new, file="shop.py"):
        text = Path(file).read_text()
        assert old in text
        Path(file).write_text(text.replace(old, new))

    def compare(self, *targets, examples=30, allow_write=(), cache=True, **how):
        given = {"examples": examples, "allow_write": allow_write, "cache": cache}
        options = harness.Options(python=sys.executable, allow_env=FEW_PLUGINS, **given)
        return harness.compare("main", None, targets, options=options, **how)

    def patch(self, name, files):
        """A diff beside the repository, which stays as it was."""
        self.write(files)
        self.git("add", "-A")
        (path := Path.cwd().parent / f"{name}.diff").write_text(self.git("diff", "HEAD"))
        self.git("reset", "-q", "--hard")
        return path

    def review(self, patches, base="main", quick=False, jobs=None, **how):
        settings = {"examples": 30, "python": sys.executable, "allow_env": FEW_PLUGINS}
        return harness.review(
            base, patches, options=harness.Options(quick=quick, jobs=jobs, **settings), **how
        )

    def change(self, source, old, new, *targets, test=None, **how):
        """What one edit of shop.py changes. With a `test`, there is no search."""
        self.commit({"shop.py": source, "test_shop.py": test} if test else source)
        how = {"examples": 0} | how if test else how
        self.edit(old, new)
        return self.compare(*targets, **how)


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv(FEW_PLUGINS, "1")
    return Project()
