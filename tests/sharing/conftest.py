import pytest
from click.testing import CliRunner

from harness.cli import cli


@pytest.fixture
def harness_command(tmp_path, monkeypatch):
    """Runs the command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HARNESS_CACHE_DIR", str(tmp_path / ".cache"))
    return lambda *words: CliRunner().invoke(cli, list(map(str, words)), prog_name="harness")
