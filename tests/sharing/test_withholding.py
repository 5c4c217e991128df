"""--withhold-repair leaves no trace of the repair, the reference or what they import."""

import json

import pytest

import harness
from tests.sharing.making import ROLES, SOURCES, doubling, unzipped, write


def everything(folder):
    """Bundles are not compressed, so their bytes can be searched too."""
    return b"".join(file.read_bytes() for file in folder.rglob("*") if file.is_file())


def test_a_site_written_over_a_full_one_keeps_no_trace(tmp_path):
    engine, site = doubling(tmp_path / "engine"), tmp_path / "site"
    target = harness.load(engine)
    hashes = [target.digest, target.case.implementations[-1].program.sha256]
    traces = ["SECRET", "mended.py", "oracle_part", "deeper", "rules.py", '"repair"', *hashes]
    harness.write_site([engine, doubling(tmp_path / "gone", case={"id": "D-2"})], site)
    assert all(trace.encode() in everything(site) for trace in traces)
    write(site, {"cases/notes.txt": "mine"})
    assert harness.write_site([engine], site, withhold_repair=True).passed
    assert [trace for trace in traces if trace.encode() in everything(site)] == []
    assert "The repair is withheld" in (site / "cases/D-1.html").read_text("utf-8")
    assert (site / "cases/notes.txt").read_text() == "mine"


def test_the_recipient_can_reproduce_and_check_a_fix(harness_command, tmp_path):
    script = {"id": "helped", "script": "assert candidate(4) == helper(4)"}
    helper = "def helper(n):\n    return n + n\n"
    engine = doubling(
        tmp_path / "engine",
        engine={"prompt": helper},
        case={"fixtures": [script]},
        files={"reference.py": helper + "solve = helper\n"},
    )
    [digest] = harness.export(engine, "out", withhold_repair=True).digests.values()
    assert "withholds" in harness_command("import", "out/D-1.zip", "--into", "again").output
    assert harness.load("again").digest == digest
    assert harness.reproduce("again").passed
    write(tmp_path, {"fix.py": "def solve(n):\n    return 2 * n\n"})
    assert harness_command("check", "again", "fix.py", "--quick").exit_code == 0


@pytest.mark.parametrize(
    "files",
    [
        {"case/failure.py": "from parts.deeper import TWO\ndef solve(n):\n    return TWO\n"},
        {"case/wrong_part.py": "from copied import TWO as factor\nfactor += 1\n"}
        | {"case/copied.py": SOURCES["case/parts/deeper.py"].replace("\n", "\r\n")},
        {"case/wrong_part.py": "factor = 3  # SECRET\n"}
        | {"case/mended.py": "import importlib\nsolve = importlib.import_module('wrong_part')\n"},
        {"case/wrong_part.py": "factor = 3  # SECRET\n"}
        | {"case/mended.py": "import wrong_part\nsyntax of a newer Python\n"},
    ],
    ids=["imported", "copied", "by name", "unparsed"],
)
def test_code_that_the_failure_shares_with_the_repair_is_withheld(harness_command, tmp_path, files):
    engine = doubling(tmp_path / "engine", files=files)
    done = harness_command("export", engine, "--into", "out", "--withhold-repair")
    assert "The failure cannot run alone" in done.output
    assert b"SECRET" not in everything(tmp_path / "out")
    programs = json.loads(unzipped(tmp_path / "out/D-1.zip")["bundle.json"])["programs"]
    assert programs == ["unsuccessful-fix.py"]


def test_a_failure_in_the_repairs_own_file_is_left_out(tmp_path):
    both = "def bad(n):\n    return n\ndef good(n):\n    return 2 * n  # SECRET\n"
    roles = ROLES | {"failure": "both.py:bad", "repair": "both.py:good"}
    engine = doubling(tmp_path / "engine", files={"case/both.py": both}, roles=roles)
    published = harness.write_site([engine], tmp_path / "site", withhold_repair=True)
    assert "The failure is left out" in published.notes[0]
    assert b"SECRET" not in everything(tmp_path / "site")
