import mimetypes
import sys

import pytest
from mutascope_search.state import Snapshot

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


@pytest.fixture
def shop(load):
    module = load(SOURCE)
    yield module
    module.database.close()


@pytest.mark.parametrize("change", [*UNDONE, *ONLY_NOTICED, "cart.total = 1"])
def test_a_change_is_noticed(shop, change):
    snapshot = Snapshot()
    assert not snapshot.has_changed()
    exec(change, vars(shop))
    assert snapshot.has_changed()


@pytest.mark.parametrize("change", UNDONE + ONLY_NOTICED)
def test_undoing_says_whether_all_is_as_it_was(shop, change):
    snapshot = Snapshot()
    snapshot.prepare_to_undo()
    before = repr((shop.items, shop.names, shop.table, vars(shop.cart), shop.Cart.limit))
    exec(change, vars(shop))
    assert snapshot.undo() == (change in UNDONE)
    assert repr((shop.items, shop.names, shop.table, vars(shop.cart), shop.Cart.limit)) == before


@pytest.mark.parametrize(
    "change",
    [
        lambda patch: patch.setenv("SHOP", "1"),
        lambda patch: patch.chdir("/"),
        lambda patch: patch.setattr(sys, "argv", ["other"]),
        lambda patch: patch.setitem(mimetypes.suffix_map, ".shop", ".tar"),
    ],
)
def test_the_state_of_the_process_and_of_imported_modules_counts_too(shop, monkeypatch, change):
    snapshot = Snapshot()
    change(monkeypatch)
    assert snapshot.has_changed()


def test_a_module_that_is_loaded_anew_is_a_change(load):
    load("rate = 1")
    snapshot = Snapshot()
    del sys.modules["shop"]
    load("rate = 1")
    assert snapshot.has_changed()
