"""Layouts, environments, where inputs come from, and what goes wrong."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import harness

DOUBLE = "def f(n: int):\n    return n * 2"
FEW = harness.Options(examples=5)


@pytest.mark.slow
def test_a_private_helper_and_a_constant_lead_to_the_public_name(project):
    project.commit(
        {
            "src/shop/__init__.py": "from ._tax import gross\nfrom ._version import version",
            "src/shop/_tax.py": "_RATE = 2\ndef _tax(n, rate=_RATE):\n    return n * rate\ndef gross(n: int):\n    return n + _tax(n)",
            "src/shop/meta.py": "from importlib.metadata import version\nV = version('shop')\ndef other(): return V",
        }
    )
    project.edit("_RATE = 2", "_RATE = 3", "src/shop/_tax.py")
    found = project.compare()
    assert (found.targets, found.unreached, found.verdict) == (("shop:gross",), (), "changed")
    assert project.compare("shop.meta:other").verdict == "inconclusive"


@pytest.mark.slow
def test_the_repository_is_not_touched(project):
    def state():
        return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in Path().rglob("*") if p.is_file()}

    test = "import shop\ndef test_f():\n    shop.f(1)\n    open(shop.__file__, 'w')"
    project.commit({"shop.py": DOUBLE, "test_shop.py": test})
    project.edit("2", "3")
    before = state()
    assert project.compare(examples=0).verdict == "changed"
    assert state() == before


def environment(folder, source):
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    if source:
        (site / "shop.py").write_text(source)
    return site


@pytest.mark.slow
def test_an_editable_install_does_not_stand_in_for_either_side(project, tmp_path):
    project.commit(DOUBLE)
    project.edit("2", "3")
    site = environment(tmp_path / "env", None)
    (site / "shop.pth").write_text(f"{Path.cwd()}\n")
    options = harness.Options(examples=5, python=str(tmp_path / "env"))
    assert harness.compare("main", options=options).verdict == "changed"


@pytest.mark.slow
def test_two_installed_releases(project, tmp_path):
    environment(tmp_path / "one", DOUBLE)
    environment(tmp_path / "two", DOUBLE.replace("2", "3"))
    options = harness.Options(examples=5, python=str(tmp_path / "two"))
    found = harness.compare(None, None, ["shop"], old_python=str(tmp_path / "one"), options=options)
    assert [change.target for change in found.changes[:1]] == ["shop:f"]


def test_two_folders_outside_a_repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, source in (("a", DOUBLE), ("b", DOUBLE.replace("2", "3"))):
        Path(name).mkdir()
        Path(name, "shop.py").write_text(source)
    assert harness.compare("a", "b", options=FEW).verdict == "changed"
    with pytest.raises(harness.InputError, match="not in a git repository"):
        harness.compare("main")


@pytest.mark.slow
def test_tests_that_cannot_run_are_unchecked(project):
    project.commit({"shop.py": DOUBLE, "tests/test_f.py": "import nowhere\ndef test_f(): pass"})
    project.edit("2", "3")
    found = project.compare()
    assert found.verdict == "changed"
    assert "test_f.py does not load" in found.unchecked[0].why
    assert any("nowhere is not installed" in note for note in found.notes)


@pytest.mark.parametrize("source", ["import nowhere", "1 / 0", "def f(:"])
@pytest.mark.slow
def test_a_module_that_no_longer_imports_is_a_change(project, source):
    project.commit(DOUBLE)
    project.write(source)
    (change,) = project.compare().changes
    assert (change.target, change.kind, change.is_open) == ("shop", "now-raises", True)


@pytest.mark.slow
def test_a_branch_that_is_behind_is_compared_with_its_merge_base(project):
    project.commit(DOUBLE)
    project.git("branch", "topic")
    project.commit(DOUBLE + "0")
    project.git("checkout", "-q", "topic")
    found = project.compare()
    assert (found.verdict, found.old_commit) == ("same", project.git("rev-parse", "HEAD").strip())


@pytest.mark.parametrize("name", [".env", "link.txt"])
@pytest.mark.slow
def test_a_secret_reaches_no_report(project, tmp_path, name):
    (tmp_path / "outside").write_text("hunter2")
    Path("link.txt").symlink_to(tmp_path / "outside")
    project.commit("def f():\n    return 1")
    Path(".env").write_text("hunter2")
    project.edit("1", f"open(__file__.replace('shop.py', {name!r})).read()")
    found = project.compare(examples=0)
    assert found.changes[0].after == "raises FileNotFoundError"
    assert "hunter2" not in str(found.to_json())


@pytest.mark.slow
def test_an_ignored_file_that_the_code_needs_is_named_and_can_be_lent(project):
    source = "def f():\n    return 2 * len(open(__file__.replace('shop.py', 'rates.db')).read())"
    project.commit({"shop.py": source, ".gitignore": "*.db", "rates.db": "20"})
    project.edit("2 *", "3 *")
    found = project.compare(examples=0)
    assert found.verdict == "inconclusive"
    assert any("rates.db is needed but not tracked" in note for note in found.notes)
    lent = harness.Options(examples=0, python=sys.executable, allow_read="rates.db")
    assert harness.compare("main", options=lent).changes[0].after == "6"


@pytest.mark.slow
def test_a_build_runs_in_each_copy(project):
    project.commit({"shop.py": "from made import N\ndef f():\n    return N", "n.in": "N = 1"})
    project.write({"n.in": "N = 2"})
    (change,) = project.compare(build="cp n.in made.py", examples=0).changes
    assert (change.before, change.after, change.lines) == ("1", "2", ("n.in (not Python)",))


@pytest.mark.slow
def test_another_dependency_is_unchecked_without_its_old_environment(project):
    project.commit({"shop.py": DOUBLE, "requirements.txt": "six==1.0"})
    project.write({"requirements.txt": "six==2.0"})
    (each,) = project.compare(examples=0).unchecked
    assert "--old-python" in each.why


@pytest.mark.parametrize(
    ("name", "verdict"),
    [("releasenotes/notes/fix.yaml", "same"), ("notes/rates.yaml", "inconclusive")],
)
def test_release_notes_need_no_check(project, name, verdict):
    project.commit({"shop.py": DOUBLE, name: "a: 1"})
    project.edit("1", "2", name)
    assert project.compare().verdict == verdict


@pytest.mark.slow
def test_a_search_that_runs_out_of_time_says_so(project, monkeypatch):
    for name in ("LEAST_SECONDS", "SECONDS_PER_EXAMPLE"):
        monkeypatch.setattr(f"harness.jobs.compare.exploring.{name}", -1)
    assert any("out of time" in note for note in project.change(DOUBLE, "2", "3").notes)


@pytest.mark.slow
def test_the_path_of_a_test_file_is_no_change(project):
    test = "import shop\ndef test_f(tmp_path):\n    shop.size(__file__), shop.size(str(tmp_path)), shop.size('.')"
    source = "import os\ndef size(path):\n    return os.path.isfile(path)"
    project.commit({"shop.py": source, "test_shop.py": test})
    project.edit("return os", "return True and os")
    found = project.compare(tests=["test_shop.py"])
    assert found.verdict == "same"


@pytest.mark.slow
def test_a_test_that_reads_the_clock_does_not_change_the_digest(project):
    test = "import shop, time\ndef test_f():\n    shop.f(time.time_ns())"
    project.commit({"shop.py": "def f(n):\n    return n > 10**18", "test_shop.py": test})
    project.edit("10**18", "10**19")
    assert project.compare(examples=2).digest == project.compare(examples=2).digest


def test_changed_data_is_never_the_same_unseen(project):
    project.commit({"shop/__init__.py": DOUBLE, "shop/rates.json": "1"})
    project.write({"shop/rates.json": "2"})
    found = project.compare()
    assert (found.verdict, found.unreached) == ("inconclusive", ("shop/rates.json (not Python)",))


@pytest.mark.parametrize(
    ("source", "words", "message"),
    [
        (DOUBLE, ["mian"], "mian: is neither a folder nor a known revision"),
        (DOUBLE, ["main", "shop:g"], "shop:g: neither version defines"),
        (DOUBLE, ["main", "main", "shpo"], "shpo: neither version has such a module"),
        (DOUBLE, ["main", "--tests", "t.py"], "--tests: neither main nor the working tree has"),
        (DOUBLE, ["main", "shop:f", "--call", "f("], "--call f(: "),
        (DOUBLE, ["main", "--update"], "--update needs --accept"),
        (DOUBLE, ["main", "--budget", "0"], "--budget must be more than 0"),
        (DOUBLE, ["main", "--build", "exit 4"], "--build: in "),
        (DOUBLE, [".", ".", "--blame"], "--blame needs revisions"),
        (DOUBLE, ["main", "--write-tests", "shop.py"], "is not a file that it wrote"),
    ],
)
@pytest.mark.slow
def test_a_clear_error_that_leaves_nothing_behind(project, tmp_path, source, words, message):
    project.commit(DOUBLE)
    project.write(source)
    (scratch := tmp_path / "scratch").mkdir()
    done = subprocess.run(
        [sys.executable, "-m", "harness", "compare", *words],
        env=os.environ | {"TMPDIR": str(scratch)},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, list(scratch.iterdir())) == (2, [])
    assert message in " ".join(done.stderr.split())


def test_a_shallow_clone_is_told_how_to_get_the_revision(project, tmp_path, monkeypatch):
    project.commit(DOUBLE)
    project.commit(DOUBLE + "0")
    project.git("clone", "-q", "--depth=1", Path.cwd().as_uri(), str(tmp_path / "shallow"))
    monkeypatch.chdir(tmp_path / "shallow")
    with pytest.raises(harness.InputError, match="git fetch --unshallow"):
        harness.compare("HEAD~1")


def test_the_limits_of_a_copy(project, monkeypatch):
    project.commit({"shop.py": DOUBLE, "data.bin": "x"})
    monkeypatch.setattr("harness.repos.trees.MAX_FILES", 1)
    with pytest.raises(harness.InputError, match="more than the limit of 1 files"):
        project.compare()


@pytest.mark.parametrize(
    ("section", "verdict"), [("flake8", "same"), ("options.extras_require", "inconclusive")]
)
def test_setup_cfg_is_unchecked_only_for_what_it_installs(project, section, verdict):
    project.commit({"shop.py": "", "setup.cfg": f"[{section}]\nall = one\n"})
    project.edit("one", "two", "setup.cfg")
    assert project.compare().verdict == verdict


def test_a_constant_that_differs_on_each_import_leaves_its_maker_checked(project):
    source = """
    import os
    def _ticket(n):
        return [n + n, os.getpid()]
    _FIRST = _ticket(1)
    def double(n: int):
        return _ticket(n)[0]
    """
    test = "import shop\ndef test_double():\n    assert shop.double(2) == 4"
    assert project.change(source, "[n + n,", "[2 * n,", test=test).verdict == "same"
