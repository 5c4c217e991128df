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
CASES = {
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
    source = (
        "import os\ndef save(job):\n    with open(job.path(), 'w') as f:\n        f.write('a')\n"
    )
    draft = "'draft', 'w') as f:\n        f.write('a')\n    os.replace('draft', job.path())\n"
    test = HEAD + "shop.save(Mock(path=lambda: 'job.txt'))"
    found = project.change(source, source.partition("open(")[2], draft, test=test)
    assert found.verdict == "same"
