"""Whole values: what a caller can see differs, and what no caller can see does not."""

import asyncio
import collections
import dataclasses
import datetime
import io
import itertools
import logging
import re
import signal
import threading
import typing
import weakref
from contextlib import closing
from decimal import Decimal
from functools import partial
from types import SimpleNamespace
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pytest

from harness.jobs.compare.differences import RESULT, difference, is_whole, matches, part_at, shows
from harness.observer import snapshots
from harness.observer.fingerprints import IT, MAX_PARTS, OPAQUE, fingerprint
from harness.observer.importing import Importer
from harness.observer.observing import ADDRESSES
from harness.observer.plan import Plan
from harness.observer.snapshots import MAX_ITEMS, Viewer
from tests.sharing.markdown_steps import ROOT

pytestmark = pytest.mark.interpreter


def snapshot(value):
    clean = partial(re.sub, ADDRESSES, "")
    return Viewer(Importer(Plan(tree=str(ROOT))), clean, lambda work: work()).snapshot(value)


class Slotted:
    __slots__ = ("price",)

    def __init__(self, price):
        self.price = price


class Computed:
    def __init__(self, cents, cache=None):
        self._cents, self._cache = cents, cache

    @property
    def euros(self):
        return self._cents / 100


@dataclasses.dataclass
class Quiet:
    held: object = dataclasses.field(repr=False)


class Sized:
    def __init__(self, size):
        self._size = size

    def __len__(self):
        return self._size


class Described:
    class Field:
        def __get__(self, owner, kind):
            return owner._size

    size = Field()

    def __init__(self, size):
        self._size = size


class Zone(datetime.tzinfo):
    def __init__(self, hours):
        self._hours = hours

    def utcoffset(self, moment):
        return datetime.timedelta(hours=self._hours)


def marked(n):
    function = adder(0)
    function.priority = n
    return function


def keyword_adder(n):
    return lambda x, *, more=n: x + more


def used_last(n):
    cache = collections.OrderedDict.fromkeys([1, 2, 3])
    cache.move_to_end(n)
    return cache


def ring(step):
    nodes = [Quiet(None) for _ in range(3)]
    for at, node in enumerate(nodes):
        node.at, node.all = at, nodes
    nodes[-1].held = nodes[step - 1]
    return nodes


def caused(n):
    error = ValueError("no price")
    error.__cause__ = [KeyError(), None][n - 1]
    return error


def read_up_to(n):
    stream = io.BytesIO(b"abc")
    stream.read(n)
    return stream


def formatting(n):
    logger, handler = logging.Logger("shop"), logging.NullHandler()
    handler.setFormatter(logging.Formatter("%(msg)s" * n))
    logger.addHandler(handler)
    return Slotted(logger)


def resolved(n):
    with closing(asyncio.new_event_loop()) as loop:
        future = loop.create_future()
        future.set_result(n)
        return future


def through_modules(inner, more=str):
    for number in range(8):
        outer = type("Part", (), {"__module__": f"shop{number}"})()
        vars(outer).update(part=inner, more=more(number))
        inner = outer
    return inner


KEPT = [Quiet(1), Quiet(2)]


class Limited:
    limit = 1

    def __init__(self, **own):
        vars(self).update(own)


def adder(n):
    return lambda x: x + n


@pytest.mark.parametrize(
    "make",
    [
        lambda n: "x" * 5000 + str(n),
        lambda n: [0] * 1499 + [n],
        lambda n: range(898 + n),
        lambda n: iter(range(364 + n)),
        lambda n: dict.fromkeys([n, 3 - n]),
        lambda n: collections.deque([Slotted(n)]),
        lambda n: {"deep": [Quiet(Computed(n))]},
        lambda n: np.where(np.arange(2000) == 1000, n, 0),
        lambda n: [1, 1.0][n - 1],
        lambda n: [*(both := [Quiet(1), Quiet(2)]), both[n - 1]],
        lambda n: [first := Quiet(1), [first, Quiet(2)][n - 1]],
        lambda n: SimpleNamespace(all=(both := [Slotted(1), Slotted(2)]), best=both[n - 1]),
        lambda n: [*(both := list(re.RegexFlag)[:2]), both[n - 1]],
        lambda n: {"to": getattr(mock.Mock(), f"field{n}")},
        lambda n: getattr(mock.sentinel, f"field{n}"),
        lambda n: {"hint": typing.Literal[n]},
        lambda n: datetime.datetime(2020, 10, 25, 2, fold=n - 1),
        lambda n: collections.defaultdict([list, set][n - 1]),
        lambda n: collections.namedtuple("Point", "xy"[n - 1])(0),
        lambda n: ElementTree.fromstring(f"<a><b>{n}</b></a>"),
        lambda n: re.compile("a" * 300 + str(n)),
        lambda n: re.match(["(a)(a*)", "(a*)(a)"][n - 1], "aaa"),
        lambda n: f"byte at 0x{n}f",
        lambda n: type("Made", (), {"size": n}),
        lambda n: type("Made", ([int, str][n - 1],), {}),
        lambda n: datetime.datetime(2020, 1, 1, tzinfo=Zone(n)),
        lambda n: weakref.ref(KEPT[n - 1]),
        lambda n: logging.Logger("shop", n),
        lambda n: logging.makeLogRecord({"msg": "%d", "args": (n,)}),
        lambda n: threading.Thread(daemon=n == 1),
        caused,
        read_up_to,
        formatting,
        resolved,
        through_modules,
        Described,
        marked,
        Sized,
        keyword_adder,
        used_last,
        ring,
        Slotted,
        Computed,
        adder,
    ],
)
def test_a_difference_is_seen_wherever_it_lies(make):
    assert fingerprint(make(1)) != fingerprint(make(2))
    assert difference(RESULT, [snapshot(make(1))], [snapshot(make(1))]) is None
    assert not difference(RESULT, [snapshot(make(1))], [snapshot(make(2))]).minor


@pytest.mark.parametrize(
    "make",
    [
        lambda pd, n: Slotted(pd.DataFrame({"a": [1, n]})),
        lambda pd, n: pd.Series(["a", str(n)]),
        lambda pd, n: pd.Series(pd.Categorical(["a"], categories=["a", str(n)])),
        lambda pd, n: pd.Series([1]).rename_axis(str(n)),
        lambda pd, n: pd.DataFrame({"a": [1]}).rename_axis(columns=str(n)),
        lambda pd, n: pd.Index([1], name=str(n)),
    ],
)
def test_a_difference_is_seen_wherever_it_lies_in_a_frame(make):
    test_a_difference_is_seen_wherever_it_lies(partial(make, pytest.importorskip("pandas")))


def test_a_difference_is_seen_in_where_an_open_file_stands(tmp_path):
    (path := tmp_path / "prices").write_text("abc")
    with path.open("rb") as file:

        def at(n):
            file.seek(n)
            return file

        test_a_difference_is_seen_wherever_it_lies(at)


def test_a_cause_that_is_only_added_is_minor():
    assert difference(RESULT, [snapshot(caused(2))], [snapshot(caused(1))]).minor


def test_deep_data_past_the_limit_is_unseen_and_not_equal():
    deep = through_modules([Slotted(0) for _ in range(MAX_PARTS // 2)])
    assert fingerprint(deep)[0].startswith(OPAQUE) and not is_whole(snapshot(deep))


def test_a_value_ends_where_it_leads_on_to_an_application():
    old, new = (through_modules(n, adder) for n in (1, 2))
    assert fingerprint(old) == fingerprint(new)
    assert difference(RESULT, [snapshot(old)], [snapshot(new)]) is None


def test_an_attribute_that_hides_its_classs_default_is_not_new(monkeypatch):
    monkeypatch.setattr(Limited, "__module__", "tests.sharing.markdown_steps")
    old, alike, other = (snapshot(Limited(**own)) for own in ({}, {"limit": 1}, {"limit": 5}))
    assert difference(RESULT, [old], [alike]) is difference(RESULT, [alike], [old]) is None
    found = difference(RESULT, [old], [other])
    assert (found.before, found.after, found.minor) == ("1", "5", False)
    assert part_at(old, found.path) == "1"


def test_what_lies_in_an_unseen_part_is_not_called_missing():
    path = [f"{IT}.unit", f"{IT}.price"]
    assert part_at({path[0]: {snapshots.UNSEEN: True}}, path) == "what was not seen"


def test_private_state_stays_private_in_an_examples_subclass(monkeypatch):
    monkeypatch.setattr(Computed, "__module__", "tests.sharing.markdown_steps")
    subclass = type("Sub", (Computed,), {"__module__": "an example"})
    assert not difference(RESULT, [snapshot(subclass(1, "a"))], [snapshot(subclass(1, "b"))])


def test_a_difference_is_shown_where_it_lies():
    old, new = (snapshot([0] * 1499 + [Computed(n)]) for n in (100, 200))
    found = difference(RESULT, [old], [new])
    assert (found.applied_to("x"), found.before, found.after) == (
        "x[1480:1500][19].euros",
        "1.0",
        "2.0",
    )


def test_private_state_is_no_difference():
    assert difference(RESULT, [snapshot(Computed(1, {}))], [snapshot(Computed(1, []))]) is None


def test_what_lies_past_a_limit_is_not_whole():
    assert is_whole(snapshot(iter(range(MAX_ITEMS - 1))))
    assert not is_whole(snapshot(iter(range(MAX_ITEMS + 1))))
    assert not is_whole(snapshot([Slotted(0) for _ in range(MAX_PARTS // 10)]))


def test_of_endless_objects_only_the_first_are_looked_at():
    endless, finite = (snapshot(map(Computed, each)) for each in (itertools.count(), range(2000)))
    assert is_whole(finite) and not is_whole(endless)
    assert len(str(endless)) < len(str(finite)) / 10
    assert difference(RESULT, [endless], [snapshot(map(Computed, itertools.count(1)))])


@pytest.mark.parametrize(("count", "shown"), [(6, "x.text"), (9, "x.count")])
def test_a_text_is_shown_and_not_its_size(count, shown):
    old = snapshot(SimpleNamespace(count=5, text="hello"))
    new = snapshot(SimpleNamespace(count=count, text="hello\n"))
    for each in (old, new):
        del each[f"repr({IT})"]
    assert difference(RESULT, [old], [new]).applied_to("x") == shown


def test_a_collection_that_yields_its_like_ends():
    class Interval:
        def __iter__(self):
            yield Interval()

    assert is_whole(snapshot(Interval()))


def test_only_what_varies_is_masked():
    olds = [f"at {n} paid 5" for n in (1, 2, 3)]
    assert difference(RESULT, olds, [f"at {n} paid 5" for n in (4, 5, 6)]) is None
    found = difference(RESULT, olds, [f"at {n} paid 6" for n in (4, 5, 6)])
    assert (found.before, found.after) == ("at … paid 5", "at … paid 6")


def test_matching_a_mask_never_backtracks():
    assert matches("a1b22c", "a…b…c") and not matches("a1b22d", "a…b…c")
    assert not matches("a" * 5000, "a…" * 200 + "b")


def test_a_part_that_is_shared_equals_its_copy():
    shared, copied = ring(1), ring(1)
    copied[-1].held = ring(1)[0]
    assert difference(RESULT, [snapshot(shared)], [snapshot(copied)]) is None


def test_a_difference_behind_a_shared_part_is_named_where_it_shows():
    old, new = snapshot(ring(1)), snapshot(ring(2))
    found = difference(RESULT, [old], [new])
    assert (found.applied_to("nodes"), found.before, found.after) == ("nodes[2].held.at", "0", "1")
    assert part_at(new, found.path) == "1"


class Endless:
    def __init__(self, price):
        self.price = price

    @property
    def proof(self):
        while True:
            pass


class Trickle:
    def __iter__(self):
        yield 1
        yield Endless(0).proof


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="it needs a timer")
def test_what_takes_for_ever_is_unseen_and_hides_nothing_else(monkeypatch):
    monkeypatch.setattr(snapshots, "_READ_TICKS", 1)
    old, new = snapshot(Endless(1)), snapshot(Endless(2))
    assert not is_whole(old) and not is_whole(snapshot(Trickle()))
    assert difference(RESULT, [old], [new]).applied_to("x") == "x.price"
    assert difference(RESULT, [old], [old | {f"{IT}.proof": "True"}]) is None
    assert shows(old, [f"{IT}.price"]) and not shows(old, [f"{IT}.proof"])


def _drain(counter):
    counter.drained = True


class Counting:
    def __init__(self):
        self._count, self._tickets = 0, itertools.count()

    def _raise(self):
        self._count += 1

    def bump(self):
        return self._raise()

    def drain(self):
        return _drain(self)

    def take(self):
        return next(self._tickets)

    def count(self):
        return self._count


def test_looking_calls_no_method_that_changes_the_object(monkeypatch):
    monkeypatch.setattr(Counting, "__module__", "tests.sharing.markdown_steps")
    assert snapshot(counter := Counting())[f"{IT}.count()"] == "0"
    assert (counter.count(), counter.take(), hasattr(counter, "drained")) == (0, 0, False)


def test_long_chains_of_links_end():
    def chain(step):
        nodes = [Quiet(None) for _ in range(1500)]
        for at, node in enumerate(nodes):
            node.held = nodes[max(0, at - step)]
        return nodes[:2] + [Slotted(node) for node in nodes]

    assert difference(RESULT, [snapshot(chain(1))], [snapshot(chain(2))]) is None


def subclassed(value):
    names = f"My{type(value).__name__}", "_Private"
    return [type(name, (type(value),), {})(value) for name in names]


class Indexed:
    def __init__(self, items):
        self._items = items

    def __getitem__(self, at):
        return self._items[at]

    def __len__(self):
        return len(self._items)


def unlike_values(n):
    """No two are alike to a caller, and nor are any of those of another `n`."""
    plain = [n, n + 0.5, str(n), bytes(n), [n], (n,), {n}, frozenset([n]), {n: n}]
    things = [Slotted(n), Computed(n), Quiet(n), ValueError(n), SimpleNamespace(n=n)]
    kinds = (list, tuple, set, frozenset, collections.deque, dict.fromkeys, iter, Indexed)
    return [
        *plain,
        *(subclassed(each)[0] for each in plain),
        *things,
        *(kind([0] * (kind is not set) + [Slotted(n)]) for kind in kinds),
        *(kind([n, Computed(0), Computed(0)]) for kind in kinds),
        *[collections.OrderedDict(a=n), collections.Counter(a=n), bytearray(n), Indexed([n])],
        *[iter([n]), iter([Decimal(n)]), [Decimal(n)], Decimal(n), f"Decimal('{n}')"],
    ]


@pytest.mark.parametrize("wrap", [lambda x: x, lambda x: [x], lambda x: {"k": x}, Slotted])
def test_any_two_unlike_values_differ_in_earnest(wrap):
    empty = [None, "", b"", [], (), {}, set(), frozenset(), *(subclassed(c)[1] for c in (7, "7"))]
    every = [snapshot(wrap(each)) for each in [*empty, *unlike_values(1), *unlike_values(2)]]
    found = (((a, b), difference(RESULT, [a], [b])) for a, b in itertools.permutations(every, 2))
    assert [pair for pair, each in found if not each or each.minor] == []
