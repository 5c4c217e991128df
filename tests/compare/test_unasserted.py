"""What only a test can bring about, and does not assert, is a change all the same."""

import pytest

pytestmark = pytest.mark.slow

HEAD = "import os, tempfile, shop\nfrom unittest.mock import Mock\ndef test():\n    "
ROWS = "def rows(db):\n    for n in range(db.count()):\n        yield max(n, 1)\n"
TABLE = f"""{ROWS.replace("def rows", "def _rows")}
class rows:
    def __init__(self, db):
        self._db = db

    def __iter__(self):
        return _rows(self._db)
"""
PRICE = """
class Price:
    def __init__(self, db):
        self._cents = db.count()

    def __{}__(self, *_):
        return {}
"""
PRICED = "price = shop.Price(Mock(count=lambda: 3))\n    "
CASES = {
    "a sign": (PRICE.format("neg", "self._cents + 1"), "+ 1", "+ 2", PRICED + "assert -price"),
    "what converts to a number": (
        PRICE.format("float", "self._cents / 2").replace("count()", "count() + 1"),
        "+ 1",
        "+ 2",
        PRICED + "assert price",
    ),
    "a hash that is not yet read": (
        "import hashlib\ndef seal(db):\n    return hashlib.sha256(bytes(db.count() + 1))\n",
        "+ 1",
        "+ 2",
        "assert shop.seal(Mock(count=lambda: 3))",
    ),
    "a formatted text": (
        PRICE.format("format", "str(self._cents + 1)"),
        "+ 1",
        "+ 2",
        PRICED + "assert f'{price:>{9}}'",
    ),
    "a sum in place": (
        PRICE.format("iadd", "self._cents + 1"),
        "+ 1",
        "+ 2",
        PRICED + "price += 1\n    price = None",
    ),
    "an unpacked item": (
        PRICE.format("iter", "iter([self._cents + 1, 0])"),
        "+ 1",
        "+ 2",
        PRICED + "first, _ = price\n    first = None",
    ),
    "a mock's argument that is emptied later": (
        "def flush(db):\n    batch = [5]\n    db.save(batch)\n    batch.clear()\n",
        "5",
        "50",
        "shop.flush(Mock())",
    ),
    "an item of a loop": (
        TABLE,
        "max(n, 1)",
        "max(n, 0)",
        "for row in shop.rows(Mock(count=lambda: 3)):\n        assert row < 5",
    ),
    "an item of a comprehension": (
        TABLE,
        "max(n, 1)",
        "max(n, 0)",
        "assert all(row < 5 for row in shop.rows(Mock(count=lambda: 3)))",
    ),
    "an item that a built-in takes": (
        ROWS,
        "max(n, 1)",
        "max(n, 0)",
        "assert max(shop.rows(Mock(count=lambda: 3))) == 2",
    ),
    "what a context manager gives": (
        "import contextlib\ndef size(db):\n    return db.count() + 1\n"
        "@contextlib.contextmanager\ndef opened(db):\n    yield size(db)",
        "+ 1",
        "+ 2",
        "for n in 1, 2:\n        with shop.opened(Mock(count=lambda: 3)) as size:\n"
        "            assert size\n    size = 0",
    ),
    "an attribute that is set on a mock": (
        "def connect(db):\n    db.open()\n    db.timeout = 5\n",
        "5",
        "50",
        "db = Mock()\n    shop.connect(db)",
    ),
    "an environment variable": (
        "import os\ndef connect(db):\n    os.environ['SHOP_WAIT'] = str(db.count() + 1)\n",
        "+ 1",
        "+ 2",
        "shop.connect(Mock(count=lambda: 3))",
    ),
    "a file that is removed": (
        "import os\ndef done(job):\n    if job.size() > 1:\n        os.remove(job.path)\n",
        "> 1",
        "> 5",
        "with tempfile.TemporaryDirectory() as folder:\n"
        "        open(path := folder + '/job.txt', 'w').close()\n"
        "        shop.done(Mock(size=lambda: 3, path=path))\n"
        "        shop.done(Mock(size=lambda: 0, path=path))",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_it_is_seen(project, case):
    source, old, new, test = CASES[case]
    assert project.change(source, old, new, test=HEAD + test).verdict == "changed"


@pytest.mark.parametrize("case", CASES)
def test_a_rewording_stays_the_same(project, case):
    source, old, _, test = CASES[case]
    reworded = old.replace("5", "(4 + 1)").replace(" 1", " (2 - 1)")
    assert project.change(source, old, reworded, test=HEAD + test).verdict == "same"


def test_writing_by_way_of_a_draft_stays_the_same(project):
    direct = "open(path, 'w').close()"
    source = f"import os\ndef save(job):\n    path = job.path()\n    {direct}\n"
    drafted = "open('draft', 'w').close()\n    os.replace('draft', path)"
    test = HEAD + "shop.save(Mock(path=lambda: 'job.txt'))"
    assert project.change(source, direct, drafted, test=test).verdict == "same"


def test_a_variable_that_is_put_back_stays_the_same(project):
    source = "import os\ndef wait(db):\n    return db.count()\n"
    lent = "os.environ['SHOP'] = '1'\n    del os.environ['SHOP']\n    return"
    test = HEAD + "shop.wait(Mock(count=lambda: 3))"
    assert project.change(source, "return", lent, test=test).verdict == "same"


@pytest.mark.parametrize(
    ("items", "is_run_again"), [("zip([1], [2])", False), ("shop.rows()", True)]
)
def test_only_the_project_s_iterators_cost_a_closer_look(project, items, is_run_again):
    project.commit({"test_shop.py": f"{HEAD}shop.one()\n    list({items})"})
    project.commit("def one():\n    return 1\ndef rows():\n    yield 1\n")
    project.edit("return 1", "return 2 - 1")
    stages = set()
    project.compare(examples=0, progress=lambda stage, *_: stages.add(stage))
    assert ("looking at what differs" in stages) == is_run_again


def test_a_test_that_lists_the_project_sees_none_of_our_files(project):
    test = HEAD + "shop.one()\n    [sorted(names) for _, _, names in os.walk('.')]"
    source = "def one():\n    return 1\n"
    assert project.change(source, "1", "2 - 1", test=test).verdict == "same"
