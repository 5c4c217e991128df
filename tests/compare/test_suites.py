"""The project's own tests: their outcomes, and what they receive without asserting it."""

import os
import py_compile
import shutil
import subprocess
import tempfile
import venv

import pytest

import harness
from harness.execution.sandbox import Sandbox

pytestmark = pytest.mark.slow

# No example can make a gateway, so only a test gets through `charge`.
CHARGE = """
def charge(gateway, euros):
    if gateway.is_open():
        gateway.send(euros * 100)
        return {"paid": euros}
"""
CHARGING = """
from unittest.mock import Mock
import shop
def test_charge():
    gateway = Mock()
    shop.charge(gateway, 3)
"""
ASSERTING = CHARGING + "    gateway.send.assert_called_once_with(300)\n"


def brief(found):
    return [(change.kind, change.test, change.tested) for change in found.changes]


def test_a_test_that_now_fails_is_the_first_finding(project):
    failing = "def test_always():\n    assert False\n"
    found = project.change(CHARGE, "100", "10", test=ASSERTING + failing)
    assert brief(found) == [("test", "test_shop.py::test_charge", False)]
    assert "-        gateway.send(euros * 100)\n+" in found.changes[0].diff
    assert found.tests == (1, 1, 0)


@pytest.mark.interpreter
def test_the_base_is_cached_until_a_library_that_it_imports_is_edited(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (library := next(tmp_path.glob("env/lib/*/site-packages")) / "rates.py").write_text("VAT = 20")
    py_compile.compile(library)  # So that no run opens the source.
    options = harness.Options(python=str(tmp_path / "env"), examples=0)
    with Sandbox(options, ()) as sandbox:
        if not sandbox.observed:
            pytest.skip("nothing is cached here")
    project.commit({"test_shop.py": "import rates\ndef test_vat(): assert rates.VAT == 20"})
    project.commit({"README.md": "A shop."})

    def run():
        stages = set()
        found = harness.compare("main^", options=options, progress=lambda s, *_: stages.add(s))
        return "testing main^" in stages, found.tests

    assert [run(), run()] == [(True, (1, 0, 0)), (False, (1, 0, 0))]
    library.write_text("VAT = 7")
    assert run() == (True, (0, 1, 0))


TRACED = """
import traceback
def pay():
    try:
        return 1 / 0
    except ZeroDivisionError:
        return traceback.format_exc() + 'File "order.py", line 1'
"""


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [(("    try:", "    cents = 1\n    try:"), "same"), (("line 1", "line 2"), "changed")],
)
def test_a_line_that_has_only_moved_is_no_change_in_a_traceback(project, edit, verdict):
    test = "import shop\ndef test_pay(): shop.pay()"
    assert project.change(TRACED, *edit, test=test).verdict == verdict


NAMES_TMP = """
import os, sqlite3, pytest, shop

def test_in_tmp():
    os.makedirs("/tmp/{name}/orders", exist_ok=True)
    os.chdir("/tmp/{name}")
    sqlite3.connect("/tmp/{name}/shop.db").execute("CREATE TABLE IF NOT EXISTS prices (price)")
    os.chmod("shop.db", 0o600)
    assert shop.price() == 5

def test_nothing_else_is_open():
    assert open({lent!r}).read() == "lent"
    for path, mode in (({lent!r}, "w"), ({secret!r}, "r")):
        pytest.raises(OSError, open, path, mode)
    pytest.raises(OSError, os.chmod, {lent!r}, 0o777)
"""


def test_tests_get_a_tmp_of_their_own(project, tmp_path):
    mounting = ["unshare", "-rm", "mount", "-t", "tmpfs", "none", "/tmp"]
    if not shutil.which("unshare") or subprocess.call(mounting):
        pytest.skip("this machine gives no namespace")
    venv.create(tmp_path / "env", symlinks=True)  # Ours may be an editable install in /tmp.
    python, shim = tmp_path / "env/bin/python", tmp_path / "shims/python"
    shim.parent.mkdir()
    shim.symlink_to(python.resolve())
    python.unlink()
    python.symlink_to("../../shims/python")  # The way to the interpreter must stay open.
    files = {name: tmp_path / name for name in ("lent", "secret")}
    for name, file in files.items():
        file.write_text(name)
    name = f"shop-{os.getpid()}"
    test = NAMES_TMP.format(name=name, **{key: str(file) for key, file in files.items()})
    project.commit({"shop.py": "def price(): return 5", "test_shop.py": test})
    project.edit("5", "2 + 3")
    options = harness.Options(python=str(tmp_path / "env"), allow_read=[files["lent"]], examples=0)
    found = harness.compare("main", options=options)
    assert (found.verdict, found.tests) == ("same", (2, 0, 0))
    assert not os.path.exists(f"/tmp/{name}")
    writing = f"def price():\n    open('/tmp/{name}/log', 'w').write('sold')\n    return 5"
    project.commit({"shop.py": writing})
    project.edit("sold", "lost")
    [change] = harness.compare("main", options=options).changes
    assert (change.before, change.after) == ("'sold'", "'lost'")


def test_a_test_that_the_guard_fails_is_unchecked(project):
    with Sandbox(harness.Options(), ()) as sandbox:
        if not sandbox.guards()["files"]:
            pytest.skip("nothing is refused here")
    with tempfile.TemporaryDirectory(prefix="shop.", dir="/var/tmp") as folder:
        test = f"import shop\ndef test_a(): shop.price()\ndef test_b(): open('{folder}/log', 'w')"
        [gap] = project.change("def price(): return 5", "5", "2 + 3", test=test).unchecked
    assert f"in {folder}, which --allow" in gap.why


@pytest.mark.interpreter
def test_what_a_mock_receives_is_compared(project, measured_children):
    (change,) = project.change(CHARGE, "100", "10000", test=CHARGING).changes
    assert change.kind == "side-effect" and "300," in change.before and "30000," in change.after


def test_a_refactor_that_only_a_test_reaches_is_the_same(project):
    found = project.change(CHARGE, "euros * 100", "100 * euros", test=ASSERTING)
    assert (found.verdict, found.passed) == ("same", True)


def test_one_line_that_ran_excuses_no_other(project):
    project.commit(CHARGE + "def double(n: int):\n    return n * 2")
    project.edit("n * 2", "n + n")
    project.edit("100", "10000")
    found = project.compare(examples=0)
    assert (found.verdict, [each.place for each in found.unchecked]) == (
        "inconclusive",
        ["shop.py:4"],
    )


def test_a_flaky_test_is_not_broken(project):
    flaky = """
    import os, shop
    def test_once():
        shop.f()
        if not os.path.exists("seen") and shop.f.__code__.co_nlocals:
            os.mkdir("seen")
            assert False
    """
    found = project.change("def f():\n    return 1.0", "return", "new = 1.0; return", test=flaky)
    assert found.verdict == "same"
    assert any("failed once, and then passed" in note for note in found.notes)


@pytest.mark.parametrize(
    ("tests", "after"),
    [
        ("", "is gone"),
        ("import pytest\n@pytest.mark.skip\ndef test_charge(): pass", "is skipped"),
        (CHARGING, "fails"),
    ],
    ids=["deleted", "skipped", "weakened"],
)
def test_editing_a_test_away_hides_nothing(project, tests, after):
    project.commit({"shop.py": CHARGE, "test_shop.py": ASSERTING})
    project.write({"shop.py": CHARGE.replace("100", "10"), "test_shop.py": tests})
    first = project.compare(examples=0).changes[0]
    assert (first.kind, first.tested) == ("test", False) and first.after.startswith(after)


def test_intended_means_that_an_edited_test_asserts_it(project):
    project.commit({"shop.py": CHARGE, "test_shop.py": ASSERTING})
    project.edit("100", "10")
    project.edit("300", "30", "test_shop.py")
    assert brief(project.compare(examples=0)) == [
        ("side-effect", "test_shop.py::test_charge", True)
    ]


def test_a_new_test_that_only_makes_the_call_intends_nothing(project):
    project.commit(CHARGE)
    project.write({"shop.py": CHARGE.replace("100", "10"), "test_shop.py": CHARGING})
    assert [change.tested for change in project.compare(examples=0).changes] == [False]


def test_a_new_test_that_fails_on_both_codes_leaves_no_state_to_compare(project):
    source = "def double(n):\n    return n * 2"
    project.commit({"shop.py": source, "test_shop.py": "import shop\ndef test(): shop.double(1)"})
    project.edit("n * 2", "n + n")
    failing = "import shop\ndef test():\n    n = 1\n    assert shop.double(n) == 3\n    n = 2"
    project.write({"test_more.py": failing})
    found = project.compare(examples=0)
    assert (found.verdict, found.changes) == ("inconclusive", ())


def test_a_renamed_helper_with_its_test_is_the_same(project):
    source = "def _twice(n):\n    return n * 2\ndef f(n: int):\n    return _twice(n)"
    test = "from shop import _twice, f\ndef test_f():\n    assert _twice(1) == f(1) == 2"
    project.commit({"shop.py": source, "test_shop.py": test})
    for file in ("shop.py", "test_shop.py"):
        project.edit("_twice", "_double", file)
    assert project.compare(examples=0).verdict == "same"


def test_a_crash_costs_only_its_own_test(project):
    crashing = "import os\ndef test_a():\n    os._exit(3)\n"
    found = project.change(CHARGE, "100", "10", test=crashing + ASSERTING)
    assert (brief(found), found.tests) == (
        [("test", "test_shop.py::test_charge", False)],
        (1, 1, 0),
    )


def test_an_id_that_holds_the_time_is_not_gone(project):
    timed = CHARGING.replace("test_charge()", "test_charge(at)").replace(
        "def test", "import pytest, time\n@pytest.mark.parametrize('at', [time.time()])\ndef test"
    )
    assert project.change(CHARGE, "euros * 100", "100 * euros", test=timed).verdict == "same"


def test_a_unittest_runner_and_an_error_in_a_callback(project, measured_children):
    source = "def run(hook):\n    hook()\n    return hook()"
    test = """
    import contextlib, unittest, shop
    class T(unittest.TestCase):
        def test_run(self):
            left = [1]
            def hook():
                return left.pop()
            with contextlib.suppress(IndexError):
                shop.run(hook)
    """
    runner = "python -m unittest"
    found = project.change(source, "return hook()", "return 1", test=test, test_command=runner)
    assert ("now-returns", "test_shop.T.test_run", False) in brief(found)


def test_a_runner_that_reports_no_test_is_no_pass(project):
    found = project.change(CHARGE, "def", "# Words.\ndef", test=CHARGING, test_command="true")
    assert found.verdict == "inconclusive" and "the tests did not run" in found.unchecked[0].why


def test_a_docstring_that_a_test_reads(project):
    test = "import shop\ndef test_help():\n    assert 'euros' in shop.f.__doc__"
    found = project.change('def f():\n    "In euros."', "euros", "cents", test=test)
    assert brief(found) == [("test", "test_shop.py::test_help", False)]


def test_a_template_that_a_test_renders(project):
    source = "def mail(user):\n    return open('mail.html').read() % user.name.upper().strip()"
    test = "import shop, types\ndef test_mail():\n    shop.mail(types.SimpleNamespace(name='ann'))"
    project.commit({"shop.py": source, "test_shop.py": test, "mail.html": "Dear %s"})
    project.write({"mail.html": "Hi %s"})
    (change,) = project.compare(examples=0).changes
    assert (change.after, change.diff) == ("'Hi ANN'", "@@ mail.html\n-Dear %s\n+Hi %s")


def test_constants_that_the_budget_cuts_off_are_unchecked(project):
    found = project.change("LIMIT = 1 + 1", "1 + 1", "2", budget=0.001)
    assert any("before all constants were read" in each.why for each in found.unchecked)


def test_tests_that_the_budget_cuts_off_are_unchecked(project):
    slow = "import time\ndef test_slow():\n    time.sleep(600)"
    found = project.change(CHARGE, "def", "# Words.\ndef", test=slow, budget=3)
    assert found.verdict == "inconclusive" and "--budget" in found.unchecked[0].why


def test_hypothesis_draws_the_same_in_every_run(project, tmp_path):
    (log := tmp_path / "log").touch()
    test = f"""
    import hypothesis, shop
    @hypothesis.settings(max_examples=5, derandomize=False, database=None)
    @hypothesis.given(hypothesis.strategies.uuids())
    def test(drawn):
        print(drawn, shop.same(0), file=open({str(log)!r}, "a"))
    """
    project.commit({"shop.py": "def same(n):\n    return n", "test_shop.py": test})
    project.edit("return n", "return (n)[()] if n else n")
    project.compare(examples=0, allow_write=[log])
    drawn = log.read_text().splitlines()
    assert len(drawn) >= 10 and len(set(drawn)) == 5


def test_a_test_that_now_hangs_is_broken(project, monkeypatch):
    monkeypatch.setattr("harness.jobs.compare.testing._LEAST_PATIENCE", 3)
    source = "import time\ndef f(gateway):\n    gateway.wait(0)\n    time.sleep(0)"
    test = "import shop, threading\ndef test_f():\n    shop.f(threading.Event())"
    found = project.change(source, "sleep(0)", "sleep(600)", test=test)
    assert "gave no answer" in found.changes[0].after


def test_a_data_file_is_blamed_and_not_the_harmless_edit_that_ran_after_it(project):
    shop = """
    import json
    def load(): return json.load(open("rates.json"))
    class Till:
        def __init__(self, rates):
            self.rates = {**rates}
    """
    test = "import shop\ndef test_till():\n    shop.Till(shop.load())"
    project.commit({"shop.py": shop, "test_shop.py": test, "rates.json": '{"vat": 20}'})
    project.edit("20", "7", "rates.json")
    project.edit("{**rates}", "{**rates, **{}}")
    assert [change.lines for change in project.compare(examples=0).changes] == [
        ("rates.json (not Python)",)
    ]


def test_what_varies_with_a_clock_is_no_change_though_it_repeats_three_times(project):
    # Each look has its own hash seed, so the first three stand for bad luck.
    shop = """
    import os, time
    def receipt(gateway):
        if gateway.is_open():
            size = 222
            return {"at": time.time_ns(), "size": size if os.environ["PYTHONHASHSEED"] < "3" else 223}
    """
    found = project.change(
        shop, "= 222", "= 223", test=CHARGING.replace("charge(gateway, 3)", "receipt(gateway)")
    )
    assert found.verdict == "same"


def test_only_the_project_gets_a_stand_in_for_its_version_file(project):
    project.commit({"shop/__init__.py": "def name():\n    return 'shop'"})
    project.write(
        {
            "shop/__init__.py": "from platform import version\ndef name():\n    return version and 'shop'"
        }
    )
    assert project.compare().verdict == "same"


@pytest.mark.parametrize("file", ["tests.py", "shop_tests.py", "tests/prices [old].py"])
def test_tests_run_where_pytest_would_collect_none_by_their_names(project, file):
    project.commit({file: "import shop\ndef test_price():\n    assert shop.price() == 1\n"})
    found = project.change("def price():\n    return 1\n", "1", "2", examples=0)
    assert f"{file}::test_price" in [each.test for each in found.changes if each.kind == "test"]


def test_tests_that_pytest_will_not_collect_are_named(project):
    project.commit({"tests.py": "class Prices:\n    def test_price(self):\n        assert 0\n"})
    found = project.change("def price():\n    return 1\n", "1", "2", examples=0)
    assert "pytest collected no test, not even from tests.py" in found.notes


def test_every_error_is_seen_though_it_lies_where_an_earlier_one_lay(project):
    source = "def check(n):\n    raise KeyError(n) if n < 9 else IndexError(n)\n"
    block = "    try:\n        shop.check({})\n    except LookupError:\n        pass\n"
    test = "import shop\ndef test():\n" + "".join(map(block.format, range(12)))
    [change] = project.change(source, "n < 9", "n < 10", test=test).changes
    assert (change.code.endswith("check(9)"), change.kind) == (True, "exception")


def test_an_error_that_was_seen_is_not_kept_alive(project):
    source = "def check(thing):\n    raise KeyError('no' + '')\n"
    test = """
        import shop, weakref
        class Thing: pass
        def test():
            thing = Thing()
            alive = weakref.ref(thing)
            try:
                shop.check(thing)
            except KeyError:
                del thing
            assert shop.check and alive() is None
    """
    found = project.change(source, "'no' + ''", "'no'", test=test)
    assert (found.verdict, found.tests.passed) == ("same", 1)


def test_a_value_is_seen_though_it_lies_where_a_large_one_lay(project):
    source = """
        class Page:
            __slots__ = ["rows", "__weakref__", *(f"_{n}" for n in range(50))]  # A rare size.

            def __init__(self, rows):
                self.rows = rows

        def fill():
            _held[:] = [1]

        def many():
            return Page([object() for _ in range(999)])

        def held():
            return Page([*_held])

        _held = []
    """
    test = (
        "from shop import *\ndef test():\n    fill()\n    for page in many, held:\n        page()"
    )
    found = project.change(source, "[1]", "[2]", test=test)
    assert [(each.before, each.after) for each in found.changes] == [("[1]", "[2]")]


def test_a_large_value_is_seen_again_after_changed_code_has_run(project):
    source = """
        class Log:
            def __init__(self, gateway):
                self.rows = [object() for _ in range(gateway.size())]

            def add(self, n):
                self.rows.append(n + n)
    """
    test = """
        import shop
        from unittest.mock import Mock
        def test():
            log = shop.Log(Mock(size=lambda: 999))
            for n in 2, 3:
                log.add(n)
                log.rows
            del log
    """
    [change] = project.change(source, "n + n", "n * n", test=test).changes
    assert ("6" in change.before, "9" in change.after) == (True, True)


def test_which_attribute_of_a_mock_is_passed_on(project):
    source = "def greet(mailer, user):\n    mailer.send(to=user.email)\n"
    test = "import shop\nfrom unittest.mock import MagicMock as M\ndef test(): shop.greet(M(), M())"
    [change] = project.change(source, "email", "name", test=test).changes
    assert ("mock.email" in change.before, "mock.name" in change.after) == (True, True)


def test_an_environment_with_no_bytecode_is_compiled_once_and_left_as_it_is(project, tmp_path):
    venv.create(tmp_path / "env", symlinks=True)
    (packages := next(tmp_path.glob("env/lib/*/site-packages"))).joinpath("rates.py").touch()
    test = "import os, rates, shop\ndef test():\n    assert os.path.isfile(rates.__cached__)"
    project.commit({"shop.py": "VAT = 20", "test_shop.py": test})
    project.edit("20", "21")
    options = harness.Options(python=str(tmp_path / "env"), examples=0)
    assert harness.compare("main", options=options).tests.passed == 1
    assert [each.name for each in packages.glob("**/rates.*")] == ["rates.py"]
