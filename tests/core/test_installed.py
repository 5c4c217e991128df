import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.mark.slow
def test_the_wheel_works_outside_the_checkout(tmp_path):
    pytest.importorskip("hatchling")
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    site = tmp_path / "site-packages"
    subprocess.run(
        [sys.executable, "-m", "zipfile", "-e", *tmp_path.glob("*.whl"), site], check=True
    )

    def harness(*arguments):
        command = [sys.executable, "-m", "harness", *arguments, "--json"]
        env = os.environ | {"PYTHONPATH": str(site)}
        return json.loads(
            subprocess.run(command, cwd=tmp_path, env=env, capture_output=True).stdout
        )

    case = Path(harness("show", "FA-83566")["implementations"]["repair"]["path"]).with_name(
        "case.json"
    )
    assert site in case.parents
    assert harness("reproduce")["passed"]
    (tmp_path / "fix.py").write_text(f"def solve(x):\n    open({str(case)!r})")
    assert (
        "PermissionError"
        in harness("check", "FA-83566", "fix.py", "--quick")["results"][0]["cause"]
    )
    for name in ("web/index.html", "solvers/tuned_weights.json"):
        assert (site / "poker_run" / name).is_file()
