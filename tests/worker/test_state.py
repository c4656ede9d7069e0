import mimetypes
import os
import random
import sys
import threading

import pytest
from mutascope_worker.state import EVERYONE, Snapshot
from mutascope_worker.writes import Writes

SOURCE = """
import collections, functools, io, itertools, logging, mimetypes, random, sqlite3

items, names, table = [1, [2]], {"a"}, {"a": 1, "b": 2}
held = ([],)
first, second = [0], [0]
ordered = collections.OrderedDict(a=1, b=2)
counter, stream, buffer = itertools.count(), io.StringIO(), bytearray(2)
steps, letters, chance = (it for it in "ab"), iter("ab"), random.Random(0)
next(steps)
log = logging.getLogger("shop")
log.setLevel(0)
database = sqlite3.connect(":memory:")
database.execute("create table t (a)")

class Cart:
    limit = 1
    def __init__(self):
        self.lines = []
    def add(self, into=[]):
        into.append(1)

cart = Cart()

def make():
    count = 0
    def bump():
        nonlocal count
        count += 1
    return bump

bump = make()

@functools.cache
def price(n):
    return n
"""

UNDONE = [
    "items.append(3)",
    "items[0] = 5",
    "items[1].clear()",
    "held[0].append(1)",
    "first.append(second.pop())",
    "second.append(first.pop())",
    "names.add('b')",
    "names.clear()",
    "table['c'] = 1",
    "table['a'] = 3",
    "table['a'] = table.pop('a')",
    "del table['a']",
    "new_name = 1",
    "Cart.limit = 2",
    "Cart.other = 2",
    "cart.lines.append(1)",
    "cart.add()",
    "bump()",
    "bump.calls = 1",
    "price(1)",
]
ONLY_NOTICED = [
    "next(counter)",
    "next(steps)",
    "next(letters)",
    "stream.write('a')",
    "buffer[0] = 1",
    "chance.random()",
    "log.setLevel(10)",
    "logging.getLogger('shop').handlers.append(logging.NullHandler())",
    "database.execute('insert into t values (1)')",
]


def snapshot_of(parameters=None, is_seeded=False):
    return Snapshot(parameters or {}, lambda: is_seeded)


@pytest.fixture
def shop(load):
    module = load(SOURCE)
    yield module
    module.database.close()


@pytest.mark.parametrize("change", [*UNDONE, *ONLY_NOTICED, "cart.total = 1"])
def test_a_change_is_reported_once_with_its_owner(shop, change):
    snapshot = snapshot_of()
    assert snapshot.take_changes() == {}
    exec(change, vars(shop))
    assert snapshot.take_changes() == {"shop.py": None}
    assert snapshot.take_changes() == {}


@pytest.mark.parametrize("change", UNDONE + ONLY_NOTICED)
def test_restoring_says_whether_all_is_as_it_was(shop, change):
    snapshot = snapshot_of()
    snapshot.prepare_to_restore()
    before = repr((shop.items, shop.names, shop.table, vars(shop.cart), shop.Cart.limit))
    exec(change, vars(shop))
    assert snapshot.restore(lambda _: True) == (change in UNDONE)
    assert repr((shop.items, shop.names, shop.table, vars(shop.cart), shop.Cart.limit)) == before


def digest_in_a_fork(snapshot, shop, change):
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            exec(change, vars(shop))
            os.write(writing, str(snapshot.take_changes()["shop.py"]).encode())
        finally:
            os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    with open(reading) as answer:
        return answer.read()


def test_digests_are_equal_only_for_equal_changes(load):
    shop = load("import collections, datetime, io\nclass Cart: pass\nitems, cart = [], Cart()")
    values = [
        "1",
        "2",
        "1.0",
        "'1'",
        "[1]",
        "(1,)",
        "[[1]]",
        "[[], 1]",
        "{'a': 1}",
        "{'b': 1}",
        "Cart()",
        "cart",
    ]
    values += ["lambda: 1", "lambda: 2", "[a := [], a]", "[[], []]", "int", "str", "collections.deque([1])"]
    values += ["datetime.date(2020, 1, 1)", "datetime.date(2020, 1, 2)"]
    snapshot = snapshot_of()
    snapshot.prepare_to_restore()
    first, again = (
        [digest_in_a_fork(snapshot, shop, f"{noise}items.append({it})") for it in values]
        for noise in ("[[] for _ in range(10)]; ", "[[] for _ in range(99)]; ")
    )
    assert first == again
    assert len({*first} - {"None", ""}) == len(values)
    assert digest_in_a_fork(snapshot, shop, "items.append(io.BytesIO())") == "None"


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setenv("SHOP", "1"),
        lambda patch: patch.chdir("/"),
        lambda patch: patch.syspath_prepend("/nowhere"),
        lambda patch: patch.setattr(sys, "argv", ["other"]),
        lambda patch: patch.setitem(mimetypes.suffix_map, ".shop", ".tar"),
        lambda patch: patch.setattr(mimetypes, "inited", 2),
        lambda _: random.random(),
    ],
)
def test_the_state_of_the_process_and_of_imported_modules_is_everyones(shop, monkeypatch, change):
    noticing, restoring = snapshot_of(is_seeded=True), snapshot_of(is_seeded=True)
    restoring.prepare_to_restore()
    change(monkeypatch)
    assert list(noticing.take_changes()) == [EVERYONE]
    assert not restoring.restore(lambda _: True)


def test_a_thread_is_a_change_when_it_is_left_running_and_not_when_it_ends():
    snapshot, stop = snapshot_of(), threading.Event()
    thread = threading.Thread(target=stop.wait)
    thread.start()
    try:
        assert list(snapshot.take_changes()) == [EVERYONE]
    finally:
        stop.set()
        thread.join()
    assert snapshot.take_changes() == {}


def test_a_thread_that_is_about_to_end_is_no_change():
    snapshot = snapshot_of()
    threading.Timer(0.005, int).start()
    assert snapshot.take_changes() == {}


def test_a_module_that_a_test_imports_is_a_change_and_is_forgotten(load):
    noticing, restoring = snapshot_of(), snapshot_of()
    restoring.prepare_to_restore()
    load("rate = 1", "late")
    assert list(noticing.take_changes()) == ["late.py"]
    assert restoring.restore(lambda _: True)
    assert "late" not in sys.modules


def test_parameters_are_restored_only_for_tests_that_take_them():
    given = [1]
    snapshot = snapshot_of({"test_a.py::test_it": [given]})
    snapshot.prepare_to_restore()
    given.append(2)
    assert snapshot.restore(lambda _: False) and given == [1, 2]
    assert snapshot.restore(lambda _: True) and given == [1]


def test_a_write_is_put_down_to_its_test_only_if_the_trace_saw_that_test_write(shop):
    writes = Writes(snapshot_of(), {1})
    for test in range(3):
        writes.before_test(test)
        shop.items.append(test)
    writes.take()
    assert [write[:2] for write in writes.found] == [(None, "shop.py"), (1, "shop.py"), (None, "shop.py")]


def test_a_patch_that_ends_is_no_change_but_calls_of_a_mock_that_it_keeps_are(load):
    shop = load(
        """
        from unittest import mock
        rate = 1
        quiet = mock.patch("shop.rate", 2)(lambda: None)
        calling = mock.patch("shop.rate", mock.Mock())(lambda: rate())
        """
    )
    snapshot = snapshot_of()
    shop.quiet()
    assert snapshot.take_changes() == {}
    shop.calling()
    assert list(snapshot.take_changes()) == ["shop.py"]


def test_private_names_of_other_modules_are_their_own_affair(shop, monkeypatch):
    snapshot = snapshot_of()
    monkeypatch.setattr(mimetypes, "_db", object())
    assert snapshot.take_changes() == {}


def test_a_module_that_is_loaded_anew_is_a_change(load):
    load("rate = 1")
    snapshot = snapshot_of()
    del sys.modules["shop"]
    load("rate = 1")
    assert list(snapshot.take_changes()) == ["shop.py"]


def test_state_is_not_looked_at_between_tests_that_are_not_known_to_write(shop):
    writes = Writes(snapshot_of(), ())
    for test in range(3):
        writes.before_test(test)
        shop.items.append(test)
    writes.take()
    assert len(writes.found) == 1
